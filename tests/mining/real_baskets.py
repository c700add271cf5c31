"""Reads the real datasets as unmodified lists of baskets, independently of posbasket's own readers."""

import csv
import gzip
from functools import cache


def _open_text(path):
    return (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig", errors="replace", newline="")


def _read_item_rows(path, key_columns, item_column, convert=str):
    """Read a CSV file with one item per row. Rows with equal values in `key_columns` form a basket."""
    baskets = {}
    with _open_text(path) as file:
        rows = csv.reader(file)
        header = next(rows)
        key_indices, item_index = [header.index(column) for column in key_columns], header.index(item_column)
        for row in rows:
            if row[item_index] != "NONE":
                baskets.setdefault(tuple([row[index] for index in key_indices]), {})[convert(row[item_index])] = None
    return [list(basket) for basket in baskets.values()]


def _read_basket_lines(path, separator=None, convert=int):
    with _open_text(path) as file:
        return [[convert(cell) for cell in line.rstrip("\r\n").split(separator)] for line in file if line.strip()]


READERS = {
    "bread-basket": lambda data_directory: _read_item_rows(
        data_directory / "bread-basket/sales.csv", ["Transaction"], "Item"
    ),
    "groceries": lambda data_directory: _read_basket_lines(data_directory / "groceries/baskets.csv", ",", str),
    "online-retail": lambda data_directory: _read_item_rows(
        data_directory / "online-retail/sales.csv.gz", ["InvoiceNo"], "StockCode"
    ),
    "instacart": lambda data_directory: _read_item_rows(
        data_directory / "instacart/order_products__train.csv.gz", ["order_id"], "product_id", int
    ),
    "retail": lambda data_directory: _read_basket_lines(data_directory / "fimi/retail.dat.gz"),
    "T10I4D100K": lambda data_directory: _read_basket_lines(data_directory / "fimi/T10I4D100K.dat.gz"),
    "chess": lambda data_directory: _read_basket_lines(data_directory / "fimi/chess.dat.gz"),
    "paper": lambda data_directory: _read_basket_lines(data_directory / "paper-coffee-shop/transactions.txt"),
    "coffee-chain": lambda data_directory: _read_item_rows(
        data_directory / "other/coffee-chain-sales.csv",
        ["transaction_date", "sales_outlet_id", "transaction_id"],
        "product_id",
    ),
}

# Dataset name, minimum support, expected itemset count.
BENCHMARK_CASES = [
    ("bread-basket", 0.0005, 927),
    ("groceries", 0.0005, 49_580),
    ("online-retail", 0.01, 1_087),
    ("online-retail", 0.005, 7_538),
    ("instacart", 0.005, 364),
    ("instacart", 0.0002, 47_978),
    ("retail", 0.0002, 67_186),
    ("T10I4D100K", 0.0005, 53_385),
    ("chess", 0.6, 254_944),
]


@cache
def read_dataset(data_directory, name):
    """Return the baskets of the dataset `name`, a key of READERS, as lists. The cached result must not be modified."""
    return READERS[name](data_directory)
