"""Print how well everyday questions find short facts, and how well the score tells when there is no answer."""

import argparse
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

if not __package__:  # Run as a file: make the project root importable in place of this folder.
    sys.path[0] = str(Path(__file__).resolve().parents[1])

from benchmarks.datasets import DatasetError, load
from benchmarks.recall import Library, Reply, ask, scratch_memory
from recallery.errors import RecalleryError

THRESHOLD = 0.45


def measure(replies: Sequence[Reply]) -> dict[str, list[bool]]:
    """For each measure, whether each question that it applies to passed."""
    answerable = [reply for reply in replies if reply.question.evidence]
    unrelated = [reply for reply in replies if not reply.question.evidence]
    return {
        "Hit@1": [bool(_right_scores(reply, 1)) for reply in answerable],
        "Hit@3": [bool(_right_scores(reply, 3)) for reply in answerable],
        f"Answerable: best hit from {THRESHOLD}": [_confident(reply.scores) for reply in answerable],
        f"Answerable: right hit from {THRESHOLD}": [_confident(_right_scores(reply)) for reply in answerable],
        f"Unrelated: all hits below {THRESHOLD}": [not _confident(reply.scores) for reply in unrelated],
    }


def table(by_language: dict[str, list[Reply]]) -> str:
    groups = by_language | {"all": [reply for replies in by_language.values() for reply in replies]}
    titles = ["Language", *measure([])]
    rows = [[language, *map(_share, measure(replies).values())] for language, replies in groups.items()]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (titles, ["---"] * len(titles), *rows))


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, help="an everyday file, such as benchmarks/data/everyday_dev.json")
    path = parser.parse_args(arguments).path
    by_language: defaultdict[str, list[Reply]] = defaultdict(list)
    try:
        cases = load(path)
        with scratch_memory() as memory:
            for case in cases:
                by_language[case.language] += ask(Library(memory), case)
    except (DatasetError, RecalleryError) as error:
        sys.exit(f"error: {error}")
    print(table(by_language))


def _right_scores(reply: Reply, depth: int | None = None) -> list[float]:
    hits = zip(reply.hits[:depth], reply.scores[:depth], strict=True)
    return [score for found, score in hits if found & reply.question.evidence]


def _confident(scores: list[float]) -> bool:
    return any(score >= THRESHOLD for score in scores)


def _share(passed: list[bool]) -> str:
    return f"{fmean(passed):.3f} of {len(passed)}" if passed else "none asked"


if __name__ == "__main__":
    main()
