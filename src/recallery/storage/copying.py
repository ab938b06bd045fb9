"""Copying rows from one database to another, whatever their kinds."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import Connection, Table, func, select

from recallery.errors import Conflict, Unavailable
from recallery.storage.database import Database
from recallery.storage.dialects import insert_or_skip
from recallery.storage.schema import markers, memories, slots, streams, tables

_BATCH = 500


def copy_stream(source: Database, target: Database, stream: str) -> None:
    """Copy as much of a stream as decides what a write to it does."""
    with source.snapshot() as reading, target.write() as writing:
        copy_table(reading, writing, streams, streams.c.id == stream)
        for table in (memories, markers, slots):
            copy_table(reading, writing, table, table.c.stream == stream)


def copy_all(source: Database, target: Database, on_progress: Callable[[int, int], None] | None) -> dict[str, int]:
    """Copy one moment of every table, all or nothing, into a database that is empty. Gives the rows of each."""
    with source.snapshot() as reading, target.write() as writing:
        if any(_counts(writing).values()):
            raise Conflict("the target database already holds a store; create an empty database and name that")
        expected = _counts(reading)
        done, total = 0, sum(expected.values())

        def advance(count: int) -> None:
            nonlocal done
            done += count
            if on_progress:
                on_progress(done, total)

        for table in tables.sorted_tables:
            copy_table(reading, writing, table, advance=advance)
        if wrong := [name for name, count in _counts(writing).items() if count != expected[name]]:
            raise Unavailable(f"the counts differ in {', '.join(wrong)}, so nothing was kept; is the target in use?")
    return expected


def _counts(connection: Connection) -> dict[str, int]:
    return {
        table.name: connection.scalar(select(func.count()).select_from(table)) or 0 for table in tables.sorted_tables
    }


def copy_table(
    reading: Connection, writing: Connection, table: Table, *where: Any, advance: Callable[[int], None] | None = None
) -> None:
    """A row whose key the target has already is left out."""
    with reading.execute(select(table).where(*where), execution_options={"stream_results": True}) as result:
        for batch in result.mappings().partitions(_BATCH):
            writing.execute(insert_or_skip(writing, table), [dict(row) for row in batch])
            if advance:
                advance(len(batch))
