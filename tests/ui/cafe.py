"""Synthetic till exports for a small café, with the planted pairings in `PAIRINGS`."""

import csv
import os
import random
from datetime import date, timedelta

FIRST_DAY = date(2026, 3, 2)
HEADER = ["Receipt number", "Date", "Time", "Item", "Barcode", "Category", "Quantity", "Total"]
MENU = {  # product: (category, price)
    "Coffee": ("Drinks", 3.0),
    "Tea": ("Drinks", 2.5),
    "Juice": ("Drinks", 3.2),
    "Toast": ("Food", 2.8),
    "Soup": ("Food", 5.5),
    "Roll": ("Food", 1.2),
    "Scone": ("Cakes", 3.1),
    "Brownie": ("Cakes", 3.4),
    "Brownie large": ("Cakes", 4.4),
    "M&M <S>": ("Cakes", 1.5),
    "Carrier bag": ("", 0.1),
}
BARCODES = {name: str(5012345678900 + number) for number, name in enumerate(MENU)}
# product: (partner, probability that a basket with the product also gets the partner)
PAIRINGS = {"Toast": ("Coffee", 0.55), "Soup": ("Roll", 0.7), "Tea": ("Scone", 0.25), "Juice": ("M&M <S>", 0.3)}


def write_export(path, day_count, first_day_index=0, receipts_per_day=60):
    """Write a CSV export and return `path`. Day 0 is `FIRST_DAY`, and each day's rows are seeded by its index."""
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(HEADER)
        for day_index in range(first_day_index, first_day_index + day_count):
            writer.writerows(_generate_rows(day_index, receipts_per_day))
    return path


def write_day_export(directory, day_index=70):
    """Write one day's export and return its path. The mtime is backdated, so that the file counts as complete."""
    path = write_export(directory / f"day-{day_index}.csv", day_count=1, first_day_index=day_index)
    os.utime(path, (path.stat().st_atime, path.stat().st_mtime - 60))
    return path


def _generate_rows(day_index, receipt_count):
    rng = random.Random(day_index)
    for receipt_index in range(receipt_count):
        items = dict.fromkeys(rng.choices(list(MENU), k=rng.choice([1, 1, 2])))
        items |= {
            partner: None
            for item, (partner, probability) in PAIRINGS.items()
            if item in items and rng.random() < probability
        }
        date_and_time = (
            FIRST_DAY + timedelta(day_index),
            f"{8 + 9 * receipt_index // receipt_count:02}:{rng.randrange(60):02}",
        )
        for item in items:
            yield [
                f"R{day_index}-{receipt_index}",
                *date_and_time,
                item,
                BARCODES[item],
                MENU[item][0],
                1,
                f"{MENU[item][1]:.2f}",
            ]
