"""Pairings: false positives and recall in simulated shops, replication in real ones, and speed compared with mlxtend.

    POSBASKET_DATA=... POSBASKET_PEERS=.../python python -m tests.benchmarks.bench_pairings [--seed N] [PART...]

POSBASKET_PEERS is a Python with pandas and mlxtend. Peak memory is read from /proc, so `speed` runs on Linux only.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np
from scipy.stats import hypergeom

from posbasket import Baskets
from posbasket.core.arrays import compute_offsets
from posbasket.core.basket_index import find_baskets_containing
from posbasket.insights.pairings import compute_evidence, find_pairings
from tests.benchmarks.basket_factories import generate_baskets
from tests.benchmarks.harness import PEER_PYTHON, measure_seconds
from tests.insights.pairings.simulated import (
    MONDAY,
    make_sales,
    simulate_bakery,
    simulate_burger_bar,
    simulate_cafe,
    simulate_grocer,
    simulate_restaurant,
)
from tests.insights.suggestions.real_shops import SHOPS, load_real_sales

DATA_DIRECTORY = Path(os.environ["POSBASKET_DATA"])
SIMULATOR_PATH = DATA_DIRECTORY.parent / "tools/simulate_shop.py"
SHOPS_PER_SCENARIO = 20

FPGROWTH_SCRIPT = """
import sys, time, numpy as np, pandas as pd
from mlxtend.frequent_patterns import fpgrowth
offsets, items, _, _ = np.load(sys.argv[1]).values()
table = np.zeros((len(offsets) - 1, items.max() + 1), bool)
table[np.repeat(np.arange(len(table)), np.diff(offsets)), items] = True
frame = pd.DataFrame(table)
start = time.perf_counter()
fpgrowth(frame, min_support=0.01)
print(time.perf_counter() - start)
"""
PEAK_MEMORY_SCRIPT = """
import re, sys, numpy as np
from posbasket.insights.pairings import find_pairings
from posbasket import Baskets
from tests.insights.pairings.simulated import make_sales
offsets, items, day, seconds_of_day = np.load(sys.argv[1]).values()
baskets = Baskets(offsets, items, [str(item) for item in range(items.max() + 1)])
find_pairings(make_sales(baskets, day, seconds_of_day))
print(int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024)
"""


def print_error_rates(name, shops, has_no_substitutes=False):
    """Print false positives and recall. With `has_no_substitutes`, every pair listed as apart is a false positive."""
    total = Counter()
    for shop in shops:
        result = find_pairings(shop.sales)
        together = result.together
        found, confirmed = (
            {frozenset(pairing.products) for pairing in part} for part in (together, together.filter_confirmed())
        )
        total.update(
            false_confirmed=bool(confirmed - shop.planted_pairs),
            false_promising=len(found - confirmed - shop.planted_pairs),
            planted=len(shop.planted_pairs),
            confirmed=len(confirmed & shop.planted_pairs),
            found=len(found & shop.planted_pairs),
            false_apart=bool(result.apart.filter_confirmed()),
            too_early=bool(result.insufficient_sample),
        )
    summaries = [
        f"false confirmed in {total['false_confirmed']} of {SHOPS_PER_SCENARIO} (target: at most 1)",
        f"{total['false_promising'] / SHOPS_PER_SCENARIO:.2f} false promising each (5)",
        total["planted"] and "{confirmed} of {planted} planted confirmed (95%), {found} found".format_map(total),
        has_no_substitutes and f"false confirmed apart in {total['false_apart']}",
        total["too_early"] and f"{total['too_early']} told to wait",
    ]
    print(f"{name:28}", ", ".join(filter(None, summaries)), flush=True)


def benchmark_cafes(seeds):
    null_shops = [simulate_cafe(SIMULATOR_PATH, seed) for seed in seeds]
    planted = [simulate_cafe(SIMULATOR_PATH, seed + SHOPS_PER_SCENARIO, planted=8) for seed in seeds]
    print_error_rates("Café, no pairs", null_shops)
    print_error_rates("Café, no pairs, by category", (shop.group_by_category() for shop in null_shops))
    print_error_rates("Café", planted)
    print_error_rates("Café, no times", (shop.drop_times() for shop in planted))
    print_error_rates("Café, no dates", (shop.drop_dates() for shop in planted))
    for days in (45, 3):
        print_error_rates(
            f"Café, {days} days", (simulate_cafe(SIMULATOR_PATH, seed, planted=8, days=days) for seed in seeds)
        )


def benchmark_other_shops(seeds):
    grocers, restaurants = (
        [simulate_grocer(seed, 8) for seed in seeds],
        [simulate_restaurant(seed, 6) for seed in seeds],
    )
    print_error_rates(
        "Grocer, no pairs", (simulate_grocer(seed + SHOPS_PER_SCENARIO) for seed in seeds), has_no_substitutes=True
    )
    print_error_rates("Grocer", grocers)
    print_error_rates("Grocer, no dates", (shop.drop_dates() for shop in grocers))
    print_error_rates(
        "Grocer, two years", (simulate_grocer(seed, 8, days=730, per_day=60, products=150) for seed in seeds)
    )
    print_error_rates(
        "Grocer, slow sellers", (simulate_grocer(seed).add_rare_pairs(seed, 4, baskets=15) for seed in seeds)
    )
    print_error_rates("Restaurant, no pairs", (simulate_restaurant(seed + SHOPS_PER_SCENARIO) for seed in seeds))
    print_error_rates("Restaurant", restaurants)
    print_error_rates("Restaurant, no times", (shop.drop_times() for shop in restaurants))
    print_error_rates("Restaurant, no dates", (shop.drop_dates() for shop in restaurants))
    print_error_rates("Restaurant, 12 a day", (simulate_restaurant(seed, 6, days=700, per_day=12) for seed in seeds))
    print_error_rates("Burger bar", (simulate_burger_bar(seed, 4) for seed in seeds))
    print_error_rates(
        "Bakery, no pairs", (simulate_bakery(seed + SHOPS_PER_SCENARIO) for seed in seeds), has_no_substitutes=True
    )
    print_error_rates("Bakery", (simulate_bakery(seed, 6) for seed in seeds))


def is_replicated(sales, items):
    """Return whether each item has a lift of 1.2 or more with the rest, significant at 5% by Fisher's exact test."""
    count = len(find_baskets_containing(sales, *items))
    for held_out_item in items:
        rest_count = len(find_baskets_containing(sales, *(item for item in items if item != held_out_item)))
        item_count = len(find_baskets_containing(sales, held_out_item))
        if (
            count * len(sales) < 1.2 * rest_count * item_count
            or hypergeom.sf(count - 1, len(sales), rest_count, item_count) > 0.05
        ):
            return False
    return True


def benchmark_real_shops(_seeds):
    for name in SHOPS:
        sales = load_real_sales(DATA_DIRECTORY, name)
        together = find_pairings(sales).together
        in_first_half = np.arange(len(sales)) < len(sales) // 2
        second_half = sales.take(~in_first_half)
        is_sold = second_half.baskets.count_items() > 0
        confirmed = find_pairings(sales.take(in_first_half)).together.filter_confirmed()
        top = [pairing.items for pairing in confirmed if is_sold[list(pairing.items)].all()][:20]
        print(
            f"{name}: {len(sales)} baskets, {len(together)} findings, {len(together.filter_confirmed())} confirmed;",
            f"{sum(is_replicated(second_half, items) for items in top)}"
            f" of the first half's top {len(top)} hold (target: 90%)",
        )
        if name == "bread-basket":
            for product, partner in (("Coffee", "Toast"), ("Tea", "Scone")):
                grades = [pairing.grade for pairing in together.filter_by_product(product).filter_by_product(partner)]
                print(f"  {product} + {partner}: {grades} (target: found, among at least 8)")


def run_script(interpreter, script, arrays_path):
    """Run the source `script` with `arrays_path` as its argument, and return the number that it prints."""
    return float(subprocess.check_output([interpreter, "-c", script, arrays_path]))


def make_timed_sales(baskets, baskets_per_day):
    """Return `baskets` as Sales, with `baskets_per_day` of them at 43-second intervals from 08:00."""
    day, index_in_day = np.divmod(np.arange(len(baskets)), baskets_per_day)
    return make_sales(replace(baskets, labels=list(map(str, baskets.labels))), MONDAY + day, 28_800 + index_in_day * 43)


def repeat_sales(sales, repeat_count):
    """Return `repeat_count` copies of `sales` in consecutive date ranges."""
    offsets = compute_offsets(np.tile(sales.baskets.get_sizes(), repeat_count))
    day = np.add.outer(np.arange(repeat_count) * (np.ptp(sales.day) + 1), sales.day).ravel()
    baskets = Baskets(offsets, np.tile(sales.baskets.items, repeat_count), sales.baskets.labels)
    return make_sales(baskets, day, np.tile(sales.seconds_of_day, repeat_count))


def benchmark_speed(seeds):
    bread, retail, instacart = (
        load_real_sales(DATA_DIRECTORY, name) for name in ("bread-basket", "online-retail", "instacart")
    )
    for name, sales, target in (
        ("Bread Basket", bread, None),
        ("Bread Basket, 7 times over", repeat_sales(bread, 7), None),
        ("Online Retail", retail, 400),
        ("Online Retail, 10 times over", repeat_sales(retail, 10), None),
        ("Instacart", instacart, 1000),
        ("Instacart by aisle", instacart.group_by_category(), None),
        ("Made up, 50,000 products", make_timed_sales(generate_baskets(1_000_000, 50_000, 6, seeds[0]), 1_000), None),
    ):
        # Each run gets a copy, so that it cannot reuse the cached inverted index.
        our_seconds = median(measure_seconds(find_pairings, replace(sales)) for _ in range(3))
        evidence_seconds = median(
            measure_seconds(compute_evidence, sales, pairing.products) for pairing in find_pairings(sales).together[:20]
        )
        with tempfile.TemporaryDirectory() as directory:
            arrays_path = Path(directory) / "sales.npz"
            np.savez(arrays_path, sales.baskets.offsets, sales.baskets.items, sales.day, sales.seconds_of_day)
            print(
                f"{name}, {len(sales)} baskets: {our_seconds * 1000:.0f} ms,"
                f" evidence {evidence_seconds * 1000:.1f} ms,",
                f"process peak {run_script(sys.executable, PEAK_MEMORY_SCRIPT, arrays_path):.0f} MB",
                f"(target: {target})" if target else "",
            )
            if sales is retail:
                peer_seconds = run_script(PEER_PYTHON, FPGROWTH_SCRIPT, arrays_path)
                print(
                    f"  mlxtend's fpgrowth at 1%: {peer_seconds:.2f} s;"
                    f" ours is {our_seconds / peer_seconds:.3f} of it (target: 0.25)"
                )


PARTS = {
    "cafes": benchmark_cafes,
    "other-shops": benchmark_other_shops,
    "real-shops": benchmark_real_shops,
    "speed": benchmark_speed,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--seed", type=int, default=9_000, help="the first of the simulated shops' seeds")
    options = parser.parse_args()
    for part in options.parts or PARTS:
        PARTS[part](range(options.seed, options.seed + SHOPS_PER_SCENARIO))
