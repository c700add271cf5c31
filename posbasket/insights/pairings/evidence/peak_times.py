"""The months, weekdays and hours in which a pairing is concentrated, relative to all of the shop's baskets."""

from collections.abc import Iterable
from math import log

import numpy as np

from posbasket.core.basket_index import Int32Array
from posbasket.core.i18n import _
from posbasket.insights.pairings.evidence.text import TextFormats
from posbasket.insights.pairings.evidence.timeline import TimeBins, Timeline

MIN_PEAK_FRACTION = 0.6  # of the pairing's baskets
MIN_CONCENTRATION = 1.4  # the window's fraction of the pairing's baskets over its fraction of all baskets
MIN_LOG_LIKELIHOOD_RATIO = 8.0  # high, because the best of about a hundred windows is selected
MAX_WINDOW_HOURS = 5
MIN_WEEKS_FOR_WEEKDAY = 3  # a single busy day is no evidence of a weekly pattern
_Window = tuple[int, ...]  # bin indices


def describe_peak_times(timeline: Timeline, basket_indices: Int32Array, formats: TextFormats) -> str:
    """Return a phrase such as "mostly at weekends, between 09:00 and 12:00", or "" if the baskets have no peak."""
    phrases = (
        _describe_peak_month(timeline, basket_indices),
        _describe_peak_weekdays(timeline, basket_indices),
        _describe_peak_hours(timeline, basket_indices, formats),
    )
    return _("mostly {when}").format(when=", ".join(filter(None, phrases))) if any(phrases) else ""


def _describe_peak_hours(timeline: Timeline, basket_indices: Int32Array, formats: TextFormats) -> str:
    windows = (
        tuple((start + hour) % 24 for hour in range(length))
        for length in range(1, MAX_WINDOW_HOURS + 1)
        for start in range(24)
    )
    hours = _find_peak_window(timeline.hours, basket_indices, windows)
    if not hours:
        return ""
    return _("between {start} and {end}").format(
        start=formats.format_hour(hours[0]), end=formats.format_hour(hours[-1] + 1)
    )


def _describe_peak_weekdays(timeline: Timeline, basket_indices: Int32Array) -> str:
    phrases: dict[_Window, str] = {
        (0,): _("on Mondays"),
        (1,): _("on Tuesdays"),
        (2,): _("on Wednesdays"),
        (3,): _("on Thursdays"),
        (4,): _("on Fridays"),
        (5,): _("on Saturdays"),
        (6,): _("on Sundays"),
        (5, 6): _("at weekends"),
        (0, 1, 2, 3, 4): _("on weekdays"),
    }
    if np.count_nonzero(timeline.weeks_ago.count_baskets(basket_indices)) < MIN_WEEKS_FOR_WEEKDAY:
        return ""
    return phrases.get(_find_peak_window(timeline.weekdays, basket_indices, phrases), "")


def _describe_peak_month(timeline: Timeline, basket_indices: Int32Array) -> str:
    phrases = (
        _("in January"),
        _("in February"),
        _("in March"),
        _("in April"),
        _("in May"),
        _("in June"),
        _("in July"),
        _("in August"),
        _("in September"),
        _("in October"),
        _("in November"),
        _("in December"),
    )
    month_starts = timeline.month_starts
    # Each window is one calendar month in every year.
    windows = (tuple(range(first, len(month_starts), 12)) for first in range(min(len(month_starts), 12)))
    months = _find_peak_window(timeline.months, basket_indices, windows)
    return phrases[month_starts[months[0]].month - 1] if months else ""


def _find_peak_window(bins: TimeBins, basket_indices: Int32Array, windows: Iterable[_Window]) -> _Window:
    """Return the window with the highest binomial log likelihood ratio that meets all thresholds, or ()."""
    joint_counts, basket_counts = bins.count_baskets(basket_indices).tolist(), bins.basket_counts.tolist()
    joint_total, basket_total = sum(joint_counts), sum(basket_counts)
    best_window: _Window = ()
    best_log_ratio = MIN_LOG_LIKELIHOOD_RATIO
    for window in windows:
        window_count = sum(joint_counts[index] for index in window)
        if not window_count or window_count < MIN_PEAK_FRACTION * joint_total:
            continue
        fraction = window_count / joint_total
        expected_fraction = sum(basket_counts[index] for index in window) / basket_total
        if fraction < MIN_CONCENTRATION * expected_fraction:
            continue
        log_ratio = window_count * log(fraction / expected_fraction)
        if window_count < joint_total:
            log_ratio += (joint_total - window_count) * log((1 - fraction) / (1 - expected_fraction))
        if log_ratio > best_log_ratio:
            best_window, best_log_ratio = window, log_ratio
    return best_window
