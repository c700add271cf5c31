"""Critical z-scores for each grade, corrected for the number of product sets that could have been tested."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from posbasket.core.basket_index import Float64Array

MIN_COUNT = 4  # a smaller joint count cannot reach any critical value
CONFIRMED_ERROR_RATE = 0.01  # family-wise: the probability that a shop has any false confirmed pairing
MAX_EXPECTED_FALSE_PROMISING = 4.0  # per shop
MAX_SIGNIFICANCE_LEVEL = 0.01  # per test; with few products, the allocated level would be meaninglessly high
# The allocation of both error budgets to the three kinds of test.
POSITIVE_PAIR_ERROR_FRACTION, TRIPLE_ERROR_FRACTION, NEGATIVE_PAIR_ERROR_FRACTION = 0.75, 0.15, 0.1


@dataclass(frozen=True, eq=False)
class CriticalValues:
    """The one-sided z-score that each row must reach for each grade."""

    promising: Float64Array
    confirmed: Float64Array

    def __getitem__(self, rows: NDArray[np.int32] | NDArray[np.intp]) -> CriticalValues:
        return CriticalValues(self.promising[rows], self.confirmed[rows])

    def relax_promising(self) -> CriticalValues:
        """Return a copy with `promising` uncorrected, for a low-power test that only supplements stronger ones."""
        uncorrected = np.full_like(self.promising, -NormalDist().inv_cdf(MAX_SIGNIFICANCE_LEVEL))
        return CriticalValues(uncorrected, self.confirmed)


def compute_critical_values(item_counts: NDArray[np.int64], set_size: int, error_fraction: float) -> CriticalValues:
    """Return the critical values for sets of `set_size` (2 or 3) products, indexed by the rarest product's rank.

    `item_counts` is in descending order, and `error_fraction` is the part of the error budgets that these sets get.

    The method is a weighted Bonferroni correction. The product of rank r gets a weight proportional to 1/r, divided
    evenly among its sets with more frequent products. A long tail of rare products therefore does not reduce the power
    for the best sellers, and the weights still sum to at most 1.
    """
    testable_count = max(int(np.count_nonzero(item_counts >= MIN_COUNT)), set_size)
    total_weight = (1 / np.arange(set_size, testable_count + 1)).sum()
    # Products with equal counts all take the last of their ranks.
    product_ranks = np.searchsorted(-item_counts, -item_counts, "right").clip(set_size)
    ranks, product_rows = np.unique(product_ranks, return_inverse=True)
    sets_per_rank = ranks - 1.0 if set_size == 2 else (ranks - 1.0) * (ranks - 2.0) / 2
    weights = error_fraction / (total_weight * ranks * sets_per_rank)
    promising_levels = np.minimum(MAX_EXPECTED_FALSE_PROMISING * weights, MAX_SIGNIFICANCE_LEVEL)
    return CriticalValues(_to_z_scores(promising_levels), _to_z_scores(CONFIRMED_ERROR_RATE * weights))[product_rows]


def _to_z_scores(tail_probabilities: Float64Array) -> Float64Array:
    normal = NormalDist()
    return np.array([-normal.inv_cdf(probability) for probability in tail_probabilities.tolist()], np.float64)
