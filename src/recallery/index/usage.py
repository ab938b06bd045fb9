"""Counts which memories searches return, and saves the counts in batches, off the search path."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Sequence

from recallery.errors import Unavailable
from recallery.storage import search
from recallery.storage.database import Database

log = logging.getLogger(__name__)

_FLUSH_SECS = 5.0
_BEST = 3


class Usage:
    def __init__(self, database: Database, now: Callable[[], int]) -> None:
        self._database = database
        self._now = now
        self._unsaved: dict[str, tuple[Counter[int], set[int]]] = {}
        self._timer: threading.Timer | None = None
        self._lock = threading.Lock()
        self._saving = threading.Lock()

    def count(self, hits: Sequence[tuple[str, int]]) -> None:
        """Note the stream and `seq` of each hit of one search, best first."""
        with self._lock:
            for rank, (stream, seq) in enumerate(hits):
                if stream not in self._unsaved:
                    self._unsaved[stream] = Counter(), set()
                uses, best = self._unsaved[stream]
                uses[seq] += 1
                if rank < _BEST:
                    best.add(seq)
            if self._unsaved and self._timer is None:
                self._timer = threading.Timer(_FLUSH_SECS, self.flush)
                self._timer.daemon = True
                self._timer.start()

    def flush(self) -> None:
        """Save what has been counted. Call it before showing a count."""
        with self._saving:
            with self._lock:
                unsaved, self._unsaved = self._unsaved, {}
                if self._timer:
                    self._timer.cancel()
                self._timer = None
            if not unsaved:
                return
            try:
                with self._database.write() as connection:
                    for stream, (uses, best) in sorted(unsaved.items()):
                        search.record_uses(connection, stream, uses, best, self._now())
            except Unavailable as error:
                log.warning("access counts were not saved: %s", error)
