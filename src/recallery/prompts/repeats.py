"""Tells when a statement adds nothing to those before it. In doubt it is new: a hidden fact is worse than a repeat."""

from collections.abc import Iterable, Iterator

from recallery.prompts.statements import Statement

# What tells "I also have a cat" from "User has a cat". Other small words, such as "to" and "from", change the meaning.
_FILLER = frozenset(
    {"a", "an", "the", "i", "my", "user", "user's", "i'm", "am", "is", "i've", "have", "has", "also", "really", "just"}
)
_PUNCTUATION = str.maketrans({"’": "'"} | dict.fromkeys(',!;"', " "))
_LONG_OPENING = 8
"""Someone who starts two sentences with the same so many words, and only goes on longer in one, says one thing."""


def gist(statement: Statement) -> tuple[object, ...]:
    """Equal for two statements that say the same in nearly the same words. The words start at index 1."""
    note = statement.note
    own = (note.speaker or "").casefold()
    filler = _FILLER | {own, f"{own}'s"} if own else _FILLER
    said = f"{statement.text} ".casefold().translate(_PUNCTUATION).replace(". ", " ").split()
    who = note.user_id, own, note.role == "assistant", note.event_date
    return who, *[word.removesuffix("s") for word in said if word not in filler]


class Told:
    """The statements of one prompt so far."""

    def __init__(self) -> None:
        self._ids: set[str] = set()
        self._by_opening: dict[tuple[object, ...], list[tuple[object, ...]]] = {}

    def add(self, statement: Statement) -> bool:
        """Note a statement, unless it is a repeat. True if it is new."""
        if statement.note.id in self._ids:
            return False
        said = gist(statement)
        alike = self._by_opening.setdefault(said[: _LONG_OPENING + 1], [])
        spoken = statement.note.role is not None
        if any(said == other[: len(said)] or (spoken and other == said[: len(other)]) for other in alike):
            return False
        alike.append(said)
        self._ids.add(statement.note.id)
        return True

    def forget(self, statement: Statement) -> None:
        """Undo `add` for a statement that found no room after all."""
        said = gist(statement)
        self._ids.remove(statement.note.id)
        self._by_opening[said[: _LONG_OPENING + 1]].remove(said)


def distinct(statements: Iterable[Statement]) -> Iterator[Statement]:
    return filter(Told().add, statements)
