"""Finds bundles that a till lists together with their priced parts, so that their money counts once."""

from collections.abc import Iterator

import numpy as np

from posbasket.tills.assembly.line_amounts import subtract_amounts
from posbasket.tills.assembly.stated_totals import StatedTotals, replace_missing
from posbasket.tills.columns import Int32Array, Mask
from posbasket.tills.parsing.numbers import Amounts

_MAX_PART_COUNT = 20


def merge_bundles(
    stated: StatedTotals, amount: Amounts, quantity: Amounts, item_indices: Int32Array, excess: Amounts
) -> tuple[Amounts, Mask]:
    """Return `amount` with each bundle's parts reduced to the bundle's price, and the mask of the bundles' own rows.

    `excess` is the amount by which each receipt's lines exceed its stated total. A bundle is a row that the following
    rows repeat, if that explains the excess exactly, and does so for most rows of its item.
    """
    is_bundle, bundle_rows = np.zeros(len(amount), np.bool_), np.full(len(amount), -1)
    signs = np.sign(stated.sum_lines(amount))
    excess = excess * signs
    rows = np.flatnonzero((excess > stated.tolerance)[stated.receipt_ids] & stated.is_counted)
    if not len(rows):
        return amount, is_bundle
    values = replace_missing(amount)
    item_ids, row_counts = item_indices + 1, np.bincount(item_indices + 1, stated.is_counted)
    is_candidate = (np.bincount(item_ids[rows], minlength=len(row_counts)) > row_counts / 2)[item_ids]
    rows = rows[np.isin(stated.receipt_ids[rows], stated.receipt_ids[rows[is_candidate[rows]]])]
    rows = rows[np.argsort(stated.receipt_ids[rows], kind="stable")]
    for receipt_rows in np.split(rows, np.flatnonzero(np.diff(stated.receipt_ids[rows])) + 1) if len(rows) else ():
        receipt_id = stated.receipt_ids[receipt_rows[0]]
        receipt_values, units = (values[receipt_rows] * signs[receipt_id]).tolist(), np.abs(quantity[receipt_rows])
        spans = _find_bundle_spans(receipt_values, units.tolist(), is_candidate[receipt_rows], int(excess[receipt_id]))
        for start, end in spans:
            is_bundle[receipt_rows[start]], bundle_rows[receipt_rows[start:end]] = True, receipt_rows[start]
    is_confirmed = (np.bincount(item_ids, is_bundle) > row_counts / 2)[item_ids]
    is_bundle &= is_confirmed
    is_part = (bundle_rows >= 0) & is_confirmed[bundle_rows] & ~is_bundle
    savings = stated.sum_lines(values * is_part - values * is_bundle)
    return subtract_amounts(amount, stated.allocate(savings, values * is_part)), is_bundle


def _find_bundle_spans(values: list[int], units: list[int], is_candidate: Mask, excess: int) -> list[tuple[int, int]]:
    """Return the (start, end) indices of one receipt's bundles, whose parts together cost `excess`, or no spans."""

    def iter_part_sums(start: int) -> Iterator[tuple[int, int]]:
        for end in range(start + 2, min(start + _MAX_PART_COUNT, len(values)) + 1):
            if sum(units[start + 1 : end]) > units[start]:
                yield end, sum(values[start + 1 : end])

    spans: list[tuple[int, int]] = []
    starts = [start for start in np.flatnonzero(is_candidate).tolist() if values[start] > 0]
    for start in starts:  # parts that add up to the bundle's price
        ends = [end for end, part_sum in iter_part_sums(start) if part_sum == values[start]]
        if ends and (not spans or start >= spans[-1][1]):
            spans.append((start, ends[0]))
    if sum(values[start] for start, _end in spans) == excess:
        return spans
    return [  # parts at their own, higher prices
        (start, end)
        for start in starts
        for end, part_sum in iter_part_sums(start)
        if values[start] <= part_sum == excess < 2 * values[start]
    ][:1]
