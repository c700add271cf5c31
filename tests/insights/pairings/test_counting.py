"""Screening, candidate selection and the kernels, compared with naive implementations."""

import importlib.util
import inspect
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from posbasket.core import basket_index_kernel, parallel
from posbasket.core.progress import Progress
from posbasket.insights.pairings import find_baskets_containing, find_pairings, screening, screening_kernel
from posbasket.insights.pairings.ranked_sales import RankedSales, argsort_largest
from posbasket.insights.pairings.screening import PairScreener
from posbasket.insights.pairings.significance import strata_kernel
from tests.insights.pairings.simulated import make_sales, simulate_burger_bar, simulate_restaurant

BASKETS = st.lists(st.lists(st.sampled_from("abcdefg"), min_size=1, unique=True), max_size=40)


@given(BASKETS)
def test_every_pair_is_counted_once_and_correctly(executor, baskets):
    sales = make_sales(baskets)
    ranked = RankedSales(sales)
    pairs = PairScreener(ranked, executor, Progress()).count_all_pairs(7)
    names = [sales.products[item].name for item in ranked.items]
    actual = [
        (*sorted((names[first], names[second])), count)
        for first, second, count in zip(pairs.first, pairs.second, pairs.count, strict=True)
    ]
    expected = Counter(pair for basket in baskets for pair in combinations(sorted(basket), 2))
    assert sorted(actual) == sorted((*pair, count) for pair, count in expected.items())


def test_screening_drops_no_pair_that_reaches_its_critical_value(executor):
    ranked = RankedSales(simulate_burger_bar(0, planted=4, days=10).sales)
    screener = PairScreener(ranked, executor, Progress())

    def find_significant_pairs(screened):
        pairs, null = screened.overlaps, screened.null
        above, below = null.compute_upper_z_scores(pairs.count) >= 2, null.compute_lower_z_scores(pairs.count) >= 2
        return len(pairs), [set(zip(pairs.first[rows], pairs.second[rows], strict=True)) for rows in (above, below)]

    (screened,), (unscreened,) = (
        screener.screen_pairs(np.full(len(ranked.item_counts), critical_value), find_significant_pairs)
        for critical_value in (2.0, 0.0)
    )
    assert screened[0] < unscreened[0]
    assert screened[1] == unscreened[1]
    assert all(screened[1])


@given(st.lists(st.integers(0, 5), max_size=20), st.integers(1, 25))
def test_argsort_largest_matches_a_full_stable_sort(values, limit):
    expected = sorted(range(len(values)), key=lambda index: -values[index])[:limit]
    assert argsort_largest(np.array(values, float), limit).tolist() == expected


def test_selection_within_budget_is_independent_of_the_initial_sort_limit(monkeypatch):
    sales = simulate_restaurant(2, planted=6, days=60).sales
    unlimited = find_pairings(sales).together
    monkeypatch.setattr("posbasket.insights.pairings.pair_candidates.MAX_TEST_STEPS", 2_000)
    limited = find_pairings(sales).together
    monkeypatch.setattr("posbasket.insights.pairings.pair_candidates.INITIAL_SORT_LIMIT", 1)
    assert list(find_pairings(sales).together) == list(limited)
    assert 0 < len(limited) < len(unlimited)


@given(BASKETS, st.lists(st.sampled_from("abcdefg"), min_size=1, max_size=3, unique=True))
def test_index_finds_the_baskets_that_contain_every_item(baskets, names):
    sales = make_sales([*baskets, names])
    basket_indices = find_baskets_containing(sales, *map(sales.find_item, names))
    assert basket_indices.tolist() == [
        index for index, basket in enumerate([*baskets, names]) if set(names) <= set(basket)
    ]


def test_result_is_independent_of_batch_size(monkeypatch):
    sales = simulate_restaurant(2, planted=4, days=60).sales
    expected = find_pairings(sales)
    monkeypatch.setattr(screening, "BATCH_SIZE", 1)
    monkeypatch.setattr(parallel, "MIN_STEPS_PER_CHUNK", 100)
    assert list(find_pairings(sales).together) == list(expected.together) != []


def test_uncompiled_kernels_give_the_same_result(monkeypatch):
    compiled_result = find_pairings(simulate_restaurant(2, planted=4, days=25).sales)
    for kernel in (basket_index_kernel, screening_kernel, strata_kernel):
        source = Path(kernel.__file__).with_name(kernel.__name__.rpartition(".")[2] + ".py")
        spec = importlib.util.spec_from_file_location("uncompiled_kernel", source)
        uncompiled = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(uncompiled)
        for name, function in inspect.getmembers(uncompiled, inspect.isfunction):
            monkeypatch.setattr(kernel, name, function)
    uncompiled_result = find_pairings(simulate_restaurant(2, planted=4, days=25).sales)

    assert [(pairing.products, pairing.grade, pairing.count) for pairing in uncompiled_result.together] == [
        (pairing.products, pairing.grade, pairing.count) for pairing in compiled_result.together
    ]
    assert [pairing.expected for pairing in uncompiled_result.together] == pytest.approx(
        [pairing.expected for pairing in compiled_result.together]
    )
    assert uncompiled_result.together
