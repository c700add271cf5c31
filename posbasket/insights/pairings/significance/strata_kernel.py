"""The inner loops that assign baskets to strata and sum the moments of the null distribution over them."""

import cython

if cython.compiled:
    from cython.cimports.posbasket.core.kernel_types import ConstBytes, Doubles, Floats, Ints, Longs


def count_by_group(basket_indices: Ints, groups: Ints, group_sizes: Longs) -> None:
    """Count `basket_indices` by their entry in `groups`, into the zeroed `group_sizes`."""
    index: cython.Py_ssize_t
    with cython.nogil:
        for index in range(len(basket_indices)):
            group_sizes[groups[basket_indices[index]]] += 1


def split_groups(
    order: Ints,
    groups: Ints,
    group_sizes: Longs,
    run_counts: Longs,
    accumulators: Longs,
    current_runs: Ints,
    out: Ints,
) -> int:
    """Split each group's baskets along `order` into `run_counts[group]` near-equal runs, as in Bresenham's algorithm.

    Write each basket's run to `out`, and return the total number of runs. Runs are numbered in order of their first
    basket, for memory locality. `accumulators` (zeroed) and `current_runs` are scratch buffers by group.
    """
    total_runs: cython.int = 0
    index: cython.Py_ssize_t
    group: cython.int
    with cython.nogil:
        for index in range(len(order)):
            group = groups[order[index]]
            if accumulators[group] <= 0:
                accumulators[group] += group_sizes[group]
                current_runs[group] = total_runs
                total_runs += 1
            accumulators[group] -= run_counts[group]
            out[order[index]] = current_runs[group]
    return int(total_runs)


@cython.cdivision(True)
def compute_size_statistics(
    basket_indices: Ints,
    stratum_indices: Ints,
    basket_sizes: Longs,
    stratum_sizes: Doubles,
    means: Doubles,
    variances: Doubles,
    deviations: Floats,
) -> None:
    """Fill the last four arrays, which start zeroed, from the sizes of `basket_indices`. See the fields of `Strata`."""
    index: cython.Py_ssize_t
    stratum: cython.Py_ssize_t
    deviation: cython.double
    with cython.nogil:
        for index in range(len(basket_indices)):
            stratum = stratum_indices[basket_indices[index]]
            stratum_sizes[stratum] += 1
            means[stratum] += basket_sizes[basket_indices[index]]
        for stratum in range(len(stratum_sizes)):
            means[stratum] /= stratum_sizes[stratum]
        for index in range(len(basket_indices)):
            stratum = stratum_indices[basket_indices[index]]
            deviation = basket_sizes[basket_indices[index]] / means[stratum] - 1
            deviations[basket_indices[index]] = cython.cast(cython.float, deviation)
            variances[stratum] += deviation * deviation
        for stratum in range(len(stratum_sizes)):
            variances[stratum] /= max(stratum_sizes[stratum] - 1, 1.0)


def count_by_stratum(
    offsets: Longs,
    basket_indices: Ints,
    selected: ConstBytes,
    stratum_indices: Ints,
    size_deviations: Floats,
    coefficients: Doubles,
    counts: Ints,
    write_index: cython.longlong,
    out_starts: Longs,
    out_ends: Longs,
    out_strata: Ints,
    out_counts: Ints,
    out_observed_deviations: Doubles,
    out_proportional_deviations: Doubles,
) -> None:
    """Count the baskets of each `selected` set by stratum, excluding stratum -1.

    A set's non-zero counts go to `out_strata` and `out_counts` at `out_starts[row]:out_ends[row]`. Writing begins at
    `write_index` and needs one spare entry at the end.

    `out_observed_deviations` gets the sum of `size_deviations` over the set, and `out_proportional_deviations` the
    expectation of that sum if the set's odds were proportional to basket size.

    `counts` is a zeroed scratch buffer, indexed by stratum + 1. `coefficients` is as in `sum_overlap_moments`.
    """
    row: cython.Py_ssize_t
    entry: cython.longlong
    stratum: cython.int
    count: cython.int
    total: cython.double
    with cython.nogil:
        for row in range(len(selected)):
            out_starts[row] = write_index
            if selected[row]:
                total = 0
                counts[0] = 1  # marks stratum -1 as seen, so the loop needs no branch
                for entry in range(offsets[row], offsets[row + 1]):
                    stratum = stratum_indices[basket_indices[entry]]
                    total += size_deviations[basket_indices[entry]]
                    count = counts[stratum + 1]
                    out_strata[write_index] = stratum
                    write_index += count == 0
                    counts[stratum + 1] = count + 1
                out_observed_deviations[row] = total
                total = 0
                for entry in range(out_starts[row], write_index):
                    stratum = out_strata[entry]
                    count = counts[stratum + 1]
                    out_counts[entry] = count
                    total += count * (1 - count * coefficients[6 * stratum + 1]) * coefficients[6 * stratum + 4]
                    counts[stratum + 1] = 0
                out_proportional_deviations[row] = total
            out_ends[row] = write_index


def sum_overlap_moments(
    starts: Longs,
    ends: Longs,
    strata: Ints,
    counts: Ints,
    coefficients: Doubles,
    first: Ints,
    second: Ints,
    first_counts: Ints,
    out: Doubles,
    stop_flag: ConstBytes,
) -> None:
    """Sum over the strata the hypergeometric moments of the overlap of the sets `first[row]` and `second[row]`.

    `starts`, `ends`, `strata` and `counts` are the output of `count_by_stratum`. `coefficients` [stratum, 6] has the
    stratum size n, 1/n, 1/(n²(n - 1)), 1/(n(n - 2)), the basket size variance and the inverse mean basket size.
    `first_counts` is a zeroed scratch buffer by stratum.

    `out` [row, 6] gets the mean, the variance, the unsigned third moment, the variance weighted by each of the last two
    coefficients, and the largest overlap that the strata permit.

    If rows are grouped by `first`, each costs one step per stratum of its second set.
    """
    row: cython.Py_ssize_t
    entry: cython.longlong
    stratum: cython.Py_ssize_t
    loaded_set: cython.int = -1
    size: cython.double
    first_count: cython.double
    count: cython.double
    term: cython.double
    mean: cython.double
    variance: cython.double
    third_moment: cython.double
    size_bias: cython.double
    fixed_size_correction: cython.double
    max_overlap: cython.int
    with cython.nogil:
        for row in range(len(first)):
            if first[row] != loaded_set:
                if stop_flag[0]:
                    break
                if loaded_set >= 0:
                    for entry in range(starts[loaded_set], ends[loaded_set]):
                        first_counts[strata[entry]] = 0
                loaded_set = first[row]
                for entry in range(starts[loaded_set], ends[loaded_set]):
                    first_counts[strata[entry]] = counts[entry]
            mean = variance = third_moment = size_bias = fixed_size_correction = 0
            max_overlap = 0
            for entry in range(starts[second[row]], ends[second[row]]):
                stratum = strata[entry]
                size, count, first_count = coefficients[6 * stratum], counts[entry], first_counts[stratum]
                term = count * first_count * ((size - count) * (size - first_count) * coefficients[6 * stratum + 2])
                mean += count * first_count * coefficients[6 * stratum + 1]
                variance += term
                third_moment += term * abs(
                    (size - 2 * count) * (size - 2 * first_count) * coefficients[6 * stratum + 3]
                )
                size_bias += term * coefficients[6 * stratum + 4]
                fixed_size_correction += term * coefficients[6 * stratum + 5]
                max_overlap += min(counts[entry], first_counts[stratum])
            out[6 * row], out[6 * row + 1], out[6 * row + 2] = mean, variance, third_moment
            out[6 * row + 3], out[6 * row + 4], out[6 * row + 5] = size_bias, fixed_size_correction, max_overlap
