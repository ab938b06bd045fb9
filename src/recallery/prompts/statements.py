"""One thing that a prompt tells, and how it is written so that it stays one line, dated and attributed."""

import datetime as dt
import re
from dataclasses import dataclass

from recallery.language.dates import query_period
from recallery.records import COMMON_USER, day_of
from recallery.storage.prompts import Note

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ROLE_NAMES = {"assistant": "The assistant", "tool": "A tool"}


@dataclass(slots=True)
class Statement:
    note: Note
    text: str
    """A fact's text, or the words of a message. Either may be an excerpt."""
    score: float
    found_by: str | None = None
    """The id of the search hit that led to it."""
    shortened: bool = False
    """It is less than the whole of a fact."""

    @property
    def quoted(self) -> bool:
        return self.note.fact_type is None


def one_line(text: str) -> str:
    """Text that cannot start a line of its own, and so cannot pass for a heading or a bullet."""
    return " ".join((text if text.isprintable() else _CONTROLS.sub(" ", text)).split())


def speaker_of(note: Note) -> str:
    return one_line(note.speaker or _ROLE_NAMES.get(note.role or "", "User"))


def attributed(statement: Statement) -> str:
    """The text on one line, with whose words they are wherever the text does not say so itself."""
    note, text = statement.note, one_line(statement.text)
    if statement.quoted:
        return f'{speaker_of(note)} said: "{text}"'
    return f"{speaker_of(note)}: {text}" if note.speaker and note.speaker not in text else text


def remarks(statement: Statement, now: int, user_id: str | None) -> list[str]:
    """What a reader needs besides the text and its day. `user_id` is the user whom the prompt is for."""
    note, found = statement.note, []
    if user_id is None and note.user_id != COMMON_USER:
        found.append(f"user {one_line(note.user_id)}")
    if note.event_date and (when := _event(statement, note.event_date)):
        found.append(when)
    if note.valid_from > now and not note.date:
        found.append("holds only from that day")
    if note.valid_until is not None:
        found.append(f"until {day_of(note.valid_until)}")
    return found


def line(statement: Statement, now: int, user_id: str | None) -> str:
    """`[2026-06-09] text (remarks)`."""
    notes = remarks(statement, now, user_id)
    if statement.note.doubted_by:
        notes.append("may have changed since")
    return f"[{statement.note.day}] {attributed(statement)}" + (f" ({'; '.join(notes)})" if notes else "")


def _event(statement: Statement, day: str) -> str | None:
    note = statement.note
    if day in statement.text or day == note.day.isoformat():
        return None
    if not note.event_resolved:
        return f"event on {day}"
    # The event date of "last week" is only the start of that week, and an excerpt may have lost the cue.
    period = query_period(statement.text, note.day)
    if period is None or not period.first <= dt.date.fromisoformat(day) <= period.last:
        return None
    if period.first == period.last:
        return f"meaning {period.first}"
    return (
        None
        if dt.date.min == period.first or period.last == dt.date.max
        else f"meaning {period.first} to {period.last}"
    )
