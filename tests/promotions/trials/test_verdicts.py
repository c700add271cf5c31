import random
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pytest

from posbasket.core.formats import Formats
from posbasket.promotions.trials.daily_counts import AnchorCounts
from posbasket.promotions.trials.planning import plan_trial
from posbasket.promotions.trials.sequential_test import evaluate_trial
from posbasket.promotions.trials.text import format_outcome, format_plan, format_verdict
from posbasket.promotions.trials.trial import Trial, randomise_calendar
from tests.promotions.placebo_trials import (
    OFFER,
    find_first_outcome,
    inject_effect,
    make_planned_trial,
    simulate_daily_counts,
)

FIRST_DAY = date(2025, 3, 31)
ALL_WEEKDAYS = frozenset(range(7))
TRIAL = Trial(1, OFFER, "", FIRST_DAY, randomise_calendar(FIRST_DAY, 8, ALL_WEEKDAYS, random.Random(0)), Decimal(2))


def make_constant_counts(trial, on_counts, off_counts):
    return {
        day: on_counts if trial.get_day_state(day) == "on" else off_counts
        for day_pair in trial.iter_matched_days()
        for day in day_pair
    }


def evaluate_completed_trial(trial, on_counts, off_counts, substitute_margin=0):
    return evaluate_trial(trial, make_constant_counts(trial, on_counts, off_counts), trial.last_day, substitute_margin)


def test_each_open_weekday_is_on_once_per_fortnight():
    trial = replace(TRIAL, calendar=randomise_calendar(FIRST_DAY, 8, {1, 2, 3, 4, 5}, random.Random(1)))
    for earlier_day, later_day in trial.iter_matched_days():
        states = {trial.get_day_state(earlier_day), trial.get_day_state(later_day)}
        assert earlier_day.weekday() == later_day.weekday()
        assert states == ({"skip"} if earlier_day.weekday() in (0, 6) else {"on", "off"})
    assert trial.calendar[:14] != trial.calendar[14:28]


def test_false_positive_rate_is_controlled_under_daily_interim_analyses():
    calendar_rng, sales_rng = random.Random(0), np.random.default_rng(0)
    histories = (simulate_daily_counts(40, 0.4, 140, sales_rng) for _run in range(400))
    outcomes = [
        find_first_outcome(make_planned_trial(daily_counts, FIRST_DAY, calendar_rng, max_weeks=6), daily_counts)
        for daily_counts in histories
    ]
    assert 0 < sum(outcome != "too-early" for outcome in outcomes) <= 0.06 * len(outcomes)


def test_planned_length_has_80_percent_power_for_a_rise_from_10_to_15_percent():
    calendar_rng, sales_rng, detections = random.Random(0), np.random.default_rng(0), []
    for _run in range(100):
        daily_counts = simulate_daily_counts(70, 0.2, 300, sales_rng)
        trial = make_planned_trial(daily_counts, FIRST_DAY, calendar_rng)
        detections.append(
            find_first_outcome(trial, inject_effect(daily_counts, trial, 0.05 / 0.9, sales_rng)) == "paid"
        )
    assert np.mean(detections) >= 0.8


def test_fewer_baskets_lengthen_the_plan_and_too_few_give_a_warning():
    sales_rng = np.random.default_rng(0)
    high_volume_plan, low_volume_plan, minimal_volume_plan = (
        plan_trial(simulate_daily_counts(basket_count, 0, 84, sales_rng), ALL_WEEKDAYS) for basket_count in (200, 30, 2)
    )
    assert high_volume_plan.weeks < low_volume_plan.weeks < minimal_volume_plan.weeks
    assert f"about {low_volume_plan.weeks} weeks" in format_plan(low_volume_plan)
    assert "too rarely" in format_plan(minimal_volume_plan)


@pytest.mark.parametrize(
    ("add_on_count", "outcome", "daily_margin_change"),
    [(20, "paid", 10), (12, "cost-money", -2), (10, "cost-money", -5)],
)
def test_deal_is_profitable_only_if_additional_sales_cover_the_discount(add_on_count, outcome, daily_margin_change):
    trial = replace(TRIAL, net_discount=Decimal("0.50"))
    verdict = evaluate_completed_trial(trial, AnchorCounts(100, add_on_count), AnchorCounts(100, 10))
    assert verdict.outcome == outcome
    assert verdict.margin_change.value == pytest.approx(28 * daily_margin_change)
    assert verdict.attach_rate_change.value == pytest.approx((add_on_count - 10) / 100)


def test_discount_absent_from_the_recorded_amounts_is_not_a_loss():
    trial = replace(TRIAL, net_discount=Decimal("0.50"), rung_up="prices")
    assert evaluate_completed_trial(trial, AnchorCounts(100, 10), AnchorCounts(100, 10)).outcome == "too-early"
    assert (
        evaluate_completed_trial(trial, AnchorCounts(100, 10, price_deviation=-5), AnchorCounts(100, 10)).outcome
        == "cost-money"
    )


def test_full_substitution_cancels_the_gain():
    on_counts, off_counts = AnchorCounts(100, 20, substitute_count=20), AnchorCounts(100, 10, substitute_count=30)
    assert evaluate_completed_trial(TRIAL, on_counts, off_counts, substitute_margin=1).outcome == "paid"
    assert evaluate_completed_trial(TRIAL, on_counts, off_counts, substitute_margin=2).outcome == "too-early"


def test_early_positive_days_are_inconclusive():
    daily_counts = make_constant_counts(TRIAL, AnchorCounts(100, 50), AnchorCounts(100, 10))
    verdict = evaluate_trial(TRIAL, daily_counts, FIRST_DAY + timedelta(10))
    assert (verdict.pair_count, format_outcome(verdict)) == (4, "Too early to tell")


def test_conclusive_outcome_persists_after_a_few_negative_days():
    daily_counts = make_constant_counts(TRIAL, AnchorCounts(100, 20), AnchorCounts(100, 10))
    decision_day = next(day for day in TRIAL.list_days() if evaluate_trial(TRIAL, daily_counts, day).outcome == "paid")
    daily_counts |= {
        day: AnchorCounts(100, 0) for day in TRIAL.list_on_days() if decision_day < day <= decision_day + timedelta(6)
    }
    later_verdict = evaluate_trial(TRIAL, daily_counts, decision_day + timedelta(6))
    assert later_verdict.outcome == "paid"
    assert (
        later_verdict.attach_rate_change.low
        <= later_verdict.attach_rate_change.value
        <= later_verdict.attach_rate_change.high
    )


def test_unrandomised_trial_is_labelled_as_weaker_evidence():
    verdict = evaluate_completed_trial(
        replace(TRIAL, calendar="1" * 28, every_day=True), AnchorCounts(100, 20), AnchorCounts(100, 10)
    )
    assert (verdict.outcome, verdict.pair_count) == ("paid", 28)
    assert "weaker evidence" in format_verdict(verdict, Formats())


def test_verdict_text_has_attach_rate_and_margin_with_intervals():
    text = format_verdict(
        evaluate_completed_trial(TRIAL, AnchorCounts(100, 20), AnchorCounts(100, 10)), Formats("EUR", "de_DE")
    )
    assert "560 of 2.800 Tea buyers took Scone" in text
    assert "Take-up changed by +10,0 in 100 (between +5,7 and +14,3)" in text
    assert "margin changed by +560\xa0€ (between +322\xa0€ and +798\xa0€)" in text
