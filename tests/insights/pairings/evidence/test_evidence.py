from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from posbasket.core.errors import PosbasketError
from posbasket.core.formats import Formats
from posbasket.insights.pairings import compute_evidence
from posbasket.insights.pairings.evidence.trend import classify_trend
from tests.insights.pairings.simulated import MONDAY, make_sales

PAIR = ["Toast", "Coffee"]


def make_counted_sales(both, toast, coffee, neither):
    return make_sales([PAIR] * both + [["Toast"]] * toast + [["Coffee"]] * coffee + [["Tea"]] * neither)


def make_timed_sales(make_basket, days=140):
    """Create 40 baskets a day from 08:00 to 18:00, each by calling `make_basket(rng, day, hour)`."""
    rng = np.random.default_rng(0)
    day, index_in_day = np.divmod(np.arange(days * 40), 40)
    seconds_of_day = 8 * 3600 + index_in_day * 900
    return make_sales(
        [make_basket(rng, *day_and_hour) for day_and_hour in zip(day, seconds_of_day // 3600, strict=True)],
        MONDAY + day,
        seconds_of_day,
    )


def make_pair_sales(get_probability):
    return make_timed_sales(
        lambda rng, *day_and_hour: PAIR if rng.random() < get_probability(*day_and_hour) else ["Tea"]
    )


@pytest.mark.parametrize(
    ("counts", "sentence"),
    [
        ((140, 60, 470, 530), "70 of 100 Toast buyers also take Coffee; 47 of 100 other customers do."),
        ((9, 3, 470, 530), "9 of the 12 Toast buyers also take Coffee; 47 of 100 other customers do."),
        ((0, 1200, 470, 530), "None of the 1,200 Toast buyers also take Coffee; 47 of 100 other customers do."),
        ((14, 986, 4, 996), "14 of 1,000 Toast buyers also take Coffee; 4 of 1,000 other customers do."),
        ((54, 946, 46, 954), "54 of 1,000 Toast buyers also take Coffee; 46 of 1,000 other customers do."),
        ((100, 100, 1, 999), "50 of 100 Toast buyers also take Coffee; fewer than 1 of 100 other customers do."),
        ((999, 1, 0, 10), "More than 99 of 100 Toast buyers also take Coffee; no other customer does."),
        ((20, 80, 500, 500), "Only 20 of 100 Toast buyers also take Coffee; 50 of 100 other customers do."),
        ((50, 50, 0, 0), "50 of 100 Toast buyers also take Coffee."),
    ],
)
def test_sentence_gives_counts_without_misleading_rounding(counts, sentence):
    assert compute_evidence(make_counted_sales(*counts), PAIR).sentence == sentence


def test_sentence_gives_the_time_adjusted_rate():
    def make_lunch_basket(rng, day, hour):
        return [name for name in ("Soup", "Roll") if hour == 12 and rng.random() < 0.5] or ["Tea"]

    sentence = compute_evidence(make_timed_sales(make_lunch_basket, days=1_400), ["Soup", "Roll"]).sentence
    buyers, _, others, _, time_adjusted, _ = (int(word) for word in sentence.split() if word.isdigit())
    assert sentence.endswith("at the same times.")
    assert others < 5
    assert time_adjusted == pytest.approx(buyers, abs=4)


def test_triple_has_a_pair_as_its_antecedent():
    sales = make_sales([["Gin", "Tonic", "Lime"]] * 3 + [["Gin", "Tonic"], ["Gin", "Lime"], ["Tonic"]])
    evidence = compute_evidence(sales, ["gin", "tonic", "lime"])
    assert evidence.sentence == "3 of the 4 Gin and Tonic buyers also take Lime; 50 of 100 other customers do."
    assert (evidence.count, evidence.antecedent_count, evidence.consequent_count, evidence.basket_count) == (3, 4, 4, 6)
    assert evidence.basket_indices.tolist() == [0, 1, 2]


def test_triple_is_compared_with_the_pair_of_higher_attach_rate():
    baskets = [["Gin", "Tonic", "Lime"]] * 30 + [["Gin", "Tonic"]] * 10 + [["Gin", "Lime"], ["Gin"], ["Tonic"]] * 20
    assert compute_evidence(make_sales(baskets), ["Tonic", "Gin", "Lime"]).sentence == (
        "30 of the 40 Tonic and Gin buyers also take Lime; 50 of 100 who buy Gin without Tonic do."
    )


def test_sentence_gives_the_size_adjusted_rate():
    baskets = [["Leek", "Milk", "Egg"]] * 120 + [["Leek", "Ham", "Egg"]] * 80 + [["Milk", "Egg"], ["Ham", "Egg"]] * 100
    assert compute_evidence(make_sales(baskets + [["Gum"]] * 800), ["Leek", "Milk"]).sentence == (
        "60 of 100 Leek buyers also take Milk; 10 of 100 other customers do, or 50 of 100 with baskets as full."
    )


def test_numbers_and_hours_use_the_shops_locale():
    assert (
        "14 of 1.000 Toast"
        in compute_evidence(make_counted_sales(14, 986, 4, 996), PAIR, Formats(locale_name="de")).sentence
    )
    mornings = make_pair_sales(lambda day, hour: 0.3 if hour < 11 else 0.01)
    assert compute_evidence(mornings, PAIR, Formats(locale_name="en_US")).peak_times.endswith("AM")


def test_antecedent_without_baskets_has_no_attach_rate():
    sales = make_sales([["Gin", "Lime"], ["Tonic"]])
    assert compute_evidence(sales, ["Gin", "Tonic", "Lime"]).sentence == "Nobody bought Gin and Tonic."


def test_counts_are_broken_down_by_hour_weekday_and_month():
    sales = make_sales(
        [PAIR, PAIR, ["Toast"], ["Tea"], PAIR],
        day=[-(2**31), MONDAY, MONDAY, MONDAY + 1, MONDAY + 62],
        seconds_of_day=[-1, 9 * 3600, 10 * 3600, 10 * 3600, -1],
    )
    evidence = compute_evidence(sales, PAIR)
    assert (
        evidence.by_hour.joint_counts[9:11],
        evidence.by_hour.antecedent_counts[9:11],
        evidence.by_hour.basket_counts[9:11],
    ) == (
        (1, 0),
        (1, 1),
        (1, 2),
    )
    assert evidence.by_weekday.joint_counts == (1, 0, 0, 0, 0, 0, 1)
    assert evidence.by_month.labels == (date(2025, 1, 1), date(2025, 2, 1), date(2025, 3, 1))
    assert (evidence.by_month.joint_counts, evidence.by_month.antecedent_counts) == ((1, 0, 1), (2, 0, 1))


def test_undated_sales_have_no_time_statistics():
    evidence = compute_evidence(make_counted_sales(40, 10, 10, 40), PAIR)
    assert (evidence.by_hour, evidence.by_weekday, evidence.by_month, evidence.peak_times, evidence.trend) == (
        None,
        None,
        None,
        "",
        None,
    )


@pytest.mark.parametrize(
    ("get_probability", "phrase"),
    [
        (lambda day, hour: 0.1, ""),
        (lambda day, hour: 0.3 if hour < 11 else 0.01, "mostly between 08:00 and 11:00"),
        (lambda day, hour: 0.3 if day % 7 == 4 else 0.01, "mostly on Fridays"),
        (lambda day, hour: 0.5 * (day % 7 > 4 and hour == 12), "mostly at weekends, between 12:00 and 13:00"),
        (lambda day, hour: 0.5 * (day == 40), "mostly in February"),
    ],
)
def test_peak_times_are_reported_only_if_significant(get_probability, phrase):
    assert compute_evidence(make_pair_sales(get_probability), PAIR).peak_times == phrase


@pytest.mark.parametrize(
    ("get_probability", "expected"),
    [
        (lambda day, hour: 0.1, "steady"),
        (lambda day, hour: 0.04 + day / 1000, "growing"),
        (lambda day, hour: 0.18 - day / 1000, "fading"),
        (lambda day, hour: 0.1 * (day > 110), "new"),
        (lambda day, hour: 0.002, None),
        (lambda day, hour: 0.9 if day == 130 else 0.01, None),
    ],
)
def test_a_lasting_change_is_a_trend(get_probability, expected):
    assert compute_evidence(make_pair_sales(get_probability), PAIR).trend == expected


def test_constant_weekly_count_is_not_fading_when_total_baskets_grow():
    assert classify_trend(np.full(39, 50), np.repeat([2000, 1000], [13, 26])) is None


def test_annual_seasonality_is_not_growth():
    year = np.repeat([100, 20], [13, 39])
    assert classify_trend(year, np.full(52, 1000)) == "growing"
    assert classify_trend(np.tile(year, 2), np.full(104, 1000)) is None


@pytest.mark.parametrize("weeks", [8, 26, 100])
def test_noise_and_overall_growth_have_a_low_false_positive_rate(weeks):
    rng = np.random.default_rng(weeks)
    baskets = np.linspace(1500, 500, weeks).astype(int)
    trends = [classify_trend(rng.binomial(baskets, 0.03 * rng.lognormal(0, 0.3, weeks)), baskets) for _ in range(1000)]
    assert sum(trend in ("new", "growing", "fading") for trend in trends) <= 20


@pytest.mark.parametrize(
    ("names", "message"),
    [(["Toast", "Caviar"], "Caviar"), (["Toast"], "two or three"), (["Toast", "toast"], "different")],
)
def test_anything_but_two_or_three_known_products_is_rejected(names, message):
    with pytest.raises(PosbasketError, match=message):
        compute_evidence(make_counted_sales(1, 1, 1, 1), names)


def test_summary_appends_peak_times_and_trend_if_present():
    evidence = compute_evidence(make_counted_sales(40, 10, 10, 40), PAIR)
    assert evidence.summary == replace(evidence, trend="steady").summary == evidence.sentence
    complete = replace(evidence, peak_times="mostly at weekends", trend="fading")
    assert complete.summary == f"{evidence.sentence} It happens mostly at weekends. It is fading."
