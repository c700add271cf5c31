"""Compares the run times of `spark` and `auto` on synthetic baskets of increasing size, and checks that they agree.

python -m tests.benchmarks.bench_spark [--master URL] [BASKETS...]
"""

import argparse
import time
import tracemalloc

from posbasket import Baskets, frequent_itemsets
from posbasket.mining import Budget
from tests.benchmarks.basket_factories import generate_baskets

PRODUCT_COUNT, MEAN_SIZE, SUPPORT = 5000, 5, 0.001
BUDGET = Budget(megabytes=4096)


def time_mining(baskets, **settings):
    """Return the elapsed seconds and the itemsets."""
    start = time.perf_counter()
    itemsets = frequent_itemsets(baskets, SUPPORT, budget=BUDGET, **settings)
    return time.perf_counter() - start, itemsets


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baskets", nargs="*", type=int, default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--master", help="by default all the cores of this PC")
    options = parser.parse_args()
    spark_settings = {"algorithm": "spark", "spark_master": options.master}
    startup_seconds = time_mining(Baskets.from_lists([[1, 2]]), **spark_settings)[0]
    print(f"Starting Spark: {startup_seconds:.1f} s, not counted below")
    for basket_count in options.baskets:
        baskets = generate_baskets(basket_count, PRODUCT_COUNT, MEAN_SIZE)
        tracemalloc.start()
        expected = time_mining(baskets)[1]
        megabytes = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
        auto_seconds = time_mining(baskets)[0]
        spark_seconds, itemsets = time_mining(baskets, **spark_settings)
        assert list(itemsets) == list(expected)
        print(
            f"{basket_count:11,} baskets, {len(baskets.items):11,} items, {len(itemsets):6,} itemsets: "
            f"auto {auto_seconds:.3f} s in {megabytes:.0f} MB, "
            f"spark {spark_seconds:.1f} s, {spark_seconds / auto_seconds:.0f} times as long",
            flush=True,
        )


if __name__ == "__main__":
    main()
