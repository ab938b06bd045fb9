"""Inserting many rows. SQLAlchemy writes the SQL, but its work on each row would take longer than the insert."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, Dialect, Insert

from recallery.storage.schema import Json


def insert_rows(connection: Connection, statement: Insert, columns: tuple[str, ...], rows: list[list[Any]]) -> None:
    """Run a long-lived INSERT for rows that each give a value for every one of `columns`. The rows are used up."""
    if not rows:
        return
    sql, order, converters = _compiled(connection.dialect, statement, columns)
    for place, convert in converters:
        for row in rows:
            if row[place] is not None:
                row[place] = convert(row[place])
    if order is None:
        connection.exec_driver_sql(sql, [dict(zip(columns, row, strict=True)) for row in rows])
    else:
        connection.exec_driver_sql(sql, list(map(order, rows)))


@lru_cache(64)
def _compiled(
    dialect: Dialect, statement: Insert, columns: tuple[str, ...]
) -> tuple[str, Callable[[Sequence[Any]], tuple[Any, ...]] | None, list[tuple[int, Any]]]:
    compiled: Any = statement.compile(dialect=dialect, column_keys=list(columns), for_executemany=True)
    order = itemgetter(*map(columns.index, compiled.positiontup)) if compiled.positional else None
    # Both drivers take every other type as it is.
    kinds = (statement.table.c[name].type for name in columns)
    converters = [(place, kind.bind_processor(dialect)) for place, kind in enumerate(kinds) if isinstance(kind, Json)]
    return compiled.string, order, converters
