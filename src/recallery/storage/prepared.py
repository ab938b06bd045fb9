"""Reads that every request makes, run straight on the driver.

SQLAlchemy still writes the SQL, but its work around each execution takes longer than a small indexed read itself.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Dialect, Select


@dataclass(frozen=True, slots=True)
class _Compiled:
    sql: str
    order: Sequence[str] | None
    """The parameters in order, for a driver that takes them by position."""
    constants: dict[str, Any]
    converters: Sequence[tuple[int, Callable[[Any], Any]]]


class Prepared:
    """A SELECT whose parameters are plain numbers, strings or bytes. Run it with `Database.fetch`."""

    def __init__(self, statement: Select[*tuple[Any, ...]]) -> None:
        self.statement = statement
        self._compiled: dict[str, _Compiled] = {}

    def run(self, dialect: Dialect, cursor: Any, values: Mapping[str, Any]) -> list[Sequence[Any]]:
        compiled = self._compiled.get(dialect.name) or self._compiled.setdefault(dialect.name, self._compile(dialect))
        values = {**compiled.constants, **values}
        cursor.execute(compiled.sql, values if compiled.order is None else [values[name] for name in compiled.order])
        rows: list[Any] = [list(row) for row in cursor.fetchall()]
        for column, convert in compiled.converters:
            for row in rows:
                if row[column] is not None:
                    row[column] = convert(row[column])
        return rows

    def _compile(self, dialect: Dialect) -> _Compiled:
        compiled = self.statement.compile(dialect=dialect)
        constants = {name: bound.value for bound, name in compiled.bind_names.items() if not bound.required}
        converters = [
            (place, convert)
            for place, column in enumerate(self.statement.selected_columns)
            # Both drivers give numbers as they are, and PostgreSQL's types would need a result to look at first.
            if column.type.python_type not in (int, float)
            and (convert := column.type.dialect_impl(dialect).result_processor(dialect, None))
        ]
        return _Compiled(compiled.string, compiled.positiontup, constants, converters)
