"""Sorting, filtering and indexing of `Rules`."""

import math
import random

import pytest

from posbasket import Baskets, PosbasketError, frequent_itemsets
from posbasket.mining import MEASURES, RULE_COLUMNS, RuleQuery, mine_rules

PRODUCTS = ["Tea", "tea cake", "Scone", "jam", "Éclair", "Straße", "Latte", "apple"]


@pytest.fixture(scope="module")
def baskets():
    rng = random.Random(1)
    return Baskets.from_lists(rng.sample(PRODUCTS, rng.randint(1, 5)) for _ in range(60))


@pytest.fixture(scope="module")
def rules(baskets):
    return mine_rules(baskets, RuleQuery(0.02))


def test_rules_are_sorted_by_descending_lift_identically_for_each_algorithm(algorithm, baskets, rules):
    assert list(mine_rules(baskets, RuleQuery(0.02, algorithm=algorithm))) == sorted(rules, key=lambda rule: -rule.lift)


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("column", RULE_COLUMNS)
def test_order_is_a_stable_sort_on_every_column(rules, column, descending):
    def get_sort_key(rule):
        value = getattr(rule, column)
        return value if column in MEASURES else [name.casefold() for name in value]

    assert list(rules.take(rules.order(column, descending))) == sorted(rules, key=get_sort_key, reverse=descending)


def test_rule_with_confidence_1_has_infinite_conviction_and_sorts_first(rules):
    first_rule = rules[rules.order("conviction", descending=True)[0]]
    assert (first_rule.confidence, first_rule.conviction) == (1, math.inf)


@pytest.mark.parametrize("text", ["TEA", "strasse", "écl", "", "nothing"])
def test_mentioning_finds_text_in_any_product(rules, text):
    expected = [
        rule for rule in rules if any(text.casefold() in name.casefold() for name in rule.antecedent + rule.consequent)
    ]
    assert list(rules.take(rules.mentioning(text))) == expected


@pytest.mark.parametrize("by", ["confidence", "lift"])
def test_matching_returns_the_rules_that_apply_to_a_cart(rules, by):
    cart = {"Tea", "jam", "Latte"}
    matches = [rule for rule in rules if cart.issuperset(rule.antecedent) and cart.isdisjoint(rule.consequent)]
    assert matches
    assert list(rules.matching(["Tea", "JAM", "Latte", "unknown"], by)) == sorted(
        matches, key=lambda rule: -getattr(rule, by)
    )
    assert len(rules.matching([])) == 0


def test_results_behave_as_sequences(baskets, rules):
    for results in [rules, frequent_itemsets(baskets, 0.02)]:
        rows = list(results)
        assert (results[0], results[-1], list(results[9:2:-3])) == (rows[0], rows[-1], rows[9:2:-3])
        assert (list(results.take([2, 0])), list(results.take([]))) == ([rows[2], rows[0]], [])
        with pytest.raises(IndexError):
            results[len(rows)]


def test_unknown_column_is_rejected(rules):
    with pytest.raises(PosbasketError, match="antecedent, consequent, count"):
        rules.order("price")
