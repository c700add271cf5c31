"""How often the imported shop equals the ledger of a simulated till, given truthful answers to its questions.

python -m tests.benchmarks.bench_ledger [COUNT [START]]
"""

import argparse
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.benchmarks.harness import time_call
from tests.simulator.scenario import Outcome, ScenarioResult, run_scenario

PROCESS_COUNT = 2
MAX_LISTED_SEEDS = 60


def run_seed(seed: int) -> ScenarioResult:
    with tempfile.TemporaryDirectory() as directory:
        return run_scenario(seed, Path(directory))


def run_seeds(seeds: range) -> list[ScenarioResult]:
    with ProcessPoolExecutor(PROCESS_COUNT) as executor:
        return list(executor.map(run_seed, seeds, chunksize=10))


def print_counts(title: str, counts: Counter[str]) -> None:
    print(title)
    for name, count in counts.most_common():
        print(f"  {name:<24} {count:>6,}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.bench_ledger")
    parser.add_argument("count", type=int, nargs="?", default=5000, help="the number of scenarios")
    parser.add_argument("start", type=int, nargs="?", default=0, help="the first seed")
    arguments = parser.parse_args()
    seconds, results = time_call(run_seeds, range(arguments.start, arguments.start + arguments.count))
    print(f"{len(results):,} scenarios in {seconds:.0f} s (target: none silently wrong)")
    for outcome in Outcome:
        seeds = [result.seed for result in results if result.outcome == outcome]
        print(f"  {outcome:<24} {len(seeds):>6,} {len(seeds) / len(results):>7.1%}")
        if outcome.is_failure and seeds:
            print("    seeds:", *seeds[:MAX_LISTED_SEEDS], "…" * (len(seeds) > MAX_LISTED_SEEDS))
    print_counts(
        f"Scenarios with a question, of any outcome: {sum(bool(result.questions) for result in results):,}",
        Counter(topic for result in results for topic in {question.topic for question in result.questions}),
    )
    print_counts(
        "Scenarios in which two ledgers give the same files, of any outcome",
        Counter(situation for result in results for situation in result.situations),
    )
    print_counts(
        "Scenarios in which a stated rule replaces the ledger, of any outcome",
        Counter(rule for result in results for rule in result.applied_rules),
    )
    totals = Counter(feature for result in results for feature in result.features)
    failures = Counter(feature for result in results if result.outcome.is_failure for feature in result.features)
    if failures:
        print("Failure rate by feature")
        for feature in sorted(totals, key=lambda feature: (-failures[feature] / totals[feature], feature)):
            print(f"  {feature:<24} {failures[feature] / totals[feature]:>6.1%} of {totals[feature]:,}")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
