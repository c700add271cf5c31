"""Synthetic till exports with one known association, for the checks of a build."""

import csv
import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from xlsxwriter import Workbook

CSV_FILENAME, XLSX_FILENAME = "März.csv", "April.xlsx"
RECEIPTS_PER_EXPORT = 600
PAIR_INTERVAL = 5  # every fifth receipt contains the pair
PAIR = ANTECEDENT, CONSEQUENT = "Crème brûlée", "Espresso"  # the antecedent is never bought without the consequent
OTHER_PRODUCTS = ("Tea", "Toast", "Soup", "Scone", "Juice", "Bagel")
HEADER = ("Receipt number", "Date", "Product", "Quantity", "Price")


def generate_rows(first_receipt_number: int) -> Iterator[tuple[object, ...]]:
    """Yield the rows of RECEIPTS_PER_EXPORT receipts, at twenty receipts a day."""
    generator = random.Random(first_receipt_number)
    for number in range(first_receipt_number, first_receipt_number + RECEIPTS_PER_EXPORT):
        timestamp = datetime(2025, 3, 1, 8) + timedelta(days=number // 20, minutes=generator.randrange(540))
        basket = [*(PAIR if number % PAIR_INTERVAL == 0 else ()), *generator.sample([CONSEQUENT, *OTHER_PRODUCTS], 4)]
        for product in dict.fromkeys(basket[: generator.randint(2, 4)]):
            yield f"R{number:05}", f"{timestamp:%Y-%m-%d %H:%M:%S}", product, 1, 2.5 + len(product) / 4


def write_exports(output_directory: Path) -> None:
    with (output_directory / CSV_FILENAME).open("w", encoding="cp1252", newline="") as file:
        csv.writer(file).writerows([HEADER, *generate_rows(0)])
    with Workbook(output_directory / XLSX_FILENAME) as workbook:
        sheet = workbook.add_worksheet()
        for row_index, cells in enumerate([HEADER, *generate_rows(RECEIPTS_PER_EXPORT)]):
            sheet.write_row(row_index, 0, cells)
