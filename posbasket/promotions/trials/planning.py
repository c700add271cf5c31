"""Power analysis: the number of weeks that a trial needs to detect a rise in the attach rate."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from statistics import fmean

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.promotions.trials.daily_counts import AnchorCounts, DailyCounts, compute_pair_weight
from posbasket.promotions.trials.sequential_test import FINAL_CRITICAL_VALUE

HISTORY_WINDOW = timedelta(weeks=12)
ONE_WEEK = timedelta(weeks=1)
MIN_WEEKS, MAX_WEEKS = 4, 52
POWER_Z_SCORE = 1.3  # 90% power, which allows for a history that underestimates the variance
MIN_EFFECT_SIZE = 0.03  # absolute rise in the attach rate


@dataclass(frozen=True)
class TrialPlan:
    """The length of a trial and the effect it can detect. The field names are JSON keys of the command line."""

    weeks: int
    take_up: float  # the attach rate within HISTORY_WINDOW
    visible_take_up: float  # the higher attach rate that the trial is sized to detect
    long_enough: bool  # False if even MAX_WEEKS gives less than the target power
    open_weekdays: frozenset[int]  # Monday is 0


def plan_trial(history: DailyCounts, open_weekdays: frozenset[int]) -> TrialPlan:
    """Return the length of a trial that can detect a rise of the attach rate by half.

    The method is the normal approximation for the weighted paired differences that `evaluate_trial` tests. The binomial
    variance is inflated by the overdispersion between days one week apart in the last HISTORY_WINDOW of `history`.
    Raises `PosbasketError` if `history` is empty.
    """
    if not history:
        raise PosbasketError(_("A trial needs dated sales of its products, and there are none yet."))
    last_day = max(history)
    recent = {day: counts for day, counts in history.items() if day > last_day - HISTORY_WINDOW}
    total = AnchorCounts.from_sum(recent.values())
    base_rate = total.attach_rate
    # One standard error is subtracted: a rate that is high by chance would inflate the effect and shorten the trial.
    conservative_rate = base_rate - math.sqrt(base_rate * (1 - base_rate) / total.basket_count)
    effect_size = max(min(conservative_rate / 2, (1 - base_rate) / 3), MIN_EFFECT_SIZE)
    target_rate = min(base_rate + effect_size, 1)

    day_pairs = [(recent[day - ONE_WEEK], counts) for day, counts in recent.items() if day - ONE_WEEK in recent]
    day_pairs = day_pairs or [(counts, counts) for counts in recent.values()]
    # Each week of history after the first yields as many day pairs as one fortnight of a trial.
    pairs_per_fortnight = len(day_pairs) / (max((last_day - min(recent)).days - 6, 7) / 7)
    weights = [compute_pair_weight(first, second) for first, second in day_pairs]
    mean_weight = fmean(weights)
    observed_variance = fmean(
        (weight * (first.attach_rate - second.attach_rate)) ** 2
        for weight, (first, second) in zip(weights, day_pairs, strict=True)
    )
    binomial_variance = mean_weight * base_rate * (1 - base_rate)
    overdispersion = max(observed_variance / binomial_variance, 1) if binomial_variance else 1
    variance = overdispersion * mean_weight * (base_rate * (1 - base_rate) + target_rate * (1 - target_rate)) / 2

    # The test divides by the root mean square of the differences, which includes the effect itself.
    root_mean_square = math.sqrt(variance + effect_size**2 * fmean(weight * weight for weight in weights))
    threshold = FINAL_CRITICAL_VALUE * root_mean_square + POWER_Z_SCORE * math.sqrt(variance)
    required_pairs = (threshold / (mean_weight * effect_size)) ** 2
    weeks = 2 * math.ceil(required_pairs / pairs_per_fortnight)
    return TrialPlan(min(max(weeks, MIN_WEEKS), MAX_WEEKS), base_rate, target_rate, weeks <= MAX_WEEKS, open_weekdays)


def find_open_weekdays(open_days: Sequence[date]) -> frozenset[int]:
    """Return the weekdays (Monday is 0) on which the shop has usually been open within HISTORY_WINDOW.

    `open_days` must be sorted and not empty. If it spans less than a week, every weekday is returned.
    """
    if open_days[-1] - open_days[0] < ONE_WEEK:
        return frozenset(range(7))
    counts = Counter(day.weekday() for day in open_days if day > open_days[-1] - HISTORY_WINDOW)
    return frozenset(weekday for weekday, count in counts.items() if 3 * count >= max(counts.values()))
