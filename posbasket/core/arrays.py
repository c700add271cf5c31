"""Vectorised operations on one-dimensional integer arrays.

An `offsets` array delimits segments: segment i of `values` is `values[offsets[i]:offsets[i + 1]]`.
"""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posbasket.core.money import MISSING

type IntArray = NDArray[Any]  # any integer or boolean dtype
type BoolArray = NDArray[np.bool_]


def concatenate_ranges(starts: IntArray, sizes: IntArray) -> NDArray[np.int64]:
    """Return the concatenation of `range(starts[i], starts[i] + sizes[i])` for every i."""
    indices = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes).astype(np.int64, copy=False)
    indices += np.arange(len(indices))
    return indices


def compute_offsets(sizes: IntArray) -> IntArray:
    """Return the `len(sizes) + 1` int64 offsets of consecutive segments with the given `sizes`."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def find_run_offsets(values: IntArray) -> IntArray:
    """Return the start index of each run of equal values, followed by `len(values)`."""
    is_boundary = np.ones(len(values) + 1, np.bool_)
    is_boundary[1:-1] = values[1:] != values[:-1]
    return np.flatnonzero(is_boundary)


def sort_unique(values: IntArray) -> IntArray:
    """Return the distinct values in ascending order. `np.unique` uses a hash table, which is several times slower."""
    sorted_values = np.sort(values)
    return sorted_values[find_run_offsets(sorted_values)[:-1]]


def find_indices(sorted_values: IntArray, targets: IntArray) -> IntArray:
    """Return the first index of each of `targets` in the ascending array `sorted_values`, or -1 if it is absent."""
    if not len(sorted_values):
        return np.full(len(targets), -1)
    indices = np.minimum(np.searchsorted(sorted_values, targets), len(sorted_values) - 1)
    return np.where(sorted_values[indices] == targets, indices, -1)


def is_in(values: IntArray, members: IntArray) -> BoolArray:
    """Return a mask of the `values` that occur in `members`, which need not be sorted."""
    return find_indices(np.sort(members), values) >= 0 if len(members) else np.zeros(len(values), np.bool_)


def sum_segments(values: IntArray, offsets: IntArray) -> IntArray:
    """Return the int64 sum of each segment. No segment may be empty."""
    return np.add.reduceat(values, offsets[:-1], dtype=np.int64)


def sum_known_segments(values: IntArray, offsets: IntArray) -> IntArray:
    """Return each segment's sum, ignoring MISSING, or MISSING if all of its values are. No segment may be empty."""
    is_known = values != MISSING
    if is_known.all():
        return sum_segments(values, offsets)
    return np.where(sum_segments(is_known, offsets) > 0, sum_segments(values * is_known, offsets), MISSING)


def zero_missing(values: IntArray) -> IntArray:
    """Return a copy of `values` with MISSING replaced by 0."""
    return np.where(values == MISSING, 0, values)


def compute_weighted_medians(group_ids: IntArray, values: IntArray, weights: IntArray, group_count: int) -> IntArray:
    """Return the upper weighted median of each group's known values, or MISSING for a group without any.

    The three arrays are parallel, and `group_ids` are in `range(group_count)`. A median is never interpolated.
    """
    known_indices = np.flatnonzero(values != MISSING)
    order = known_indices[np.lexsort((values[known_indices], group_ids[known_indices]))]
    offsets = find_run_offsets(group_ids[order])
    cumulative_weights = compute_offsets(weights[order])
    midpoints = (cumulative_weights[offsets[:-1]] + cumulative_weights[offsets[1:]]) // 2
    median_indices = order[np.searchsorted(cumulative_weights, midpoints, side="right") - 1]
    medians = np.full(group_count, MISSING)
    medians[group_ids[median_indices]] = values[median_indices]
    return medians


def hash_rows(*columns: IntArray) -> IntArray:
    """Return an int64 hash of each row of the parallel `columns`. Hashes are compared within a job, never stored."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        hashes += column.astype(np.uint64)
        hashes += np.uint64(0x9E3779B97F4A7C15)  # this constant and the multipliers are those of SplitMix64
        for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            hashes ^= hashes >> np.uint64(30)
            hashes *= np.uint64(multiplier)
    return hashes.view(np.int64)


def match_equal_keys(left: IntArray, right: IntArray) -> tuple[IntArray, IntArray]:
    """Match equal keys one to one, and return the indices of the matches in `left` and in `right`.

    The nth occurrence of a key in `left` matches its nth occurrence in `right`. Surplus occurrences are omitted.
    """
    left_order, right_order = np.argsort(left, kind="stable"), np.argsort(right, kind="stable")
    left, right = left[left_order], right[right_order]
    right_indices = np.searchsorted(right, left) + np.arange(len(left)) - np.searchsorted(left, left)
    is_matched = right_indices < np.searchsorted(right, left, side="right")
    return left_order[is_matched], right_order[right_indices[is_matched]]


def pack_arrays(arrays: Sequence[IntArray], dtypes: Sequence[str]) -> bytes:
    """Serialise `arrays`, cast to `dtypes`, as an 8-byte checksum, then each length as an int64, then the values."""
    parts = [np.array([len(array) for array in arrays], "<i8").tobytes()]
    parts += [array.astype(dtype, copy=False).tobytes() for array, dtype in zip(arrays, dtypes, strict=True)]
    body = b"".join(parts)
    return _compute_checksum(body, dtypes) + body


def unpack_arrays(blob: bytes | None, dtypes: Sequence[str]) -> list[IntArray] | None:
    """Invert `pack_arrays`, as read-only views. Return None if `blob` is absent, corrupt or of other `dtypes`."""
    if not blob or blob[:8] != _compute_checksum(memoryview(blob)[8:], dtypes):
        return None
    arrays, byte_offset = [], 8 + 8 * len(dtypes)
    for dtype, length in zip(dtypes, np.frombuffer(blob, "<i8", len(dtypes), 8).tolist(), strict=True):
        arrays.append(np.frombuffer(blob, dtype, length, byte_offset))
        byte_offset += arrays[-1].nbytes
    return arrays


def _compute_checksum(body: bytes | memoryview, dtypes: Sequence[str]) -> bytes:
    return zlib.crc32(body, zlib.crc32(" ".join(dtypes).encode())).to_bytes(8, "little")
