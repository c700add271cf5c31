"""Deduplication and non-merchandise classification on real tills' exports."""

import csv
import random
from decimal import Decimal
from itertools import groupby

import pytest

from posbasket import Shop
from tests.store.factories import get_receipt_counts, get_visible_state

LOYVERSE_FILES = ["receipts-2023-08-01-2026-05-20.csv", "receipts-by-item-2023-08-01-2026-05-20.csv"]
SQUARE_FILE = "tills/square/items-2023-11-01-2023-12-01.csv"


def read_csv(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file))


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def get_single_import_state(path, tmp_path):
    with Shop.open(tmp_path / "reference") as reference_shop:
        reference_shop.import_files([path])
        return get_visible_state(reference_shop)


@pytest.mark.parametrize("name", [SQUARE_FILE, f"tills/loyverse/{LOYVERSE_FILES[1]}", "bread-basket/sales.csv"])
def test_overlapping_chunks_in_any_order_equal_a_single_import(shop, data, tmp_path, name):
    (header, *rows), rng = read_csv(data / name), random.Random(name)
    boundaries = [0, *sorted(rng.sample(range(len(rows)), 4)), len(rows)]
    for chunk_index in rng.sample(range(5), 5):
        chunk = rows[max(boundaries[chunk_index] - 400, 0) : boundaries[chunk_index + 1]]
        shop.import_files([write_csv(tmp_path / (data / name).name, [header, *chunk])])
    assert get_visible_state(shop) == get_single_import_state(data / name, tmp_path)


def test_category_exports_after_the_full_export_change_nothing(shop, data, tmp_path):
    header, *rows = read_csv(data / SQUARE_FILE)
    shop.import_files([data / SQUARE_FILE])
    before = get_visible_state(shop)

    def get_category(row):
        return row[header.index("Category")]

    for _category, chunk in groupby(sorted(rows, key=get_category), get_category):
        shop.import_files([write_csv(tmp_path / "part.csv", [header, *chunk])])
    assert get_visible_state(shop) == before


@pytest.mark.parametrize("step", [1, -1])
def test_loyverse_exports_match_in_either_order_and_the_itemised_one_is_used(shop, data, tmp_path, step):
    first, second = (shop.import_files([data / "tills/loyverse" / name]) for name in LOYVERSE_FILES[::step])
    assert (get_receipt_counts(first), second.receipts_added, shop.get_status().net_sales) == (
        (4084, 0, 0),
        0,
        Decimal("33758.50"),
    )
    assert get_visible_state(shop) == get_single_import_state(data / "tills/loyverse" / LOYVERSE_FILES[1], tmp_path)


@pytest.mark.parametrize(
    ("name", "hidden", "visible"),
    [
        ("bread-basket/sales.csv", {"Adjustment", "Gift voucher"}, {"Nomad bag", "Basket", "Extra Salami or Feta"}),
        ("groceries/baskets.csv", {"shopping bags"}, {"cling film/bags", "other vegetables", "misc. beverages"}),
        ("tills/odoo/sale-lines.xlsx", {"100.0% discount on total amount"}, {"IBRAQ CERAMIC DIFFUSER/ Each"}),
        ("tills/toast/ItemSelectionDetails.csv", {"Sauce Charge", "Gift Card"}, {"Water", "Pita Bread"}),
        ("tills/airregi/会計明細-20260401-20260430.csv", {"tablecharge", "丸氷"}, {"オリーブ"}),
        ("online-retail/sales.csv.gz", {"POSTAGE", "Manual", "AMAZON FEE"}, {"JUMBO BAG RED RETROSPOT"}),
    ],
)
def test_fees_are_hidden_and_merchandise_is_visible(shop, data, name, hidden, visible):
    shop.import_files([data / name])
    rows = shop.products.list_products()
    assert hidden <= {row.name for row in rows if row.hidden}
    assert visible <= {row.name for row in rows if not row.hidden}
    assert sum(row.hidden for row in rows) <= 5 + len(rows) // 40
