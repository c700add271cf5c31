"""The loops that count items and item pairs over baskets."""

import cython

if cython.compiled:
    from cython.cimports.posbasket.core.kernel_types import ConstBytes, Doubles, Floats, Ints, Longs


def count_pairs(
    offsets: Longs,
    line_groups: Ints,
    basket_weights: Doubles,
    group_count: cython.Py_ssize_t,
    out: Floats,
    stop_flag: ConstBytes,
) -> None:
    """For every two lines of a basket, add the basket's weight to `out` [earlier line's group, later line's group]."""
    basket: cython.Py_ssize_t
    first: cython.Py_ssize_t
    second: cython.Py_ssize_t
    row_start: cython.Py_ssize_t
    weight: cython.double
    with cython.nogil:
        for basket in range(len(basket_weights)):
            if stop_flag[0]:
                break
            weight = basket_weights[basket]
            for first in range(offsets[basket], offsets[basket + 1]):
                row_start = line_groups[first] * group_count
                for second in range(first + 1, offsets[basket + 1]):
                    out[row_start + line_groups[second]] += weight


def count_items(offsets: Longs, items: Ints, basket_indices: Ints, counts: Ints) -> None:
    """Add to each item's entry in `counts` the number of `basket_indices` that contain it."""
    index: cython.Py_ssize_t
    line: cython.Py_ssize_t
    with cython.nogil:
        for index in range(len(basket_indices)):
            for line in range(offsets[basket_indices[index]], offsets[basket_indices[index] + 1]):
                counts[items[line]] += 1
