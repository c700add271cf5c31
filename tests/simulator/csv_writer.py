"""Writing an export as a CSV file, in a generic layout or in Square's."""

import csv
import os
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path
from random import Random

from tests.simulator.exports import Export, Row
from tests.simulator.ledger import Ledger

GENERIC_HEADERS_BY_ROLE = {
    "receipt": "Receipt No",
    "date": "Date",
    "time": "Time",
    "outlet": "Store",
    "product": "Item",
    "code": "SKU",
    "category": "Category",
    "quantity": "Quantity",
    "price": "Unit Price",
    "total": "Amount",
}


@dataclass(frozen=True)
class FileFormat:
    """The conventions of one shop's till and spreadsheet."""

    date_order: str  # "dmy" or "mdy", for all dates with slashes
    till_writes_iso_dates: bool
    spreadsheet_separator: str  # a semicolon implies a decimal comma
    till_header: str


def draw_file_format(rng: Random, ledger: Ledger) -> FileFormat:
    date_order = rng.choice(("dmy", "mdy"))
    return FileFormat(
        date_order,
        till_writes_iso_dates="square" in ledger.features or rng.random() < 0.7,
        spreadsheet_separator=rng.choice(",;") if date_order == "dmy" else ",",
        till_header=rng.choice(("Till", "Register", "Terminal", "Station")),
    )


def write_export(directory: Path, ledger: Ledger, export: Export, file_format: FileFormat) -> None:
    """Write `export` into `directory`, with `export.saved_at` as its modification time."""
    rows = export.rows[::-1] if "newest-first" in ledger.features else export.rows
    records = [_format_row(ledger, export, file_format, row) for row in rows]
    path = directory / export.name
    with path.open("w", encoding="utf-8", newline="") as file:
        separator = file_format.spreadsheet_separator if export.is_resaved else ","
        writer = csv.DictWriter(file, list(records[0]), delimiter=separator)
        writer.writeheader()
        writer.writerows(records)
    timestamp = export.saved_at.replace(tzinfo=UTC).timestamp()
    os.utime(path, (timestamp, timestamp))


def _format_row(ledger: Ledger, export: Export, file_format: FileFormat, row: Row) -> dict[str, str]:
    features, receipt, product, time = ledger.features, row.receipt, row.line.product, row.time

    def format_cents(cents: int) -> str:
        if "square" in features:
            return f"{'-' * (cents < 0)}${abs(cents) / 100:.2f}"
        if not export.is_resaved:
            return f"{cents / 100:.2f}"
        return f"{cents / 100:g}".replace(".", "," if file_format.spreadsheet_separator == ";" else ".")

    if file_format.till_writes_iso_dates and not export.is_resaved:
        date_text = f"{time:%Y-%m-%d}"
    elif file_format.date_order == "dmy":
        date_text = f"{time:%d/%m/%Y}"
    else:
        date_text = f"{time.month}/{time.day}/{time.year}" if export.is_resaved else f"{time:%m/%d/%Y}"
    time_text = f"{time:%H:%M:%S}" if export.has_seconds else f"{time:%H:%M}"
    named_at = export.period.exported_at if "retroactive-rename" in features else row.line.added_at
    name = product.new_name if product in ledger.renamed_products and named_at >= ledger.renamed_at else product.name
    net_cents, tax_cents = ledger.compute_amounts(row.line)
    is_void = export.shows_void(receipt)
    if "square" in features:
        return {
            "Date": date_text,
            "Time": time_text,
            "Category": product.category,
            "Item": f"{name} (Voided)" if is_void else name,
            "Qty": str(row.line.quantity) if export.is_resaved else f"{row.line.quantity:.1f}",
            "Price Point Name": "Regular",
            "SKU": product.code if "code-column" in features else "",
            "Modifiers Applied": "",
            "Gross Sales": format_cents(0 if is_void else net_cents),
            "Discounts": format_cents(0),
            "Net Sales": format_cents(0 if is_void else net_cents),
            "Tax": format_cents(0 if is_void else tax_cents),
            "Transaction ID": receipt.number,
            "Device Name": receipt.till.name if "till-column" in features else "",
            "Event Type": "Refund" if receipt.is_refund else "Payment",
            "Location": receipt.till.outlet if "outlet-column" in features else "",
        }
    cells = [
        ("Receipt No", receipt.number.lstrip("0") if export.is_resaved else receipt.number, bool(receipt.number)),
        ("Date", date_text, True),
        ("Time", time_text, True),
        ("Store", receipt.till.outlet, "outlet-column" in features),
        (file_format.till_header, receipt.till.name, "till-column" in features),
        ("SKU", product.code, "code-column" in features),
        ("Item", name, True),
        ("Category", product.category, "category-column" in features),
        ("Quantity", str(row.line.quantity), True),
        ("Unit Price", format_cents(product.price_cents), True),
        ("Amount", format_cents(product.price_cents * row.line.quantity), True),
        ("Tax", format_cents(tax_cents), ledger.tax_basis_points > 0),
        ("Status", "Voided" if is_void else "Completed", "voids-marked" in features),
    ]
    return {header: text for header, text, is_present in cells if is_present}
