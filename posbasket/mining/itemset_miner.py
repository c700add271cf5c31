"""Mines the frequent itemsets at a given minimum count, and filters them by kind, size and required products."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from posbasket.core.baskets import Baskets
from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.progress import Progress
from posbasket.mining.algorithms.apriori_kernel import recount_lattice
from posbasket.mining.algorithms.context import SearchContext
from posbasket.mining.algorithms.encoding import BasketEncoder
from posbasket.mining.algorithms.registry import ALGORITHMS
from posbasket.mining.budget import Budget
from posbasket.mining.job import Int32Array, MiningJob, run_cancellable
from posbasket.mining.query import RuleQuery
from posbasket.mining.results.base import Threshold
from posbasket.mining.results.itemsets import Itemsets, SearchResult
from posbasket.mining.results.labels import find_label_indices
from posbasket.mining.results.lattice import Lattice
from posbasket.mining.spark.backend import require_spark
from posbasket.mining.validation import compute_min_count, compute_min_support, to_float


def _mine_singletons(context: SearchContext) -> Int32Array:
    context.encode_rows()  # only for its validation: it rejects a basket with a duplicate item
    return context.build_singleton_tree()


class ItemsetMiner:
    """Mines `baskets` for one `query`. Items are counted once, so that the support search can mine repeatedly.

    If `query.containing` is set, only the baskets that contain those products are searched. A rare product can then be
    mined at a support that would exceed the budget on all baskets. The itemsets found are recounted in all baskets.

    The constructor raises `PosbasketError` if `baskets` is malformed, a product in `query.containing` is unknown, or
    Spark is requested but not installed.
    """

    def __init__(self, baskets: Baskets, query: RuleQuery, progress: Progress) -> None:
        if not isinstance(baskets, Baskets):
            raise PosbasketError(_("Mining takes Baskets. Make them with Baskets.from_lists."))
        if query.algorithm == "spark":
            require_spark()
        self.query, self.progress = query, progress
        job = MiningJob.for_itemsets(query.budget, progress)
        self._full_encoder = self._search_encoder = BasketEncoder(baskets, job)
        self.baskets = self._full_encoder.baskets
        self._required_items = self._find_required_items()
        if self._required_items:
            matching_baskets = run_cancellable(
                lambda: self.baskets.select_containing(self._required_items), len(baskets.items), progress
            )
            self._search_encoder = BasketEncoder(matching_baskets, job)
        self.requested_min_count = (
            None if query.min_support is None else compute_min_count(query.min_support, len(self.baskets))
        )

    @property
    def max_item_count(self) -> int:
        """The support count of the most frequent item in the searched baskets, and at least 1."""
        return int(self._search_encoder.item_counts.max(initial=1))

    @property
    def searched_basket_count(self) -> int:
        return len(self._search_encoder.baskets)

    def make_threshold(self, min_count: int) -> Threshold:
        """Return the threshold for `min_count`. It is marked automatic unless it corresponds to `query.min_support`."""
        basket_count = len(self.baskets)
        if self.query.min_support is not None and min_count == self.requested_min_count:
            return Threshold(to_float(self.query.min_support), min_count, basket_count, is_automatic=False)
        return Threshold(compute_min_support(min_count, basket_count), min_count, basket_count, is_automatic=True)

    def mine_itemsets(self, algorithm: str, min_count: int, budget: Budget) -> Itemsets:
        """Return the itemsets in at least `min_count` baskets that match the query's `kind`, `max_size`, `containing`.

        `algorithm` is a key of ALGORITHMS. Raises `OverBudget` if the search exceeds `budget`.
        """
        query, job = self.query, MiningJob.for_itemsets(budget, self.progress)
        items_by_rank = self._full_encoder.sort_by_frequency(self._search_encoder.item_counts >= min_count)
        job.add_result_count(len(items_by_rank))
        # Deciding whether an itemset is closed or maximal requires its supersets with one more item.
        max_size = min(int(query.max_size or len(items_by_rank)) + (query.kind != "all"), len(items_by_rank))
        context = SearchContext(self._search_encoder, items_by_rank, min_count, max_size, job, query.spark_master)
        tree = ALGORITHMS[algorithm].mine_tree(context) if max_size > 1 else _mine_singletons(context)
        search_result = SearchResult(self.baskets, items_by_rank, tree, query)
        itemsets = Itemsets(search_result, self.make_threshold(min_count))
        if query.kind == "all" and not self._required_items:
            return itemsets
        del tree  # so that its memory is freed once the lattice replaces it
        lattice = search_result.get_labeled_lattice(self.progress).lattice
        if self._required_items:
            recount_lattice(replace(context, encoder=self._full_encoder), lattice)
        is_required = np.isin(items_by_rank, self._required_items)
        return replace(
            itemsets, selected_nodes=_select_nodes(lattice, query, is_required, len(self._required_items), job)
        )

    def _find_required_items(self) -> list[int]:
        """Return the sorted, distinct item indices of the products in `query.containing`."""
        if not self.query.containing or not len(self.baskets):
            return []
        items = set()
        names = dict.fromkeys(self.query.containing)
        for name, item in zip(names, find_label_indices(self.baskets.labels, names), strict=True):
            if item is None:
                raise PosbasketError(_("There is no product “{name}” in these sales.").format(name=name))
            items.add(item)
        return sorted(items)


def _select_nodes(
    lattice: Lattice, query: RuleQuery, is_required: NDArray[np.bool_], required_count: int, job: MiningJob
) -> Int32Array:
    """Return the non-root nodes that match `query.kind` and `query.max_size` and have `required_count` required items.

    `is_required` is a mask over the ranks.
    """
    is_selected = (
        np.ones(len(lattice), np.bool_) if query.kind == "all" else _compute_kind_mask(lattice, query.kind, job)
    )
    is_selected[0] = False
    match_counts = np.zeros(len(lattice), np.int8)
    for size, nodes in lattice.iter_chunks(job):
        match_counts[nodes] = match_counts.take(lattice.parents[nodes]) + is_required.take(lattice.ranks[nodes])
        is_selected[nodes] &= (match_counts[nodes] == required_count) & (size <= (query.max_size or size))
    return np.arange(len(lattice), dtype=np.int32)[is_selected]


def _compute_kind_mask(lattice: Lattice, kind: str, job: MiningJob) -> NDArray[np.bool_]:
    """Return a mask of the nodes that are of `kind`, which is "closed" or "maximal".

    An itemset is maximal if no immediate superset is frequent, and closed if none has the same support count.
    """
    links = lattice.build_subset_links(job)
    is_of_kind = np.ones(len(lattice), np.bool_)
    for size, nodes in lattice.iter_chunks(job):
        start, stop = (links.base_offsets[size] + node * size for node in (nodes.start, nodes.stop))
        subsets: Int32Array = links.subsets[start:stop].reshape(-1, size)
        if kind == "closed":
            subsets = subsets[lattice.counts.take(subsets) == lattice.counts[nodes, None]]
        is_of_kind[subsets] = False
    return is_of_kind
