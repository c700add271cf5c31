"""The loop over all product pairs. It counts and filters in a single pass, so few pairs are written out."""

import cython

if cython.compiled:
    from cython.cimports.posbasket.core.kernel_types import ConstBytes, Doubles, Ints, Longs


@cython.cdivision(True)
def screen_sets(
    row: cython.int,
    end_row: cython.int,
    set_offsets: Longs,
    set_baskets: Ints,
    set_class_counts: Ints,
    rank_limits: Ints,
    negative_limits: Ints,
    critical_values: Doubles,
    min_count: cython.int,
    max_basket_size: cython.int,
    offsets: Longs,
    items: Ints,
    item_class_counts: Ints,
    class_sizes: Doubles,
    inverse_mean_sizes: Doubles,
    counts: Ints,
    seen_items: Ints,
    prefetched: Ints,
    weights: Doubles,
    out_pairs: Ints,
    out_moments: Doubles,
    stop_flag: ConstBytes,
) -> tuple[int, int]:
    """Count the items below `rank_limits[row]` in each basket set, and output those far from their expected count.

    Items are ranks, in ascending order within each basket of `offsets` and `items`. Baskets of more than
    `max_basket_size` items are skipped.

    The null distribution is stratified by basket size class and includes the fixed-size correction.
    `set_class_counts` [set, class], `item_class_counts` [item, class] and `class_sizes` [class] count baskets.

    An item is output if its count reaches `min_count` and its normal-approximation z-score reaches
    `critical_values[row]`; a negative critical value accepts any score. An item below `negative_limits[row]` is also
    output for a large deficit. Each output is (row, item, count) in `out_pairs` and (mean, variance, third moment) in
    `out_moments`.

    Scratch buffers: `counts` is zeroed with one entry per item, `seen_items` has one entry more, `weights` has two per
    class, and the length of `prefetched` is the number of baskets per block.

    Return the first unprocessed row, which is below `end_row` if the output is full, and the number of outputs.
    """
    class_count: cython.Py_ssize_t = len(class_sizes)
    block_size: cython.Py_ssize_t = len(prefetched)
    written: cython.Py_ssize_t = 0
    seen_count: cython.Py_ssize_t
    preset_count: cython.Py_ssize_t
    i: cython.Py_ssize_t
    k: cython.Py_ssize_t
    first_class: cython.Py_ssize_t
    end_class: cython.Py_ssize_t
    cursor: cython.longlong
    set_end: cython.longlong
    entry: cython.longlong
    start: cython.longlong
    end: cython.longlong
    item: cython.int
    rank_limit: cython.int
    count: cython.int
    passed: cython.bint
    dense: cython.bint
    critical: cython.double
    rate: cython.double
    in_class: cython.double
    term: cython.double
    mean: cython.double
    variance: cython.double
    third_moment: cython.double
    with cython.nogil:
        while row < end_row and 3 * (written + rank_limits[row]) <= len(out_pairs) and not stop_flag[0]:
            rank_limit, critical = rank_limits[row], critical_values[row]
            # If many items will occur, scanning all of them is cheaper than recording which ones did.
            dense = negative_limits[row] == rank_limit or 4 * (set_offsets[row + 1] - set_offsets[row]) >= rank_limit
            seen_count = preset_count = rank_limit if dense else negative_limits[row]
            for item in range(preset_count):  # marked as seen, so that items with a count of 0 are evaluated too
                seen_items[item] = item
                counts[item] = 1
            cursor, set_end = set_offsets[row], set_offsets[row + 1]
            while cursor < set_end:
                # The loads of this separate loop are independent, so their cache misses overlap.
                # The minimum is the basket's first item: the other two loads only prefetch its next cache lines.
                for i in range(min(block_size, set_end - cursor)):
                    start, end = offsets[set_baskets[cursor + i]], offsets[set_baskets[cursor + i] + 1]
                    prefetched[i] = min(items[start], items[min(start + 16, end - 1)], items[min(start + 32, end - 1)])
                for i in range(min(block_size, set_end - cursor)):
                    start, end = offsets[set_baskets[cursor + i]], offsets[set_baskets[cursor + i] + 1]
                    if prefetched[i] < rank_limit and end - start <= max_basket_size:
                        for entry in range(start, end):
                            item = items[entry]
                            if item >= rank_limit:
                                break
                            count = counts[item]
                            if not dense:
                                seen_items[seen_count] = item
                                seen_count += count == 0  # branchless: a branch is mispredicted half of the time
                            counts[item] = count + 1
                cursor += block_size

            first_class, end_class = class_count, 0
            for k in range(1, class_count):  # class 0, the single-item baskets, has no information on association
                rate = set_class_counts[row * class_count + k] / max(class_sizes[k], 1.0)
                weights[k] = rate
                weights[class_count + k] = rate * (1 - rate) / max(class_sizes[k] - 1, 1.0)
                if rate > 0:
                    first_class, end_class = min(first_class, k), k + 1
            for i in range(seen_count):
                item = seen_items[i]
                count = counts[item] - (i < preset_count)
                counts[item] = 0
                if count < min_count and item >= negative_limits[row]:
                    continue
                mean = variance = 0
                for k in range(first_class, end_class):
                    in_class = item_class_counts[item * class_count + k]
                    term = in_class * (class_sizes[k] - in_class) * weights[class_count + k]
                    mean += in_class * weights[k] - term * inverse_mean_sizes[k]
                    variance += term - term * inverse_mean_sizes[k]
                # The normal z-score is an upper bound on the score of `NullDistribution`; for a deficit, √2 times it.
                term = (count - mean) * (count - mean)
                if count > mean or critical < 0:
                    passed = count >= min_count and (critical < 0 or term >= critical * critical * variance)
                else:
                    passed = item < negative_limits[row] and 2 * term >= critical * critical * variance
                if passed:
                    third_moment = 0
                    for k in range(first_class, end_class):
                        in_class = item_class_counts[item * class_count + k]
                        term = (
                            in_class
                            * (class_sizes[k] - in_class)
                            * weights[class_count + k]
                            * (1 - inverse_mean_sizes[k])
                        )
                        third_moment += term * abs((1 - 2 * weights[k]) * (1 - 2 * in_class / max(class_sizes[k], 1.0)))
                    out_pairs[3 * written], out_pairs[3 * written + 1], out_pairs[3 * written + 2] = row, item, count
                    out_moments[3 * written], out_moments[3 * written + 1] = mean, variance
                    out_moments[3 * written + 2] = third_moment
                    written += 1
            row += 1
    return row, written
