"""End-to-end `posbasket import` commands, compared with a script that uses pandas `read_csv` and `to_sql`.

    POSBASKET_DATA=... POSBASKET_PEERS=... python -m tests.benchmarks.bench_import [CASE...]

The cases are retail, small, wide, tenfold and day. Each time is the best of a few runs. POSBASKET_PEERS is a Python
that has pandas. Unix only, for peak memory.
"""

import csv
import gzip
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import date, datetime, timedelta
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from tests.benchmarks.harness import PEER_PYTHON, run_cases

PANDAS_SCRIPT = """
import sqlite3, sys
import pandas
connection = sqlite3.connect(sys.argv[2])
pandas.read_csv(sys.argv[1], parse_dates=[sys.argv[3]]).to_sql("sales", connection, index=False)
connection.commit()
"""
OPEN_SHOP_IMPORT_SCRIPT = """
import sys, time
from posbasket import Shop
from posbasket.shop.overview import Overview
with Shop.open(sys.argv[1]) as shop:
    Overview.from_shop(shop)
    shop.import_files([sys.argv[2]])  # the previous day, which warms imports and caches as in an open window
    Overview.from_shop(shop)
    start = time.perf_counter()
    shop.import_files([sys.argv[3]])
    Overview.from_shop(shop)
    print(time.perf_counter() - start)
"""
# Both sides get cached bytecode, as an installed program would. The cache is outside the checkout.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ["PYTHONPYCACHEPREFIX"] = str(Path(tempfile.gettempdir()) / "posbasket-bytecode")


def measure_process(*command):
    """Run `command`, and return its elapsed seconds and peak resident megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, command
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def measure_import(shop_path, export_path):
    """Run `posbasket import`, wait for its backup, and return the import's seconds and peak megabytes."""
    measurements = measure_process(sys.executable, "-m", "posbasket", "import", export_path, "--shop", shop_path)
    wait_for_backup(shop_path)
    return measurements


def wait_for_backup(shop_path, timeout_seconds=60):
    """Wait for the background backup that follows an import, so that it does not slow the next measurement."""
    deadline = time.monotonic() + timeout_seconds
    while not any(Path(f"{shop_path}-backups").glob("*.posbasket")):
        assert time.monotonic() < deadline, f"no backup of {shop_path} appeared within {timeout_seconds} s"
        time.sleep(0.02)


def make_unique_path(directory, name):
    """Return a path called `name` in a new subdirectory of `directory`."""
    return Path(tempfile.mkdtemp(dir=directory)) / name


def compare_with_pandas(title, export_path, date_column, target, directory):
    pairs = [
        (
            measure_import(make_unique_path(directory, "shop"), export_path),
            measure_process(
                PEER_PYTHON, "-c", PANDAS_SCRIPT, export_path, make_unique_path(directory, "db"), date_column
            ),
        )
        for _ in range(3)
    ]
    (our_seconds, megabytes), (pandas_seconds, pandas_megabytes) = map(min, zip(*pairs, strict=True))
    print(
        f"{title}: {our_seconds:.2f} s, pandas {pandas_seconds:.2f} s:"
        f" {pandas_seconds / our_seconds:.2f} times as fast (target {target})"
    )
    print(f"  {megabytes:.0f} MB (target under 300), pandas {pandas_megabytes:.0f} MB", flush=True)


def write_retail_export(path, year_count=1, include_row=lambda timestamp, is_last_year: True):
    """Write Online Retail to `path`, preceded by `year_count - 1` backdated copies with distinct invoice numbers.

    Only rows for which `include_row(timestamp, is_last_year)` is true are written.
    """
    with path.open("w", newline="", encoding="utf-8") as output:
        writer = csv.writer(output, lineterminator="\n")
        for years_back in reversed(range(year_count)):
            source = Path(os.environ["POSBASKET_DATA"]) / "online-retail/sales.csv.gz"
            with gzip.open(source, "rt", newline="", encoding="utf-8") as file:
                rows, days = csv.reader(file), {}
                header = next(rows)
                if years_back == year_count - 1:
                    writer.writerow(header)
                for row in rows:
                    if include_row(row[4], not years_back):
                        if (day := row[4][:10]) not in days:
                            days[day] = str(date.fromisoformat(day) - timedelta(weeks=54 * years_back))
                        row[0], row[4] = row[0] + (str(years_back) if years_back else ""), days[day] + row[4][10:]
                        writer.writerow(row)
    return path


def benchmark_retail(directory):
    compare_with_pandas(
        "Online Retail, 541,909 rows", write_retail_export(directory / "retail.csv"), "InvoiceDate", 1.5, directory
    )


def benchmark_small_receipts(directory):
    """Import a synthetic café: 250,000 receipts of one to four lines."""
    rng, timestamp = random.Random(1), datetime(2023, 1, 1, 8)
    prices = {f"Product {number}": rng.randrange(150, 900, 10) / 100 for number in range(120)}
    names = [name for rank, name in enumerate(prices, 1) for _ in range(120 // rank)]
    with (export_path := directory / "small.csv").open("w") as output:
        output.write("Receipt,Date,Item,Quantity,Price\n")
        for number in range(100_000, 350_000):
            timestamp += timedelta(seconds=rng.randrange(5, 250), hours=14 if timestamp.hour >= 18 else 0)
            for name in rng.choices(names, k=rng.choice([1, 1, 2, 2, 2, 4])):
                output.write(f"{number},{timestamp},{name},{rng.choice([1, 1, 1, 2])},{prices[name]:.2f}\n")
    compare_with_pandas("250,000 small receipts", export_path, "Date", 1.0, directory)


def benchmark_wide_catalogue(directory):
    """Import Instacart's real orders and names, with synthetic times and prices."""
    data_directory, rng = Path(os.environ["POSBASKET_DATA"]) / "instacart", random.Random(1)
    with gzip.open(data_directory / "products.csv.gz", "rt", newline="", encoding="utf-8") as file:
        products = {row[0]: (row[1], f"{rng.lognormvariate(1.2, 0.6):.2f}") for row in csv.reader(file)}
    with (
        gzip.open(data_directory / "order_products__train.csv.gz", "rt", newline="") as file,
        (export_path := directory / "wide.csv").open("w", newline="", encoding="utf-8") as output,
    ):
        writer = csv.writer(output)
        writer.writerow(["Receipt", "Date", "SKU", "Item", "Price"])
        for number, (order, rows) in enumerate(groupby(csv.DictReader(file), itemgetter("order_id"))):
            timestamp = str(datetime(2024, 1, 1, 8) + timedelta(days=number // 360, seconds=number % 360 * 100))
            writer.writerows([order, timestamp, row["product_id"], *products[row["product_id"]]] for row in rows)
    compare_with_pandas("Instacart, 1,384,617 rows of 39,123 products", export_path, "Date", "not set", directory)


def benchmark_tenfold_rows(directory):
    (base_seconds, megabytes), (ten_year_seconds, tenfold_megabytes) = (
        min(measure_import(make_unique_path(directory, "shop"), export_path) for _ in range(2))
        for export_path in (write_retail_export(directory / "1.csv"), write_retail_export(directory / "10.csv", 10))
    )
    print(
        f"Ten times the rows: {ten_year_seconds:.2f} s against {base_seconds:.2f} s:"
        f" {ten_year_seconds / base_seconds:.1f} times as long (target 10)"
    )
    print(f"  {tenfold_megabytes:.0f} MB against {megabytes:.0f} MB")


def benchmark_daily_import(directory):
    """Import one more day into histories of one and ten years, and time `status` afterwards."""

    def make_date_filter(first, last):
        return lambda timestamp, is_last_year: first <= timestamp[:10] <= last if is_last_year else not first

    days = [
        write_retail_export(directory / f"{day}.csv", 1, make_date_filter(day, day))
        for day in ("2011-12-08", "2011-12-09")
    ]
    measurements = []
    for year_count in (1, 10):
        history_path = make_unique_path(directory, "shop")
        measure_import(
            history_path, write_retail_export(directory / "history.csv", year_count, make_date_filter("", "2011-12-07"))
        )
        measurements.append(
            [
                min(times)
                for times in zip(*(measure_daily_import(directory, history_path, days) for _ in range(3)), strict=True)
            ]
        )
    command_times, open_shop_times, status_times = zip(*measurements, strict=True)
    for title, (one_year_seconds, ten_year_seconds), target in (
        ("One day's import", command_times, 1.5),
        ("Import and overview, shop open", open_shop_times, 3),
    ):
        print(
            f"{title}: {one_year_seconds:.3f} s on one year, {ten_year_seconds:.3f} s on ten:"
            f" {ten_year_seconds / one_year_seconds:.2f} times (target {target})"
        )
    baseline_seconds = min(measure_process(sys.executable, "-c", "import sqlite_utils")[0] for _ in range(5))
    one_year_seconds, ten_year_seconds = status_times
    print(
        f"The first status after it: {one_year_seconds:.3f} s on one year, {ten_year_seconds:.3f} s on ten;"
        f" import sqlite_utils {baseline_seconds:.3f} s"
    )
    print(f"  {one_year_seconds / baseline_seconds:.2f} and {ten_year_seconds / baseline_seconds:.2f} times (target 2)")


def measure_daily_import(directory, history_path, days):
    """Return the seconds to import `days[1]` by command, to import it into an open shop, and to run `status`."""
    shop_path, open_shop_path = (shutil.copyfile(history_path, make_unique_path(directory, "shop")) for _ in range(2))
    os.sync()
    command_seconds = measure_import(shop_path, days[1])[0]
    status_seconds = measure_process(sys.executable, "-m", "posbasket", "status", "--shop", shop_path)[0]
    open_shop_seconds = float(
        subprocess.check_output([sys.executable, "-c", OPEN_SHOP_IMPORT_SCRIPT, open_shop_path, *days])
    )
    for copy_path in (shop_path, open_shop_path):
        shutil.rmtree(copy_path.parent)
    return command_seconds, open_shop_seconds, status_seconds


if __name__ == "__main__":
    run_cases(
        {
            "retail": benchmark_retail,
            "small": benchmark_small_receipts,
            "wide": benchmark_wide_catalogue,
            "tenfold": benchmark_tenfold_rows,
            "day": benchmark_daily_import,
        }
    )
