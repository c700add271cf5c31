"""Synthetic café sales, writers for each file format, and comparable views of a SalesFile."""

import csv
import io
import random
import zipfile
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path

import xlsxwriter

from posbasket.core.import_prompts import LayoutOverrides
from posbasket.core.money import MISSING, QUANTITY_SCALE, from_units, round_to_cents
from posbasket.core.periods import to_timestamp
from posbasket.core.receipts import LineState
from posbasket.tills import ReadOptions, read_sales

SAMPLES_DIRECTORY = Path(__file__).with_name("samples")
MENU = {  # name: (price, category)
    "Café crème": ("3.20", "Drinks"),
    "Espresso": ("2.10", "Drinks"),
    "Green tea": ("2.80", "Drinks"),
    "Orange juice": ("3.90", "Drinks"),
    "Croissant": ("1.60", "Bakery"),
    "Rye loaf": ("4.50", "Bakery"),
    "Apple tart": ("3.75", "Bakery"),
    "Ham, cheese roll": ("5.40", "Lunch"),
    "Soup": ("6.00", "Lunch"),
    "Picnic box": ("14.95", "Lunch"),
}
TAX_RATE = Decimal("0.10")


@dataclass(frozen=True)
class Line:
    number: int  # of the receipt
    timestamp: datetime
    name: str
    quantity: int
    price: Decimal

    @property
    def total(self):
        return self.price * self.quantity

    @property
    def tax(self):
        """The tax included in `total`."""
        return round_to_cents(self.total - self.total / (1 + TAX_RATE))


def make_receipts(receipt_count=40, seed=0):
    """Return receipts as lists of Line, over three days from 13 March 2026, so that the date order is unambiguous."""
    rng, receipts = random.Random(seed), []
    for index in range(receipt_count):
        day, index_in_day = divmod(index, -(-receipt_count // 3))
        timestamp = datetime(2026, 3, 13 + day, 8) + timedelta(minutes=23 * index_in_day + rng.randrange(20))
        names = rng.sample(sorted(MENU), rng.choice([1, 2, 2, 3]))
        receipts.append(
            [Line(1001 + index, timestamp, name, rng.choice([1, 1, 1, 2, 3]), Decimal(MENU[name][0])) for name in names]
        )
    return receipts


def get_expected_baskets(receipts):
    """Return what `extract_baskets` must give for a file written from `receipts`."""
    return [{line.name: line.quantity for line in lines} for lines in receipts]


def to_rows(receipts):
    """Return a minimal export: a header, then one row per line."""
    rows = [[line.number, line.timestamp, line.name, line.quantity, line.price] for lines in receipts for line in lines]
    return [["Receipt", "Date", "Item", "Qty", "Price"], *rows]


def to_csv(rows, separator=","):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows(rows)
    return buffer.getvalue()


def to_xlsx(rows_by_title):
    """Return the bytes of a workbook with one sheet per title. Numbers and dates become typed cells."""
    buffer = io.BytesIO()
    options = {"default_date_format": "yyyy-mm-dd hh:mm", "strings_to_urls": False, "strings_to_formulas": False}
    with xlsxwriter.Workbook(buffer, options) as workbook:
        for title, rows in rows_by_title.items():
            sheet = workbook.add_worksheet(title)
            for row_index, row in enumerate(rows):
                sheet.write_row(row_index, 0, row)
    return buffer.getvalue()


def to_zip(content_by_name):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in content_by_name.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write_file(directory, content, name="sales.csv"):
    """Write `content`, text or bytes, and return the path. Parent directories are created."""
    path = directory / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read_table(path, date_order="", **assigned_columns):
    """Return the only SalesFile in `path`."""
    (sales,) = read_sales([path], ReadOptions(global_answers=LayoutOverrides(assigned_columns, date_order)))
    return sales


def extract_baskets(sales):
    """Return {product: quantity} for each receipt that has a sold item."""
    baskets, lines = [], sales.lines
    for receipt_index in range(len(sales.receipts)):
        basket = Counter()
        for index in _get_line_indices(sales, receipt_index):
            if lines.state[index] == LineState.SOLD and lines.item[index] >= 0:
                item = sales.items[lines.item[index]]
                basket[item.name or item.code] += int(lines.quantity[index]) / QUANTITY_SCALE
        baskets += [dict(basket)] if basket else []
    return baskets


def extract_timestamps(sales):
    return list(map(to_timestamp, sales.receipts.day, sales.receipts.seconds_of_day, strict=True))


def sum_net_sales(sales):
    amount = sales.lines.amount
    if amount is None:
        return None
    return from_units(int(amount[(amount != MISSING) & (sales.lines.state != LineState.VOIDED)].sum()))


def describe_sales(sales):
    """Return the contents of `sales` as text, in the format of samples/*.txt."""
    summary = [sales.till or "Unknown till", sales.currency, "(tax in price)" * sales.tax_in_price]
    output = [" ".join(filter(None, summary))]
    output += [f"Skipped rows {list(rows)}: {reason}" for reason, rows in sales.skipped_rows.items()]
    output += [f"Note: {note}" for note in sales.notes]
    receipts = sales.receipts
    for index, timestamp in enumerate(extract_timestamps(sales)):
        number, outlet = receipts.number and receipts.number[index], sales.outlets[receipts.outlet[index]]
        fields = (number, timestamp, outlet, receipts.is_refund[index] and "refund")
        output.append(" | ".join(str(field) for field in fields if field))
        output += [f"  {_describe_line(sales, line_index)}" for line_index in _get_line_indices(sales, index)]
    return "\n".join(output) + "\n"


def _get_line_indices(sales, receipt_index):
    return range(*sales.receipts.offsets[receipt_index : receipt_index + 2])


def _describe_line(sales, index):
    lines = sales.lines
    fields = [LineState(lines.state[index]).name.lower(), "(no product)"]
    if lines.item[index] >= 0:
        item = sales.items[lines.item[index]]
        fields[1] = f"{lines.quantity[index] / QUANTITY_SCALE:g} x {item.name}"
        fields += [f"{name} {getattr(item, name)}" for name in ("variant", "code", "category") if getattr(item, name)]
    if lines.modifiers is not None and lines.modifiers[index] >= 0:
        fields.append(f"with {sales.modifiers[lines.modifiers[index]]}")
    for name in ("amount", "tax", "cost"):
        if (money := getattr(lines, name)) is not None and money[index] != MISSING:
            fields.append(f"{name} {from_units(int(money[index])):.2f}")
    return " | ".join(fields)
