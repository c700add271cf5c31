"""Simulated trials on daily counts, with an interim analysis every day. Shared by the tests and the benchmark."""

import random
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

import numpy as np

from posbasket.promotions.offers import Offer
from posbasket.promotions.trials.daily_counts import AnchorCounts, DailyCounts
from posbasket.promotions.trials.planning import find_open_weekdays, plan_trial
from posbasket.promotions.trials.sequential_test import evaluate_trial
from posbasket.promotions.trials.trial import Trial, randomise_calendar

OFFER = Offer("prompt", ("Tea", "Scone"))


def make_planned_trial(daily_counts: DailyCounts, first_day: date, rng: random.Random, max_weeks: int = 52) -> Trial:
    """Return the trial that would be planned from the days before `first_day`, limited to `max_weeks`."""
    history = {day: counts for day, counts in daily_counts.items() if day < first_day}
    plan = plan_trial(history, find_open_weekdays(sorted(history)))
    calendar = randomise_calendar(first_day, min(plan.weeks, max_weeks), plan.open_weekdays, rng)
    return Trial(1, OFFER, "", first_day, calendar, Decimal(1))


def inject_effect(
    daily_counts: DailyCounts, trial: Trial, conversion_probability: float, rng: np.random.Generator
) -> DailyCounts:
    """Return a copy in which, on each on day, a basket without the add-on gains it with `conversion_probability`."""
    on_days = [day for day in trial.list_on_days() if day in daily_counts]
    conversion_counts = rng.binomial(
        [daily_counts[day].basket_count - daily_counts[day].add_on_count for day in on_days], conversion_probability
    ).tolist()
    return daily_counts | {
        day: replace(daily_counts[day], add_on_count=daily_counts[day].add_on_count + conversion_count)
        for day, conversion_count in zip(on_days, conversion_counts, strict=True)
    }


def find_first_outcome(trial: Trial, daily_counts: DailyCounts) -> str:
    """Return the first conclusive outcome among the interim analyses, or "too-early" if there is none."""
    outcomes = (
        evaluate_trial(trial, daily_counts, later_day).outcome for _earlier_day, later_day in trial.iter_matched_days()
    )
    return next((outcome for outcome in outcomes if outcome != "too-early"), "too-early")


def simulate_daily_counts(
    mean_basket_count: float, rate_sigma: float, day_count: int, rng: np.random.Generator
) -> DailyCounts:
    """Return counts with a weekly traffic pattern and a lognormal daily attach rate of mean 10% and `rate_sigma`."""
    first_day = date(2025, 1, 6)
    traffic_factors = np.resize([0.7, 0.8, 0.9, 0.9, 1.1, 1.5, 1.1], day_count) * rng.lognormal(-0.02, 0.2, day_count)
    basket_counts = rng.poisson(mean_basket_count * traffic_factors)
    add_on_counts = rng.binomial(
        basket_counts, (0.1 * rng.lognormal(-(rate_sigma**2) / 2, rate_sigma, day_count)).clip(0, 1)
    )
    return {
        first_day + timedelta(day): AnchorCounts(int(basket_counts[day]), int(add_on_counts[day]))
        for day in range(day_count)
        if basket_counts[day]
    }
