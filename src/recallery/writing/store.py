"""Storing one memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from recallery import checks
from recallery.core import Core, Scope
from recallery.errors import InvalidValue
from recallery.records import COMMON_USER, FACT_TYPES, Relation, Stored, When
from recallery.storage.rows import Row
from recallery.writing import drafts
from recallery.writing.admission import admit
from recallery.writing.embedding import embed_now
from recallery.writing.idempotency import Attempt
from recallery.writing.policy import Policy

_PREFERENCE_IMPORTANCE = 2.0


@dataclass(frozen=True, slots=True)
class Statement:
    """What a caller asks to have stored. `Memory.store` describes the fields."""

    content: str
    metadata: dict[str, Any] | None = None
    supersedes: str | Sequence[str] = ()
    subject: str | None = None
    relations: Sequence[Relation] | None = None
    fact_type: str | None = None
    confidence: float = 1.0
    event_date: When | None = None
    valid_from: int | None = None
    valid_until: int | None = None
    importance: float | None = None
    persistent: bool = False
    favour_preferences: bool = False
    level: int = 0
    app_id: str = "default"
    source_agent: str = "api"
    source_session: str | None = None
    source_channel: str | None = None
    source_message: str | None = None
    source_message_id: str | None = None


def store(core: Core, scope: Scope, statement: Statement, attempt: Attempt | None = None) -> tuple[Stored, Row | None]:
    """The outcome, and the row that it names unless this only replays an earlier attempt."""
    supersedes = checks.labels(statement.supersedes, "supersedes")
    cleaner = drafts.Cleaner(core)
    row = stated_row(core, scope, statement, cleaner)
    # Two texts that differ only in what was redacted are not the same memory.
    entry = drafts.draft(core, row, unique=not cleaner.redactions)
    if statement.source_message:
        row.source_message = cleaner.content(statement.source_message, "source_message", blank=True)[0]
    embed_now(core, scope.stream, [entry])

    with core.change(scope) as change:
        if attempt and (reply := attempt.first_reply(change)):
            return Stored(content=row.content, **reply), None
        policy = Policy(change)
        policy.require_allowed(row)
        admitted = admit(core, change, policy, entry, supersedes)
        flags = {
            "html_stripped": cleaner.html_stripped,
            "injection_suspected": row.injection_suspected,
            "duplicate": admitted.duplicate,
        }
        outcome = Stored(
            id=admitted.row.id,
            status="pending" if admitted.row.status == "pending" else "stored",
            stream=scope.stream,
            content=row.content,
            redactions=dict(cleaner.redactions),
            superseded=admitted.superseded,
            flags=[flag for flag, raised in flags.items() if raised],
        )
        if attempt:
            attempt.keep(change, outcome)
    return outcome, admitted.row


def stated_row(core: Core, scope: Scope, said: Statement, cleaner: drafts.Cleaner) -> Row:
    """Check and clean a statement, and give it its fact data."""
    now = core.now()
    event = None if said.event_date is None else checks.moment(said.event_date, "event_date")
    valid_from = checks.timestamp(said.valid_from, "valid_from")
    valid_until = checks.timestamp(said.valid_until, "valid_until")
    if valid_from is None:
        valid_from = min(now, event.first) if event else now
    if valid_until is not None and valid_from > valid_until:
        raise InvalidValue("valid_from, which defaults to now, must not be after valid_until")
    labels = ("app_id", "source_agent", "source_session", "source_channel", "source_message_id")
    values = {name: checks.label(getattr(said, name), name) for name in labels}
    values |= {
        "level": checks.one_of(said.level, "level", (0, 1)),
        "confidence": checks.between(said.confidence, "confidence", 0, 1),
        "fact_type": said.fact_type and checks.one_of(said.fact_type, "fact_type", FACT_TYPES),
        "metadata": cleaner.metadata(said.metadata),
        "subject": cleaner.name(said.subject, "subject"),
        "relations": cleaner.relations(said.relations),
    }
    importance = checks.between(said.importance, "importance", 0, 10)
    content, flagged = cleaner.content(said.content)

    row = drafts.new_row(scope.stream, content, now, valid_from=valid_from, valid_until=valid_until, **values)
    row.user_id, row.persistent, row.injection_suspected = scope.user_id or COMMON_USER, said.persistent, flagged
    if event:
        drafts.set_event(row, event, resolved=False)
        if said.valid_from is None:
            row.confirmed_at = min(now, event.last)
    drafts.describe(row)
    if importance is None and said.favour_preferences and row.fact_type == "preference_or_decision":
        importance = _PREFERENCE_IMPORTANCE
    if importance is not None:
        row.importance = row.first_importance = float(importance)
        row.importance_given = True
    return row
