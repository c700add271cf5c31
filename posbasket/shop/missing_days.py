"""Detecting days whose sales have probably not been imported."""

from collections.abc import Sequence
from datetime import date

import numpy as np

NEARBY_WEEKS = 6  # on each side of a gap


def find_missing_days(open_days: Sequence[date]) -> list[date]:
    """Return the gaps in the ascending `open_days`, excluding weekdays on which the shop is usually closed.

    Opening days change over time, so a weekday counts as usually open if it was open in most of the nearby weeks that
    had sales. If no nearby week had sales, it counts as open if it was ever open.
    """
    if not open_days:
        return []
    days = np.array([day.toordinal() - 1 for day in open_days])  # day 0 is a Monday
    first_day, last_day = days[0], days[-1]
    gaps = np.setdiff1d(np.arange(first_day, last_day), days, assume_unique=True)
    # Shape (gap count, 2 * NEARBY_WEEKS): the same weekday in the surrounding weeks.
    nearby_days = gaps[:, None] + 7 * np.delete(np.arange(-NEARBY_WEEKS, NEARBY_WEEKS + 1), NEARBY_WEEKS)
    is_in_range = (first_day <= nearby_days) & (nearby_days <= last_day)
    trading_week_counts = (np.isin(nearby_days // 7, days // 7) & is_in_range).sum(axis=1)
    is_mostly_open = 2 * np.isin(nearby_days, days).sum(axis=1) > trading_week_counts
    is_ever_open = np.isin(gaps % 7, days % 7) | (last_day - first_day < 7)
    is_missing = np.where(trading_week_counts > 0, is_mostly_open, is_ever_open)
    return [date.fromordinal(day + 1) for day in gaps[is_missing].tolist()]
