"""Per-item statistics over each item's last few days of sale.

They suffice to derive names, prices and costs, and their size does not grow with the sales history.
"""

from dataclasses import dataclass, fields

import numpy as np

from posbasket.core.arrays import (
    BoolArray,
    IntArray,
    compute_weighted_medians,
    find_indices,
    find_run_offsets,
    is_in,
    sort_unique,
    sum_segments,
    zero_missing,
)
from posbasket.core.money import MISSING, QUANTITY_SCALE
from posbasket.core.receipts import LineState
from posbasket.store.importing.batch import ReceiptBatch

MAX_DAYS_PER_ITEM = 9
COLUMN_DTYPES = ("<i8", "<i8", "<i8", "<i4", "<i4", "<i4", "<i4")  # in the field order of `ItemStatistics`


@dataclass(frozen=True, eq=False)
class ItemStatistics:
    """Parallel arrays with one row per item and day, sorted by item id and then by day.

    Prices and costs are the day's median per unit sold, in core.money units, or MISSING.
    """

    net_price: IntArray
    shelf_price: IntArray
    cost: IntArray
    item_id: IntArray
    day: IntArray
    line_count: IntArray  # 0 if the item was only deducted from sales, as a discount is
    sole_line_count: IntArray  # lines that were the only purchase on their receipt

    def get_columns(self) -> list[IntArray]:
        return [getattr(self, field.name) for field in fields(self)]

    def take(self, rows: IntArray) -> ItemStatistics:
        """Return the rows that an index array or a mask selects."""
        return ItemStatistics(*(column[rows] for column in self.get_columns()))

    def merge_with(self, other: ItemStatistics) -> ItemStatistics:
        """Combine with `other`, which must cover different days, and retain each item's last MAX_DAYS_PER_ITEM days."""
        combined = ItemStatistics(*map(np.concatenate, zip(self.get_columns(), other.get_columns(), strict=True)))
        order = np.argsort(_encode_keys(combined.item_id, combined.day), kind="stable")
        return combined.take(order[_compute_retention_mask(combined.item_id[order])])

    def drop_days(self, days: IntArray) -> ItemStatistics:
        return self.take(~is_in(self.day, days))

    def is_complete_update_of(self, previous: ItemStatistics) -> bool:
        """Return whether this incremental update of `previous` equals a full rebuild.

        It does not if an item has lost days, so that older days, which `previous` had discarded, are needed again.
        """
        previous_ids, previous_first_days = previous._find_full_windows()
        item_ids, first_days = self._find_full_windows()
        indices = find_indices(item_ids, previous_ids)
        return bool((indices >= 0).all() and (first_days[indices] >= previous_first_days).all())

    def _find_full_windows(self) -> tuple[IntArray, IntArray]:
        """Return the id and the first day of each item that has MAX_DAYS_PER_ITEM rows."""
        offsets = find_run_offsets(self.item_id)
        starts = offsets[:-1][np.diff(offsets) == MAX_DAYS_PER_ITEM]
        return self.item_id[starts], self.day[starts]


EMPTY_STATISTICS = ItemStatistics(*(np.empty(0, dtype) for dtype in COLUMN_DTYPES))


def compute_item_statistics(batch: ReceiptBatch, is_purchased: BoolArray, tax_in_price: BoolArray) -> ItemStatistics:
    """Summarise `batch`, which must contain whole days. `is_purchased` is per line and `tax_in_price` per receipt."""
    is_on_sale_receipt = (batch.is_refund == 0)[batch.receipt_indices]
    is_deducted = (batch.state == LineState.RETURNED) & (batch.item_id > 0) & is_on_sale_receipt
    lines = np.flatnonzero(is_purchased | is_deducted)
    item_ids, days = batch.item_id[lines], batch.day[batch.receipt_indices[lines]]
    keys = sort_unique(_encode_keys(item_ids, days))
    keys = keys[_compute_retention_mask(keys >> 32)]
    first_keys = keys[find_run_offsets(keys >> 32)[:-1]]
    first_day_by_item = np.zeros(int(item_ids.max(initial=0)) + 1, np.int64)
    first_day_by_item[first_keys >> 32] = _decode_days(first_keys)
    is_retained = (days >= first_day_by_item[item_ids]) & is_purchased[lines]
    lines, rows = lines[is_retained], np.searchsorted(keys, _encode_keys(item_ids[is_retained], days[is_retained]))
    receipt_indices = batch.receipt_indices[lines]
    is_sole_line = sum_segments(is_purchased, batch.offsets)[receipt_indices] == 1
    counts = np.bincount(rows, minlength=len(keys)), np.bincount(rows[is_sole_line], minlength=len(keys))

    # A line's amount includes modifier surcharges, so prices come from the unmodified lines if there are any.
    is_unmodified = batch.modifiers_id[lines] == 0
    sets_price = is_unmodified | (np.bincount(rows[is_unmodified], minlength=len(keys)) == 0)[rows]
    lines, rows, receipt_indices = lines[sets_price], rows[sets_price], receipt_indices[sets_price]

    def compute_unit_medians(amounts: IntArray) -> IntArray:
        scaled = np.rint(zero_missing(amounts) * (QUANTITY_SCALE / np.abs(batch.quantity[lines])))
        unit_amounts = np.where(amounts == MISSING, MISSING, scaled.clip(-(2**62), 2**62).astype(np.int64))
        return compute_weighted_medians(rows, unit_amounts, np.ones(len(rows), np.int64), len(keys))

    amounts, costs = batch.amount[lines], batch.cost[lines]
    taxes = zero_missing(batch.tax[lines]) * (tax_in_price[receipt_indices] & (amounts != MISSING))
    net_prices = compute_unit_medians(amounts)
    shelf_prices = compute_unit_medians(amounts + taxes) if taxes.any() else net_prices
    unit_costs = compute_unit_medians(np.where(costs > 0, costs, MISSING))  # tills export an unknown cost as 0
    return ItemStatistics(net_prices, shelf_prices, unit_costs, keys >> 32, _decode_days(keys), *counts)


def _encode_keys(item_ids: IntArray, days: IntArray) -> IntArray:
    """Return int64 keys that sort by item and then by day. The item id is in the high 32 bits."""
    keys: IntArray = (item_ids.astype(np.int64) << 32) + days + 2**31
    return keys


def _decode_days(keys: IntArray) -> IntArray:
    return (keys & 0xFFFFFFFF) - 2**31


def _compute_retention_mask(sorted_item_ids: IntArray) -> BoolArray:
    """Return a mask of the last MAX_DAYS_PER_ITEM rows of each item."""
    mask = np.ones(len(sorted_item_ids), np.bool_)
    mask[:-MAX_DAYS_PER_ITEM] = sorted_item_ids[:-MAX_DAYS_PER_ITEM] != sorted_item_ids[MAX_DAYS_PER_ITEM:]
    return mask
