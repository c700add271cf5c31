"""Searches for a minimum support when the query has none, or requests the top results."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from posbasket.mining.budget import Budget, OverBudget
from posbasket.mining.itemset_miner import ItemsetMiner
from posbasket.mining.job import run_cancellable
from posbasket.mining.results.itemsets import Itemsets
from posbasket.mining.results.rules import Rules

type Probe[Result] = Callable[[int, Budget], Result]  # mines at a minimum count, within a budget

TARGET_RESULT_COUNT = 1000  # an automatic support yields at most this many results, ties aside
PROBE_RESULT_LIMIT = 200_000  # low enough that a probe at too low a support fails within milliseconds


def run_query[Result: (Itemsets, Rules)](
    miner: ItemsetMiner, mine_at_count: Callable[[str, int, Budget], Result]
) -> Result:
    """Return the results of `miner.query`, applying its `top` and choosing the support if necessary.

    `mine_at_count(algorithm, min_count, budget)` must return all results at that minimum count, or raise `OverBudget`.
    """
    query, requested_count = miner.query, miner.requested_min_count
    # Which itemsets are maximal depends on the support, so their top results are taken at one fixed support.
    top_count = query.top if query.kind != "maximal" else None
    if requested_count and not top_count:
        results = mine_at_count(query.algorithm, requested_count, query.budget)
    else:
        probe = partial(mine_at_count, "auto")  # there are many probes, and all algorithms give the same results
        results = (
            _mine_at_least(miner, probe, top_count, requested_count or 1)
            if top_count
            else _mine_at_automatic_support(miner, probe)
        )
        if query.algorithm != "auto":
            results = mine_at_count(query.algorithm, results.threshold.count, query.budget)
    if not query.top:
        return results
    top_results = run_cancellable(
        lambda: results.take(results.argsort_by_frequency()[: query.top]), len(results), miner.progress
    )
    if len(top_results) and top_count and not requested_count:
        return replace(top_results, threshold=miner.make_threshold(int(top_results.counts[-1])))
    return replace(top_results, threshold=miner.make_threshold(requested_count)) if requested_count else top_results


def _mine_at_least[Result: (Itemsets, Rules)](
    miner: ItemsetMiner, probe: Probe[Result], result_count: int, lowest_count: int
) -> Result:
    """Return at least `result_count` results, or all results at the minimum count `lowest_count` if there are fewer."""
    budget = miner.query.budget
    probe_budget = _make_probe_budget(budget, 20 * result_count)
    results, failed_count = _search_min_count(probe, result_count, lowest_count, miner.max_item_count, probe_budget)
    if failed_count:
        results, failed_count = _search_min_count(probe, result_count, lowest_count, failed_count, budget)
    return probe(failed_count, budget) if failed_count or results is None else results  # that probe raises OverBudget


def _mine_at_automatic_support[Result: (Itemsets, Rules)](miner: ItemsetMiner, probe: Probe[Result]) -> Result:
    """Return the results at the lowest minimum count that yields at most TARGET_RESULT_COUNT of them."""
    budget = miner.query.budget
    # An itemset in fewer baskets than this is likely to be noise.
    lowest_count = min(max(miner.searched_basket_count // 200, 2), 5, max(len(miner.baskets), 1))
    results, failed_count = _search_min_count(
        probe, TARGET_RESULT_COUNT + 1, lowest_count, miner.max_item_count, _make_probe_budget(budget, 0)
    )
    if results is None or (failed_count and not len(results)):
        return probe(failed_count, budget)
    if len(results) <= TARGET_RESULT_COUNT:
        return results
    counts = np.sort(results.counts)
    min_count = int(min(counts[-TARGET_RESULT_COUNT - 1] + 1, counts[-1]))  # ties for the highest count are all kept
    return probe(min_count, budget)


def _make_probe_budget(budget: Budget, min_results: int) -> Budget:
    """Return `budget` with its result limit capped at PROBE_RESULT_LIMIT, or at `min_results` if that is higher."""
    return replace(budget, results=min(budget.results, max(min_results, PROBE_RESULT_LIMIT)))


def _search_min_count[Result: (Itemsets, Rules)](
    probe: Probe[Result], result_count: int, lowest_count: int, start_count: int, budget: Budget
) -> tuple[Result | None, int]:
    """Lower the minimum count from `start_count` until there are `result_count` results or it reaches `lowest_count`.

    The count is halved until a probe exceeds `budget`, and then bisected. Returns the last results that fitted the
    budget (or None), and the highest count that exceeded it if the budget ended the search (otherwise 0).
    """
    results, min_count, failed_count = None, max(start_count, lowest_count), 0
    upper_bound = min_count + 1
    while upper_bound - failed_count > 1:
        try:
            results = probe(min_count, budget)
        except OverBudget:
            failed_count = min_count
        else:
            if len(results) >= result_count or min_count == lowest_count:
                return results, 0
            upper_bound = min_count
        min_count = max((upper_bound + failed_count) // 2, lowest_count)
    return results, failed_count
