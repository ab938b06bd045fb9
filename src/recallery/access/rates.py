"""Rate limits, counted in each process over the last minute."""

import threading
from collections import OrderedDict, deque
from collections.abc import Hashable
from typing import Literal

from recallery.errors import RateLimited
from recallery.settings import RateLimitSettings

type Action = Literal["search", "store", "delete"]

_MINUTE = 60


class Window:
    """Counts events by key. Keys that have been quiet for a minute are forgotten."""

    def __init__(self, per_minute: int, what: str) -> None:
        self._limit = per_minute
        self._what = what
        self._times: OrderedDict[Hashable, deque[int]] = OrderedDict()
        self._lock = threading.RLock()

    def check(self, key: Hashable, now: int) -> None:
        """Raise `RateLimited` if one more event would be too many."""
        with self._lock:
            times = self._times.get(key)
            if times and len(times) == self._limit and times[0] > now - _MINUTE:
                message = f"the limit is {self._limit} {self._what} a minute"
                raise RateLimited(message, retry_after=times[0] + _MINUTE - now)

    def spend(self, key: Hashable, now: int) -> None:
        with self._lock:
            self.check(key, now)
            self._times.setdefault(key, deque(maxlen=self._limit)).append(now)
            self._times.move_to_end(key)
            while next(iter(self._times.values()))[-1] <= now - _MINUTE:
                self._times.popitem(last=False)


class Rates:
    """The configured limits, per stream."""

    def __init__(self, settings: RateLimitSettings) -> None:
        self._enabled = settings.enabled
        self._windows = {
            "search": Window(settings.search_rpm, "searches"),
            "store": Window(settings.store_rpm, "writes"),
            "delete": Window(settings.delete_rpm, "deletes"),
        }

    def spend(self, action: Action, stream: str, now: int) -> None:
        if self._enabled:
            self._windows[action].spend(stream, now)
