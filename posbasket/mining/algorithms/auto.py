"""The `auto` algorithm: selects the fastest strategy from the density and redundancy of the baskets."""

import numpy as np

from posbasket.mining.algorithms.context import SearchContext
from posbasket.mining.algorithms.fp_growth_kernel import mine_fp_growth
from posbasket.mining.algorithms.hybrid_kernel import mine_hybrid
from posbasket.mining.algorithms.masks_kernel import mine_hybrid_on_masks
from posbasket.mining.job import Int32Array

MAX_MASK_WORDS = 4  # longer masks measured no faster than rows
SAMPLE_SIZE = 8192  # baskets


def mine_auto(context: SearchContext) -> Int32Array:
    """Return the itemset tree of `context`, mined with the hybrid miner (on rows or on masks) or with FP-Growth."""
    word_count = (len(context.items_by_rank) + 63) // 64
    mean_basket_size = context.entry_count / len(context.encoder.baskets)
    if word_count > min(MAX_MASK_WORDS, 1 + mean_basket_size):  # a mask would be mostly zeros
        return mine_hybrid(context)
    return mine_fp_growth(context) if _is_dense_and_repetitive(context) else mine_hybrid_on_masks(context)


def _is_dense_and_repetitive(context: SearchContext) -> bool:
    """Return whether the search will be deep and most baskets are duplicates, which only an FP-tree can merge."""
    baskets, rank_count = context.encoder.baskets, len(context.items_by_rank)
    min_entry_count = len(baskets) * max(rank_count / 3, 12)
    if len(baskets) < SAMPLE_SIZE or context.entry_count < min_entry_count or context.max_size < 5:
        return False
    # A basket's hash is the sum of a random key for each of its frequent items.
    item_keys = np.zeros(len(baskets.labels), np.uint64)
    item_keys[context.items_by_rank] = np.random.default_rng(0).integers(1 << 63, size=rank_count)
    offsets = baskets.offsets[: SAMPLE_SIZE + 1]
    basket_hashes = np.diff(np.insert(item_keys[baskets.items[: offsets[-1]]], 0, 0).cumsum()[offsets])
    return len(np.unique(basket_hashes)) < SAMPLE_SIZE / 2
