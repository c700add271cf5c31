"""Compares every built-in algorithm with the brute-force oracle in naive.py."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from posbasket import Baskets, association_rules, frequent_itemsets
from posbasket.mining import ITEMSET_KINDS, RuleQuery, mine_rules
from tests.mining import naive

LABELS = st.sampled_from([0, 7, "7", "007", 4006381333931, "tea", "Tea", "茶"])
BASKET_LISTS = st.lists(st.lists(LABELS, max_size=8), min_size=1, max_size=25)
FRACTIONS = st.integers(0, 20).map(lambda twentieths: twentieths / 20)
SUPPORTS = st.sampled_from([0, 0.05, 0.1, 0.2, 0.25, 0.5, 1])
SIZES = st.none() | st.integers(1, 4)
KINDS = st.sampled_from(list(ITEMSET_KINDS))
RULE_FILTERS = st.fixed_dictionaries(
    {},
    optional={
        "min_confidence": FRACTIONS,
        "min_lift": st.sampled_from([1, 1.25, 2]),
        "max_consequent": SIZES,
        "drop_redundant": st.booleans(),
    },
)


def select_products(lists, product_count):
    return list(dict.fromkeys(label for basket in reversed(lists) for label in basket))[:product_count]


@pytest.mark.parametrize("algorithm", naive.BUILT_IN_ALGORITHMS)
@given(BASKET_LISTS, SUPPORTS, SIZES, KINDS, st.integers(0, 2))
def test_itemsets_match_the_naive_miner(algorithm, lists, support, max_size, kind, required_count):
    containing = select_products(lists, required_count)
    actual = frequent_itemsets(
        Baskets.from_lists(lists), support, max_size, algorithm, kind=kind, containing=containing
    )
    assert naive.to_itemset_counts(actual) == naive.mine_itemsets(lists, support, max_size, kind, containing)
    assert bool(actual.advice) == (len(actual) == 0)


@pytest.mark.parametrize("algorithm", naive.BUILT_IN_ALGORITHMS)
@given(BASKET_LISTS, SUPPORTS, SIZES, KINDS, st.integers(0, 2), RULE_FILTERS)
def test_rules_match_the_naive_miner(algorithm, lists, support, max_size, kind, required_count, filters):
    containing = select_products(lists, required_count)
    query = RuleQuery(support, max_size=max_size, algorithm=algorithm, kind=kind, containing=containing, **filters)
    actual = mine_rules(Baskets.from_lists(lists), query)
    itemsets = naive.mine_itemsets(lists, support, max_size, kind, containing)
    assert naive.to_rule_counts(actual) == naive.generate_rules(lists, itemsets, **filters)
    assert bool(actual.advice) == (len(actual) == 0)


@given(BASKET_LISTS, st.integers(1, 30), st.sampled_from([None, 0.2]), st.sampled_from(["all", "closed"]), RULE_FILTERS)
def test_top_returns_the_most_frequent_results(lists, top, support, kind, filters):
    baskets, itemsets = Baskets.from_lists(lists), naive.mine_itemsets(lists, support or 0, kind=kind)
    for actual, all_results in [
        (naive.to_itemset_counts(frequent_itemsets(baskets, support, kind=kind, top=top)), itemsets),
        (
            naive.to_rule_counts(mine_rules(baskets, RuleQuery(support, kind=kind, top=top, **filters))),
            naive.generate_rules(lists, itemsets, **filters),
        ),
    ]:
        assert actual.items() <= all_results.items()
        assert list(actual.values()) == sorted(all_results.values(), reverse=True)[:top]


@given(BASKET_LISTS, KINDS, RULE_FILTERS)
def test_automatic_support_reproduces_its_rules_when_passed_explicitly(lists, kind, filters):
    baskets = Baskets.from_lists(lists)
    automatic_rules = mine_rules(baskets, RuleQuery(kind=kind, **filters))
    assert list(automatic_rules) == list(
        mine_rules(baskets, RuleQuery(automatic_rules.min_support, kind=kind, **filters))
    )


@given(BASKET_LISTS)
def test_measures_match_their_definitions(lists):
    counts, basket_count = naive.count_subsets(lists), len(lists)
    for rule in association_rules(frequent_itemsets(Baskets.from_lists(lists), 0.1, max_size=3), 0):
        joint = counts[frozenset(rule.antecedent + rule.consequent)] / basket_count
        antecedent = counts[frozenset(rule.antecedent)] / basket_count
        consequent = counts[frozenset(rule.consequent)] / basket_count
        conviction = (1 - consequent) / (1 - joint / antecedent) if joint < antecedent else float("inf")
        expected = (
            joint,
            joint / antecedent,
            joint / antecedent / consequent,
            joint - antecedent * consequent,
            conviction,
        )
        assert (rule.support, rule.confidence, rule.lift, rule.leverage, rule.conviction) == pytest.approx(expected)


@pytest.fixture(scope="module", params=[(12, 0.01), (190, 0.00004), (400, 0.0001)], ids=["dense", "masks", "sparse"])
def large_dataset(request):
    """Baskets that exercise threading, multi-word bitsets, and both encodings of `auto`, dense and sparse."""
    product_count, support = request.param
    rng = random.Random(product_count)
    weights = [1 / (rank + 3) for rank in range(product_count)]
    lists = [rng.choices(range(product_count), weights, k=rng.randint(0, 6)) for _ in range(50_000)]
    return Baskets.from_lists(lists), support, naive.mine_itemsets(lists, support)


def test_large_dataset_matches_the_naive_miner_in_canonical_order(algorithm, large_dataset):
    baskets, support, expected = large_dataset
    actual = frequent_itemsets(baskets, support, algorithm=algorithm)
    assert naive.to_itemset_counts(actual) == expected
    assert list(actual) == list(frequent_itemsets(baskets, support))


@pytest.mark.parametrize("product_count", [63, 64, 65, 66, 129, 256, 257, 300])
def test_pairs_are_counted_at_word_boundaries_and_in_long_baskets(algorithm, product_count):
    rng = random.Random(product_count)
    sizes = [product_count, product_count - 1, product_count // 2, 0, 1, 2, 3] * 4
    lists = [rng.sample(range(product_count), size) for size in sizes]
    incidence = np.array([np.isin(range(product_count), basket) for basket in lists], int)
    pair_counts = np.triu(incidence.T @ incidence)
    actual = frequent_itemsets(Baskets.from_lists(lists), 10 / len(lists), 2, algorithm)
    expected = {frozenset(pair): pair_counts[tuple(pair)] for pair in np.argwhere(pair_counts >= 10).tolist()}
    assert naive.to_itemset_counts(actual) == expected


def test_dense_duplicate_baskets_are_counted_with_their_multiplicity():
    rng = random.Random(5)
    lists = [rng.sample(range(16), 13) for _ in range(6)]
    actual = frequent_itemsets(Baskets.from_lists(lists * 1500), 0.5)
    assert naive.to_itemset_counts(actual) == {
        items: 1500 * count for items, count in naive.mine_itemsets(lists, 0.5).items()
    }
