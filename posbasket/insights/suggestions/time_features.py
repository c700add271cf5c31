"""The context features of a product: its recent trend, and its lift by hour, weekday and cart size."""

import numpy as np
from numpy.typing import NDArray

from posbasket.core.basket_index import Float64Array, Int32Array
from posbasket.core.periods import NO_DAY, NO_TIME
from posbasket.core.sales import Sales
from posbasket.insights.suggestions.history import History

HOUR_BINS, WEEKDAY_BINS, SIZE_BINS = 24, 7, 16  # the index equal to the bin count means unknown
TREND_HALF_LIVES = (50.0, 10.0, 2.0)  # in open days
UNDATED_SPAN_DAYS = 100  # undated baskets are assumed to be in time order, evenly spread over this span
PRIOR_SALE_COUNT = 5.0  # at this expected count, the prior and the data have equal weight


def compute_basket_ages(sales: Sales) -> Float64Array:
    """Return each basket's age in open days, where the last day of `sales` is 0."""
    if sales.day[-1] == NO_DAY:
        return np.linspace(UNDATED_SPAN_DAYS, 0, len(sales))
    day_indices = np.unique(sales.day, return_inverse=True)[1]
    return np.asarray(day_indices.max() - day_indices, np.float64)


def compute_log_trends(history: History, basket_ages: Float64Array) -> Float64Array:
    """Return log(recent popularity / all-time popularity) [item, half-life], using exponential decay.

    The estimate at each half-life is the prior for the next shorter one.
    """
    columns = []
    recent_popularity = history.popularity.astype(np.float64)
    for half_life in TREND_HALF_LIVES:
        weighted_counts = history.sum_by_item(0.5 ** (basket_ages / half_life)) + PRIOR_SALE_COUNT * recent_popularity
        recent_popularity = weighted_counts / weighted_counts.sum()
        columns.append(np.log(recent_popularity / history.popularity + 0.02))
    return np.stack(columns, axis=1)


def to_hour_bins(seconds_of_day: Int32Array) -> NDArray[np.intp]:
    return np.where(seconds_of_day == NO_TIME, HOUR_BINS, seconds_of_day // 3600 % HOUR_BINS).astype(np.intp)


def to_weekday_bins(days: Int32Array) -> NDArray[np.intp]:
    """Bin day numbers modulo 7. Unlike in `core.sales.to_weekday`, bin 0 is Thursday."""
    return np.where(days == NO_DAY, WEEKDAY_BINS, days % WEEKDAY_BINS).astype(np.intp)


def to_size_bins(cart_sizes: NDArray[np.int64]) -> NDArray[np.intp]:
    """Bin sizes logarithmically, with two bins per doubling. An empty cart gets the bin for unknown."""
    bins = np.minimum(np.rint(2 * np.log2(np.maximum(cart_sizes, 1))), SIZE_BINS - 1)
    return np.where(cart_sizes == 0, SIZE_BINS, bins).astype(np.intp)


def build_gaussian_kernel(bin_count: int, bandwidth: float) -> Float64Array:
    """Return unnormalised Gaussian weights [bin, bin], with a standard deviation of `bandwidth` bins."""
    distances = np.subtract.outer(np.arange(bin_count), np.arange(bin_count))
    return np.asarray(np.exp(-0.5 * (distances / bandwidth) ** 2))


def compute_bin_lifts(
    line_bins: NDArray[np.intp], bin_count: int, line_ranks: Int32Array, rank_count: int, bandwidth: float
) -> Float64Array:
    """Return log(observed / expected) line counts [bin, rank], smoothed across bins and shrunk towards 0.

    An extra last row and column of zeros serve the unknown bin and rank -1.
    """
    is_known = (line_bins < bin_count) & (line_ranks >= 0)
    cells = line_bins[is_known] * rank_count + line_ranks[is_known]
    counts = np.bincount(cells, minlength=bin_count * rank_count).reshape(bin_count, rank_count)
    observed = build_gaussian_kernel(bin_count, bandwidth) @ counts
    expected = np.outer(observed.sum(axis=1), counts.sum(axis=0) / max(int(counts.sum()), 1))
    return np.pad(np.log((observed + PRIOR_SALE_COUNT) / (expected + PRIOR_SALE_COUNT)), (0, 1))
