"""Connections and transactions."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, inspect, text
from sqlalchemy import exc as failures

from recallery.errors import Unavailable
from recallery.storage import dialects
from recallery.storage.prepared import Prepared
from recallery.storage.schema import REVISION

__all__ = ["Connection", "Database"]

_BUSY = "the database is busy; try again"


def _unavailable(cause: BaseException | None) -> Unavailable:
    return Unavailable(f"the database is unavailable: {str(cause).partition('\n')[0]}")


class Database:
    """One SQLite file or PostgreSQL database, migrated to this release's format. Safe to share between threads."""

    def __init__(self, database_url: str | None, data_dir: Path) -> None:
        try:
            self._dialect = dialects.open_dialect(database_url, data_dir)
        except OSError as error:
            raise Unavailable(f"cannot use the data folder {data_dir}: {error.strerror}") from error
        self.file = self._dialect.file
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection on which each statement stands alone."""
        try:
            with self._dialect.engine.connect() as connection:
                yield connection
        except failures.TimeoutError as error:
            raise Unavailable(_BUSY) from error
        except failures.IntegrityError, failures.ProgrammingError, failures.DataError:
            raise  # A fault of ours, which must not pass for an outage.
        except failures.DBAPIError as error:
            raise _unavailable(error.orig) from error

    def fetch(self, query: Prepared, values: Mapping[str, Any]) -> Sequence[Sequence[Any]]:
        """Run one read as quickly as can be."""
        engine = self._dialect.engine
        connection = None
        try:
            connection = engine.raw_connection()
            return query.run(engine.dialect, connection.cursor(), values)
        except failures.TimeoutError as error:
            raise Unavailable(_BUSY) from error
        except engine.dialect.loaded_dbapi.Error as error:
            if connection is None:
                raise _unavailable(error) from error
            # Other connections have probably been lost too, as when the server restarts.
            connection.invalidate()
            engine.dispose()
        finally:
            if connection is not None:
                connection.close()
        with self.read() as again:
            return again.execute(query.statement, values).all()

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """A connection on which every read sees the same moment."""
        with self._transaction(self._dialect.begin_snapshot) as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction, on disk when the block ends. To change memories, use `change.changing` instead."""
        with self._dialect.turn_to_write(), self._transaction(self._dialect.begin_write) as connection:
            yield connection

    def compact(self) -> bool:
        """Give back free space, and with it what is left of removed text. False if a reader held that up."""
        with self._dialect.turn_to_write(), self.read() as connection:
            return self._dialect.compact(connection)

    def tidy(self) -> bool:
        """Do the upkeep that holds up nobody. True if so much space is unused that `compact` would pay."""
        with self.read() as connection:
            return self._dialect.tidy(connection)

    def close(self) -> None:
        self._dialect.engine.dispose()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self.read() as connection:
            try:
                connection.exec_driver_sql(begin)
                yield connection
                connection.exec_driver_sql("COMMIT")
            except BaseException:
                # A full disk or a lost connection has ended the transaction already.
                with suppress(failures.SQLAlchemyError):
                    connection.exec_driver_sql("ROLLBACK")
                raise

    def _migrate(self) -> None:
        with self.read() as connection:
            found = inspect(connection).has_table("alembic_version")
            if found and connection.scalar(text("SELECT version_num FROM alembic_version")) == REVISION:
                return
        # Alembic is slow to import, and most starts have nothing to migrate.
        from recallery.storage.migrations import upgrade

        with self.write() as connection:
            self._dialect.lock_schema(connection)
            upgrade(connection)
