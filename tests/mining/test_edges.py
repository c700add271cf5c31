"""Edge cases: exact thresholds, empty results, unusual labels and invalid arguments."""

import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

from posbasket import Baskets, PosbasketError, association_rules, frequent_itemsets
from posbasket.mining import Budget, RuleQuery, mine_rules
from posbasket.mining.validation import compute_min_count, compute_min_support


def mine_rules_from_lists(lists, *thresholds, **settings):
    return mine_rules(Baskets.from_lists(lists), RuleQuery(*thresholds, **settings))


@pytest.mark.parametrize("support", [0.07, Decimal("0.07"), Fraction(7, 100), np.float64(0.07), np.float32(0.07)])
def test_7_of_100_baskets_reach_7_percent(algorithm, support):
    assert len(mine_rules_from_lists([["a", "b"]] * 7 + [["c"]] * 93, support, algorithm=algorithm)) == 2
    assert len(mine_rules_from_lists([["a", "b"]] * 6 + [["c"]] * 94, support, algorithm=algorithm)) == 0


def test_4_of_5_reach_80_percent_confidence(algorithm):
    rules = mine_rules_from_lists([["a", "b"]] * 4 + [["a"]], 0.1, 0.8, 1, algorithm=algorithm)
    assert {(rule.antecedent, rule.confidence, rule.lift) for rule in rules} == {(("a",), 0.8, 1), (("b",), 1, 1)}


def test_min_count_round_trips_through_its_fraction_and_its_reported_support():
    for basket_count in [*range(1, 130), 9835]:
        for count in range(1, basket_count + 1):
            assert (
                compute_min_count(count / basket_count, basket_count)
                == count
                == compute_min_count(compute_min_support(count, basket_count), basket_count)
            )


@pytest.mark.parametrize(
    ("lists", "settings", "expected_advice"),
    [
        ([], {}, "no baskets"),
        ([], {"containing": ["tea"], "top": 3}, "no baskets"),
        ([[], []], {"min_support": 0}, "no baskets"),
        ([["a"], ["b"], ["a", "a"]], {}, "more than one product"),
        ([["a", "b"], ["c"], ["d"]], {"min_support": 0.5}, "lower the minimum support"),
        ([["a", "b"], ["a"], ["b"]], {"min_support": 0.1, "min_confidence": 0.9}, "lower the minimum confidence"),
        ([["a", "b"]] * 3, {"min_lift": 2}, "lower the minimum lift"),
        ([["a", "b"]] * 3, {"max_size": 1}, "Raise the maximum size"),
        ([["a", "b"], ["a", "b"], ["c"]], {"containing": ["c"]}, "must be contained"),
    ],
)
def test_empty_result_has_advice_on_which_setting_to_change(algorithm, lists, settings, expected_advice):
    rules = mine_rules_from_lists(lists, algorithm=algorithm, **settings)
    assert expected_advice in rules.advice
    assert list(rules) == list(rules.matching(["a"])) == []
    assert len(rules.order("antecedent")) == len(rules.mentioning("a")) == len(rules.measure("conviction")) == 0


def test_similar_labels_stay_distinct_and_duplicates_count_once(algorithm):
    baskets = Baskets.from_lists([[0, 7, "007", 4006381333931, 7], ["7", 7]])
    itemsets = frequent_itemsets(baskets, 0.5, algorithm=algorithm)
    assert itemsets[-1].items == (0, 7, 4006381333931, "007")
    assert {itemset.items: itemset.count for itemset in itemsets[:5]} == {
        (7,): 2,
        (0,): 1,
        ("007",): 1,
        ("7",): 1,
        (4006381333931,): 1,
    }


def test_containing_ignores_case_and_rejects_an_unknown_product():
    assert len(mine_rules_from_lists([["Flat White", 7]] * 2, containing=["flat white", "7"])) == 2
    with pytest.raises(PosbasketError, match="no product “Mocha”"):
        mine_rules_from_lists([["Flat White", 7]], containing=["Mocha"])


def test_containing_mines_a_rare_product_at_a_support_otherwise_over_budget():
    rules = mine_rules_from_lists([range(60)] * 5 + [["saffron", 1]] * 2, 0.01, containing=["saffron"])
    assert {(rule.antecedent, rule.confidence) for rule in rules} == {(("saffron",), 1), ((1,), 2 / 7)}


@pytest.mark.parametrize(
    ("settings", "expected_message"),
    [
        ({"min_support": 5}, "minimum support must be a share"),
        ({"min_support": -0.1}, "minimum support"),
        ({"min_support": math.nan}, "minimum support"),
        ({"min_support": "0.1"}, "minimum support"),
        ({"min_confidence": 50}, "minimum confidence"),
        ({"min_lift": math.inf}, "minimum lift"),
        ({"max_size": 0}, "maximum size"),
        ({"max_size": 2.5}, "maximum size"),
        ({"top": True}, "top results"),
        ({"algorithm": "magic"}, "auto, apriori"),
        ({"kind": "open"}, "all, closed, maximal"),
        ({"containing": "tea"}, "as a list"),
    ],
)
def test_invalid_setting_is_rejected_by_name(settings, expected_message):
    with pytest.raises(PosbasketError, match=expected_message):
        RuleQuery(**settings)


def test_budget_above_the_maximum_is_rejected_with_its_value():
    with pytest.raises(PosbasketError, match="result limit can be at most 2,000,000,000, not 2,000,000,001"):
        Budget(results=2_000_000_001)


def test_huge_settings_mean_no_limit():
    huge = 10**30
    assert (
        len(
            mine_rules_from_lists(
                [[1, 2, 3]], max_size=huge, max_consequent=huge, top=huge, budget=Budget(megabytes=huge)
            )
        )
        == 12
    )


def test_plain_lists_are_rejected_with_the_function_to_use():
    with pytest.raises(PosbasketError, match="from_lists"):
        frequent_itemsets([["tea"]], 0.5)
    with pytest.raises(PosbasketError, match="frequent_itemsets"):
        association_rules([("tea",)])


@pytest.mark.parametrize(
    ("offsets", "items"),
    [
        ([], []),
        ([1, 2], [0, 1]),
        ([0, 3], [0, 1]),
        ([0, 9, 2], [0, 1]),
        ([0, -1, 2], [0, 1]),
        ([0, 2], [0, 2]),
        ([0, 2], [0, -1]),
        ([0, 2], [0, 2**32 + 1]),
        ([0, 2], [0.0, 1.0]),
        ([[0, 2]], [0, 1]),
        ([0, 3], [0, 1, 0]),
    ],
)
def test_malformed_baskets_are_rejected_before_mining(offsets, items):
    with pytest.raises(PosbasketError, match="malformed"):
        frequent_itemsets(Baskets(np.array(offsets), np.array(items), ["a", "b"]), 0.1)


@pytest.mark.parametrize("max_size", [1, None])
@pytest.mark.parametrize("preceding_count", [0, 2046, 2047])
def test_duplicate_item_in_arrays_is_rejected_at_any_offset(algorithm, max_size, preceding_count):
    baskets = Baskets(
        np.array([*range(preceding_count + 1), preceding_count + 3]),
        np.array([1] * preceding_count + [0, 1, 0]),
        ["a", "b"],
    )
    with pytest.raises(PosbasketError, match="twice"):
        frequent_itemsets(baskets, 0, max_size, algorithm)


def test_valid_arrays_of_another_dtype_or_layout_are_accepted():
    items = np.array([0, 9, 1, 9, 1, 9], np.int32)[::2]
    offsets = np.frombuffer(bytes([0, 2, 3]), np.uint8)
    assert len(frequent_itemsets(Baskets(offsets, items, ["a", "b"]), 0.1)) == 3
    read_only_baskets = Baskets(np.frombuffer(offsets.astype(np.int64).tobytes(), np.int64), items.copy(), ["a", "b"])
    assert len(frequent_itemsets(read_only_baskets, 0.1)) == 3
