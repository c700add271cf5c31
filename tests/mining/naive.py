"""A brute-force miner, used as the test oracle. It enumerates all subsets and compares exact fractions."""

from collections import Counter
from fractions import Fraction
from itertools import combinations

from posbasket.mining import ALGORITHMS

BUILT_IN_ALGORITHMS = [name for name in ALGORITHMS if name != "spark"]  # a Spark call takes a second: see spark/


def list_subsets(items):
    """Return the non-empty subsets of `items` in ascending order of size, so the last is `items` itself."""
    return [frozenset(subset) for size in range(1, len(items) + 1) for subset in combinations(items, size)]


def count_subsets(lists):
    return Counter(subset for basket in lists for subset in list_subsets(set(basket)))


def mine_itemsets(lists, min_support, max_size=None, kind="all", containing=()):
    """Return {itemset: support count} for the baskets `lists`. The other parameters match `frequent_itemsets`."""
    threshold = Fraction(str(min_support))
    counts = {items: count for items, count in count_subsets(lists).items() if Fraction(count, len(lists)) >= threshold}

    def is_subsumed(items):
        return any(items < other and (kind == "maximal" or counts[other] == counts[items]) for other in counts)

    return {
        items: count
        for items, count in counts.items()
        if len(items) <= (max_size or len(items))
        and items >= set(containing)
        and (kind == "all" or not is_subsumed(items))
    }


def generate_rules(lists, itemsets, min_confidence=0, min_lift=0, max_consequent=None, drop_redundant=False):
    """Return {(antecedent, consequent): support count} for `itemsets`. The filters match `association_rules`."""
    counts = count_subsets(lists)

    def compute_confidence(antecedent, consequent):
        return Fraction(counts[antecedent | consequent], counts[antecedent])

    def is_accepted(antecedent, consequent):
        confidence = compute_confidence(antecedent, consequent)
        subset_confidences = (compute_confidence(subset, consequent) for subset in list_subsets(antecedent)[:-1])
        return (
            confidence >= Fraction(str(min_confidence))
            and confidence * len(lists) / counts[consequent] >= Fraction(str(min_lift))
            and len(consequent) <= (max_consequent or len(consequent))
            and not (drop_redundant and any(other >= confidence for other in subset_confidences))
        )

    splits = ((antecedent, items - antecedent) for items in itemsets for antecedent in list_subsets(items)[:-1])
    return {
        (antecedent, consequent): counts[antecedent | consequent]
        for antecedent, consequent in splits
        if is_accepted(antecedent, consequent)
    }


def to_itemset_counts(itemsets):
    """Convert `Itemsets` to the format of `mine_itemsets`, asserting that there are no duplicates."""
    counts = {frozenset(itemset.items): itemset.count for itemset in itemsets}
    assert len(counts) == len(itemsets)
    return counts


def to_rule_counts(rules):
    """Convert `Rules` to the format of `generate_rules`, asserting that there are no duplicates."""
    counts = {(frozenset(rule.antecedent), frozenset(rule.consequent)): rule.count for rule in rules}
    assert len(counts) == len(rules)
    return counts
