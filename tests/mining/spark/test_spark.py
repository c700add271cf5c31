"""Runs real Spark in local mode on 127.0.0.1. ../test_reference_results.py checks it against published results."""

import random
import sys
import threading
from importlib.util import find_spec

import pytest

from posbasket import Baskets, PosbasketError, frequent_itemsets
from posbasket.core.errors import Cancelled
from posbasket.core.progress import Progress
from posbasket.mining import Budget, OverBudget, RuleQuery, mine_rules
from tests.mining import naive

needs_spark = pytest.mark.skipif(not find_spec("pyspark"), reason="the extra posbasket[spark] is not installed")
PAIR_BASKETS = Baskets.from_lists([["tea", "scone"]] * 2)


def generate_basket_lists(basket_count):
    rng = random.Random(basket_count)
    labels = [0, 7, "7", "007", 4006381333931, "tea; jam", "茶", "flat white"]
    return [rng.choices(labels, k=rng.randint(0, 7)) for _ in range(basket_count)]


@needs_spark
@pytest.mark.parametrize(("min_count", "basket_count"), [(7, 100), (28, 100), (3, 3)])
def test_itemset_at_the_threshold_is_included_and_one_below_is_not(min_count, basket_count):
    """Given these supports directly, Spark would require one more basket: 0.07 × 100 is 7.000000000000001."""
    lists = [["a", "b", "c"]] * (min_count - 1) + [["a", "b"]] + [["c", "d"]] * (basket_count - min_count)
    actual = frequent_itemsets(Baskets.from_lists(lists), min_count / basket_count, algorithm="spark")
    assert naive.to_itemset_counts(actual) == naive.mine_itemsets(lists, min_count / basket_count)
    assert naive.to_itemset_counts(actual)[frozenset("ab")] == min_count


@needs_spark
def test_large_input_matches_the_naive_miner_in_canonical_order():
    lists = generate_basket_lists(9000)
    baskets = Baskets.from_lists(lists)
    actual = frequent_itemsets(baskets, 0.001, algorithm="spark")
    assert naive.to_itemset_counts(actual) == naive.mine_itemsets(lists, 0.001)
    assert list(actual) == list(frequent_itemsets(baskets, 0.001))


@needs_spark
@pytest.mark.parametrize(
    "settings",
    [{"min_support": 0.02, "max_size": 3, "kind": "closed", "containing": ["茶"]}, {"top": 25}, {"max_size": 2}],
    ids=["selected", "top", "automatic support"],
)
def test_query_options_give_the_same_rules_as_auto(settings):
    baskets = Baskets.from_lists(generate_basket_lists(80))
    expected = mine_rules(baskets, RuleQuery(**settings))
    actual = mine_rules(baskets, RuleQuery(**settings, algorithm="spark"))
    assert expected
    assert (list(actual), actual.threshold) == (list(expected), expected.threshold)


@needs_spark
@pytest.mark.parametrize("lists", [[], [["a"], ["b"]], [["a", "b"], ["a", "c"], ["b", "c"]]])
def test_no_pairs_give_an_empty_result_with_advice(lists):
    rules = mine_rules(Baskets.from_lists(lists), RuleQuery(0.5, algorithm="spark"))
    assert not rules
    assert rules.advice


@needs_spark
@pytest.mark.parametrize("lists", [[range(60)] * 5, [range(1100)]], ids=["5 of 60", "1 of 1100"])
def test_itemset_explosion_is_rejected_with_spark_specific_advice(lists):
    with pytest.raises(OverBudget, match="every size"):
        frequent_itemsets(Baskets.from_lists(lists), 0.5, max_size=2, algorithm="spark")


@needs_spark
def test_result_at_the_limit_is_complete_and_one_over_is_rejected():
    baskets = Baskets.from_lists([range(start, start + 4) for start in range(0, 40, 4)])
    assert len(frequent_itemsets(baskets, 0, algorithm="spark", budget=Budget(results=150))) == 150
    with pytest.raises(OverBudget, match="149"):
        frequent_itemsets(baskets, 0, algorithm="spark", budget=Budget(results=149))


@needs_spark
def test_cancelled_job_stops_and_the_next_job_uses_its_own_master():
    progress = Progress()
    threading.Timer(0.3, progress.cancel).start()
    with pytest.raises(Cancelled):
        frequent_itemsets(Baskets.from_lists([range(23)]), 1, algorithm="spark", progress=progress)
    assert len(frequent_itemsets(PAIR_BASKETS, 1, algorithm="spark", spark_master="local[1]")) == 3


@needs_spark
def test_unparsable_master_url_is_named_in_the_error():
    with pytest.raises(PosbasketError, match=r"Spark failed on local\[many\]: .*Could not parse Master URL"):
        frequent_itemsets(PAIR_BASKETS, 1, algorithm="spark", spark_master="local[many]")


def test_master_with_another_algorithm_is_rejected():
    with pytest.raises(PosbasketError, match=r"for the algorithm spark.*'local\[1\]'.* auto"):
        RuleQuery(spark_master="local[1]")


def test_missing_pyspark_error_has_installation_instructions(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    with pytest.raises(PosbasketError, match=r'pip install "posbasket\[spark\]"'):
        frequent_itemsets(PAIR_BASKETS, 1, algorithm="spark")


@needs_spark
@pytest.mark.parametrize("variable", ["PATH", "JAVA_HOME"])
def test_missing_java_error_has_installation_instructions(monkeypatch, tmp_path, variable):
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv(variable, str(tmp_path))
    with pytest.raises(PosbasketError, match="apt install default-jre-headless"):
        frequent_itemsets(PAIR_BASKETS, 1, algorithm="spark")
