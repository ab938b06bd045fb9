"""What every finder shares: a text prepared for cheap checks, and the word lists of all languages."""

import re
import string
import tomllib
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache
from importlib.resources import files

type Span = tuple[int, int]

PLACEHOLDER_OF = {
    "api_key": "[SECRET]",
    "email": "[EMAIL]",
    "iban": "[IBAN]",
    "card": "[CARD]",
    "pesel": "[ID]",
    "phone": "[PHONE]",
    "blocklist": "[REDACTED]",
}

# Not `\w`: Chinese and Japanese put no space between a word and a number or an address.
ALNUM = "0-9A-Za-zÀ-ÖØ-öø-ɏ\u0300-ӿ"
INVISIBLE = "\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff"

_TOKEN_CHARACTERS = (string.ascii_letters + string.digits + "_-").encode()
_TOKEN_MASK = bytes(ord("x") if byte in _TOKEN_CHARACTERS else ord(" ") for byte in range(256))
_DIGITS = string.digits.encode()
_INVISIBLE = re.compile(f"[{INVISIBLE}]+")
_LOOKALIKE = re.compile("[\u00a0\u2007\u2009\u202f\u2010-\u2013\u2212\u3000\uff01-\uff5e]")
_KEY_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")


class Text:
    """One text in the forms that finders read. Spans are offsets into `raw` and `plain` alike."""

    __slots__ = ("digits", "folded", "label", "plain", "raw")

    def __init__(self, raw: str, label: str = "") -> None:
        self.raw = raw
        self.label = label
        self.plain = raw if raw.isascii() else _LOOKALIKE.sub(_ascii_twin, raw)
        self.folded = fold(raw)
        encoded = self.folded.encode()
        self.digits = len(encoded) - len(encoded.translate(None, _DIGITS))

    def has_token(self, length: int) -> bool:
        """Whether it holds an unbroken run of so many letters, digits, dashes and underscores."""
        return b"x" * length in self.folded.encode().translate(_TOKEN_MASK)

    def mentions(self, stems: tuple[str, ...]) -> bool:
        return any(map(self.folded.__contains__, stems))

    def before(self, position: int, width: int = 60) -> str:
        """The folded words that lead up to a position. The label counts as standing before the text."""
        if position < width and self.label:
            return fold(f"{self.label}: {self.plain[:position]}")
        return fold(self.plain[max(0, position - width) : position])

    def find(self, pattern: re.Pattern[str], judge: Callable[[Text, re.Match[str]], int | None]) -> Iterator[Span]:
        """Spans of a bounded pattern. `judge` gives the end of the value that starts at a match, or None."""
        position = 0
        while match := pattern.search(self.plain, position):
            if end := judge(self, match):
                yield match.start(), end
            position = end or match.start() + 1


def fold(text: str) -> str:
    """Lower-case ASCII: accents and invisible characters are dropped, and so are other scripts."""
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text.lower().replace("ł", "l").replace("’", "'"))
        text = text.encode("ascii", "ignore").decode()
    return text.lower()


def visible(text: str) -> str:
    return _INVISIBLE.sub("", text)


def key_words(key: str) -> str:
    """The last words of an identifier: `stripeApiKey` and `STRIPE_API_KEY` both give `stripe api key`."""
    return fold(" ".join(_KEY_WORD.findall(key[-60:])))


@cache
def words(name: str) -> tuple[str, ...]:
    """One list from the files in `words/`, for all languages together."""
    return tuple(dict.fromkeys(word for language in _languages() for word in language[name]))


def one_of(name: str) -> str:
    """A pattern for any entry of a list. Entries are themselves patterns over folded text."""
    return f"(?:{'|'.join(words(name))})"


@cache
def _languages() -> list[dict[str, list[str]]]:
    lists = sorted(files("recallery.intake").joinpath("words").iterdir(), key=str)
    return [tomllib.loads(file.read_text("utf-8")) for file in lists if file.name.endswith(".toml")]


def _ascii_twin(match: re.Match[str]) -> str:
    twin = unicodedata.normalize("NFKC", match[0])
    return twin if twin.isascii() else "-"
