"""Small deterministic sales for the suggestion tests."""

from dataclasses import replace

import numpy as np

from posbasket.core.sales import Product
from tests.insights.pairings.simulated import MONDAY, make_sales

# (hour, count per day, basket)
DAILY_BASKETS = [
    (8, 6, ["Coffee", "Toast"]),
    (8, 3, ["Coffee", "Croissant"]),
    (8, 5, ["Coffee"]),
    (12, 4, ["Soup", "Roll"]),
    (12, 2, ["Coffee", "Sandwich"]),
    (15, 4, ["Tea", "Scone"]),
    (15, 2, ["Tea", "Cake"]),
    (15, 1, ["Green tea", "Scone"]),
]


def make_cafe_sales(days=40, extra_baskets=(), **product_fields):
    """Repeat DAILY_BASKETS for `days` days, and add `extra_baskets`, a list of (day, hour, basket).

    `product_fields` sets fields of `Product` by product name, as in `Tea={"category": "Teas"}`.
    """
    rows = [(day, hour, basket) for day in range(days) for hour, count, basket in DAILY_BASKETS for _ in range(count)]
    day, hour, baskets = zip(*sorted([*rows, *extra_baskets], key=lambda row: row[:2]), strict=True)
    sales = make_sales(baskets, MONDAY + np.array(day), 3600 * np.array(hour))
    return replace(
        sales, products=tuple(Product(name, **product_fields.get(name, {})) for name in sales.baskets.labels)
    )


def get_product_names(suggestions):
    return [suggestion.product for suggestion in suggestions]
