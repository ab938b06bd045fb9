"""A memory as JSON, the same in the REST API and in an export."""

from typing import Any, Literal, NotRequired, TypedDict

from recallery.digests import entity_id
from recallery.records import DEFAULT_STREAM, Record


class Evidence(TypedDict):
    author: str | None
    conversation_date: str | None
    event_date: str | None
    event_date_provenance: Literal["resolved", "unknown"] | None
    source_id: str | None
    byte_start: int | None
    byte_end: int | None


class MemoryItem(TypedDict):
    id: str
    content: str
    layer: str
    confidence: float
    decay: float
    event_date: str | None
    created_at: int
    updated_at: int
    category: str | None
    fact_type: str | None
    subject: str | None
    entity_ids: list[str]
    version: int
    is_latest: bool
    superseded_by: str | None
    outdated_by: str | None
    source_stream: str
    source: Literal["shared", "private"]
    source_agent: str
    user_id: str
    app_id: str
    status: str
    metadata: dict[str, Any] | None
    importance: float
    persistent: bool
    access_count: int
    valid_from: int
    valid_until: int | None
    flags: list[str]
    source_id: str | None
    source_message_id: str | None
    conversation_id: str | None
    role: str | None
    speaker: str | None
    date: str | None
    evidence: NotRequired[Evidence]


def memory_item(record: Record, now: int) -> MemoryItem:
    return {
        "id": record.id,
        "content": record.content,
        "layer": f"L{record.level}",
        "confidence": 1.0 if record.confidence is None else record.confidence,
        "decay": round(record.decay(now), 4),
        "event_date": record.event_date,
        "created_at": record.created_at,
        "updated_at": record.updated_at,
        "category": record.fact_type and record.fact_type.replace("_", ""),
        "fact_type": record.fact_type,
        "subject": record.subject,
        "entity_ids": [entity_id(record.stream, key) for key in record.entities or ()],
        "version": record.version,
        "is_latest": record.is_latest,
        "superseded_by": record.superseded_by,
        "outdated_by": record.outdated_by,
        "source_stream": record.stream,
        "source": "shared" if record.stream == DEFAULT_STREAM else "private",
        "source_agent": record.source_agent,
        "user_id": record.user_id,
        "app_id": record.app_id,
        "status": record.status,
        "metadata": record.metadata,
        "importance": record.importance,
        "persistent": record.persistent,
        "access_count": record.access_count,
        "valid_from": record.valid_from,
        "valid_until": record.valid_until,
        "flags": ["injection_suspected"] if record.injection_suspected else [],
        "source_id": record.source_id,
        "source_message_id": record.source_message_id,
        "conversation_id": record.conversation_id,
        "role": record.role,
        "speaker": record.speaker,
        "date": record.date,
    }
