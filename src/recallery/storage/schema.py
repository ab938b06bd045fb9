"""The tables. A change here needs a migration; a test compares the two."""

import json
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    text,
)

REVISION = "0001"


class Json(TypeDecorator[Any]):
    """JSON kept as text, so that both databases give back exactly what was sent."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else json.dumps(value, ensure_ascii=False, separators=(",", ":"))

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(value)


def _key(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _sparse(column: str, *more: str) -> Index:
    """An index on the memories that have this column set."""
    return _having(column, "stream", column, *more)


def _having(column: str, *keys: str) -> Index:
    """The same, with keys that need not include the column."""
    is_set = text(f"{column} IS NOT NULL")
    return Index(f"memories_{column}", *keys, sqlite_where=is_set, postgresql_where=is_set)


tables = MetaData()

streams = Table(
    "streams",
    tables,
    _key("id"),
    _required("counter", BigInteger),
    _required("epoch"),
    _required("model"),
    Column("next_model", Text),
    _required("horizon", BigInteger),
    _required("review", Boolean),
    Column("agent_id", Text),
    Column("user_id", Text),
    _required("english_texts", BigInteger),
    _required("other_texts", BigInteger),
    Index("streams_agent", "agent_id"),
    Index("streams_user", "user_id"),
)

# `Record` and `Row` describe the columns; the last six are derived from the others on writing.
memories = Table(
    "memories",
    tables,
    _key("stream"),
    _key("seq", BigInteger),
    _required("id"),
    _required("status"),
    _required("created_at", BigInteger),
    _required("updated_at", BigInteger),
    _required("valid_from", BigInteger),
    Column("valid_until", BigInteger),
    _required("level", Integer),
    _required("user_id"),
    _required("app_id"),
    _required("importance", Double),
    _required("persistent", Boolean),
    _required("source_agent"),
    Column("source_session", Text),
    Column("source_channel", Text),
    _required("injection_suspected", Boolean),
    _required("access_count", BigInteger),
    Column("last_used_at", BigInteger),
    Column("fact_type", Text),
    Column("subject", Text),
    Column("confidence", Double),
    Column("event_date", Text),
    _required("event_resolved", Boolean),
    Column("entities", Json),
    Column("relations", Json),
    Column("topic", Text),
    _required("version", Integer),
    Column("superseded_by", Text),
    Column("outdated_by", Text),
    Column("role", Text),
    Column("speaker", Text),
    Column("conversation_id", Text),
    Column("source_message_id", Text),
    Column("date", Text),
    Column("source_id", Text),
    Column("byte_start", Integer),
    Column("byte_end", Integer),
    Column("approved_at", BigInteger),
    Column("expires_at", BigInteger),
    _required("turn", BigInteger),
    _required("occurs_from", BigInteger),
    _required("occurs_until", BigInteger),
    _required("confirmed_at", BigInteger),
    Column("own_valid_until", BigInteger),
    Column("chain", Text),
    Column("replaces", Json),
    Column("merged_from", Json),
    Column("newer_seq", BigInteger),
    _required("partly_stale", Boolean),
    Column("source_seq", BigInteger),
    _required("rides", Boolean),
    _required("rewritten", Boolean),
    _required("wants_facts", Boolean),
    _required("read_version", Integer),
    _required("first_importance", Double),
    _required("importance_given", Boolean),
    _required("importance_imported", Boolean),
    _required("boosted", Boolean),
    _required("gain", Double),
    Column("gained_at", BigInteger),
    _required("feedback", Double),
    _required("content"),
    Column("metadata", Json),
    Column("source_message", Text),
    _required("changed", BigInteger),
    Column("digest", LargeBinary),
    _required("likeness", BigInteger),
    Column("labels", Text),
    _required("analyser", Integer),
    _required("analysis"),
    Index("memories_id", "id", unique=True),
    Index("memories_changed", "stream", "changed"),
    Index("memories_status", "status", "stream", "created_at", "seq"),
    Index("memories_user", "user_id", "status", "stream", "created_at", "seq"),
    _having("valid_until", "status", "stream", "created_at", "seq"),
    _having("replaces", "stream", "rewritten"),
    _sparse("digest"),
    _sparse("chain"),
    _sparse("fact_type", "status", "importance", "seq"),
    _sparse("source_seq"),
    _sparse("conversation_id", "turn"),
)

vectors = Table(
    "vectors", tables, _key("stream"), _key("model"), _key("seq", BigInteger), _required("data", LargeBinary)
)

# Where a message repeats a fact that was drawn from another one. Removing the fact blanks these spans too.
echoes = Table(
    "echoes",
    tables,
    _key("stream"),
    _key("seq", BigInteger),
    _key("fact_seq", BigInteger),
    _key("byte_start", Integer),
    _required("byte_end", Integer),
    Index("echoes_fact", "stream", "fact_seq", "seq", "byte_start", "byte_end"),
    sqlite_with_rowid=False,
)

# One statement can update another only if the two share a slot, such as "where the user lives".
# A memory leaves its slots when it stops being current, so that a long history costs a write nothing.
slots = Table(
    "slots",
    tables,
    _key("stream"),
    _key("slot", BigInteger),
    _key("seq", BigInteger),
    Index("slots_memory", "stream", "seq"),
    sqlite_with_rowid=False,
)

# Hashes of what must not happen twice: a message that was ingested, a link that a person undid.
markers = Table(
    "markers",
    tables,
    _key("stream"),
    _key("marker", LargeBinary),
    _required("user_hash", BigInteger),
    sqlite_with_rowid=False,
)

# The graph has no rows of its own: an entity or an edge exists while a current memory supports it.
# A mention whose `key` differs from its `entity` is an alias.
mentions = Table(
    "mentions",
    tables,
    _key("stream"),
    _key("seq", BigInteger),
    _key("key"),
    _required("entity"),
    _required("name"),
    _required("type"),
    Index("mentions_key", "stream", "key", "seq"),
    sqlite_with_rowid=False,
)

edges = Table(
    "edges",
    tables,
    _key("stream"),
    _key("seq", BigInteger),
    _key("subject"),
    _key("relation"),
    _key("object"),
    Index("edges_subject", "stream", "subject"),
    Index("edges_object", "stream", "object"),
    sqlite_with_rowid=False,
)

jobs = Table(
    "jobs",
    tables,
    _key("stream"),
    _key("kind"),
    _key("seq", BigInteger),
    _required("ticket", BigInteger),
    _required("leased_until", BigInteger),
    _required("attempts", Integer),
    sqlite_with_rowid=False,
)

# The first reply to each idempotency key. It holds ids and counts, never text.
replies = Table(
    "replies",
    tables,
    _key("key", LargeBinary),
    _required("request", LargeBinary),
    _required("reply", Json),
    _required("expires_at", BigInteger),
)

agents = Table(
    "agents",
    tables,
    _key("id"),
    _required("memory_enabled", Boolean),
    _required("max_memories", Integer),
    _required("auto_approve", Boolean),
    _required("memory_types", Json),
)

# A revoked key keeps its row, so that a server that has had a key never turns keyless again.
credentials = Table(
    "credentials",
    tables,
    _key("id"),
    _required("secret_hash", LargeBinary),
    _required("name"),
    _required("role"),
    Column("user_id", Text),
    _required("streams", Json),
    _required("can_review", Boolean),
    _required("created_at", BigInteger),
    Column("revoked_at", BigInteger),
    Index("credentials_secret", "secret_hash", unique=True),
)

oauth_clients = Table(
    "oauth_clients",
    tables,
    _key("id"),
    _required("info", Json),
    _required("created_at", BigInteger),
    Column("used_at", BigInteger),
)

# Codes, access tokens and refresh tokens. Those of one sign-in share a `grant_id`.
oauth_tokens = Table(
    "oauth_tokens",
    tables,
    _key("token_hash", LargeBinary),
    _required("kind"),
    _required("grant_id"),
    _required("client_id"),
    Column("credential_id", Text),
    Column("credential_hash", LargeBinary),
    _required("details", Json),
    _required("spent", Boolean),
    _required("expires_at", BigInteger),
    Index("oauth_tokens_grant", "grant_id"),
)

# Periodic workers and one-off maintenance runs.
workers = Table(
    "workers",
    tables,
    _key("name"),
    Column("holder", Text),
    _required("leased_until", BigInteger),
    _required("paused", Boolean),
    _required("last_run_at", BigInteger),
    _required("last_success_at", BigInteger),
    _required("items_processed", BigInteger),
)

# The counter that each stream had when a worker last went over it.
worker_marks = Table("worker_marks", tables, _key("stream"), _key("worker"), _required("counter", BigInteger))

samples = Table("samples", tables, _key("stream"), _key("taken_at", BigInteger), _required("counts", Json))

llm_usage = Table(
    "llm_usage",
    tables,
    _key("day", Integer),
    _key("outcome"),
    _required("calls", BigInteger),
    _required("tokens", BigInteger),
    _required("cost_usd", Double),
)
