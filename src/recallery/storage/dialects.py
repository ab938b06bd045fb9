"""Everything that differs between SQLite and PostgreSQL."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, func, make_url, select
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import ArgumentError

from recallery.errors import InvalidValue, Unavailable

WAIT_SECS = 30
DATABASE_FILE = "recallery.db"
# Transactions are begun by hand, so a lone read is one statement and one round trip.
ENGINE_OPTIONS: dict[str, Any] = {
    "isolation_level": "AUTOCOMMIT",
    "pool_reset_on_return": None,
    "pool_use_lifo": True,
    "pool_size": 8,
    "pool_timeout": WAIT_SECS,
    "hide_parameters": True,
}
_FREE_BYTES, _FREE_SHARE = 2**20, 0.2


class Dialect(Protocol):
    engine: Engine
    file: Path | None
    """The database file, if the database is embedded."""
    begin_write: str
    begin_snapshot: str

    def turn_to_write(self) -> AbstractContextManager[None]:
        """Wait until this thread may begin a writing transaction."""

    def lock_schema(self, connection: Connection) -> None:
        """Keep other processes from migrating until this transaction ends."""

    def compact(self, connection: Connection) -> bool:
        """Give back free space, and with it what is left of removed text. False if a reader held that up."""

    def tidy(self, connection: Connection) -> bool:
        """Do the upkeep that holds up nobody. True if so much space is unused that `compact` would pay."""


class Sqlite:
    begin_write = "BEGIN IMMEDIATE"
    begin_snapshot = "BEGIN"

    def __init__(self, file: Path) -> None:
        self.file: Path | None = file
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Closing any handle on an open database drops this process's locks on it, so only a new file is touched.
        if not file.exists():
            file.touch(mode=0o600)
        url = URL.create("sqlite", database=str(file))
        self.engine = create_engine(url, connect_args={"timeout": WAIT_SECS}, max_overflow=-1, **ENGINE_OPTIONS)
        event.listen(self.engine, "connect", self._prepare)
        self._writer = threading.Lock()

    @staticmethod
    def _prepare(connection: sqlite3.Connection, _: object) -> None:
        # Changing the journal mode does not wait for a lock, and two new processes may race for it.
        for attempts_left in reversed(range(100)):
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or not attempts_left:
                    raise
                time.sleep(0.05)
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA secure_delete = ON")

    @contextmanager
    def turn_to_write(self) -> Iterator[None]:
        # SQLite waits by sleeping and polling, which starves writers; threads queue here instead.
        if not self._writer.acquire(timeout=WAIT_SECS):
            raise Unavailable(f"the database was busy for {WAIT_SECS} seconds; try again")
        try:
            yield
        finally:
            self._writer.release()

    def lock_schema(self, connection: Connection) -> None:
        """A writing transaction already locks the whole file."""

    def compact(self, connection: Connection) -> bool:
        # secure_delete misses the copies that rebalancing leaves in the unused part of a page; VACUUM does not.
        connection.exec_driver_sql("VACUUM")
        return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]

    def tidy(self, connection: Connection) -> bool:
        connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").close()
        free, pages, size = (
            connection.exec_driver_sql(f"PRAGMA {name}").scalar_one()
            for name in ("freelist_count", "page_count", "page_size")
        )
        return bool(free * size >= _FREE_BYTES and free >= _FREE_SHARE * pages)


class Postgres:
    begin_write = "BEGIN"
    begin_snapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"

    def __init__(self, url: URL) -> None:
        self.file: Path | None = None
        try:
            self.engine = create_engine(
                url.set(drivername="postgresql+psycopg"),
                connect_args={
                    "connect_timeout": 3,
                    "options": f"-c lock_timeout={WAIT_SECS}s {url.query.get('options', '')}",
                    "client_encoding": "utf8",
                },
                **ENGINE_OPTIONS,
            )
        except ImportError:
            raise Unavailable('PostgreSQL needs its driver; in the checkout run: pip install ".[postgres]"') from None

    def turn_to_write(self) -> AbstractContextManager[None]:
        return nullcontext()

    def lock_schema(self, connection: Connection) -> None:
        connection.execute(select(func.pg_advisory_xact_lock(func.hashtext("recallery"))))

    def compact(self, connection: Connection) -> bool:
        """PostgreSQL vacuums by itself."""
        return True

    def tidy(self, connection: Connection) -> bool:
        return False


def open_dialect(database_url: str | None, data_dir: Path) -> Dialect:
    if not database_url:
        return Sqlite(data_dir / DATABASE_FILE)
    try:
        url = make_url(database_url)
    except ArgumentError, ValueError:
        raise InvalidValue("storage.database_url is not a URL such as postgresql://user@host/name") from None
    if url.get_backend_name() in ("postgresql", "postgres"):
        return Postgres(url)
    if url.get_backend_name() == "sqlite" and url.database and url.database != ":memory:":
        return Sqlite(Path(url.database).absolute())
    raise InvalidValue("storage.database_url must be a postgresql:// URL, or a sqlite:/// URL that names a file")


def copy_embedded(connection: Connection, target: Path) -> None:
    """Write one moment of a SQLite database into an empty file."""
    connection.exec_driver_sql("VACUUM INTO ?", (str(target),))


def lock_imported_ids(connection: Connection) -> None:
    """Until this transaction ends, keep imports into other streams from taking ids. SQLite has only one writer."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(func.hashtext("recallery ids"))))


def insert_or_skip(connection: Connection, table: Table) -> sqlite.Insert:
    """An INSERT that leaves a row with the same key as it is."""
    return _insert(connection.dialect.name, table, (), ())


def insert_or_update(
    connection: Connection, table: Table, *, replace: tuple[str, ...] = (), add: tuple[str, ...] = ()
) -> sqlite.Insert:
    """An INSERT that replaces some columns of a row with the same key, and adds to others."""
    return _insert(connection.dialect.name, table, replace, add)


@cache
def _insert(dialect: str, table: Table, replace: tuple[str, ...], add: tuple[str, ...]) -> sqlite.Insert:
    statement: Any
    if dialect == "sqlite":
        statement = sqlite.insert(table)
    else:
        from sqlalchemy.dialects import postgresql

        statement = postgresql.insert(table)
    values = {name: statement.excluded[name] for name in replace}
    values |= {name: table.c[name] + statement.excluded[name] for name in add}
    resolved: sqlite.Insert = (
        statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=values)
        if values
        else statement.on_conflict_do_nothing()
    )
    return resolved
