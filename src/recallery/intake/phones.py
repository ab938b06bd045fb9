"""Phone numbers: with a country code, grouped as only phones are, or introduced as one."""

import re
from collections.abc import Iterable
from functools import cache

from recallery.intake.cues import ALONE_AFTER, is_amount, is_called_phone, is_reference
from recallery.intake.scan import ALNUM, Span, Text

MAX_DIGITS = 15

_CANDIDATE = re.compile(
    rf"""(?=[+(\d])(?<![\d_\#+])(?<!\d[.:])(?<!\b\d[,/])(?<!\b\d\d[,/])(?:(?<![{ALNUM}])(?<![{ALNUM}]-)|(?=\+)|(?<=(?i:tel|fon|one)))
         (?=(?:[ ().+/-]{{0,3}}+\d){{7}})
         (?:\(?\+\ ?|\()?\d{{1,15}}+(?:(?:\ -\ |\)?[ ./-]?\(|\)[ .-]?|[ ./-])\d{{1,12}}+){{0,7}}""",
    re.ASCII | re.VERBOSE,
)
_GROUP = re.compile(r"\d+")
_ENDS = re.compile(rf"{ALONE_AFTER}|(?=(?:x|ext)\.? ?\d|,\+?\d{{3}}(?:[ -]|\d))")
_GROUPED = re.compile(
    r"""(?:1[ .-]?)?\(\d{3}\)[ .-]?\d{3}[ .-]?\d{4}                  # North America
      | (?:1[ .-])?\d{3}(?P<gap>[.-])\d{3}(?P=gap)\d{4} | (?:1\ )?[2-9]\d\d\ \d{3}[ -]\d{4}
      | \d{3}-\d{3}-\d{3} | [4-9]\d\d\ \d{3}\ (?!000)\d{3}           # Poland, Portugal, Spain
      | (?:\(\d{2,3}\)\ ?|\d{2,3}[ -])\d{3}[ -]\d\d[ -]\d\d | [4-8]\d\d(?:[ -]\d\d){3}
      | \(0?\d\d\)\ ?(?:9\ ?)?\d{4}[ -]?\d{4} | \d\d\ 9\d{4}-\d{4}   # Brazil
      | 1[3-9]\d[ -]\d{4}[ -]\d{4}                                   # China
      | 0[1-9](?P<pair>[ .-])\d\d(?:(?P=pair)\d\d){3}                # France
    """,
    re.VERBOSE,
)
# Most other countries dial a zero, an area code and one to three groups.
_TRUNK = re.compile(r"(?!\d\d[/-](?:19|20)\d\d )(?:\(0[1-9]\d{0,3}\) ?|0[1-9]\d{0,3}[ /-])\d{3,8}(?:[ -]\d{2,5}){0,2}")
_EXIT_CODE = re.compile(r"00 ?[1-9]\d{0,2}[ (-]")
_OTHER_NUMBER = re.compile(
    r"""(?:(?:19|20)\d\d[./-]\d\d?[./-]\d\d? | \d\d?[./-]\d\d?[./-](?:19|20)?\d\d(?![.-]\d))(?!\d)  # A date
      | (?:19|20)\d\d\ ?[/-]\ ?(?:19|20)\d\d$ | (?:19|20)\d\d(?:0\d|1[0-2])[0-3]\d$
      | \d{1,3}(?:\.\d{1,3}){3}(?!\.?\d) | \d+\.\d+$ | \d\d?\.\d\d\ ?-\ ?\d\d?\.\d\d$ | [\d .]*000[ .]?000$
    """,
    re.VERBOSE,
)
_MORE_GROUPS_BEFORE = re.compile(r"(?<![\d:./-])\d+ \Z")
_MORE_GROUPS_AFTER = re.compile(r" \d{3}")


def find_phones(text: Text) -> Iterable[Span]:
    return text.find(_CANDIDATE, _phone_end) if text.digits >= 7 else ()


def _phone_end(text: Text, match: re.Match[str]) -> int | None:
    start, written = match.start(), match[0]
    if written.count("(") > written.count(")") + 1:
        return None
    # Other numbers may follow the phone, so each run of leading groups is a reading, the longest first.
    readings, digits = [], ""
    for group in _GROUP.finditer(written):
        digits += group[0]
        if 7 <= len(digits) <= MAX_DIGITS + 2 and _ENDS.match(text.plain, start + group.end()):
            readings.append((written[: group.end()], digits))
    if not readings:
        return None
    readings.reverse()
    number = next(
        filter(None, (read(text, start, readings) for read in (_international, _national, _introduced))), None
    )
    if not number or is_amount(text, start, start + len(number)):
        return None
    if "+" not in number and is_reference(text, start):
        return None
    return start + len(number) if number.count("(") == number.count(")") else None


def _international(text: Text, start: int, readings: list[tuple[str, str]]) -> str | None:
    possible = []
    for number, digits in readings:
        if number.startswith(("+", "(+")) or (_EXIT_CODE.match(number) and not _follows_group(text, start)):
            digits = digits.removeprefix("00")
            digits = digits if "(0)" not in number else re.sub(r"\D", "", number.replace("(0)", "")).removeprefix("00")
            # Ten digits after a plus are meant as a phone even if one was dropped or the country is made up.
            is_long = len(readings) == 1 and 10 <= len(digits) <= MAX_DIGITS and not digits.startswith("0")
            if (is_long or _has_possible_length(digits)) and not re.fullmatch(
                r"\+\d+\.\d{1,8}|.*000[ .]?000|\+\d{4} \d{4}", number
            ):
                possible.append((number, digits))
    if len(possible) > 1:
        import phonenumbers

        for number, digits in possible:
            if phonenumbers.is_valid_number(phonenumbers.parse(f"+{digits}")):
                return number
    return possible[0][0] if possible else None


def _has_possible_length(digits: str) -> bool:
    return any(len(digits[size:].removeprefix("0")) in _national_lengths(digits[:size]) for size in (1, 2, 3))


@cache
def _national_lengths(country_code: str) -> frozenset[int]:
    import phonenumbers

    code = int(country_code)
    if country_code.startswith("0") or code not in phonenumbers.COUNTRY_CODE_TO_REGION_CODE:
        return frozenset()
    region = phonenumbers.region_code_for_country_code(code)
    plan = phonenumbers.PhoneMetadata.metadata_for_region_or_calling_code(code, region)
    if not plan or not plan.general_desc:
        return frozenset()
    lengths = (*plan.general_desc.possible_length, *plan.general_desc.possible_length_local_only)
    return frozenset(length for length in lengths if length >= 7)


def _national(text: Text, start: int, readings: list[tuple[str, str]]) -> str | None:
    for number, digits in readings:
        if _GROUPED.fullmatch(number) or (10 <= len(digits) <= 12 and _TRUNK.fullmatch(number)):
            # Groups that are only set off by spaces may be a piece of a table row or of a longer number.
            in_series = number.replace(" ", "").isdigit() and (
                _follows_group(text, start) or _MORE_GROUPS_AFTER.match(text.plain, start + len(number))
            )
            if not in_series:
                return number
    return None


def _follows_group(text: Text, start: int) -> bool:
    return bool(_MORE_GROUPS_BEFORE.search(text.plain, max(0, start - 8), start))


def _introduced(text: Text, start: int, readings: list[tuple[str, str]]) -> str | None:
    if text.plain[start - 1 : start] == " " and text.plain[start - 2 : start - 1].isdigit():
        return None
    number, digits = readings[0]
    if len(digits) > MAX_DIGITS or _OTHER_NUMBER.match(number):
        return None
    return number if is_called_phone(text, start) else None
