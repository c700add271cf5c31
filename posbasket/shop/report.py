"""Collecting the data of the promotion report in one immutable record."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import numpy as np

from posbasket.core.errors import PosbasketError
from posbasket.core.formats import Formats
from posbasket.core.i18n import _
from posbasket.core.periods import NO_DAY, Period, to_date
from posbasket.core.progress import Progress
from posbasket.core.sales import Level
from posbasket.insights.pairings import InsufficientSample, Pairing, compute_evidence
from posbasket.promotions.offers import Idea
from posbasket.promotions.trials.sequential_test import Verdict
from posbasket.shop.ideas import IdeaService
from posbasket.shop.missing_days import find_missing_days
from posbasket.shop.pairings import PairingService
from posbasket.shop.products import ProductService
from posbasket.shop.trials import TrialService
from posbasket.store import DayTotal, ShopFile

MAX_REPORTED_PAIRINGS = 10


@dataclass(frozen=True)
class Report:
    shop_name: str
    is_demo: bool
    formats: Formats
    period: Period
    level: Level
    first_day: date | None
    last_day: date | None
    missing_days: Sequence[date]
    open_day_count: int
    basket_count: int
    multi_product_fraction: float  # the fraction of baskets with two or more products
    takings: Decimal | None  # None if they are not known for the whole period
    has_prices: bool
    default_margin: Decimal
    hidden_products: Sequence[str]
    ideas: Sequence[Idea]
    verdicts: Sequence[Verdict]
    pairings: Sequence[tuple[Pairing, str]]  # each with its evidence sentence
    too_early: InsufficientSample | None

    @property
    def date_range_text(self) -> str:
        """The formatted range from `first_day` to `last_day`, or "" for undated sales."""
        return self.formats.format_date_range(self.first_day, self.last_day) if self.first_day and self.last_day else ""


def build_report(
    shop_file: ShopFile,
    pairing_service: PairingService,
    idea_service: IdeaService,
    trial_service: TrialService,
    period: Period,
    level: Level,
    progress: Progress | None,
) -> Report:
    """Collect the report for `period` at `level`. Raises `PosbasketError` if the period has no sales."""
    sales, settings, totals = shop_file.get_sales(period, level), shop_file.get_settings(), shop_file.get_day_totals()
    if not len(sales):
        raise PosbasketError(_("There are no sales to report on. Import a till export, or choose another period."))
    pairings, formats = pairing_service.get_pairings(period, level, progress), settings.formats
    product_sales = shop_file.get_sales(period)  # unlike category sales, includes baskets of uncategorised products
    if period.hours:
        days = [to_date(day) for day in np.unique(product_sales.day).tolist() if day != NO_DAY]
    else:  # consistent with the takings, this includes days on which only hidden products were sold
        days = [total.day for total in totals if _contains_day(period, total.day)]
    return Report(
        shop_name=settings.shop_name,
        is_demo=shop_file.is_demo,
        formats=formats,
        period=period,
        level=level,
        first_day=min(days, default=None),
        last_day=max(days, default=None),
        missing_days=[day for day in find_missing_days([total.day for total in totals]) if _contains_day(period, day)],
        open_day_count=len(days),
        basket_count=len(product_sales),
        multi_product_fraction=float((product_sales.baskets.get_sizes() > 1).mean()),
        takings=_sum_takings(totals, period) if days and NO_DAY not in product_sales.day else None,
        has_prices=any(product.price for product in product_sales.products),
        default_margin=settings.default_margin,
        hidden_products=[row.name for row in ProductService(shop_file).list_products() if row.hidden and row.baskets],
        ideas=idea_service.list_ideas(period, level, progress),
        verdicts=trial_service.list_verdicts(),
        pairings=[
            (pairing, compute_evidence(sales, pairing.products, formats).sentence)
            for pairing in pairings.together[:MAX_REPORTED_PAIRINGS]
        ],
        too_early=pairings.insufficient_sample,
    )


def _contains_day(period: Period, day: date) -> bool:
    is_in_range = (period.first or date.min) <= day <= (period.last or date.max)
    return is_in_range and (not period.weekdays or day.weekday() in period.weekdays)


def _sum_takings(totals: Sequence[DayTotal], period: Period) -> Decimal | None:
    """Sum the takings of whole days, as the till reports them.

    Returns None if `period` selects hours, or if a day has no prices: a partial sum would be mistaken for the total.
    """
    selected_totals = [total for total in totals if _contains_day(period, total.day)]
    if period.hours or any(total.takings is None and total.basket_count for total in selected_totals):
        return None
    return sum((total.takings for total in selected_totals if total.takings), Decimal(0))
