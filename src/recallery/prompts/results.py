"""What the prompt methods return."""

from dataclasses import dataclass, field
from typing import Literal, TypedDict

type Section = Literal["profile", "relevant", "recent"]
type Tier = Literal["high", "medium", "conflict"]
type Reason = Literal[
    "cold_start_grace",
    "scope_empty",
    "zero_chunks",
    "below_threshold",
    "all_low_tier",
    "degraded_retrieval",
    "timeout_partial",
]


class Turn(TypedDict):
    role: str
    content: str


@dataclass(frozen=True, slots=True)
class Source:
    """The memory behind one line of a context pack."""

    id: str
    score: float
    """The search score in `relevant`; elsewhere, how sure the fact is."""
    section: Section


@dataclass(frozen=True, slots=True)
class ContextPack:
    context: str
    sources: list[Source]
    total_tokens: int
    sections_included: list[Section]
    sections_truncated: list[Section]
    coverage_score: float
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Signal:
    rank: int | None
    """The place among the search's hits by this signal alone, from 1. None if the signal is absent."""
    raw_score: float


@dataclass(frozen=True, slots=True)
class Snippet:
    """One statement for a system prompt. Only `text` and `tier` are meant for the agent."""

    text: str
    tier: Tier
    score: float
    id: str
    tokens: int
    signals: dict[str, Signal]
    """`dense`, `lexical`, `entity_match` and `recency`."""


@dataclass(frozen=True, slots=True)
class Ambient:
    stream: str
    snippets: list[Snippet]
    reason: Reason | None
    """Why there are no snippets."""
    show_marker: bool
    """Whether to tell the agent that memory was checked and held nothing."""
    latency_ms: dict[str, int]
    """`retrieval`, `synthesis` and `total`."""
    error: str | None = None
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Profile:
    summary: str
    stable_facts: list[str]
    recent_context: list[str]
    identity: str
    expertise: str
    projects: str
    preferences: str
    interests: str
    current_focus: str
    generated_at: int
    stream: str
    chunk_count: int
    """The current memories of the stream, or of the user in it."""
    markdown: str


@dataclass(frozen=True, slots=True)
class MemoryFile:
    """A draft of MEMORY.md."""

    proposal: str
    chunks_considered: int
    sections: int
    chunk_count: int
    """The memories that the draft lists."""
    generated_at: int
