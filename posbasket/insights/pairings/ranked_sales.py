"""The sales indexed by product rank, and the intersection counts computed from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from posbasket.core.basket_index import CsrArray, Float64Array, Int32Array, get_basket_sizes, get_inverted_index
from posbasket.core.sales import Sales

type RowSelector = NDArray[np.bool_] | NDArray[np.intp]


def argsort_largest(values: Float64Array, limit: int) -> NDArray[np.intp]:
    """Return the indices of the `limit` largest values in descending order. Ties keep their original order."""
    threshold = np.partition(values, -limit)[-limit] if len(values) > limit else -np.inf
    indices = np.flatnonzero(values >= threshold)
    return indices[np.argsort(-values[indices], kind="stable")[:limit]]


@dataclass(frozen=True, eq=False)
class Overlaps:
    """Intersection sizes: the basket sets `first[i]` and `second[i]` have `count[i]` baskets in common.

    A basket set is a row of a `CsrArray` of basket indices. In `RankedSales.inverted_index`, the row is a rank.
    """

    first: Int32Array
    second: Int32Array
    count: Int32Array

    @classmethod
    def concatenate(cls, parts: Sequence[Overlaps]) -> Overlaps:
        return cls(*map(np.concatenate, zip(*((part.first, part.second, part.count) for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.count)

    def __getitem__(self, rows: RowSelector) -> Overlaps:
        return Overlaps(self.first[rows], self.second[rows], self.count[rows])

    def select_most_frequent(self, limit: int) -> Overlaps:
        """Return the `limit` rows with the highest count, ordered by descending count, then `first`, then `second`."""
        threshold = np.partition(self.count, -limit)[-limit] if len(self) > limit else 0
        top = self[self.count >= threshold]
        return top[np.lexsort((top.second, top.first, -top.count))[:limit]]


class RankedSales:
    """The sales with each product identified by its rank in basket count. Rank 0 is the best seller."""

    def __init__(self, sales: Sales) -> None:
        index_by_item = get_inverted_index(sales)
        order = np.argsort(-index_by_item.get_row_lengths(), kind="stable")
        self.items = order.astype(np.int32)  # [rank]: the index in `sales.products`
        self.inverted_index = index_by_item.take(order)  # [rank]: ascending basket indices
        self.item_counts = self.inverted_index.get_row_lengths()  # [rank]
        self.basket_sizes = get_basket_sizes(sales)
        self.basket_ranks = self.inverted_index.transpose_with_counts(self.basket_sizes)  # [basket]: ascending ranks
        self.basket_count = len(sales)

    def build_pair_index(self, first: Int32Array, second: Int32Array) -> tuple[Int32Array, CsrArray, Int32Array]:
        """Deduplicate the rank pairs `(first[i], second[i])`, where `first[i] < second[i]`, and find their baskets.

        Return the distinct pairs [pair, 2], the basket indices of each, and each input pair's row in those two.
        """
        product_count = max(len(self.item_counts), 1)
        keys, rows = np.unique(first.astype(np.int64) * product_count + second, return_inverse=True)
        pairs = np.array(np.divmod(keys, product_count), np.int32)
        return pairs.T, self.inverted_index.intersect_rows(pairs[0], pairs[1], self.basket_count), rows.astype(np.int32)
