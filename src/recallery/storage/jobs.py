"""The job queue. A job is claimed by lease and is safe to repeat: only the first result to arrive is kept."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, and_, bindparam, delete, exists, func, select, update

from recallery.storage.schema import jobs, streams
from recallery.storage.streams import Selection

j = jobs.c
_ANY = select(j.kind).where(j.stream == bindparam("stream"), j.kind == bindparam("kind")).limit(1)


class Job(NamedTuple):
    seq: int
    ticket: int
    attempts: int


def waiting_streams(connection: Connection, selection: Selection) -> list[str]:
    return list(connection.scalars(select(streams.c.id).where(selection, exists().where(j.stream == streams.c.id))))


def any_of(connection: Connection, stream: str, kind: str) -> bool:
    return connection.execute(_ANY, {"stream": stream, "kind": kind}).first() is not None


def count(connection: Connection, stream: str, kind: str) -> int:
    return connection.scalar(select(func.count()).where(j.stream == stream, j.kind == kind)) or 0


def claim(
    connection: Connection, stream: str, kind: str, *, free_at: int, until: int, up_to: int, limit: int
) -> list[Job]:
    """Lease jobs that are free at `free_at` and were queued by the time that the stream's counter was `up_to`."""
    mine = and_(j.stream == stream, j.kind == kind)
    free = select(j.seq).where(mine, j.leased_until <= free_at, j.ticket <= up_to).order_by(j.seq).limit(limit)
    lease = (
        update(jobs)
        .where(mine, j.seq.in_(free.with_for_update(skip_locked=True).correlate(None)))
        .values(leased_until=until, attempts=j.attempts + 1)
        .returning(j.seq, j.ticket, j.attempts)
    )
    return sorted(Job(*found) for found in connection.execute(lease))


def finish(connection: Connection, stream: str, kind: str, claimed: Sequence[Job]) -> set[int]:
    """Remove jobs, under the stream's lock. Gives the `seq` of those that nobody has finished or queued again since."""
    mine = and_(j.stream == stream, j.kind == kind)
    tickets = {job.seq: job.ticket for job in claimed}
    held = connection.execute(select(j.seq, j.ticket).where(mine, j.seq.in_(tickets)))
    done = {seq for seq, ticket in held if tickets[seq] == ticket}
    connection.execute(delete(jobs).where(mine, j.seq.in_(done)))
    return done
