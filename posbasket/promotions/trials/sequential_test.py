"""Sequential test of an offer's effect, valid although the owner reads the result every day.

Each matched pair of days gives a weighted difference, on day minus off day. Under the null hypothesis the random
assignment makes its sign random, so the statistic is the sum of the differences over the root of their sum of squares.
The critical values follow the O'Brien-Fleming boundary: very high at first, and FINAL_CRITICAL_VALUE on the last
planned day. The boundary accounts for every interim analysis, so a confidence interval is the intersection of the
intervals so far, and a conclusive outcome persists unless the estimate leaves that interval.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from posbasket.promotions.trials.daily_counts import AnchorCounts, DailyCounts, compute_pair_weight
from posbasket.promotions.trials.trial import Trial

FINAL_CRITICAL_VALUE = 2.25  # a false positive rate of at most 5%, for any number of interim analyses
UNRANDOMISED_CRITICAL_VALUE = 3.0  # higher, because a before-and-after comparison has many confounders
SUBSTITUTION_CRITICAL_VALUE = 1.645  # one-sided, at 5%

Outcome = Literal["paid", "cost-money", "too-early"]
type Metric = Callable[[AnchorCounts, bool], float]  # (a day's counts, whether the offer was on) -> the day's total


@dataclass(frozen=True)
class Estimate:
    """A point estimate with its confidence interval. The field names are JSON keys of the command line."""

    value: float
    low: float
    high: float

    def scale_by(self, factor: float) -> Estimate:
        return Estimate(self.value * factor, self.low * factor, self.high * factor)


@dataclass(frozen=True)
class Verdict:
    """The result of a trial so far. It is cached as JSON by field name."""

    trial: Trial
    outcome: Outcome  # "too-early" for an ended trial means inconclusive
    has_ended: bool
    pair_count: int  # matched pairs of days compared
    on_counts: AnchorCounts  # summed over the on days of those pairs
    off_counts: AnchorCounts  # summed over their off days
    attach_rate_change: Estimate | None = None  # absolute; None without a compared pair
    margin_change: Estimate | None = None  # total over the on days compared, excluding tax; None without a margin


@dataclass(frozen=True)
class _InterimAnalysis:
    """A matched pair of days, and the critical value that applies once that pair is complete."""

    on_counts: AnchorCounts
    off_counts: AnchorCounts
    critical_value: float


def evaluate_trial(
    trial: Trial, daily_counts: DailyCounts, last_sale_day: date, substitute_margin: float = 0.0
) -> Verdict:
    """Apply the sequential test to the matched pairs of days that are complete by `last_sale_day`.

    The outcome is decided by the change in margin, or by the change in attach rate if `trial.margin` is None.
    `substitute_margin` is the mean margin on one substitute for the add-on, excluding tax.
    """
    analyses = _list_interim_analyses(trial, daily_counts, last_sale_day)
    has_ended = trial.stopped_after is not None or last_sale_day >= trial.last_counted_day
    on_counts = AnchorCounts.from_sum(analysis.on_counts for analysis in analyses)
    off_counts = AnchorCounts.from_sum(analysis.off_counts for analysis in analyses)
    if not analyses:
        return Verdict(trial, "too-early", has_ended, 0, on_counts, off_counts)
    rate_change = _estimate_change(analyses, lambda counts, _is_on: counts.add_on_count)
    margin_change = None
    if trial.margin is not None:
        margin_change = _estimate_margin_change(trial, analyses, off_counts, substitute_margin)
    primary = margin_change or rate_change
    outcome: Outcome = "paid" if primary.low > 0 else "cost-money" if primary.high < 0 else "too-early"
    total_margin_change = margin_change and margin_change.scale_by(on_counts.basket_count)
    return Verdict(trial, outcome, has_ended, len(analyses), on_counts, off_counts, rate_change, total_margin_change)


def _list_interim_analyses(trial: Trial, daily_counts: DailyCounts, last_sale_day: date) -> list[_InterimAnalysis]:
    """Return an analysis for each complete pair that has one on day and one off day, both with anchor baskets."""
    matched_days = list(trial.iter_matched_days())
    final_critical_value = UNRANDOMISED_CRITICAL_VALUE if trial.every_day else FINAL_CRITICAL_VALUE
    analyses = []
    for elapsed_pairs, (earlier_day, later_day) in enumerate(matched_days, 1):
        if later_day > last_sale_day:
            break
        counts_by_state = {
            trial.get_day_state(day): daily_counts[day] for day in (earlier_day, later_day) if day in daily_counts
        }
        if "on" in counts_by_state and "off" in counts_by_state:
            critical_value = final_critical_value * math.sqrt(len(matched_days) / elapsed_pairs)
            analyses.append(_InterimAnalysis(counts_by_state["on"], counts_by_state["off"], critical_value))
    return analyses


def _estimate_margin_change(
    trial: Trial, analyses: Sequence[_InterimAnalysis], off_counts: AnchorCounts, substitute_margin: float
) -> Estimate:
    """Estimate the change in margin per anchor basket.

    The amounts recorded by the till suffice to show a loss. A gain must also hold with the nominal discount applied
    and with any significant substitution deducted.
    """
    margin, discount = float(trial.margin or 0), float(trial.net_discount)
    # Paid modifiers and price changes cause a deviation even without the offer.
    baseline_deviation = off_counts.price_deviation / off_counts.add_on_count if off_counts.add_on_count else 0

    def compute_nominal_margin(counts: AnchorCounts, is_on: bool) -> float:
        discounted_count = counts.deal_item_count if trial.rung_up == "item" else counts.add_on_count * is_on
        return margin * counts.add_on_count - discount * discounted_count

    def compute_recorded_margin(counts: AnchorCounts, _is_on: bool) -> float:
        return margin * counts.add_on_count + counts.price_deviation - baseline_deviation * counts.add_on_count

    has_recorded_amounts = trial.is_discount_in_export and not any(
        math.isnan(analysis.on_counts.price_deviation + analysis.off_counts.price_deviation) for analysis in analyses
    )
    change = _estimate_change(analyses, compute_recorded_margin if has_recorded_amounts else compute_nominal_margin)
    if change.low <= 0:
        return change
    # The export may omit the discount, and new buyers may have replaced a substitute with the add-on.
    differences = [
        _compute_weighted_difference(analysis, lambda counts, _is_on: counts.substitute_count) for analysis in analyses
    ]
    has_substitution = sum(differences) < -SUBSTITUTION_CRITICAL_VALUE * math.hypot(*differences)
    lost_margin = substitute_margin if has_substitution else 0
    conservative_change = _estimate_change(
        analyses, lambda counts, is_on: compute_nominal_margin(counts, is_on) + lost_margin * counts.substitute_count
    )
    return min(change, conservative_change, key=lambda estimate: estimate.low)


def _compute_weighted_difference(analysis: _InterimAnalysis, metric: Metric) -> float:
    """Return the pair's weight times the difference in `metric` per basket, on day minus off day."""
    on_counts, off_counts = analysis.on_counts, analysis.off_counts
    difference = metric(on_counts, True) / on_counts.basket_count - metric(off_counts, False) / off_counts.basket_count
    # Without rounding, floating-point errors of a consistent sign would be detected as an effect.
    return compute_pair_weight(on_counts, off_counts) * round(difference, 9)


def _estimate_change(analyses: Sequence[_InterimAnalysis], metric: Metric) -> Estimate:
    """Return the weighted mean difference in `metric` per basket, with its repeated confidence interval.

    `analyses` must be in chronological order and not empty.
    """
    difference_sum = sum_of_squares = weight_sum = 0.0
    low, high = -math.inf, math.inf
    for analysis in analyses:
        difference = _compute_weighted_difference(analysis, metric)
        difference_sum += difference
        sum_of_squares += difference**2
        weight_sum += compute_pair_weight(analysis.on_counts, analysis.off_counts)
        mean, half_width = difference_sum / weight_sum, analysis.critical_value * math.sqrt(sum_of_squares) / weight_sum
        # An effect can decay, so an earlier bound that excludes the current mean is replaced by the current bound.
        low = max(low, mean - half_width) if low < mean else mean - half_width
        high = min(high, mean + half_width) if high > mean else mean + half_width
    return Estimate(mean, low, high)
