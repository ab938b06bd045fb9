"""Deleting, which hides a memory at once, and erasing, which removes its text for good."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import batched

from recallery.core import Core, Scope
from recallery.digests import digest
from recallery.errors import NotFound, Unavailable
from recallery.records import DAY, Erased
from recallery.storage import memories, snapshots, streams
from recallery.storage.change import Change
from recallery.storage.rows import Entry, Row
from recallery.writing import drafts, versions
from recallery.writing.admission import queue_work
from recallery.writing.embedding import EMBED, SWITCH

_BATCH = 1_000


def removed_marker(memory_id: str) -> bytes:
    """Stays when a memory goes, so that importing it again never brings it back."""
    return digest("removed", memory_id)


def locked(change: Change, found: Row) -> Row:
    """Read a row again, now that nobody else can change it."""
    for row in memories.at(change.connection, change.stream.id, [found.seq]):
        if row.status != "erased":
            return row
    raise NotFound("no memory has that id")


def delete(core: Core, found: Row) -> None:
    with core.change(Scope(found.stream)) as change:
        row = locked(change, found)
        if row.status in ("deleted", "rejected"):
            raise NotFound("no memory has that id")
        discard(core, change, row)


def discard(core: Core, change: Change, row: Row) -> None:
    """Hide a memory and the facts drawn from it, and blank what a message says of it."""
    reviewed = row.status == "pending" or change.stream.agent_id is not None
    sources = [] if row.status == "pending" else [row, *versions.ancestors(change, row, rewritten_only=True)]
    gone = [row, *memories.drawn_from(change.connection, row.stream, [row.seq])]
    for each in gone:
        if each.status not in ("deleted", "erased"):
            change.update(each, status="rejected" if reviewed else "deleted", updated_at=change.now)
    change.mark((removed_marker(each.id) for each in gone), row.user_id)
    _blank_sources(core, change, sources)


def erase(core: Core, found: Row) -> Erased:
    """Remove a memory, its versions and every copy of their text."""
    with core.change(Scope(found.stream)) as change:
        rows = _with_copies(change, locked(change, found))
        quoted = {row.source_message for row in rows if row.source_message}
        _wipe(change, rows)
        change.update_many(
            {row.seq: {"source_message": None} for row in memories.quoting(change.connection, found.stream, quoted)}
        )
        _blank_sources(core, change, rows)
        for row in rows:
            change.mark([removed_marker(row.id)], row.user_id)
        change.renew_epoch()
    return Erased([row.id for row in rows], _scrub(core, found.stream))


def purge(core: Core, scope: Scope, *, dry_run: bool) -> Erased:
    """Erase a whole stream, or all that one user has in it."""
    with core.database.read() as connection:
        if dry_run or streams.get(connection, scope.stream) is None:
            return Erased(list(memories.ids(connection, scope.stream, scope.user_id).values()))
    with core.change(scope) as change:
        ids = memories.ids(change.connection, scope.stream, scope.user_id)
        if scope.user_id is None:
            change.clear()
        else:
            for seqs in batched(ids, _BATCH, strict=False):
                _wipe(change, memories.at(change.connection, scope.stream, seqs))
            change.unmark_user(scope.user_id)
            change.renew_epoch()
    return Erased(list(ids.values()), _scrub(core, scope.stream))


def erase_discarded(core: Core) -> int:
    """Erase what was deleted, rejected or expired longer ago than the retention period. Gives how many."""
    cutoff = core.now() - core.settings.retention.soft_delete_days * DAY
    erased = 0
    while True:
        with core.database.read() as connection:
            due = memories.discarded_before(connection, cutoff, _BATCH)
        if not due:
            return erased
        by_stream: dict[str, list[Row]] = defaultdict(list)
        for row in due:
            by_stream[row.stream].append(row)
        for stream, rows in by_stream.items():
            with core.change(Scope(stream)) as change:
                _wipe(change, rows)
                for row in rows:
                    change.mark([removed_marker(row.id)], row.user_id)
        erased += len(due)


def _with_copies(change: Change, row: Row) -> list[Row]:
    """A memory's versions, the facts drawn from them, and the edits and merges made of those facts."""
    found = {version.seq: version for version in memories.versions(change.connection, row)}
    facts = memories.drawn_from(change.connection, row.stream, list(found))
    for fact in facts:
        found[fact.seq] = fact
        successor = memories.get(change.connection, fact.superseded_by) if fact.superseded_by else None
        if successor and successor.stream == row.stream and successor.rewritten and successor.seq not in found:
            facts.append(successor)
    ids = {each.id for each in found.values()}
    for waiting in memories.scan(change.connection, row.stream, statuses=("pending", "rejected"), limit=2**31 - 1):
        if waiting.rewritten and ids.intersection(waiting.replaces or ()):
            found[waiting.seq] = waiting
    return [each for each in found.values() if each.status != "erased"]


def _wipe(change: Change, rows: Sequence[Row]) -> None:
    """Leave of each row only a tombstone, from which other processes learn that it has gone."""
    stones = (Row(row.id, row.stream, "", change.now, change.now, 0, status="erased", seq=row.seq) for row in rows)
    change.overwrite([Entry(stone, analyser=0, analysis="", likeness=0) for stone in stones])
    change.forget_topics({row.topic for row in rows if row.topic})


def _blank_sources(core: Core, change: Change, facts: Iterable[Row]) -> None:
    spans: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for fact in facts:
        if fact.source_seq is not None and fact.byte_start is not None and fact.byte_end is not None:
            spans[fact.source_seq].append((fact.byte_start, fact.byte_end))
    for message in memories.at(change.connection, change.stream.id, spans):
        if message.status != "erased":
            _blank(core, change, message, spans[message.seq])


def _blank(core: Core, change: Change, message: Row, spans: Sequence[tuple[int, int]]) -> None:
    """Overwrite spans with as many spaces as they have bytes, which keeps the spans of other facts right."""
    text = bytearray(message.content.encode())
    for start, end in spans:
        text[start:end] = b" " * len(text[start:end])
    message.content, message.updated_at = text.decode(), change.now
    drafts.clear_event(message)
    drafts.resolve_event(message)
    if not any(character.isalnum() for character in message.content):
        message.status = "deleted"
    entry = drafts.draft(core, message)
    change.overwrite([entry])
    if message.status != "deleted":
        queue_work(core, change, [entry])

    # A fact that shared its words with a removed one can no longer be found through the message.
    for fact in memories.drawn_from(change.connection, message.stream, [message.seq]):
        overlaps = any(start < (fact.byte_end or 0) and (fact.byte_start or 0) < end for start, end in spans)
        if fact.rides and fact.status in memories.SEARCHABLE and (overlaps or message.status == "deleted"):
            change.update(fact, rides=False)
            for kind in (EMBED, SWITCH) if change.stream.next_model else (EMBED,):
                change.queue(kind, [fact.seq])


def _scrub(core: Core, stream: str) -> str | None:
    """Remove what is left of erased text from the data folder. Gives a warning if some may remain."""
    core.indexes.forget(stream)
    try:
        snapshots.discard(core.database)
        if core.database.compact():
            return None
        cause = "another process is still reading the database"
    except Unavailable as error:
        cause = str(error)
    return f"erased from every read, but traces may stay in the data folder until the next erase or compaction: {cause}"
