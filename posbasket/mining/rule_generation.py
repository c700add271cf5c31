"""Generates association rules from itemsets, in parallel batches."""

from collections.abc import Callable

import numpy as np

from posbasket.core.progress import Progress
from posbasket.mining.diagnostics import explain_no_rules
from posbasket.mining.job import Int32Array, MiningJob, choose_batch_count
from posbasket.mining.query import RuleQuery
from posbasket.mining.results.itemsets import Itemsets
from posbasket.mining.results.rules import Rules
from posbasket.mining.rule_generation_kernel import RuleGenerator
from posbasket.mining.validation import to_float


def generate_rules(itemsets: Itemsets, query: RuleQuery, progress: Progress) -> Rules:
    """Return the rules of `itemsets` that pass the rule filters of `query`, in the order of the itemsets.

    Raises `OverBudget` if they exceed `query.budget`.
    """
    job = MiningJob.for_rules(query.budget, progress)
    labeled_lattice = itemsets.search_result.get_labeled_lattice(progress)
    lattice, nodes = labeled_lattice.lattice, np.ascontiguousarray(itemsets.nodes)
    links = lattice.build_subset_links(job)
    batch_count = choose_batch_count(len(links.subsets))
    max_consequent = min(query.max_consequent or lattice.max_size, lattice.max_size)
    min_confidence, min_lift = to_float(query.min_confidence or 0), to_float(query.min_lift or 0)

    def create_worker() -> Callable[[int], list[Int32Array]]:
        generator = RuleGenerator(job, lattice, links, min_confidence, min_lift, max_consequent, query.drop_redundant)
        return lambda batch: generator.generate_rules(
            nodes[len(nodes) * batch // batch_count : len(nodes) * (batch + 1) // batch_count]
        )

    table = job.concatenate_results(job.run_batches(batch_count, create_worker))
    if len(table):
        return Rules(labeled_lattice, table, itemsets.threshold)
    advice = explain_no_rules(itemsets.search_result.baskets, query, itemsets.threshold, lattice.max_size > 1)
    return Rules(labeled_lattice, table, itemsets.threshold, advice)
