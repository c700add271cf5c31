"""The model's inputs: live carts, and past baskets with one line held out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from posbasket.core.arrays import compute_offsets, concatenate_ranges
from posbasket.core.basket_index import CsrArray, Int32Array
from posbasket.core.sales import Sales

MIN_TRAINING_BASKETS = 100
MAX_TRAINING_BASKET_SIZE = 500  # a stock-take entered as one receipt must not dominate the training samples


@dataclass(frozen=True, eq=False)
class Carts:
    """A batch of carts, with one row of `items` each. `day` and `seconds_of_day` are encoded as in `Sales`."""

    items: CsrArray
    day: Int32Array
    seconds_of_day: Int32Array

    @classmethod
    def from_items(cls, items: Int32Array, day: int, seconds_of_day: int) -> Carts:
        """Create a batch of one cart."""
        rows = CsrArray(np.array([0, len(items)]), items)
        return cls(rows, np.array([day], np.int32), np.array([seconds_of_day], np.int32))

    @classmethod
    def from_held_out_lines(cls, sales: Sales, line_indices: NDArray[np.intp]) -> Carts:
        """Create one cart per index into `sales.baskets.items`: that line's basket without the line."""
        basket_indices = np.searchsorted(sales.baskets.offsets, line_indices, side="right") - 1
        starts = sales.baskets.offsets[basket_indices]
        sizes = sales.baskets.offsets[basket_indices + 1] - starts - 1
        remaining_lines = concatenate_ranges(starts, sizes)
        remaining_lines += remaining_lines >= np.repeat(line_indices, sizes)
        rows = CsrArray(compute_offsets(sizes), sales.baskets.items[remaining_lines])
        return cls(rows, sales.day[basket_indices], sales.seconds_of_day[basket_indices])


def select_training_lines(sales: Sales) -> NDArray[np.bool_]:
    """Return the mask of the lines in `sales.baskets.items` that can be held out as training targets."""
    sizes = sales.baskets.get_sizes()
    return np.repeat((sizes > 1) & (sizes <= MAX_TRAINING_BASKET_SIZE) & (len(sales) >= MIN_TRAINING_BASKETS), sizes)
