"""Each agent's settings, and the queues of memories under review."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, bindparam, select, update

from recallery.storage import memories
from recallery.storage.dialects import insert_or_skip
from recallery.storage.memories import ROWS, m
from recallery.storage.rows import Row
from recallery.storage.schema import agents, streams
from recallery.storage.streams import Selection

_SETTINGS = select(*(column for column in agents.c if column.name != "id")).where(agents.c.id == bindparam("agent"))


def settings(connection: Connection, agent_id: str) -> dict[str, Any]:
    """What was set for an agent; empty if nothing was."""
    found = connection.execute(_SETTINGS, {"agent": agent_id}).first()
    return found._asdict() if found else {}


def configure(connection: Connection, agent_id: str, defaults: Mapping[str, Any], changes: Mapping[str, Any]) -> None:
    connection.execute(insert_or_skip(connection, agents), {"id": agent_id, **defaults})
    if changes:
        connection.execute(update(agents).where(agents.c.id == agent_id).values(**changes))


def configured(connection: Connection) -> list[str]:
    return list(connection.scalars(select(agents.c.id)))


def under_review(
    connection: Connection, selection: Selection, now: int, *, pending: bool, agent_id: str | None, user_id: str | None
) -> list[tuple[Row, str | None]]:
    """Waiting or else current memories, oldest first, each with its stream's agent."""
    waiting = (m.status == "pending") & memories.is_unexpired(now)
    query = (
        ROWS.add_columns(streams.c.agent_id)
        .join(streams, streams.c.id == m.stream)
        .where(selection, waiting if pending else memories.is_current(now))
        .order_by(m.created_at, m.stream, m.seq)
    )
    if agent_id is not None:
        query = query.where(streams.c.agent_id == agent_id)
    if user_id is not None:
        query = query.where(m.user_id == user_id)
    return [(Row(*found[:-1]), found[-1]) for found in connection.execute(query)]
