"""The result type of `frequent_itemsets`."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from posbasket.core.baskets import Baskets, Label
from posbasket.core.progress import Progress
from posbasket.mining.diagnostics import explain_no_itemsets
from posbasket.mining.job import Int32Array, MiningJob
from posbasket.mining.query import RuleQuery
from posbasket.mining.results.base import Results, Threshold, build_rows, select_rows
from posbasket.mining.results.labels import LabeledLattice
from posbasket.mining.results.lattice import Lattice


@dataclass(frozen=True, slots=True)
class Itemset:
    items: tuple[Label, ...]  # in alphabetical order
    count: int  # baskets that contain all the items
    support: float  # `count` as a fraction of all baskets


class SearchResult:
    """All itemsets that one search found. The itemset `tree` is sorted into a lattice lazily, on first access."""

    def __init__(self, baskets: Baskets, items_by_rank: NDArray[np.intp], tree: Int32Array, query: RuleQuery) -> None:
        self.baskets = baskets
        self.query = query
        self.node_count = len(tree)  # includes the empty set
        self._items_by_rank = items_by_rank
        self._tree_or_lattice: Int32Array | LabeledLattice = tree

    def get_labeled_lattice(self, progress: Progress | None = None) -> LabeledLattice:
        """Return the lattice. The first call builds it, and may raise `OverBudget` or `Cancelled`."""
        stored = self._tree_or_lattice
        if not isinstance(stored, LabeledLattice):
            lattice = Lattice.from_tree(stored, MiningJob.for_itemsets(self.query.budget, progress or Progress()))
            self._tree_or_lattice = stored = LabeledLattice(lattice, self.baskets.labels, self._items_by_rank)
        return stored


@dataclass(frozen=True, eq=False, repr=False)
class Itemsets(Results[Itemset]):
    """A selection of frequent itemsets. They are mined in ascending order of size, identically for every algorithm.

    `search_result` retains the unselected itemsets too, because rule generation needs the counts of all subsets.
    """

    search_result: SearchResult
    threshold: Threshold
    selected_nodes: Int32Array | None = None  # None selects every node except the empty set

    def __len__(self) -> int:
        return self.search_result.node_count - 1 if self.selected_nodes is None else len(self.selected_nodes)

    @property
    def nodes(self) -> Int32Array:
        """The lattice node of each itemset."""
        if self.selected_nodes is None:
            return np.arange(1, self.search_result.node_count, dtype=np.int32)
        return self.selected_nodes

    @property
    def counts(self) -> Int32Array:
        """The support count of each itemset."""
        return self.search_result.get_labeled_lattice().lattice.counts.take(self.nodes)

    @property
    def advice(self) -> str:
        """A user-facing sentence on which settings to change if there are no itemsets, otherwise an empty string."""
        if len(self):
            return ""
        return explain_no_itemsets(self.search_result.baskets, self.search_result.query, self.threshold)

    def argsort_by_frequency(self) -> NDArray[np.intp]:
        """Return the indices that stably sort the itemsets by descending count."""
        return np.argsort(-self.counts, kind="stable")

    def take(self, indexes: ArrayLike | slice) -> Self:
        if self.selected_nodes is None and isinstance(indexes, slice):
            nodes = range(1, self.search_result.node_count)[indexes]
            return replace(self, selected_nodes=np.arange(nodes.start, nodes.stop, nodes.step, dtype=np.int32))
        return replace(self, selected_nodes=select_rows(self.nodes, indexes))

    def _build_rows(self) -> list[Itemset]:
        counts = self.counts
        labels = self.search_result.get_labeled_lattice().get_labels(self.nodes)
        return build_rows(Itemset, [labels, counts.tolist(), (counts / self.threshold.basket_count).tolist()])
