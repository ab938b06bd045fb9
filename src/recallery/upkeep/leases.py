"""Lets one process at a time, of all that share a store, do a named piece of work."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from recallery.core import Core
from recallery.errors import Conflict, Unavailable
from recallery.jobs.backlog import LEASE_SECS
from recallery.storage import workers

RENEW_SECS = LEASE_SECS / 4


def already_running(name: str) -> Conflict:
    return Conflict(f"{name} is already running", code="already_running")


@contextmanager
def lease(core: Core, name: str, *, last_run_at: int | None = None) -> Iterator[None]:
    """Hold a lease for the block, or raise `Conflict`. It is renewed meanwhile, and lapses if this process dies."""
    holder, now = secrets.token_hex(8), core.now()
    with core.database.write() as connection:
        if not workers.acquire(connection, name, holder, now, now + LEASE_SECS, last_run_at=last_run_at):
            raise already_running(name)
    done = threading.Event()

    def hold_until(until: int) -> None:
        with suppress(Unavailable), core.database.write() as connection:
            workers.renew(connection, name, holder, until)

    def keep_alive() -> None:
        while not done.wait(RENEW_SECS):
            hold_until(core.now() + LEASE_SECS)

    heartbeat = threading.Thread(target=keep_alive, name="recallery-lease", daemon=True)
    heartbeat.start()
    try:
        yield
    finally:
        done.set()
        heartbeat.join()
        hold_until(0)
