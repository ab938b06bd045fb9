"""What the upkeep methods return."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Dream:
    """The outcome of consolidating one stream."""

    stream: str
    chunks_processed: int = 0
    """The current facts that were read. Messages are never consolidated."""
    groups_found: int = 0
    """The subjects that more than one of them is about."""
    facts_merged: int = 0
    """The memories that a merged one has replaced."""
    contradictions_resolved: int = 0
    cost_usd: float = 0.0
    duration_ms: int = 0
    cost_cap_reached: bool = False
    merges_proposed: int = 0
    """Merged memories that wait for review."""


@dataclass(frozen=True, slots=True)
class Refusal:
    chunk_id: str
    reason: str


@dataclass(frozen=True, slots=True)
class Feedback:
    accepted: int
    rejected: list[Refusal]


@dataclass(frozen=True, slots=True)
class Started:
    """A run that goes on in the background. `Memory.embed_missing` waits for it."""

    queued: int
    message: str


@dataclass(frozen=True, slots=True)
class Scored:
    total: int
    scored: int
    skipped_no_embedding: int
    already_scored: int
    """Memories whose importance a caller or a boost has set."""


@dataclass(frozen=True, slots=True)
class Worker:
    """A periodic worker. A time of 0 means never."""

    name: str
    paused: bool
    last_run_at: int
    last_success_at: int
    items_processed_total: int
    interval_secs: int


@dataclass(frozen=True, slots=True)
class Workers:
    paused: bool
    workers: list[Worker]


@dataclass(frozen=True, slots=True)
class Reflection:
    """How well described the newest memories of a stream are."""

    total: int
    quality_score: float
    """From 0 to 1: the shares with fact data (0.4), with a subject (0.3) and not raw transcript (0.3)."""
    with_extraction_meta: int
    with_subject: int
    raw_transcripts: int
    by_level: dict[str, int]
    by_source: dict[str, int]
    by_fact_type: dict[str, int]
    suggestions: list[str]


@dataclass(frozen=True, slots=True)
class Stats:
    """Counts for one stream, section by section. They never hold content."""

    health: dict[str, int]
    retrieval: dict[str, int]
    consolidation: dict[str, int]
    fact_types: dict[str, int]
    attribution: dict[str, int]
    """Current memories by the role that said them, or `stored`."""
    activity: dict[str, int]
    extraction: dict[str, int]


@dataclass(frozen=True, slots=True)
class Sample:
    """The counts at one time."""

    taken_at: int
    memories: int
    superseded: int
    pending: int
    deleted: int
