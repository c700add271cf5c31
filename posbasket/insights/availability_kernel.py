"""Each product's most recent sale days. Baskets are scanned backwards, so older history costs nothing."""

import cython

if cython.compiled:
    from cython.cimports.posbasket.core.kernel_types import Ints, Longs


def summarize_recent_sale_days(
    offsets: Longs, basket_indices: Ints, day_indices: Ints, max_days: cython.int, out: Ints
) -> None:
    """Write (count, last, first) of each item's `max_days` most recent sale days to the zeroed `out` [item, 3].

    `offsets` and `basket_indices` are the inverted index, with ascending rows. `day_indices` has each basket's day,
    or -1 for undated baskets, which come first.
    """
    item: cython.Py_ssize_t
    entry: cython.longlong
    day: cython.int
    with cython.nogil:
        for item in range(len(offsets) - 1):
            for entry in range(offsets[item + 1] - 1, offsets[item] - 1, -1):
                day = day_indices[basket_indices[entry]]
                if day < 0 or out[3 * item] == max_days:
                    break
                if out[3 * item] == 0 or day < out[3 * item + 2]:
                    out[3 * item] += 1
                    out[3 * item + 1] = max(out[3 * item + 1], day)
                    out[3 * item + 2] = day
