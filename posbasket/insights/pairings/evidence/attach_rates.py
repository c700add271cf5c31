"""Attach rates of a rule's non-buyers, adjusted by direct standardisation to be comparable with its buyers'.

The buyers are the baskets that contain the antecedent. A group's attach rate is the fraction with the consequent.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from posbasket.core.basket_index import Int32Array, cache_per_sales, get_basket_sizes
from posbasket.core.sales import Sales
from posbasket.insights.pairings.significance.expected_overlap import compute_stratified_expectation
from posbasket.insights.pairings.significance.strata import stratify_by_time, to_size_classes


class RuleBaskets(NamedTuple):
    """The indices of the baskets that contain all of a rule's products, its antecedent, and its consequent."""

    joint: Int32Array
    antecedent: Int32Array
    consequent: Int32Array


def compute_time_adjusted_rate(sales: Sales, baskets: RuleBaskets) -> float | None:
    """Return the non-buyers' attach rate, standardised to the buyers' distribution over the time strata.

    Return None if no stratum has both groups, or if the rate contradicts the direction of the significance test.
    """
    strata = stratify_by_time(sales)
    joint_counts, buyer_counts, consequent_counts = map(strata.count_baskets, baskets)
    non_buyer_counts = strata.sizes - buyer_counts
    weights = buyer_counts * (non_buyer_counts > 0)
    if not weights.any():
        return None
    rate = float(np.average((consequent_counts - joint_counts) / np.maximum(non_buyer_counts, 1), weights=weights))
    # The test weights the strata differently. If that reverses the comparison, showing this rate would mislead.
    is_above_expected = len(baskets.joint) > compute_stratified_expectation(
        buyer_counts, consequent_counts, strata.sizes
    )
    return rate if is_above_expected == (len(baskets.joint) / len(baskets.antecedent) > rate) else None


@cache_per_sales
def _get_size_histogram(sales: Sales) -> NDArray[np.intp]:
    return np.bincount(get_basket_sizes(sales))


def compute_size_adjusted_rate(sales: Sales, baskets: RuleBaskets, antecedent_size: int) -> float:
    """Return the non-buyers' attach rate, standardised to the buyers' basket sizes minus `antecedent_size`."""
    total_histogram = _get_size_histogram(sales)
    size_classes = to_size_classes(np.arange(len(total_histogram)))
    histograms = [np.bincount(get_basket_sizes(sales).take(indices)) for indices in baskets]
    rest_size_histogram = np.concatenate([[0], histograms[1][antecedent_size + 1 :]])
    joint_counts, buyer_counts, consequent_counts, weights, total_counts = (
        np.bincount(size_classes[: len(histogram)], histogram, size_classes[-1] + 1)
        for histogram in (*histograms, rest_size_histogram, total_histogram)
    )
    non_buyer_counts = total_counts - buyer_counts
    comparable_count = len(baskets.antecedent) - weights[non_buyer_counts == 0].sum()
    class_rates = (consequent_counts - joint_counts) / np.maximum(non_buyer_counts, 1)
    return float(weights @ class_rates / max(comparable_count, 1))
