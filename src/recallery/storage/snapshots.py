"""Automatic copies of the embedded database, kept beside it."""

import datetime as dt
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from recallery.errors import Unavailable
from recallery.storage.database import Database
from recallery.storage.dialects import WAIT_SECS, copy_embedded


def copy_to(database: Database, target: Path) -> None:
    """Write a consistent, owner-only copy. `target` appears whole or not at all."""
    partial = target.with_name(f"{target.name}.partial")
    partial.unlink(missing_ok=True)
    partial.touch(mode=0o600)
    try:
        with database.read() as connection:
            copy_embedded(connection, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def take(database: Database, now: int, keep: int) -> Path | None:
    """Add a snapshot and drop all but the newest `keep`. A database that is not embedded has none."""
    if database.file is None or keep == 0:
        return None
    with _folder(database.file) as folder:
        folder.mkdir(mode=0o700, exist_ok=True)
        target = folder / f"recallery-{dt.datetime.fromtimestamp(now, dt.UTC):%Y%m%d-%H%M%S}.db"
        copy_to(database, target)
        for old in sorted(folder.glob("recallery-*.db"), reverse=True)[keep:]:
            old.unlink()
        return target


def are_missing(database: Database) -> bool:
    """The database is embedded and has no snapshot."""
    return database.file is not None and not any(database.file.with_name("snapshots").glob("recallery-*.db"))


def discard(database: Database) -> bool:
    """Remove every snapshot, after waiting for one that is being written. True if there was any."""
    if database.file is None:
        return False
    with _folder(database.file) as folder:
        found = list(folder.glob("recallery-*"))
        for snapshot in found:
            snapshot.unlink()
        return bool(found)


@contextmanager
def _folder(file: Path) -> Iterator[Path]:
    try:
        with FileLock(file.with_name("snapshots.lock"), timeout=WAIT_SECS, mode=0o600):
            yield file.with_name("snapshots")
    except Timeout:
        raise Unavailable("a snapshot is still being written") from None
    except OSError as error:
        raise Unavailable(f"cannot change the snapshots beside {file}: {error.strerror}") from error
