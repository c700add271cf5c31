"""The public mining functions. The manual's rules.md describes each parameter."""

from collections.abc import Sequence
from dataclasses import replace

from posbasket.core.baskets import Baskets, Label
from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.progress import Progress
from posbasket.mining.budget import DEFAULT_BUDGET, Budget
from posbasket.mining.itemset_miner import ItemsetMiner
from posbasket.mining.job import run_cancellable
from posbasket.mining.query import RuleQuery
from posbasket.mining.results.itemsets import Itemsets
from posbasket.mining.results.rules import Rules
from posbasket.mining.rule_generation import generate_rules
from posbasket.mining.support_search import run_query


def frequent_itemsets(
    baskets: Baskets,
    min_support: float | None = None,
    max_size: int | None = None,
    algorithm: str = "auto",
    *,
    kind: str = "all",
    top: int | None = None,
    containing: Sequence[Label] = (),
    budget: Budget = DEFAULT_BUDGET,
    spark_master: str | None = None,
    progress: Progress | None = None,
) -> Itemsets:
    """Return the itemsets of at most `max_size` products whose support in `baskets` is at least `min_support`.

    `min_support` is a fraction, and None chooses it. `algorithm` is a key of ALGORITHMS, and `kind` is "all",
    "closed" or "maximal". `top` limits the result to that many of the most frequent itemsets, and `containing` to those
    that contain all the listed products.

    Raises `OverBudget` instead of returning a partial result, `PosbasketError` for an invalid argument, and `Cancelled`
    if `progress` is cancelled.
    """
    query = RuleQuery(
        min_support,
        max_size=max_size,
        algorithm=algorithm,
        kind=kind,
        top=top,
        containing=containing,
        budget=budget,
        spark_master=spark_master,
    )
    miner = ItemsetMiner(baskets, query, progress or Progress())
    return run_query(miner, miner.mine_itemsets)


def association_rules(
    itemsets: Itemsets,
    min_confidence: float = 0.5,
    min_lift: float = 0,
    *,
    max_consequent: int | None = None,
    drop_redundant: bool = False,
    budget: Budget | None = None,
    progress: Progress | None = None,
) -> Rules:
    """Return every rule from `itemsets` that reaches `min_confidence` and `min_lift`, in the order of the itemsets.

    `max_consequent` limits the number of products in the consequent. `drop_redundant` omits a rule if one with a subset
    of its antecedent, and the same consequent, is at least as confident. `budget` defaults to that of `itemsets`.
    Raises the same errors as `frequent_itemsets`.
    """
    if not isinstance(itemsets, Itemsets):
        raise PosbasketError(_("Rules are made from the result of frequent_itemsets."))
    itemset_query = itemsets.search_result.query
    query = replace(
        itemset_query,
        min_confidence=min_confidence,
        min_lift=min_lift,
        max_consequent=max_consequent,
        drop_redundant=drop_redundant,
        budget=budget or itemset_query.budget,
    )
    return generate_rules(itemsets, query, progress or Progress())


def mine_rules(baskets: Baskets, query: RuleQuery, progress: Progress | None = None) -> Rules:
    """Mine the itemsets of `baskets`, and return the rules that satisfy `query`.

    Rules are sorted by descending lift, or by descending count if `query.top` is set. Raises the same errors as
    `frequent_itemsets`.
    """
    miner = ItemsetMiner(baskets, query, progress or Progress())

    def mine_at_count(algorithm: str, min_count: int, budget: Budget) -> Rules:
        itemsets = miner.mine_itemsets(algorithm, min_count, budget)
        return generate_rules(itemsets, replace(query, budget=budget), miner.progress)

    rules = run_query(miner, mine_at_count)
    if query.top:
        return rules
    return run_cancellable(lambda: rules.take(rules.order("lift", descending=True)), len(rules), miner.progress)
