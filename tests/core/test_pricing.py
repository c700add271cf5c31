from decimal import Decimal

import pytest

from posbasket.core.pricing import Pricing, compute_product_pricing, compute_unit_margin
from posbasket.core.sales import Product

PRICE, DEFAULT_MARGIN = Decimal("3.00"), Decimal("0.6")


@pytest.mark.parametrize("cost", [None, Decimal(0)])
def test_zero_cost_counts_as_unknown(cost):
    product = Product("Tea", price=PRICE, cost=cost)
    assert compute_unit_margin(product, DEFAULT_MARGIN) == Decimal("1.80")
    assert compute_product_pricing(product, DEFAULT_MARGIN) == Pricing(PRICE, PRICE, Decimal("1.80"), True)


@pytest.mark.parametrize(("cost", "expected"), [("1.00", "1.50"), ("2.75", "-0.25")])
def test_known_cost_is_subtracted_from_the_net_price(cost, expected):
    product = Product("Tea", price=PRICE, net_price=Decimal("2.50"), cost=Decimal(cost))
    assert compute_unit_margin(product, DEFAULT_MARGIN) == Decimal(expected)
    pricing = compute_product_pricing(product, DEFAULT_MARGIN)
    assert (pricing.margin, pricing.margin_assumed) == (Decimal(expected), False)


def test_product_without_a_price_has_no_margin():
    assert compute_unit_margin(Product("Tea", cost=Decimal(1)), DEFAULT_MARGIN) is None


@pytest.mark.parametrize("price", [None, Decimal(0), Decimal("0.009")])
def test_product_without_a_price_of_at_least_one_cent_has_no_pricing(price):
    assert compute_product_pricing(Product("Tea", price=price), DEFAULT_MARGIN) is None
