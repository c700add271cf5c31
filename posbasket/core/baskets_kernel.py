# cython: boundscheck=True
"""Dictionary encoding of basket labels that are given as Python objects.

This kernel reads Python objects, so it holds the GIL. Bounds checking is on, because the caller's lists may be mutated
after their lengths are counted.
"""

from typing import Any

import cython

if cython.compiled:
    from cython.cimports.posbasket.core.kernel_types import Ints, Longs


def count_entries(baskets: list[Any]) -> int:
    """Return the total length of `baskets`, or -1 if the type of any basket is not exactly `list`."""
    entry_count: cython.Py_ssize_t = 0
    for basket in baskets:
        if type(basket) is not list:
            return -1
        entry_count += len(cython.cast(list, basket))
    return int(entry_count)


def encode_batch(
    baskets: list[Any],
    first_number: cython.longlong,
    item_by_label: dict[Any, Any],
    small_label_cache: Ints,
    to_label: Any,
    last_basket_of_item: Longs,
    offsets: Longs,
    items: Ints,
) -> None:
    """Append `baskets` to `offsets` and `items`. `first_number` is the 1-based number of the first of them.

    New labels are added to `item_by_label`. `small_label_cache` is a faster lookup for small integer labels, which
    stores `item + 1` so that 0 means absent. `to_label(value, basket_number)` converts any value that is not exactly
    an int or a str. `last_basket_of_item` has the number of each item's latest basket, to detect duplicates.
    """
    entry_count: cython.Py_ssize_t = offsets[first_number - 1]
    basket_index: cython.Py_ssize_t
    item: cython.Py_ssize_t
    integer_label: cython.longlong
    basket: list[Any]
    for basket_index in range(len(baskets)):
        basket = baskets[basket_index]
        for label in basket:
            integer_label = -1
            if type(label) is int:
                try:  # noqa: SIM105 - contextlib.suppress would cost more than the rest of the loop
                    integer_label = label
                except OverflowError:
                    pass
            elif type(label) is not str:  # as dictionary keys, 1.0 and True would equal 1
                label = to_label(label, first_number + basket_index)
            item = small_label_cache[integer_label] - 1 if 0 <= integer_label < len(small_label_cache) else -1
            if item < 0:
                boxed_item = item_by_label.get(label)
                if boxed_item is None:
                    boxed_item = item_by_label[label] = len(item_by_label)
                item = boxed_item
                if 0 <= integer_label < len(small_label_cache):
                    small_label_cache[integer_label] = item + 1
            items[entry_count] = item
            entry_count += last_basket_of_item[item] != first_number + basket_index  # a duplicate is overwritten
            last_basket_of_item[item] = first_number + basket_index
        offsets[first_number + basket_index] = entry_count
