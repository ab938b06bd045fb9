"""Count the update rules' verdicts on labelled pairs: `python -m benchmarks.update_rules FILE...`."""

import argparse
import csv
from collections import Counter
from pathlib import Path

from recallery.language.updates import Verdict, compare, update_keys


def verdict(earlier: str, later: str) -> Verdict:
    """Judge a pair as a store does: statements that share no key are never compared."""
    return compare(earlier, later) if update_keys(earlier) & update_keys(later) else Verdict.COMPATIBLE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="tab-separated, with the columns label, earlier and later")
    for file in parser.parse_args().files:
        rows = csv.DictReader(file.read_text("utf-8-sig").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
        counts = Counter((row["label"], verdict(row["earlier"], row["later"])) for row in rows)
        for label in sorted({label for label, _ in counts}):
            print(file.name, label, *(f"{result.name.lower()}={counts[label, result]}" for result in Verdict))


if __name__ == "__main__":
    main()
