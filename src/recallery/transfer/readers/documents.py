"""Streaming the records of a JSON or JSON Lines file, with the place of whatever goes wrong."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any

import ijson

from recallery.checks import MAX_VALUES, json_size
from recallery.errors import InvalidValue, TooLarge
from recallery.transfer.readers.files import File

type Record = dict[str, Any]

CHUNK = 64 * 1024
# Enough for any export's preamble, and little enough that a folder of unrelated JSON is passed over quickly.
MAX_EVENTS_TO_RECOGNISE = 50_000
# Records stand at the top, in a list, or in a list under one of these keys.
_PLACES = re.compile(r"(?i)|item|(?:results|memories|items|data|conversations|entities|relations)\.item")
# Exports hold halves of surrogate pairs where a text was cut inside an emoji. ijson fails on some and garbles others.
_HIGH, _LOW = r"\\u[dD][89abAB][0-9a-fA-F]{2}", r"\\u[dD][c-fC-F][0-9a-fA-F]{2}"
_MAY_BE_HALF = re.compile(rf"\\u[dD](?:[89abAB]..(?!{_LOW})|[c-fC-F]..(?<!{_HIGH}{_LOW}))")
_ESCAPE = re.compile(rf"(\\\\|{_HIGH}{_LOW})|{_HIGH}|{_LOW}")


@dataclass(frozen=True, slots=True)
class Document:
    file: File
    prefix: str = ""
    """Where its records are, as ijson spells it."""
    longest_line: int = -1
    """In characters. By default there is no limit."""

    def convert[T](self, noun: str, convert: Callable[[Record], Iterable[T]], *, progress: bool = True) -> Iterator[T]:
        """Convert each record. An `InvalidValue` from `convert` is raised again with the record's place."""
        for number, record in self.records(progress=progress):
            with self.place(number, noun):
                yield from convert(record)

    @contextmanager
    def place(self, number: int, noun: str = "entry") -> Iterator[None]:
        try:
            yield
        except InvalidValue as error:
            raise InvalidValue(f"{self.file.name}, {'line' if self.is_lines() else noun} {number}: {error}") from None

    def records(self, *, progress: bool = True) -> Iterator[tuple[int, Record]]:
        """Each record with its line, or else with its position in the list."""
        if self.is_lines():
            for number, line in self.lines(progress=progress):
                yield number, self.parse(number, line)
            return
        values = _parsed(self.file, lambda sink: ijson.items_coro(sink, self.prefix, multiple_values=True), progress)
        for number, value in enumerate(values, 1):
            yield number, self._record(value, f"entry {number}")

    def is_lines(self) -> bool:
        if self.prefix:
            return False
        first, ended, _ = self.file.head(CHUNK).lstrip().partition("\n")
        return not ended or first.rstrip().endswith("}")

    def lines(self, *, progress: bool = True) -> Iterator[tuple[int, str]]:
        limit = self.longest_line
        for number, line in enumerate(self.file.chunks(lambda text: text.readline(limit), progress=progress), 1):
            if len(line) == limit:
                raise TooLarge(f"{self.file.name}, line {number}: a line must be under {limit:,} characters")
            if MAX_VALUES < len(line) < limit:
                json_size(line.encode(errors="replace"), f"{self.file.name}, line {number}: a line")
            if not line.isspace():
                yield number, line

    def parse(self, number: int, line: str) -> Record:
        self.file.check(line, number)
        try:
            # Files that were joined keep their byte-order marks.
            value = json.loads(line.removeprefix("\ufeff"))
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg}, column {error.pos + 1}" if isinstance(error, json.JSONDecodeError) else "too large"
            raise InvalidValue(f"{self.file.name}, line {number}: not valid JSON ({cause})") from None
        return self._record(value, f"line {number}")

    def _record(self, value: object, place: str) -> Record:
        if not isinstance(value, dict):
            raise InvalidValue(f"{self.file.name}, {place}: expected a JSON object")
        return value


def first_records(file: File) -> Iterator[tuple[str, Record]]:
    """Outlines of the first records, each with its prefix: plain values as they are, lists and objects empty.

    An outline is also yielded as it reaches a list or an object, which may be too large to wait for.
    """
    outlines: dict[str, Record] = {}
    key, owner = "", None
    events = _parsed(file, lambda sink: ijson.parse_coro(sink, multiple_values=True), glance=True)
    for prefix, event, value in islice(events, MAX_EVENTS_TO_RECOGNISE):
        if owner is not None:
            outlines[owner][key] = {} if event == "start_map" else [] if event == "start_array" else value
            if event.startswith("start"):
                yield owner, outlines[owner]
            owner = None
        elif event == "start_map" and _PLACES.fullmatch(prefix):
            outlines[prefix] = {}
        elif event == "map_key" and prefix in outlines:
            key, owner = value, prefix
        elif event == "end_map" and prefix in outlines:
            yield prefix, outlines.pop(prefix)
        elif len(prefix) > 1000:
            return


def _parsed(file: File, start: Callable[[Any], Any], progress: bool = False, glance: bool = False) -> Iterator[Any]:
    """What an ijson parser produces from a file, up to the first error. A glance leaves bad bytes to the reader."""
    results = ijson.sendable_list()
    parser = start(results)
    line = 1
    try:
        for chunk in file.chunks(lambda text: _whole_escapes(text, 4096 if glance else CHUNK), progress=progress):
            if not glance:
                file.check(chunk, line)
            parser.send(_encode(chunk))
            line += chunk.count("\n")
            yield from results
            results.clear()
        parser.close()
    except ijson.JSONError:
        yield from results
        raise _syntax_error(file) from None
    yield from results


def _syntax_error(file: File) -> InvalidValue:
    """ijson does not say where it failed, so the file is fed to it again, a line at a time."""
    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, multiple_values=True)
    line, column = 1, 0
    for chunk in file.chunks(lambda text: _whole_escapes(text, CHUNK), progress=False):
        for piece in re.findall(r"[^\n]*\n|[^\n]+", chunk):
            try:
                parser.send(_encode(piece))
            except ijson.JSONError as error:
                message = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
                place = f"line {line}, after column {column:,}" if column > CHUNK else f"line {line}"
                return InvalidValue(f"{file.name}, {place}: not valid JSON ({message.splitlines()[0].rstrip('.')})")
            events.clear()
            line, column = (line + 1, 0) if piece.endswith("\n") else (line, column + len(piece))
    return InvalidValue(f"{file.name}, line {line}: the JSON stops short; the file is cut off or incomplete")


def _whole_escapes(text: IO[str], size: int) -> str:
    """A chunk that does not end inside an escape or between the halves of a pair."""
    pieces = [text.read(size)]
    while "\\" in pieces[-1][-12:]:
        pieces.append(text.read(256))
    return "".join(pieces)


def _encode(chunk: str) -> bytes:
    if _MAY_BE_HALF.search(chunk):
        chunk = _ESCAPE.sub(lambda escape: escape[1] or "\ufffd", chunk)
    return chunk.encode(errors="replace")
