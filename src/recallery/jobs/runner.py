"""The thread that works off the job queue in the background."""

import logging
import threading
from collections.abc import Sequence

from recallery.core import Core
from recallery.errors import Unavailable
from recallery.jobs.backlog import run_batch
from recallery.storage import jobs, streams

log = logging.getLogger(__name__)

_POLL_SECS = 1.0


class Runner:
    """Starts with the first `wake`. It also polls, for jobs that other processes left or that wait for a model."""

    def __init__(self, core: Core, kinds: Sequence[str]) -> None:
        self._core = core
        self._kinds = kinds
        self._woken = threading.Event()
        self._stopping = False
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._run, name="recallery-jobs", daemon=True)

    def wake(self) -> None:
        with self._lock:
            if self._thread.ident is None and not self._stopping:
                self._thread.start()
        self._woken.set()

    def stop(self) -> None:
        """Finish the batch in hand. The rest stays queued."""
        with self._lock:
            self._stopping = True
        self._woken.set()
        if self._thread.is_alive():
            self._thread.join()

    def _run(self) -> None:
        last_error = ""
        while not self._stopping:
            self._woken.clear()
            done, error = self._round()
            if error and error != last_error:
                log.warning("background indexing has to wait: %s", error)
            last_error = error
            if not done:
                self._woken.wait(_POLL_SECS)

    def _round(self) -> tuple[int, str]:
        """One batch of each kind for each stream, so that a large import holds up nobody else."""
        done, last_error = 0, ""
        try:
            with self._core.database.read() as connection:
                waiting = jobs.waiting_streams(connection, streams.among())
        except Unavailable as error:
            return 0, str(error)
        for stream in waiting:
            for kind in self._kinds:
                try:
                    done += 0 if self._stopping else run_batch(self._core, stream, kind)
                except Unavailable as error:
                    last_error = str(error)
                except Exception:
                    log.exception("a %s job failed; it is tried again when its lease ends", kind)
        return done, last_error
