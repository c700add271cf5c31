"""The expected number of baskets in the intersection of two sets, for single queries outside the pairing search."""

import numpy as np
from numpy.typing import NDArray

from posbasket.core.basket_index import Float64Array, Int32Array, find_baskets_containing
from posbasket.core.sales import Sales
from posbasket.insights.pairings.significance.strata import stratify_by_time


def compute_stratified_expectation(
    first_counts: NDArray[np.intp], second_counts: NDArray[np.intp], stratum_sizes: NDArray[np.intp] | Float64Array
) -> float:
    """Return the Mantel-Haenszel expected overlap of two sets. Each argument has one basket count per stratum."""
    return float((first_counts * second_counts / stratum_sizes.clip(1)).sum())


class OverlapEstimator:
    """Expected overlaps under independence: the larger of the time-stratified and the unstratified expectation."""

    def __init__(self, sales: Sales) -> None:
        self._sales = sales
        self._scaled_counts: dict[int, Float64Array] = {}

    def estimate_for_items(self, first_item: int, second_item: int) -> float:
        """Return the expected number of baskets that contain both items. Each item's stratum counts are cached."""
        stratified = float((self._get_scaled_counts(first_item) * self._get_scaled_counts(second_item)).sum())
        first_count, second_count = (
            len(find_baskets_containing(self._sales, item)) for item in (first_item, second_item)
        )
        return max(stratified, float(first_count) * second_count / len(self._sales))

    def estimate_for_baskets(
        self, first_baskets: Int32Array, second_baskets: Int32Array, included: NDArray[np.bool_] | None = None
    ) -> float:
        """Return the expected overlap of two arrays of basket indices.

        `included` is a mask over all baskets that restricts the population. None includes every basket.
        """
        strata = stratify_by_time(self._sales)
        if included is None:
            included = np.ones(len(self._sales), np.bool_)
        first_counts, second_counts, stratum_sizes = (
            strata.count_baskets(indices[included[indices]])
            for indices in (first_baskets, second_baskets, np.arange(len(included)))
        )
        unstratified = float(first_counts.sum()) * float(second_counts.sum()) / max(float(stratum_sizes.sum()), 1)
        return max(compute_stratified_expectation(first_counts, second_counts, stratum_sizes), unstratified)

    def _get_scaled_counts(self, item: int) -> Float64Array:
        """Return the item's stratum counts over sqrt(stratum size): the dot product of two is their expectation."""
        if item not in self._scaled_counts:
            strata = stratify_by_time(self._sales)
            counts = strata.count_baskets(find_baskets_containing(self._sales, item))
            self._scaled_counts[item] = counts / np.sqrt(strata.sizes.clip(1))
        return self._scaled_counts[item]
