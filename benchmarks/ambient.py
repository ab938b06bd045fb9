"""Print when ambient memory speaks and when it is silent, and what prompts cost beside a search."""

import argparse
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import cycle
from pathlib import Path
from statistics import fmean, median

if not __package__:  # Run as a file: make the project root importable in place of this folder.
    sys.path[0] = str(Path(__file__).resolve().parents[1])

from benchmarks.datasets import Case, DatasetError, load
from benchmarks.recall import Library, positive, scratch_memory
from recallery import Memory
from recallery.errors import RecalleryError

MEASURES = ("Answerable: speaks", "Answerable: gives a right fact", "Unrelated: silent", "Snippets that are right")
STREAM = "timing"
QUESTIONS = 300


def judge(memory: Memory, case: Case) -> dict[str, list[bool]]:
    """For each measure, whether each question that it applies to passed."""
    restated: defaultdict[str, set[str]] = defaultdict(set)
    stream = f"case-{len(memory.stream_ids())}"
    for fact in case.facts:
        restated[memory.store(fact.text, stream=stream).id] |= fact.restates
    passed: dict[str, list[bool]] = {name: [] for name in MEASURES}
    for question in case.questions:
        ambient = memory.prompts.ambient(question.text, stream=stream)
        if ambient.error:
            raise RecalleryError(ambient.error)
        right = [bool(restated[each.id] & question.evidence) for each in ambient.snippets]
        passed[MEASURES[3]] += right
        if question.evidence:
            passed[MEASURES[0]].append(bool(ambient.snippets))
            passed[MEASURES[1]].append(any(right))
        else:
            passed[MEASURES[2]].append(not ambient.snippets)
    return passed


def speaking(memory: Memory, cases: Sequence[Case]) -> list[list[str]]:
    judged = [(case.language, judge(memory, case)) for case in cases]
    rows = [["Language", *MEASURES]]
    for language in (*dict.fromkeys(case.language for case in cases), "all"):
        chosen = [passed for spoken, passed in judged if language in (spoken, "all")]
        columns = ([one for passed in chosen for one in passed[name]] for name in MEASURES)
        rows.append([language, *(f"{fmean(each):.3f} of {len(each)}" if each else "none asked" for each in columns)])
    return rows


def fill(memory: Memory, cases: Sequence[Case], size: int) -> list[str]:
    """Put the cases into one stream, over again if need be, until it has `size` memories. Gives their questions."""
    asked: dict[str, None] = {}
    for number, case in enumerate(cycle(cases)):
        asked |= dict.fromkeys(question.text for question in case.questions)
        for fact in case.facts:
            memory.store(fact.text, stream=STREAM, metadata={"copy": number})
        for conversation in case.conversations:
            # Each copy has dates of its own. Exact repeats would slow the search, and flatter the ratios.
            date = conversation.date - timedelta(days=400 * (number // len(cases)))
            Library(memory).ingest(STREAM, replace(conversation, id=f"{number}-{conversation.id}", date=date), True)
        if memory.status(stream=STREAM).memories >= size:
            break
    memory.embed_missing()
    return list(asked)


def timing(memory: Memory, questions: Sequence[str]) -> list[list[str]]:
    """The calls take turns, each with a question that was not just asked, so that noise falls on all alike."""
    calls: dict[str, Callable[[str], object]] = {
        "search": lambda text: memory.search(text, stream=STREAM, dry_run=True),
        "ambient": lambda text: memory.prompts.ambient(text, stream=STREAM),
        "context pack": lambda text: memory.prompts.context(text, stream=STREAM),
    }
    seconds = defaultdict(list)
    for number in range(QUESTIONS):
        for turn, (name, call) in enumerate(calls.items()):
            text = questions[(number + turn * len(questions) // len(calls)) % len(questions)]
            started = time.perf_counter()
            call(text)
            seconds[name].append(time.perf_counter() - started)
    medians = {name: median(taken) for name, taken in seconds.items()}
    title = f"At {memory.status(stream=STREAM).memories:,} memories"
    rows = ([name, f"{taken * 1000:.2f}", f"{taken / medians['search']:.1f}"] for name, taken in medians.items())
    return [[title, "Median, ms", "Times a search"], *rows]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, help="an everyday file; with --time, a LoCoMo or LongMemEval file will do")
    parser.add_argument("--time", type=positive, metavar="N", help="time the prompts in a stream of N memories")
    options = parser.parse_args(arguments)
    try:
        cases = load(options.path)
        with scratch_memory() as memory:
            rows = timing(memory, fill(memory, cases, options.time)) if options.time else speaking(memory, cases)
    except (DatasetError, RecalleryError) as error:
        sys.exit(f"error: {error}")
    for cells in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
