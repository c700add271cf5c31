"""The false-positive rate and the power of trials, with an interim analysis every day.

POSBASKET_DATA=... python -m tests.benchmarks.bench_trials
"""

import os
import random
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from itertools import permutations
from pathlib import Path
from statistics import median

import numpy as np

from posbasket import Shop
from posbasket.core.periods import to_date
from posbasket.promotions.trials.daily_counts import DailyCounts, compute_daily_counts
from posbasket.promotions.trials.planning import MAX_WEEKS
from tests.promotions.placebo_trials import find_first_outcome, inject_effect, make_planned_trial, simulate_daily_counts

SHOPS = {
    "Bread Basket": "bread-basket/sales.csv",
    "Loyverse café": "tills/loyverse/receipts-by-item*.csv",
    "Moka restaurant": "tills/moka/*.csv",
    "Online Retail": "online-retail/sales.csv.gz",
}
RUN_COUNT = 1000
BEST_SELLER_COUNT, MIN_PAIR_COUNT = 12, 20
HISTORY_LENGTH = timedelta(weeks=4)
CONVERTED_FRACTION = 0.05 / 0.9  # of non-buyers; it raises an attach rate of 10% to 15%


def load_pair_counts(path: Path) -> list[DailyCounts]:
    """Return the daily counts of each ordered pair of best sellers that has enough baskets and history."""
    with tempfile.TemporaryDirectory() as directory, Shop.open(Path(directory, "shop.posbasket")) as shop:
        shop.import_files([path])
        context = shop.build_promotion_context()
        date_range = to_date(context.sales.day[0]), to_date(context.sales.day[-1])
        pairs = permutations(np.argsort(-context.item_counts)[:BEST_SELLER_COUNT].tolist(), 2)
        all_counts = [
            compute_daily_counts(context, shop.file, context.make_offer("prompt", pair), *date_range) for pair in pairs
        ]
    frequent_counts = [
        daily_counts
        for daily_counts in all_counts
        if sum(day.add_on_count for day in daily_counts.values()) >= MIN_PAIR_COUNT
    ]
    return [
        daily_counts for daily_counts in frequent_counts if max(daily_counts) - min(daily_counts) >= 3 * HISTORY_LENGTH
    ]


def estimate_false_positive_rate(pairs: list[DailyCounts], every_day: bool) -> float:
    """Return the fraction of placebo trials that reach a verdict.

    A trial that would outlast the data is shortened, so that each reaches its final and least strict analysis.
    """
    rng, false_positive_count = random.Random(1), 0
    for _run in range(RUN_COUNT):
        daily_counts = rng.choice(pairs)
        first_day = (
            min(daily_counts)
            + HISTORY_LENGTH
            + timedelta(rng.randrange((max(daily_counts) - min(daily_counts) - 2 * HISTORY_LENGTH).days))
        )
        trial = make_planned_trial(daily_counts, first_day, rng, max_weeks=(max(daily_counts) - first_day).days // 7)
        if every_day:
            trial = replace(trial, calendar="1" * HISTORY_LENGTH.days, every_day=True)
        false_positive_count += find_first_outcome(trial, daily_counts) != "too-early"
    return false_positive_count / RUN_COUNT


def select_pairs_near_ten_percent(pairs: list[DailyCounts]) -> Iterator[tuple[DailyCounts, float]]:
    """Yield the pairs with an attach rate of 8% to 12%, each with the converted fraction that raises it by half."""
    for daily_counts in pairs:
        attach_rate = sum(day.add_on_count for day in daily_counts.values()) / sum(
            day.basket_count for day in daily_counts.values()
        )
        if 0.08 <= attach_rate <= 0.12:
            yield daily_counts, attach_rate / 2 / (1 - attach_rate)


def repeat_weeks(daily_counts: DailyCounts) -> DailyCounts:
    """Repeat the whole weeks of `daily_counts` until the longest trial fits."""
    first, length = min(daily_counts), timedelta(weeks=(max(daily_counts) - min(daily_counts)).days // 7)
    repetitions = range(3 + timedelta(weeks=MAX_WEEKS) // length)
    return {
        day + repetition * length: counts
        for repetition in repetitions
        for day, counts in daily_counts.items()
        if day < first + length
    }


def describe_power(
    shops: Iterator[tuple[DailyCounts, float]],
    history: timedelta,
    start_window_days: int = 7,
    week_limit: int = MAX_WEEKS,
) -> str:
    """Describe the detection rate of the trials that fit in the data and are shorter than `week_limit` weeks."""
    calendar_rng, effect_rng, detections, trial_weeks = random.Random(2), np.random.default_rng(2), [], []
    for daily_counts, converted_fraction in shops:
        trial = make_planned_trial(
            daily_counts,
            min(daily_counts) + history + timedelta(calendar_rng.randrange(start_window_days)),
            calendar_rng,
        )
        if trial.last_day <= max(daily_counts) and len(trial.calendar) < week_limit * 7:
            detections.append(
                find_first_outcome(trial, inject_effect(daily_counts, trial, converted_fraction, effect_rng)) == "paid"
            )
            trial_weeks.append(len(trial.calendar) // 7)
    if not detections:
        return "no announced length fits in its sales"
    return f"{np.mean(detections):.1%} of {len(detections):,} trials, of {median(trial_weeks):.0f} weeks in the median"


def main() -> None:
    data_directory = Path(os.environ["POSBASKET_DATA"])
    shops = {name: load_pair_counts(next(data_directory.glob(pattern))) for name, pattern in SHOPS.items()}
    print(f"Placebo offers that get a verdict, of {RUN_COUNT:,} (target: at most 6%)")
    for name, pairs in shops.items():
        randomised_rate, every_day_rate = (
            estimate_false_positive_rate(pairs, False),
            estimate_false_positive_rate(pairs, True),
        )
        print(
            f"  {name:<16} {len(pairs):>3} pairs: {randomised_rate:.1%} with a calendar,"
            f" {every_day_rate:.1%} run every day"
        )

    print("A rise from 10% to 15% is found within the announced length (target: at least 80%)")
    effect_rng = np.random.default_rng(3)
    for daily_buyers, rate_sigma, history_weeks in (
        (8, 0, 12),
        (20, 0, 12),
        (20, 0.3, 4),
        (60, 0.3, 12),
        (200, 0, 12),
        (200, 0.4, 12),
    ):
        simulated = (
            (simulate_daily_counts(daily_buyers, rate_sigma, 500, effect_rng), CONVERTED_FRACTION)
            for _run in range(RUN_COUNT // 4)
        )
        label = f"{daily_buyers} buyers a day, swing {rate_sigma}, {history_weeks} weeks known"
        print(f"  {label:<46} {describe_power(simulated, timedelta(weeks=history_weeks))}")
    for name, pairs in shops.items():
        selected_pairs = list(select_pairs_near_ten_percent(pairs))
        label = f"{name}, {len(selected_pairs)} pairs at 8% to 12%"
        runs = iter(selected_pairs * (2 * RUN_COUNT // max(len(selected_pairs), 1)))
        print(f"  {label:<46} {describe_power(runs, HISTORY_LENGTH, 56)}")
        # Only short trials fit in the data, which selects for misleading histories. Repeating it avoids that bias.
        extended_pairs = [
            (repeat_weeks(daily_counts), converted_fraction) for daily_counts, converted_fraction in selected_pairs
        ]
        runs = iter(extended_pairs * (RUN_COUNT // 5 // max(len(extended_pairs), 1)))
        print(
            f"  {'  all trials, with its sales repeated':<46} {describe_power(runs, HISTORY_LENGTH, 56, MAX_WEEKS + 1)}"
        )


if __name__ == "__main__":
    main()
