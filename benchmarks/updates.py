"""Print how well a store follows changed facts: each pair is stored among unrelated facts, and its question asked."""

import argparse
import csv
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

if not __package__:  # Run as a file: make the project root importable in place of this folder.
    sys.path[0] = str(Path(__file__).resolve().parents[1])

from benchmarks.recall import scratch_memory
from recallery import Memory
from recallery.language.gloss import language_of

UNRELATED = {
    "en": (
        "I am left-handed.",
        "My grandfather was born in Cork.",
        "The style guide asks for British spelling.",
        "I recently started collecting old maps.",
        "User is afraid of wasps.",
        "The neighbours have replaced their fence.",
    ),
    "pl": (
        "Jestem leworęczny.",
        "Mój dziadek urodził się w Sanoku.",
        "Instrukcja wymaga polskich cudzysłowów.",
        "Niedawno zacząłem zbierać stare mapy.",
        "Użytkownik boi się os.",
        "Sąsiedzi wymienili płot.",
    ),
    "pt": (
        "Sou canhoto.",
        "Meu avô nasceu em Belém.",
        "O guia de estilo pede aspas curvas.",
        "Comecei a colecionar mapas antigos.",
        "O usuário tem medo de vespas.",
        "Os vizinhos trocaram a cerca.",
    ),
}


@dataclass(frozen=True, slots=True)
class Pair:
    label: str
    """`update` if the later statement ends the earlier, `keep` if both stay true."""
    earlier: str
    later: str
    question: str
    """The later statement of an update answers it, and the earlier one of a `keep`. It may be empty."""


@dataclass(frozen=True, slots=True)
class Outcome:
    pair: Pair
    hidden: bool
    """Whether either statement was superseded."""
    in_conflict: bool
    right_first: bool


def load(path: Path) -> list[Pair]:
    rows = csv.DictReader(path.read_text("utf-8-sig").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    return [Pair(row["label"], row["earlier"], row["later"], row.get("question") or "") for row in rows]


def play(memory: Memory, pair: Pair) -> Outcome:
    stream = f"benchmark-{uuid4().hex}"
    others = UNRELATED[language_of(f"{pair.earlier} {pair.later}")]
    texts = (*others[:2], pair.earlier, *others[2:5], pair.later, *others[5:])
    ids = {text: memory.store(text, stream=stream).id for text in texts}
    earlier, later = (memory.get(ids[text], stream=stream) for text in (pair.earlier, pair.later))
    hits = memory.search(pair.question, stream=stream) if pair.question else []
    right = later if pair.label == "update" else earlier
    hidden = bool(earlier.superseded_by or later.superseded_by)
    return Outcome(pair, hidden, earlier.outdated_by is not None, any(hit.id == right.id for hit in hits[:1]))


def measure(outcomes: Sequence[Outcome]) -> dict[str, list[bool]]:
    """For each measure, whether it holds of each pair that it applies to."""
    updates, keeps = ([each for each in outcomes if each.pair.label == label] for label in ("update", "keep"))
    return {
        "Updates: the current fact ranks first": [each.right_first for each in updates if each.pair.question],
        "Updates: the old fact is superseded": [each.hidden for each in updates],
        "Updates: reported as a conflict instead": [each.in_conflict for each in updates],
        "Compatible: wrongly hidden": [each.hidden for each in keeps],
        "Compatible: wrongly reported as a conflict": [each.in_conflict for each in keeps],
        "Compatible: the fact asked for ranks first": [each.right_first for each in keeps if each.pair.question],
    }


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, help="tab-separated, with the columns label, earlier, later and question")
    pairs = load(parser.parse_args(arguments).path)
    with scratch_memory() as memory:
        outcomes = [play(memory, pair) for pair in pairs]
    for title, results in measure(outcomes).items():
        if results:
            print(f"{title}: {sum(results)} of {len(results)} ({sum(results) / len(results):.0%})")


if __name__ == "__main__":
    main()
