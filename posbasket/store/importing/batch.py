"""`ReceiptBatch`, the columnar form in which the store processes receipts, and its database operations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from sqlite_utils import Database

from posbasket.core.arrays import (
    BoolArray,
    IntArray,
    compute_offsets,
    concatenate_ranges,
    find_indices,
    find_run_offsets,
    is_in,
    sum_known_segments,
    sum_segments,
)
from posbasket.core.money import MISSING
from posbasket.core.periods import SECONDS_PER_DAY
from posbasket.core.receipts import LineState
from posbasket.store.database.bulk import IN_LIST, insert_columns, select_columns, to_json_array

RECEIPT_COLUMNS = ("id", "file_id", "outlet_id", "day", "clock", "is_refund", "replaced", "family")
LINE_COLUMNS = ("item_id", "modifiers_id", "state", "quantity", "amount", "tax", "cost", "delay")
RECEIPTS_PER_QUERY = 5_000


def compute_timestamps(days: IntArray, seconds_of_day: IntArray) -> IntArray:
    """Return seconds since 1970-01-01 in local time. A receipt without a time is placed at the start of its day."""
    timestamps: IntArray = days.astype(np.int64) * SECONDS_PER_DAY + np.maximum(seconds_of_day, 0)
    return timestamps


@dataclass(frozen=True, eq=False)
class ReceiptBatch:
    """Receipts and their lines as arrays, named after the columns of the `receipts` and `lines` tables.

    The fields up to `sizes` have one element per receipt, and the rest have one per line.
    """

    id: IntArray
    file_id: IntArray
    outlet_id: IntArray
    day: IntArray
    clock: IntArray  # seconds since midnight, or NO_TIME
    is_refund: IntArray
    replaced: IntArray  # nonzero if another version of the receipt supersedes this one
    family: IntArray  # the version group's id, or MISSING if the receipt has only one version
    number: IntArray  # dtype object, of str
    sizes: IntArray  # line counts, each at least 1
    item_id: IntArray
    modifiers_id: IntArray
    state: IntArray
    quantity: IntArray
    amount: IntArray
    tax: IntArray
    cost: IntArray
    delay: IntArray  # seconds after the receipt's time

    def __len__(self) -> int:
        return len(self.id)

    @cached_property
    def offsets(self) -> IntArray:
        """Receipt i has the lines `offsets[i]:offsets[i + 1]`."""
        return compute_offsets(self.sizes)

    @cached_property
    def receipt_indices(self) -> IntArray:
        """For each line, the index of its receipt."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.sizes)

    @cached_property
    def timestamp(self) -> IntArray:
        return compute_timestamps(self.day, self.clock)

    @cached_property
    def line_timestamps(self) -> IntArray:
        timestamps: IntArray = np.repeat(self.timestamp, self.sizes) + self.delay
        return timestamps

    @cached_property
    def identity(self) -> IntArray:
        """For each receipt, the id of its first version, which all its versions share."""
        return np.where(self.family == MISSING, self.id, self.family)

    def sum_per_receipt(self, amounts: IntArray) -> IntArray:
        """Sum per-line `amounts`, counting voided lines as 0. A sum is MISSING if all of its amounts are."""
        is_voided = self.state == LineState.VOIDED
        if is_voided.any():
            amounts = np.where(is_voided & (amounts != MISSING), 0, amounts)
        return sum_known_segments(amounts, self.offsets)

    def compute_purchased_mask(self) -> BoolArray:
        """Return a mask of the lines that sold an item which the same receipt does not return in full."""
        is_sold: BoolArray = (self.state == LineState.SOLD) & (self.item_id > 0) & (self.quantity != 0)
        is_returned = self.state == LineState.RETURNED
        if not is_returned.any():
            return is_sold
        has_both = (sum_segments(is_sold, self.offsets) > 0) & (sum_segments(is_returned, self.offsets) > 0)
        lines = np.flatnonzero(has_both[self.receipt_indices] & (is_sold | is_returned))
        keys = self.receipt_indices[lines].astype(np.int64) << 32 | self.item_id[lines]
        order = np.argsort(keys)
        offsets = find_run_offsets(keys[order])
        signed_quantities = np.abs(self.quantity[lines]) * np.where(is_sold[lines], 1, -1)
        fully_returned_keys = keys[order[offsets[:-1]]][sum_segments(signed_quantities[order], offsets) <= 0]
        is_sold[lines[is_in(keys, fully_returned_keys)]] = False
        return is_sold

    def take(self, indices: IntArray) -> ReceiptBatch:
        """Return the receipts at `indices`, with their lines."""
        lines = concatenate_ranges(self.offsets[indices], self.sizes[indices])
        return ReceiptBatch(
            *(getattr(self, field.name)[lines if field.name in LINE_COLUMNS else indices] for field in fields(self))
        )

    def insert(self, db: Database, on_rows_inserted: Callable[[int], None] = lambda row_count: None) -> None:
        """Insert the receipts and their lines. `on_rows_inserted` receives each statement's row count."""
        receipt_columns = {name: getattr(self, name) for name in (*RECEIPT_COLUMNS, "number")}
        insert_columns(db, "receipts", receipt_columns, on_rows_inserted)
        primary_key = {
            "receipt_id": np.repeat(self.id, self.sizes),
            "position": concatenate_ranges(self.sizes * 0, self.sizes),
        }
        line_columns = primary_key | {name: getattr(self, name) for name in LINE_COLUMNS}
        insert_columns(db, "lines", line_columns, on_rows_inserted)


def select_receipt_ids(db: Database, condition: str, parameters: Sequence[object] = ()) -> IntArray:
    """Return the ids of the receipts that satisfy the SQL `condition`, in ascending order."""
    return np.sort(select_columns(db, ["id"], f"receipts WHERE {condition}", parameters)[0])


def load_receipts(db: Database, ids: IntArray) -> ReceiptBatch:
    """Load the receipts with these `ids`, which must be ascending. Ids that do not exist are ignored."""
    chunks = [
        _load_chunk(db, ids[start : start + RECEIPTS_PER_QUERY])
        for start in range(0, len(ids) or 1, RECEIPTS_PER_QUERY)
    ]
    return ReceiptBatch(*(np.concatenate(column) for column in zip(*chunks, strict=True)))


def _load_chunk(db: Database, ids: IntArray) -> list[IntArray]:
    """Return the columns of these receipts, in the field order of `ReceiptBatch`."""
    if len(ids) and ids[-1] - ids[0] < len(ids):  # consecutive ids
        id_filter, parameters = "BETWEEN ? AND ?", ids[[0, -1]].tolist()
    else:
        id_filter, parameters = IN_LIST, [to_json_array(ids)]
    receipt_columns = select_columns(db, RECEIPT_COLUMNS, f"receipts WHERE id {id_filter}", parameters)
    number_rows = db.execute(f"SELECT number FROM receipts WHERE id {id_filter} ORDER BY id", parameters)
    numbers = [number for (number,) in number_rows]
    line_receipt_ids, *line_columns = select_columns(
        db, ("receipt_id", *LINE_COLUMNS), f"lines WHERE receipt_id {id_filter}", parameters
    )
    receipt_order = np.argsort(receipt_columns[0], kind="stable")
    line_order = np.argsort(line_receipt_ids, kind="stable")
    sizes = np.bincount(find_indices(receipt_columns[0][receipt_order], line_receipt_ids), minlength=len(numbers))
    return [
        *(column[receipt_order] for column in receipt_columns),
        np.array(numbers, object),
        sizes,
        *(column[line_order] for column in line_columns),
    ]


def delete_receipts(db: Database, ids: IntArray) -> None:
    db.execute(f"DELETE FROM lines WHERE receipt_id {IN_LIST}", [to_json_array(ids)])
    db.execute(f"DELETE FROM receipts WHERE id {IN_LIST}", [to_json_array(ids)])
