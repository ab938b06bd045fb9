"""Generated text, and large stores made of it. No ranking weight was fitted on this text."""

import datetime as dt
import random
from collections.abc import Iterator
from contextlib import closing
from itertools import accumulate, batched, islice
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Select, Table, func, insert, literal, select, update

from benchmarks.datasets import load
from recallery import Memory, Settings
from recallery.storage import schema
from recallery.storage.database import Database

TURNS = 40
_OPENINGS = ("I think", "We talked about", "Could you explain", "She showed me", "It depends on", "Please check")
_FACTS = ("I really like {}.", "I am working on the {} project.", "My friend Marta bought a {} last week.")
_PRIVATE = ("Write to ana@example.com.", "Call me on +48 601 234 567.")
_GLUE = "the a of and to in for with on that is was it as but".split()  # noqa: SIM905


def everyday_facts() -> list[str]:
    cases = load(Path(__file__).parent / "data" / "everyday_dev.json")
    return [fact.text for case in cases if case.language == "en" for fact in case.facts]


def sentences(seed: int) -> Iterator[str]:
    """English-like text: everyday words drawn by Zipf's law, with some facts and some private data."""
    chance = random.Random(seed)
    source = " ".join(everyday_facts())
    words = sorted({word for word in source.split() if word.isascii() and word.isalpha() and word.islower()})
    random.Random(0).shuffle(words)
    weights = list(accumulate(1 / rank for rank in range(10, len(words) + 10)))
    while True:
        picked = chance.choices(words, cum_weights=weights, k=chance.randint(3, 7))
        if (roll := chance.random()) < 0.005:
            yield chance.choice(_PRIVATE)
        elif roll < 0.05:
            yield chance.choice(_FACTS).format(" ".join(picked[:2]))
        else:
            yield f"{chance.choice(_OPENINGS)} {' '.join(f'{chance.choice(_GLUE)} {word}' for word in picked)}."


def fill(memory: Memory, stream: str, size: int, seed: int = 0) -> None:
    """Ingest `size` one-sentence messages, as dated conversations between two people, and index them."""
    for number, turns in enumerate(batched(islice(sentences(seed), size), TURNS, strict=False)):
        memory.ingest(
            [{"speaker": ("Ana", "Ben")[place % 2], "content": text} for place, text in enumerate(turns)],
            stream=stream,
            date=dt.date(2019, 1, 1) + dt.timedelta(days=number),
        )
    assert not memory.embed_missing(stream=stream).failed


def copy_stream(settings: Settings, source: str, targets: list[str]) -> None:
    """Append a copy of a stream's rows and vectors to each target, in SQL, since embedding a million takes long.

    A target that is named several times gets several copies, which do not count as repeats of each other.
    """
    with closing(Database(settings.storage.database_url, settings.storage.data_dir)) as database:
        with database.read() as connection:
            original = connection.execute(select(schema.streams).where(schema.streams.c.id == source)).one()._asdict()
        counters: dict[str, int] = {}
        for batch in batched(targets, 100, strict=False):
            with database.write() as connection:
                for target in batch:
                    if target not in counters:
                        connection.execute(insert(schema.streams), original | {"id": target})
                    shift = counters.get(target, 0)
                    counters[target] = shift + original["counter"]
                    for table in (schema.memories, schema.vectors):
                        connection.execute(
                            insert(table).from_select(list(table.c), _copy(table, source, target, shift))
                        )
                    connection.execute(
                        update(schema.streams).where(schema.streams.c.id == target).values(counter=counters[target])
                    )


def _copy(table: Table, source: str, target: str, shift: int) -> Select[*tuple[Any, ...]]:
    def value(name: str) -> ColumnElement[Any]:
        column = table.c[name]
        if name in ("seq", "turn", "source_seq", "newer_seq", "changed"):
            return column + shift
        if name in ("id", "source_id", "superseded_by", "outdated_by", "conversation_id", "chain"):
            return column + f"-{target}-{shift}"
        if name == "likeness":
            return func.abs(column // 4) + shift
        return literal(target) if name == "stream" else column

    return select(*map(value, table.c.keys())).where(table.c.stream == source)
