"""The inner loops of `CsrArray`. Row i is `values[offsets[i]:offsets[i + 1]]`, and callers allocate all outputs."""

import cython

if cython.compiled:
    from cython.cimports.posbasket.core.kernel_types import ConstBytes, Ints, Longs


def count_values(values: Ints, out_counts: Longs) -> None:
    """Add each value's frequency to `out_counts`. `np.bincount` would first widen `values` while holding the GIL."""
    index: cython.Py_ssize_t
    with cython.nogil:
        for index in range(len(values)):
            out_counts[values[index]] += 1


def transpose_rows(offsets: Longs, values: Ints, cursors: Longs, out_rows: Ints) -> None:
    """Append each row's index to the output row of every value that it contains.

    `cursors[value]` is the write index of that output row in `out_rows`. It advances from the row's start to its end.
    """
    row: cython.int
    index: cython.longlong
    with cython.nogil:
        for row in range(len(offsets) - 1):
            for index in range(offsets[row], offsets[row + 1]):
                out_rows[cursors[values[index]]] = row
                cursors[values[index]] += 1


def take_rows(offsets: Longs, values: Ints, rows: Longs, out_values: Ints) -> None:
    """Concatenate the values of the given `rows` into `out_values`."""
    output_row: cython.Py_ssize_t
    index: cython.longlong
    output_count: cython.longlong = 0
    with cython.nogil:
        for output_row in range(len(rows)):
            for index in range(offsets[rows[output_row]], offsets[rows[output_row] + 1]):
                out_values[output_count] = values[index]
                output_count += 1


def intersect_rows(
    offsets: Longs, values: Ints, first_rows: Ints, second_rows: Ints, tags: Ints, out_offsets: Longs, out_values: Ints
) -> None:
    """Write the intersection of rows `first_rows[i]` and `second_rows[i]` as output row i.

    `tags` is scratch space, initially -1 for every value, that records the latest first row to contain the value.
    Equal `first_rows` should be adjacent, so that each is tagged once. `out_values` needs one spare entry.
    """
    pair: cython.Py_ssize_t
    output_count: cython.longlong = 0
    index: cython.longlong
    tagged_row: cython.int = -1
    with cython.nogil:
        for pair in range(len(first_rows)):
            if first_rows[pair] != tagged_row:
                tagged_row = first_rows[pair]
                for index in range(offsets[tagged_row], offsets[tagged_row + 1]):
                    tags[values[index]] = tagged_row
            for index in range(offsets[second_rows[pair]], offsets[second_rows[pair] + 1]):
                out_values[output_count] = values[index]
                output_count += tags[values[index]] == tagged_row
            out_offsets[pair + 1] = output_count


def count_by_class(
    offsets: Longs, values: Ints, class_of_value: ConstBytes, class_count: cython.int, out_counts: Ints
) -> None:
    """Count each row's values by class into `out_counts`, a zeroed row-major table with `class_count` columns."""
    row: cython.Py_ssize_t
    index: cython.longlong
    with cython.nogil:
        for row in range(len(offsets) - 1):
            for index in range(offsets[row], offsets[row + 1]):
                out_counts[row * class_count + class_of_value[values[index]]] += 1
