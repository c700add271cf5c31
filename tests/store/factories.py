"""Factories for parsed sales files, with a compact notation for receipt lines.

A receipt is `make_sale("17", "2026-03-02 09:30", "Tea", "2 Scone @5.00", "-1 Tea", "void Cake")`. `_LINE_PATTERN`
has the full notation.
"""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal

import numpy as np

from posbasket.core.money import MISSING, QUANTITY_SCALE, to_units
from posbasket.core.periods import NO_DAY, NO_TIME, to_day_number
from posbasket.core.receipts import Item, Lines, LineState, Receipts, SalesFile

_LINE_PATTERN = re.compile(
    r"(?P<void>void )?(?:(?P<quantity>-?\d+) )?(?P<name>.*?)(?: /(?P<variant>.+?))?(?: #(?P<code>\S+))?"
    r"(?: in:(?P<category>.+?))?(?: with:(?P<modifiers>.+?))?(?: @(?P<amount>\S+))?(?: tax:(?P<tax>\S+))?"
    r"(?: cost:(?P<cost>\S+))?"
)


@dataclass(frozen=True)
class Sale:
    number: str
    timestamp: str  # ISO 8601, or "" for an undated receipt
    lines: tuple[str, ...]
    outlet: str = ""

    def at(self, outlet):
        return replace(self, outlet=outlet)


def make_sale(number, timestamp, *lines):
    return Sale(str(number), timestamp, lines)


def make_sales_file(*sales, layout="usual", till="", unique=False, interleaved=False, **overrides):
    """Build a `SalesFile`. `unique` sets `has_unique_numbers`, and `overrides` overrides any other field."""
    sales = sorted(sales, key=lambda receipt: receipt.timestamp)
    rows = [_LINE_PATTERN.fullmatch(line).groupdict("") for receipt in sales for line in receipt.lines]
    items, item_indices = _factorize(Item(row["name"], row["variant"], row["code"], row["category"]) for row in rows)
    item_indices[[not (row["name"] or row["code"]) for row in rows]] = -1
    modifiers, modifier_indices = _factorize(row["modifiers"] for row in rows)
    outlets, outlet = _factorize(receipt.outlet for receipt in sales)
    quantity = np.array([int(row["quantity"] or 1) * QUANTITY_SCALE for row in rows])
    state = np.where([bool(row["void"]) for row in rows], LineState.VOIDED, quantity < 0).astype(np.int8)
    offsets = np.cumsum([0, *(len(receipt.lines) for receipt in sales)])
    days, seconds_of_day = np.array([_parse_timestamp(receipt.timestamp) for receipt in sales], np.int32).T
    has_sold_line, has_returned_line = (
        np.add.reduceat(state == kind, offsets[:-1]) > 0 for kind in (LineState.SOLD, LineState.RETURNED)
    )
    numbers = [receipt.number for receipt in sales]
    file = SalesFile(
        name="export.csv",
        till=till,
        layout=layout,
        receipts=Receipts(
            offsets,
            numbers if any(numbers) else None,
            outlet,
            days,
            seconds_of_day,
            has_returned_line & ~has_sold_line,
            is_interleaved=interleaved,
        ),
        lines=Lines(
            item_indices,
            state,
            quantity,
            *(_parse_amounts(rows, column) for column in ("amount", "tax", "cost")),
            modifier_indices,
        ),
        items=items,
        outlets=outlets,
        modifiers=modifiers,
        has_unique_numbers=unique,
        has_line_amounts=True,
        tax_in_price=False,
        currency="",
        date_order="",
        assigned_columns={},
        rows_read=len(rows),
        skipped_rows={},
        notes=[],
    )
    return replace(file, **overrides)


def import_sales(shop, *sales, **overrides):
    return shop.imports.import_parsed_files(["export.csv"], [make_sales_file(*sales, **overrides)])


def get_receipt_counts(summary):
    """Return (added, updated, known)."""
    return summary.receipts_added, summary.receipts_updated, summary.receipts_known


def get_basket_products(shop):
    return [basket.products for basket in shop.list_baskets()]


def get_visible_state(shop):
    """Return the shop's observable state, independent of the order of receipts within one second."""
    rows = sorted((str(basket.time), str(basket.receipt), basket.products) for basket in shop.list_baskets())
    return shop.get_status(), rows, shop.get_day_totals(), shop.products.list_products()


def _factorize(values):
    """Return the distinct values, and the index of each value among them."""
    index_by_value = {}
    indices = np.array([index_by_value.setdefault(value, len(index_by_value)) for value in values], np.int32)
    return list(index_by_value), indices


def _parse_amounts(rows, column):
    if any(row[column] for row in rows):
        return np.array([to_units(Decimal(row[column])) if row[column] else MISSING for row in rows])
    return None


def _parse_timestamp(timestamp):
    if not timestamp:
        return NO_DAY, NO_TIME
    parsed = datetime.fromisoformat(timestamp)
    seconds_of_day = parsed.hour * 3600 + parsed.minute * 60 + parsed.second if ":" in timestamp else NO_TIME
    return to_day_number(parsed), seconds_of_day
