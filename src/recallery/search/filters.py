"""What a search is narrowed to, and the masks that this gives over an index."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recallery import checks
from recallery.digests import metadata_labels
from recallery.errors import InvalidValue
from recallery.index.stream import StreamIndex
from recallery.index.table import Table
from recallery.intake import SETTING_OF, Intake
from recallery.ranking.arrays import Mask
from recallery.records import COMMON_USER, FACT_TYPES, When

SOURCE_FILTER = "source_agent_filter"
_SHORT_FACT_TYPES = {"preference": "preference_or_decision", "project": "project_state"}


@dataclass(frozen=True, slots=True)
class Filters:
    """Conditions that must all hold. They apply before any limit on the number of candidates."""

    occurs_from: int | None = None
    occurs_until: int | None = None
    valid_at: int | None = None
    include_superseded: bool = False
    entity: str | None = None
    fact_type: str | None = None
    subject: str | None = None
    min_confidence: float | None = None
    source_agent: str | None = None
    exclude_source_agents: Sequence[str] = ()
    labels: Sequence[str] = ()
    for_prompt: bool = False
    """Leaves out text that tries to override a model's instructions."""

    @property
    def wants_facts(self) -> bool:
        return self.fact_type is not None or self.subject is not None or self.min_confidence is not None

    @property
    def tells_facts_from_messages(self) -> bool:
        """Whether a fact may pass although its message does not."""
        return self.wants_facts or self.entity is not None or (self.occurs_from, self.occurs_until) != (None, None)


def date_range(date_from: When | None, date_to: When | None) -> tuple[int | None, int | None]:
    first = None if date_from is None else checks.moment(date_from, "date_from").first
    last = None if date_to is None else checks.moment(date_to, "date_to").last
    if first is not None and last is not None and first > last:
        raise InvalidValue("date_from must not be after date_to")
    return first, last


def fact_type_named(name: str | None, *also: str) -> str | None:
    if name is None:
        return None
    return _SHORT_FACT_TYPES.get(name) or checks.one_of(name, "fact_type", (*FACT_TYPES, *also))


def wanted_labels(intake: Intake, metadata: dict[str, Any] | None) -> list[str]:
    """The labels that a metadata filter asks for. One that could never match is an error, not an empty result."""
    if not (wanted := checks.metadata(metadata)):
        return []
    if not all(isinstance(value, str | int | float) for value in wanted.values()):
        raise InvalidValue("metadata can be filtered by strings, numbers and booleans only")
    if redacted := intake.redact_json(wanted)[1]:
        settings = ", ".join(SETTING_OF[kind] for kind in redacted)
        raise InvalidValue(f"metadata holds a value that is redacted when stored ({settings}), so it cannot match")
    return list(metadata_labels(wanted))


def in_scope(
    index: StreamIndex, table: Table, filters: Filters, user_id: str | None, linked: NDArray[np.int64] | None
) -> Mask:
    """The rows that the search may know of at all. The rest appear in no trace."""
    mask: Mask = table["kept"]
    if user_id is not None:
        mask = mask & _named(index, table["user_id"], (user_id, COMMON_USER))
    for label in filters.labels:
        mask = mask & table.with_label(label)
    if linked is not None:
        mask = mask & table.with_seqs(linked)
    return mask & ~table["injection_suspected"] if filters.for_prompt else mask


def tests(index: StreamIndex, table: Table, filters: Filters, now: int) -> Iterator[tuple[str, Mask]]:
    """For each filter, the reason that a trace gives and the rows that pass. A trace names the first that fails."""
    if filters.occurs_from is not None:
        yield "event_date_out_of_range", table["occurs_until"] >= filters.occurs_from
    if filters.occurs_until is not None:
        yield "event_date_out_of_range", table["occurs_from"] <= filters.occurs_until
    if filters.valid_at is not None:
        held = (table["valid_from"] <= filters.valid_at) & (table["valid_until"] >= filters.valid_at)
        yield "bitemporal_out_of_range", held
    elif not filters.include_superseded:
        yield "superseded", ~table["superseded"]
        yield "bitemporal_out_of_range", table["valid_until"] >= now
    if filters.wants_facts:
        yield "extraction_meta_missing", table["fact_type"] != 0
    if filters.fact_type is not None:
        yield "fact_type_filter", _named(index, table["fact_type"], [filters.fact_type])
    if filters.subject is not None:
        part = filters.subject.casefold()
        matches = np.array([name is not None and part in name.casefold() for name in index.names])
        yield "subject_filter", matches[table["subject"]]
    if filters.min_confidence is not None:
        yield "min_confidence", table["confidence"] >= filters.min_confidence
    if filters.source_agent is not None:
        yield SOURCE_FILTER, _named(index, table["source_agent"], [filters.source_agent])
    if filters.exclude_source_agents:
        yield SOURCE_FILTER, ~_named(index, table["source_agent"], filters.exclude_source_agents)


def _named(index: StreamIndex, column: NDArray[Any], names: Sequence[str]) -> Mask:
    mask = np.zeros(len(column), np.bool_)
    for name in names:
        if name in index.names:
            mask |= column == index.names[name]
    return mask
