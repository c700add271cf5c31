import re
from datetime import time

import pytest

from posbasket.insights.suggestions import Suggester, format_percent
from tests.insights.pairings.simulated import make_sales, simulate_grocer
from tests.insights.suggestions.factories import make_cafe_sales


def get_reason(sales, cart, product, at=None):
    return next(
        suggestion.reason for suggestion in Suggester.fit(sales).suggest(cart, at, 50) if suggestion.product == product
    )


def test_association_is_compared_with_the_other_receipts():
    assert (
        get_reason(make_cafe_sales(10), ["Tea"], "Scone")
        == "On 40 of 60 receipts with Tea (67%), against 5% of the rest."
    )


def test_best_seller_is_not_described_as_an_association():
    assert (
        get_reason(make_cafe_sales(10), ["Tea"], "Coffee")
        == "A best seller in its own right: on 160 of all 270 receipts."
    )


def test_the_hour_is_named_where_it_explains_the_suggestion():
    expected = "Sells well at this hour: on 40 of 60 receipts from 12:00 to 12:59."
    assert get_reason(make_cafe_sales(10), [], "Soup", time(12, 5)) == expected


def test_new_product_is_counted_over_recent_days():
    sales = make_cafe_sales(60, [(day, 15, ["Bun"]) for day in range(50, 60) for _ in range(5)])
    assert get_reason(sales, [], "Bun") == "Selling well lately: on 50 of 428 receipts in the latest 14 days."


def test_one_receipt_is_not_a_significant_association():
    assert get_reason(make_sales([["a", "b"], ["c"]]), ["a"], "b") == "On the only receipt with a; no clear link."


def test_braces_in_a_name_are_not_interpolated():
    assert "with {x} 100% (100%)" in get_reason(make_sales([["{x} 100%", "b"], ["c"], ["d"]] * 30), ["{x} 100%"], "b")


def test_every_count_in_a_reason_matches_the_baskets():
    sales = simulate_grocer(3, planted=8, days=40, products=60).sales
    baskets = [set(sales.baskets[index]) for index in range(len(sales))]
    suggester, comparison_count = Suggester.fit(sales), 0
    for cart in baskets[-60:]:
        for suggestion in suggester.suggest(sorted(cart)):
            if partner := re.search(r"with (Product \d+)", suggestion.reason):
                assert partner[1] in cart
                population = [basket for basket in baskets if partner[1] in basket]
                comparison_count += 1
            elif "latest 14 days" in suggestion.reason:
                population = baskets[(sales.day <= sales.day[-1] - 14).sum() :]
            else:
                population = baskets
            count = sum(suggestion.product in basket for basket in population)
            assert re.search(rf"n {count:,} of (all )?{len(population):,} receipts", suggestion.reason)
    assert comparison_count >= 10


@pytest.mark.parametrize(
    ("fraction", "expected"),
    [(0, "0%"), (0.0004, "under 0.1%"), (0.014, "1.4%"), (0.3, "30%"), (0.996, "99.6%"), (1, "100%")],
)
def test_fraction_is_never_rounded_to_0_or_100_percent(fraction, expected):
    assert format_percent(fraction) == expected
