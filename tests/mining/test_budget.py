"""Result limits, memory limits and cancellation, on inputs with a combinatorial explosion of itemsets."""

import threading
import tracemalloc

import numpy as np
import pytest

from posbasket import Baskets, association_rules, frequent_itemsets
from posbasket.core.errors import Cancelled
from posbasket.core.progress import Progress
from posbasket.mining import Budget, OverBudget, RuleQuery, mine_rules

SMALL_BUDGET = Budget(results=100_000)


@pytest.mark.parametrize("lists", [[range(60)] * 5, [range(1100)]], ids=["5 of 60", "1 of 1100"])
@pytest.mark.parametrize("support", [0.5, None])
def test_itemset_explosion_raises_over_budget_and_names_the_setting(algorithm, lists, support):
    with pytest.raises(OverBudget, match=r"100,000 .* lower the maximum size"):
        mine_rules(Baskets.from_lists(lists), RuleQuery(support, algorithm=algorithm, budget=SMALL_BUDGET))


def test_default_budget_stops_an_explosion_and_lower_max_size_avoids_it():
    baskets = Baskets.from_lists([range(60)] * 5)
    with pytest.raises(OverBudget):
        frequent_itemsets(baskets, 0.5)
    assert len(mine_rules(baskets, RuleQuery(0.5, max_size=2))) == 60 * 59


def test_result_at_the_limit_is_complete_and_one_over_is_rejected(algorithm):
    baskets = Baskets.from_lists([range(8)])
    itemsets = frequent_itemsets(baskets, 1, algorithm=algorithm, budget=Budget(results=255))
    assert len(itemsets) == 255
    with pytest.raises(OverBudget):
        frequent_itemsets(baskets, 1, algorithm=algorithm, budget=Budget(results=254))
    assert len(association_rules(itemsets, budget=Budget(results=6050))) == 3**8 - 2**9 + 1 == 6050
    with pytest.raises(OverBudget, match="minimum confidence"):
        association_rules(itemsets, budget=Budget(results=6049))


def test_memory_limit_raises_over_budget_with_its_value(algorithm):
    with pytest.raises(OverBudget, match="memory limit of 2 MB"):
        frequent_itemsets(Baskets.from_lists([range(19)]), 1, algorithm=algorithm, budget=Budget(megabytes=2))


def test_automatic_support_avoids_an_itemset_explosion():
    rules = mine_rules(Baskets.from_lists([range(60)] * 5 + [["tea", "scone"]] * 6), RuleQuery())
    assert (len(rules), rules.threshold.count, rules.min_support) == (2, 6, 0.5)


def test_top_rules_over_budget_are_rejected_not_truncated():
    baskets = Baskets.from_lists([range(60)] * 5 + [["tea", "scone"]] * 6)
    assert len(mine_rules(baskets, RuleQuery(top=2))) == 2
    with pytest.raises(OverBudget):
        mine_rules(baskets, RuleQuery(top=3))


def test_memory_is_not_quadratic_in_products_or_baskets(algorithm):
    product_count = 50_000
    items = np.arange(product_count, dtype=np.int32).reshape(-1, 1) + np.arange(3, dtype=np.int32)
    baskets = Baskets(np.arange(product_count + 1) * 3, items.ravel() % product_count, range(product_count))
    tracemalloc.start()
    try:
        itemsets = frequent_itemsets(baskets, 0, algorithm=algorithm)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(itemsets) == 4 * product_count
    assert peak_bytes < product_count * product_count / 8 / 5  # a fifth of a bit per pair of products


def test_a_running_kernel_stops_when_cancelled_from_another_thread(algorithm):
    """Without cancellation, this job would run until it reached the memory limit."""
    items = np.tile(np.arange(300, dtype=np.int32), 2000)
    baskets = Baskets(np.arange(2001) * 300, items, range(300))
    progress = Progress()
    threading.Timer(0.05, progress.cancel).start()
    with pytest.raises(Cancelled):
        frequent_itemsets(baskets, 0.5, 6, algorithm, budget=Budget(2_000_000_000), progress=progress)


def test_each_stage_is_reported_on_the_calling_thread_and_can_be_cancelled():
    reports = []

    def record_report(stage, _fraction):
        reports.append((stage, threading.current_thread()))
        if stage == "Making rules":
            progress.cancel()

    progress = Progress(record_report)
    with pytest.raises(Cancelled):
        mine_rules(Baskets.from_lists([range(5)] * 50_000), RuleQuery(0.5), progress)
    assert set(reports) == {
        (stage, threading.current_thread()) for stage in ["Finding what sells together", "Making rules"]
    }
