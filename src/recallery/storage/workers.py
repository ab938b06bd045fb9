"""The periodic workers' leases, their pause, and how far each has gone through each stream."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, and_, func, select, update

from recallery.storage.dialects import insert_or_skip, insert_or_update
from recallery.storage.schema import streams, worker_marks, workers
from recallery.storage.streams import Selection

w = workers.c


class State(NamedTuple):
    leased_until: int = 0
    paused: bool = False
    last_run_at: int = 0
    last_success_at: int = 0
    items_processed: int = 0


class Behind(NamedTuple):
    """A stream that has changed since a worker last went over it."""

    stream: str
    mark: int
    counter: int


def states(connection: Connection, names: Collection[str]) -> dict[str, State]:
    query = select(w.name, *(w[column] for column in State._fields)).where(w.name.in_(names))
    return dict.fromkeys(names, State()) | {name: State(*values) for name, *values in connection.execute(query)}


def set_paused(connection: Connection, names: Collection[str], paused: bool) -> None:
    upsert = insert_or_update(connection, workers, replace=("paused",))
    connection.execute(upsert, [{"name": name, **State(paused=paused)._asdict()} for name in names])


def acquire(connection: Connection, name: str, holder: str, now: int, until: int, *, last_run_at: int | None) -> bool:
    """Take a lease that is free. With `last_run_at`, only if nobody has paused the worker or run it since then."""
    connection.execute(insert_or_skip(connection, workers), {"name": name, **State()._asdict()})
    free = update(workers).where(w.name == name, w.leased_until <= now)
    if last_run_at is not None:
        free = free.where(~w.paused, w.last_run_at == last_run_at)
    return connection.execute(free.values(holder=holder, leased_until=until)).rowcount > 0


def renew(connection: Connection, name: str, holder: str, until: int) -> None:
    connection.execute(update(workers).where(w.name == name, w.holder == holder).values(leased_until=until))


def record_run(connection: Connection, name: str, started_at: int, items: int | None) -> None:
    """Note a run that has ended. `items` is None if it failed."""
    success = {} if items is None else {"last_success_at": started_at, "items_processed": w.items_processed + items}
    connection.execute(update(workers).where(w.name == name).values(last_run_at=started_at, **success))


def behind(connection: Connection, worker: str, selection: Selection) -> list[Behind]:
    mark = func.coalesce(worker_marks.c.counter, 0)
    query = (
        select(streams.c.id, mark, streams.c.counter)
        .outerjoin(worker_marks, and_(worker_marks.c.stream == streams.c.id, worker_marks.c.worker == worker))
        .where(selection, mark != streams.c.counter)
        .order_by(streams.c.id)
    )
    return [Behind(*found) for found in connection.execute(query)]


def set_marks(connection: Connection, worker: str, counters: Mapping[str, int]) -> None:
    if values := [{"stream": stream, "worker": worker, "counter": counter} for stream, counter in counters.items()]:
        connection.execute(insert_or_update(connection, worker_marks, replace=("counter",)), values)
