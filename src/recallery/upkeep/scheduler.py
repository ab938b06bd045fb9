"""The thread in which a serving process does what falls due."""

import logging
import threading
from collections.abc import Callable
from functools import partial

from recallery.core import Core
from recallery.errors import Conflict, Unavailable
from recallery.jobs.upgrades import queue_upgrades
from recallery.storage import streams
from recallery.upkeep import workers

log = logging.getLogger(__name__)

TICK_SECS = 30.0


def start(core: Core) -> threading.Thread:
    """The thread ends when the store closes."""
    workers.set_paused(core, False)
    thread = threading.Thread(target=_run, args=(core,), name="recallery-scheduler", daemon=True)
    thread.start()
    return thread


def _run(core: Core) -> None:
    _attempt(core, "the search for older memories", partial(queue_upgrades, core, streams.among()))
    # Waiting first leaves the machine to the model's load and to the first requests.
    while core.settings.scheduler.enabled and not core.closing.wait(TICK_SECS):
        _attempt(core, "the scheduler", partial(_tick, core))


def _tick(core: Core) -> None:
    for name, last_run_at in workers.due(core).items():
        core.require_open()
        _attempt(core, f"the {name} worker", partial(workers.run, core, name, last_run_at=last_run_at))


def _attempt(core: Core, what: str, work: Callable[[], object]) -> None:
    try:
        work()
    except Conflict:
        log.debug("%s is left to another process", what)
    except Exception as error:
        if not core.closing.is_set():
            log.warning("%s failed: %s", what, error, exc_info=not isinstance(error, Unavailable))
