"""The shop that the exports should produce, derived from the ledger and the exports alone.

Where two ledgers give the same files, the expected shop follows these rules:

- Without numbers, the lines of one till and time are one receipt. Tills that the files do not name count as one.
- A receipt that is missing from a later export stays.
- A receipt that only lacks lines, and owns the first or last row of a file, was cut and not edited.

`ambiguities` finds the receipts of the remaining such situations.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from tests.simulator.exports import Export, Row
from tests.simulator.ledger import NEVER, Ledger, Receipt

type ShownRows = dict[Row, bool]  # row: whether the last export that contains it marks it as voided


@dataclass(frozen=True)
class ExpectedReceipt:
    sources: tuple[Receipt, ...]  # more than one only without numbers
    time: datetime
    products: tuple[str, ...]  # sorted; empty for a refund or a voided receipt
    net_cents: int


def truncate_time(time: datetime, has_seconds: bool) -> datetime:
    return time if has_seconds else time.replace(second=0)


def get_visible_till(ledger: Ledger, receipt: Receipt) -> tuple[str, str]:
    """Return as much of the outlet and till of `receipt` as a column or a separate file reveals."""
    if ledger.features & {"till-column", "file-per-till"}:
        return receipt.till.outlet, receipt.till.name
    return receipt.till.outlet if "outlet-column" in ledger.features else "", ""


def is_at_boundary(export: Export, receipt: Receipt) -> bool:
    """Return whether `receipt` owns the first or last row. Without numbers, it does if it has that row's time."""
    if receipt.number:
        return receipt in (export.rows[0].receipt, export.rows[-1].receipt)
    times = {truncate_time(row.time, export.has_seconds) for row in export.rows_by_receipt[receipt]}
    return any(truncate_time(export.rows[index].time, export.has_seconds) in times for index in (0, -1))


def replay_exports(exports: list[Export]) -> dict[Receipt, ShownRows]:
    """Return the last state of each receipt, as far as any export shows it."""
    shown: dict[Receipt, ShownRows] = defaultdict(dict)
    for export in sorted(exports, key=lambda export: export.period.exported_at):
        for receipt, rows in export.rows_by_receipt.items():
            known_rows = shown[receipt]
            # Where every file with the receipt starts or ends at it, none goes on beyond a cut.
            is_boundary = is_at_boundary(export, receipt) and (
                export.is_cut
                or not all(is_at_boundary(each, receipt) for each in exports if receipt in each.rows_by_receipt)
            )
            has_added_line = any(row.line.added_at > row.line.sold_at for row in rows)
            for row in list(known_rows):
                is_removed = row.line.removed_at <= export.period.exported_at
                is_replaced = has_added_line and not export.is_cut and row.line.product.category in export.categories
                if is_removed and (is_replaced if is_boundary else export.covers_row(row)):
                    del known_rows[row]
            known_rows.update(dict.fromkeys(rows, export.shows_void(receipt)))
    return dict(shown)


def list_applied_rules(
    exports: list[Export], shown: dict[Receipt, ShownRows], expected_receipts: list[ExpectedReceipt]
) -> frozenset[str]:
    """Return the names of the rules that make `expected_receipts` differ from the ledger."""
    sources = [source for receipt in expected_receipts for source in receipt.sources]
    is_applied_by_name = {
        "one-receipt-per-time": len(set(sources)) < len(sources) or len(sources) > len(expected_receipts),
        "missing-receipt-stays": any(
            receipt.voided_at != NEVER and not any(rows.values()) for receipt, rows in shown.items()
        ),
        "edit-taken-as-cut": any(
            row.line.removed_at <= export.period.exported_at and row.line.product.category in export.categories
            for export in exports
            for receipt in export.rows_by_receipt
            for row in shown[receipt]
        ),
    }
    return frozenset(name for name, is_applied in is_applied_by_name.items() if is_applied)


def build_expected_receipts(
    ledger: Ledger, exports: list[Export], shown: dict[Receipt, ShownRows]
) -> list[ExpectedReceipt]:
    rows_with_seconds = {row for export in exports if export.has_seconds for row in export.rows}
    groups: dict[object, list[Row]] = defaultdict(list)
    for receipt, rows in shown.items():
        times_with_seconds = {row.time for row in rows if row in rows_with_seconds}
        for row in rows:
            time = truncate_time(row.time, row.time in times_with_seconds)
            groups[receipt if receipt.number else (get_visible_till(ledger, receipt), time)].append(row)
    expected_receipts = []
    for rows in groups.values():
        lines = [row.line for row in rows if not shown[row.receipt][row]]
        expected_receipts.append(
            ExpectedReceipt(
                tuple(dict.fromkeys(row.receipt for row in rows)),
                min(row.time for row in rows),
                tuple(sorted({line.product.name for line in lines if line.quantity > 0})),
                sum(ledger.compute_amounts(line)[0] for line in lines),
            )
        )
    return sorted(expected_receipts, key=lambda receipt: receipt.time)
