"""The timing loop that every system goes through: `python -m ADAPTER job.json results.json`.

A job holds messages and questions, never the evidence. The working directory is a scratch folder.
"""

import asyncio
import json
import logging
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AsyncExitStack
from datetime import datetime
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

Json = dict[str, Any]

# No data set asks these, so a warm-up cannot fill a cache with a timed query.
WARM_UP = ("Which lighthouse did Ingrid repaint last March?", "How does Osvaldo store his beekeeping gear?")
_PRIMER = [
    {
        "id": "primer",
        "date": "2020-04-02T09:00:00+00:00",
        "messages": [
            {"id": "p1", "role": "user", "speaker": "Ingrid", "content": "I repainted the north lighthouse."},
            {"id": "p2", "role": "user", "speaker": "Osvaldo", "content": "My beekeeping gear is in the shed."},
        ],
    }
]


class Fallback(RuntimeError):
    """A system is not running the search that it is meant to be measured on."""


class Entry(NamedTuple):
    """A message in the form that peers store it."""

    id: str
    role: str
    text: str
    date: datetime
    conversation: str


class Adapter(ABC):
    # Parts of the logged warnings that say nothing about search quality.
    harmless: tuple[str, ...] = ()

    def __init__(self, job: Json, cleanup: AsyncExitStack) -> None:
        self.job = job
        self.cleanup = cleanup

    @abstractmethod
    async def open(self, name: str) -> None:
        """Begin an empty store, which the calls that follow use. Not timed."""

    @abstractmethod
    async def add(self, conversations: list[Json]) -> None:
        """Store the messages, and return when they are fully indexed."""

    @abstractmethod
    async def search(self, text: str, date: str | None) -> list[str]:
        """The ids of the best ten messages."""

    @abstractmethod
    async def verify(self, conversations: list[Json]) -> None:
        """Raise `Fallback` unless the messages are stored and every part of the search is at work. Not timed."""


def entries(conversations: list[Json]) -> Iterator[Entry]:
    for conversation in conversations:
        date = datetime.fromisoformat(conversation["date"])
        for message in conversation["messages"]:
            text = f"{message['speaker'] or message['role']}: {message['content']}"
            yield Entry(message["id"], message["role"], text, date, conversation["id"])


def require(condition: object, problem: str) -> None:
    if not condition:
        raise Fallback(problem)


def main(kind: type[Adapter]) -> None:
    job, results = map(Path, sys.argv[1:])
    results.write_text(json.dumps(asyncio.run(run(kind, json.loads(job.read_bytes())))))


async def run(kind: type[Adapter], job: Json) -> list[Json]:
    async with AsyncExitStack() as cleanup:
        warnings = _watch_warnings(cleanup)
        adapter = kind(job, cleanup)
        results = []
        # The first case loads the models, so that no system's ingest time holds its start-up.
        for number, case in enumerate([{"conversations": _PRIMER, "questions": []}, *job["cases"]]):
            results.append(await _measure(adapter, f"case{number}", case))
            # The peers answer a failure by logging it and searching on without the part that failed.
            unexpected = sorted({text for text in warnings if not any(part in text for part in kind.harmless)})
            require(not unexpected, f"it logged {unexpected}")
        return results[1:]


async def _measure(adapter: Adapter, name: str, case: Json) -> Json:
    await adapter.open(name)
    start = perf_counter()
    await adapter.add(case["conversations"])
    ingest_seconds = perf_counter() - start
    await adapter.verify(case["conversations"])
    for text in WARM_UP:
        await adapter.search(text, None)
    answers = []
    for question in case["questions"]:
        start = perf_counter()
        hits = await adapter.search(question["text"], question["date"])
        answers.append({"seconds": perf_counter() - start, "hits": hits})
    return {"ingest_seconds": ingest_seconds, "answers": answers}


def _watch_warnings(cleanup: AsyncExitStack) -> list[str]:
    """Collect warnings where records are made, since some systems replace the logging handlers."""
    seen: list[str] = []
    make_record = logging.getLogRecordFactory()

    def watch(*arguments: Any, **keywords: Any) -> logging.LogRecord:
        record = make_record(*arguments, **keywords)
        if record.levelno >= logging.WARNING:
            seen.append(record.getMessage())
        return record

    logging.setLogRecordFactory(watch)
    cleanup.callback(logging.setLogRecordFactory, make_record)
    logging.getLogger().setLevel(logging.WARNING)
    return seen
