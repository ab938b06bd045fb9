"""What the optional LLM has cost, counted in the database so that the daily cap holds across processes."""

from collections.abc import Callable

from sqlalchemy import Connection, func, select

from recallery.records import DAY
from recallery.storage.database import Database
from recallery.storage.dialects import insert_or_update
from recallery.storage.schema import llm_usage

u = llm_usage.c
SUCCESS = "ok"


class Ledger:
    def __init__(self, database: Database, now: Callable[[], int]) -> None:
        self._database = database
        self._now = now

    def tokens_today(self) -> int:
        with self._database.read() as connection:
            return int(connection.scalar(select(func.sum(u.tokens)).where(u.day == self._now() // DAY)) or 0)

    def record(self, tokens: int, cost_usd: float, failure: str | None) -> None:
        call = {"day": self._now() // DAY, "outcome": failure or SUCCESS, "tokens": tokens, "cost_usd": cost_usd}
        with self._database.write() as connection:
            upsert = insert_or_update(connection, llm_usage, add=("calls", "tokens", "cost_usd"))
            connection.execute(upsert, call | {"calls": 1})


def recent_failures(connection: Connection, now: int) -> dict[str, int]:
    """Failed calls since the start of yesterday, by cause."""
    query = select(u.outcome, func.sum(u.calls)).where(u.day >= now // DAY - 1, u.outcome != SUCCESS)
    return {outcome: int(calls) for outcome, calls in connection.execute(query.group_by(u.outcome))}


def total_cost(connection: Connection) -> float:
    return float(connection.scalar(select(func.sum(u.cost_usd))) or 0)
