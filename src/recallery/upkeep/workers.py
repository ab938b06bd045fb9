"""The periodic workers. Each goes over the whole store and gives how many items it processed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from recallery.core import Core, Scope
from recallery.records import DAY
from recallery.storage import counts, replies, snapshots, streams, upkeep, workers
from recallery.upkeep.dream import dream
from recallery.upkeep.leases import lease
from recallery.upkeep.results import Worker, Workers
from recallery.upkeep.topics import assign_topics
from recallery.writing.removal import erase_discarded

HOUR = 3_600

_DAILY_LOSS = 0.1
_TOMBSTONE_SECS = 7 * DAY
_TOMBSTONES_AT_ONCE = 1_000
# Long enough that a run of erases does not cause a run of snapshots.
_SNAPSHOT_AGAIN_SECS = 300


def _consolidate(core: Core) -> int:
    processed = 0
    for each in _changed(core, "consolidation"):
        outcome, settled = dream(core, Scope(each.stream), since=each.mark)
        processed += outcome.chunks_processed
        if settled:
            _mark(core, "consolidation", each)
    return processed


def _decay(core: Core) -> int:
    """Searches do not count as changes to a stream, so this one cannot go by marks."""
    core.usage.flush()
    with core.database.read() as connection:
        gainers = upkeep.streams_with_gains(connection)
    shrunk = 0
    for stream in gainers:
        with core.change(Scope(stream)) as change:
            shrunk += upkeep.shrink_gains(change, _DAILY_LOSS)
    return shrunk


def _cluster(core: Core) -> int:
    moved = 0
    for each in _changed(core, "clustering"):
        moved += assign_topics(core, each.stream)
        _mark(core, "clustering", each)
    return moved


def _purge(core: Core) -> int:
    with core.database.write() as connection:
        dropped = replies.drop_expired(connection, core.now()) + upkeep.drop_expired_grants(connection, core.now())
    return dropped + erase_discarded(core)


def _compact(core: Core) -> int:
    _give_back_space(core)
    cutoff, dropped = core.now() - _TOMBSTONE_SECS, 0
    with core.database.read() as connection:
        due = upkeep.streams_with_tombstones(connection, 0, cutoff)
    while due:
        core.require_open()
        with core.change(Scope(due[-1])) as change:
            count = upkeep.drop_tombstones(change, cutoff, _TOMBSTONES_AT_ONCE)
        dropped += count
        if count < _TOMBSTONES_AT_ONCE:
            due.pop()
    return dropped


def _give_back_space(core: Core) -> None:
    """Rewriting the file holds up every writer, so it is done only for much space or for traces of erased text."""
    with core.database.read() as connection:
        last = workers.states(connection, ["compaction"])["compaction"].last_success_at
        erased = upkeep.streams_with_tombstones(connection, last, core.now())
    if core.database.tidy() or erased:
        core.database.compact()


def _back_up(core: Core) -> int:
    return int(snapshots.take(core.database, core.now(), core.settings.backup.keep) is not None)


def _sample(core: Core) -> int:
    now, sampled = core.now(), 0
    for each in _changed(core, "stats"):
        with core.database.read() as connection:
            counted = streams.count_memories(connection, streams.among([each.stream]), now)[each.stream]
        with core.database.write() as connection:
            counts.add_sample(connection, each.stream, now, counted)
            workers.set_marks(connection, "stats", {each.stream: each.counter})
        sampled += 1
    return sampled


@dataclass(frozen=True, slots=True)
class Routine:
    interval_secs: int
    work: Callable[[Core], int]


WORKERS = {
    "consolidation": Routine(HOUR, _consolidate),
    "decay": Routine(DAY, _decay),
    "clustering": Routine(DAY, _cluster),
    "purge": Routine(HOUR, _purge),
    "compaction": Routine(DAY, _compact),
    "backup": Routine(DAY, _back_up),
    "stats": Routine(HOUR, _sample),
}


def run(core: Core, name: str, *, last_run_at: int | None = None) -> int:
    """Run a worker under its lease. A run is recorded as it ends, so one that a kill cuts short is still due."""
    with lease(core, name, last_run_at=last_run_at):
        started_at, items = core.now(), None
        try:
            return (items := WORKERS[name].work(core))
        finally:
            if items is not None or not core.closing.is_set():
                with core.database.write() as connection:
                    workers.record_run(connection, name, started_at, items)


def due(core: Core) -> dict[str, int]:
    """The workers whose time has come, each with the time of its last run."""
    now = core.now()
    return {
        name: state.last_run_at
        for name, state in _states(core).items()
        if not state.paused and state.leased_until <= now and state.last_run_at + _wait_secs(core, name, state) <= now
    }


def status(core: Core) -> Workers:
    listed = [
        Worker(name, s.paused, s.last_run_at, s.last_success_at, s.items_processed, WORKERS[name].interval_secs)
        for name, s in _states(core).items()
    ]
    return Workers(all(worker.paused for worker in listed), listed)


def set_paused(core: Core, paused: bool) -> None:
    if any(state.paused != paused for state in _states(core).values()):
        with core.database.write() as connection:
            workers.set_paused(connection, WORKERS, paused)


def _wait_secs(core: Core, name: str, state: workers.State) -> int:
    if state.last_success_at < state.last_run_at:
        return HOUR
    # An erase discards every snapshot, which must not leave the store without one for a day.
    if name == "backup" and core.settings.backup.keep and snapshots.are_missing(core.database):
        return _SNAPSHOT_AGAIN_SECS
    return WORKERS[name].interval_secs


def _states(core: Core) -> dict[str, workers.State]:
    with core.database.read() as connection:
        return workers.states(connection, WORKERS)


def _changed(core: Core, worker: str) -> Iterator[workers.Behind]:
    with core.database.read() as connection:
        found = workers.behind(connection, worker, streams.among())
    for each in found:
        core.require_open()
        yield each


def _mark(core: Core, worker: str, done: workers.Behind) -> None:
    with core.database.write() as connection:
        workers.set_marks(connection, worker, {done.stream: done.counter})
