"""Compares results on real datasets with published figures and with those of other miners."""

import csv
import gzip
import os
from functools import cache

import pytest

from posbasket import Baskets, association_rules, frequent_itemsets
from posbasket.mining import ALGORITHMS, Budget, RuleQuery, mine_rules
from tests.mining.real_baskets import BENCHMARK_CASES, read_dataset

SLOW_IN_SPARK = {"online-retail", "instacart", "retail", "T10I4D100K"}


@pytest.fixture(params=list(ALGORITHMS))
def algorithm(request):
    """Overrides the fixture of conftest.py to include Spark."""
    if request.param == "spark":
        pytest.importorskip("pyspark")
    return request.param


@cache
def load_baskets(data, name):
    return Baskets.from_lists(read_dataset(data, name))


def summarize_rule(rule):
    return rule.antecedent, rule.consequent, rule.count, round(rule.lift, 3)


def test_textbook_example_has_the_published_itemsets(algorithm):
    itemsets = frequent_itemsets(Baskets.from_lists([[1, 3, 4], [2, 3, 5], [1, 2, 3, 5], [2, 5]]), 0.5, None, algorithm)
    assert (len(itemsets), itemsets[-1].items, itemsets[-1].count) == (9, (2, 3, 5), 2)


def test_coffee_shop_paper_has_the_published_rules(algorithm, data):
    baskets = load_baskets(data, "paper")
    rules = mine_rules(baskets, RuleQuery(0.2, 0.5, algorithm=algorithm))
    assert len(rules) == 16
    assert (7, 0.7778) in [(rule.count, round(rule.confidence, 4)) for rule in rules if rule.antecedent == (1,)]
    assert len(mine_rules(baskets, RuleQuery(0.15, 0.5, algorithm=algorithm))) == 49


def test_online_retail_has_the_reference_rules(algorithm, data):
    baskets = load_baskets(data, "online-retail")
    rules = mine_rules(baskets, RuleQuery(0.03, 0.5, algorithm=algorithm))
    assert len(baskets) == 25_900
    assert sorted(map(summarize_rule, rules)) == [
        (("22386",), ("85099B",), 833, 8.209),
        (("22697",), ("22699",), 784, 17.152),
        (("22699",), ("22697",), 784, 17.152),
    ]
    assert round(rules[2].confidence, 4) == 0.6767


def test_instacart_has_the_reference_rules(algorithm, data):
    with gzip.open(data / "instacart/products.csv.gz", "rt", encoding="utf-8") as file:
        product_names = {row[0]: row[1] for row in csv.reader(file)}
    rules = mine_rules(load_baskets(data, "instacart"), RuleQuery(0.005, 0.1, algorithm=algorithm, max_consequent=1))
    top_rules = [
        ({product_names[str(item)] for item in antecedent + consequent}, count, lift)
        for antecedent, consequent, count, lift in map(summarize_rule, rules[:4])
    ]
    assert len(rules) == 139
    assert top_rules[:2] == 2 * [({"Organic Garlic", "Organic Yellow Onion"}, 850, 6.252)]
    assert top_rules[2:] == 2 * [({"Organic Cilantro", "Limes"}, 1007, 6.211)]


def test_groceries_has_the_reference_rule_count(algorithm, data):
    itemsets = frequent_itemsets(load_baskets(data, "groceries"), 0.006, algorithm=algorithm)
    assert len(association_rules(itemsets, 0.25, max_consequent=1)) == 463


@pytest.mark.parametrize(("name", "support", "expected_count"), BENCHMARK_CASES)
def test_benchmark_cases_have_the_reference_itemset_counts(algorithm, data, name, support, expected_count):
    is_slow = algorithm == "spark" and name in SLOW_IN_SPARK
    if is_slow and not os.environ.get("POSBASKET_SLOW"):
        pytest.skip("slow in Spark; set POSBASKET_SLOW=1")
    baskets = load_baskets(data, name)
    # With the default memory limit, the JVM runs out of memory on Instacart at 0.02%.
    budget = Budget(megabytes=6144) if is_slow else Budget()
    itemsets = frequent_itemsets(baskets, support, algorithm=algorithm, budget=budget)
    assert len(itemsets) == expected_count
    assert (itemsets.counts == frequent_itemsets(baskets, support).counts).all()


@pytest.mark.parametrize("name", ["bread-basket", "groceries", "online-retail", "chess"])
def test_automatic_support_yields_500_to_1000_rules(data, name):
    rules = mine_rules(load_baskets(data, name), RuleQuery())
    assert 500 <= len(rules) <= 1000
    assert rules.threshold.is_automatic
