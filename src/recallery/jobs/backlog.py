"""Works off queued jobs, batch by batch."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import batched

from recallery.core import Core, Scope
from recallery.errors import Unavailable
from recallery.jobs.handlers import Commit, embed_rows, read_rows, upgrade_rows
from recallery.storage import jobs, memories, streams, upkeep
from recallery.storage.rows import Row, Stream
from recallery.writing.admission import READ
from recallery.writing.embedding import EMBED, SWITCH, choose_model, wanted_model

INDEXING = (READ, EMBED, SWITCH)
"""The kinds of job that a search can wait for, in the order in which they are done."""
BUILD_GRAPH, EXTRACT_ENTITIES, RETAG = "build_graph", "extract_entities", "retag"
UPGRADE, RE_EMBED = "upgrade", "re_embed"
MAINTENANCE = (BUILD_GRAPH, EXTRACT_ENTITIES, RETAG, UPGRADE, RE_EMBED)
"""The kinds that do again what a memory already has, so that no search waits for them."""
LEASE_SECS = 60

_EMBEDDING = (EMBED, SWITCH, RE_EMBED)

type Handler = Callable[[Sequence[Row]], Commit]


@dataclass(slots=True)
class Tally:
    done: dict[str, int] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)

    def raise_first_error(self) -> None:
        if self.errors:
            raise Unavailable(self.errors[0])


def work_off(
    core: Core, stream_id: str, kinds: Sequence[str], on_progress: Callable[[str, int], None] | None = None
) -> Tally:
    """Do every job that is queued now, even one that another process holds, since that process may be dead."""
    tally = Tally()
    await_remote_model(core)
    for kind in kinds:
        with core.database.read() as connection:
            stream = streams.get(connection, stream_id) if jobs.any_of(connection, stream_id, kind) else None
        if stream is None:
            continue
        try:
            while count := run_batch(core, stream_id, kind, up_to=stream.counter, insist=True):
                tally.done[kind] = tally.done.get(kind, 0) + count
                if on_progress:
                    on_progress(kind, count)
        except Unavailable as error:
            tally.errors.append(str(error))
    return tally


def run_batch(core: Core, stream_id: str, kind: str, *, up_to: int = jobs.NEVER, insist: bool = False) -> int:
    """Claim some jobs, do them and commit. Gives how many. `insist` waits for the model and overrides leases."""
    with core.lock("jobs", stream_id, kind):
        with core.database.read() as connection:
            stream = streams.get(connection, stream_id) if jobs.any_of(connection, stream_id, kind) else None
        if stream is None or (handler := _handler(core, stream, kind, wait=insist)) is None:
            return 0
        now, limit = core.now(), 256 if kind in _EMBEDDING else 128
        with core.database.write() as connection:
            claim = partial(jobs.claim, connection, stream_id, kind, until=now + LEASE_SECS, up_to=up_to)
            claimed = claim(free_at=now, limit=limit) or (claim(free_at=jobs.NEVER, limit=limit) if insist else [])
        if not claimed:
            return 0
        with core.database.read() as connection:
            rows = _live(memories.at(connection, stream_id, [job.seq for job in claimed]))
        commit = handler(rows)
        with core.change(Scope(stream_id), wake=not insist) as change:
            still_open = jobs.finish(change.connection, stream_id, kind, claimed) & {row.seq for row in rows}
            commit(change, _live(memories.at(change.connection, stream_id, still_open)))
        return len(claimed)


def follow_configuration(core: Core, selection: streams.Selection) -> None:
    """Start moving each stream that is not on the model that the settings ask for."""
    with core.database.read() as connection:
        found = streams.find(connection, selection)
    for stream in found:
        wanted = wanted_model(core, stream.next_model or stream.model, stream.english_texts, stream.other_texts)
        if stream.next_model or wanted != stream.model:
            with core.change(Scope(stream.id)) as change:
                choose_model(core, change)


def queue_where(core: Core, stream_id: str, kind: str, condition: upkeep.Condition) -> int:
    """Queue a job for each memory that meets a condition, in short transactions. Gives how many."""
    with core.database.read() as connection:
        seqs = upkeep.live_seqs(connection, stream_id, condition)
    for batch in batched(seqs, memories.IN_LIMIT, strict=False):
        with core.change(Scope(stream_id)) as change:
            change.queue(kind, batch)
    return len(seqs)


def await_remote_model(core: Core) -> None:
    """A remote model's first answer may show that every vector has to be made again."""
    if core.settings.embedding.base_url:
        with suppress(Unavailable):
            core.models.get(core.models.default, wait=True)


def _handler(core: Core, stream: Stream, kind: str, *, wait: bool) -> Handler | None:
    if kind not in _EMBEDDING:
        return partial(upgrade_rows if kind == UPGRADE else read_rows, core)
    embedder = core.models.get(stream.next_model or stream.model if kind == SWITCH else stream.model, wait=wait)
    return None if embedder is None else partial(embed_rows, embedder, first_time=kind != RE_EMBED)


def _live(rows: Sequence[Row]) -> list[Row]:
    return sorted((row for row in rows if row.status in memories.LIVE), key=lambda row: row.seq)
