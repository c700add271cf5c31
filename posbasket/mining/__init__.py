"""Frequent itemset and association rule mining.

itemset_miner.py counts and encodes the items (algorithms/encoding.py), runs an algorithm (algorithms/registry.py) and
filters the itemsets. rule_generation.py derives rules from itemsets. support_search.py repeats both steps when it has
to choose the minimum support. api.py has the public entry points.
"""

from posbasket.mining.algorithms.registry import ALGORITHMS
from posbasket.mining.api import association_rules, frequent_itemsets, mine_rules
from posbasket.mining.budget import Budget, OverBudget
from posbasket.mining.query import ITEMSET_KINDS, RuleQuery
from posbasket.mining.results.itemsets import Itemset, Itemsets
from posbasket.mining.results.rules import MEASURES, RULE_COLUMNS, Rule, Rules

__all__ = [
    "ALGORITHMS",
    "ITEMSET_KINDS",
    "MEASURES",
    "RULE_COLUMNS",
    "Budget",
    "Itemset",
    "Itemsets",
    "OverBudget",
    "Rule",
    "RuleQuery",
    "Rules",
    "association_rules",
    "frequent_itemsets",
    "mine_rules",
]
