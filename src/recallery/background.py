"""The threads that a store runs beside its callers."""

from functools import partial

from recallery.core import Core
from recallery.jobs import backlog, llm
from recallery.jobs.runner import Runner
from recallery.jobs.upgrades import check_remote_model
from recallery.storage import streams
from recallery.upkeep import scheduler
from recallery.writing.admission import LLM

# An LLM may take long to answer. What it says after the store has closed is dropped, and its job stays queued.
_PATIENCE_SECS = 1.0


class Background:
    """Every process works off the jobs that it queues. A serving one also takes up what others left."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._indexer = Runner(core, (*backlog.INDEXING, *backlog.MAINTENANCE), backlog.run_batch)
        self._reader = Runner(core, (LLM,), llm.run_batch)
        core.on_queued = self._wake
        core.on_remote_model = partial(check_remote_model, core)
        # Under `auto` a passing script leaves alone a stream that the server's settings put on another model.
        if core.serving or not core.models.auto:
            backlog.follow_configuration(core, streams.among())
        self._scheduler = scheduler.start(core) if core.serving else None
        if core.serving:
            core.embedder(core.models.default)
            self._wake()

    def stop(self) -> None:
        self._core.closing.set()
        self._indexer.join()
        self._reader.join(_PATIENCE_SECS)
        if self._scheduler:
            self._scheduler.join(_PATIENCE_SECS)

    def _wake(self) -> None:
        self._indexer.wake()
        if self._core.llm:
            self._reader.wake()
