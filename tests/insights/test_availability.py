import numpy as np
import pytest

from posbasket.core.baskets import Baskets
from posbasket.core.periods import NO_DAY, NO_TIME
from posbasket.core.sales import Product, Sales
from posbasket.insights.availability import infer_availability


def make_sales_on_days(days_by_product):
    rows = sorted((day, name) for name, days in days_by_product.items() for day in days)
    baskets = Baskets.from_lists([name] for _, name in rows)
    days = np.array([day for day, _ in rows], np.int32)
    return Sales(baskets, tuple(map(Product, baskets.labels)), np.arange(len(rows)), days, np.full_like(days, NO_TIME))


def get_available_names(sales):
    return {
        product.name
        for product, is_available in zip(sales.products, infer_availability(sales), strict=True)
        if is_available
    }


@pytest.mark.parametrize(
    ("days", "expected"),
    [
        pytest.param(range(396), True, id="daily, out of stock for four days"),
        pytest.param(range(390), False, id="daily, no sales for ten days"),
        pytest.param(range(0, 390, 7), True, id="weekly, two weeks missed"),
        pytest.param(range(0, 340, 7), False, id="weekly, two months missed"),
        pytest.param(range(0, 340, 30), True, id="monthly, two months missed"),
        pytest.param([*range(20), *range(365, 385)], False, id="second season over"),
        pytest.param([*range(20), 399], True, id="back in season"),
        pytest.param([380], True, id="sold once, recently"),
        pytest.param([200], False, id="sold once, long ago"),
        pytest.param([0, 140], False, id="rare, and no sales for a trading year"),
        pytest.param([NO_DAY], True, id="only in undated sales"),
    ],
)
def test_gap_is_tested_against_the_products_own_sales_rate(days, expected):
    assert ("Pie" in get_available_names(make_sales_on_days({"Tea": range(400), "Pie": days}))) == expected


def test_closure_makes_no_product_unavailable():
    assert get_available_names(make_sales_on_days({"Tea": [*range(100), 160], "Pie": range(100)})) == {"Tea", "Pie"}


def test_product_without_sales_is_unavailable():
    sales = make_sales_on_days({"Tea": [NO_DAY], "Pie": [NO_DAY]})
    assert get_available_names(sales.take(np.array([False, True]))) == {"Tea"}
    assert get_available_names(sales.take(np.array([False, False]))) == set()
