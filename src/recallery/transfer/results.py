"""What imports and moves report."""

from dataclasses import dataclass, field

MAX_NAMED = 100


@dataclass(frozen=True, slots=True)
class Imported:
    """The outcome of importing lines of an export."""

    imported: int
    skipped: int
    """Lines that the stream has already, or once had."""
    pending: int = 0
    """Those of `imported` that wait for review."""
    redactions: dict[str, int] = field(default_factory=dict)


@dataclass(slots=True)
class Report:
    """What an import has done so far, or in a dry run would have done."""

    format: str = ""
    dry_run: bool = False
    stored: int = 0
    messages: int = 0
    """Those of `stored` that are turns of a conversation."""
    pending: int = 0
    """Those of `stored` that wait for review."""
    skipped: int = 0
    """Already there, removed since an earlier import, or blank."""
    refused: int = 0
    """Past a limit, and so not stored."""
    refusals: list[str] = field(default_factory=list)
    """The place and the cause of each of the first hundred."""
    redactions: dict[str, int] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)
    """The files in a folder or an archive that are not read."""
    streams: list[str] = field(default_factory=list)
    bytes_read: int = 0
    total_bytes: int = 0

    def refuse(self, place: str, cause: str) -> None:
        self.refused += 1
        if len(self.refusals) < MAX_NAMED:
            self.refusals.append(f"{place}: {cause}")

    def redacted(self, counts: dict[str, int]) -> None:
        for kind, count in counts.items():
            self.redactions[kind] = self.redactions.get(kind, 0) + count


@dataclass(frozen=True, slots=True)
class Restored:
    memories: int
    """The current memories that the store now has."""
    previous: str | None
    """The copy of the store as it was before, if there was one."""


@dataclass(frozen=True, slots=True)
class Migrated:
    rows: dict[str, int]
    """How many rows each table has, in the source and in the target alike."""
    warning: str | None = None
