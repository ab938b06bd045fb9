"""Removing real HTML while leaving code, generics and comparisons alone.

An HTML parser cannot do this: it takes `List<String>` for a tag. So a tag must prove itself, by being closed, by
having attributes with values, or by being an element that is never closed.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass

from recallery.intake.scan import Span


def _names(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_LINE = _names(
    "address article aside blockquote body br caption center dd details dialog div dl dt fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html legend li main menu nav ol optgroup option p pre "
    "section summary table tbody tfoot thead title tr ul"
)
_WORD = _names("audio button canvas embed iframe img input label object select svg td textarea th video")
_JOINED = _names(
    "a abbr area b base bdi bdo big circle cite code col colgroup data del dfn em font g i ins kbd link map mark "
    "marquee meta meter noscript output param path picture progress q rect rp rt ruby s samp script small source "
    "span strike strong style sub sup template time track tt u var wbr"
)
_ELEMENTS = _LINE | _WORD | _JOINED
_ALONE = _names("br hr wbr")
_OPTIONAL_END = _names("body dd dt head html li option p tbody td tfoot th thead tr")
_NOT_TEXT = _names("script style")

_TAG = re.compile(
    r"""<(?P<closes>/)?(?P<name>[A-Za-z][A-Za-z0-9:-]*+)
        (?P<attributes>(?:[\s/]++[A-Za-z_:@][\w:.@-]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s"'<>`{]++))?+){0,64}+)
        \s*+/?>
      | <(?:!(?i:doctype\ html)[^<>]*+>|(?P<comment>!--))""",
    re.VERBOSE,
)
_TICKS = re.compile(r"^[ \t]*+(?P<fence>`{3,}+(?=[^`\n]*+$)|~{3,}+)|`++|\n[ \t\r]*+(?=\n)", re.MULTILINE)
# Not all of `html.unescape`, which would read the `&copy` in `?a=1&copy=2`.
_ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});")


@dataclass(frozen=True, slots=True)
class _Tag:
    start: int
    end: int
    name: str  # Empty for a comment or doctype.
    closes: bool = False
    has_values: bool = False


def strip_markup(text: str) -> str:
    """The text without its HTML, or the very same text if it holds none."""
    if not (tags := _markup(text)):
        return text
    plain = _without(text, tags)
    # What was escaped (`&lt;b&gt;`) was meant to be seen. Marked as code, it survives being cleaned again.
    if shown := _markup(plain):
        start, end = shown[0].start, shown[-1].end
        ticks = "`" * (1 + max(map(len, re.findall("`+", plain)), default=0))
        quoted = f"{plain[:start]}{ticks}{plain[start:end]}{ticks}{plain[end:]}"
        return plain.replace("<", "&lt;") if _markup(quoted) else quoted
    return plain


def _markup(text: str) -> list[_Tag]:
    if "<" not in text or not _TAG.search(text):
        return []
    tags = _outside_xml(list(_tags(text)))
    paired = {tag.name for tag in tags if tag.closes} & {tag.name for tag in tags if not tag.closes}

    def proven(tag: _Tag) -> bool:
        known = tag.name in _ELEMENTS
        return not tag.name or (known and (tag.name in paired or tag.name in _ALONE or tag.has_values))

    def plausible(tag: _Tag) -> bool:
        if tag.name in _ELEMENTS:
            return tag.closes or tag.name in _OPTIONAL_END
        return tag.name in paired and _is_custom(tag.name)

    return [tag for tag in tags if proven(tag) or plausible(tag)] if any(map(proven, tags)) else []


def _is_custom(name: str) -> bool:
    return "-" in name or ":" in name


def _tags(text: str) -> Iterator[_Tag]:
    """Everything shaped like a tag, outside code. A comment, script or style sheet is one tag with its content."""
    masked, position = _mask_code(text), 0
    unclosed: set[str] = set()  # Looking again for an end that is not there would be quadratic.
    while match := _TAG.search(masked, position):
        position, written = match.end(), match["name"] or ""
        # `<Button>` is a component or a type argument, `<button>` and `<BUTTON>` are HTML.
        is_type = len(written) > 1 and written.istitle() and written[1].isalpha() and written.lower() not in _NOT_TEXT
        name = written if is_type else written.lower()
        if match["comment"] or (name in _NOT_TEXT and not match["closes"]):
            ending = rf"(?i)</{name}\s*+>" if name else "-->"
            if ending not in unclosed and (end := re.compile(ending).search(text, position)):
                position = end.end()
                yield _Tag(match.start(), position, "")
                continue
            unclosed.add(ending)
        if not match["comment"]:
            yield _Tag(match.start(), position, name, bool(match["closes"]), "=" in (match["attributes"] or ""))


def _outside_xml(tags: list[_Tag]) -> list[_Tag]:
    """Leave out what an element foreign to HTML encloses: the `<title>` of a `<book>` is data."""
    kept: list[_Tag] = []
    opened: dict[str, int] = {}
    for tag in tags:
        if not tag.name or tag.name in _ELEMENTS or _is_custom(tag.name):
            kept.append(tag)
        elif not tag.closes:
            opened[tag.name] = tag.start
        elif (start := opened.pop(tag.name, None)) is not None:
            while kept and kept[-1].start > start:
                kept.pop()
    return kept


def _without(text: str, tags: list[_Tag]) -> str:
    masked = _mask_code(text)
    pieces: list[str] = []
    position, gap = 0, ""
    for tag in [*tags, _Tag(len(text), len(text), "")]:
        piece = _decode(text[position : tag.start], masked[position : tag.start])
        if piece.strip():
            if gap:
                while pieces and not pieces[-1].strip():
                    pieces.pop()
                pieces[-1:] = [last.rstrip() + gap for last in pieces[-1:]]
            pieces.append(piece.lstrip() if gap else piece)
            gap = ""
        elif not gap:
            pieces.append(piece)
        gap = "\n" if tag.name in _LINE else gap or (" " if tag.name in _WORD else "")
        position = tag.end
    return "".join(pieces).strip()


def _decode(piece: str, masked: str) -> str:
    def character(match: re.Match[str]) -> str:
        in_code = masked[match.start()] != "&"
        return match[0] if in_code else html.unescape(match[0]).replace("\u00a0", " ")

    return _ENTITY.sub(character, piece) if "&" in piece else piece


def _mask_code(text: str) -> str:
    """The text with the `<` and `&` of Markdown code blanked out, at the same offsets."""
    if "`" not in text and "~~~" not in text:
        return text
    pieces, position = [], 0
    for start, end in _code_spans(text):
        pieces += [text[position:start], text[start:end].replace("<", "_").replace("&", "_")]
        position = end
    return "".join([*pieces, text[position:]])


def _code_spans(text: str) -> Iterator[Span]:
    runs: list[re.Match[str]] = []
    fence = None
    for mark in _TICKS.finditer(text):
        if fence:
            if mark[0].lstrip().startswith(fence["fence"]):
                yield fence.start(), mark.end()
                fence = None
        elif mark["fence"] or mark[0][0] == "\n":
            yield from _inline_spans(runs)
            runs, fence = [], mark if mark["fence"] else None
        else:
            runs.append(mark)
    yield from _inline_spans(runs)
    if fence:
        yield fence.start(), len(text)


def _inline_spans(runs: list[re.Match[str]]) -> Iterator[Span]:
    """Within a paragraph, a run of backticks is closed by the next run of the same length."""
    last = {run[0]: run for run in runs}
    opening = None
    for run in runs:
        if opening is None:
            opening = None if last[run[0]] is run else run
        elif run[0] == opening[0]:
            yield opening.start(), run.end()
            opening = None
