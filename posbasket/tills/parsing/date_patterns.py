"""Locates the fields of a date and a time within a cell.

A pattern is a cell with each digit replaced by 0, such as "00/00/0000 0:00 PM". The thousands of distinct timestamps
in a file reduce to a few patterns, so each pattern is analysed only once.
"""

import re
from dataclasses import dataclass, replace
from functools import cache

from posbasket.tills.detection.header_terms import make_header_key

type Span = tuple[int, int]  # (start, end) of a run of digits, as offsets into the UTF-8 bytes of the cell
EMPTY_SPAN = (0, 0)

_MAX_PATTERN_LENGTH = 80
_LOCALES: tuple[str, ...] = ("de", "de_AT", "fr", "es", "pt", "it", "nl", "sv", "da", "nb", "fi", "pl", "cs")
_LOCALES += ("hu", "ro", "el", "tr", "id", "ru")
_ENGLISH_MONTH_NAMES = "january february march april may june july august september october november december"
_ENGLISH_MONTHS = {
    name[:length]: month for month, name in enumerate(_ENGLISH_MONTH_NAMES.split(), 1) for length in (3, 4, 9)
}
_MERIDIEM = r"[ap]\.? ?m\b\.?|午[前後]|오[전후]"
_TIME_SUFFIX = rf"(?: ?(?P<meridiem>{_MERIDIEM}))?(?: ?(?:z|utc|gmt)? ?(?:[-+]0?0(?::?00)?)?)"
_SECONDS = r"(?P<second>00)(?:[.,]0+)?"
_DELIMITED_TIME = re.compile(
    rf"(?:(?P<leading_meridiem>{_MERIDIEM}) ?)?"
    rf"(?<!0)(?P<hour>00?)(?::| ?h ?|時)(?P<minute>00)(?:[:分]{_SECONDS})?(?!0){_TIME_SUFFIX}",
    re.IGNORECASE,
)
# Digits without a colon are a time only in a time column, or after a complete date.
_COMPACT_TIME = rf"(?P<hour>00??)(?:\.?(?P<minute>00)(?:\.?{_SECONDS})?)?{_TIME_SUFFIX}(?: ?uhr| ?h)?"
_COMPACT_TIME_ONLY = re.compile(_COMPACT_TIME, re.IGNORECASE)
_COMPACT_TIME_AFTER_DATE = re.compile(
    rf"(?:0{{8}}[T _]?|0+[-./]0+[-./]0+[T ,_]+(?:klo?\.? )?)(?P<time>{_COMPACT_TIME})", re.IGNORECASE
)
_SERIAL_DATE = re.compile(r"0{5}(?:[.,]0+)?")
_DAY_FRACTION = re.compile(r"0[.,]0{3,}")


@dataclass(frozen=True)
class DateTimeFormat:
    """The location of each field in the cells of one pattern. An absent field is EMPTY_SPAN."""

    year: Span = EMPTY_SPAN
    month: Span = EMPTY_SPAN
    day: Span = EMPTY_SPAN
    named_month: int = 0  # 1 to 12 if the pattern contains a month's name
    is_ambiguous: bool = False  # `day` and `month` may be swapped
    hour: Span = EMPTY_SPAN
    minute: Span = EMPTY_SPAN
    second: Span = EMPTY_SPAN
    meridiem: str = ""  # "am" or "pm"
    serial_unit: str = ""  # if the cell is one number: spreadsheet "days", or Unix "seconds" or "milliseconds"


def infer_date_format(pattern: str) -> DateTimeFormat | None:
    """Return the format of `pattern` as a date with an optional time, or None if it is not one."""
    if len(pattern) > _MAX_PATTERN_LENGTH:
        return None
    if _SERIAL_DATE.fullmatch(pattern):
        return DateTimeFormat(serial_unit="days")
    if pattern in ("0" * 10, "0" * 13):
        return DateTimeFormat(serial_unit="seconds" if len(pattern) == 10 else "milliseconds")
    time_format, date_part = DateTimeFormat(), pattern
    if match := _DELIMITED_TIME.search(pattern):
        time_format, date_part = _build_time_format(match), _replace_with_spaces(pattern, *match.span())
    elif match := _COMPACT_TIME_AFTER_DATE.fullmatch(pattern):
        time_format, date_part = _build_time_format(match), _replace_with_spaces(pattern, *match.span("time"))
    spans = [digits.span() for digits in re.finditer(b"0+", date_part.encode())]
    lengths = [end - start for start, end in spans]
    if lengths == [8]:
        start = spans[0][0]
        return replace(time_format, year=(start, start + 4), month=(start + 4, start + 6), day=(start + 6, start + 8))
    if len(lengths) == 3 and lengths[0] == 4 and max(lengths[1:]) <= 2:
        return replace(time_format, year=spans[0], month=spans[1], day=spans[2])
    if len(lengths) == 3 and lengths[2] in (2, 4) and max(lengths[:2]) <= 2:
        return replace(time_format, day=spans[0], month=spans[1], year=spans[2], is_ambiguous=True)
    if sorted(lengths) in ([1, 2], [2, 2], [1, 4], [2, 4]) and (month := _find_named_month(date_part)):
        day, year = spans[::-1] if lengths[0] == 4 else spans
        return replace(time_format, day=day, year=year, named_month=month)
    return None


def infer_time_format(pattern: str) -> DateTimeFormat | None:
    """Return the format of `pattern` as a time, or else as a date, or None if it is neither."""
    if len(pattern) > _MAX_PATTERN_LENGTH:
        return None
    if _DAY_FRACTION.fullmatch(pattern):
        return DateTimeFormat(serial_unit="days")
    if _SERIAL_DATE.fullmatch(pattern) and len(pattern) > 7:
        return infer_date_format(pattern)
    match = _DELIMITED_TIME.search(pattern) or _COMPACT_TIME_ONLY.fullmatch(pattern)
    return _build_time_format(match) if match else infer_date_format(pattern)


def _build_time_format(match: re.Match[str]) -> DateTimeFormat:
    def get_byte_span(group: str) -> Span:
        start = len(match.string[: match.start(group)].encode())
        return (start, start + len(match[group])) if match[group] else EMPTY_SPAN

    marker = (match["meridiem"] or match.groupdict().get("leading_meridiem") or "").lower()
    meridiem = marker and ("pm" if marker[0] == "p" or marker[-1] in "後후" else "am")
    return DateTimeFormat(
        hour=get_byte_span("hour"), minute=get_byte_span("minute"), second=get_byte_span("second"), meridiem=meridiem
    )


def _replace_with_spaces(pattern: str, start: int, end: int) -> str:
    """Replace `pattern[start:end]` with one space per UTF-8 byte, which preserves the byte offsets after it."""
    return pattern[:start] + " " * len(pattern[start:end].encode()) + pattern[end:]


def _find_named_month(text: str) -> int:
    """Return the number (1 to 12) of the month that `text` names, or 0."""
    # Search backwards, because a weekday comes first and can match a month: "mar" is Tuesday in Spanish.
    for word in map(make_header_key, reversed(re.findall(r"[^\W\d]{3,}", text))):
        if month := _ENGLISH_MONTHS.get(word) or _load_localized_months().get(word):
            return month
    return 0


@cache
def _load_localized_months() -> dict[str, int]:
    """Return month numbers by normalized name, for all of _LOCALES."""
    from babel.dates import get_month_names

    months = {"mrz": 3, "fev": 2, "juil": 7}  # Excel's abbreviations
    for locale in _LOCALES:
        for width in ("wide", "abbreviated"):
            for context in ("format", "stand-alone"):
                for month, name in get_month_names(width, context, locale).items():
                    months.setdefault(make_header_key(name), month)
    return months
