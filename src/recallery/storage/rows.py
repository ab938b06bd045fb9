"""Rows as the features see them."""

import secrets
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import NamedTuple

from recallery.records import Record

RECORD_FIELDS = tuple(item.name for item in fields(Record))
_record_values = attrgetter(*RECORD_FIELDS)


def new_epoch() -> str:
    return secrets.token_hex(8)


@dataclass(slots=True)
class Stream:
    id: str
    counter: int
    """Rises with every change that an index must see."""
    epoch: str
    """Renewed when an index must be loaded afresh."""
    model: str
    next_model: str | None = None
    """The model that the stream is being embedded with in the background."""
    horizon: int = 0
    """Tombstones up to this counter are gone, so an index that is older must be loaded afresh."""
    review: bool = False
    agent_id: str | None = None
    user_id: str | None = None
    english_texts: int = 0
    other_texts: int = 0


@dataclass(slots=True)
class Row(Record):
    """A memory with its bookkeeping."""

    seq: int = 0
    """Its number in the stream, in order of arrival."""
    turn: int = 0
    """Its place in the order of speaking: the `seq` of a message's first version, which its facts share."""
    occurs_from: int = 0
    occurs_until: int = 0
    """With `occurs_from`, the span that date filters test: the event, else the message date, else the creation."""
    confirmed_at: int = 0
    """When it was last said to hold. Of two statements, the one confirmed later is the newer."""
    own_valid_until: int | None = None
    """Its end before it was superseded."""
    chain: str | None = None
    """Shared by all versions of a memory that has more than one."""
    replaces: list[str] | None = None
    """What it is to supersede once it is approved."""
    merged_from: list[int] | None = None
    """The `seq` of the repeats that a dream made it of."""
    newer_seq: int | None = None
    """The memory that ranks ahead of this one because it replaces, or may replace, what this one says."""
    partly_stale: bool = False
    """A message that says much else besides what `newer_seq` replaces."""
    source_seq: int | None = None
    rides: bool = False
    """A fact that restates part of its message. It is found through that message and needs no vector."""
    rewritten: bool = False
    """An edit or a merge, whose text comes from the versions before it."""
    wants_facts: bool = False
    """A message that facts are still to be drawn from."""
    read_version: int = 0
    """The version of the rules that read its entities, or 0."""
    first_importance: float = 1.0
    importance_given: bool = False
    importance_imported: bool = False
    """Its novelty was judged in the store that it came from."""
    boosted: bool = False
    gain: float = 0.0
    """The part of `importance` that searches added."""
    gained_at: int | None = None
    feedback: float = 0.0
    """From -1, harmful, to 1, always useful."""

    @property
    def span(self) -> Span | None:
        """Where the message that a fact was drawn from states it."""
        if self.source_seq is None or self.byte_start is None or self.byte_end is None:
            return None
        return Span(self.source_seq, self.byte_start, self.byte_end)

    def record(self) -> Record:
        return Record(*_record_values(self))


ROW_FIELDS = tuple(item.name for item in fields(Row))


class Span(NamedTuple):
    """The bytes of a message that state a fact."""

    seq: int
    byte_start: int
    byte_end: int


class Mention(NamedTuple):
    key: str
    entity: str
    name: str
    type: str


class Edge(NamedTuple):
    subject: str
    relation: str
    object: str


@dataclass(frozen=True, slots=True)
class Links:
    """What one memory adds to the graph and to the search for updates."""

    mentions: list[Mention] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    slots: list[int] = field(default_factory=list)


@dataclass(slots=True)
class Entry:
    """A row on its way in, with all that was worked out from its text before the transaction began."""

    row: Row
    analyser: int
    analysis: str
    likeness: int
    digest: bytes | None = None
    labels: str | None = None
    english: bool | None = None
    links: Links | None = None
    """None leaves the reading to a job."""
    model: str | None = None
    vector: bytes | None = None
