"""Runs one scenario, and prints its features, files, questions and differing receipts.

python -m tests.simulator SEED [--keep DIR]
"""

import argparse
import sys
import tempfile
from pathlib import Path

from tests.simulator.exports import CATEGORIES, Export
from tests.simulator.scenario import describe_receipt, generate_scenario, run_scenario


def describe_export(export: Export) -> str:
    start, end = export.time_range
    labels = [
        f"{len(export.rows)} rows",
        " + ".join(till.name for till in export.tills),
        f"{start:%m-%d %H:%M} to {end:%m-%d %H:%M}",
        f"exported {export.period.exported_at:%m-%d %H:%M}",
    ]
    if export.categories != CATEGORIES:
        labels.append(f"only {' + '.join(sorted(export.categories))}")
    if export.is_cut:
        labels.append("cut")
    if export.is_resaved:
        labels.append(f"resaved {export.saved_at:%m-%d %H:%M}")
    return f"{export.name}: {', '.join(labels)}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.simulator")
    parser.add_argument("seed", type=int)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="write the exports and the shop file into DIR")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        result = run_scenario(arguments.seed, arguments.keep or Path(temporary_directory))
    scenario = generate_scenario(arguments.seed)
    print("Features:", " ".join(sorted(result.features)))
    for import_number, batch in enumerate(scenario.batches, 1):
        for export in batch:
            print(f"Import {import_number}: {describe_export(export)}")
    for question in result.questions:
        print(f"Question {question.topic}: {question.text} -> {question.answer}")
    for rule in sorted(result.applied_rules):
        print(f"Expected by rule: {rule}")
    for receipt, situation in scenario.ambiguities.items():
        print(f"Indistinguishable, {situation}: {receipt.opened_at} ({describe_receipt(receipt)})")
    print(*result.differences, f"Outcome: {result.outcome}", sep="\n")
    return result.outcome.is_failure


if __name__ == "__main__":
    sys.exit(main())
