"""A test of whether undated baskets are in chronological order, so that their index can substitute for their time.

A till writes receipts as they occur, so adjacent baskets share an hour and a season even if the file has no dates.
A file may, however, have been shuffled or sorted by product.
"""

from math import sqrt

import numpy as np

from posbasket.core.baskets import Baskets

RUN_LENGTH = 12
MIN_RUNS = 20
TESTED_PRODUCTS = 50  # the best sellers
MIN_Z_SCORE = 3.5
MIN_OVERDISPERSED_PRODUCTS = 5  # fewer may come from one batch of similar orders appended to the file
SAMPLE_SIZE = 1_000
MAX_SORTED_DISJOINT_RATIO = 0.25  # how often adjacent baskets are disjoint, relative to distant ones


def is_chronological(baskets: Baskets, basket_count: int) -> bool:
    """Return whether the first `basket_count` baskets show temporal clustering and are not sorted by product."""
    return (
        basket_count >= RUN_LENGTH * MIN_RUNS
        and _is_overdispersed(baskets, basket_count // RUN_LENGTH)
        and not _is_sorted_by_product(baskets, basket_count)
    )


def _is_overdispersed(baskets: Baskets, run_count: int) -> bool:
    """Return whether several best sellers fail a chi-squared dispersion test over runs of consecutive baskets."""
    run_offsets = baskets.offsets[: run_count * RUN_LENGTH + 1 : RUN_LENGTH]
    items = baskets.items[: run_offsets[-1]]
    top_items = np.argsort(-np.bincount(items), kind="stable")[:TESTED_PRODUCTS]
    column_count = len(top_items) + 1  # the last column collects all other items
    columns = np.full(len(baskets.labels), len(top_items))
    columns[top_items] = np.arange(len(top_items))
    cells = np.repeat(np.arange(run_count) * column_count, np.diff(run_offsets)) + columns[items]
    observed = np.bincount(cells, minlength=run_count * column_count).reshape(run_count, -1)[:, :-1]
    # Proportional to each run's line count, so that differences in basket size do not count as clustering.
    expected = np.outer(np.diff(run_offsets), observed.sum(axis=0) / len(items))
    variance = expected.sum(axis=0) * (1 - observed.mean(axis=0) / RUN_LENGTH)
    dispersion = ((observed - expected) ** 2).sum(axis=0) / np.maximum(variance, 1)
    return bool(np.count_nonzero((dispersion - 1) * sqrt(run_count / 2) >= MIN_Z_SCORE) >= MIN_OVERDISPERSED_PRODUCTS)


def _is_sorted_by_product(baskets: Baskets, basket_count: int) -> bool:
    """Return whether adjacent baskets are disjoint far less often than distant ones."""

    def get_item_sets(indices: list[int]) -> list[set[int]]:
        return [set(baskets.items[baskets.offsets[index] : baskets.offsets[index + 1]].tolist()) for index in indices]

    indices = np.linspace(0, basket_count - 2, min(SAMPLE_SIZE, basket_count - 1)).astype(int)
    sample, adjacent = get_item_sets(indices.tolist()), get_item_sets((indices + 1).tolist())
    distant = sample[len(sample) // 2 :] + sample[: len(sample) // 2]
    disjoint_adjacent, disjoint_distant = (
        sum(map(set.isdisjoint, sample, others, strict=True)) for others in (adjacent, distant)
    )
    return disjoint_adjacent < MAX_SORTED_DISJOINT_RATIO * disjoint_distant
