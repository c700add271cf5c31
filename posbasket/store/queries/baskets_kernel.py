"""The kernel that maps each receipt's items to a basket of distinct products, in one pass over all receipts."""

import cython

if cython.compiled:
    from cython.cimports.posbasket.core.kernel_types import Ints


def fill_baskets(
    sizes: Ints,
    item_ids: Ints,
    entry_index_by_item: Ints,
    visible_index_by_item: Ints,
    basket_counts: Ints,
    last_receipt_indices: Ints,
    out_sizes: Ints,
    out_items: Ints,
) -> int:
    """Write each receipt's distinct visible products to `out_items`, and return the total number written.

    Receipt i has the next `sizes[i]` elements of `item_ids`, and `out_sizes[i]` receives its basket size.
    `basket_counts` (initially 0) and `last_receipt_indices` (initially -1) are outputs with one element per catalogue
    entry, including hidden ones. No bounds are checked.
    """
    receipt_index: cython.int
    entry_index: cython.int
    index: cython.Py_ssize_t
    start: cython.Py_ssize_t = 0
    written_count: cython.Py_ssize_t = 0
    with cython.nogil:
        for receipt_index in range(len(sizes)):
            basket_start: cython.Py_ssize_t = written_count
            for index in range(start, start + sizes[receipt_index]):
                entry_index = entry_index_by_item[item_ids[index]]
                if entry_index >= 0 and last_receipt_indices[entry_index] != receipt_index:
                    last_receipt_indices[entry_index] = receipt_index
                    basket_counts[entry_index] += 1
                    out_items[written_count] = visible_index_by_item[item_ids[index]]
                    written_count += out_items[written_count] >= 0
            start += sizes[receipt_index]
            out_sizes[receipt_index] = written_count - basket_start
    return int(written_count)
