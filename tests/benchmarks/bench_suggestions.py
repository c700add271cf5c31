"""Suggestions on real shops: hit rates compared with baseline methods, and speed.

    POSBASKET_DATA=... python -m tests.benchmarks.bench_suggestions [hits|daily|speed [SHOP...]] [--baselines DIRECTORY]

Peak memory is read from /proc, so the speed part runs on Linux only.
"""

import argparse
import json
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from statistics import mean

import numpy as np

from posbasket.core.errors import Cancelled
from posbasket.core.periods import NO_DAY
from posbasket.core.progress import Progress
from posbasket.insights.suggestions import Suggester
from posbasket.insights.suggestions.serialization import compute_sales_fingerprint
from tests.benchmarks.harness import time_call
from tests.insights.suggestions import protocol
from tests.insights.suggestions.real_shops import SHOPS, load_real_sales

MAX_CASES = 20_000
MEMORY_TARGETS_MB = {"online-retail": 400, "instacart": 1000}
PEAK_MEMORY_SCRIPT = """
import pickle, re, sys
from posbasket.insights.suggestions import Suggester
Suggester.fit(pickle.load(open(sys.argv[1], "rb"))).to_bytes()
print(int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024)
"""


def get_baseline_hit_rates(sales, evaluation, directory):
    """Return the best-seller, rule and EASE hit rates and EASE's penalty, cached in `directory` (they are slow)."""
    path = directory / f"{compute_sales_fingerprint(sales)[:16]}-{len(evaluation.carts)}.json"
    if not path.exists():
        rates = [
            protocol.evaluate_best_sellers(evaluation),
            protocol.evaluate_rule_lookup(evaluation),
            *protocol.evaluate_ease(evaluation),
        ]
        path.write_text(json.dumps(list(map(float, rates))))
    return json.loads(path.read_text())


def benchmark_hit_rates(shops, directory):
    print(f"Shop            Cases  Best sellers  Rules   EASE (penalty)   Ours  Over EASE  {'Predicted':>16}")
    gains = []
    for name, sales in shops:
        evaluation = protocol.HoldoutEvaluation.from_sales(sales, MAX_CASES)
        best_sellers, rules, ease, penalty = get_baseline_hit_rates(sales, evaluation, directory)
        probabilities, is_hit = evaluation.evaluate_suggester()
        hit_rate, predicted_rate = is_hit.sum(axis=1).mean(), probabilities.sum(axis=1).mean()
        gains.append(hit_rate / ease - 1)
        print(
            f"{name:14} {len(is_hit):6,} {best_sellers:13.1%} {rules:6.1%} {ease:6.1%} {f'({penalty:,.0f})':>9}"
            f" {hit_rate:6.1%} {gains[-1]:+10.1%} {predicted_rate:17.1%}",
            flush=True,
        )
    print(f"Over EASE: {min(gains):+.1%} at worst (target: 0%), {mean(gains):+.1%} on average (target: 4%, aim: 10%)")


def benchmark_daily_refresh(shops, _directory):
    print(
        "Refreshed daily: observed (predicted) hit rate, overall and then for each quintile of predicted probability."
    )
    for name, sales in shops:
        if sales.day[-1] == NO_DAY:
            continue
        probabilities, is_hit = protocol.HoldoutEvaluation.from_sales(sales, MAX_CASES).evaluate_suggester(
            refreshed_from=sales
        )
        quintiles = np.array_split(np.argsort(probabilities.ravel()), 5)
        print(
            f"{name:14} {is_hit.sum(axis=1).mean():.1%} ({probabilities.sum(axis=1).mean():.1%})  ",
            *(
                f"{is_hit.ravel()[quintile].mean():.1%} ({probabilities.ravel()[quintile].mean():.1%})"
                for quintile in quintiles
            ),
            flush=True,
        )


def measure_background_fit(sales, cancel_after_seconds=None):
    """Fit on another thread. Return this thread's longest stall and the cancellation latency, both in seconds."""
    progress = Progress()

    def fit_suggester():
        with suppress(Cancelled):
            Suggester.fit(sales, None, progress).to_bytes()

    thread = threading.Thread(target=fit_suggester)
    start, max_stall_seconds = time.perf_counter(), 0
    thread.start()
    while thread.is_alive() and (cancel_after_seconds is None or time.perf_counter() - start < cancel_after_seconds):
        max_stall_seconds = max(max_stall_seconds, time_call(time.sleep, 0.001)[0])
    progress.cancel()
    return max_stall_seconds, time_call(thread.join)[0]


def measure_peak_megabytes(sales):
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "sales.pickle"
        path.write_bytes(pickle.dumps(sales))
        return float(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY_SCRIPT, path]))


def benchmark_speed(shops, _directory):
    for name, sales in shops:
        peak_megabytes = measure_peak_megabytes(sales)
        is_undated = sales.day[-1] == NO_DAY
        earlier_sales = sales.take(
            np.arange(len(sales)) < 0.99 * len(sales) if is_undated else sales.day < sales.day[-1]
        )
        fit_seconds, suggester = time_call(Suggester.fit, earlier_sales)
        idle_cpu_seconds = time.process_time()
        time.sleep(0.2)
        idle_cpu_seconds = time.process_time() - idle_cpu_seconds
        refresh_seconds, suggester = time_call(Suggester.fit, sales, suggester.to_bytes())
        model_bytes = suggester.to_bytes()
        load_seconds, suggester = time_call(Suggester.fit, sales, model_bytes)
        evaluation = protocol.HoldoutEvaluation.from_sales(sales, 1000)
        latencies = [
            time_call(suggester.suggest, *case)[0]
            for case in zip(evaluation.get_named_carts(), evaluation.timestamps, strict=True)
        ]
        median_ms, p99_ms = 1000 * np.percentile(latencies, [50, 99])
        stall_seconds = measure_background_fit(sales)[0]
        cancel_seconds = max(measure_background_fit(sales, fraction * fit_seconds)[1] for fraction in (0.1, 0.3, 0.8))
        target = f" (target: {MEMORY_TARGETS_MB[name]})" if name in MEMORY_TARGETS_MB else ""
        print(
            f"{name}: {len(sales):,} baskets, {len(sales.products):,} products\n"
            f"  a suggestion {median_ms:.2f} ms at the median (target: 1), {p99_ms:.2f} ms at the 99th percentile\n"
            f"  fit {fit_seconds:.2f} s, one more day {refresh_seconds:.2f} s, load {load_seconds:.3f} s,"
            f" serialised to {len(model_bytes) / 1e6:.1f} MB,"
            f" process peak {peak_megabytes:.0f} MB{target}\n"
            f"  another thread waits at most {stall_seconds * 1000:.0f} ms,"
            f" cancelling takes {cancel_seconds * 1000:.0f} ms,"
            f" CPU used after the fit {idle_cpu_seconds * 1000:.0f} ms",
            flush=True,
        )


PARTS = {"hits": benchmark_hit_rates, "daily": benchmark_daily_refresh, "speed": benchmark_speed}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS, help="by default all three")
    parser.add_argument("shops", nargs="*", metavar="SHOP", help=", ".join(SHOPS))
    parser.add_argument("--baselines", type=Path, help="a directory that caches the baseline hit rates between runs")
    options = parser.parse_args()
    data_directory = Path(os.environ["POSBASKET_DATA"])
    for part in [options.part] if options.part else PARTS:
        with tempfile.TemporaryDirectory() as temporary_directory:
            shops = ((name, load_real_sales(data_directory, name)) for name in options.shops or SHOPS)
            PARTS[part](shops, options.baselines or Path(temporary_directory))
