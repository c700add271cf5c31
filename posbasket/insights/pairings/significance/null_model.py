"""The distribution of the overlap of two basket sets under independence, and the z-scores of observed counts."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from posbasket.core.basket_index import CsrArray, Float64Array, Int32Array
from posbasket.core.parallel import split_into_chunks
from posbasket.core.progress import Progress
from posbasket.insights.pairings.ranked_sales import Overlaps, RankedSales, RowSelector
from posbasket.insights.pairings.significance import strata_kernel
from posbasket.insights.pairings.significance.strata import Strata

ELASTICITY_PRIOR_WEIGHT = 2.0
MIN_POISSON_SCALE = 0.5
MAX_CHUNKS = 6
MAX_DISTINCT_BASKET_SIZE = 40  # `compute_rest_size_null` pools larger baskets
_EPSILON, _UNBOUNDED = 1e-9, 1e9


@dataclass(frozen=True, eq=False)
class NullDistribution:
    """The Mantel-Haenszel null: both sets are uniformly random within each stratum. Arrays have one row per overlap."""

    mean: Float64Array
    variance: Float64Array
    poisson_scale: Float64Array  # of the scaled Poisson that models the upper tail: 1 for rare products, else less
    fixed_size_correction: Float64Array  # see `apply_fixed_size_correction`
    max_overlap: Float64Array  # the largest count that the strata permit, or _UNBOUNDED

    @classmethod
    def from_moments(cls, mean: Float64Array, variance: Float64Array, third_moment: Float64Array) -> NullDistribution:
        """Create a distribution without a fixed-size correction or a maximum. `third_moment` is central, unsigned."""
        # The square root is conservative: a mixture of rare and of fair Bernoulli trials has little skew, yet the rare
        # ones determine its far tail.
        poisson_scale = np.sqrt(third_moment / np.maximum(variance, _EPSILON)).clip(MIN_POISSON_SCALE, 1)
        return cls(mean, variance, poisson_scale, np.zeros(len(mean)), np.full(len(mean), _UNBOUNDED))

    def __getitem__(self, rows: RowSelector | slice) -> NullDistribution:
        return NullDistribution(
            self.mean[rows],
            self.variance[rows],
            self.poisson_scale[rows],
            self.fixed_size_correction[rows],
            self.max_overlap[rows],
        )

    def apply_fixed_size_correction(self) -> NullDistribution:
        """Return the null for products that compete for the lines of a basket.

        In a basket of fixed size k, one product leaves k - 1 lines, so the odds of any other fall by 1/k. The
        uncorrected null models a menu where each product belongs to its own course and displaces no other. Real shops
        lie between the two.
        """
        correction = self.fixed_size_correction
        return replace(self, mean=self.mean - correction, variance=self.variance - correction)

    def apply_odds_ratio(self, odds_ratio: float) -> NullDistribution:
        """Return the first-order approximation of the distribution at a common `odds_ratio` in all strata."""
        return replace(self, mean=self.mean + (odds_ratio - 1) * self.variance, variance=odds_ratio * self.variance)

    def estimate_odds_ratio(self, count: Int32Array) -> Float64Array:
        """Return the odds ratio for which `apply_odds_ratio` gives a mean of `count`."""
        return 1 + (count - self.mean) / np.maximum(self.variance, _EPSILON)

    def compute_upper_z_scores(self, count: Int32Array) -> Float64Array:
        """Return conservative z-scores for the upper tail probability of `count`; 0 at or below the mean.

        The normal approximation greatly overstates significance for rare products. This takes the larger of two root
        deviances: that of a scaled Poisson with the same mean and variance, and that of Hoeffding's bound for a sum of
        `max_overlap` Bernoulli trials. The second is tighter for rare products whose count is near `max_overlap`.
        """
        excess = np.maximum(count - self.mean - 0.5, 0)
        poisson_mean = np.maximum(self.variance, _EPSILON) / self.poisson_scale**2
        poisson_deviance = _compute_deviance(poisson_mean + excess / self.poisson_scale, poisson_mean)
        successes, failures = np.maximum(self.mean, _EPSILON), np.maximum(self.max_overlap - self.mean, _EPSILON)
        # A continuity correction of 0.5 is too small where every trial succeeds.
        extra_successes = np.maximum(excess - 0.2, 0)
        success_deviance = _compute_deviance(successes + extra_successes, successes)
        failure_deviance = _compute_deviance(np.maximum(failures - extra_successes, _EPSILON), failures)
        return _to_z_scores(np.maximum(poisson_deviance, success_deviance + failure_deviance))

    def compute_lower_z_scores(self, count: Int32Array) -> Float64Array:
        """Return conservative z-scores for the lower tail probability of `count`, positive for a deficit.

        A sum of hypergeometric variables is a sum of Bernoulli trials. Its lower tail is bounded both by that of a
        Poisson with the same mean and by the upper tail of a Poisson with the same variance.
        """
        mean, variance = np.maximum(self.mean, _EPSILON), np.maximum(self.variance, _EPSILON)
        mirrored_deviance = _compute_deviance(variance + np.maximum(mean - count - 0.5, 0), variance)
        return _to_z_scores(np.maximum(_compute_deviance(np.minimum(count + 1, mean), mean), mirrored_deviance))


def _compute_deviance(count: Float64Array, mean: Float64Array) -> Float64Array:
    """Return the Poisson deviance. Both arguments must be positive."""
    deviance: Float64Array = 2 * (count * np.log(count / mean) - (count - mean))
    return deviance


def _to_z_scores(deviance: Float64Array) -> Float64Array:
    z_scores: Float64Array = np.sqrt(np.maximum(deviance, 0))
    return z_scores


def compute_null_distributions(
    basket_sets: CsrArray, strata: Strata, overlap_lists: list[Overlaps], executor: Executor, progress: Progress
) -> list[NullDistribution]:
    """Return the null distribution under `strata` of each list of overlaps between rows of `basket_sets`.

    The lists are processed together so that each basket set is counted by stratum only once.
    """
    overlaps = Overlaps.concatenate(overlap_lists)
    selected = np.zeros(len(basket_sets), np.uint8)
    selected[overlaps.first] = selected[overlaps.second] = 1
    null = _StratumCounts(basket_sets, selected, strata, executor).compute_null(overlaps, progress)
    return [null[slice(*bounds)] for bounds in pairwise(accumulate(map(len, overlap_lists), initial=0))]


class _StratumCounts:
    """Sparse basket counts by stratum, for the rows of `basket_sets` where `selected` is non-zero."""

    def __init__(self, basket_sets: CsrArray, selected: NDArray[np.uint8], strata: Strata, executor: Executor) -> None:
        sizes, steps = strata.sizes, basket_sets.get_row_lengths() * selected
        divisors = sizes, sizes**2 * np.maximum(sizes - 1, 1), sizes * np.maximum(sizes - 2, 1)
        self._executor, self._stratum_count = executor, len(sizes)
        self._coefficients = np.column_stack(
            [sizes, *np.reciprocal(divisors), strata.basket_size_variances, strata.inverse_mean_basket_sizes]
        ).ravel()
        self._starts, self._ends = np.zeros((2, len(basket_sets)), np.int64)
        self._stratum_indices, self._counts = np.empty((2, steps.sum() + MAX_CHUNKS), np.int32)
        observed_deviations, proportional_deviations = np.zeros((2, len(basket_sets)))

        def count_chunk(chunk_index: int, rows: slice) -> None:
            strata_kernel.count_by_stratum(
                basket_sets.offsets[rows.start :].data,
                basket_sets.values.data,
                selected[rows].data,
                strata.stratum_indices.data,
                strata.basket_size_deviations.data,
                self._coefficients.data,
                np.zeros(self._stratum_count + 1, np.int32).data,
                int(steps[: rows.start].sum()) + chunk_index,  # beyond every entry that earlier chunks can write
                self._starts[rows].data,
                self._ends[rows].data,
                self._stratum_indices.data,
                self._counts.data,
                observed_deviations[rows].data,
                proportional_deviations[rows].data,
            )

        list(executor.map(count_chunk, range(MAX_CHUNKS), split_into_chunks(steps, MAX_CHUNKS)))
        # The elasticity of each set's odds with respect to basket size, shrunk towards 1 for rare sets.
        self._size_elasticities = np.maximum(
            (observed_deviations + ELASTICITY_PRIOR_WEIGHT) / (proportional_deviations + ELASTICITY_PRIOR_WEIGHT), 0
        )

    def compute_null(self, overlaps: Overlaps, progress: Progress) -> NullDistribution:
        order = np.argsort(overlaps.first, kind="stable")  # the kernel is fastest with rows grouped by `first`
        first, second = overlaps.first[order], overlaps.second[order]
        moments = np.empty((len(overlaps), 6))

        def sum_chunk(rows: slice) -> None:
            sums = np.empty(6 * len(order[rows]))
            strata_kernel.sum_overlap_moments(
                self._starts.data,
                self._ends.data,
                self._stratum_indices.data,
                self._counts.data,
                self._coefficients.data,
                first[rows].data,
                second[rows].data,
                np.zeros(self._stratum_count, np.int32).data,
                sums.data,
                progress.stop_flag,
            )
            moments[order[rows]] = sums.reshape(-1, 6)

        list(self._executor.map(sum_chunk, split_into_chunks((self._ends - self._starts)[second], MAX_CHUNKS)))
        progress.raise_if_cancelled()
        mean, variance, third_moment, size_bias, fixed_size_correction, max_overlap = moments.T
        # Basket sizes still vary within a stratum, and its larger baskets are more likely to be in both sets.
        size_bias = size_bias * self._size_elasticities[overlaps.first] * self._size_elasticities[overlaps.second]
        null = NullDistribution.from_moments(mean + size_bias, variance + size_bias, third_moment + size_bias)
        return replace(null, fixed_size_correction=fixed_size_correction, max_overlap=max_overlap)


def compute_rest_size_null(ranked: RankedSales, pairs: Overlaps) -> NullDistribution:
    """Return the null for `pairs` of ranks, stratified by the basket's size without the pair's second product.

    A basket of k products that contains the second product is compared with the baskets of k - 1 that do not.
    """
    sizes = np.minimum(ranked.basket_sizes, MAX_DISTINCT_BASKET_SIZE).astype(np.uint8)
    class_count = MAX_DISTINCT_BASKET_SIZE + 1

    def count_by_size(ranks: Int32Array) -> Int32Array:
        distinct_ranks, rows = np.unique(ranks.astype(np.int64), return_inverse=True)
        return ranked.inverted_index.take(distinct_ranks).count_by_class(sizes, class_count)[rows]

    # Basket counts [pair, basket size].
    joint_baskets = ranked.inverted_index.intersect_rows(pairs.first, pairs.second, ranked.basket_count)
    with_both = joint_baskets.count_by_class(sizes, class_count)
    with_second = count_by_size(pairs.second)
    without_second = np.bincount(sizes, minlength=class_count) - with_second
    with_first_only = count_by_size(pairs.first) - with_both
    for table in (without_second, with_first_only):
        table[:, -2] += table[:, -1]
    stratum_sizes = np.maximum(with_second[:, 2:] + without_second[:, 1:-1], 1)
    rate, with_first = with_second[:, 2:] / stratum_sizes, with_both[:, 2:] + with_first_only[:, 1:-1]
    variances = rate * (1 - rate) * with_first * (stratum_sizes - with_first) / np.maximum(stratum_sizes - 1, 1)
    variance = variances.sum(axis=1)
    return NullDistribution.from_moments((rate * with_first).sum(axis=1), variance, variance)
