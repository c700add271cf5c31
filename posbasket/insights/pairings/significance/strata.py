"""Stratifications of the baskets, which control for the confounders time and basket size.

No single stratification can fix the date, the weekday, the hour and the basket size and still leave enough baskets per
stratum. There are therefore several, each fine in some variables and coarse in the others, and a pairing must be
significant in all of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from posbasket.core.basket_index import Float64Array, Int32Array, cache_per_sales, get_basket_sizes
from posbasket.core.periods import NO_DAY, NO_TIME
from posbasket.core.sales import Sales, to_weekday
from posbasket.insights.pairings.significance import strata_kernel
from posbasket.insights.pairings.significance.order_test import is_chronological

# Strata of a fixed basket count get finer as the sales grow, so the residual confounding shrinks as fast as the tests
# gain the power to detect it. Each stratum costs one degree of freedom.
STRATUM_SIZE = 24
CONSECUTIVE_STRATUM_SIZE = 12
MIN_BASKETS_TO_SPLIT_DAY = 24  # baskets of two or more products
SIZE_CLASS_RATIO = 1.4  # the basket size classes are 1, 2, 3, 4-5, 6-7, 8-10, 11-14, ...
DAYPART_START_HOURS = 11, 14, 17
DAY_TYPE_BY_WEEKDAY = np.array([0, 0, 0, 0, 0, 1, 1, 2], np.int8)  # 0: Monday to Friday, 1: weekend, 2: undated
_GroupKey = NDArray[np.integer[Any]]  # one non-negative value per basket
StrataKind = Literal[
    "size",  # similar size and similar time
    "consecutive",  # a few consecutive baskets, which controls for weather, daily specials and events
    "file_order",  # "consecutive" for undated sales, where nothing else controls for the time of day
    "time",  # any size, similar time
]


@dataclass(frozen=True, eq=False)
class Strata:
    """One partition of the baskets into strata."""

    kind: StrataKind
    stratum_indices: Int32Array  # [basket]; -1 excludes the basket
    basket_size_deviations: NDArray[np.float32]  # [basket]: its size over its stratum's mean size, minus 1
    sizes: Float64Array  # [stratum]: the number of baskets
    basket_size_variances: Float64Array  # [stratum]: the variance of `basket_size_deviations`
    inverse_mean_basket_sizes: Float64Array  # [stratum]

    def count_baskets(self, basket_indices: NDArray[np.integer[Any]]) -> NDArray[np.intp]:
        """Return how many of `basket_indices` are in each stratum. None of them may be an excluded basket."""
        return np.bincount(self.stratum_indices.take(basket_indices), minlength=len(self.sizes))


class _TimeKeys:
    """Grouping keys by basket. Undated baskets share a separate value of each key."""

    def __init__(self, sales: Sales) -> None:
        days, run_lengths = sales.day_runs
        dated = sales.day != NO_DAY
        undated_count = len(sales) - int(np.count_nonzero(dated))
        self.is_ordered = dated | is_chronological(sales.baskets, undated_count)
        self.day = np.arange(len(days), dtype=np.int32).repeat(run_lengths)
        self.seconds_of_day = sales.seconds_of_day
        if (untimed := dated & (sales.seconds_of_day == NO_TIME)).any():
            # Missing times are imputed from the receipt's index within its day, spread over 09:00 to 17:00.
            index_in_day = np.arange(len(sales)) - (np.cumsum(run_lengths) - run_lengths)[self.day] + 0.5
            imputed_seconds = 3600 * (9 + 8 * index_in_day / run_lengths[self.day])
            self.seconds_of_day = np.where(untimed, imputed_seconds, sales.seconds_of_day).astype(np.int32)
        self.hour = (self.seconds_of_day // 3600).astype(np.int8) + 1
        self.daypart: _GroupKey = np.sum([self.hour > start for start in DAYPART_START_HOURS], axis=0, dtype=np.int8)
        weekday = np.where(days != NO_DAY, to_weekday(days), 7).astype(np.int8)
        self.weekday = weekday.repeat(run_lengths)
        self.day_type = DAY_TYPE_BY_WEEKDAY.take(weekday).repeat(run_lengths)


_get_time_keys = cache_per_sales(_TimeKeys)


def to_size_classes(basket_sizes: NDArray[np.int64]) -> NDArray[np.uint8]:
    """Map basket sizes to geometrically growing classes, numbered consecutively from 0 for a size of 1."""
    all_sizes = np.arange(basket_sizes.max(initial=0) + 1).clip(1)
    classes = np.unique((np.log(all_sizes) / np.log(SIZE_CLASS_RATIO)).astype(int), return_inverse=True)[1]
    return np.asarray(classes.astype(np.uint8).take(basket_sizes), np.uint8)


def build_stratifications(sales: Sales) -> list[Strata]:
    """Return every stratification that the dates and times permit. Those that reject most candidates come first."""
    times = _get_time_keys(sales)
    basket_sizes = get_basket_sizes(sales)
    size_classes = to_size_classes(basket_sizes)
    # Given its size, a single-product basket has no information on association.
    time_order = np.flatnonzero(basket_sizes > 1).astype(np.int32)

    def build_strata(
        kind: StrataKind, keys: Sequence[_GroupKey], order: Int32Array = time_order, max_size: int = STRATUM_SIZE
    ) -> Strata:
        is_ordered = times.is_ordered if order is time_order else times.seconds_of_day >= 0
        return _measure_strata(kind, *_assign_strata(keys, order, is_ordered, max_size), time_order, basket_sizes)

    has_times = bool((times.seconds_of_day >= 0).any())
    stratifications = [build_strata("size", [size_classes])]
    if times.is_ordered.any():
        # Splitting a day of few baskets into dayparts would leave strata of a single basket.
        is_split_day = (_count_by_group(time_order, times.day) >= MIN_BASKETS_TO_SPLIT_DAY).repeat(sales.day_runs[1])
        # Without recorded times, the daypart boundaries are unknown, so the strata must be smaller.
        has_recorded_times = (sales.seconds_of_day != NO_TIME).any()
        max_size = CONSECUTIVE_STRATUM_SIZE if has_recorded_times else CONSECUTIVE_STRATUM_SIZE // 2
        key_lists: list[list[_GroupKey]] = [
            [times.day, times.daypart * is_split_day],
            [_to_size_terciles(basket_sizes), times.day_type, times.daypart],
        ]
        for keys in key_lists:
            stratifications.append(build_strata("consecutive" if has_times else "file_order", keys, max_size=max_size))
    if has_times:
        # NumPy sorts 16-bit integers in linear time.
        sort_keys = (times.seconds_of_day.take(time_order) // 2 + 1).astype(np.uint16)
        time_of_day_order = time_order.take(np.argsort(sort_keys, kind="stable"))
        stratifications.append(build_strata("size", [size_classes, times.weekday], time_of_day_order))
        stratifications.append(build_strata("size", [size_classes, times.hour]))
    return [*stratifications, stratify_by_time(sales)]


@cache_per_sales
def stratify_by_time(sales: Sales) -> Strata:
    """Group all baskets, of any size, with those of the same hour on nearby days. Weekends are grouped separately."""
    times = _get_time_keys(sales)
    all_baskets = np.arange(len(sales), dtype=np.int32)
    stratum_indices, count = _assign_strata([times.day_type, times.hour], all_baskets, times.is_ordered, STRATUM_SIZE)
    sizes = _count_by_group(all_baskets, stratum_indices).astype(np.float64)
    return Strata("time", stratum_indices, np.zeros(len(sales), np.float32), sizes, np.zeros(count), np.zeros(count))


def _to_size_terciles(basket_sizes: NDArray[np.int64]) -> _GroupKey:
    """Return each basket's size tercile (0 to 2) among the baskets of two or more products."""
    histogram = np.bincount(basket_sizes, minlength=2)
    histogram[1] = 0
    smaller_counts = np.cumsum(histogram) - histogram
    tercile_by_size: _GroupKey = (3 * smaller_counts // (histogram.sum() + 1)).astype(np.int8)
    return tercile_by_size.take(basket_sizes)


def _measure_strata(
    kind: StrataKind,
    stratum_indices: Int32Array,
    stratum_count: int,
    included_baskets: Int32Array,
    basket_sizes: NDArray[np.int64],
) -> Strata:
    """Compute the basket size statistics of an assignment, and return both as `Strata`."""
    sizes, means, variances = np.zeros((3, stratum_count))
    deviations = np.zeros(len(basket_sizes), np.float32)
    arrays = included_baskets, stratum_indices, basket_sizes, sizes, means, variances, deviations
    strata_kernel.compute_size_statistics(*(array.data for array in arrays))
    return Strata(kind, stratum_indices, deviations, sizes, variances, 1 / means)


def _count_by_group(basket_indices: Int32Array, groups: Int32Array) -> NDArray[np.int64]:
    """Return how many of `basket_indices` are in each group. `groups` has one entry for every basket."""
    group_sizes = np.zeros(groups.max(initial=-1) + 1, np.int64)
    strata_kernel.count_by_group(basket_indices.data, groups.data, group_sizes.data)
    return group_sizes


def _assign_strata(
    keys: Sequence[_GroupKey], order: Int32Array, is_ordered: NDArray[np.bool_], max_size: int
) -> tuple[Int32Array, int]:
    """Return each basket's stratum index, or -1 if it is not in `order`, and the number of strata.

    The baskets in `order` are grouped by all `keys`, and each group is split along that order into near-equal runs of
    at most `max_size`. Baskets where `is_ordered` is false form separate groups, which are not split.
    """
    groups = np.zeros(len(is_ordered), np.int32)
    for key in keys:
        groups *= int(key.max(initial=0)) + 1
        groups += key
    groups *= 2
    groups += is_ordered
    group_sizes = _count_by_group(order, groups)
    run_counts = -(-group_sizes // max_size)
    run_counts[::2] = 1
    stratum_indices = np.full(len(is_ordered), -1, np.int32)
    scratch = np.zeros_like(group_sizes).data, np.empty(len(group_sizes), np.int32).data
    stratum_count = strata_kernel.split_groups(
        order.data, groups.data, group_sizes.data, run_counts.data, *scratch, stratum_indices.data
    )
    return stratum_indices, stratum_count
