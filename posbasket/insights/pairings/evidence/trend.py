"""Detection of a recent change in a pairing's support, which is its fraction of all baskets."""

from math import sqrt
from typing import Literal

import numpy as np

from posbasket.insights.pairings.evidence.timeline import Counts

Trend = Literal["new", "growing", "fading", "steady"]

MIN_WEEKS = 6
MAX_RECENT_WEEKS = 13  # a shorter history uses its last third
COMPARED_WEEKS = 52
MIN_Z_SCORE = 3.0
MIN_SUPPORT_RATIO = 1.3
MIN_CROSS_CHECK_RATIO = 1.15
MIN_NEW_FRACTION = 0.9  # of the pairing's baskets are recent
MIN_STEADY_COUNT = 30  # with fewer baskets, the test has no power to detect a change


def classify_trend(joint_counts: Counts, basket_counts: Counts) -> Trend | None:
    """Compare recent with earlier support by a two-proportion z-test that allows for overdispersion.

    The arguments count the pairing's baskets and all baskets by week, latest first. Return None if inconclusive.
    """
    all_time_count = joint_counts.sum()
    last_year = joint_counts[COMPARED_WEEKS:], basket_counts[COMPARED_WEEKS:]
    was_open = basket_counts > 0
    joint_counts, basket_counts = joint_counts[was_open][:COMPARED_WEEKS], basket_counts[was_open][:COMPARED_WEEKS]
    if len(basket_counts) < MIN_WEEKS or not joint_counts.any():
        return None
    recent_weeks = min(len(basket_counts) // 3, MAX_RECENT_WEEKS)
    recent_count, earlier_count = joint_counts[:recent_weeks].sum(), joint_counts[recent_weeks:].sum()
    recent_baskets, earlier_baskets = basket_counts[:recent_weeks].sum(), basket_counts[recent_weeks:].sum()
    recent_support, earlier_support = recent_count / recent_baskets, earlier_count / earlier_baskets
    if max(recent_support, earlier_support) < MIN_SUPPORT_RATIO * min(recent_support, earlier_support):
        return "steady" if recent_count + earlier_count >= MIN_STEADY_COUNT else None

    # Weather, holidays and single large customers make weekly counts overdispersed. The mean squared successive
    # difference estimates that variance, and a lasting level shift barely affects it.
    pooled_support = (recent_count + earlier_count) / basket_counts.sum()
    squared_steps = np.diff(joint_counts / basket_counts) ** 2 / (1 / basket_counts[1:] + 1 / basket_counts[:-1])
    standard_error = sqrt(max(squared_steps.mean(), pooled_support) * (1 / recent_baskets + 1 / earlier_baskets))
    if abs(recent_support - earlier_support) < MIN_Z_SCORE * standard_error:
        return None
    # The owner would reject a trend that the weekly count, or the support in the same season last year, contradicts.
    cross_checks = [(recent_count / recent_weeks, earlier_count / (len(basket_counts) - recent_weeks))]
    last_year_counts, last_year_baskets = (counts[:recent_weeks] for counts in last_year)
    if np.count_nonzero(last_year_baskets) == recent_weeks:
        cross_checks.append((recent_support, last_year_counts.sum() / last_year_baskets.sum()))
    if recent_support < earlier_support:
        return "fading" if all(MIN_CROSS_CHECK_RATIO * recent < earlier for recent, earlier in cross_checks) else None
    if not all(recent > MIN_CROSS_CHECK_RATIO * earlier for recent, earlier in cross_checks):
        return None
    return "new" if recent_count >= MIN_NEW_FRACTION * all_time_count else "growing"
