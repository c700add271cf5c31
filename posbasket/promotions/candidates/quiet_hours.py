"""Candidates for the opening hours with the lowest takings, from the pairs that sell in those hours."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Context

import numpy as np
from numpy.typing import NDArray

from posbasket.core.formats import Formats
from posbasket.core.i18n import _
from posbasket.core.money import from_units
from posbasket.core.periods import NO_DAY, NO_TIME, SECONDS_PER_DAY
from posbasket.core.sales import Sales
from posbasket.promotions.candidates.associations import AssociationFinder
from posbasket.promotions.candidates.pairs import find_best_deal, get_orderings
from posbasket.promotions.offers import Candidate

HISTORY_DAYS, MIN_OPEN_DAYS = 182, 14
WINDOW_HOURS = 2
MIN_WINDOW_COUNT = 3
# The quietest window's rate / the mean rate. Above the first, candidates are fallbacks; above the second, none exist.
FALLBACK_RATE_RATIO, MAX_RATE_RATIO = 0.8, 0.93
MIN_PAIR_COUNT_IN_WINDOW = 5
MAX_CANDIDATES = 12
NO_DEAL_SCORE_FACTOR = 0.3  # a sign without a discount attracts fewer customers


@dataclass(frozen=True)
class QuietWindow:
    """The quietest consecutive opening hours.

    Rates are mean takings per hour in integer money units, or baskets per hour if the sales have no amounts.
    """

    hours: tuple[int, ...]
    hourly_rate: float
    peak_hourly_rate: float  # of the busiest window
    mean_hourly_rate: float  # over all windows


def generate_quiet_hour_candidates(finder: AssociationFinder, formats: Formats) -> Iterator[Candidate]:
    """Yield "quiet-hour" candidates for the associated pairs that sell most in the quiet window, if there is one."""
    context = finder.context
    window = find_quiet_window(context.product_sales)
    if window is None:
        return
    rationale = _format_rationale(window, context.product_sales.receipt_total is not None, formats)
    shortfall = 1 - window.hourly_rate / window.mean_hourly_rate
    is_fallback = window.hourly_rate > FALLBACK_RATE_RATIO * window.mean_hourly_rate
    pairs = [association for association in (*finder.from_pairings, *finder.from_counts) if len(association.items) == 2]
    # A pair is weighted by its sales in the window, which matter more here than its excess over the expected count.
    weighted_pairs = []
    for pair in pairs:
        pair_baskets = context.get_attach_counts(pair.items).baskets_with_add_on
        count_in_window = len(context.filter_by_hours(pair_baskets, window.hours))
        if count_in_window >= MIN_PAIR_COUNT_IN_WINDOW:
            weight = pair.recent_count * count_in_window / pair.count * shortfall * pair.evidence_weight
            weighted_pairs.append((weight, pair))
    for weight, pair in sorted(weighted_pairs, key=lambda entry: -entry[0])[:MAX_CANDIDATES]:
        orderings = get_orderings(context, pair.items)
        items, deal = find_best_deal(context, orderings, window.hours) or (orderings[0], None)
        deal_factor = 1 if deal or not context.is_priced else NO_DEAL_SCORE_FACTOR
        yield Candidate(
            context.make_offer("quiet-hour", items, window.hours),
            pair.evidence_grade,
            weight * context.get_unit_value(items[-1]) * deal_factor,
            deal,
            rationale,
            is_speculative=pair.is_speculative,
            is_fallback=is_fallback,
        )


def _format_rationale(window: QuietWindow, has_amounts: bool, formats: Formats) -> str:
    rates = window.hourly_rate, window.peak_hourly_rate
    if has_amounts:
        template = _("An hour then takes about {usual}, against {busiest} at your busiest.")
        # Two significant digits: more would overstate the precision of a mean.
        amounts = (Context(2).plus(from_units(round(rate))) for rate in rates)
        quiet_text, peak_text = (formats.format_money(amount, min_whole_amount=0) for amount in amounts)
    else:
        template = _("An hour then brings {usual} customers, against {busiest} at your busiest.")
        quiet_text, peak_text = map(formats.format_decimal, rates)
    return template.format(usual=quiet_text, busiest=peak_text)


def find_quiet_window(sales: Sales) -> QuietWindow | None:
    """Return the WINDOW_HOURS consecutive opening hours with the lowest rate over the last HISTORY_DAYS.

    Returns None if too few days or hours have timestamped sales, or if no window is clearly below the mean.
    """
    is_included = (sales.seconds_of_day != NO_TIME) & (sales.day != NO_DAY)
    if not is_included.any():
        return None
    is_included &= sales.day > int(sales.day.max()) - HISTORY_DAYS
    days, day_indices = np.unique(sales.day[is_included], return_inverse=True)
    if len(days) < MIN_OPEN_DAYS:
        return None
    seconds_of_day = sales.seconds_of_day[is_included]
    basket_hours = seconds_of_day // 3600
    amounts = None if sales.receipt_total is None else sales.receipt_total[is_included].clip(0)
    rate_by_hour = np.bincount(basket_hours, amounts, minlength=24) / len(days)

    opening_hours = _infer_opening_hours(seconds_of_day, day_indices, len(days))
    day_count_by_hour = np.bincount(np.unique(day_indices * 24 + basket_hours) % 24, minlength=24)
    is_usually_open = 3 * day_count_by_hour >= len(days)  # false during a regular afternoon closure
    windows = [
        tuple(opening_hours[start : start + WINDOW_HOURS].tolist())
        for start in range(len(opening_hours) - WINDOW_HOURS + 1)
        if is_usually_open[opening_hours[start : start + WINDOW_HOURS]].all()
    ]
    if len(windows) < MIN_WINDOW_COUNT:
        return None
    rates = [float(rate_by_hour[list(window)].mean()) for window in windows]
    min_rate, mean_rate = min(rates), float(np.mean(rates))
    if min_rate > MAX_RATE_RATIO * mean_rate or mean_rate <= 0:
        return None
    return QuietWindow(windows[int(np.argmin(rates))], min_rate, max(rates), mean_rate)


def _infer_opening_hours(
    seconds_of_day: NDArray[np.integer], day_indices: NDArray[np.intp], day_count: int
) -> NDArray[np.int_]:
    """Return the whole hours of the day between the median first sale and the median last sale, in trading order.

    Both arrays have one element per basket. Partial hours are excluded, so that opening at 08:30 does not make
    08:00-09:00 a quiet hour.
    """
    # The trading day starts at the hour with the fewest baskets. Ties go to the first from 04:00.
    start_hour = int(np.argmin(np.roll(np.bincount(seconds_of_day // 3600, minlength=24), -4))) + 4
    elapsed_hours = (seconds_of_day - start_hour * 3600) % SECONDS_PER_DAY / 3600
    first_sale_hours, last_sale_hours = np.full(day_count, 24.0), np.zeros(day_count)
    np.minimum.at(first_sale_hours, day_indices, elapsed_hours)
    np.maximum.at(last_sale_hours, day_indices, elapsed_hours)
    # The first sale comes shortly after opening and the last shortly before closing, hence the quarter hours.
    opening, closing = np.ceil(np.median(first_sale_hours) - 0.25), np.floor(np.median(last_sale_hours) + 0.25)
    opening_hours: NDArray[np.int_] = (np.arange(opening, closing).astype(int) + start_hour) % 24
    return opening_hours
