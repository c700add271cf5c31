"""Selection of the pairs to test, within a fixed computation budget."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from posbasket.core.basket_index import Float64Array
from posbasket.insights.pairings.ranked_sales import Overlaps, RankedSales, argsort_largest
from posbasket.insights.pairings.results import PairingRecords, make_records
from posbasket.insights.pairings.screening import MIN_EXPECTED_COUNT, PairScreener, ScreenedBatch
from posbasket.insights.pairings.significance.critical_values import (
    NEGATIVE_PAIR_ERROR_FRACTION,
    POSITIVE_PAIR_ERROR_FRACTION,
    compute_critical_values,
)
from posbasket.insights.pairings.significance.hypothesis_tests import (
    MIN_LIFT,
    NegativeAssociationTest,
    PositiveAssociationTest,
    StratifiedTest,
)

# Testing a pair costs one step per basket of its rarer product. Beyond this budget, the weakest pairs are not tested.
MAX_TEST_STEPS = 10_000_000
INITIAL_SORT_LIMIT = 10_000


@dataclass(frozen=True, eq=False)
class _CandidateBatch:
    """The pairs of one screened batch whose z-score reaches the critical value of the grade "promising"."""

    pairs: Overlaps
    deviations: Float64Array  # abs(count - expected count), in baskets
    z_margins: Float64Array  # z-score minus critical value

    @classmethod
    def from_screened(cls, batch: ScreenedBatch, rows: NDArray[np.intp], z_margins: Float64Array) -> _CandidateBatch:
        """Keep those `rows` of `batch` whose entry in `z_margins` is not negative."""
        passed = np.flatnonzero(z_margins >= 0)
        pairs = batch.overlaps[rows[passed]]
        return cls(pairs, np.abs(pairs.count - batch.null.mean[rows[passed]]), z_margins[passed])


class PairCandidates:
    """The pairs that pass screening, as ranks with `first < second`, in descending order of deviation."""

    def __init__(self, ranked: RankedSales, screener: PairScreener) -> None:
        self._ranked = ranked
        self._positive_critical = compute_critical_values(ranked.item_counts, 2, POSITIVE_PAIR_ERROR_FRACTION)
        self._negative_critical = compute_critical_values(ranked.item_counts, 2, NEGATIVE_PAIR_ERROR_FRACTION)
        batches = screener.screen_pairs(self._positive_critical.promising, self._filter_batch)
        positive, negative = zip(*batches, strict=True)
        self.positive = screener.add_outlier_counts(self._select_candidates(positive, MAX_TEST_STEPS))
        self._negative = screener.add_outlier_counts(self._select_candidates(negative, MAX_TEST_STEPS // 4))

    def create_positive_test(self, baseline_odds_ratio: float) -> PositiveAssociationTest:
        pairs = self.positive
        return PositiveAssociationTest(
            pairs, self._positive_critical[pairs.second], self._compute_marginal_expected(pairs), baseline_odds_ratio
        )

    def create_negative_test(self) -> NegativeAssociationTest:
        pairs = self._negative
        return NegativeAssociationTest(
            pairs, self._negative_critical[pairs.second], self._compute_marginal_expected(pairs)
        )

    def collect_records(self, test: StratifiedTest) -> PairingRecords:
        """Return the pairs that passed `test`, each with its rarer product first."""
        pairs = test.remaining_overlaps
        item_columns = [self._ranked.items[pairs.second], self._ranked.items[pairs.first]]
        return make_records(item_columns, test.confirmed, pairs.count, test.expected)

    def _compute_marginal_expected(self, pairs: Overlaps) -> Float64Array:
        """Return each pair's expected count under independence, without stratification."""
        item_counts = self._ranked.item_counts
        return item_counts[pairs.first] / max(self._ranked.basket_count, 1) * item_counts[pairs.second]

    def _filter_batch(self, batch: ScreenedBatch) -> tuple[_CandidateBatch, _CandidateBatch]:
        """Return the positive and the negative candidates of `batch`."""
        pairs, null = batch.overlaps, batch.null
        positive = np.flatnonzero(pairs.count > null.mean)
        upper_scores = null[positive].compute_upper_z_scores(pairs.count[positive])
        positive_margins = upper_scores - self._positive_critical.promising[pairs.second[positive]]
        negative = np.flatnonzero((null.mean >= MIN_EXPECTED_COUNT) & (MIN_LIFT * pairs.count <= null.mean))
        negative = negative[pairs.count[negative] < self._compute_marginal_expected(pairs[negative])]
        lower_scores = null[negative].compute_lower_z_scores(pairs.count[negative])
        negative_margins = lower_scores - self._negative_critical.promising[pairs.second[negative]]
        return (
            _CandidateBatch.from_screened(batch, positive, positive_margins),
            _CandidateBatch.from_screened(batch, negative, negative_margins),
        )

    def _select_candidates(self, batches: Sequence[_CandidateBatch], max_steps: int) -> Overlaps:
        """Return as many pairs as can be tested in `max_steps`, in descending order of deviation.

        Half of the budget goes to the largest deviations, which would lead the result. The other half goes to the
        highest z-margin per step, which selects the strongly associated pairs of rare products.
        """
        pairs = Overlaps.concatenate([batch.pairs for batch in batches])
        deviations = np.concatenate([batch.deviations for batch in batches])
        steps = self._ranked.item_counts.take(pairs.second)
        if steps.sum() <= max_steps:
            return pairs[np.argsort(-deviations)]
        largest_rows = _select_within_budget(max_steps // 2, deviations, steps)
        margin_per_step = np.concatenate([batch.z_margins for batch in batches])
        margin_per_step /= steps
        margin_per_step[largest_rows] = -1  # sorts after the other rows, whose total cost exceeds the remaining budget
        rows = np.concatenate([largest_rows, _select_within_budget(max_steps // 2, margin_per_step, steps)])
        return pairs[rows[np.argsort(-deviations[rows])]]


def _select_within_budget(budget: int, priorities: Float64Array, costs: NDArray[np.int64]) -> NDArray[np.intp]:
    """Return the highest-priority rows whose cumulative cost fits `budget`, which must be less than `costs.sum()`."""
    # A full sort would dominate the selection time, so the partial sort grows until it exhausts the budget.
    limit = INITIAL_SORT_LIMIT
    while (cumulative_costs := np.cumsum(costs[rows := argsort_largest(priorities, limit)]))[-1] <= budget:
        limit *= 4
    return rows[cumulative_costs <= budget]
