"""Tests of how a column's values relate to the columns that already have a role."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np
from numpy.typing import NDArray

from posbasket.tills.columns import Mask, factorize_rows
from posbasket.tills.detection.column_profile import ColumnProfile

MIN_EVIDENCE_ROWS = 3
TOLERANCE = 0.011  # one cent of rounding

_MAX_ARITHMETIC_CANDIDATES = 12


@dataclass
class TableProfile:
    """The profiles of a table's columns, and the roles assigned so far.

    A test that returns `bool | None` gives None if the sample has too few comparable rows.
    """

    columns: Sequence[ColumnProfile]
    roles: dict[str, ColumnProfile] = field(default_factory=dict)
    solved_roles: dict[str, ColumnProfile] = field(default_factory=dict)  # the result of `solve_line_arithmetic`

    def get_columns(self, *roles: str) -> list[ColumnProfile]:
        return [self.roles[role] for role in roles if role in self.roles]

    def get_first_column(self, *roles: str) -> ColumnProfile | None:
        return next(iter(self.get_columns(*roles)), None)

    def get_unused_columns(self) -> list[ColumnProfile]:
        return [column for column in self.columns if column not in self.roles.values()]

    def has_precise_times(self) -> bool:
        return any(column.has_precise_times for column in self.get_columns("date", "time"))

    def compute_line_amounts(self) -> NDArray[np.float64]:
        """Return each row's total, or else its price times its quantity, or else 0."""
        factors = self.get_columns("total", "with_tax", "gross")[:1] or self.get_columns("price", "quantity")
        amounts: NDArray[np.float64] = np.prod([column.numbers for column in factors] or [np.zeros(1)], axis=0)
        return amounts

    def match_receipt_rows(self, use_times: bool = True) -> Mask:
        """Return a mask that is true at i if rows i and i + 1 have the same receipt number, date and time."""
        keys = self.get_columns("receipt", "date", "time")
        if "receipt" not in self.roles and not self.has_precise_times():
            return np.zeros(len(self.columns[0].equals_previous), np.bool_)
        keys = keys[:1] if "receipt" in self.roles and not use_times else keys
        matches: Mask = np.logical_and.reduce([column.equals_previous for column in keys])
        return matches

    def varies_within_receipts(self, column: ColumnProfile) -> bool | None:
        changes = ~column.equals_previous[self.match_receipt_rows(use_times=False)]
        return bool(changes.mean() > 0.2) if len(changes) >= MIN_EVIDENCE_ROWS else None

    def is_product_attribute(self, column: ColumnProfile, min_fraction: float = 0.9) -> bool | None:
        item = self.get_first_column("product", "code")
        return determines(item, column, min_fraction) if item else None

    def is_line_number(self, column: ColumnProfile) -> bool:
        """Return whether `column` increases by 1 from each line of a receipt to the next."""
        steps = np.diff(column.serial_numbers)[self.match_receipt_rows(use_times=False)]
        return is_confirmed(steps == 1)

    def has_receipt_runs(self, column: ColumnProfile) -> bool:
        """Return whether `column` repeats over short runs of adjacent rows."""
        run_count = column.run_count
        return run_count < len(column.cells) <= 30 * run_count and column.distinct_count * 10 > run_count

    def has_one_timestamp_per_run(self, column: ColumnProfile) -> bool:
        """Return whether the rows in each run of `column` share a date and time, which its other runs do not have.

        Any one precise timestamp may show this, because some tills also record a time for each line.
        """
        sources = self.get_columns("outlet", "till")
        repeats = np.logical_and.reduce([key.equals_previous for key in (column, *sources)])
        timestamps = [[other] for other in self.columns if other.has_precise_times]
        return bool(repeats.any()) and any(
            all(key.equals_previous[repeats].mean() > 0.9 for key in keys)
            and count_distinct_rows(column, *keys) > column.run_count * 0.9
            for keys in (self.get_columns("date", "time"), *timestamps)
        )

    def count_daily_values(self, *columns: ColumnProfile) -> int:
        """Return the number of distinct combinations of `columns`, the day, the outlet and the till."""
        keys = [key.cells.codes for key in (*columns, *self.get_columns("outlet", "till"))]
        keys += [date.days for date in self.get_columns("date")]
        return len(factorize_rows(keys)[1]) if keys else 1

    def explains_repeated_numbers(self, column: ColumnProfile) -> bool:
        """Return whether `column` differs exactly where one receipt number has several times on one day."""
        receipts, times = self.get_columns("receipt"), self.get_columns("date", "time")
        receipt_count = self.count_daily_values(*receipts, column)
        return (
            receipt_count
            == self.count_daily_values(*receipts, *times, column)
            == self.count_daily_values(*receipts, *times)
        )

    def has_separate_numbering(self, column: ColumnProfile) -> bool | None:
        """Return whether each value of `column` has its own consecutive receipt numbers, as separate tills do.

        The result is None if no receipt number occurs with two values on one day at one outlet.
        """
        if "receipt" not in self.roles:
            return None
        receipt, days = self.roles["receipt"], self.get_columns("date")
        scope = [key.cells.codes for key in self.get_columns("outlet", "till")] + [key.days for key in days]
        rows = column.cells.filled & receipt.cells.filled
        keys = [codes[rows] for codes in (receipt.cells.codes, *scope, column.cells.codes)]
        if not rows.any() or len(factorize_rows(keys)[1]) == len(factorize_rows(keys[:-1])[1]):
            return None
        is_minor = keys[-1] != np.bincount(keys[-1]).argmax()  # a value on nearly every receipt is always consecutive
        sequence_ids = factorize_rows(keys[1:])[0]
        sequences, numbers = np.unique([sequence_ids[is_minor], receipt.serial_numbers[rows][is_minor]], axis=1)
        steps = np.diff(numbers)[np.diff(sequences) == 0]
        return bool((steps == 1).sum() > 0.85 * len(steps))

    def solve_line_arithmetic(self, candidates: Sequence[ColumnProfile]) -> dict[str, ColumnProfile]:
        """Return the quantity, price and total for which quantity * price = total, or {}.

        A role without a column is sought in `candidates`. Without a price, a product's total at quantity 1 is used.
        """
        numeric = [column for column in candidates if column.is_numeric][:_MAX_ARITHMETIC_CANDIDATES]
        counts = [column for column in numeric if column.is_mostly_one or column.is_count]
        quantities = self.get_columns("quantity") or counts
        known_totals = self.get_columns("with_tax", "gross", "total")
        match_counts = {}
        for columns in product(quantities, self.get_columns("price") or numeric, known_totals or numeric):
            quantity, price, total = (column.numbers for column in columns)
            matches = np.abs(quantity * price - total) < TOLERANCE
            if len(set(columns)) == 3 and is_confirmed(matches[(quantity > 0) & (quantity != 1) & (total > 0)]):
                match_counts[columns] = (total.sum() * (matches.mean() > 0.9), matches.sum(), -quantity.sum())
        if match_counts:  # costs satisfy the equation too, but are smaller
            return dict(
                zip(("quantity", "price", "total"), max(match_counts, key=match_counts.__getitem__), strict=True)
            )
        items = self.get_columns("product", "code")[:1]
        for quantity_column, total_column, item in product(quantities, known_totals, items):
            quantity, total, codes = quantity_column.numbers, total_column.numbers, item.cells.codes
            unit_prices = np.zeros(len(item.cells.values))
            unit_prices[codes[quantity == 1]] = total[quantity == 1]
            expected = quantity * unit_prices[codes]
            if is_confirmed((np.abs(expected - total) < TOLERANCE)[(quantity > 1) & (expected > 0)]):
                return {"quantity": quantity_column}
        return {}


def determines(key: ColumnProfile, column: ColumnProfile, min_fraction: float = 0.9) -> bool | None:
    """Return whether rows with equal `key` have equal values in `column`.

    `min_fraction` is the fraction of the differences between random rows that must vanish, so that a column with one
    dominant value does not pass by chance.
    """
    order = np.argsort(key.cells.codes, kind="stable")
    codes, is_pair = column.cells.codes[order], np.diff(key.cells.codes[order]) == 0
    if is_pair.sum() < MIN_EVIDENCE_ROWS or np.ptp(np.r_[codes[1:][is_pair], codes[:-1][is_pair]]) == 0:
        return None
    random_difference_rate = 1 - ((np.bincount(codes) / len(codes)) ** 2).sum()
    return bool((np.diff(codes) != 0)[is_pair].mean() <= (1 - min_fraction) * random_difference_rate)


def is_counter(column: ColumnProfile) -> bool:
    """Return whether the distinct values of `column`, in order of appearance, mostly count up or down by 1."""
    first_rows = np.unique(column.cells.codes, return_index=True)[1]
    steps = np.diff(column.serial_numbers[first_rows[column.cells.filled[first_rows]]])
    return len(steps) > MIN_EVIDENCE_ROWS and max(float((steps == step).mean()) for step in (1, -1)) > 0.8


def count_distinct_rows(*columns: ColumnProfile) -> int:
    return len(factorize_rows([column.cells.codes for column in columns])[1])


def is_confirmed(matches: Mask) -> bool:
    """Return whether enough of `matches` are true, both in number and as a fraction."""
    return bool(matches.sum() >= MIN_EVIDENCE_ROWS and matches.mean() > 0.7)
