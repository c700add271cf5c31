"""Invariants of the list of ideas on random, degenerate sales."""

import random
from decimal import Decimal

import numpy as np
import pytest

from posbasket import Baskets
from posbasket.core.formats import Formats
from posbasket.core.periods import NO_DAY, NO_TIME
from posbasket.core.progress import Progress
from posbasket.core.sales import Product, Sales
from posbasket.insights.pairings import find_pairings
from posbasket.promotions.context import SalesContext
from posbasket.promotions.ideas import Preferences, find_ideas
from posbasket.promotions.offers import Offer

PRICES = [None, *map(Decimal, ("0", "-1", "0.004", "0.05", "2.5", "3.99", "12", "45000"))]


def generate_random_sales(rng):
    """Return sales that may have unsold products, invalid prices, and baskets without a date or time."""
    prices = rng.sample(PRICES, rng.randint(1, 6))
    products = tuple(
        Product(
            f"{rng.choice(['Tea', 'Bun', 'Jar'])} {number}",
            "ABCDEF"[number % 6] * (number % 7 < 6),
            (),
            price,
            price,
            cost,
        )
        for number in range(rng.choice([2, 3, 8, 30]))
        for price, cost in [(rng.choice(prices), rng.choice([None, None, *prices]))]
    )
    basket_count = rng.choice([1, 5, 300, 3500, 3500])
    sold_items = range(rng.randint(max(len(products) - 2, 1), len(products)))
    max_basket_size, pair_probability = rng.choice([1, 2, 5]), rng.choice([0, 0.3, 1])
    baskets = [
        set(rng.choices(sold_items, [1 / (1 + item) for item in sold_items], k=rng.randint(1, max_basket_size)))
        for _ in range(basket_count)
    ]
    baskets = [
        [*basket | ({sold_items[-1]} if len(sold_items) // 2 in basket and rng.random() < pair_probability else set())]
        for basket in baskets
    ]
    day = np.sort(rng.choices(range(19000, 19000 + rng.choice([1, 20, 400])), k=basket_count)).astype(np.int32)
    seconds_of_day = np.array([rng.triangular(8, 24, 9) * 3600 for _ in range(basket_count)], np.int32)
    undated_count = rng.choice([0, 0, basket_count // 2, basket_count])
    day[:undated_count], seconds_of_day[: rng.choice([undated_count, basket_count])] = NO_DAY, NO_TIME
    offsets = np.cumsum([0, *map(len, baskets)])
    items = Baskets(offsets, np.concatenate(baskets).astype(np.int32), [product.name for product in products])
    return Sales(
        items, products, np.arange(basket_count), day, seconds_of_day, rng.choice([None, np.full(basket_count, 50_000)])
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("level", ["product", "category"])
def test_ideas_are_unique_and_every_deal_can_break_even(level):
    generated_idea_count = 0
    for seed in range(70):
        rng = random.Random(seed)
        sales = generate_random_sales(rng)
        names = [product.name for product in sales.to_level(level).products]
        own_offer, trial_offer = (Offer("combo", tuple(rng.sample(names, 2)), level) for _index in range(2))
        context = SalesContext(sales, level, Decimal("0.6"), {trial_offer.key: range(19000, 19400, rng.choice([1, 2]))})
        preferences = Preferences(own_offers=[own_offer], stock_flags={rng.choice(names): "expiring"})
        ideas = find_ideas(context, find_pairings(context.sales), [], preferences, Formats(), Progress())
        assert len({idea.offer.key for idea in ideas}) == len(ideas), seed
        assert all(
            idea.deal.can_break_even and 0 < idea.deal.discount < idea.deal.full_price for idea in ideas if idea.deal
        )
        assert all(idea.evidence for idea in ideas), seed
        generated_idea_count += sum(not idea.is_own for idea in ideas)
    assert generated_idea_count >= 10
