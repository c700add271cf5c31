"""Attaching each refund to the sale with the same receipt number. An attached refund is not counted as a receipt."""

from typing import NamedTuple

from sqlite_utils import Database

from posbasket.core.arrays import IntArray
from posbasket.core.periods import NO_TIME, SECONDS_PER_DAY
from posbasket.core.receipts import MAX_RECEIPT_GAP_SECONDS
from posbasket.store.database.bulk import select_columns

_SAME_NUMBER_CONDITION = """
    other.number = refund.number AND other.day <= refund.day AND other.id != refund.id AND NOT other.replaced
    AND (other.outlet_id = refund.outlet_id OR unique_numbers)
"""
_REFUNDS_QUERY = f"""
    SELECT refund.id, ifnull(family, refund.id), day, clock, unique_numbers, refund_of
    FROM receipts AS refund INDEXED BY refunds_by_day JOIN files ON files.id = file_id
    WHERE is_refund AND day >= ? AND number != '' AND NOT replaced
    AND (refund_of IS NOT NULL OR EXISTS (SELECT 1 FROM receipts AS other WHERE {_SAME_NUMBER_CONDITION}))
"""
_CANDIDATES_QUERY = f"""
    SELECT other.id, ifnull(other.family, other.id), other.day, other.clock, other.is_refund
    FROM receipts AS refund JOIN files ON files.id = refund.file_id JOIN receipts AS other ON {_SAME_NUMBER_CONDITION}
    WHERE refund.id = ? ORDER BY other.day DESC LIMIT 100
"""
_ITEM_NAMES_QUERY = "SELECT name FROM lines JOIN items ON items.id = item_id WHERE item_id > 0 AND receipt_id = ?"


class _ReceiptRow(NamedTuple):
    id: int
    identity: int  # the id that all versions of the receipt share
    day: int
    seconds_of_day: int

    @property
    def timestamp(self) -> int:
        return self.day * SECONDS_PER_DAY + max(self.seconds_of_day, 0)


def attach_refunds(db: Database, first_day: int) -> None:
    """Recompute `refund_of` for the refunds on or after `first_day`, whose sales may have been added or removed."""
    for *values, has_unique_numbers, stored_identity in db.execute(_REFUNDS_QUERY, [first_day]).fetchall():
        refund = _ReceiptRow(*values)
        sale = _find_refunded_sale(db, refund, has_unique_numbers=has_unique_numbers)
        if (identity := sale.identity if sale else None) != stored_identity:
            db.execute("UPDATE receipts SET refund_of = ? WHERE id = ?", [identity, refund.id])


def _find_refunded_sale(db: Database, refund: _ReceiptRow, *, has_unique_numbers: bool) -> _ReceiptRow | None:
    candidates = [(_ReceiptRow(*row[:4]), row[4]) for row in db.execute(_CANDIDATES_QUERY, [refund.id])]
    sales = [receipt for receipt, is_refund in candidates if not is_refund]
    if has_unique_numbers:
        # If the sale has not been imported, its earliest refund substitutes for it.
        receipts = sales or [refund, *(receipt for receipt, _is_refund in candidates)]
        earliest = min(receipts, key=lambda receipt: (receipt.timestamp, receipt.id))
        return None if earliest is refund else earliest
    for sale in sorted(sales, key=lambda sale: abs(refund.timestamp - sale.timestamp)):
        if NO_TIME in (sale.seconds_of_day, refund.seconds_of_day):
            if sale.day == refund.day:
                return sale
        elif abs(refund.timestamp - sale.timestamp) <= MAX_RECEIPT_GAP_SECONDS:
            return sale
    # If numbering restarts, many old sales share the refund's number. Accept only a sole sale that has all its items.
    unsold_items_query = f"{_ITEM_NAMES_QUERY} EXCEPT {_ITEM_NAMES_QUERY}"
    if len(sales) == 1 and not db.execute(unsold_items_query, [refund.id, sales[0].id]).fetchone():
        return sales[0]
    return None


def read_attached_refunds(db: Database) -> list[IntArray]:
    """Return three parallel arrays: each attached refund's id, its identity, and the identity of its sale."""
    source = "receipts INDEXED BY attached_refunds WHERE refund_of IS NOT NULL AND NOT replaced"
    return select_columns(db, ["id", "ifnull(family, id)", "refund_of"], source)
