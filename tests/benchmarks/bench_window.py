"""The main window: latency from End of day to updated ideas, event-loop stalls, and resource use while idle.

    POSBASKET_DATA=... POSBASKET_PEERS=.../python python -m tests.benchmarks.bench_window [CASE...]

The cases are headline, tenfold, cafe, stalls, rules and idle. Each window runs in a new process, as in normal
use, and offscreen unless QT_QPA_PLATFORM is set. Linux only, for memory.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from posbasket import Shop
from tests.benchmarks.bench_import import write_retail_export
from tests.benchmarks.harness import PEER_PYTHON, run_cases
from tests.ui import cafe as synthetic_cafe

RUN_COUNT = 3
MLXTEND_SCRIPT = """
import sys, time
import pandas
from mlxtend.frequent_patterns import association_rules, fpgrowth
from mlxtend.preprocessing import TransactionEncoder
start = time.perf_counter()
sales = pandas.read_csv(sys.argv[1], usecols=["InvoiceNo", "StockCode", "Quantity"], dtype={"InvoiceNo": str})
baskets = sales[sales.Quantity > 0].groupby("InvoiceNo").StockCode.agg(list)
encoder = TransactionEncoder()
table = pandas.DataFrame(encoder.fit_transform(baskets), columns=encoder.columns_)
assert len(association_rules(fpgrowth(table, 0.01, use_colnames=True), min_threshold=0.1))
print(time.perf_counter() - start)
"""


def run_window_scenario(scenario, history_path, directory, *arguments):
    """Run a scenario of window_scenarios.py on a copy of the shop `history_path`, if any. Return its measurements."""
    home = Path(tempfile.mkdtemp(dir=directory))
    if history_path:
        shutil.copyfile(history_path, home / "shop.posbasket")
        os.sync()
    command = [sys.executable, "-m", "tests.benchmarks.window_scenarios", scenario, *map(str, arguments)]
    environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ, "POSBASKET_HOME": str(home)}
    measurements = json.loads(subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout)
    shutil.rmtree(home)
    return measurements


def create_analysed_shop(export_path, directory):
    """Return the path of a new shop with `export_path` imported and analysed, as after the previous End of day."""
    (export_directory := directory / "exports").mkdir(exist_ok=True)
    with Shop.open(path := directory / f"{export_path.stem}.posbasket") as shop:
        shop.import_files([export_path])
        shop.update_settings(export_folder=export_directory)
        shop.get_ideas()
        shop.get_suggester()
    return path


def measure_end_of_day(history_path, daily_export_path, directory):
    """Return the median of each end_of_day measurement, with `daily_export_path` as the new export."""
    saved_path = shutil.copyfile(daily_export_path, directory / "exports" / "today.csv")
    os.utime(saved_path, (time.time() - 30,) * 2)
    runs = [run_window_scenario("end_of_day", history_path, directory) for _ in range(RUN_COUNT)]
    return {name: median(run[name] for run in runs) for name in runs[0]}


def measure_retail_end_of_day(directory, year_count):
    def is_history(timestamp, is_last_year):
        return not is_last_year or timestamp < "2011-12-09"

    history_path = create_analysed_shop(
        write_retail_export(directory / f"history-{year_count}.csv", year_count, is_history), directory
    )
    return measure_end_of_day(
        history_path, write_retail_export(directory / "today.csv", 1, lambda *row: not is_history(*row)), directory
    )


def print_latencies(title, measurements):
    text = (
        "{title}: ideas on screen {ideas:.2f} s after the press, all done in {all:.2f} s; opening took {opening:.2f} s"
    )
    print(text.format(title=title, **measurements), flush=True)


def benchmark_headline(directory):
    print_latencies("Online Retail", ours := measure_retail_end_of_day(directory, 1))
    full_export_path, times = write_retail_export(directory / "whole.csv"), []
    for _ in range(2):
        start = time.perf_counter()
        mining_seconds = float(
            subprocess.run(
                [PEER_PYTHON, "-c", MLXTEND_SCRIPT, full_export_path], check=True, stdout=subprocess.PIPE
            ).stdout
        )
        times.append((time.perf_counter() - start, mining_seconds))
    process_seconds, mining_seconds = min(times)
    print(
        f"  pandas and mlxtend: {process_seconds:.2f} s, {process_seconds / ours['ideas']:.1f} times as long (target 5)"
    )
    print(f"  without their start-up: {mining_seconds:.2f} s, {mining_seconds / ours['ideas']:.1f} times")


def benchmark_tenfold_history(directory):
    print_latencies("Online Retail", one_year := measure_retail_end_of_day(directory, 1))
    print_latencies("Ten times its history", ten_years := measure_retail_end_of_day(directory, 10))
    print(f"  {ten_years['ideas'] / one_year['ideas']:.1f} times the wait (target at most 3)")


def benchmark_cafe(directory):
    latencies = []
    for title, day_count in ("A café, three years (target about 1 s)", 1095), ("Ten times its history", 10_950):
        history_path = create_analysed_shop(
            synthetic_cafe.write_export(
                directory / f"history-{day_count}.csv", day_count, -day_count, receipts_per_day=100
            ),
            directory,
        )
        latencies.append(
            measure_end_of_day(
                history_path, synthetic_cafe.write_export(directory / "today.csv", 1, receipts_per_day=100), directory
            )
        )
        print_latencies(f"{title}, {100 * day_count:,} receipts", latencies[-1])
    print(f"  {latencies[1]['ideas'] / latencies[0]['ideas']:.1f} times the wait (target at most 3)")


def benchmark_stalls(directory):
    export_path = write_retail_export(directory / "retail.csv")
    runs = [run_window_scenario("first_import", None, directory, export_path) for _ in range(RUN_COUNT)]
    print(
        "Importing and analysing Online Retail: longest stall in each run, ms (target 100):",
        *(run["stall"] for run in runs),
    )
    print(f"  ideas on screen after {median(run['ideas'] for run in runs):.2f} s")


def benchmark_rules_page(directory):
    measurements = run_window_scenario(
        "rules", create_analysed_shop(write_retail_export(directory / "retail.csv"), directory), directory
    )
    print("{count:,} rules: slowest sort {sort} ms, slowest filter {filter} ms (target 100)".format(**measurements))


def benchmark_idle(directory):
    shops = {
        "Bread Basket": Path(os.environ["POSBASKET_DATA"]) / "bread-basket/sales.csv",
        "Online Retail": write_retail_export(directory / "retail.csv"),
    }
    for title, export_path in shops.items():
        measurements = run_window_scenario("idle", create_analysed_shop(export_path, directory), directory)
        print("Idle on {}: {cpu} ms of CPU in 5 s, {memory} MB (target under 200)".format(title, **measurements))


if __name__ == "__main__":
    run_cases(
        {
            "headline": benchmark_headline,
            "tenfold": benchmark_tenfold_history,
            "cafe": benchmark_cafe,
            "stalls": benchmark_stalls,
            "rules": benchmark_rules_page,
            "idle": benchmark_idle,
        }
    )
