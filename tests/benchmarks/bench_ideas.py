"""The time to compute ideas and verdicts, compared with the pairings that they derive from, and to load them cached.

POSBASKET_DATA=... python -m tests.benchmarks.bench_ideas
"""

import os
import random
import tempfile
from collections.abc import Callable
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

from posbasket import Shop
from posbasket.shop import demo
from tests.benchmarks.harness import measure_seconds

RUN_COUNT = 5
TRIAL_PAIRINGS = list(demo.PLANTED_PAIRINGS.items())[1:7]


def import_three_year_cafe(shop: Shop) -> None:
    """Import three years of the demo café, with paid modifiers and one deal trial every 26 weeks."""
    day = date(2023, 1, 2)
    for product, (add_on, _fraction) in TRIAL_PAIRINGS:
        days = [day + timedelta(offset) for offset in range(182)]
        demo.import_generated_days(shop, days[:28])
        shop.trials.start_trial(
            shop.ideas.draft_idea(product, add_on, Decimal("0.30")), days[28], "prices", rng=random.Random(0)
        )
        demo.import_generated_days(shop, days[28:])
        day = days[-1] + timedelta(1)


def measure_shop(path: Path) -> tuple[float, ...]:
    """Return the seconds to compute pairings, verdicts and ideas, and then to load the last two from the cache."""
    with Shop.open(path) as shop:
        for key in ("verdicts", "ideas.product"):
            shop.file.write_cache(key, b"")
        shop.get_sales()
        uncached_seconds = (
            measure_seconds(shop.get_pairings),
            measure_seconds(shop.trials.list_verdicts),
            measure_seconds(shop.get_ideas),
        )
    with Shop.open(path) as shop:
        return *uncached_seconds, measure_seconds(lambda: (shop.get_ideas(), shop.trials.list_verdicts()))


def main() -> None:
    data_directory = Path(os.environ["POSBASKET_DATA"])
    instacart = data_directory / "instacart"
    shops: dict[str, Callable[[Shop], object]] = {
        "Bread Basket": lambda shop: shop.import_files([data_directory / "bread-basket/sales.csv"]),
        "Café, three years, six trials": import_three_year_cafe,
        "Online Retail": lambda shop: shop.import_files([data_directory / "online-retail/sales.csv.gz"]),
        "Instacart": lambda shop: shop.import_files(
            [instacart / "order_products__train.csv.gz"], products=instacart / "products.csv.gz"
        ),
    }
    print(f"Milliseconds, best of {RUN_COUNT}{'baskets':>19} products pairings verdicts    ideas   cached")
    for name, populate_shop in shops.items():
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "shop.posbasket")
            with Shop.open(path) as shop:
                populate_shop(shop)
                status = shop.get_status()
            best_seconds = map(min, zip(*(measure_shop(path) for _run in range(RUN_COUNT)), strict=True))
            print(
                f"{name:<33}{status.baskets:>9,}{status.products:>9,}"
                + "".join(f"{1000 * seconds:>9.0f}" for seconds in best_seconds)
            )


if __name__ == "__main__":
    main()
