"""Vectorised parsing of dates and times, for all the distinct values of a column at once."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from posbasket.core.periods import NO_DAY, NO_TIME, SECONDS_PER_DAY
from posbasket.tills.columns import ColumnBuilder, EncodedColumn, Indices, Int32Array, Mask
from posbasket.tills.parsing.date_patterns import EMPTY_SPAN, DateTimeFormat, Span, infer_date_format, infer_time_format

_MIN_YEAR, _MAX_YEAR = 1970, 2099
_BUDDHIST_ERA_OFFSET = 543
_UNIX_EPOCH_SERIAL_DAY = 25_569  # 1970-01-01 as a spreadsheet's serial date
_MAX_PATTERNS = 5_000  # weekdays, months and AM or PM give a few hundred; a column with more contains no dates
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")
_MONTH_STARTS = np.arange("1970-01", "2100-02", dtype="datetime64[M]").astype("datetime64[D]").astype(np.int32)
_MIN_SERIAL_DAY = _MONTH_STARTS[(1990 - _MIN_YEAR) * 12]  # any number parses as a serial date, so require 1990 or later


@dataclass(frozen=True)
class ParsedTimestamps:
    """Arrays with one entry per distinct value of a column, indexed by code.

    The first three give the day number (days since 1970-01-01) under each field order, or NO_DAY if it is invalid.
    """

    day_first: Int32Array
    month_first: Int32Array
    year_first: Int32Array  # a third interpretation only for dates such as 26/04/01
    has_ambiguous_format: Mask  # the format does not show which field is the day and which the month
    seconds_of_day: Int32Array  # NO_TIME where the value has no time

    @property
    def is_date(self) -> Mask:
        """The mask of the values that are valid dates in at least one order."""
        is_date: Mask = (self.day_first != NO_DAY) | (self.month_first != NO_DAY) | (self.year_first != NO_DAY)
        return is_date


def parse_dates(column: EncodedColumn) -> ParsedTimestamps:
    """Parse the distinct values of `column` as dates with optional times."""
    return _parse_timestamps(column, infer_date_format)


def parse_times(column: EncodedColumn) -> ParsedTimestamps:
    """Parse the distinct values of `column` as times. Unlike `parse_dates`, this accepts 9:15 and 0915 alone."""
    return _parse_timestamps(column, infer_time_format)


def compute_day_numbers(year: Int32Array, month: Int32Array, day: Int32Array) -> Int32Array:
    """Return days since 1970-01-01, or NO_DAY for an invalid date.

    Years from 2500 are Buddhist, as are the two-digit years 55 to 89 (2012 to 2046). Others map to 1990 to 2054.
    """
    year = np.where(year < 100, year + np.where(year < 55, 2000, np.where(year < 90, 2500, 1900)), year)
    year = np.where(year >= 2500, year - _BUDDHIST_ERA_OFFSET, year)
    is_in_range = (year >= _MIN_YEAR) & (year <= _MAX_YEAR) & (month >= 1) & (month <= 12) & (day >= 1)
    month_indices = np.where(is_in_range, (year - _MIN_YEAR) * 12 + month - 1, 0)
    days = _MONTH_STARTS[month_indices] + day - 1
    return np.where(is_in_range & (days < _MONTH_STARTS[month_indices + 1]), days, NO_DAY).astype(np.int32)


def _parse_timestamps(column: EncodedColumn, infer_format: Callable[[str], DateTimeFormat | None]) -> ParsedTimestamps:
    """Group the distinct values by digit pattern, then parse each group with the format inferred for its pattern."""
    data = unicodedata.normalize("NFKC", column.text).encode() + b"\n"
    text = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero(text == ord("\n")).astype(np.int32)
    starts = np.concatenate([np.zeros(1, np.int32), ends[:-1] + 1])
    builder = ColumnBuilder()
    builder.add_cells(data.translate(_DIGITS_TO_ZERO), starts, ends)
    patterns = builder.build_column()

    day_first, month_first, year_first = np.full((3, len(ends)), NO_DAY, np.int32)
    output = ParsedTimestamps(
        day_first, month_first, year_first, np.zeros(len(ends), np.bool_), np.full_like(ends, NO_TIME)
    )
    codes_by_pattern = np.argsort(patterns.codes, kind="stable")
    group_ends = np.cumsum(np.bincount(patterns.codes))
    for pattern_code, pattern in enumerate(patterns.values[1:_MAX_PATTERNS], 1):
        if cell_format := infer_format(pattern):
            codes = codes_by_pattern[group_ends[pattern_code - 1] : group_ends[pattern_code]]
            if cell_format.serial_unit:
                _parse_serial_numbers(output, codes, text, starts[codes], pattern, cell_format.serial_unit)
            else:
                _parse_fields(output, codes, text, starts[codes], cell_format)
    return output


def _parse_digits(text: NDArray[np.uint8], starts: Int32Array, span: Span) -> Int32Array:
    """Return the integer at `span` in each of the values that begin at `starts`; 0 for EMPTY_SPAN."""
    numbers = np.zeros(len(starts), np.int32)
    for offset in range(*span):
        numbers *= 10
        numbers += text[offset:].take(starts) & 15
    return numbers


def _parse_fields(
    output: ParsedTimestamps, codes: Indices, text: NDArray[np.uint8], starts: Int32Array, cell_format: DateTimeFormat
) -> None:
    """Fill `output` at `codes` from the values that begin at `starts` in `text`, which all have `cell_format`."""
    if cell_format.hour != EMPTY_SPAN:
        hour, minute, second = (
            _parse_digits(text, starts, span) for span in (cell_format.hour, cell_format.minute, cell_format.second)
        )
        if cell_format.meridiem:
            hour = np.where(hour <= 12, hour % 12 + (12 if cell_format.meridiem == "pm" else 0), hour)
        is_valid = (hour < 24) & (minute < 60) & (second < 60)
        codes, starts = codes[is_valid], starts[is_valid]
        output.seconds_of_day[codes] = (hour * 3600 + minute * 60 + second)[is_valid]
    if cell_format.year == EMPTY_SPAN:
        return
    year, day = _parse_digits(text, starts, cell_format.year), _parse_digits(text, starts, cell_format.day)
    month = _parse_digits(text, starts, cell_format.month) + cell_format.named_month
    output.day_first[codes] = days = compute_day_numbers(year, month, day)
    if cell_format.is_ambiguous:
        output.has_ambiguous_format[codes] = True
        output.month_first[codes] = compute_day_numbers(year, day, month)
        if cell_format.year[1] - cell_format.year[0] == 2:
            output.year_first[codes] = compute_day_numbers(day, month, year)
    else:
        output.month_first[codes] = output.year_first[codes] = days


def _parse_serial_numbers(
    output: ParsedTimestamps, codes: Indices, text: NDArray[np.uint8], starts: Int32Array, pattern: str, unit: str
) -> None:
    """Fill `output` at `codes` from values that are one number in `unit`, a `DateTimeFormat.serial_unit`."""
    integer_digits = len(pattern) - len(pattern.lstrip("0"))
    serials = np.zeros(len(codes))
    for offset in range(min(len(pattern), 16)):
        if offset != integer_digits:  # skip the decimal separator
            serials += (text[offset:].take(starts) & 15) * 10.0 ** (integer_digits - offset - (offset < integer_digits))
    if unit == "days":
        unix_seconds = (serials * SECONDS_PER_DAY + 0.5001).astype(np.int64) - _UNIX_EPOCH_SERIAL_DAY * SECONDS_PER_DAY
    else:
        unix_seconds = (serials // (1000 if unit == "milliseconds" else 1)).astype(np.int64)
    days, seconds_of_day = np.divmod(unix_seconds, SECONDS_PER_DAY)
    days = np.where((days >= _MIN_SERIAL_DAY) & (days < _MONTH_STARTS[-1]), days, NO_DAY)
    output.day_first[codes] = output.month_first[codes] = output.year_first[codes] = days
    if unit != "days" or integer_digits < len(pattern):
        output.seconds_of_day[codes] = seconds_of_day
