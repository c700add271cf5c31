import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from posbasket.core.errors import Cancelled
from posbasket.core.periods import NO_DAY, NO_TIME
from posbasket.core.progress import Progress
from posbasket.insights.pairings import compute_evidence, find_pairings, pair_candidates
from posbasket.insights.pairings.significance.order_test import is_chronological
from tests.insights.pairings.simulated import (
    MONDAY,
    make_sales,
    simulate_bakery,
    simulate_burger_bar,
    simulate_cafe,
    simulate_grocer,
    simulate_restaurant,
)


def get_product_sets(pairings):
    return {frozenset(pairing.products) for pairing in pairings}


def make_independent_sales(get_additions, basket_count=12_000, seed=0):
    """Create 100 baskets a day of independent products, each extended by `get_additions(basket, rng, day, hour)`."""
    rng = np.random.default_rng(seed)
    index = np.arange(basket_count)
    day, seconds_of_day = index // 100, 8 * 3600 + index % 100 * 360
    basket_lists = [[f"P{item}" for item in np.flatnonzero(row)] for row in rng.random((basket_count, 20)) < 0.1]
    for basket, day_and_hour in zip(basket_lists, zip(day, seconds_of_day // 3600, strict=True), strict=True):
        basket += get_additions(basket, rng, *day_and_hour)
    return make_sales(basket_lists, MONDAY + day, seconds_of_day)


def sample_products(rng, probability, *products):
    return [product for product in products if rng.random() < probability]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("simulate", [simulate_grocer, simulate_restaurant, simulate_burger_bar, simulate_bakery])
def test_planted_pairs_are_confirmed_and_nothing_else_is(simulate, seed):
    shop = simulate(seed, planted=6)
    together = find_pairings(shop.sales).together
    assert get_product_sets(together.filter_confirmed()) == shop.planted_pairs
    assert len(together) <= len(shop.planted_pairs) + 5


def test_only_planted_pairs_are_confirmed_despite_group_orders_and_seasons(data):
    shop = simulate_cafe(data.parent / "tools/simulate_shop.py", seed=1, planted=8)
    assert get_product_sets(find_pairings(shop.sales).together.filter_confirmed()) == shop.planted_pairs


@pytest.mark.parametrize(
    "simulate",
    [
        pytest.param(lambda: simulate_grocer(25, days=730, per_day=60, products=100), id="years of weather"),
        pytest.param(lambda: simulate_restaurant(5, days=1000, per_day=12), id="a few tables a day"),
    ],
)
def test_residual_confounding_in_a_long_history_is_not_confirmed(simulate):
    assert not find_pairings(simulate().sales).together.filter_confirmed()


@pytest.mark.parametrize(
    "is_on_sale",
    [
        pytest.param(lambda day, hour: hour == 12, id="one hour"),
        pytest.param(lambda day, hour: day % 7 == 2, id="one weekday"),
        pytest.param(lambda day, hour: 40 <= day < 50, id="ten days"),
        pytest.param(lambda day, hour: day in (13, 57, 101), id="three events"),
        pytest.param(lambda day, hour: day % 7 == 4 and hour > 14 and day > 60, id="Friday afternoons lately"),
    ],
)
def test_products_confounded_by_time_are_not_a_pairing(is_on_sale):
    pairings = find_pairings(
        make_independent_sales(
            lambda _, rng, *day_and_hour: sample_products(rng, 0.4 * is_on_sale(*day_and_hour), "A", "B")
        )
    )
    assert not pairings.filter_by_product("A").together.filter_by_product("B")


def test_receipt_order_controls_for_time_of_day_without_times():
    shop = simulate_restaurant(3, planted=6).drop_times()
    assert get_product_sets(find_pairings(shop.sales).together.filter_confirmed()) == shop.planted_pairs


@pytest.mark.parametrize("simulate", [simulate_grocer, simulate_restaurant])
def test_receipt_order_controls_for_hours_and_seasons_without_dates(simulate):
    shop = simulate(3, planted=6).drop_dates()
    assert get_product_sets(find_pairings(shop.sales).together.filter_confirmed()) == shop.planted_pairs


def test_the_order_of_undated_baskets_is_ignored_where_it_is_shuffled_or_sorted():
    baskets = simulate_bakery(0, days=60).sales.baskets
    basket_lists = [sorted(baskets[index]) for index in range(len(baskets))]
    shuffled = [basket_lists[index] for index in np.random.default_rng(0).permutation(len(basket_lists))]
    results = [
        is_chronological(make_sales(order).baskets, len(basket_lists))
        for order in (basket_lists, shuffled, sorted(basket_lists))
    ]
    assert results == [True, False, False]


def test_limited_step_budget_keeps_the_strongest_pairs(monkeypatch):
    shop = simulate_grocer(0, planted=6)
    unlimited = find_pairings(shop.sales).together.filter_confirmed()
    monkeypatch.setattr(pair_candidates, "MAX_TEST_STEPS", 20_000)
    assert (
        set() < get_product_sets(find_pairings(shop.sales).together.filter_confirmed()) <= get_product_sets(unlimited)
    )
    monkeypatch.setattr(pair_candidates, "MAX_TEST_STEPS", 0)
    assert not find_pairings(shop.sales).together


def test_basket_size_is_controlled_for_without_dates():
    rng = np.random.default_rng(0)
    purchases = rng.random((10_000, 60)) < 0.06 * rng.lognormal(0, 0.8, (10_000, 1))
    purchases[:, 1] |= purchases[:, 0] & (rng.random(10_000) < 0.3)
    sales = make_sales([[f"P{item}" for item in np.flatnonzero(row)] for row in purchases])
    assert get_product_sets(find_pairings(sales).together.filter_confirmed()) == {frozenset({"P0", "P1"})}


def test_outlier_baskets_are_counted_but_generate_no_candidates():
    def get_additions(basket, rng, *day_and_hour):
        if rng.random() < 0.01:
            return ["P0", "Jam", *(f"Trade {number}" for number in rng.integers(2) * 150 + np.arange(150))]
        return sample_products(rng, 0.3 if "P0" in basket else 0.01, "Jam")

    sales = make_independent_sales(get_additions)
    (pairing,) = find_pairings(sales).together.filter_confirmed()
    assert (pairing.products, pairing.count) == (("Jam", "P0"), compute_evidence(sales, ["Jam", "P0"]).count)


def test_identical_orders_appended_to_an_undated_file_are_a_pairing():
    baskets = make_independent_sales(lambda *_: []).baskets
    sales = make_sales([baskets[index] for index in range(len(baskets))] + [["Saffron", "Paella rice"]] * 20)
    assert get_product_sets(find_pairings(sales).together.filter_confirmed()) == {frozenset({"Saffron", "Paella rice"})}


def test_strong_pair_of_rare_products_is_confirmed():
    sales = make_independent_sales(
        lambda _, rng, *day_and_hour: ["Saffron", "Paella rice"] if rng.random() < 0.0015 else []
    )
    (pairing,) = find_pairings(sales).together.filter_confirmed()
    assert set(pairing.products) == {"Saffron", "Paella rice"}
    assert pairing.count < 25


def test_pair_is_listed_once_with_the_rarer_product_first():
    sales = make_independent_sales(
        lambda basket, rng, *day_and_hour: sample_products(rng, 0.3 if "P0" in basket else 0.01, "Jam")
    )
    (pairing,) = find_pairings(sales).together.filter_by_product(" jam")
    baskets = [set(sales.baskets[index]) for index in range(len(sales))]

    assert pairing.products == ("Jam", "P0") == tuple(sales.products[item].name for item in pairing.items)
    assert pairing.count == sum({"Jam", "P0"} <= basket for basket in baskets) > 2 * pairing.expected
    assert pairing.product_counts == tuple(sum(name in basket for basket in baskets) for name in pairing.products)
    assert pairing.basket_count == len(sales)


def test_three_way_interaction_is_a_triple():
    sales = make_independent_sales(
        lambda basket, rng, *day_and_hour: sample_products(rng, 0.7 if {"P0", "P1"} <= set(basket) else 0.05, "Lime")
    )
    (triple,) = (pairing for pairing in find_pairings(sales).together.filter_confirmed() if len(pairing.products) == 3)
    assert set(triple.products[:2]) == {"P0", "P1"}
    assert triple.products[2] == "Lime"
    assert triple.count == compute_evidence(sales, triple.products).count


def test_two_pairs_that_share_a_product_are_not_a_triple():
    sales = make_independent_sales(
        lambda basket, rng, *day_and_hour: sample_products(rng, 0.5 if "P0" in basket else 0.03, "Salt", "Vinegar")
    )
    assert [pairing for pairing in find_pairings(sales).together if len(pairing.products) == 3] == []


def test_products_that_never_share_a_basket_are_listed_apart():
    pairings = find_pairings(
        make_independent_sales(
            lambda _, rng, *day_and_hour: sample_products(rng, 0.3, rng.choice(["Cola", "Diet cola"]))
        )
    )
    (pairing,) = pairings.apart.filter_confirmed()
    assert (set(pairing.products), pairing.count) == ({"Cola", "Diet cola"}, 0)
    assert pairing.expected > 100


def test_a_short_menu_in_small_baskets_is_not_listed_apart():
    """Empty baskets are not recorded, and that truncation makes every pair look negatively associated."""
    purchases = np.random.default_rng(0).random((20_000, 6)) < 0.8 / np.arange(2, 8)
    assert not find_pairings(make_sales([[f"P{item}" for item in np.flatnonzero(row)] for row in purchases])).apart


def test_breakfast_and_supper_are_not_listed_apart():
    sales = make_independent_sales(
        lambda _, rng, day, hour: sample_products(rng, 0.4, "Porridge" if hour < 11 else "Stew")
    )
    assert not find_pairings(sales).apart.filter_by_product("Porridge")


def test_pair_below_its_marginal_expectation_is_not_listed_together():
    """Bread is mostly bought alone, but where it is not, it is with P0."""
    rng = np.random.default_rng(0)
    basket_lists = (
        [["Bread"]] * 6_000
        + [["Bread", "P0"]] * 300
        + [[f"P{a}", f"P{b}"] for a, b in rng.integers(8, size=(6_000, 2))]
    )
    assert not find_pairings(make_sales(basket_lists)).together.filter_by_product("Bread")


def test_pairings_are_sorted_by_excess_count():
    together = find_pairings(simulate_restaurant(0, planted=6).sales).together
    excess = [pairing.count - pairing.expected for pairing in together]
    assert excess == sorted(excess, reverse=True)
    assert list(together[1:3]) == [together[1], together[2]]
    assert not together.filter_by_product("No such product")


def test_small_sample_reports_raw_counts_and_missing_days():
    sales = simulate_grocer(0, days=4).sales
    insufficient_sample = find_pairings(sales).insufficient_sample
    assert insufficient_sample.basket_count == len(sales)
    assert insufficient_sample.missing_days == pytest.approx(
        insufficient_sample.missing_baskets / (len(sales) / 4), abs=1.5
    )
    counts = [pair.count for pair in insufficient_sample.most_frequent_pairs]
    assert (
        counts
        == sorted(counts, reverse=True)
        == [compute_evidence(sales, pair.products).count for pair in insufficient_sample.most_frequent_pairs]
    )
    assert len(counts) == 20


def test_large_sample_without_pairings_is_not_insufficient():
    assert find_pairings(make_independent_sales(lambda *_: [], basket_count=4_000)).insufficient_sample is None


def test_missing_days_is_none_without_dates():
    insufficient_sample = find_pairings(make_sales([["Tea", "Scone"], ["Tea"]])).insufficient_sample
    assert [(pair.products, pair.count, pair.product_counts) for pair in insufficient_sample.most_frequent_pairs] == [
        (("Scone", "Tea"), 1, (1, 2))
    ]
    assert insufficient_sample.missing_days is None


@given(
    st.lists(
        st.tuples(
            st.sampled_from([NO_DAY, MONDAY, MONDAY + 400]),
            st.sampled_from([NO_TIME, 0, 86_399]),
            st.lists(st.sampled_from("abcd"), min_size=1, unique=True),
        ),
        max_size=30,
    )
)
def test_any_small_mix_of_dated_and_undated_baskets_is_an_insufficient_sample(rows):
    rows.sort()
    sales = make_sales([row[2] for row in rows], [row[0] for row in rows], [row[1] for row in rows])
    insufficient_sample = find_pairings(sales).insufficient_sample
    assert [pair.count for pair in insufficient_sample.most_frequent_pairs] == [
        compute_evidence(sales, pair.products).count for pair in insufficient_sample.most_frequent_pairs
    ]


def test_empty_sales_have_no_pairings():
    sales = simulate_restaurant(0, days=3).sales
    pairings = find_pairings(sales.take(np.zeros(len(sales), bool)))
    assert (len(pairings.together), len(pairings.apart), pairings.insufficient_sample.most_frequent_pairs) == (0, 0, ())


def test_cancelling_stops_the_search():
    stages = []
    progress = Progress(lambda stage, _: (stages.append(stage), len(stages) == 3 and progress.cancel()))
    with pytest.raises(Cancelled):
        find_pairings(simulate_restaurant(0, days=30).sales, progress)
    assert len(stages) == 3
