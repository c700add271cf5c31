"""Every feature through Python, the command line and the window: on one day, a real café, and a very large shop.

    POSBASKET_DATA=... python -m tests.benchmarks.bench_features [day] [cafe] [large]

It has no peer. It finds the highest latency, and any interface that is unexpectedly slower than the others.
Features run in the order shown, so a later one may use what an earlier one cached. Each runs once.
"""

import os
import sys
from functools import partial
from pathlib import Path

import numpy as np

from tests.benchmarks.bench_import import make_unique_path, measure_process, wait_for_backup
from tests.benchmarks.bench_window import run_window_scenario
from tests.benchmarks.harness import measure_seconds, run_cases
from tests.ui import cafe as synthetic_cafe

RECEIPT_COUNT, PRODUCT_COUNT, DAY_COUNT = 1_000_000, 50_000, 1000


def write_single_day_export(directory):
    return synthetic_cafe.write_export(directory / "day.csv", day_count=1, receipts_per_day=120)


def find_cafe_export(_directory):
    return next((Path(os.environ["POSBASKET_DATA"]) / "tills/moka").glob("Report Item Details*"))


def write_large_export(directory):
    """Write a synthetic grocer's export. Popularity falls with rank, and 20% of lines pair with the previous line."""
    rng = np.random.default_rng(10)
    weights = 1 / np.arange(20, PRODUCT_COUNT + 20)
    receipt = np.repeat(np.arange(RECEIPT_COUNT), rng.geometric(0.3, RECEIPT_COUNT))
    product = rng.choice(PRODUCT_COUNT, len(receipt), p=weights / weights.sum())
    dependent_lines = np.flatnonzero(rng.random(len(receipt) - 1) < 0.2) + 1
    product[dependent_lines] = product[dependent_lines - 1] ^ 1
    receipts_per_day = RECEIPT_COUNT // DAY_COUNT
    seconds = (
        np.arange(RECEIPT_COUNT) // receipts_per_day * 86_400
        + 8 * 3600
        + np.arange(RECEIPT_COUNT) % receipts_per_day * 40
    )
    timestamps = np.datetime_as_string(np.datetime64("2024-01-01T00:00:00") + seconds).tolist()
    lines = [f"Article {index},Aisle {index % 90},1,{1 + index * 7 % 90 / 10:.2f}\n" for index in range(PRODUCT_COUNT)]
    with (directory / "large.csv").open("w") as output:
        output.write("Receipt,Date,Item,Category,Quantity,Price\n")
        output.writelines(
            f"{receipt_index},{timestamps[receipt_index]},{lines[product_index]}"
            for receipt_index, product_index in zip(receipt.tolist(), product.tolist(), strict=True)
        )
    return directory / "large.csv"


def measure_python_api(export_path, directory):
    """Return the seconds per feature, and the name of the product that was used for `suggest` and `hide`."""
    from posbasket import Shop

    seconds_by_feature = {}

    def measure_feature(name, action):
        seconds_by_feature[name] = measure_seconds(action)

    with Shop.open(make_unique_path(directory, "shop")) as shop:
        measure_feature("import", lambda: shop.import_files([export_path]))
        measure_feature("status", shop.get_status)
        measure_feature("products", shop.products.list_products)
        product = shop.get_sales().products[0].name
        measure_feature("rules", shop.rules)
        measure_feature("pairings", shop.get_pairings)
        measure_feature("ideas", shop.get_ideas)
        measure_feature("learn suggestions", shop.get_suggester)
        measure_feature("suggest", lambda: shop.suggest([product]))
        measure_feature("report", shop.build_report)
        measure_feature("hide a product", lambda: (shop.products.hide_products(product), shop.get_ideas()))
        measure_feature("backup", shop.backups.create_backup)
        measure_feature("undo", lambda: shop.imports.undo_import(1))
    return seconds_by_feature, product


def measure_commands(export_path, product, directory):
    commands = {
        "import": ["import", export_path],
        "status": ["status"],
        "products": ["products", "list"],
        "rules": ["rules"],
        "pairings": ["pairings"],
        "ideas": ["ideas"],
        "learn suggestions": ["suggest", product],
        "suggest": ["suggest", product],
        "report": ["report", "--pdf", directory / "report.pdf"],
        "hide a product": ["products", "hide", product],
        "backup": ["backup"],
        "undo": ["undo", 1],
    }
    shop, seconds_by_feature = make_unique_path(directory, "shop"), {}
    for name, command in commands.items():
        seconds_by_feature[name] = measure_process(sys.executable, "-m", "posbasket", *command, "--shop", shop)[0]
        wait_for_backup(shop, timeout_seconds=600)
    return seconds_by_feature


def compare_interfaces(case_name, get_export, directory):
    export_path, title = get_export(directory), f"{case_name}, seconds"
    python_seconds, product = measure_python_api(export_path, directory)
    results = (
        python_seconds,
        measure_commands(export_path, product, directory),
        run_window_scenario("features", None, directory, export_path),
    )
    print(f"{title:<20}{'Python':>10}{'command':>10}{'window':>10}")
    for feature in dict.fromkeys(name for result in results for name in result):
        cells = (f"{result[feature]:10.3f}" if feature in result else " " * 10 for result in results)
        print(f"  {feature:<18}{''.join(cells)}", flush=True)


if __name__ == "__main__":
    cases = {"day": write_single_day_export, "cafe": find_cafe_export, "large": write_large_export}
    run_cases({name: partial(compare_interfaces, name, get_export) for name, get_export in cases.items()})
