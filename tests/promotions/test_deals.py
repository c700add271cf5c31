import math
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from posbasket import Baskets
from posbasket.core.formats import Formats
from posbasket.core.sales import Product, Sales
from posbasket.promotions.context import SalesContext
from posbasket.promotions.deals import Deal
from posbasket.promotions.discounts import build_deal, propose_deal
from posbasket.promotions.idea_text import IdeaFormatter
from posbasket.promotions.offers import Candidate, Offer

DEAL = Deal(
    full_price=Decimal(6),
    discount=Decimal("0.50"),
    net_price_fraction=Decimal(1),
    margin=Decimal(2),
    margin_assumed=False,
    with_add_on_count=518,
    without_add_on_count=2000,
    day_count=100,
)
FORMATTER = IdeaFormatter(Formats("GBP", "en_GB"))
OFFER = Offer("combo", ("Tea", "Scone"))
amounts = st.integers(1, 2000).map(lambda count: Decimal(count) / 100)


def make_context(*products, baskets=((0, 1),) * 100 + ((0,),) * 900, margin="0.6"):
    offsets = np.cumsum([0, *map(len, baskets)])
    items = Baskets(offsets, np.concatenate(baskets).astype(np.int32), [product.name for product in products])
    days = np.zeros(len(baskets), np.int32)
    return SalesContext(Sales(items, products, np.arange(len(baskets)), days, days), "product", Decimal(margin))


def make_product(name, price, net_price=None, cost=None, category=""):
    return Product(name, category, (), Decimal(price), Decimal(net_price or price), cost and Decimal(cost))


def test_break_even_of_518_baskets_at_50_cents_off_a_margin_of_2_is_173():
    assert (DEAL.discount_cost, DEAL.break_even_sales) == (259, 173)


@given(st.integers(0, 10**6), amounts, amounts, st.integers(0, 100), amounts)
def test_break_even_is_the_minimum_sale_count_that_covers_the_discount_cost(
    with_add_on_count, discount, margin, percent, substitute_margin
):
    deal = replace(
        DEAL,
        with_add_on_count=with_add_on_count,
        discount=discount,
        margin=margin,
        substitute_fraction=percent / 100,
        substitute_margin=substitute_margin,
    )
    cost, gain = with_add_on_count * Fraction(discount), Fraction(margin) - Fraction(discount)
    reduced_gain = gain - Fraction(percent, 100) * Fraction(substitute_margin)
    assert deal.break_even_sales == (math.ceil(cost / gain) if gain > 0 else None)
    assert deal.break_even_sales_with_substitution == (math.ceil(cost / reduced_gain) if reduced_gain > 0 else None)


@pytest.mark.parametrize(
    "overrides",
    [
        {"discount": Decimal(2)},
        {"without_add_on_count": 100},
        {"substitute_fraction": 0.8, "substitute_margin": Decimal(2)},
    ],
)
def test_deal_cannot_break_even_without_margin_or_convertible_baskets(overrides):
    assert DEAL.can_break_even
    assert not replace(DEAL, **overrides).can_break_even


def test_shelf_prices_include_tax_and_break_even_excludes_it():
    context = make_context(make_product("Tea", "3.60", "3.00"), make_product("Scone", "2.40", "2.00", "0.50"))
    deal = build_deal(context, (0, 1), Decimal("0.60"))
    assert (deal.full_price, deal.price) == (6, Decimal("5.40"))
    assert (deal.net_discount, deal.margin, deal.discount_cost, deal.break_even_sales) == (0.5, 1.5, 50, 50)
    assert "£0.60 off would have given away £50.00 before tax" in FORMATTER.format_deal_summary(OFFER, deal)


@pytest.mark.parametrize("cost", [None, "0"])
def test_unknown_cost_uses_the_default_margin_and_states_it(cost):
    deal = build_deal(
        make_context(make_product("Tea", 3), make_product("Scone", 2, cost=cost), margin="0.4"), (0, 1), Decimal("0.20")
    )
    assert (deal.margin, deal.margin_assumed) == (Decimal("0.80"), True)
    assert "Assumed margin on Scone: £0.80." in FORMATTER.format_deal_summary(OFFER, deal)


def test_substitution_raises_the_break_even_point():
    cakes = make_product("Scone", 3, cost=1, category="Cakes"), make_product("Bun", 4, cost=1, category="Cakes")
    context = make_context(make_product("Tea", 3), *cakes, baskets=[(0, 1)] * 90 + [(0, 2)] * 200 + [(0,)] * 800)
    deal = build_deal(context, (0, 1), Decimal("0.50"))
    assert (
        deal.substitute_fraction,
        deal.substitute_margin,
        deal.break_even_sales,
        deal.break_even_sales_with_substitution,
    ) == (0.2, 3, 30, 50)
    assert "It needs 50 if" in FORMATTER.format_deal_summary(OFFER, deal)


@pytest.mark.parametrize(
    ("anchor_price", "add_on_price", "expected_price"),
    [
        ("3.40", "3.10", "6.00"),
        ("2.30", "1.80", "3.80"),
        ("4.99", "2.99", "7.49"),
        ("4.95", "2.95", "7.45"),
        ("8", "4", "11.50"),
        ("1500", "700", "2100"),
        ("380", "165", "520"),
        ("34000", "18000", "50000"),
        ("60", "35", "90"),
    ],
)
def test_proposed_price_matches_the_price_style(anchor_price, add_on_price, expected_price):
    assert propose_deal(
        make_context(make_product("Tea", anchor_price), make_product("Scone", add_on_price)), (0, 1)
    ).price == Decimal(expected_price)


@given(amounts, amounts, amounts, st.integers(1, 500))
def test_proposed_deal_can_break_even(anchor_price, add_on_price, cost, with_add_on_count):
    context = make_context(
        make_product("Tea", anchor_price),
        make_product("Scone", add_on_price, cost=cost),
        baskets=[(0, 1)] * with_add_on_count + [(0,)] * 300,
    )
    if deal := propose_deal(context, (0, 1)):
        assert 0 < deal.discount < add_on_price - cost
        assert deal.break_even_sales <= 75


@pytest.mark.parametrize("cost", ["2.50", "2.00", "1.90"])
def test_no_deal_is_proposed_if_the_margin_allows_no_noticeable_discount(cost):
    assert propose_deal(make_context(make_product("Tea", 3), make_product("Scone", 2, cost=cost)), (0, 1)) is None


def test_applying_a_discount_updates_all_deal_texts():
    context = make_context(make_product("Tea", 3), make_product("Scone", 3, cost=1))
    idea = FORMATTER.build_idea(context, Candidate(OFFER, "counted", 1, build_deal(context, (0, 1), Decimal("0.50"))))
    repriced = FORMATTER.apply_discount(idea, Decimal(1))
    assert (repriced.headline, repriced.deal.break_even_sales) == ("Offer Tea with Scone for £5.00", 100)
    assert "£5.00 instead of £6.00" in repriced.action
    assert "breaks even at 100 more sales" in repriced.deal_summary
    assert "cannot pay" in FORMATTER.apply_discount(idea, Decimal(2)).deal_summary
