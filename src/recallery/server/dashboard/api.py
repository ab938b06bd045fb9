"""The routes that only the dashboard calls. They change with it, so they are no part of the published API."""

from typing import Any, Required, TypedDict

from recallery import checks
from recallery.memory import Memory
from recallery.memory_item import MemoryItem, memory_item
from recallery.prompts.results import Ambient
from recallery.records import Record, Rejection
from recallery.server.rest.memories import ListReply
from recallery.server.rest.search import SearchRequest
from recallery.server.routing import Routes
from recallery.server.shapes import ForUser, InStream, Timestamp

route = Routes("Dashboard")

_PAGE = 50
# Small reads keep a page short where facts are many. Large ones get past long runs of messages.
_READS = (100, 200, 400, *[checks.MAX_RESULTS] * 9)


class AccessReply(TypedDict):
    needs_key: bool


@route("GET", "/dashboard/access")
def get_access(store: Memory) -> AccessReply:
    """Whether to ask for a key."""
    return {"needs_key": not store.is_keyless()}


class Found(MemoryItem):
    score: float
    signals: dict[str, float]


class FoundReply(TypedDict):
    items: list[Found]
    left_out: list[Rejection]
    warnings: list[str]


@route("POST", "/dashboard/search")
def search(memory: Memory, body: SearchRequest) -> FoundReply:
    """A search that counts as no use, with its hits as whole memory items."""
    given: dict[str, Any] = {**body, "dry_run": True}
    results, now = memory.search(**given), memory.now()
    return {
        "items": [{**memory_item(hit, now), "score": hit.score, "signals": hit.signals or {}} for hit in results],
        "left_out": results.trace.rejections if results.trace else [],
        "warnings": results.warnings,
    }


class FactsQuery(InStream, total=False):
    valid_at: Required[Timestamp]
    cursor: str


@route("GET", "/dashboard/facts")
def list_facts(memory: Memory, query: FactsQuery) -> ListReply:
    """The facts that held at one time, newest first. A request reads only so far, so a page may be short or empty."""
    checks.timestamp(query["valid_at"], "valid_at")
    facts: list[Record] = []
    cursor = query.get("cursor")
    for size in _READS:
        page = memory.list(stream=query.get("stream"), status="all", cursor=cursor, limit=size)
        facts += [record for record in page.items if _held(record, query["valid_at"])]
        cursor = page.next_cursor
        if cursor is None or len(facts) >= _PAGE:
            break
    now = memory.now()
    return {"items": [memory_item(fact, now) for fact in facts], "next_cursor": cursor}


def _held(record: Record, at: int) -> bool:
    covers = record.valid_from <= at and (record.valid_until is None or at <= record.valid_until)
    return covers and not record.is_message and record.status != "pending"


class AmbientRequest(ForUser, total=False):
    hint: str


@route("POST", "/dashboard/ambient")
def get_ambient(memory: Memory, body: AmbientRequest) -> Ambient:
    """Ambient snippets with their token counts, and the reason for none even where an agent is not told it."""
    return memory.prompts.ambient(**body)
