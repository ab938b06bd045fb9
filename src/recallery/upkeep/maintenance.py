"""Maintenance that an admin asks for. Each goes through its streams in short transactions."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import batched
from typing import Any

from recallery.core import Core, Scope
from recallery.jobs.backlog import queue_where, work_off
from recallery.storage import jobs, memories, streams, upkeep
from recallery.storage.change import Change
from recallery.storage.rows import Row, Stream
from recallery.storage.search import MAX_GAINED_IMPORTANCE
from recallery.upkeep.leases import already_running, lease
from recallery.upkeep.results import Scored
from recallery.writing.embedding import novelty

_BATCH = 256


def start(core: Core, selection: streams.Selection, kind: str, condition: upkeep.Condition) -> int:
    """Queue a job for each memory that meets the condition. The run lasts for as long as any of them is left."""
    with lease(core, kind):
        with core.database.read() as connection:
            if jobs.waiting_streams(connection, selection, [kind]):
                raise already_running(kind)
        return sum(queue_where(core, stream.id, kind, condition) for stream in _streams(core, selection))


def run_now(core: Core, selection: streams.Selection, kind: str, condition: upkeep.Condition) -> int:
    """Queue such jobs and work them off."""
    queued = 0
    for stream in _streams(core, selection):
        queued += queue_where(core, stream.id, kind, condition)
        work_off(core, stream.id, [kind]).raise_first_error()
    return queued


def rewrite(
    core: Core, selection: streams.Selection, condition: upkeep.Condition, values: Callable[[Row], dict[str, Any]]
) -> int:
    """Set columns on each memory that meets the condition. Gives how many there were."""
    count = 0
    for stream in _streams(core, selection):
        for seqs in _batches(core, stream.id, condition):
            with core.change(Scope(stream.id)) as change:
                change.update_many({row.seq: values(row) for row in memories.at(change.connection, stream.id, seqs)})
            count += len(seqs)
    return count


def score(core: Core, selection: streams.Selection) -> Scored:
    outcomes = Counter[str]()
    for stream in _streams(core, selection):
        values: dict[int, float] = {}
        for seqs in _batches(core, stream.id, upkeep.EVERY):
            values |= _novelties(core, stream, seqs)
            with core.change(Scope(stream.id)) as change:
                outcomes += _set_importance(change, memories.at(change.connection, stream.id, seqs), values)
    return Scored(outcomes.total(), outcomes["scored"], outcomes["no vector"], outcomes["chosen"])


def _novelties(core: Core, stream: Stream, seqs: tuple[int, ...]) -> dict[int, float]:
    embedder = core.models.get(stream.model, wait=True)
    assert embedder is not None
    with core.database.read() as connection:
        active = [row.seq for row in memories.at(connection, stream.id, seqs) if row.status == "active"]
        vectors = dict(sorted(upkeep.vectors_at(connection, stream.id, stream.model, active).items()))
        values = novelty(connection, embedder, stream.id, seqs[0], list(vectors.values())) if vectors else []
    return dict(zip(vectors, values, strict=True))


def _set_importance(change: Change, rows: list[Row], values: dict[int, float]) -> Counter[str]:
    outcomes = Counter[str]()
    updates = {}
    for row in (row for row in rows if row.is_current(change.now)):
        value = values.get(row.source_seq or 0 if row.rides else row.seq)
        if row.importance_given or row.boosted:
            outcomes["chosen"] += 1
        elif value is None:
            outcomes["no vector"] += 1
        else:
            outcomes["scored"] += 1
            gain = min(row.gain, MAX_GAINED_IMPORTANCE - value)
            if value + gain != row.importance:
                updates[row.seq] = {"importance": value + gain, "gain": gain}
    change.update_many(updates)
    return outcomes


def _streams(core: Core, selection: streams.Selection) -> list[Stream]:
    with core.database.read() as connection:
        return streams.find(connection, selection)


def _batches(core: Core, stream: str, condition: upkeep.Condition) -> Iterator[tuple[int, ...]]:
    with core.database.read() as connection:
        return batched(upkeep.live_seqs(connection, stream, condition), _BATCH, strict=False)
