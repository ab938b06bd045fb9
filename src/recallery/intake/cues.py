"""What the words around a number say about it."""

import re

from recallery.intake.scan import ALNUM, Text, fold, one_of

# A number stands alone when it is not part of a word, a decimal, a path or a longer identifier.
ALONE_BEFORE = rf"(?<![{ALNUM}_#])(?<!\d[.:/])(?<![{ALNUM}]-)"
ALONE_AFTER = rf"(?![{ALNUM}]|[.,:]\d|[_-][{ALNUM}])"

_GAP = r"[\s:=#.,*\"'()-]"
_FILLERS = rf"(?:{_GAP}+{one_of('fillers')}){{0,4}}{_GAP}*\Z"
_REFERENCE = re.compile(rf"\b{one_of('references')}{_FILLERS}|://\S*[/=]\Z")
_PHONE = re.compile(
    rf"\b{one_of('phone_cues')}(?:{_FILLERS}|(?:{_GAP}+[a-z']+){{0,5}}(?: {one_of('links')}\b|:){_GAP}*\Z)"
)
_UNIT = re.compile(rf" ?{one_of('units')}(?![a-z])")
_CURRENCY_SIGNS = ("$", "€", "£", "¥", "₹")


def is_reference(text: Text, start: int) -> bool:
    """Whether the number is introduced as an order, an invoice, a version or the like, or is part of a URL."""
    return bool(_REFERENCE.search(text.before(start)))


def is_called_phone(text: Text, start: int) -> bool:
    return bool(_PHONE.search(text.before(start)))


def is_amount(text: Text, start: int, end: int) -> bool:
    after = text.plain[end : end + 14]
    return (
        text.plain[max(0, start - 2) : start].rstrip().endswith(_CURRENCY_SIGNS)
        or (after[:2].lstrip().startswith(_CURRENCY_SIGNS) and not after[2:3].isdigit())
        or bool(_UNIT.match(fold(after)))
    )
