"""Storing memories and conversations."""

from typing import Annotated, Any, Literal, NotRequired, Required, TypedDict

from pydantic import Field

from recallery import checks
from recallery.memory import Memory
from recallery.records import ROLES
from recallery.server.http import MIB
from recallery.server.routing import Routes
from recallery.server.shapes import ForPair, InStream, Label, Metadata, OneOrMore, Relations, Timestamp, When, about

route = Routes("Writing")


class StoreRequest(ForPair, total=False):
    content: Required[Annotated[str, about("The text to remember.", minLength=1, maxLength=checks.MAX_TEXT)]]
    metadata: Metadata
    level: Annotated[int, about("0 is raw and 1 consolidated.", enum=[0, 1])]
    importance: Annotated[float, about("Overrides the score for novelty.", minimum=0, maximum=10)]
    persistent: Annotated[bool, about("Exempt from decay.")]
    app_id: Label
    source: Annotated[str, about("Who wrote it. source_agent wins.")]
    source_agent: Label
    source_session: Label
    source_channel: Label
    valid_from: Timestamp
    valid_until: Timestamp
    event_date: When
    supersedes: Annotated[OneOrMore, about("The ids of the memories that this one replaces.")]
    subject: Label
    relations: Relations


class StoreReply(TypedDict):
    id: str
    status: Literal["stored", "pending"]
    stream: str
    redactions: dict[str, int]
    superseded: list[str]
    flags: list[str]
    message: NotRequired[str]


@route("POST", "/v1/store")
def store(memory: Memory, body: StoreRequest, idempotency_key: str | None) -> StoreReply:
    """Remember one statement.

    HTML is removed and personal data is redacted first. The same text again gives the first id.
    """
    given: dict[str, Any] = {**body}
    if "source" in given:
        given.setdefault("source_agent", checks.label(given.pop("source"), "source"))
    stored = memory.store(**given, idempotency_key=idempotency_key)
    reply: StoreReply = {
        "id": stored.id,
        "status": stored.status,
        "stream": stored.stream,
        "redactions": stored.redactions,
        "superseded": stored.superseded,
        "flags": stored.flags,
    }
    if stored.status == "pending":
        reply["message"] = (
            "This memory waits for approval. Approve it in the dashboard, with `recallery review`, "
            f'or with POST /memory-approvals/{stored.id}/action and the body {{"action": "approve"}}.'
        )
    return reply


class SentMessage(TypedDict, total=False):
    content: Required[str]
    id: Annotated[str, about("A message whose id this conversation has had is skipped.")]
    role: Annotated[str, about("Who spoke.", enum=list(ROLES), default="user")]
    speaker: Label
    date: When


class IngestRequest(ForPair, total=False):
    messages: Required[Annotated[list[SentMessage], Field(max_length=checks.MAX_MESSAGES, fail_fast=True)]]
    conversation_id: Annotated[str, about("Messages are appended to this conversation. Generated if absent.")]
    date: When
    extract: Annotated[bool, about("Draw facts from what users said.", default=True)]
    source_agent: Label


class IngestReply(TypedDict):
    status: Literal["ingested"]
    conversation_id: str
    stream: str
    stored: int
    skipped: int
    facts: int
    pending: int
    redactions: dict[str, int]


@route("POST", "/v1/ingest", max_body=64 * MIB)
def ingest(memory: Memory, body: IngestRequest, idempotency_key: str | None) -> IngestReply:
    """Remember a conversation, all or nothing. Each message becomes one memory."""
    given: dict[str, Any] = {**body}
    done = memory.ingest(**given, idempotency_key=idempotency_key)
    return {
        "status": "ingested",
        "conversation_id": done.conversation_id,
        "stream": done.stream,
        "stored": done.stored,
        "skipped": done.skipped,
        "facts": done.facts,
        "pending": done.pending,
        "redactions": done.redactions,
    }


class IndexedReply(TypedDict):
    status: Literal["ok"]
    total_missing: int
    embedded: int
    failed: int
    errors: list[str]


@route("POST", "/v1/embed-missing")
def embed_missing(memory: Memory, query: InStream, body: InStream) -> IndexedReply:
    """Return once all that was stored before is fully indexed."""
    done = memory.embed_missing(**(query | body))
    return {
        "status": "ok",
        "total_missing": done.total_missing,
        "embedded": done.embedded,
        "failed": done.failed,
        "errors": done.errors,
    }
