"""Real exports, imported with no options, against independently computed totals."""

import csv
import re
from decimal import Decimal

import numpy as np
import pytest

from posbasket import Shop
from posbasket.core.errors import PosbasketError
from posbasket.core.money import round_to_cents
from posbasket.tills import read_product_list
from posbasket.tills.detection import header as header_module
from tests.tills.factories import extract_baskets, read_table, sum_net_sales

SMAREGI_NET_SALES = "7068066"  # the sum of its receipts' own totals, after discounts; the table leaves it empty


def read_expected_rows(data):
    """Return the rows of both expected-imports tables."""
    rows = []
    for name in ("expected-imports.tsv", "expected-imports-2.tsv"):
        with (data / name).open(encoding="utf-8") as file:
            rows += csv.DictReader(file, delimiter="\t")
    return [row | {"net_sales": SMAREGI_NET_SALES} if "smaregi" in row["file"] else row for row in rows]


def test_every_real_file_matches_its_expected_totals(data, tmp_path):
    actual, expected = {}, {}
    for index, row in enumerate(read_expected_rows(data)):
        with Shop.open(tmp_path / f"{index}.posbasket") as shop:
            summary, status = shop.import_files([data / row["file"]]), shop.get_status()
        days = [str(timestamp)[:10] for timestamp in (status.first_sale, status.last_sale)]
        actual[row["file"]] = [
            summary.rows_read,
            status.receipts,
            *days,
            status.net_sales and round_to_cents(status.net_sales),
        ]
        expected_net_sales = Decimal(row["net_sales"]) if row["net_sales"] else None
        expected[row["file"]] = [
            int(row["rows"]),
            int(row["receipts"]),
            row["first_sale"],
            row["last_sale"],
            expected_net_sales,
        ]
    assert actual
    assert actual == expected


def test_loyverses_two_exports_agree_on_each_receipts_item_count(data):
    by_receipt, by_item = (
        extract_baskets(read_table(path)) for path in sorted((data / "tills/loyverse").glob("*.csv"))
    )
    assert [sum(basket.values()) for basket in by_receipt] == [sum(basket.values()) for basket in by_item]
    # In the receipts file, a name that ends in brackets is indistinguishable from a variant.
    assert sum(left != right for left, right in zip(by_receipt, by_item, strict=True)) < len(by_item) / 100


def test_toasts_modifiers_file_is_rejected_with_the_file_to_use(data):
    with pytest.raises(PosbasketError, match=r"ItemSelectionDetails\.csv"):
        read_table(data / "tills/toast/ModifiersSelectionDetails.csv")


@pytest.mark.parametrize(
    ("file", "expected_count"),
    [
        ("other/korean-bakery-wide.csv", 2_419),
        ("groceries/baskets.csv", 9_835),
        ("paper-coffee-shop/transactions.txt", 23),
        ("instacart/order_products__train.csv.gz", 131_209),
    ],
)
def test_other_shapes_give_their_published_number_of_baskets(data, file, expected_count):
    sales = read_table(data / file)
    assert np.logical_or.reduceat(sales.lines.item >= 0, sales.receipts.offsets[:-1]).sum() == expected_count


def test_no_unit_of_a_wide_file_is_lost(data):
    path = data / "other/korean-bakery-wide.csv"
    with path.open(encoding="utf-8-sig") as file:
        expected_units = sum(int(cell or 0) for row in list(csv.reader(file))[1:] for cell in row[4:])
    assert sum(sum(basket.values()) for basket in extract_baskets(read_table(path))) == expected_units


def test_product_lists_give_names_categories_prices_and_costs(data):
    first = read_product_list(data / "other/coffee-chain-products.csv")[0]
    assert (first.code, first.name, first.category) == ("1", "Brazilian - Organic", "Whole Bean/Teas")
    assert (first.price, first.cost) == (18, Decimal("14.4"))
    assert read_product_list(data / "instacart/products.csv.gz")[0].category == "cookies cakes"
    assert read_product_list(data / "groceries/categories.csv")[0].category == "sausage"


def test_real_exports_give_the_same_net_sales_without_their_declarations(data, monkeypatch):
    # Only the declaration identifies Smaregi's bundle columns. Airレジ's expected figure is before discounts and tax.
    rows = [row for row in read_expected_rows(data) if re.match("tills/(?!smaregi|airregi)", row["file"])]
    monkeypatch.setattr(header_module, "recognise_format", lambda column_names, tills: None)
    actual = {row["file"]: round_to_cents(sum_net_sales(read_table(data / row["file"]))) for row in rows}
    assert actual
    assert actual == {row["file"]: Decimal(row["net_sales"]) for row in rows}
