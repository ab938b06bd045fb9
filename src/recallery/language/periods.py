"""Calendar arithmetic over spans of days."""

import calendar
from dataclasses import dataclass
from datetime import date, timedelta


@dataclass(frozen=True, slots=True)
class Period:
    """The days from `first` to `last`, both included. An open end is `date.min` or `date.max`."""

    first: date
    last: date


def days_from(first: date, count: int = 1) -> Period:
    """Return `count` days, starting with `first`."""
    return Period(first, first + timedelta(count - 1))


def months_from(year: int, month: int, count: int = 1) -> Period:
    """Return `count` whole months."""
    first = date(year, month, 1)
    return Period(first, shift(first, "month", count) - timedelta(1))


def shift(day: date, unit: str, count: int) -> date:
    """Move a day by days, weeks, weekends, months or years. A day that the new month lacks becomes its last."""
    if unit in ("month", "year"):
        year, month = divmod(day.year * 12 + day.month - 1 + count * (12 if unit == "year" else 1), 12)
        return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))
    return day + timedelta(count * (1 if unit == "day" else 7))


def containing(day: date, unit: str) -> Period:
    """Return the day, week, month or year that holds `day`, or the weekend that ends its week."""
    match unit:
        case "week":
            return days_from(day - timedelta(day.weekday()), 7)
        case "weekend":
            return days_from(day + timedelta(5 - day.weekday()), 2)
        case "month":
            return months_from(day.year, day.month)
        case "year":
            return months_from(day.year, 1, 12)
    return Period(day, day)
