"""The counts that reports show, now and over time."""

from collections.abc import Mapping

from sqlalchemy import ColumnElement, Connection, and_, func, select

from recallery.records import DAY, FACT_TYPES, ROLES
from recallery.storage import streams
from recallery.storage.dialects import insert_or_update
from recallery.storage.memories import is_current, is_unexpired, m, seen_by
from recallery.storage.schema import samples

_PERIODS = {"24h": DAY, "7d": 7 * DAY, "30d": 30 * DAY}


def by_section(connection: Connection, stream: str, user_id: str | None, now: int) -> dict[str, dict[str, int]]:
    """Counts of one stream's memories, taken in one pass."""
    live, is_message = is_current(now), m.fact_type.is_(None)
    sections: dict[str, dict[str, ColumnElement[int]]] = {
        "health": {
            "live": _count(live),
            "deleted": _count(m.status == "deleted"),
            "superseded": _count(m.status == "superseded"),
            "pending": _count(m.status == "pending", is_unexpired(now)),
            "l0": _count(live, m.level == 0),
            "l1": _count(live, m.level == 1),
        },
        "retrieval": {
            "hits": func.coalesce(func.sum(m.access_count), 0),
            "retrieved": _count(live, m.access_count > 0),
            "never_retrieved": _count(live, m.access_count == 0),
            "boosted": _count(live, m.boosted),
            "rated_useful": _count(live, m.feedback > 0),
            "rated_unhelpful": _count(live, m.feedback < 0),
        },
        "consolidation": {
            "with_history": _count(live, m.version > 1),
            "edited_or_merged": _count(live, m.rewritten),
            "suspected_conflicts": _count(live, m.outdated_by.is_not(None)),
        },
        "fact_types": {name: _count(live, m.fact_type == name) for name in FACT_TYPES},
        "attribution": {"stored": _count(live, m.role.is_(None))} | {r: _count(live, m.role == r) for r in ROLES},
        "activity": {
            f"added_{name}": _count(m.status != "erased", m.created_at > now - secs) for name, secs in _PERIODS.items()
        },
        "extraction": {
            "messages": _count(live, is_message),
            "facts_from_messages": _count(live, m.source_id.is_not(None)),
            "with_subject": _count(live, m.subject.is_not(None)),
            "with_entities": _count(live, m.entities.is_not(None)),
            "flagged": _count(live, m.injection_suspected),
        },
    }
    columns = [column for section in sections.values() for column in section.values()]
    values = iter(connection.execute(select(*columns).where(m.stream == stream, *seen_by(user_id))).one())
    return {title: {name: int(next(values)) for name in section} for title, section in sections.items()}


def add_sample(connection: Connection, stream: str, taken_at: int, counts: Mapping[str, int]) -> None:
    upsert = insert_or_update(connection, samples, replace=("counts",))
    connection.execute(upsert, {"stream": stream, "taken_at": taken_at, "counts": dict(counts)})


def samples_before(
    connection: Connection, selection: streams.Selection, now: int
) -> list[tuple[int, str, dict[str, int]]]:
    """The time, stream and counts of every sample, oldest first."""
    s = samples.c
    query = select(s.taken_at, s.stream, s.counts).where(s.stream.in_(streams.ids(selection)), s.taken_at < now)
    return [(taken_at, stream, counts) for taken_at, stream, counts in connection.execute(query.order_by(s.taken_at))]


def _count(*conditions: ColumnElement[bool]) -> ColumnElement[int]:
    return func.count().filter(and_(*conditions))
