"""The owner's edits to products: the editable fields and their current values."""

from collections import defaultdict
from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from sqlite_utils import Database

type Edits = Mapping[str, Mapping[str, str]]  # values by product key, then by `Field`


class Field(StrEnum):
    """An editable field. The enum's values are stored in the shop file. Setting a field to "" clears it."""

    HIDDEN = "hidden"  # "1" or "0"
    CATEGORY = "category"
    PRICE = "price"  # an integer in core.money units
    COST = "cost"  # an integer in core.money units
    STOCK = "stock"
    MERGED_INTO = "merged_into"  # a product name
    SPLIT = "split"  # "1"
    SEPARATE = "separate"  # "1": the name is not joined with another name that was sold under its code


class FieldChange(NamedTuple):
    product_key: str  # `to_name_key` of the product's name
    field: Field
    value: str


def read_edits(db: Database) -> Edits:
    """Return the latest value of each edited field of each product."""
    edits: dict[str, dict[str, str]] = defaultdict(dict)
    for product_key, field, value in db.execute("SELECT product, field, value FROM product_changes ORDER BY id"):
        edits[product_key][field] = value
    return dict(edits)
