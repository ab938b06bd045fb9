"""The first format."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "agents",
        sa.Column("id", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("memory_enabled", sa.Boolean(), nullable=False),
        sa.Column("max_memories", sa.Integer(), nullable=False),
        sa.Column("auto_approve", sa.Boolean(), nullable=False),
        sa.Column("memory_types", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "credentials",
        sa.Column("id", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("secret_hash", sa.LargeBinary(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Text()),
        sa.Column("streams", sa.Text(), nullable=False),
        sa.Column("can_review", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("revoked_at", sa.BigInteger()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("credentials_secret", "credentials", ["secret_hash"], unique=True)
    op.create_table(
        "echoes",
        sa.Column("stream", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("seq", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("fact_seq", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("byte_start", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("byte_end", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("stream", "seq", "fact_seq", "byte_start"),
        sqlite_with_rowid=False,
    )
    op.create_index("echoes_fact", "echoes", ["stream", "fact_seq", "seq", "byte_start", "byte_end"])
    op.create_table(
        "edges",
        sa.Column("stream", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("seq", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("subject", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("relation", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("object", sa.Text(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("stream", "seq", "subject", "relation", "object"),
        sqlite_with_rowid=False,
    )
    op.create_index("edges_object", "edges", ["stream", "object"])
    op.create_index("edges_subject", "edges", ["stream", "subject"])
    op.create_table(
        "jobs",
        sa.Column("stream", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("kind", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("seq", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("ticket", sa.BigInteger(), nullable=False),
        sa.Column("leased_until", sa.BigInteger(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("stream", "kind", "seq"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "llm_usage",
        sa.Column("day", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("outcome", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("calls", sa.BigInteger(), nullable=False),
        sa.Column("tokens", sa.BigInteger(), nullable=False),
        sa.Column("cost_usd", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("day", "outcome"),
    )
    op.create_table(
        "markers",
        sa.Column("stream", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("marker", sa.LargeBinary(), autoincrement=False, nullable=False),
        sa.Column("user_hash", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("stream", "marker"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "memories",
        sa.Column("stream", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("seq", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.Column("valid_from", sa.BigInteger(), nullable=False),
        sa.Column("valid_until", sa.BigInteger()),
        sa.Column("level", sa.Integer(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("app_id", sa.Text(), nullable=False),
        sa.Column("importance", sa.Double(), nullable=False),
        sa.Column("persistent", sa.Boolean(), nullable=False),
        sa.Column("source_agent", sa.Text(), nullable=False),
        sa.Column("source_session", sa.Text()),
        sa.Column("source_channel", sa.Text()),
        sa.Column("injection_suspected", sa.Boolean(), nullable=False),
        sa.Column("access_count", sa.BigInteger(), nullable=False),
        sa.Column("last_used_at", sa.BigInteger()),
        sa.Column("fact_type", sa.Text()),
        sa.Column("subject", sa.Text()),
        sa.Column("confidence", sa.Double()),
        sa.Column("event_date", sa.Text()),
        sa.Column("event_resolved", sa.Boolean(), nullable=False),
        sa.Column("entities", sa.Text()),
        sa.Column("relations", sa.Text()),
        sa.Column("topic", sa.Text()),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("superseded_by", sa.Text()),
        sa.Column("outdated_by", sa.Text()),
        sa.Column("role", sa.Text()),
        sa.Column("speaker", sa.Text()),
        sa.Column("conversation_id", sa.Text()),
        sa.Column("source_message_id", sa.Text()),
        sa.Column("date", sa.Text()),
        sa.Column("source_id", sa.Text()),
        sa.Column("byte_start", sa.Integer()),
        sa.Column("byte_end", sa.Integer()),
        sa.Column("approved_at", sa.BigInteger()),
        sa.Column("expires_at", sa.BigInteger()),
        sa.Column("turn", sa.BigInteger(), nullable=False),
        sa.Column("occurs_from", sa.BigInteger(), nullable=False),
        sa.Column("occurs_until", sa.BigInteger(), nullable=False),
        sa.Column("confirmed_at", sa.BigInteger(), nullable=False),
        sa.Column("own_valid_until", sa.BigInteger()),
        sa.Column("chain", sa.Text()),
        sa.Column("replaces", sa.Text()),
        sa.Column("merged_from", sa.Text()),
        sa.Column("newer_seq", sa.BigInteger()),
        sa.Column("partly_stale", sa.Boolean(), nullable=False),
        sa.Column("source_seq", sa.BigInteger()),
        sa.Column("rides", sa.Boolean(), nullable=False),
        sa.Column("rewritten", sa.Boolean(), nullable=False),
        sa.Column("wants_facts", sa.Boolean(), nullable=False),
        sa.Column("read_version", sa.Integer(), nullable=False),
        sa.Column("first_importance", sa.Double(), nullable=False),
        sa.Column("importance_given", sa.Boolean(), nullable=False),
        sa.Column("importance_imported", sa.Boolean(), nullable=False),
        sa.Column("boosted", sa.Boolean(), nullable=False),
        sa.Column("gain", sa.Double(), nullable=False),
        sa.Column("gained_at", sa.BigInteger()),
        sa.Column("feedback", sa.Double(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.Column("metadata", sa.Text()),
        sa.Column("source_message", sa.Text()),
        sa.Column("changed", sa.BigInteger(), nullable=False),
        sa.Column("digest", sa.LargeBinary()),
        sa.Column("likeness", sa.BigInteger(), nullable=False),
        sa.Column("labels", sa.Text()),
        sa.Column("analyser", sa.Integer(), nullable=False),
        sa.Column("analysis", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("stream", "seq"),
    )
    op.create_index(
        "memories_chain",
        "memories",
        ["stream", "chain"],
        sqlite_where=sa.text("chain IS NOT NULL"),
        postgresql_where=sa.text("chain IS NOT NULL"),
    )
    op.create_index("memories_changed", "memories", ["stream", "changed"])
    op.create_index(
        "memories_conversation_id",
        "memories",
        ["stream", "conversation_id", "turn"],
        sqlite_where=sa.text("conversation_id IS NOT NULL"),
        postgresql_where=sa.text("conversation_id IS NOT NULL"),
    )
    op.create_index(
        "memories_digest",
        "memories",
        ["stream", "digest"],
        sqlite_where=sa.text("digest IS NOT NULL"),
        postgresql_where=sa.text("digest IS NOT NULL"),
    )
    op.create_index(
        "memories_fact_type",
        "memories",
        ["stream", "fact_type", "status", "importance", "seq"],
        sqlite_where=sa.text("fact_type IS NOT NULL"),
        postgresql_where=sa.text("fact_type IS NOT NULL"),
    )
    op.create_index("memories_id", "memories", ["id"], unique=True)
    op.create_index(
        "memories_replaces",
        "memories",
        ["stream", "rewritten"],
        sqlite_where=sa.text("replaces IS NOT NULL"),
        postgresql_where=sa.text("replaces IS NOT NULL"),
    )
    op.create_index(
        "memories_source_seq",
        "memories",
        ["stream", "source_seq"],
        sqlite_where=sa.text("source_seq IS NOT NULL"),
        postgresql_where=sa.text("source_seq IS NOT NULL"),
    )
    op.create_index("memories_status", "memories", ["status", "stream", "created_at", "seq"])
    op.create_index("memories_user", "memories", ["user_id", "status", "stream", "created_at", "seq"])
    op.create_index(
        "memories_valid_until",
        "memories",
        ["status", "stream", "created_at", "seq"],
        sqlite_where=sa.text("valid_until IS NOT NULL"),
        postgresql_where=sa.text("valid_until IS NOT NULL"),
    )
    op.create_table(
        "mentions",
        sa.Column("stream", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("seq", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("key", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("entity", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("stream", "seq", "key"),
        sqlite_with_rowid=False,
    )
    op.create_index("mentions_key", "mentions", ["stream", "key", "seq"])
    op.create_table(
        "oauth_clients",
        sa.Column("id", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("info", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("used_at", sa.BigInteger()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "oauth_tokens",
        sa.Column("token_hash", sa.LargeBinary(), autoincrement=False, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("grant_id", sa.Text(), nullable=False),
        sa.Column("client_id", sa.Text(), nullable=False),
        sa.Column("credential_id", sa.Text()),
        sa.Column("credential_hash", sa.LargeBinary()),
        sa.Column("details", sa.Text(), nullable=False),
        sa.Column("spent", sa.Boolean(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("token_hash"),
    )
    op.create_index("oauth_tokens_grant", "oauth_tokens", ["grant_id"])
    op.create_table(
        "replies",
        sa.Column("key", sa.LargeBinary(), autoincrement=False, nullable=False),
        sa.Column("request", sa.LargeBinary(), nullable=False),
        sa.Column("reply", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_table(
        "samples",
        sa.Column("stream", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("taken_at", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("counts", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("stream", "taken_at"),
    )
    op.create_table(
        "slots",
        sa.Column("stream", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("slot", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("seq", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("stream", "slot", "seq"),
        sqlite_with_rowid=False,
    )
    op.create_index("slots_memory", "slots", ["stream", "seq"])
    op.create_table(
        "streams",
        sa.Column("id", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("counter", sa.BigInteger(), nullable=False),
        sa.Column("epoch", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("next_model", sa.Text()),
        sa.Column("horizon", sa.BigInteger(), nullable=False),
        sa.Column("review", sa.Boolean(), nullable=False),
        sa.Column("agent_id", sa.Text()),
        sa.Column("user_id", sa.Text()),
        sa.Column("english_texts", sa.BigInteger(), nullable=False),
        sa.Column("other_texts", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("streams_agent", "streams", ["agent_id"])
    op.create_index("streams_user", "streams", ["user_id"])
    op.create_table(
        "vectors",
        sa.Column("stream", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("model", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("seq", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("stream", "model", "seq"),
    )
    op.create_table(
        "worker_marks",
        sa.Column("stream", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("worker", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("counter", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("stream", "worker"),
    )
    op.create_table(
        "workers",
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("holder", sa.Text()),
        sa.Column("leased_until", sa.BigInteger(), nullable=False),
        sa.Column("paused", sa.Boolean(), nullable=False),
        sa.Column("last_run_at", sa.BigInteger(), nullable=False),
        sa.Column("last_success_at", sa.BigInteger(), nullable=False),
        sa.Column("items_processed", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
