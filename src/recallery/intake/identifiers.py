"""Numbers that carry a checksum: IBANs, payment cards and PESEL."""

import re
from collections.abc import Iterable
from functools import cache

from recallery.intake.cues import ALONE_AFTER, ALONE_BEFORE, is_reference
from recallery.intake.scan import ALNUM, Span, Text

_IBAN = re.compile(
    rf"(?<![{ALNUM}])(?:(?P<country>[A-Za-z]{{2}}) ?\d\d(?:[ -]?[A-Za-z0-9]){{11,30}}"
    rf"|{ALONE_BEFORE}\d\d(?: ?\d{{4}}){{6}}{ALONE_AFTER})",  # In Poland the country is left out.
    re.ASCII,
)
_CARD = re.compile(
    rf"(?=[2-6]){ALONE_BEFORE}(?:\d{{13,19}}|\d{{4}}(?P<gap>[ .-]|  | - )"
    rf"(?:\d{{6}}(?P=gap)\d{{4,5}}|\d{{4}}(?P=gap)\d{{4}}(?P=gap)\d{{4}}(?P<more>(?P=gap)\d{{3}}\b)?))"
    rf"(?![{ALNUM}]|\.\d|[_-][{ALNUM}])",
    re.ASCII,
)
# Luhn alone passes one number in ten, so the number must also fit a card scheme's prefix and length.
_SCHEME = re.compile(
    r"4\d{12}(?:\d{3}){0,2}|(?:5[1-5]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12,14}|(?:35|5[06-8]|6\d)\d{14}(?:\d{3})?"
)
_PESEL = re.compile(
    rf"(?=\d{{11}})(?:{ALONE_BEFORE}|(?<=(?i:pesel))|(?<=(?i:pesel)[#-]))\d{{11}}(?![{ALNUM}]|\.\d|-\w)"
)
_CALLED_PESEL = re.compile(r"pesel\w*(?:\W+[a-z]+){0,2}\W*\Z")


def find_ibans(text: Text) -> Iterable[Span]:
    return text.find(_IBAN, _iban_end) if text.digits >= 8 else ()


def find_cards(text: Text) -> Iterable[Span]:
    return text.find(_CARD, _card_end) if text.digits >= 13 else ()


def find_pesels(text: Text) -> Iterable[Span]:
    return text.find(_PESEL, _pesel_end) if text.digits >= 11 else ()


def _iban_end(text: Text, match: re.Match[str]) -> int | None:
    country = "" if match["country"] else "PL"
    if not (length := _iban_length(country or match["country"].upper())):
        return None
    # The pattern may have run on into the next word: the country says where the number ends.
    offsets = [offset for offset, character in enumerate(match[0], 1) if character not in " -"]
    if len(offsets) < (length := length - len(country)):
        return None
    end = match.start() + offsets[length - 1]
    if re.match("[A-Za-z0-9]", text.plain[end : end + 1]) or (country and is_reference(text, match.start())):
        return None
    from stdnum import iban

    return end if iban.is_valid(country + text.plain[match.start() : end], check_country=False) else None


@cache
def _iban_length(country: str) -> int:
    from stdnum import numdb

    layout = numdb.get("iban").info(country)[0][1].get("bban")
    return 4 + sum(map(int, re.findall(r"\d+", layout))) if layout else 0


def _card_end(text: Text, match: re.Match[str]) -> int | None:
    # Three more digits are the end of a long number, or the security code.
    for end in (match.end(), match.start("more")) if match["more"] else (match.end(),):
        digits = re.sub(r"\D", "", text.plain[match.start() : end])
        if _SCHEME.fullmatch(digits):
            from stdnum import luhn

            if luhn.is_valid(digits) and not is_reference(text, match.start()):
                return end
    return None


def _pesel_end(text: Text, match: re.Match[str]) -> int | None:
    from stdnum.pl import pesel

    if _CALLED_PESEL.search(text.before(match.start())):
        return match.end()
    is_dialled = text.plain[match.start() - 1 : match.start()] == "+"
    return (
        match.end() if not is_dialled and pesel.is_valid(match[0]) and not is_reference(text, match.start()) else None
    )
