"""The compressed sparse row container, and the inverted index from each product to the baskets that contain it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from posbasket.core import basket_index_kernel
from posbasket.core.arrays import compute_offsets
from posbasket.core.sales import Sales

type Int32Array = NDArray[np.int32]
type Float64Array = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class CsrArray:
    """Variable-length rows in compressed sparse row form: row i is `values[offsets[i]:offsets[i + 1]]`.

    The kernels require contiguous, writable arrays and do not check bounds. `value_count`, where it is a parameter,
    must exceed every value.
    """

    offsets: NDArray[np.int64]
    values: Int32Array

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> Int32Array:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    def get_row_lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def take(self, rows: NDArray[np.int64]) -> CsrArray:
        """Return a copy of the rows with the given non-negative indices, in that order."""
        offsets = compute_offsets(self.offsets[rows + 1] - self.offsets[rows])
        values = np.empty(offsets[-1], np.int32)
        basket_index_kernel.take_rows(self.offsets.data, self.values.data, rows.data, values.data)
        return CsrArray(offsets, values)

    def intersect_rows(self, first_rows: Int32Array, second_rows: Int32Array, value_count: int) -> CsrArray:
        """Return an array whose row i has the values common to rows `first_rows[i]` and `second_rows[i]`.

        It is fastest when equal `first_rows` are adjacent.
        """
        offsets = np.zeros(len(first_rows) + 1, np.int64)
        # An upper bound: only the pages that are written use physical memory.
        values = np.empty(self.get_row_lengths()[second_rows].sum() + 1, np.int32)
        tags = np.full(value_count, -1, np.int32)
        basket_index_kernel.intersect_rows(
            self.offsets.data, self.values.data, first_rows.data, second_rows.data, tags.data, offsets.data, values.data
        )
        return CsrArray(offsets, values[: offsets[-1]].copy())

    def count_by_class(self, class_of_value: NDArray[np.uint8], class_count: int) -> Int32Array:
        """Return the number of each row's values in each class, with shape `(len(self), class_count)`."""
        counts = np.zeros(len(self) * class_count, np.int32)
        basket_index_kernel.count_by_class(
            self.offsets.data, self.values.data, class_of_value.data, class_count, counts.data
        )
        return counts.reshape(-1, class_count)

    def concatenate(self, other: CsrArray) -> CsrArray:
        """Return these rows followed by the rows of `other`."""
        offsets = np.concatenate([self.offsets, other.offsets[1:] + self.offsets[-1]])
        return CsrArray(offsets, np.concatenate([self.values, other.values]))

    def transpose(self, value_count: int) -> CsrArray:
        """Return `value_count` rows, of which row v has the ascending indices of the rows that contain the value v."""
        counts = np.zeros(value_count, np.int64)
        basket_index_kernel.count_values(self.values.data, counts.data)
        return self.transpose_with_counts(counts)

    def transpose_with_counts(self, counts: NDArray[np.int64]) -> CsrArray:
        """Return `transpose(len(counts))` without a counting pass. `counts[v]` must be the frequency of the value v."""
        offsets = np.zeros(len(counts) + 1, np.int64)
        # `offsets[1:]` serves as the write cursors: each begins at its row's start and advances to the row's end.
        np.cumsum(counts[:-1], out=offsets[2:])
        rows = np.empty_like(self.values)
        basket_index_kernel.transpose_rows(self.offsets.data, self.values.data, offsets[1:].data, rows.data)
        return CsrArray(offsets, rows)


def cache_per_sales[Result](compute: Callable[[Sales], Result]) -> Callable[[Sales], Result]:
    """Memoise `compute` for the lifetime of each `Sales`. A result that references its `Sales` would never be freed."""
    cache: WeakKeyDictionary[Sales, Result] = WeakKeyDictionary()

    @wraps(compute)
    def get_cached(sales: Sales) -> Result:
        if sales not in cache:
            cache[sales] = compute(sales)
        return cache[sales]

    return get_cached


@cache_per_sales
def get_basket_sizes(sales: Sales) -> NDArray[np.int64]:
    return sales.baskets.get_sizes()


def get_basket_items(sales: Sales) -> CsrArray:
    """Return the items of each basket, as a view of `sales.baskets` where possible."""
    # Arrays loaded from a cache may be read-only, which the kernels reject.
    offsets = np.require(sales.baskets.offsets, np.int64, ["C", "W"])
    return CsrArray(offsets, np.require(sales.baskets.items, np.int32, ["C", "W"]))


@cache_per_sales
def get_inverted_index(sales: Sales) -> CsrArray:
    """Return, for each product, the ascending indices of the baskets that contain it."""
    return get_basket_items(sales).transpose(len(sales.products))


def find_baskets_containing(sales: Sales, *items: int) -> Int32Array:
    """Return the ascending indices of the baskets that contain all of `items` (at least one). Do not modify them."""
    index = get_inverted_index(sales)
    basket_indices, *longer_rows = sorted((index[item] for item in items), key=len)
    basket_indices.flags.writeable = False  # it is a view of the cached index
    for row in longer_rows:
        basket_indices = basket_indices[row.take(np.searchsorted(row, basket_indices), mode="clip") == basket_indices]
    return basket_indices
