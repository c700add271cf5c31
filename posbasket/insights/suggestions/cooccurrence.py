"""Weighted co-occurrence counts, and the lifts and item-to-item regression weights derived from them."""

import numpy as np
from numpy.typing import NDArray

from posbasket.core.arrays import compute_offsets
from posbasket.core.basket_index import Float64Array, Int32Array
from posbasket.core.baskets import Baskets
from posbasket.core.progress import Progress
from posbasket.insights.suggestions.cooccurrence_kernel import count_pairs

type Float32Array = NDArray[np.float32]

MAX_NEIGHBOURS = 40
RIDGE_PENALTY = 5.0  # in weighted baskets
PRIOR_PAIR_COUNT = 4.0  # at this expected count, the prior and the data have equal weight in a lift
BLOCK_ROWS = 256  # processed at a time, to bound memory


def count_cooccurrences(
    baskets: Baskets, item_groups: Int32Array, group_count: int, basket_weights: Float64Array, progress: Progress
) -> Float32Array:
    """Return the symmetric matrix [group, group] of weighted line pairs within baskets.

    `item_groups` maps each item to a group below `group_count`, or to -1 to exclude it.
    """
    line_groups = item_groups[baskets.items]
    included = line_groups >= 0
    offsets = compute_offsets(included)[baskets.offsets]
    counts = np.zeros((group_count, group_count), np.float32)
    count_pairs(
        offsets.data,
        line_groups[included].data,
        basket_weights.data,
        group_count,
        counts.ravel().data,
        progress.stop_flag,
    )
    progress.raise_if_cancelled()
    for start in range(0, group_count, BLOCK_ROWS):  # counts += counts.T, without a second matrix
        rows = slice(start, start + BLOCK_ROWS)
        symmetric = counts[rows, start:] + counts[start:, rows].T
        counts[rows, start:], counts[start:, rows] = symmetric, symmetric.T
    return counts


def compute_log_lifts(cooccurrences: Float32Array, column_count: int, log_prior: Float32Array) -> Float32Array:
    """Return log(observed / expected) for the first `column_count` columns, shrunk towards `log_prior`.

    The expectation uses each group's total of pairs, not of baskets, so that large baskets do not raise every lift.
    """
    totals = cooccurrences.sum(axis=1)
    expected = np.outer(totals, totals[:column_count] / max(totals.sum(), 1))
    observed = cooccurrences[:, :column_count]
    log_lifts: Float32Array = np.log((observed + PRIOR_PAIR_COUNT * np.exp(log_prior)) / (expected + PRIOR_PAIR_COUNT))
    return log_lifts


def fit_neighbour_weights(
    cooccurrences: Float32Array, item_counts: Float32Array, progress: Progress
) -> tuple[NDArray[np.intp], Float32Array, Float32Array]:
    """Return each product's nearest neighbours, their weights in predicting it, and their cosine similarities to it.

    All three have shape [product, neighbour]. The weights are a ridge regression on those neighbours only. Like EASE,
    it discounts correlated evidence, such as five colours of one mug in a cart, but it solves many small systems
    instead of inverting the full Gram matrix.
    """
    product_count = len(cooccurrences)
    neighbour_count = min(MAX_NEIGHBOURS, product_count - 1)
    neighbours = np.empty((product_count, neighbour_count), np.intp)
    weights, cosines = np.empty((2, product_count, neighbour_count), np.float32)
    inverse_norms = (item_counts + RIDGE_PENALTY) ** -0.5
    diagonal = np.arange(neighbour_count)
    for start in range(0, product_count, BLOCK_ROWS):
        progress.raise_if_cancelled()
        rows = slice(start, start + BLOCK_ROWS)
        similarity = cooccurrences[rows] * inverse_norms
        np.fill_diagonal(similarity[:, start:], -1)
        # Most cosines are 0, and ties slow down argpartition. They are broken in favour of the more frequent product.
        similarity -= np.linspace(0, 1e-6, product_count, dtype=np.float32)
        nearest = neighbours[rows] = np.argpartition(-similarity, neighbour_count, axis=1)[:, :neighbour_count]
        joint_counts = np.take_along_axis(cooccurrences[rows], nearest, axis=1)
        gram = cooccurrences[nearest[:, :, None], nearest[:, None, :]]
        gram[:, diagonal, diagonal] = item_counts[nearest] + RIDGE_PENALTY
        weights[rows] = np.linalg.solve(gram, joint_counts[..., None])[..., 0]
        cosines[rows] = joint_counts * inverse_norms[nearest] * inverse_norms[rows, None]
    return neighbours, weights, cosines
