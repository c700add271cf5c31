import random
from datetime import date, timedelta
from decimal import Decimal

import pytest

from posbasket.core.errors import PosbasketError
from posbasket.promotions.trials.text import format_verdict
from tests.promotions.factories import (
    HOURS,
    MENU,
    SimulatedCafe,
    count_baskets_containing,
    filter_ideas_by_product,
    find_idea,
    make_add_on_rule,
)

PAIR = "Soup", "Scone"
DISCOUNT = Decimal("0.50")


@pytest.fixture
def cafe(shop):
    simulation = SimulatedCafe(shop, [make_add_on_rule(*PAIR, 0.15)], baskets_per_hour=dict.fromkeys(HOURS, 16))
    simulation.simulate_days(35)
    return simulation


def start_trial(cafe, idea=None, **options):
    idea = idea or cafe.shop.ideas.draft_idea(*PAIR, DISCOUNT)
    return cafe.shop.trials.start_trial(idea, cafe.next_day, rng=random.Random(0), **options)


def run_trial(cafe, trial, acceptance_probability):
    """Simulate the whole trial, recording the deal as `trial.rung_up` specifies, and return the verdict."""

    def record_deal(basket, day, _rng):
        if trial.get_day_state(day) == "on" and set(PAIR) <= set(basket):
            if trial.rung_up == "prices":
                basket[basket.index("Scone")] = ("Scone", Decimal("2.60") - DISCOUNT, "")
            elif trial.rung_up == "discount-line":
                basket.append((trial.till_name, -DISCOUNT, ""))
            elif trial.rung_up == "item":
                basket[:] = [*(line for line in basket if line not in PAIR), (trial.till_name, Decimal("7.60"), "")]

    cafe.basket_rules += [
        make_add_on_rule(*PAIR, acceptance_probability, lambda day: trial.get_day_state(day) == "on"),
        record_deal,
    ]
    return cafe.simulate_days(len(trial.calendar)).trials.get_verdict(trial.id)


@pytest.mark.parametrize("rung_up", ["prices", "discount-line", "item", "unseen"])
@pytest.mark.parametrize(("acceptance_probability", "outcome"), [(0.3, "paid"), (-1, "not paid")])
def test_verdict_reflects_the_true_effect_for_each_till_entry_method(cafe, rung_up, acceptance_probability, outcome):
    verdict = run_trial(cafe, start_trial(cafe, rung_up=rung_up, till_name="Winter warmer"), acceptance_probability)
    on_counts, off_counts = verdict.on_counts, verdict.off_counts
    expected_margin_change = 1.5 * on_counts.add_on_count - 2 * off_counts.attach_rate * on_counts.basket_count
    assert verdict.has_ended
    assert (verdict.outcome == "paid") == (outcome == "paid")
    assert verdict.margin_change.value == pytest.approx(expected_margin_change, abs=0.04 * on_counts.basket_count)
    assert (
        verdict.attach_rate_change.low
        < max(acceptance_probability, 0) * (1 - off_counts.attach_rate)
        < verdict.attach_rate_change.high
    )
    assert not filter_ideas_by_product(cafe.shop.get_ideas(), "Winter warmer")


def test_trial_has_the_planned_length_and_hides_its_idea(shop, cafe):
    idea = find_idea(shop.get_ideas(), *PAIR)
    trial = start_trial(cafe, idea)
    assert len(trial.list_days()) == 7 * shop.trials.plan_trial(idea.offer).weeks == 2 * len(trial.list_on_days())
    assert shop.trials.list_trials() == [trial]
    assert not find_idea(shop.get_ideas(), *PAIR)


def test_each_import_updates_the_verdict(shop, cafe):
    trial = start_trial(cafe)
    assert cafe.simulate_days(7).trials.get_verdict(trial.id).pair_count == 0
    assert cafe.simulate_days(1).trials.get_verdict(trial.id).pair_count == 1
    assert cafe.simulate_days(1).trials.get_verdict(trial.id).pair_count == 2


def test_offer_days_are_excluded_from_later_counts(shop, cafe):
    trial = start_trial(cafe, shop.ideas.draft_idea(*PAIR))
    run_trial(cafe, trial, 0.6)
    on_days = set(trial.list_on_days())
    offer_basket_count = sum(
        row.time.date() in on_days and set(PAIR) <= set(row.products) for row in shop.list_baskets()
    )
    assert (
        shop.ideas.draft_idea(*PAIR, DISCOUNT).deal.with_add_on_count
        == count_baskets_containing(shop, *PAIR) - offer_basket_count
    )
    assert "Days under an offer are not counted" in find_idea(shop.get_ideas(), *PAIR).evidence
    assert shop.trials.plan_trial(trial.offer).take_up < 0.3


def test_pairing_caused_only_by_an_offer_is_not_confirmed(shop, cafe):
    trial = start_trial(cafe, shop.ideas.draft_idea("Wrap", "Crisps"))
    cafe.basket_rules.append(make_add_on_rule("Wrap", "Crisps", 0.5, lambda day: trial.get_day_state(day) == "on"))
    idea = find_idea(cafe.simulate_days(len(trial.calendar)).get_ideas(), "Wrap", "Crisps")
    assert any(set(pairing.products) == {"Wrap", "Crisps"} for pairing in shop.get_pairings().together)
    assert not idea or idea.evidence_grade == "counted"


def test_unprofitable_deal_is_not_proposed_again(shop, cafe):
    verdict = run_trial(cafe, start_trial(cafe, shop.ideas.draft_idea(*PAIR, Decimal("1.80"))), 0)
    assert verdict.outcome == "cost-money"
    assert not find_idea(shop.get_ideas(), *PAIR)


def test_corrected_day_changes_the_verdict(shop, cafe):
    trial = start_trial(cafe)
    before = cafe.simulate_days(14).trials.get_verdict(trial.id)
    first_day, second_day = next(trial.iter_matched_days())
    shop.trials.correct_day(trial.id, first_day, "skip")
    assert shop.trials.get_verdict(trial.id).pair_count == before.pair_count - 1
    shop.trials.correct_day(trial.id, first_day, trial.get_day_state(second_day))
    shop.trials.correct_day(trial.id, second_day, trial.get_day_state(first_day))
    after = shop.trials.get_verdict(trial.id)
    assert (after.pair_count, after.on_counts.basket_count + after.off_counts.basket_count) == (
        7,
        before.on_counts.basket_count + before.off_counts.basket_count,
    )
    assert after.on_counts != before.on_counts
    with pytest.raises(PosbasketError, match="not a day of this trial"):
        shop.trials.correct_day(trial.id, first_day - timedelta(1), "on")


def test_stopped_trial_retains_its_verdict_and_allows_a_new_trial(shop, cafe):
    trial = start_trial(cafe)
    with pytest.raises(PosbasketError, match="another trial"):
        start_trial(cafe)
    cafe.simulate_days(16).trials.stop_trial(trial.id)
    verdict = cafe.simulate_days(14).trials.get_verdict(trial.id)
    assert (verdict.has_ended, verdict.pair_count) == (True, 7)
    assert start_trial(cafe).id == 2


def test_every_day_offer_is_compared_with_the_preceding_weeks(shop, cafe):
    first_day = cafe.next_day
    cafe.basket_rules.append(make_add_on_rule(*PAIR, 0.3))
    trial = cafe.simulate_days(28).trials.start_trial(shop.ideas.draft_idea(*PAIR), first_day, every_day_weeks=4)
    verdict = shop.trials.get_verdict(trial.id)
    assert (verdict.outcome, verdict.pair_count, verdict.has_ended) == ("paid", 28, True)
    assert "weaker evidence" in format_verdict(verdict, shop.formats)


@pytest.mark.parametrize(("level", "anchor"), [("product", "Tea"), ("category", "Drinks")])
def test_modifier_offer_can_be_tried(shop, level, anchor):
    def add_syrup(basket, day, rng):
        is_promoted = any(trial.get_day_state(day) == "on" for trial in trials)
        for product, probability in {"Coffee": 0.3, "Tea": 0.5 if is_promoted else 0.06}.items():
            if product in basket and rng.random() < probability:
                basket[basket.index(product)] = (product, Decimal(MENU[product][1]) + DISCOUNT, "Syrup")

    trials = []
    cafe = SimulatedCafe(shop, [add_syrup], baskets_per_hour=dict.fromkeys(HOURS, 12))
    trials.append(start_trial(cafe, find_idea(cafe.simulate_days(35).get_ideas(level=level), anchor, "Syrup")))
    assert trials[0].margin == Decimal("0.30")
    assert cafe.simulate_days(len(trials[0].calendar)).trials.get_verdict(1).outcome == "paid"


def test_misspelt_till_name_is_reported(shop, cafe):
    trial = start_trial(cafe, rung_up="item", till_name="Wintr warmer")
    assert "check the name" in format_verdict(cafe.simulate_days(14).trials.get_verdict(trial.id), shop.formats)


def test_verdict_is_available_after_a_merge_and_an_undo(shop, cafe):
    verdict = run_trial(cafe, start_trial(cafe), 0.3)
    shop.products.merge_products(["Soup"], "Soup of the day")
    assert shop.trials.get_verdict(1).on_counts == verdict.on_counts
    for record in shop.imports.list_imports():
        shop.imports.undo_import(record.id)
    assert shop.trials.get_verdict(1).pair_count == 0


def test_invalid_trial_options_are_rejected_and_store_nothing(shop, cafe):
    idea = shop.ideas.draft_idea(*PAIR, DISCOUNT)
    options_by_message = {
        "name that the deal has": {"rung_up": "item"},
        "no sales yet": {"first_day": cafe.next_day - timedelta(3)},
        "1 to 52 weeks": {"every_day_weeks": 53},
        "too far": {"first_day": date.max},
    }
    for message, options in options_by_message.items():
        with pytest.raises(PosbasketError, match=message):
            shop.trials.start_trial(idea, **options)
    assert shop.trials.list_trials() == []


def test_undated_sales_cannot_have_a_trial(shop):
    SimulatedCafe(shop, [make_add_on_rule(*PAIR, 0.3)], omitted_columns=("Date", "Time")).simulate_days(60)
    with pytest.raises(PosbasketError, match="dated sales"):
        shop.trials.start_trial(shop.get_ideas()[0])
