"""The user's own terms to redact: whole words in any case, at a cost that does not grow with the list."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from recallery.errors import InvalidValue
from recallery.intake.scan import INVISIBLE, PLACEHOLDER_OF, Span, Text, visible

# Scripts without spaces are matched character by character. A placeholder is one token, so no term matches inside it.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(
    "|".join(map(re.escape, PLACEHOLDER_OF.values()))
    + rf"|[^\W_{_UNSPACED}]++(?:[\u0300-\u036f{INVISIBLE}]++[^\W_{_UNSPACED}]*+)*+|[^\s{INVISIBLE}]"
)


class Blocklist:
    def __init__(self, terms: Iterable[str]) -> None:
        self._terms = {tuple(map(_canonical, _TOKEN.findall(term))) for term in terms} - {()}
        self._terms -= {(_canonical(placeholder),) for placeholder in PLACEHOLDER_OF.values()}
        sizes: dict[str, set[int]] = {}
        for term in self._terms:
            sizes.setdefault(term[0], set()).add(len(term))
        self._sizes = {first: sorted(found, reverse=True) for first, found in sizes.items()}

    @classmethod
    def read(cls, file: Path) -> Blocklist:
        """One term a line, with `#` comments. A missing file holds no terms."""
        try:
            lines = file.read_text(encoding="utf-8-sig").splitlines()
        except FileNotFoundError:
            lines = []
        except (OSError, UnicodeError) as error:
            raise InvalidValue(f"cannot read the blocklist {file} as UTF-8 text: {error}") from error
        return cls(re.split(r"^\s*#|\s#(?:\s|$)", line, maxsplit=1)[0] for line in lines)

    def __bool__(self) -> bool:
        return bool(self._terms)

    def find(self, text: Text) -> Iterator[Span]:
        if text.raw.isascii():
            tokens = list(map(str.lower, _TOKEN.findall(text.raw)))
        else:
            tokens = list(map(_canonical, _TOKEN.findall(text.raw)))
        if self._sizes.keys().isdisjoint(tokens):
            return
        spans = [match.span() for match in _TOKEN.finditer(text.raw)]
        resume = 0
        for first, token in enumerate(tokens):
            for size in self._sizes.get(token, ()) if first >= resume else ():
                if first + size <= len(tokens) and tuple(tokens[first : first + size]) in self._terms:
                    resume = first + size
                    yield spans[first][0], spans[resume - 1][1]
                    break


def _canonical(token: str) -> str:
    if token.isascii():
        return token.lower()
    return unicodedata.normalize("NFKC", visible(token)).casefold().replace("’", "'")
