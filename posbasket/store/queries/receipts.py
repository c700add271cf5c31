"""Queries that read the `lines` table rather than the day cache: whole receipts, and the lines of given products."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal

import numpy as np
from sqlite_utils import Database

from posbasket.core.arrays import find_indices, find_run_offsets, is_in, sum_known_segments, sum_segments
from posbasket.core.money import QUANTITY_SCALE
from posbasket.core.periods import to_timestamp
from posbasket.core.receipts import LineState
from posbasket.store.database.bulk import IN_LIST, select_columns, to_json_array
from posbasket.store.importing.batch import load_receipts
from posbasket.store.products.catalogue import Catalogue
from posbasket.store.queries.snapshot import Snapshot, to_decimal_amount
from posbasket.store.records import BasketLines, Receipt, ReceiptLine


def read_receipts(db: Database, catalogue: Catalogue, receipt_ids: Iterable[int]) -> list[Receipt]:
    """Return the receipts in the order of `receipt_ids`. Ids that do not exist are ignored."""
    requested_ids = [int(receipt_id) for receipt_id in receipt_ids]
    lines_by_receipt = defaultdict(list)
    for receipt_id, item_id, item_name, variant, modifiers, state, scaled_quantity, amount in db.execute(
        f"""SELECT receipt_id, item_id, iif(name = '', code, name), variant, names, state, quantity, amount
        FROM lines JOIN items ON items.id = item_id JOIN modifiers ON modifiers.id = modifiers_id
        WHERE receipt_id {IN_LIST} ORDER BY receipt_id, position""",
        [to_json_array(requested_ids)],
    ):
        entry_index = catalogue.entry_index_by_item[item_id]
        product = catalogue.entries[entry_index].name if entry_index >= 0 else item_name
        quantity = Decimal(scaled_quantity) / QUANTITY_SCALE
        lines_by_receipt[receipt_id].append(
            ReceiptLine(product, variant, modifiers, LineState(state), quantity, to_decimal_amount(amount))
        )
    rows = db.execute(
        f"""SELECT receipts.id, number, day, clock, name FROM receipts JOIN outlets ON outlets.id = outlet_id
        WHERE receipts.id {IN_LIST}""",
        [to_json_array(requested_ids)],
    )
    receipts = {
        receipt_id: Receipt(
            receipt_id, number or None, to_timestamp(day, seconds_of_day), outlet, tuple(lines_by_receipt[receipt_id])
        )
        for receipt_id, number, day, seconds_of_day, outlet in rows
    }
    return [receipts[receipt_id] for receipt_id in requested_ids if receipt_id in receipts]


def read_basket_lines(db: Database, snapshot: Snapshot, product_names: Sequence[str]) -> BasketLines:
    """Sum the unvoided lines of `product_names` per receipt and product, in time order.

    A product is included on a receipt if it was purchased there, or is a deduction, such as a discount, on a sale.
    """
    catalogue, ledger = snapshot.catalogue, snapshot.ledger
    name_index_by_entry = np.full(len(catalogue.entries) + 1, -1, np.int32)
    for name_index, name in enumerate(product_names):
        if (entry_index := catalogue.find_index(name)) is not None:
            name_index_by_entry[entry_index] = name_index
    name_index_by_item = name_index_by_entry[catalogue.entry_index_by_item]
    item_ids = to_json_array(np.flatnonzero(name_index_by_item >= 0))
    (receipt_ids,) = select_columns(db, ["receipt_id"], f"lines WHERE item_id {IN_LIST}", [item_ids])
    rows_by_time = np.flatnonzero(is_in(ledger.id, receipt_ids))  # indices into the ledger
    rows_by_id = rows_by_time[np.argsort(ledger.id[rows_by_time])]
    batch = load_receipts(db, ledger.id[rows_by_id])
    name_indices = name_index_by_item[batch.item_id]
    keys = find_indices(rows_by_time, rows_by_id)[batch.receipt_indices] * len(product_names) + name_indices
    lines = np.flatnonzero((name_indices >= 0) & (batch.state != LineState.VOIDED))
    deduction_ids = [item.id for entry in catalogue.entries if entry.is_deduction for item in entry.items]
    is_deducted = np.isin(batch.item_id, deduction_ids) & (batch.is_refund == 0)[batch.receipt_indices]
    is_included = (batch.compute_purchased_mask() | is_deducted) & (name_indices >= 0)
    lines = lines[is_in(keys[lines], keys[is_included])]
    lines = lines[np.argsort(keys[lines], kind="stable")]
    offsets = find_run_offsets(keys[lines])
    first_lines = lines[offsets[:-1]]
    ledger_rows = rows_by_id[batch.receipt_indices[first_lines]]
    return BasketLines(
        ledger.id[ledger_rows],
        snapshot.trading_day[ledger_rows],
        ledger.seconds_of_day[ledger_rows],
        name_indices[first_lines],
        sum_segments(batch.quantity[lines], offsets),
        *(sum_known_segments(column[lines], offsets) for column in (batch.amount, batch.tax, batch.cost)),
    )
