"""The pairwise features between each candidate and the items of its cart."""

from typing import Any

import cython
import numpy as np

if cython.compiled:
    from cython.cimports.posbasket.core.kernel_types import Floats, Ints, Longs

SIMILARITY_COLUMNS = ("lift_sum", "lift_min", "category_lift_sum", "same_category_count", "shared_word_weight")


def compute_similarities(tables: Any, cart_offsets: Longs, cart_items: Ints, candidates: Ints, out: Floats) -> None:
    """Fill `out` [cart, candidate, SIMILARITY_COLUMNS] for `candidates` [cart, candidate], which is padded with -1.

    `tables` is a `FeatureTables`. A pair that is not in its `pair_lifts` uses the lift of the two categories.
    """
    ranks: Ints = tables.ranks.data
    category_ids: Ints = tables.category_ids.data
    pair_lifts: Floats = tables.pair_lifts.ravel().data
    lift_columns: cython.Py_ssize_t = tables.pair_lifts.shape[1]
    category_lifts: Floats = tables.category_lifts.ravel().data
    category_count: cython.Py_ssize_t = len(tables.category_lifts)
    word_offsets: Ints = tables.word_offsets.data
    word_ids: Ints = tables.word_ids.data
    word_weights: Floats = tables.word_weights.data
    last_cart_with_word: Longs = np.full(len(word_ids), -1, np.int64).data
    candidate_count: cython.Py_ssize_t = len(candidates) // (len(cart_offsets) - 1)
    column_count: cython.Py_ssize_t = len(SIMILARITY_COLUMNS)
    cart: cython.Py_ssize_t
    line: cython.Py_ssize_t
    index: cython.Py_ssize_t
    entry: cython.Py_ssize_t
    with cython.nogil:
        for cart in range(len(cart_offsets) - 1):
            for line in range(cart_offsets[cart], cart_offsets[cart + 1]):
                for entry in range(word_offsets[cart_items[line]], word_offsets[cart_items[line] + 1]):
                    last_cart_with_word[word_ids[entry]] = cart

            for index in range(cart * candidate_count, (cart + 1) * candidate_count):
                item: cython.int = candidates[index]
                if item < 0:
                    break
                lift_sum: cython.double = 0
                lift_min: cython.double = 100
                category_lift_sum: cython.double = 0
                same_category_count: cython.int = 0
                for line in range(cart_offsets[cart], cart_offsets[cart + 1]):
                    cart_item: cython.int = cart_items[line]
                    lift: cython.double = category_lifts[category_ids[cart_item] * category_count + category_ids[item]]
                    category_lift_sum += lift
                    same_category_count += category_ids[item] > 0 and category_ids[item] == category_ids[cart_item]
                    if 0 <= ranks[item] < lift_columns and ranks[cart_item] >= 0:
                        lift = pair_lifts[ranks[cart_item] * lift_columns + ranks[item]]
                    lift_sum += lift
                    lift_min = min(lift_min, lift)
                shared_word_weight: cython.double = 0
                for entry in range(word_offsets[item], word_offsets[item + 1]):
                    if last_cart_with_word[word_ids[entry]] == cart:
                        shared_word_weight += word_weights[entry]

                offset: cython.Py_ssize_t = index * column_count
                out[offset], out[offset + 1] = lift_sum, lift_min
                out[offset + 2], out[offset + 3], out[offset + 4] = (
                    category_lift_sum,
                    same_category_count,
                    shared_word_weight,
                )
