"""The figures that a table states for whole receipts, and the arithmetic that compares them with the lines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from posbasket.core.money import MISSING, MONEY_SCALE
from posbasket.tills.columns import Indices, Mask
from posbasket.tills.parsing.numbers import Amounts

CENT = MONEY_SCALE // 100
MIN_FIT = 0.3  # a fraction of receipts that add up: too high for chance, and low enough to allow for tips and fees

_ROUNDING_UNITS = (MONEY_SCALE, 50 * CENT, 10 * CENT, 5 * CENT)
_MIN_RECEIPTS_FOR_ROUNDING = 10


@dataclass(frozen=True)
class StatedTotals:
    """Arrays with one entry per receipt, except `receipt_ids` and `is_counted`, which have one per row."""

    receipt_ids: Indices
    is_counted: Mask  # the row is not voided
    totals: Sequence[Amounts]  # what the customer paid, less stated fees; MISSING where the cell is empty
    subtotals: Sequence[Amounts]  # sums of the lines, before or after the receipt's discount
    discount: Amounts  # these three are 0 where the table states none
    tax: Amounts
    fee: Amounts
    tolerance: Amounts  # the largest difference that rounding explains

    @classmethod
    def from_columns(
        cls, numbers: Mapping[str, Amounts], receipt_ids: Indices, is_counted: Mask, amounts: Amounts
    ) -> StatedTotals:
        """Collect the `receipt_*` roles of `numbers`. Each figure gets the sign of its receipt's line `amounts`."""
        line_sums = _sum_by_receipt(receipt_ids, is_counted, amounts)
        signs, zeros = np.where(line_sums < 0, -1, 1), np.zeros_like(line_sums)

        def collect_figures(prefix: str) -> list[Amounts]:
            figures = []
            for values in (values for role, values in numbers.items() if role.startswith(prefix)):
                figure = np.full_like(zeros, -1)
                np.maximum.at(figure, receipt_ids, np.where(values == MISSING, -1, np.abs(values)))
                figures.append(np.where(figure < 0, MISSING, figure * signs))
            return figures

        discount, tax, fee = (
            replace_missing(next(iter(collect_figures(f"receipt_{name}")), zeros))
            for name in ("discount", "tax", "fee")
        )
        totals, subtotals = collect_figures("receipt_total"), collect_figures("receipt_subtotal")
        if subtotals:
            is_fee_waived = (discount == fee) & (subtotals[0] == line_sums)  # free shipping
            discount, fee = discount * ~is_fee_waived, fee * ~is_fee_waived
        tolerance = zeros + CENT // 2
        if "tax" in numbers:  # tax may be rounded per line here and per receipt in the total
            tolerance *= np.bincount(receipt_ids) + 1
        if totals and (len(zeros) >= _MIN_RECEIPTS_FOR_ROUNDING or "receipt_discount" in numbers):
            paid = replace_missing(totals[0])
            unit = next((unit for unit in _ROUNDING_UNITS if not (paid % unit).any()), 0)
            if unit and any((figure % unit).any() for figure in (line_sums, discount, tax)):  # cash rounding
                tolerance = np.maximum(tolerance, unit // 2)
        totals = [np.where(total == MISSING, MISSING, total - fee) for total in totals]
        return cls(receipt_ids, is_counted, totals, subtotals, discount, tax, fee, tolerance)

    def sum_lines(self, values: Amounts | None) -> Amounts:
        """Return the sum of the per-row `values` for each receipt, without voided rows."""
        if values is None:
            return np.zeros_like(self.tax)
        return _sum_by_receipt(self.receipt_ids, self.is_counted, values)

    def find_edge_receipts(self) -> Mask:
        """Return the mask of the receipts of the table's first and last row, which may be incomplete."""
        return np.isin(np.arange(len(self.tax)), self.receipt_ids[[0, -1]])

    def measure_fit(self, sums: Amounts, taxes: Amounts | int, is_relevant: Mask, use_subtotals: bool = True) -> float:
        """Return the highest fraction of the relevant receipts whose `sums`, alone or ± `taxes`, equal one figure."""
        predictions = [sums, sums + taxes, sums - taxes] if np.any(taxes) else [sums]
        fractions = [
            (np.abs(prediction[receipts] - figure[receipts]) <= self.tolerance[receipts]).mean()
            for figure in (*self.totals, *(self.subtotals if use_subtotals else ()))
            if (receipts := is_relevant & (figure != MISSING)).any()
            for prediction in predictions
        ]
        return float(max(fractions, default=0))

    def scale(self, figures: Amounts, numerators: Amounts, denominators: Amounts) -> Amounts:
        """Return `figures` × `numerators` / `denominators`, rounded to cents."""
        fractions = numerators / np.where(denominators == 0, 1, denominators)
        return multiply_to_cents(figures, fractions)

    def allocate(self, figures: Amounts, amounts: Amounts) -> Amounts:
        """Split each receipt's figure over its rows in proportion to `amounts`, by the largest remainder method.

        The shares add up to the figure exactly. They are whole cents, except for a remainder below a cent.
        """
        shares, amounts = np.zeros_like(amounts), replace_missing(amounts)
        signs = np.sign(self.sum_lines(amounts))[self.receipt_ids]
        rows = np.flatnonzero((figures[self.receipt_ids] != 0) & self.is_counted & (amounts * signs > 0))
        if not len(rows):
            return shares
        ids, weights, sizes = self.receipt_ids[rows], np.abs(amounts[rows]), np.abs(figures)
        remainders, units = np.modf(sizes[ids] / CENT * weights / np.bincount(ids, weights)[ids])
        order = np.lexsort((-weights, -remainders, ids))
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order)) - np.searchsorted(ids[order], ids[order])
        unallocated = sizes[ids] - np.bincount(ids, units)[ids].astype(np.int64) * CENT
        shares[rows] = units.astype(np.int64) * CENT + np.clip(unallocated - ranks * CENT, 0, CENT)
        return shares * np.sign(figures)[self.receipt_ids]


def multiply_to_cents(amounts: Amounts, fractions: NDArray[np.float64]) -> Amounts:
    """Return `amounts` × `fractions`, rounded to cents with halves away from zero. MISSING gives 0."""
    cents = replace_missing(amounts) * fractions / CENT
    products: Amounts = np.trunc(cents + np.copysign(0.500001, cents)).astype(np.int64) * CENT
    return products


def replace_missing(values: Amounts) -> Amounts:
    """Return `values` with 0 for MISSING."""
    return np.where(values == MISSING, 0, values)


def _sum_by_receipt(receipt_ids: Indices, is_counted: Mask, values: Amounts) -> Amounts:
    return np.bincount(receipt_ids, np.where(is_counted & (values != MISSING), values, 0)).astype(np.int64)
