"""Dates in questions and statements.

Each word is replaced by one letter for its role, so that one small grammar of regular expressions over those letters
serves every language. Numbers alone are never dates.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from typing import Any

from recallery.language import wordlists
from recallery.language.periods import Period, containing, days_from, months_from, shift
from recallery.language.spelling import Phrases, entries, plain

__all__ = ["Period", "event_date", "has_time_phrase", "query_period"]

# The other letters: D a day such as "yesterday", W weekday, M month, m month or ordinary word, S season, U unit,
# d number that may be a day of the month, o ordinal, n any other count, Y year, Z whole date in digits, - other word.
_ROLES = {
    "last": "L", "last_after": "l", "past": "P", "this": "T", "next": "X", "next_after": "x", "ago": "A",
    "ago_before": "a", "hence": "H", "within": "h", "in": "i", "on": "I", "of": "f", "the": "t", "before": "B",
    "after": "F", "since": "C", "until": "V", "between": "b", "and": "&", "early": "1", "mid": "2", "late": "3",
}  # fmt: skip
_TOKEN = re.compile(
    r"\d{4}[-/]\d\d[-/]\d\d(?!\d)|\d\d?[./]\d\d?[./]\d{4}(?![.]?\d)|\d++(?:st|nd|rd|th|º)(?!\w)"
    r"|[$€£#]?\w++(?:[.:/]\d++|,\d{3}(?!\d))*+|[;!?\n]|\.(?= [^\d])"
)
_NUMBER = re.compile(r"([0-9]{1,4})(st|nd|rd|th|º)?")
_WORD_BYTES = bytes(byte if chr(byte).isalnum() and byte < 128 else 32 for byte in range(256)).lower()
_YEARS = range(1900, 2101)
# A statement's own date comes early; this bounds the work on a pasted book.
_READ_CHARACTERS = 4000
_LONGEST_EVENT = timedelta(31)


@dataclass(frozen=True, slots=True)
class _Language:
    roles: Phrases[tuple[str, Any]]
    anchors: frozenset[bytes]
    past: frozenset[str]
    past_endings: tuple[str, ...]
    future: tuple[str, ...]
    recurring: frozenset[str]


@dataclass(frozen=True, slots=True)
class _Cue:
    """A matched phrase: its values by role letter, the day it counts from and the way its sentence looks (-1 or 1)."""

    values: dict[str, Any]
    today: date
    direction: int

    @property
    def count(self) -> int:
        return int(self.values.get("n", self.values.get("d", 1)))

    @property
    def step(self) -> int | None:
        """-1 for "last", 0 for "this", 1 for "next"."""
        return next((step for role, step in _STEPS.items() if role in self.values), None)


_STEPS = {"L": -1, "l": -1, "P": -1, "X": 1, "x": 1, "T": 0}


@dataclass(frozen=True, slots=True)
class _Mention:
    period: Period
    day: date
    """The one day that best stands for the period."""
    start: int
    end: int
    absolute: bool
    repeats: bool


def _roles_of(lists: dict[str, Any]) -> Iterator[tuple[str, str, Any]]:
    yield lists.get("not_dates", ""), "-", None
    for offset, listing in lists["days"].items():
        yield listing, "D", int(offset)
    for unit, listing in lists["units"].items():
        yield listing, "U", unit
    numbered = {"months": "M", "unsure_months": "m", "weekdays": "W", "seasons": "S", "numbers": "n", "ordinals": "o"}
    for name, letter in numbered.items():
        for number, listing in enumerate(lists[name], 1):
            yield listing, letter, number
    for name, listing in lists["roles"].items():
        yield listing, _ROLES[name], None


@cache
def _languages() -> tuple[_Language, ...]:
    languages = []
    for lists in wordlists.load("dates").values():
        roles = [(entry, (letter, value)) for listing, letter, value in _roles_of(lists) for entry in entries(listing)]
        anchors = [max(entry.split(), key=len) for entry, (letter, _) in roles if letter in "DUMmWS"]
        languages.append(
            _Language(
                Phrases(roles),
                frozenset(word.encode() for word in [*anchors, *map(str, _YEARS)]),
                frozenset(entries(lists["past"])),
                tuple(entries(lists["past_endings"])),
                tuple(f" {entry} " for entry in entries(lists["future"])),
                frozenset(entries(lists["recurring"])),
            )
        )
    return tuple(languages)


@cache
def _time_words() -> tuple[frozenset[bytes], frozenset[bytes], frozenset[bytes]]:
    """Return the words that always speak of time, those that may, and those that settle it by standing before."""
    sure, unsure, before = set[str](), set(map(str, _YEARS)), set(map(str, range(1, 32)))
    for lists in wordlists.load("dates").values():
        sure.update(entries(lists["time_words"]))
        unsure.update(entries(lists["unsure_time_words"]))
        for listing, letter, _ in _roles_of(lists):
            if letter in "DWM":
                sure.update(entries(listing))
            elif letter in "mSU":
                unsure.update(entries(listing))
            elif letter in "LTXiBFCV":
                before.update(entries(listing))
    encoded = [frozenset(word.encode() for word in words) for words in (sure, unsure, before)]
    return encoded[0], encoded[1], encoded[2]


def _quick_words(text: str) -> list[bytes]:
    return (text if text.isascii() else plain(text)).encode("ascii", "replace").translate(_WORD_BYTES).split()


def _digits(word: str) -> tuple[str, Any]:
    """Return the role of a word that starts with a digit."""
    if number := _NUMBER.fullmatch(word):
        value = int(number[1])
        if number[2]:
            return ("o", value) if 1 <= value <= 31 else ("-", None)
        return "d" if 1 <= value <= 31 else "Y" if value in _YEARS else "n", value
    parts = re.split("[-./]", word) if len(word) <= 10 else []
    if len(parts) != 3 or not all(part.isdecimal() for part in parts):
        return "-", None
    first, second, third = map(int, parts)
    if first in _YEARS:
        return "Z", (first, second, third)
    if third not in _YEARS:
        return "-", None
    if "." in word or first > 12 or first == second:
        return "Z", (third, second, first)
    # 03/04/2024 is March to some writers and April to others, and a guess would be wrong for half of them.
    return ("Z", (third, first, second)) if second > 12 else ("-", None)


def _shape(words: list[str], language: _Language) -> tuple[str, list[Any]]:
    letters, values, position = [], [], 0
    while position < len(words):
        word = words[position]
        if found := language.roles.match(words, position):
            (letter, value), position = found
        else:
            letter, value = _digits(word) if word[0].isdigit() else ("-", None)
            position += 1
        letters.append(letter)
        values.append(value)
    return "".join(letters), values


def _nearest(cue: _Cue, period_in: Callable[[int], Period]) -> Period:
    """Choose the year of a day, month or season."""
    if "Y" in cue.values:
        return period_in(cue.values["Y"])
    year, step = cue.today.year, cue.step
    if step is not None and cue.values.get("U") == "year":
        return period_in(year + step)
    periods = [period_in(year + offset) for offset in (-2, -1, 0, 1)]
    if step == 0:
        return next((period for period in periods if period.first <= cue.today <= period.last), periods[2])
    if (step or cue.direction) < 0:
        return [period for period in periods if (period.last < cue.today if step else period.first <= cue.today)][-1]
    return next(period for period in periods if (period.first > cue.today if step else period.last >= cue.today))


def _whole_date(cue: _Cue) -> Period:
    return days_from(date(*cue.values["Z"]))


def _day_of_month(cue: _Cue) -> Period:
    month, day = cue.values.get("M") or cue.values["m"], cue.values.get("d") or cue.values["o"]
    return _nearest(cue, lambda year: days_from(date(year, month, day)))


def _month(cue: _Cue) -> Period:
    values = cue.values
    month = _nearest(cue, lambda year: months_from(year, values.get("M") or values["m"]))
    if (unit := values.get("U")) in ("week", "weekend"):
        first = month.first + timedelta(7 * (values["o"] - 1)) if "o" in values else month.last - timedelta(6)
        return days_from(first, 7) if unit == "week" else containing(first + timedelta(first.weekday() // 6), unit)
    return _part(month, cue)


def _part_of_month(cue: _Cue) -> Period:
    """In "the last week of May", "last" picks the week and says nothing of the year."""
    return _month(_Cue({role: cue.values[role] for role in cue.values.keys() - _STEPS}, cue.today, cue.direction))


def _part(period: Period, cue: _Cue) -> Period:
    """Narrow a period to its early, middle or late third."""
    third = (period.last - period.first + timedelta(1)) / 3
    for index, role in enumerate("123"):
        if role in cue.values:
            return Period(period.first + third * index, period.last - third * (2 - index))
    return period


def _season(cue: _Cue) -> Period:
    return _nearest(cue, lambda year: months_from(year, cue.values["S"] * 3, 3))


def _year(cue: _Cue) -> Period:
    return _part(months_from(cue.values["Y"], 1, 12), cue)


def _named_day(cue: _Cue) -> Period:
    return days_from(cue.today + timedelta(cue.values["D"]))


def _weekday(cue: _Cue) -> Period:
    ahead = cue.values["W"] - 1 - cue.today.weekday()
    if "U" in cue.values:
        ahead += 7 * (cue.step or 0)
    elif cue.step:
        ahead = (ahead * cue.step % 7 or 7) * cue.step
    else:
        ahead = ahead * cue.direction % 7 * cue.direction
    return days_from(cue.today + timedelta(ahead))


def _calendar_unit(cue: _Cue) -> Period:
    unit, step = cue.values["U"], cue.step or 0
    if unit == "weekend" and not step and cue.direction < 0 and cue.today.weekday() < 5:
        step = -1
    return containing(shift(cue.today, unit, step), unit)


def _weekend(cue: _Cue) -> Period | None:
    return _calendar_unit(cue) if cue.values["U"] == "weekend" else None


def _counted(cue: _Cue) -> Period:
    """People round such counts, so "two weeks ago" covers the days around that one."""
    unit = cue.values.get("U", "year")  # "two summers ago"
    day = shift(cue.today, unit, cue.count * (-1 if "A" in cue.values or "a" in cue.values else 1))
    if unit == "week":
        return days_from(day - timedelta(3), 7)
    return days_from(day - timedelta(15), 31) if unit == "month" else containing(day, unit)


def _counted_ahead(cue: _Cue) -> Period | None:
    """In a sentence about the past, "in two weeks" is how long something took, not a date."""
    return _counted(cue) if cue.direction > 0 else None


def _rolling(cue: _Cue) -> Period:
    if cue.values["U"] == "weekend" and cue.count == 1:
        return _calendar_unit(cue)
    return Period(*sorted((cue.today, shift(cue.today, cue.values["U"], cue.count * (cue.step or -1)))))


_OF_YEAR = "(?:[fiI]?(?:Y|[LTX]U|U[lx]))"
_GRAMMAR: tuple[tuple[str, Callable[[_Cue], Period | None]], ...] = (
    ("W?Z", _whole_date),
    (f"W?t?(?:[do]f?M|df?m|ofm|om(?=Y)|[Mm]t?[do](?!U)){_OF_YEAR}?", _day_of_month),
    (f"[oLP]U[fiI]?[Mm]{_OF_YEAR}?", _part_of_month),
    (f"[123]f?[Mm]{_OF_YEAR}?|[Mm]{_OF_YEAR}|[LX][Mm]|TM|[Mm][lx]", _month),
    ("(?<=[If])M|(?<=[iBFCVb])[Mm]|(?<=[Mm]&)[Mm]|(?<=I)m(?!-)", _month),
    (f"t?S{_OF_YEAR}|[LPTX]S|S[lx]|(?<=[iI])t?S", _season),
    ("[123]f?Y|(?<=[iBFCVb])t?U?Y|(?<=I)Y(?!-)|(?<=I)YU", _year),
    ("D", _named_day),
    ("W[fI]?(?:[LTX]U|U[lx])|[LTX]UI?W|[LPTX]W|W[lx]|(?<=[IBFCV])W", _weekday),
    ("[nd]?UA|[ah][nd]?UA?|[nd]UH|[nd]SA", _counted),
    ("i[nd]U", _counted_ahead),
    ("[PLX][nd]U|PU(?!f)", _rolling),
    ("[LTX]U(?!f)|U[lx]", _calendar_unit),
    ("(?<=I)t?U", _weekend),
)
_PHRASE = re.compile("|".join(f"({pattern})" for pattern, _ in _GRAMMAR))
_LEAD = re.compile(r"(?:([nd]?)([UW]))?([BFCV])f?t?$")
_ANY_DAY = date(2000, 1, 1)


def _direction(words: list[str], language: _Language, default: int) -> int:
    joined = f" {' '.join(words)} "
    if any(marker in joined for marker in language.future):
        return 1
    endings = language.past_endings
    return -1 if any(word in language.past or (len(word) > 4 and word.endswith(endings)) for word in words) else default


def _mentions(shape: str, values: list[Any], today: date, direction: int) -> Iterator[_Mention]:
    for found in _PHRASE.finditer(shape):
        start, end = found.span()
        cue = _Cue(dict(zip(found[0], values[start:end], strict=True)), today, direction)
        reader = _GRAMMAR[(found.lastindex or 1) - 1][1]
        try:
            period = reader(cue)
        except ValueError, OverflowError:  # 31 June, or 9000 years ago
            continue
        if period is None:
            continue
        day = period.first
        if reader in (_counted, _counted_ahead):
            day += (period.last - period.first) / 2
        elif reader is _calendar_unit and cue.values["U"] != "weekend":
            day = shift(today, cue.values["U"], cue.step or 0)
        absolute = "Y" in cue.values or "Z" in cue.values
        yield _Mention(period, day, start, end, absolute, not absolute and cue.step is None and "D" not in cue.values)


@dataclass(frozen=True, slots=True)
class _Reading:
    shape: str
    values: list[Any]
    mentions: list[_Mention]
    recurring: bool

    def lead(self, mention: _Mention) -> re.Match[str] | None:
        """Match "before", "since" or "the week after" ahead of a mention."""
        return _LEAD.search(self.shape, max(0, mention.start - 5), mention.start)


def _read(text: str, today: date, default_direction: int) -> _Reading | None:
    """Read the text in each language whose date words it holds, and keep the reading that explains the most."""
    text = text[:_READ_CHARACTERS]
    quick, words, readings = _quick_words(text), None, []
    for language in _languages():
        if language.anchors.isdisjoint(quick):
            continue
        words = words or _TOKEN.findall(plain(text))
        shape, values = _shape(words, language)
        if _PHRASE.search(shape):
            mentions = list(_mentions(shape, values, today, _direction(words, language, default_direction)))
            if mentions:
                readings.append(_Reading(shape, values, mentions, not language.recurring.isdisjoint(words)))
    return max(readings, key=_explained, default=None)


def _explained(reading: _Reading) -> tuple[int, int]:
    return sum(mention.end - mention.start for mention in reading.mentions), -reading.shape.count("-")


def _beside(period: Period, unit: str | int, count: int, step: int) -> Period:
    """Return "the week before", "two days after" or "the Friday before" a period."""
    edge = period.first if step < 0 else period.last
    if isinstance(unit, int):
        return days_from(edge + timedelta(((unit - 1 - edge.weekday()) * step % 7 or 7) * step))
    if unit == "weekend":
        return containing(_beside(period, 7, 1, step).first, unit)
    return Period(*sorted((shift(edge, unit, count * step), shift(edge, unit, (count - 1) * step) + timedelta(step))))


def _with_lead(reading: _Reading, mention: _Mention) -> Period:
    period, lead = mention.period, reading.lead(mention)
    if lead is None:
        return period
    if lead[2] and lead[3] in "BF":
        count = reading.values[lead.start(1)] if lead[1] else 1
        return _beside(period, reading.values[lead.start(2)], count, -1 if lead[3] == "B" else 1)
    match lead[3]:
        case "B":
            return Period(date.min, period.first - timedelta(1))
        case "F":
            return Period(period.last + timedelta(1), date.max)
        case "C":
            return Period(period.first, date.max)
    return Period(date.min, period.last)


def _range(reading: _Reading, first: _Mention, second: _Mention) -> Period | None:
    """Join "between March and May 2023", whose first half borrows the year of the second."""
    if reading.shape[first.end : second.start] not in ("&", "V", "&i", "&I", "&t"):
        return None
    start = first.period.first
    if first.repeats:
        start = shift(start, "year", second.period.last.year - start.year)
        start = shift(start, "year", -1) if start > second.period.last else start
    return Period(min(start, second.period.first), max(start, second.period.last))


def query_period(query: str, today: date) -> Period | None:
    """Return the days that a question asks about. A month or weekday with no year is the latest one."""
    reading = _read(query, today, -1)
    if reading is None:
        return None
    mentions = reading.mentions
    try:
        if len(mentions) > 1 and (joined := _range(reading, mentions[0], mentions[1])):
            return joined
        return _with_lead(reading, next((mention for mention in mentions if mention.absolute), mentions[0]))
    except ValueError, OverflowError:
        return None


def event_date(text: str, said_on: date | None) -> date | None:
    """Return the day on which the thing told of happened or will happen, counting from the day it was said.

    "Last week" gives the day a week earlier, and a named month its first day. A season or a year is too wide to stand
    for a day, and a bound ("since May") or a habit ("every Friday") is no event.
    """
    reading = _read(text, said_on or _ANY_DAY, 1)
    if reading is None:
        return None
    for mention in reading.mentions:
        if mention.period.last - mention.period.first > _LONGEST_EVENT or reading.lead(mention):
            continue
        if mention.absolute or (said_on and not (mention.repeats and reading.recurring)):
            return mention.day
    return None


def has_time_phrase(text: str) -> bool:
    """Tell whether the text says when something happened, however vaguely."""
    sure, unsure, before = _time_words()
    words = _quick_words(text)
    if not sure.isdisjoint(words):
        return True
    if unsure.isdisjoint(words):
        return False
    padded = [b"", *words, b""]
    return any(
        padded[index] in before or padded[index + 2][:1].isdigit() for index, word in enumerate(words) if word in unsure
    )
