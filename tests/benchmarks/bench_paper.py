"""The time to build a report, and to export 100,000 rules compared with pandas writing the same table.

    POSBASKET_DATA=... POSBASKET_PEERS=... python -m tests.benchmarks.bench_paper

POSBASKET_PEERS is a Python with pandas and XlsxWriter. Each time is the best of three runs, and for xlsx of one.
"""

import os
import subprocess
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

from posbasket import Shop
from posbasket.mining import RuleQuery
from posbasket.reports.documents.promotion import build_promotion_report
from posbasket.reports.layout.pagination import PAPERS
from posbasket.reports.printing import ensure_gui_application, save_pdf
from posbasket.reports.table_export import export_rules, export_suggestions
from tests.benchmarks.harness import PEER_PYTHON

RULE_COUNT = 100_000
SHOPS = {"Bread Basket": "bread-basket/sales.csv", "Online Retail": "online-retail/sales.csv.gz"}
PANDAS_SCRIPT = """
import sys, timeit, pandas
table = pandas.read_csv(sys.argv[1] + "/rules.csv")
print(min(timeit.repeat(lambda: table.to_csv(sys.argv[1] + "/peer.csv", index=False), number=1, repeat=3)))
print(timeit.timeit(lambda: table.to_excel(sys.argv[1] + "/peer.xlsx", index=False, engine="xlsxwriter"), number=1))
"""


def measure_min_seconds(function, run_count=3):
    return min(timeit.repeat(function, number=1, repeat=run_count))


def time_report(name, shop, directory):
    uncached_seconds = measure_min_seconds(shop.build_report, 1)
    report, pdf = shop.build_report(), directory / "report.pdf"
    build_document = partial(build_promotion_report, report, PAPERS["a4"])
    command = [sys.executable, "-m", "posbasket", "report", "--shop", shop.path, "--pdf", pdf]
    print(
        f"{name}: facts {uncached_seconds:.2f} s at first, then {measure_min_seconds(shop.build_report):.2f} s;"
        f" layout {1000 * measure_min_seconds(build_document):.0f} ms"
        f" and PDF {1000 * measure_min_seconds(partial(save_pdf, build_document(), pdf)):.0f} ms"
        f" (target: 100 ms each);"
        f" whole command {measure_min_seconds(partial(subprocess.run, command, capture_output=True)):.2f} s"
    )


def time_exports(shop, directory):
    rules = shop.rules(RuleQuery(min_support=0.004, min_confidence=0.3))[:RULE_COUNT]
    our_seconds = {
        suffix: measure_min_seconds(partial(export_rules, rules, directory / f"rules.{suffix}"), run_count)
        for suffix, run_count in (("csv", 3), ("xlsx", 1))
    }
    peer_outputs = subprocess.check_output([PEER_PYTHON, "-c", PANDAS_SCRIPT, directory]).split()
    for (suffix, seconds), peer_seconds in zip(our_seconds.items(), map(float, peer_outputs), strict=True):
        print(
            f"{len(rules):,} rules to {suffix}: {seconds:.2f} s;"
            f" pandas {peer_seconds:.2f} s ({peer_seconds / seconds:.1f}x)"
        )
    suggester = shop.get_suggester()
    seconds = measure_min_seconds(partial(export_suggestions, suggester, directory / "suggestions.csv"), 1)
    print(f"Suggestions for {len(suggester.products):,} products: {seconds:.2f} s")


def main():
    ensure_gui_application()
    with tempfile.TemporaryDirectory() as directory:
        for name, export_path in SHOPS.items():
            with Shop.open(Path(directory, f"{name}.posbasket")) as shop:
                shop.import_files([Path(os.environ["POSBASKET_DATA"], export_path)])
                time_report(name, shop, Path(directory))
                if name == "Online Retail":
                    time_exports(shop, Path(directory))


if __name__ == "__main__":
    main()
