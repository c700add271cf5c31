"""Compares mining speed and memory with pyfim, rusket and mlxtend, and checks that the result counts agree.

    POSBASKET_DATA=... POSBASKET_PEERS=.../python python -m tests.benchmarks.bench_mining [--set SET] [INPUT...]

Each implementation runs in a forked process (so on Linux only) on its native input format, and its minimum time is
reported. rusket is timed at its Rust entry points, with arrays as input and output, which is faster than its public
API. A peer library that exceeds the timeout (`--limit`) is killed, and the timeout is recorded as its time.
"""

import argparse
import copy
import ctypes
import multiprocessing
import os
import resource
import subprocess
import sys
import threading
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import geometric_mean

from posbasket import Baskets, association_rules, frequent_itemsets
from posbasket.core.errors import Cancelled
from posbasket.core.progress import Progress
from posbasket.mining import RULE_COLUMNS, OverBudget, RuleQuery, mine_rules
from posbasket.mining.validation import compute_min_count
from tests.benchmarks.basket_factories import generate_baskets
from tests.mining.real_baskets import BENCHMARK_CASES, read_dataset

# Basket count, product count, mean basket size.
SYNTHETIC_DATASETS = {"cafe": (400_000, 55, 2.2), "bakery": (150_000, 180, 3), "corner-shop": (200_000, 2500, 4)}
CASES = {
    "listed": [(name, support) for name, support, _itemsets in BENCHMARK_CASES],
    # Held-out cases, chosen after tuning. Replace them if they are ever used for tuning.
    "untuned": [
        ("coffee-chain", 0.0004),
        ("groceries", 0.0003),
        ("online-retail", 0.02),
        ("instacart", 0.0006),
        ("retail", 0.0007),
        ("T10I4D100K", 0.003),
        ("chess", 0.68),
        ("cafe", 0.0005),
        ("bakery", 0.0002),
        ("corner-shop", 0.0001),
    ],
}
PYFIM_EQUIVALENTS = {"apriori": "apriori", "apriori-tid": "apriori", "eclat": "eclat", "fp-growth": "fpgrowth"}
PEER_PREFIXES = ("pyfim", "rusket", "mlxtend")
MIN_CONFIDENCE = 0.5
MAX_ADDRESS_SPACE_BYTES = 6 << 30


def read_resident_megabytes(field):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def measure_in_subprocess(prepare, timeout_seconds):
    """Time the callable that `prepare` returns, in a forked process.

    Returns milliseconds, peak memory growth in megabytes, and the result count. The last two are None on a timeout
    or a failure.
    """

    def run_child(pipe):
        resource.setrlimit(resource.RLIMIT_AS, (MAX_ADDRESS_SPACE_BYTES, MAX_ADDRESS_SPACE_BYTES))
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        operation = prepare()
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
        baseline_megabytes, times = read_resident_megabytes("VmRSS") - read_resident_megabytes("RssFile"), []
        pipe.send("ready")
        while len(times) < 2 or (sum(times) < 0.1 and len(times) < 100):
            start = time.perf_counter()
            result = operation()
            times.append(time.perf_counter() - start)
            if len(times) == 1:
                # RssFile is subtracted to exclude mapped code.
                megabytes = read_resident_megabytes("VmHWM") - read_resident_megabytes("RssFile") - baseline_megabytes
            pipe.send((1000 * min(times), megabytes, len(result)))
            del result
            if times[0] > timeout_seconds / 2:
                break

    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=run_child, args=(sender,))
    process.start()
    sender.close()
    measurement = (1000 * timeout_seconds, None, None)
    try:
        receiver.recv()
        while receiver.poll(timeout_seconds):
            measurement = receiver.recv()
    except EOFError:
        pass
    process.kill()
    process.join()
    return measurement


def create_implementations(lists, support):
    """Return, for each implementation's name, a function that prepares its input and returns the callable to time."""
    import fim
    import numpy as np
    import pandas as pd
    from mlxtend.frequent_patterns import fpgrowth
    from rusket import _rusket
    from scipy.sparse import csr_matrix

    baskets, min_count = Baskets.from_lists(lists), compute_min_count(support, len(lists))
    matrix = csr_matrix((np.ones(len(baskets.items), bool), baskets.items.copy(), baskets.offsets.astype(np.int32)))
    matrix.sort_indices()

    def make_preparer(function, *arguments, **options):
        return lambda: lambda: function(*arguments, **options)

    def mine_with_rusket(name):
        return getattr(_rusket, f"{name}_from_csr")(matrix.indptr, matrix.indices, matrix.shape[1], min_count, None)[0]

    def prepare_mlxtend():
        frame = pd.DataFrame.sparse.from_spmatrix(matrix.astype(np.uint8)).astype(pd.SparseDtype(bool, False))
        return lambda: fpgrowth(frame, (min_count - 0.5) / len(lists))

    def count_with_pyfim():
        """Mine without returning itemsets. This is the baseline for pyfim's rule generation time."""
        return range(round(sum(fim.fpgrowth(lists, supp=-min_count, report="#").values())))

    def mine_with_rules():
        return association_rules(frequent_itemsets(baskets, support), MIN_CONFIDENCE, max_consequent=1)

    def prepare_rule_generation():
        itemsets = frequent_itemsets(baskets, support)
        # Each run gets a copy of `search_result`, because it caches the lattice that the first run builds.
        return lambda: association_rules(
            replace(itemsets, search_result=copy.copy(itemsets.search_result)), MIN_CONFIDENCE, max_consequent=1
        )

    # Mode "o" is the original definition of a rule's support: that of both its sides.
    pyfim_rule_options = {
        "target": "r",
        "supp": -min_count,
        "conf": 100 * MIN_CONFIDENCE,
        "zmin": 2,
        "report": "a",
        "mode": "o",
    }
    return {
        **{
            name: make_preparer(frequent_itemsets, baskets, support, algorithm=name)
            for name in ["auto", *PYFIM_EQUIVALENTS]
        },
        "auto from lists": make_preparer(lambda: frequent_itemsets(Baskets.from_lists(lists), support)),
        "auto to objects": make_preparer(lambda: list(frequent_itemsets(Baskets.from_lists(lists), support))),
        "auto with rules": make_preparer(mine_with_rules),
        "auto rules alone": prepare_rule_generation,
        **{
            f"pyfim {name}": make_preparer(getattr(fim, name), lists, supp=-min_count)
            for name in ["apriori", "eclat", "fpgrowth", "relim", "sam"]
        },
        "pyfim before rules": make_preparer(count_with_pyfim),
        "pyfim with rules": make_preparer(fim.fpgrowth, lists, **pyfim_rule_options),
        **{
            f"rusket {name}": make_preparer(mine_with_rusket, name)
            for name in ["fpgrowth", "eclat", "lcm", "fin", "negfin"]
        },
        "mlxtend fpgrowth": prepare_mlxtend,
    }


def run_case(data_directory, name, support, timeout_seconds):
    print(f"\n{name} at {support:.2%}")
    measurements = {}
    lists = (
        list(generate_baskets(*SYNTHETIC_DATASETS[name], seed=1))
        if name in SYNTHETIC_DATASETS
        else read_dataset(data_directory, name)
    )
    for implementation, prepare in create_implementations(lists, support).items():
        is_peer = implementation.startswith(PEER_PREFIXES)
        milliseconds, megabytes, result_count = measurements[implementation] = measure_in_subprocess(
            prepare, timeout_seconds if is_peer else 10 * timeout_seconds
        )
        if result_count is None:
            assert is_peer, f"{implementation} did not finish"
            print(f"  {implementation:18} stopped, or failed")
            continue
        reference = "auto with rules" if implementation.endswith(("with rules", "alone")) else "auto"
        expected_count = measurements[reference][2]
        mismatch = "" if result_count == expected_count else f"  DIFFERS by {result_count - expected_count:+,}"
        print(f"  {implementation:18}{milliseconds:9.2f} ms{megabytes:8.1f} MB{result_count:10,}{mismatch}", flush=True)
    return measurements


def compute_ratios(measurements):
    """Return, for each comparison, the ratio of the peer's cost to posbasket's, and the target ratio."""
    times = {name: measurement[0] for name, measurement in measurements.items()}
    peer_names = [name for name in times if name.startswith(PEER_PREFIXES) and "rules" not in name]
    pyfim_names = [name for name in peer_names if name.startswith("pyfim")]
    # pyfim cannot generate rules separately from mining. The difference of two timings is reliable only if it is large.
    rule_time = times["pyfim with rules"] - times["pyfim before rules"]
    is_reliable = rule_time > times["pyfim before rules"] / 3 and (measurements["auto with rules"][2] or 0) > 10_000

    def compute_memory_ratio(algorithm, peer_names):
        peer_megabytes = [measurements[name][1] for name in peer_names if measurements[name][2] is not None]
        return min(peer_megabytes) / max(measurements[algorithm][1], 0.1) if peer_megabytes else None

    return {
        "auto : fastest peer": (min(times[name] for name in peer_names) / times["auto"], 5),
        "from lists : pyfim": (min(times[name] for name in pyfim_names) / times["auto from lists"], 2),
        "lists to objects : pyfim": (min(times[name] for name in pyfim_names) / times["auto to objects"], None),
        "with rules : pyfim": (times["pyfim with rules"] / times["auto with rules"], 2),
        "rules alone : pyfim": (rule_time / times["auto rules alone"] if is_reliable else None, 2),
        **{
            f"{algorithm} : pyfim's": (times[f"pyfim {pyfim_algorithm}"] / times[algorithm], 1)
            for algorithm, pyfim_algorithm in PYFIM_EQUIVALENTS.items()
        },
        "memory : pyfim's least": (compute_memory_ratio("auto", pyfim_names), 1),
        "memory : pyfim's fastest": (compute_memory_ratio("auto", [min(pyfim_names, key=times.get)]), 1),
        "the same, from lists": (compute_memory_ratio("auto from lists", [min(pyfim_names, key=times.get)]), None),
    }


def print_summary(results):
    print("\nTimes better, case by case:", ", ".join(results))
    table = [compute_ratios(measurements) for measurements in results.values()]
    for comparison, (_ratio, target) in table[0].items():
        row = [case[comparison][0] for case in table]
        cells = "".join(f"{ratio:7.1f}" if ratio else "      -" for ratio in row)
        mean = geometric_mean([ratio for ratio in row if ratio] or [1])
        print(f"  {comparison:25}{cells}   mean {mean:5.1f}, target {target or 'none'}")


def measure_duration(operation):
    """Return the milliseconds that `operation` takes."""
    start = time.perf_counter()
    operation()
    return 1000 * (time.perf_counter() - start)


def assert_over_budget(baskets, algorithm):
    try:
        mine_rules(baskets, RuleQuery(0.5, algorithm=algorithm))
    except OverBudget:
        return
    raise AssertionError("mine_rules did not raise OverBudget")


def measure_cancel_latency(baskets, query, delay_seconds):
    """Cancel a job after `delay_seconds`, and return the milliseconds until it raises `Cancelled`."""
    progress, cancel_times = Progress(), []
    threading.Timer(delay_seconds, lambda: (cancel_times.append(time.perf_counter()), progress.cancel())).start()
    try:
        mine_rules(baskets, query, progress)
    except Cancelled:
        return 1000 * (time.perf_counter() - cancel_times[0])
    raise AssertionError("mine_rules returned before progress.cancel() was called")


def measure_responsiveness(data_directory):
    """Print the worst-case latencies of the interactive operations: sorting, filtering, rejection and cancellation."""
    instacart, chess = (Baskets.from_lists(read_dataset(data_directory, name)) for name in ["instacart", "chess"])
    rules = mine_rules(instacart, RuleQuery(0.0002))[:100_000]
    table_operations = {
        "sort": [lambda column=column: rules.take(rules.order(column, True)) for column in RULE_COLUMNS],
        "filter": [lambda: rules.take(rules.mentioning("1"))],
        "match a cart with": [lambda: rules.matching([24852, 13176, 21137])],
    }
    print()
    for name, operations in table_operations.items():
        print(f"{name} {len(rules):,} rules: {max(map(measure_duration, operations)):.0f} ms (target 100)")
    explosions = [Baskets.from_lists([range(60)] * 5), Baskets.from_lists([range(1100)])]
    for algorithm in ["auto", *PYFIM_EQUIVALENTS]:
        rejection_ms = max(measure_duration(partial(assert_over_budget, baskets, algorithm)) for baskets in explosions)
        jobs = [(instacart, RuleQuery(0.00005, algorithm=algorithm)), (chess, RuleQuery(0.7, algorithm=algorithm))]
        cancel_ms = max(
            measure_cancel_latency(*job, delay_seconds) for job in jobs for delay_seconds in [0.002, 0.02, 0.06, 0.15]
        )
        print(f"{algorithm}: rejects an explosion in {rejection_ms:.0f} ms, cancels in {cancel_ms:.0f} ms (target 100)")


def main():
    peer_python = os.environ.pop("POSBASKET_PEERS", None)
    if peer_python:
        sys.exit(subprocess.call([peer_python, "-m", __spec__.name, *sys.argv[1:]]))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", help="only the cases on these inputs")
    parser.add_argument("--set", choices=[*CASES, "responsiveness"], help="by default all three")
    parser.add_argument("--limit", type=float, default=3, help="seconds for one run of a peer")
    options = parser.parse_args()
    data_directory = Path(os.environ["POSBASKET_DATA"])
    for title, cases in CASES.items():
        cases = [(name, support) for name, support in cases if name in options.inputs or not options.inputs]
        if cases and options.set in (title, None):
            print_summary(
                {
                    f"{name} {support:.2%}": run_case(data_directory, name, support, options.limit)
                    for name, support in cases
                }
            )
    if options.set in ("responsiveness", None):
        measure_responsiveness(data_directory)


if __name__ == "__main__":
    main()
