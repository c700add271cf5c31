"""The oracle is deterministic, detects differences, and excuses few receipts."""

from dataclasses import replace

from posbasket import Shop
from tests.simulator.scenario import Outcome, compare_shop, generate_scenario, run_scenario

PLAIN_FEATURES = {"single-export", "unique-numbers"}
COMPLICATING_FEATURES = {"cut-adjoining", "cut-overlapping", "category-filter", "resaved", "tax-added", "tax-included"}


def find_plain_seed():
    features_by_seed = ((seed, generate_scenario(seed).ledger.features) for seed in range(1000))
    return next(
        seed
        for seed, features in features_by_seed
        if features >= PLAIN_FEATURES and not features & COMPLICATING_FEATURES
    )


def test_one_seed_gives_the_same_files(tmp_path):
    directories = [tmp_path / "first", tmp_path / "second"]
    for directory in directories:
        run_scenario(7, directory)
    first, second = (
        {path.name: (path.read_bytes(), path.stat().st_mtime) for path in directory.glob("*.csv")}
        for directory in directories
    )
    assert first
    assert first == second


def test_comparison_detects_one_cent_and_one_basket(tmp_path):
    seed = find_plain_seed()
    assert run_scenario(seed, tmp_path).outcome in (Outcome.EXACT, Outcome.NEEDED_QUESTION)
    scenario = generate_scenario(seed)
    receipt, *other_receipts = scenario.expected_receipts
    with Shop.open(tmp_path / "shop.posbasket") as shop:
        for changed in (replace(receipt, net_cents=receipt.net_cents + 1), replace(receipt, products=("Unsold",))):
            assert compare_shop(shop, replace(scenario, expected_receipts=[changed, *other_receipts]))


def test_few_receipts_are_indistinguishable():
    scenarios = [generate_scenario(seed) for seed in range(150)]
    ambiguous_count = sum(len(scenario.ambiguities) for scenario in scenarios)
    assert ambiguous_count < 0.01 * sum(len(scenario.ledger.receipts) for scenario in scenarios)
