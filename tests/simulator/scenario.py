"""Generating one scenario from a seed, importing its files, and comparing the shop with the ledger."""

import traceback
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from random import Random

from posbasket import Shop
from posbasket.core.errors import PosbasketError
from tests.simulator.ambiguities import GROUPING_SITUATIONS, find_ambiguities
from tests.simulator.csv_writer import FileFormat, draw_file_format, write_export
from tests.simulator.expectation import ExpectedReceipt, build_expected_receipts, list_applied_rules, replay_exports
from tests.simulator.exports import Export, build_exports, plan_periods
from tests.simulator.features import Features, draw_features
from tests.simulator.importing import AnsweredQuestion, TruthfulOwner
from tests.simulator.ledger import NEVER, PRODUCTS, Ledger, Receipt, apply_changes, generate_ledger

ORIGINAL_NAMES = {product.new_name: product.name for product in PRODUCTS}
LINE_OMITTING_FEATURES = frozenset({"cut-adjoining", "cut-overlapping", "category-filter", "edits", "voids-deleted"})


class Outcome(StrEnum):
    EXACT = "exact"
    NEEDED_QUESTION = "needed a question"  # exact, given the answers
    INDISTINGUISHABLE = "indistinguishable"  # has ambiguous receipts, and all other baskets are exact
    REFUSED = "refused"  # or raised an unexpected exception
    SILENTLY_WRONG = "silently wrong"

    @property
    def is_failure(self) -> bool:
        return self in (Outcome.REFUSED, Outcome.SILENTLY_WRONG)


@dataclass(frozen=True)
class Scenario:
    ledger: Ledger
    file_format: FileFormat
    batches: list[list[Export]]  # the files of each import call
    expected_receipts: list[ExpectedReceipt]
    applied_rules: frozenset[str]
    ambiguities: dict[Receipt, str]


@dataclass(frozen=True)
class ScenarioResult:
    seed: int
    outcome: Outcome
    features: Features
    questions: list[AnsweredQuestion]
    applied_rules: frozenset[str]  # the names from `expectation`
    situations: frozenset[str]  # the names from `ambiguities`
    differences: list[str]  # or the error message of a refusal


def generate_scenario(seed: int) -> Scenario:
    rng = Random(seed)
    features = draw_features(rng)
    ledger = generate_ledger(rng, features)
    periods = plan_periods(rng, ledger)
    apply_changes(rng, ledger, [period.exported_at for period in periods])
    exports = build_exports(rng, ledger, periods)
    if "shuffled-imports" in features:
        rng.shuffle(exports)
    batches = [[exports[0]]]
    for export in exports[1:]:
        if "imported-singly" in features or ("imported-in-batches" in features and rng.random() < 0.5):
            batches.append([])
        batches[-1].append(export)
    shown = replay_exports(exports)
    expected_receipts = build_expected_receipts(ledger, exports, shown)
    applied_rules = list_applied_rules(exports, shown, expected_receipts)
    ambiguities = find_ambiguities(ledger, exports, shown)
    return Scenario(ledger, draw_file_format(rng, ledger), batches, expected_receipts, applied_rules, ambiguities)


def run_scenario(seed: int, directory: Path) -> ScenarioResult:
    """Write the files of `seed` and a new shop file into `directory`, and classify the result of importing them."""
    scenario = generate_scenario(seed)
    exports = [export for batch in scenario.batches for export in batch]
    directory.mkdir(parents=True, exist_ok=True)
    for export in exports:
        write_export(directory, scenario.ledger, export, scenario.file_format)
    owner = TruthfulOwner(scenario.ledger, exports, scenario.file_format)
    shop_path = directory / "shop.posbasket"
    shop_path.unlink(missing_ok=True)
    with Shop.open(shop_path) as shop:
        try:
            for batch in scenario.batches:
                owner.import_files(shop, [directory / export.name for export in batch])
        except Exception as error:
            outcome = Outcome.REFUSED
            differences = [str(error) if isinstance(error, PosbasketError) else traceback.format_exc()]
        else:
            if differences := compare_shop(shop, scenario):
                outcome = Outcome.SILENTLY_WRONG
            elif scenario.ambiguities:
                outcome = Outcome.INDISTINGUISHABLE
            else:
                outcome = Outcome.NEEDED_QUESTION if owner.questions else Outcome.EXACT
    situations = frozenset(scenario.ambiguities.values())
    return ScenarioResult(
        seed, outcome, scenario.ledger.features, owner.questions, scenario.applied_rules, situations, differences
    )


def compare_shop(shop: Shop, scenario: Scenario) -> list[str]:
    """Describe each difference in net sales and in the multiset of baskets.

    Ambiguous receipts may give any baskets of their products at their times, and may move the net sales by their value.
    """
    ledger = scenario.ledger
    certain_receipts, ambiguous_lines = [], []
    for receipt in scenario.expected_receipts:
        if any(source in scenario.ambiguities for source in receipt.sources):
            ambiguous_lines += [line for source in receipt.sources for line in source.lines]
        elif receipt.products:
            certain_receipts.append(receipt)
    baskets = [
        (str(basket.time)[:16].replace("T", " "), _normalize_products(basket.products), basket.receipt)
        for basket in shop.list_baskets()
    ]
    expected_counts = Counter(receipt.products for receipt in certain_receipts)
    actual_counts = Counter(products for _minute, products, _number in baskets)
    missing_counts, surplus_counts = expected_counts - actual_counts, actual_counts - expected_counts
    ambiguous_minutes = {f"{line.sold_at:%Y-%m-%d %H:%M}" for line in ambiguous_lines}
    ambiguous_products = {line.product.name for line in ambiguous_lines}
    surplus_counts -= Counter(
        products
        for minute, products, _number in baskets
        if minute in ambiguous_minutes and {*products} <= ambiguous_products
    )

    # The times only select which of several equal baskets to report.
    expected_keys = [(f"{receipt.time:%Y-%m-%d %H:%M}", receipt.products) for receipt in certain_receipts]
    actual_keys = [(minute, products) for minute, products, _number in baskets]
    missing_keys, surplus_keys = (
        Counter(expected_keys) - Counter(actual_keys),
        Counter(actual_keys) - Counter(expected_keys),
    )
    differences = [
        f"{key[0]} missing: {', '.join(receipt.products)} ({'; '.join(map(describe_receipt, receipt.sources))})"
        for key, receipt in zip(expected_keys, certain_receipts, strict=True)
        if key in missing_keys and receipt.products in missing_counts
    ]
    differences += [
        f"{minute} surplus: {', '.join(products)} (number {number})"
        for minute, products, number in baskets
        if (minute, products) in surplus_keys and products in surplus_counts
    ]
    differences.sort()
    expected_cents = sum(receipt.net_cents for receipt in scenario.expected_receipts)
    actual_cents = (shop.get_status().net_sales or 0) * 100
    tolerance_cents = sum(abs(ledger.compute_amounts(line)[0]) for line in ambiguous_lines)
    if GROUPING_SITUATIONS.issuperset(scenario.ambiguities.values()) and not ledger.features & LINE_OMITTING_FEATURES:
        tolerance_cents = 0
    if abs(actual_cents - expected_cents) > tolerance_cents:
        differences.insert(0, f"net sales: {actual_cents / 100:.2f}, expected {expected_cents / 100:.2f}")
    return differences


def _normalize_products(names: list[str]) -> tuple[str, ...]:
    return tuple(sorted({ORIGINAL_NAMES.get(name, name) for name in names}))


def describe_receipt(receipt: Receipt) -> str:
    flags = {
        "tab": receipt.is_tab,
        "refund": receipt.is_refund,
        "edited": any(line.added_at > line.sold_at or line.removed_at != NEVER for line in receipt.lines),
        "voided": receipt.voided_at != NEVER,
    }
    labels = [
        f"number {receipt.number or None}",
        receipt.till.name,
        *(name for name, is_set in flags.items() if is_set),
    ]
    return ", ".join(labels)
