"""The threads that a store runs beside its callers."""

from recallery.core import Core
from recallery.jobs.backlog import INDEXING, follow_configuration
from recallery.jobs.runner import Runner
from recallery.storage import streams


class Background:
    """Every process works off the jobs that it queues. A serving one also takes up what others left."""

    def __init__(self, core: Core) -> None:
        self._runners = [Runner(core, INDEXING)]
        core.on_queued = self._wake
        # Under `auto` a passing script leaves alone a stream that the server's settings put on another model.
        if core.serving or not core.models.auto:
            follow_configuration(core, streams.among())
        if core.serving:
            core.embedder(core.models.default)
            self._wake()

    def stop(self) -> None:
        for runner in self._runners:
            runner.stop()

    def _wake(self) -> None:
        for runner in self._runners:
            runner.wake()
