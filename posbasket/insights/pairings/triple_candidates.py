"""Selection of the triples whose association may not be explained by their pairs.

Triples are extended from a few hundred seed pairs, but the critical values are corrected for all possible triples, so
the selection cannot increase the false positive rate.
"""

import numpy as np
from numpy.typing import NDArray

from posbasket.core.basket_index import Float64Array, Int32Array
from posbasket.insights.pairings.ranked_sales import Overlaps, RankedSales, argsort_largest
from posbasket.insights.pairings.results import PairingRecords, make_records
from posbasket.insights.pairings.screening import PairScreener, ScreenedBatch
from posbasket.insights.pairings.significance.critical_values import (
    TRIPLE_ERROR_FRACTION,
    CriticalValues,
    compute_critical_values,
)
from posbasket.insights.pairings.significance.hypothesis_tests import PositiveAssociationTest

MIN_SEEDS, MAX_SEEDS = 20, 400  # per seed list
MAX_SEED_LINES = 4_000_000  # the approximate number of basket lines scanned per seed list
MAX_CANDIDATES = 1_000
MIN_ODDS_RATIO = 1.5
_OTHER_COLUMNS = np.array([[1, 2], [0, 2], [0, 1]])  # for each column of a triple, the other two


class TripleCandidates:
    """Triples to test in each of their three partitions into a pair and one product (Webb's productive itemsets).

    Arrays of shape [triple, 3] have one column per partition: column j separates member j from the other two.
    """

    def __init__(self, ranked: RankedSales, screener: PairScreener, seed_lists: list[Overlaps]) -> None:
        self._ranked = ranked
        self._critical = compute_critical_values(ranked.item_counts, 3, TRIPLE_ERROR_FRACTION)
        self._ranks, self._counts = _extend_seed_pairs(ranked, screener, seed_lists, self._critical)
        pairs = self._ranks[:, _OTHER_COLUMNS].reshape(-1, 2)
        _, pair_index, pair_rows = ranked.build_pair_index(pairs[:, 0], pairs[:, 1])
        self.basket_sets = ranked.inverted_index.concatenate(pair_index)  # one row per product, then one per pair
        self._pair_counts = pair_index.get_row_lengths()[pair_rows].reshape(-1, 3)
        self._pair_set_rows = (pair_rows + len(ranked.item_counts)).reshape(-1, 3)
        self._tested_rows = np.flatnonzero(
            _has_conditional_association(self._counts, self._pair_counts, ranked.item_counts[self._ranks])
        )

    def create_test(self, baseline_odds_ratio: float) -> PositiveAssociationTest:
        """Create the test of all partitions, three consecutive rows per triple, over the rows of `basket_sets`."""
        rows, ranked = self._tested_rows, self._ranked
        ranks = self._ranks[rows]
        partitions = Overlaps(ranks.ravel(), self._pair_set_rows[rows].ravel(), self._counts[rows].repeat(3))
        marginal_expected = ranked.item_counts[ranks] / max(ranked.basket_count, 1) * self._pair_counts[rows]
        return PositiveAssociationTest(
            partitions, self._critical[ranks[:, 2].repeat(3)], marginal_expected.ravel(), baseline_odds_ratio
        )

    def collect_records(self, test: PositiveAssociationTest) -> PairingRecords:
        """Return the triples whose partitions all passed `test`, with their lowest grade and highest expectation."""
        shape = len(self._tested_rows), 3
        confirmed, expected = np.zeros(shape, bool), np.full(shape, np.nan)
        confirmed.flat[test.rows], expected.flat[test.rows] = test.confirmed, test.expected
        passed = ~np.isnan(expected).any(axis=1)
        rows = self._tested_rows[passed]
        # The consequent is the member that gives the rule with the highest confidence.
        consequent_columns = self._pair_counts[rows].argmin(axis=1)
        column_order = np.column_stack([_OTHER_COLUMNS[consequent_columns][:, ::-1], consequent_columns])
        items = self._ranked.items[np.take_along_axis(self._ranks[rows], column_order, axis=1)]
        return make_records(
            list(items.T), confirmed[passed].min(axis=1), self._counts[rows], expected[passed].max(axis=1)
        )


def _extend_seed_pairs(
    ranked: RankedSales, screener: PairScreener, seed_lists: list[Overlaps], critical: CriticalValues
) -> tuple[Int32Array, Int32Array]:
    """Extend seed pairs by the products that most exceed their expected count in the pairs' baskets.

    Return the distinct triples [triple, 3] as ascending ranks, and their basket counts.
    """
    sizes = ranked.basket_sizes
    lines_per_basket = sizes @ sizes / max(sizes.sum(), 1)  # size-biased, since baskets are reached through a product
    first, second = [], []
    for seeds in seed_lists:
        within_budget = np.searchsorted(np.cumsum(seeds.count[:MAX_SEEDS]) * lines_per_basket, MAX_SEED_LINES)
        first.append(seeds.first[: max(within_budget, MIN_SEEDS)])
        second.append(seeds.second[: max(within_budget, MIN_SEEDS)])
    pairs, pair_index, _ = ranked.build_pair_index(np.concatenate(first), np.concatenate(second))

    def filter_batch(batch: ScreenedBatch) -> tuple[Int32Array, Int32Array, Float64Array]:
        seed, third, count = pairs[batch.overlaps.second], batch.overlaps.first, batch.overlaps.count
        passed = batch.null.compute_upper_z_scores(count) >= critical.promising[np.maximum(seed[:, 1], third)]
        rows = np.flatnonzero(passed & (third != seed[:, 0]) & (third != seed[:, 1]))
        rows = rows[argsort_largest((count - batch.null.mean)[rows], MAX_CANDIDATES)]
        return np.column_stack([seed[rows], third[rows]]), count[rows], count[rows] - batch.null.mean[rows]

    batches = screener.screen_extensions(pair_index, critical.promising[pairs[:, 1]], filter_batch)
    ranks, counts, excesses = map(np.concatenate, zip(*batches, strict=True))
    rows = argsort_largest(excesses, MAX_CANDIDATES)
    ranks, distinct_rows = np.unique(np.sort(ranks[rows], axis=1), axis=0, return_index=True)
    return ranks, counts[rows[distinct_rows]]


def _has_conditional_association(
    triple_counts: Int32Array, pair_counts: NDArray[np.int64], item_counts: NDArray[np.int64]
) -> NDArray[np.bool_]:
    """Return a mask by triple: given each member, the odds ratio of the other two reaches MIN_ODDS_RATIO.

    It also holds where one of the two never occurs without the other. The condition excludes redundant triples: chips
    that are associated with both fish and burgers pass all three partitions, yet add nothing to those two pairs.
    """
    with_both = triple_counts[:, None]
    with_first, with_second = np.moveaxis(pair_counts[:, _OTHER_COLUMNS], 2, 0) - with_both
    with_neither = item_counts - with_first - with_second - with_both
    return np.asarray((with_both * with_neither >= MIN_ODDS_RATIO * with_first * with_second).all(axis=1))
