"""Classifies a single column by its name and its sample rows.

Unless stated otherwise, `contains_x` is true if most non-empty cells (see `is_mostly`) are of type x.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from posbasket.core.periods import NO_DAY, NO_TIME
from posbasket.tills.columns import EncodedColumn, Mask
from posbasket.tills.detection.header_terms import find_concepts
from posbasket.tills.parsing.datetimes import parse_dates, parse_times
from posbasket.tills.parsing.numbers import detect_decimal_separator, is_null_marker, parse_number

_TRUE_MARKERS = {"x", "y", "yes", "t", "true", "ja", "oui", "si", "sí", "wahr", "vrai", "verdadero", "✓", "✔"}
_TRUE_MARKERS |= {"sì", "sim", "j", "já", "tak", "ano", "igen", "da", "да", "evet", "kyllä", "ναι", "はい", "是"}
_FALSE_MARKERS = {"n", "no", "f", "false", "nein", "non", "nee", "falsch", "faux", "falso"}
_FALSE_MARKERS |= {"não", "nao", "nej", "nei", "nie", "ne", "nem", "nu", "нет", "hayır", "ei", "όχι", "いいえ", "否"}
_FALSE_MARKERS |= {"", "-", "?", "nan", "na", "n/a"}
_MAJORITY_FRACTION = 0.6  # low, because titles, units and totals can be a large fraction of a small file


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    """What one column's name and sample rows show. Each property is computed once, on first use."""

    index: int
    name: str
    cells: EncodedColumn
    named_role: str  # the role that `name` means, or ""
    name_rank: int  # lower is more certain

    def mentions(self, *concepts: str) -> bool:
        return not find_concepts(self.name).isdisjoint(concepts)

    @property
    def distinct_count(self) -> int:
        return len(self.cells.values) - 1

    @cached_property
    def filled_fraction(self) -> float:
        return float(self.cells.filled.mean())

    @cached_property
    def is_sparse(self) -> bool:
        """Whether nearly every row is empty or 0, as in a product's own column."""
        return bool(np.count_nonzero(self.cells.filled & ~self.cells.match_value("0")) < 0.1 * len(self.cells))

    @cached_property
    def run_count(self) -> int:
        """The number of runs of adjacent rows with one value."""
        return 1 + int((~self.equals_previous).sum())

    @cached_property
    def has_names(self) -> bool:
        return contains_names(self.cells)

    @cached_property
    def is_numeric(self) -> bool:
        return contains_numbers(self.cells)

    @cached_property
    def numbers(self) -> NDArray[np.float64]:
        """Each row's number, or 0 if it has none."""
        separator = detect_decimal_separator([self.cells]) or "."
        numbers = np.array([parse_number(cell, separator) or 0 for cell in self.cells.values], np.float64)
        return numbers.take(self.cells.codes)

    @cached_property
    def serial_numbers(self) -> NDArray[np.int64]:
        """The last run of digits in each row, as in "A-0017", or -1."""
        matches = (re.search(r"(\d{1,15})\D*$", cell[-30:].removesuffix(".0")) for cell in self.cells.values)
        return np.array([int(match[1]) if match else -1 for match in matches], np.int64)[self.cells.codes]

    @cached_property
    def has_decimal_amounts(self) -> bool:
        return self.is_numeric and contains_money(self.cells) and not self.is_date

    @cached_property
    def is_money(self) -> bool:
        """Whether the values have cents, or are round like the prices in a currency without cents."""
        amounts = self.numbers[self.numbers != 0] if self.is_numeric else np.empty(0)
        is_round = (amounts % 10 == 0) & (np.abs(amounts) < 1e8)
        return self.has_decimal_amounts or bool(is_round.sum() > 0.8 * len(amounts))

    @cached_property
    def is_count(self) -> bool:
        """Whether the values are small integers, of which few are 0."""
        return contains_counts(self.cells) and not self.has_decimal_amounts and float((self.numbers == 0).mean()) < 0.2

    @cached_property
    def is_mostly_one(self) -> bool:
        return self.is_numeric and float((self.numbers == 1).mean()) > 0.4

    @cached_property
    def is_boolean(self) -> bool:
        return all(is_true_marker(cell) or is_false_marker(cell) or cell in ("0", "0.0") for cell in self.cells.values)

    @cached_property
    def is_date(self) -> bool:
        """Whether the values are dates. A serial date needs a name that says so, or a time of day as its fraction."""
        is_serial_timestamp = re.compile(r"[45]\d{4}[.,]\d{4,}").fullmatch
        if self.named_role in ("date", "time") or is_mostly(self.cells, is_serial_timestamp):
            is_clock_time = self.named_role == "time" and is_mostly(self.cells, re.compile(r"\d{1,6}").fullmatch)
            return not is_clock_time and contains_dates(self.cells)
        return contains_formatted_dates(self.cells)

    @cached_property
    def days(self) -> NDArray[np.int32]:
        """Each row's day number, or 0, in the date order that parses the most values."""
        dates = parse_dates(self.cells)
        days = max(dates.day_first, dates.month_first, dates.year_first, key=lambda days: (days != NO_DAY).sum())
        return np.maximum(days, 0)[self.cells.codes]

    @cached_property
    def is_time(self) -> bool:
        """Whether the values are times of day or timestamps. A bare 0915 needs a name that says so."""
        return (self.named_role == "time" or ":" in self.cells.text) and contains_times(self.cells)

    @cached_property
    def has_precise_times(self) -> bool:
        return (self.is_date or self.is_time) and contains_precise_times(self.cells)

    @cached_property
    def equals_previous(self) -> Mask:
        """A mask of length `len(cells) - 1`, true at i if row i + 1 is empty or equals row i."""
        codes = self.cells.codes
        matches: Mask = (codes[1:] == codes[:-1]) | (codes[1:] == 0)
        return matches


def is_true_marker(cell: str) -> bool:
    return cell.casefold() in _TRUE_MARKERS or cell in ("1", "1.0")


def is_false_marker(cell: str) -> bool:
    return cell.casefold() in _FALSE_MARKERS


def is_mostly(column: EncodedColumn, predicate: Callable[[str], object]) -> bool:
    """Return whether more than 60% of the non-empty cells of `column` satisfy `predicate`."""
    return _is_majority(column, column.match_rows(predicate))


def contains_numbers(column: EncodedColumn) -> bool:
    return is_mostly(
        column, lambda cell: parse_number(cell) is not None or is_false_marker(cell) or is_null_marker(cell)
    )


def contains_money(column: EncodedColumn) -> bool:
    """Return whether the column contains numbers, at least one with non-zero cents or a currency symbol."""
    return contains_numbers(column) and re.search(r"\d[.,]\d?[1-9]\b|\d[.,][1-9]0\b|[$€£¥]", column.text) is not None


def contains_counts(column: EncodedColumn) -> bool:
    """Return whether most cells are integers of one or two digits."""
    return is_mostly(column, re.compile(r"-?\d{1,2}([.,]0+)?").fullmatch)


def contains_names(column: EncodedColumn) -> bool:
    """Return whether most cells have two consecutive letters or a non-ASCII character."""
    return is_mostly(column, re.compile(r"[^\W\d_]{2}|[^\x00-\x7f]").search)


def contains_dates(column: EncodedColumn) -> bool:
    return _is_majority(column, parse_dates(column).is_date[column.codes])


def contains_formatted_dates(column: EncodedColumn) -> bool:
    """Return whether most cells are dates with separate fields. A serial date such as 45000 could be any number."""
    return is_mostly(column, re.compile(r"\d\D+\d+\D+\d|\d\W*[^\W\d]{3}.*\d").search) and contains_dates(column)


def contains_times(column: EncodedColumn) -> bool:
    return _is_majority(column, parse_times(column).seconds_of_day[column.codes] != NO_TIME)


def contains_precise_times(column: EncodedColumn) -> bool:
    """Return whether the column has times with at least minute precision, which differ if it has several values."""
    distinct_times = set(parse_times(column).seconds_of_day.tolist()) - {NO_TIME}
    has_minutes = ":" in column.text or any(seconds % 3600 for seconds in distinct_times)
    return has_minutes and len(distinct_times) > min(1, len(column.values) - 2)


def has_repeated_values(column: EncodedColumn) -> bool:
    """Return whether the column has values, but fewer distinct ones than 95% of its rows, as receipt numbers do."""
    return len(column.values) - 1 < len(column) * 0.95 and len(column.values) > 1


def _is_majority(column: EncodedColumn, matching_rows: Mask) -> bool:
    return bool(matching_rows.sum() > column.filled.sum() * _MAJORITY_FRACTION)
