"""Synthetic baskets of any size, for the benchmarks."""

import numpy as np

from posbasket import Baskets


def generate_baskets(basket_count, product_count, mean_size, seed=0):
    """Return baskets with geometrically distributed sizes and Zipf-distributed product popularity.

    To create associations, a quarter of the entries are replaced by a fixed companion of the preceding entry's product.
    """
    rng = np.random.default_rng(seed)
    popularity = 1 / (np.arange(product_count) + 2)
    offsets = np.concatenate([[0], rng.geometric(1 / mean_size, basket_count).cumsum()])
    items = rng.choice(product_count, offsets[-1], p=popularity / popularity.sum()).astype(np.int32)
    companion_indices = np.flatnonzero(rng.random(len(items)) < 0.25)
    items[companion_indices] = rng.permutation(product_count)[items[companion_indices - 1]]
    labels = range(product_count)
    return Baskets(offsets, items, labels).group_items(np.arange(product_count, dtype=np.int32), labels)  # deduplicates
