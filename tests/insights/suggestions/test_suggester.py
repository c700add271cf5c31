from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, time
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from posbasket import PosbasketError
from posbasket.core.pricing import compute_product_pricing
from posbasket.insights.suggestions import Suggester, feature_tables
from posbasket.insights.suggestions.suggester import compute_margins
from tests.insights.pairings.simulated import make_sales
from tests.insights.suggestions.factories import get_product_names, make_cafe_sales

LETTERS = st.sampled_from("abcdefgh")


@pytest.fixture(scope="module")
def suggester():
    return Suggester.fit(make_cafe_sales(Tea={"codes": ("5012345678900", "T-1")}))


@pytest.mark.parametrize(("cart", "expected"), [("Toast", "Coffee"), ("Tea", "Scone"), ("Roll", "Soup")])
def test_most_associated_product_ranks_first(suggester, cart, expected):
    assert get_product_names(suggester.suggest([cart]))[0] == expected


def test_cart_items_interact_where_single_items_are_uninformative():
    baskets = [["a", "b", "x"], ["c", "d", "x"], ["a", "c", "y"], ["b", "d", "y"]] * 100
    suggester = Suggester.fit(make_sales(baskets))
    assert get_product_names(suggester.suggest(["a", "b"], top=1)) == ["x"]
    assert get_product_names(suggester.suggest(["a", "c"], top=1)) == ["y"]


def test_empty_cart_gets_the_best_sellers_of_the_hour(suggester):
    assert get_product_names(suggester.suggest([], top=1)) == ["Coffee"]
    assert set(get_product_names(suggester.suggest([], time(15, 20), top=2))) == {"Tea", "Scone"}


def test_suggestions_depend_on_the_hour(suggester):
    assert get_product_names(suggester.suggest(["Coffee"], datetime(2025, 2, 17, 8, 30), top=1)) == ["Toast"]
    assert get_product_names(suggester.suggest(["Coffee"], datetime(2025, 2, 17, 12, 30), top=1)) == ["Sandwich"]


def test_suggestions_depend_on_the_weekday():
    sundays = [(day, 12, ["Soup", "Pie"]) for day in range(6, 70, 7) for _ in range(12)]
    suggester = Suggester.fit(make_cafe_sales(70, sundays))
    assert get_product_names(suggester.suggest(["Soup"], date(2025, 3, 23), top=1)) == ["Pie"]
    assert get_product_names(suggester.suggest(["Soup"], date(2025, 3, 19), top=1)) == ["Roll"]


def test_hour_without_sales_still_gets_suggestions(suggester):
    assert get_product_names(suggester.suggest(["Tea"], time(3), top=1)) == ["Scone"]


def test_unknown_entries_are_ignored_and_reported(suggester):
    assert suggester.suggest(["Moon rock", "Tea", ""]) == suggester.suggest(["Tea"])
    assert suggester.suggest(["Moon rock"]) == suggester.suggest([])
    assert suggester.find_unknown_entries(["Moon rock", "tea", "Moon rock"]) == ["Moon rock"]


@pytest.mark.parametrize("entry", ["5012345678900", "5012345678900\r\n", "t-1", " TEA "])
def test_barcode_or_spelling_variant_resolves_to_the_product(suggester, entry):
    assert suggester.find_unknown_entries([entry]) == []
    assert suggester.suggest([entry, entry]) == suggester.suggest(["Tea"])


def test_unavailable_product_is_never_suggested_but_may_be_in_the_cart():
    suggester = Suggester.fit(
        make_cafe_sales(60, [(day, 15, ["Tea", "Mince pie"]) for day in range(30) for _ in range(20)])
    )
    for cart in ([], ["Tea"]):
        for by_margin in (False, True):
            assert "Mince pie" not in get_product_names(suggester.suggest(cart, top=50, by_margin=by_margin))
    assert "Mince pie" not in suggester.products
    assert suggester.products[0] in {"Coffee", "Tea"}
    assert get_product_names(suggester.suggest(["Mince pie"], top=1)) == ["Tea"]


def test_recently_popular_product_outranks_the_all_time_best_seller():
    suggester = Suggester.fit(
        make_cafe_sales(60, [(day, 15, ["Tea", "Bun"]) for day in range(53, 60) for _ in range(15)])
    )
    assert get_product_names(suggester.suggest(["Tea"], top=1)) == ["Bun"]


def test_new_product_falls_back_to_its_category():
    teas = {name: {"category": "Teas"} for name in ("Tea", "Green tea", "Oolong")}
    bakes = {name: {"category": "Bakes"} for name in ("Scone", "Cake")}
    meals = {name: {"category": "Meals"} for name in ("Soup", "Roll", "Toast", "Sandwich", "Croissant")}
    sales = make_cafe_sales(
        extra_baskets=[(39, 15, ["Oolong"])], Coffee={"category": "Coffees"}, **teas, **bakes, **meals
    )
    [top_suggestion] = Suggester.fit(sales).suggest(["Oolong"], top=1)
    assert top_suggestion.product == "Scone"
    assert "with anything from Teas" in top_suggestion.reason


def test_unranked_product_falls_back_to_similar_baskets(monkeypatch):
    monkeypatch.setattr(feature_tables, "MAX_RANKED_PRODUCTS", 5)
    suggester = Suggester.fit(
        make_cafe_sales(extra_baskets=[(day, 12, ["Candles", "Matches"]) for day in range(4, 40, 5)])
    )
    assert get_product_names(suggester.suggest(["Candles"], top=1)) == ["Matches"]


@pytest.mark.parametrize(
    ("scone", "cake", "default_margin", "expected"),
    [
        pytest.param({}, {}, 0.6, "Scone", id="no prices"),
        pytest.param({"price": 2, "cost": 1}, {"price": 9, "cost": 1}, 0.6, "Cake", id="high price"),
        pytest.param({"price": 2, "cost": 1}, {"price": 9, "cost": 8}, 0.6, "Scone", id="high price, low margin"),
        pytest.param({"price": 2, "cost": 1}, {"price": 9}, 0.9, "Cake", id="high default margin"),
        pytest.param({"price": 2, "cost": 1}, {"price": 9}, 0.1, "Scone", id="low default margin"),
        pytest.param({"price": 2, "cost": 1}, {"price": 9, "net_price": 5, "cost": 4}, 0.6, "Scone", id="tax"),
        pytest.param({"price": 2, "cost": 3}, {"price": 9, "cost": 4}, 0.6, "Cake", id="sold at a loss"),
    ],
)
def test_by_margin_ranks_by_probability_times_margin(scone, cake, default_margin, expected):
    product_fields = [{field: Decimal(value) for field, value in fields.items()} for fields in (scone, cake)]
    suggester = Suggester.fit(make_cafe_sales(3, Scone=product_fields[0], Cake=product_fields[1]))
    [top_suggestion] = suggester.suggest(["Tea"], top=1, by_margin=True, default_margin=default_margin)
    assert top_suggestion.product == expected
    assert top_suggestion.chance in [pytest.approx(suggestion.chance) for suggestion in suggester.suggest(["Tea"])]


def test_margins_match_those_of_ideas_and_a_cost_of_zero_is_unknown():
    sales = make_cafe_sales(
        3,
        Scone={"price": Decimal("3.00"), "cost": Decimal(0)},
        Cake={"price": Decimal("9.00"), "net_price": Decimal("7.50"), "cost": Decimal("2.00")},
        Tea={"price": Decimal("2.40"), "net_price": Decimal("2.00")},
    )
    margins = compute_margins(sales.products, 0.6)
    for name, expected in {"Scone": Decimal("1.80"), "Cake": Decimal("5.50"), "Tea": Decimal("1.20")}.items():
        item = sales.find_item(name)
        assert compute_product_pricing(sales.products[item], Decimal("0.6")).margin == expected
        assert margins[item] == float(expected)


@pytest.mark.parametrize(("break_even_factor", "expected"), [(0.95, "Scone"), (1.05, "Cake")])
def test_by_margin_uses_the_default_margin_for_a_cost_of_zero(break_even_factor, expected):
    """The cake's margin is set just below or above the value at which it ties with a scone margin of 1.80."""
    probabilities = {
        suggestion.product: suggestion.chance for suggestion in Suggester.fit(make_cafe_sales(3)).suggest(["Tea"])
    }
    cake_margin = Decimal(break_even_factor * 1.80 * probabilities["Scone"] / probabilities["Cake"])
    sales = make_cafe_sales(
        3, Scone={"price": Decimal("3.00"), "cost": Decimal(0)}, Cake={"price": cake_margin + 1, "cost": Decimal(1)}
    )
    assert get_product_names(Suggester.fit(sales).suggest(["Tea"], top=1, by_margin=True)) == [expected]


@given(st.lists(st.sets(LETTERS, min_size=1), max_size=30), st.lists(LETTERS), st.integers(1, 12), st.booleans())
def test_any_cart_in_any_small_shop_gets_valid_suggestions(baskets, cart, top, by_margin):
    suggestions = Suggester.fit(make_sales(map(sorted, baskets))).suggest(cart, None, top, by_margin)
    remaining_products = set().union(*baskets) - set(cart)
    probabilities = [suggestion.chance for suggestion in suggestions]
    assert (
        len(suggestions)
        == len(set(get_product_names(suggestions)) & remaining_products)
        == min(top, len(remaining_products))
    )
    assert probabilities == sorted(probabilities, reverse=True)
    assert all(0 < suggestion.chance < 1 and suggestion.reason for suggestion in suggestions)
    assert sum(probabilities) <= 1


@pytest.mark.parametrize("basket_size", [1, 600])
def test_sales_without_training_samples_still_give_suggestions(basket_size):
    sales = make_sales([[str((first + index) % 700) for index in range(basket_size)] for first in range(120)])
    assert len(Suggester.fit(sales).suggest(["1"])) == 3


def test_full_ranking_has_every_product_once_and_total_probability_at_most_1():
    sales = make_sales([[str(number % 90), str((number * 7 + 1) % 97)] for number in range(1500)])
    suggestions = Suggester.fit(sales).suggest(["3"], top=10**9)
    assert len(suggestions) == len(set(get_product_names(suggestions))) == 96
    assert sum(suggestion.chance for suggestion in suggestions) <= 1


def test_suggest_is_thread_safe(suggester):
    carts = [[name] for name in suggester.products] * 20
    with ThreadPoolExecutor(4) as executor:
        assert list(executor.map(suggester.suggest, carts)) == list(map(suggester.suggest, carts))


def test_invalid_arguments_are_rejected(suggester):
    with pytest.raises(TypeError, match="not a single string"):
        suggester.suggest("Tea")
    with pytest.raises(PosbasketError, match="at least one suggestion, not 0"):
        suggester.suggest(["Tea"], top=0)
    with pytest.raises(PosbasketError, match=r"default margin .* not 6000%"):
        suggester.suggest(["Tea"], by_margin=True, default_margin=60)
    with pytest.raises(TypeError, match="date"):
        suggester.suggest(["Tea"], at="08:30")
