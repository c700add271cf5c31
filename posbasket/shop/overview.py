"""`Overview`, the summary of a shop that the window's pages share."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np

from posbasket.core.formats import Formats
from posbasket.core.periods import NO_DAY, NO_TIME
from posbasket.core.sales import Sales, to_weekday
from posbasket.shop.missing_days import find_missing_days
from posbasket.shop.shop import Shop
from posbasket.store import DayTotal, Settings, Status


@dataclass(frozen=True)
class Overview:
    path: Path
    revision: str
    is_demo: bool
    settings: Settings
    formats: Formats
    status: Status
    day_totals: Sequence[DayTotal]
    missing_days: Sequence[date]
    hourly_traffic: Sequence[Sequence[float]]  # [weekday][hour]: mean basket count per open day
    sales: Sales

    @classmethod
    def from_shop(cls, shop: Shop) -> Overview:
        """Read all fields in one transaction, so that they are consistent."""
        with shop.file.read_transaction():
            day_totals, sales, settings = shop.get_day_totals(), shop.get_sales(), shop.settings
            return cls(
                path=shop.path,
                revision=shop.get_revision(),
                is_demo=shop.is_demo,
                settings=settings,
                formats=settings.formats,
                status=shop.get_status(),
                day_totals=day_totals,
                missing_days=find_missing_days([total.day for total in day_totals]),
                hourly_traffic=_compute_hourly_traffic(sales),
                sales=sales,
            )


def _compute_hourly_traffic(sales: Sales) -> list[list[float]]:
    """Return the mean basket count by weekday and hour, shape (7, 24), over the days whose baskets have times."""
    run_days, run_lengths = sales.day_runs
    is_timed = (sales.seconds_of_day != NO_TIME) & (sales.day != NO_DAY)
    hours_of_week = (24 * to_weekday(run_days)).repeat(run_lengths) + sales.seconds_of_day // 3600
    basket_counts = np.bincount(hours_of_week[is_timed], minlength=7 * 24).reshape(7, 24)
    has_times = np.logical_or.reduceat(is_timed, np.cumsum(run_lengths) - run_lengths)
    open_day_counts = np.bincount(to_weekday(np.unique(run_days[has_times])), minlength=7)
    traffic: list[list[float]] = (basket_counts / open_day_counts.clip(1)[:, None]).tolist()
    return traffic
