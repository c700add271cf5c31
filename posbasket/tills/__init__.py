"""Reads till exports into receipts.

`readers` turns a file into sheets of text cells. `detection` finds each sheet's header and layout, from a till's
declaration or by inference. `parsing` converts cell values, and `assembly` groups the rows into receipts.
"""

from posbasket.tills.basket_files import read_baskets
from posbasket.tills.declarations import KnownTill, load_known_tills
from posbasket.tills.product_lists import is_product_list, read_inventory, read_product_list
from posbasket.tills.reader import ReadOptions, read_sales

__all__ = [
    "KnownTill",
    "ReadOptions",
    "is_product_list",
    "load_known_tills",
    "read_baskets",
    "read_inventory",
    "read_product_list",
    "read_sales",
]
