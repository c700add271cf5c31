"""Recognising baskets that have neither a number nor a date, by their order alone.

Identical baskets are real sales, so a single one proves nothing. A file repeats an earlier one where one begins with
the whole of the other, or where they share a run that is too long to be chance.
"""

import math

import numpy as np

from posbasket.core.arrays import IntArray, find_run_offsets, hash_rows, match_equal_keys

FALSE_MATCH_PROBABILITY = 1e-4  # of taking new sales for old ones, per pair of files
MAX_MATCH_LENGTH = 64


def align_baskets(new: IntArray, old: IntArray) -> IntArray:
    """Return, for each basket of `new`, its index in `old`, or -1. Each basket is given as a hash of its contents."""
    found = np.full(len(new), -1)
    shorter = min(len(new), len(old))
    differ = new[:shorter] != old[:shorter]
    if not differ.any():  # repeated, grown, or an older copy
        found[:shorter] = np.arange(shorter)
        return found
    if len(old) < len(new) and np.array_equal(new[-len(old) :], old):  # grown at the top
        found[-len(old) :] = np.arange(len(old))
        return found
    window_length = _compute_min_match_length(np.concatenate([new, old]), len(new) * len(old))
    if window_length <= shorter:
        new_indices, old_indices = match_equal_keys(
            _hash_windows(new, window_length), _hash_windows(old, window_length)
        )
        for step in range(window_length):
            found[new_indices + step] = old_indices + step
    # A common prefix or a continuation needs few comparisons, so a shorter match is significant.
    min_edge_length = _compute_min_match_length(np.concatenate([new, old]), 2)
    prefix_length = int(differ.argmax())
    if prefix_length >= min_edge_length or (
        prefix_length == shorter - 1 and prefix_length >= 2
    ):  # the last basket may have been cut short
        found[:prefix_length] = np.arange(prefix_length)
    for length in range(min_edge_length, min(window_length, shorter)):
        if np.array_equal(new[:length], old[-length:]):
            found[:length] = np.arange(len(old) - length, len(old))
        if np.array_equal(new[-length:], old[:length]):
            found[-length:] = np.arange(length)
    return found


def _compute_min_match_length(baskets: IntArray, comparison_count: int) -> int:
    """Return how many consecutive baskets must agree to rule out chance in `comparison_count` comparisons."""
    fractions = np.diff(find_run_offsets(np.sort(baskets))) / len(baskets)
    return min(
        math.ceil(math.log(FALSE_MATCH_PROBABILITY / comparison_count) / math.log(fractions @ fractions)),
        MAX_MATCH_LENGTH,
    )


def _hash_windows(baskets: IntArray, length: int) -> IntArray:
    return hash_rows(*(baskets[step : len(baskets) - length + step + 1] for step in range(length)))
