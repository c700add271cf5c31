"""Loading of the real data sets of over 3,000 baskets as `Sales`. Till exports go through a full import."""

import csv
import gzip
import tempfile
from dataclasses import replace
from pathlib import Path

from posbasket import Shop
from posbasket.core.sales import Product
from tests.insights.pairings.simulated import make_sales
from tests.mining.real_baskets import read_dataset

EXPORTS = {
    "bread-basket": "bread-basket/sales.csv",
    "loyverse": "tills/loyverse/receipts-by-item-2023-08-01-2026-05-20.csv",
    "moka": "tills/moka/Report Item Details - 01-01-2025 - 13-12-2025 - Outlet_1.csv",
    "odoo": "tills/odoo/sale-lines.xlsx",
    "online-retail": "online-retail/sales.csv.gz",
}
SHOPS = [*EXPORTS, "groceries", "retail", "instacart"]


def load_real_sales(data_directory, name):
    if name in EXPORTS:
        with tempfile.TemporaryDirectory() as directory, Shop.open(Path(directory) / "shop.posbasket") as shop:
            shop.import_files([data_directory / EXPORTS[name]])
            return shop.get_sales()
    sales = make_sales([list(map(str, basket)) for basket in read_dataset(data_directory, name)])
    if name == "groceries":
        category_by_label = {
            row["labels"].strip(): row["level2"] for row in _read_csv_rows(data_directory / "groceries/categories.csv")
        }
        products = [Product(label, category_by_label[label.strip()]) for label in sales.baskets.labels]
    elif name == "instacart":
        rows_by_id = {row["product_id"]: row for row in _read_csv_rows(data_directory / "instacart/products.csv.gz")}
        products = [
            Product(f"{rows_by_id[label]['product_name']} {label}", rows_by_id[label]["aisle_id"])
            for label in sales.baskets.labels
        ]
    else:
        products = sales.products
    return replace(sales, products=tuple(products))


def _read_csv_rows(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
