"""Histograms of baskets by hour, weekday, month and week."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posbasket.core.basket_index import Int32Array, cache_per_sales
from posbasket.core.periods import NO_DAY, NO_TIME
from posbasket.core.sales import Sales, to_weekday

type Counts = NDArray[np.intp]


class TimeBins:
    """The assignment of every basket to a bin of one time variable. `basket_counts` is the histogram of all baskets."""

    def __init__(
        self,
        bin_indices: NDArray[np.integer[Any]],
        is_known: NDArray[np.bool_],
        run_lengths: Counts | None = None,
        min_bin_count: int = 0,
    ) -> None:
        """`bin_indices` and `is_known` have one entry per basket, or one per run if `run_lengths` is given."""
        shifted = ((bin_indices + 1) * is_known).astype(np.int32, copy=False)  # bin 0 collects the unknown times
        self._shifted_bins = shifted if run_lengths is None else shifted.repeat(run_lengths)
        self.basket_counts = np.bincount(shifted, run_lengths, min_bin_count + 1)[1:].astype(np.intp)

    def count_baskets(self, basket_indices: Int32Array) -> Counts:
        """Return the histogram of `basket_indices`, excluding the baskets whose time is unknown."""
        return np.bincount(self._shifted_bins.take(basket_indices), minlength=len(self.basket_counts) + 1)[1:]


@dataclass(frozen=True)
class Timeline:
    hours: TimeBins
    weekdays: TimeBins
    months: TimeBins
    month_starts: tuple[date, ...]  # the first day of each bin of `months`
    weeks_ago: TimeBins  # counted back from the last sale, so that the latest week is complete


@cache_per_sales
def get_timeline(sales: Sales) -> Timeline:
    days, run_lengths = sales.day_runs
    dated = days != NO_DAY
    last_day = days.max() if dated.any() else 0
    days = np.where(dated, days, last_day)
    months = days.astype("datetime64[D]").astype("datetime64[M]")
    one_month = np.timedelta64(1, "M")
    month_starts = np.arange(months.min(), months.max() + one_month, one_month) if dated.any() else months[:0]
    return Timeline(
        TimeBins(sales.seconds_of_day // 3600, sales.seconds_of_day != NO_TIME, min_bin_count=24),
        TimeBins(to_weekday(days), dated, run_lengths, 7),
        TimeBins(np.searchsorted(month_starts, months), dated, run_lengths),
        tuple(month_starts.tolist()),
        TimeBins((last_day - days) // 7, dated, run_lengths),
    )
