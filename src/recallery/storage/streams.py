"""Reading streams and the counts of what they hold."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import fields

from sqlalchemy import ColumnElement, Connection, Select, and_, bindparam, case, func, or_, select, true

from recallery.storage.memories import SEARCHABLE, m
from recallery.storage.rows import Stream
from recallery.storage.schema import jobs, memories, streams, vectors

ALL = select(*(streams.c[item.name] for item in fields(Stream)))
BY_ID = ALL.where(streams.c.id == bindparam("stream"))


def get(connection: Connection, stream: str) -> Stream | None:
    found = connection.execute(BY_ID, {"stream": stream}).first()
    return Stream(*found) if found else None


def among(ids: Collection[str] | None = None, pairs_of: str | None = None) -> ColumnElement[bool]:
    """Selects every stream, or else those named and the agent streams of one user."""
    if ids is None:
        return true()
    named = streams.c.id.in_(ids)
    return named if pairs_of is None else or_(named, streams.c.user_id == pairs_of)


type Selection = ColumnElement[bool]


def find(connection: Connection, selection: Selection) -> list[Stream]:
    return sorted((Stream(*found) for found in connection.execute(ALL.where(selection))), key=lambda stream: stream.id)


def ids(selection: Selection) -> Select[str]:
    return select(streams.c.id).where(selection)


def count_memories(connection: Connection, selection: Selection, now: int) -> dict[str, Counter[str]]:
    """Memories by stream and status. An active one past its end is `lapsed`; a pending one, `expired`."""
    state = case(
        (and_(m.status == "active", m.valid_until < now), "lapsed"),
        (and_(m.status == "pending", m.expires_at <= now), "expired"),
        else_=m.status,
    )
    rows = select(m.stream, state.label("state")).where(m.stream.in_(ids(selection)), m.status != "erased").subquery()
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for stream, status, count in connection.execute(
        select(rows.c.stream, rows.c.state, func.count()).group_by(*rows.c)
    ):
        counts[stream][status] = count
    return counts


def count_embedded(connection: Connection, selection: Selection) -> int:
    """Searchable memories that have a vector, their own or that of the message they ride on."""
    holder = case((m.rides, m.source_seq), else_=m.seq)
    joined = streams.join(memories, m.stream == streams.c.id).join(
        vectors, and_(vectors.c.stream == m.stream, vectors.c.model == streams.c.model, vectors.c.seq == holder)
    )
    query = select(func.count()).select_from(joined).where(selection, m.status.in_(SEARCHABLE))
    return connection.scalar(query) or 0


def count_jobs(connection: Connection, selection: Selection) -> dict[str, int]:
    query = select(jobs.c.kind, func.count()).where(jobs.c.stream.in_(ids(selection))).group_by(jobs.c.kind)
    return dict(connection.execute(query).all())
