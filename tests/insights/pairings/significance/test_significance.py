"""Strata, null distributions and critical values, compared with exact distributions."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.stats import hypergeom, norm

from posbasket.core.basket_index import CsrArray
from posbasket.core.progress import Progress
from posbasket.insights.pairings import find_baskets_containing
from posbasket.insights.pairings.ranked_sales import Overlaps, RankedSales
from posbasket.insights.pairings.screening import PairScreener
from posbasket.insights.pairings.significance.critical_values import CONFIRMED_ERROR_RATE, compute_critical_values
from posbasket.insights.pairings.significance.expected_overlap import OverlapEstimator
from posbasket.insights.pairings.significance.null_model import compute_null_distributions
from posbasket.insights.pairings.significance.strata import (
    STRATUM_SIZE,
    Strata,
    build_stratifications,
    stratify_by_time,
)
from tests.insights.pairings.simulated import simulate_restaurant


def test_strata_are_bounded_in_size_and_cover_every_multi_item_basket():
    sales = simulate_restaurant(1, days=30).sales
    for strata in build_stratifications(sales):
        included = strata.stratum_indices >= 0
        assert included.all() if strata.kind == "time" else (included == (sales.baskets.get_sizes() > 1)).all()
        assert np.bincount(strata.stratum_indices[included]).tolist() == strata.sizes.tolist()
        assert 1 <= strata.sizes.min() <= strata.sizes.max() <= STRATUM_SIZE


def test_null_moments_are_sums_of_hypergeometric_moments(executor):
    sales = simulate_restaurant(1, days=20).sales
    ranked, strata = RankedSales(sales), stratify_by_time(sales)
    pairs = PairScreener(ranked, executor, Progress()).count_all_pairs(4)
    (null,) = compute_null_distributions(ranked.inverted_index, strata, [pairs], executor, Progress())

    sizes = strata.sizes.astype(int)
    for row in range(len(pairs)):
        first, second = (
            np.bincount(strata.stratum_indices[ranked.inverted_index[rank]], minlength=len(sizes))
            for rank in (pairs.first[row], pairs.second[row])
        )
        assert null.mean[row] == pytest.approx((first * second / sizes).sum())
        with np.errstate(all="ignore"):
            assert null.variance[row] == pytest.approx(np.nansum(hypergeom.var(sizes, first, second)))


@given(
    st.sampled_from([6, 12, 24]),
    st.lists(
        st.tuples(st.sampled_from([3, 10, 40, 150]), st.integers(1, 23), st.integers(1, 23)), min_size=1, max_size=3
    ),
)
@example(24, [(8, 1, 1)])
@example(24, [(40, 1, 2)])
@example(24, [(150, 1, 1), (3, 12, 12)])
@example(6, [(40, 1, 1), (10, 3, 3)])
@example(6, [(10, 1, 2)])
@example(6, [(40, 1, 5)])
@example(12, [(40, 11, 1)])
def test_z_scores_are_conservative_relative_to_the_exact_tail(executor, size, stratum_specs):
    """Each of `stratum_specs` is (number of strata, first set's count per stratum, second set's count per stratum)."""
    exact_pmf, sets, stratum = np.ones(1), ([], []), 0
    for stratum_count, *set_counts in stratum_specs:
        set_counts = [min(count, size - 1) for count in set_counts]
        stratum_pmf = hypergeom.pmf(np.arange(min(set_counts) + 1), size, *set_counts)
        for _ in range(stratum_count):
            exact_pmf = np.convolve(exact_pmf, stratum_pmf)
            for baskets, count in zip(sets, set_counts, strict=True):
                baskets += range(stratum * size, stratum * size + count)
            stratum += 1
    stratum_indices, zeros = np.arange(stratum, dtype=np.int32).repeat(size), np.zeros(stratum)
    strata = Strata("time", stratum_indices, np.zeros(len(stratum_indices), np.float32), zeros + size, zeros, zeros)
    basket_sets = CsrArray(np.cumsum([0, *map(len, sets)]), np.concatenate(sets).astype(np.int32))
    counts = np.arange(len(exact_pmf), dtype=np.int32)
    (null,) = compute_null_distributions(
        basket_sets, strata, [Overlaps(counts * 0, counts * 0 + 1, counts)], executor, Progress()
    )
    for score, tail in (
        (null.compute_upper_z_scores(counts), exact_pmf[::-1].cumsum()[::-1]),
        (null.compute_lower_z_scores(counts), exact_pmf.cumsum()),
    ):
        assert (norm.sf(score) >= tail)[(score > 2) & (score < 7)].all()


@pytest.mark.parametrize("set_size", [2, 3])
def test_significance_levels_sum_to_at_most_the_error_budget(set_size):
    counts = np.array([900, 500, 500, 200, *range(150, 4, -5), 4, 4])
    levels = norm.sf(compute_critical_values(counts, set_size, 0.5).confirmed)
    total = sum(levels[ranks[-1]] for ranks in combinations(range(len(counts)), set_size))
    assert 0.4 * CONFIRMED_ERROR_RATE < total <= 0.5 * CONFIRMED_ERROR_RATE


def test_overlap_estimate_is_the_larger_of_the_stratified_and_unstratified_expectation():
    sales = simulate_restaurant(1, days=20).sales
    strata, estimator = stratify_by_time(sales), OverlapEstimator(sales)
    included = np.arange(len(sales)) % 3 > 0
    for items in combinations(range(6), 2):
        first, second = (find_baskets_containing(sales, item) for item in items)
        for mask in (np.ones(len(sales), bool), included):
            groups = [
                set(np.flatnonzero(mask & (strata.stratum_indices == index))) for index in range(len(strata.sizes))
            ]
            stratified = sum(
                len(group & set(first)) * len(group & set(second)) / len(group) for group in groups if group
            )
            expected = max(stratified, mask[first].sum() * mask[second].sum() / mask.sum())
            assert estimator.estimate_for_baskets(first, second, mask) == pytest.approx(expected)
        assert estimator.estimate_for_items(*items) == pytest.approx(estimator.estimate_for_baskets(first, second))
