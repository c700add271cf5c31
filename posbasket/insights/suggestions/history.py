"""Past baskets, indexed both by basket and by item."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from posbasket.core.basket_index import CsrArray, Float64Array, Int32Array, get_basket_items, get_inverted_index
from posbasket.core.sales import Sales
from posbasket.insights.suggestions.cooccurrence_kernel import count_items

PSEUDO_COUNT = 0.3


@dataclass(frozen=True, eq=False)
class History:
    """The sales in the array layout that the kernels require."""

    sales: Sales
    basket_items: CsrArray  # [basket]: its items
    inverted_index: CsrArray  # [item]: its basket indices, oldest first
    item_counts: NDArray[np.int64]  # [item]: its number of baskets
    popularity: NDArray[np.float32]  # [item]: its fraction of all lines, smoothed so that it is never 0

    @classmethod
    def from_sales(cls, sales: Sales) -> History:
        inverted_index = get_inverted_index(sales)
        item_counts = inverted_index.get_row_lengths()
        popularity = (item_counts + PSEUDO_COUNT) / (item_counts + PSEUDO_COUNT).sum()
        return cls(sales, get_basket_items(sales), inverted_index, item_counts, popularity.astype(np.float32))

    def count_items_in(self, basket_indices: Int32Array) -> Int32Array:
        """Return, for each item, how many of `basket_indices` contain it."""
        counts = np.zeros(len(self.item_counts), np.int32)
        count_items(self.basket_items.offsets.data, self.basket_items.values.data, basket_indices.data, counts.data)
        return counts

    def find_first_baskets(self) -> Int32Array:
        """Return the index of each item's first basket, or of the last basket of the sales if it has none."""
        first_baskets = self.inverted_index.values.take(self.inverted_index.offsets[:-1], mode="clip")
        return np.where(self.item_counts > 0, first_baskets, len(self.sales) - 1)

    def sum_by_item(self, basket_values: NDArray[np.floating]) -> Float64Array:
        """Return, for each item, the sum of `basket_values` over its baskets."""
        line_values = np.repeat(basket_values, self.basket_items.get_row_lengths())
        return np.bincount(self.basket_items.values, line_values, len(self.item_counts)).astype(float)

    def sum_by_basket(self, item_values: Float64Array) -> Float64Array:
        """Return, for each basket, the sum of `item_values` over its items."""
        return np.add.reduceat(item_values[self.basket_items.values], self.basket_items.offsets[:-1])
