"""Working off the jobs that an import left."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor

from recallery.core import Core
from recallery.jobs.backlog import work_off
from recallery.storage import jobs
from recallery.writing.admission import READ
from recallery.writing.embedding import EMBED, SWITCH

# In this order, because a stream that has moved to another model needs no vectors of the first.
_VECTORS = (SWITCH, EMBED)


def index(core: Core, streams: Sequence[str], on_progress: Callable[[int, int], None] | None) -> list[str]:
    """Read facts in one thread while the model runs in others: reading alone would leave all cores but one idle."""
    with core.database.read() as connection:
        queued = [[jobs.count(connection, stream, kind) for kind in (READ, *_VECTORS)] for stream in streams]
    # Progress goes by the slower kind of work, so that the time left can be judged by it.
    total = sum(map(max, queued))
    done = {"read": total - sum(read for read, *_ in queued), "vectors": total - sum(max(each[1:]) for each in queued)}
    reporting, stopping = threading.Lock(), threading.Event()

    def advance(kind: str, count: int) -> None:
        if stopping.is_set():
            raise CancelledError
        with reporting:
            done["read" if kind == READ else "vectors"] += count
            if on_progress:
                on_progress(min(total, *done.values()), total)

    def work(kinds: Sequence[str]) -> list[str]:
        return [error for stream in streams for error in work_off(core, stream, kinds, advance).errors]

    with ThreadPoolExecutor(1, "recallery-read") as thread:
        reading = thread.submit(work, (READ,))
        try:
            return list(dict.fromkeys(work(_VECTORS) + reading.result()))
        finally:
            stopping.set()
