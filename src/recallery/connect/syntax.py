"""The file formats of clients' settings, each of which can be changed without disturbing the rest of the file."""

import difflib
import json
import tomllib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from recallery.connect import jsonc

type Table = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Syntax:
    parse: Callable[[str], Any]
    change: Callable[[str, Sequence[str], object], str]
    """Sets the value at a path of keys. None removes it."""

    def rewrite(self, text: str, revise: Callable[[Table], Table]) -> str:
        """The text with the fewest changes that give it the revised content. Raises ValueError if that cannot be."""
        old = self.parse(text)
        if not isinstance(old, dict):
            raise ValueError("it must hold an object")
        new = revise(old)
        for path, value in _differences(old, new):
            text = self.change(text, path, value)
        # A table that TOML only implies goes with its last member.
        emptied: Table = {key: {} for key in new if new[key] == {}}
        if emptied | self.parse(text) != new:
            raise ValueError("its layout would not survive the change")
        return text


def member[T: (Table, list[Any])](table: Table, key: str, kind: type[T]) -> T:
    """A copy of the table or list under `key`, which may be missing."""
    value = table.get(key)
    if value is not None and not isinstance(value, kind):
        raise ValueError(f"{key} must be {'a list' if kind is list else 'an object'}")
    return kind(value or ())


def _differences(old: Table, new: Table, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], object]]:
    for key in new | old:
        if isinstance(old.get(key), dict) and isinstance(new.get(key), dict):
            yield from _differences(old[key], new[key], (*path, key))
        elif old.get(key) != new.get(key):
            yield (*path, key), new.get(key)


def _change_toml(text: str, path: Sequence[str], value: object) -> str:
    document = tomlkit.parse(text)
    table: Any = document
    for key in path[:-1]:
        table = table[key]
    if value is None:
        del table[path[-1]]
        return _with_comments_of(text, document.as_string())
    if isinstance(value, dict) and not isinstance(table, InlineTable):
        # At the end, a new table can neither capture later keys nor part a comment from the table below it.
        for key in reversed(path):
            value = {key: value}
        return f"{text.removesuffix('\n')}\n\n{tomlkit.dumps(value)}" if text else tomlkit.dumps(value)
    table[path[-1]] = value
    return document.as_string()


def _with_comments_of(old: str, new: str) -> str:
    """Put back the comment lines that went with a deleted table, as tomlkit counts the next table's among them."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    lines = []
    for step, start, end, new_start, new_end in difflib.SequenceMatcher(None, before, after).get_opcodes():
        lines += [line for line in before[start:end] if step != "equal" and line.lstrip().startswith("#")]
        lines += after[new_start:new_end]
    text = "".join(lines)
    return text.removesuffix("\n") if text.endswith("\n\n") else text


JSON = Syntax(lambda text: json.loads(text) if text.strip() else {}, jsonc.change)
JSON_WITH_COMMENTS = Syntax(jsonc.loads, jsonc.change)
TOML = Syntax(tomllib.loads, _change_toml)
