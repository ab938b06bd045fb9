"""Names that the rules know without being told: places, products, companies and given names."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from recallery.language import wordlists


@dataclass(frozen=True, slots=True)
class Known:
    """A named thing. Things of one `sort`, such as two editors or two cities, are alternatives to each other."""

    name: str
    type: str
    sort: str = ""
    country: str = ""


def _spelled(entry: str) -> list[str]:
    return entry.replace("_", " ").split("/")


def _listings(lists: dict[str, Any]) -> Iterator[tuple[str, str, str, str]]:
    for table, entity_type in (("technology", "TECHNOLOGY"), ("organizations", "ORGANIZATION")):
        for sort, listing in lists.get(table, {}).items():
            yield listing, entity_type, sort, ""
    for country, listing in lists["cities"].items():
        yield country, "PLACE", "country", _spelled(country)[0]
        yield listing, "PLACE", "city", _spelled(country)[0]
    for country, listing in lists["regions"].items():
        yield listing, "PLACE", "region", _spelled(country)[0]
    yield lists["given"], "PERSON", "", ""


def known_names() -> Iterator[tuple[str, Known, bool]]:
    """Yield each spelling, what it names, and whether it is an ordinary word unless it has a capital."""
    for lists in wordlists.load("names").values():
        for listing, entity_type, sort, country in _listings(lists):
            for entry in listing.split():
                spellings = _spelled(entry)
                known = Known(spellings[0].rstrip("*"), entity_type, sort, country)
                for spelling in spellings:
                    yield spelling.rstrip("*"), known, spelling.endswith("*")
