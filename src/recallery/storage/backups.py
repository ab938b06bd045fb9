"""Putting a backup in the place of the embedded database."""

import datetime as dt
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import URL, bindparam, delete, select, update

from recallery.errors import Conflict, InvalidValue, Unavailable
from recallery.storage import copying, snapshots
from recallery.storage.database import Database
from recallery.storage.dialects import DATABASE_FILE, open_dialect
from recallery.storage.rows import new_epoch
from recallery.storage.schema import credentials, oauth_clients, oauth_tokens, streams, tables

_SIDE_FILES = ("", "-wal", "-shm")


def embedded_file(database_url: str | None, data_dir: Path) -> Path | None:
    """Where the database is, found without opening it. None if it is on a server."""
    dialect = open_dialect(database_url, data_dir) if database_url else None
    return dialect.file if dialect else data_dir / DATABASE_FILE


def restore(file: Path, backup: Path, now: int) -> Path | None:
    """Replace the database in `file`. Gives the copy that was kept of it, if it existed."""
    if file.exists() and backup.samefile(file):
        raise InvalidValue(f"{backup} is the store itself, not a backup of it")
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _staged(backup, file.parent) as staged:
        if not file.exists() or not _is_sound(file):
            return _swap_files(file, staged, now)
        with closing(_open(file)) as live, closing(_open(staged)) as source:
            return _swap_rows(live, source, _place_for_copy(file, now))


@contextmanager
def _staged(backup: Path, folder: Path) -> Iterator[Path]:
    """A checked copy of the backup in this release's format, with epochs that make every process load it afresh."""
    with TemporaryDirectory(prefix="restoring-", dir=folder) as scratch:
        staged = Path(scratch) / DATABASE_FILE
        staged.touch(mode=0o600)
        try:
            with closing(_read_only(backup)) as source, closing(sqlite3.connect(staged)) as copy:
                source.backup(copy)
                _check(copy, "integrity_check")
        except sqlite3.DatabaseError as error:
            raise InvalidValue(f"{backup} is not a whole Recallery backup: {error}; nothing was changed") from None
        try:
            database = _open(staged)
        except Unavailable as error:
            raise InvalidValue(f"cannot restore {backup}: {error}") from None
        with closing(database), database.write() as connection:
            renewed = [{"of": stream, "epoch": new_epoch()} for stream in connection.scalars(select(streams.c.id))]
            if renewed:
                connection.execute(update(streams).where(streams.c.id == bindparam("of")), renewed)
        yield staged


def _swap_rows(live: Database, source: Database, kept: Path) -> Path:
    """One transaction, so a process that is using the store sees either all of the old or all of the new."""
    with source.snapshot() as reading, live.write() as writing:
        # Nobody can write now, so the copy lacks nothing that was acknowledged.
        snapshots.copy_to(live, kept)
        # Going back in time must not revive a revoked key or token, nor leave a server with no key at all.
        for table in tables.sorted_tables:
            if table not in (credentials, oauth_clients, oauth_tokens):
                writing.execute(delete(table))
            if table is not oauth_tokens:
                copying.copy_table(reading, writing, table)
    return kept


def _swap_files(file: Path, staged: Path, now: int) -> Path | None:
    """For a database that is missing, or too damaged to be written to."""
    kept = _place_for_copy(file, now) if file.exists() else None
    if kept:
        _require_unused(file)
    for suffix in _SIDE_FILES:
        side = file.with_name(file.name + suffix)
        if kept and side.exists():
            side.rename(kept.with_name(kept.name + suffix))
        side.unlink(missing_ok=True)
    staged.rename(file)
    return kept


def _require_unused(file: Path) -> None:
    """Windows refuses to rename an open file. Elsewhere, each process that has the database open holds a lock on it."""
    if sys.platform != "win32":
        import fcntl

        with file.open("r+b") as handle:
            try:
                fcntl.lockf(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError:
                raise Conflict("the store is damaged and in use; stop every recallery process and try again") from None


def _place_for_copy(file: Path, now: int) -> Path:
    """Among the snapshots, so that an erase reaches it, but under a name that their rotation leaves alone."""
    folder = file.with_name("snapshots")
    folder.mkdir(mode=0o700, exist_ok=True)
    names = (f"recallery-{dt.datetime.fromtimestamp(now + n, dt.UTC):%Y%m%d-%H%M%S}.before-restore" for n in count())
    return next(folder / name for name in names if not (folder / name).exists())


def _is_sound(file: Path) -> bool:
    try:
        with closing(_read_only(file)) as connection:
            _check(connection, "quick_check")
        _open(file).close()
    except sqlite3.DatabaseError, Unavailable:
        return False
    return True


def _check(connection: sqlite3.Connection, pragma: str) -> None:
    names = {name for (name,) in connection.execute("SELECT name FROM sqlite_schema")}
    if not names >= {"alembic_version", "memories", "streams"}:
        raise sqlite3.DatabaseError("it holds no store")
    if connection.execute(f"PRAGMA {pragma}(1)").fetchone() != ("ok",):
        raise sqlite3.DatabaseError("it is damaged")


def _read_only(file: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)


def _open(file: Path) -> Database:
    return Database(URL.create("sqlite", database=str(file)).render_as_string(), file.parent)
