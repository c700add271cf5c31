# cython: infer_types=True, cdivision=True
"""Generates rules from itemsets by growing the consequents level by level (ap-genrules; Agrawal and Srikant, 1994).

Moving an item from the antecedent to the consequent never raises the confidence, so only consequents that passed the
thresholds are joined. A position is an item's index in its itemset, counted from the lattice root. A split of an
itemset has four cells: the antecedent's node, the consequent's node, a bit mask of the consequent's positions, and the
highest of those positions. Split 0 has the whole itemset as its antecedent.
"""

import cython

from posbasket.mining.job import Int32Array, MiningJob
from posbasket.mining.results.lattice import Lattice, SubsetLinks

if not cython.compiled:
    from posbasket.mining.algorithms.pointers import (
        Index,
        IntPointer,
        clear_ints,
        compute_ratio,
        popcount,
        slice_ints,
        to_int_pointer,
        to_long_pointer,
    )
    from posbasket.mining.algorithms.workspace_kernel import Workspace
    from posbasket.mining.results.lattice_kernel import find_child


class RuleGenerator(Workspace):
    """One thread's worker for rule generation. The filter parameters have the meanings of `RuleQuery`'s fields."""

    def __init__(
        self,
        job: MiningJob,
        lattice: Lattice,
        links: SubsetLinks,
        min_confidence: float,
        min_lift: float,
        max_consequent: int,
        drop_redundant: bool,
    ) -> None:
        super().__init__(job)
        self.lattice, self.links = lattice, links
        self.parents = to_int_pointer(lattice.parents)
        self.ranks = to_int_pointer(lattice.ranks)
        self.counts = to_int_pointer(lattice.counts)
        self.first_child = to_int_pointer(lattice.first_child)
        self.subsets = to_int_pointer(links.subsets)
        self.base_offsets = to_long_pointer(links.base_offsets)
        self.min_confidence, self.min_lift = min_confidence, min_lift
        self.max_consequent, self.drop_redundant = max_consequent, drop_redundant
        self.itemset_ranks = self.allocate_ints(lattice.max_size)
        self.splits = self.allocate_ints(
            4 << lattice.max_size
        )  # one per subset; the lattice has at least as many nodes

    def generate_rules(self, itemset_nodes: Int32Array) -> list[Int32Array]:
        """Return the rules of `itemset_nodes`, as flat rows of antecedent node, consequent node and support count."""
        nodes = to_int_pointer(itemset_nodes)
        node_count: Index = len(itemset_nodes)
        with cython.nogil:
            for index in range(node_count):
                self._split_itemset(nodes[index])
        return self.collect_results()

    def _split_itemset(self, itemset: Index) -> None:
        """Record the rules of the lattice node `itemset`, in ascending order of consequent size."""
        self.check_cancelled()
        size: Index = 0
        node = itemset
        while node:
            self.itemset_ranks[size] = self.ranks[node]  # reversed: position p is at index size - 1 - p
            node = self.parents[node]
            size += 1
        splits = self.splits
        clear_ints(splits, 4)
        splits[0], self.itemset_size, self.split_count = itemset, size, 1
        for position in range(size if size > 1 else 0):
            if self._extend_consequent(0, position, 0):
                self._record_rule(1)

        level_start: Index = 1
        for consequent_size in range(1, min(size - 1, self.max_consequent)):
            level_end = self.split_count
            for split in range(level_start, level_end):
                prefix = self.parents[splits[4 * split + 1]]
                sibling = split + 1
                while sibling < level_end and self.parents[splits[4 * sibling + 1]] == prefix:
                    if self._extend_consequent(split, splits[4 * sibling + 3], consequent_size):
                        self._record_rule(consequent_size + 1)
                    sibling += 1
            level_start = level_end

    def _extend_consequent(self, split: Index, position: Index, consequent_size: Index) -> bool:
        """Append a copy of `split` in which the item at `position` is moved to the consequent.

        The consequent of `split` has `consequent_size` items, all at lower positions. Returns False, and appends
        nothing, if the new split fails `min_confidence` or cannot reach `min_lift`.
        """
        splits, counts = self.splits, self.counts
        antecedent = self._get_subset(
            splits[4 * split], self.itemset_size - consequent_size, position - consequent_size
        )
        if compute_ratio(counts[splits[0]], counts[antecedent]) < self.min_confidence:
            return False
        # This ratio is an upper bound on the lift of the antecedent and of each of its subsets.
        if compute_ratio(counts[0], counts[antecedent]) < self.min_lift:
            return False
        prefix: Index = splits[4 * split + 1]
        rank: Index = self.itemset_ranks[self.itemset_size - 1 - position]
        new_split = slice_ints(splits, 4 * self.split_count)
        new_split[0] = antecedent
        new_split[1] = (
            find_child(self.ranks, self.first_child[prefix], self.first_child[prefix + 1], rank) if prefix else rank + 1
        )
        new_split[2] = splits[4 * split + 2] | (1 << position)
        new_split[3] = position
        self.split_count += 1
        return True

    def _record_rule(self, consequent_size: Index) -> None:
        """Record the most recent split as a rule, if it passes the `min_lift` and `drop_redundant` filters."""
        counts, itemset, split = self.counts, self.splits[0], slice_ints(self.splits, 4 * (self.split_count - 1))
        support_count: Index = counts[itemset]
        antecedent_count: Index = counts[split[0]]
        if self.split_count & 255 == 0:
            self.check_cancelled()
        if compute_ratio(support_count * counts[0], antecedent_count * counts[split[1]]) >= self.min_lift and not (
            self.drop_redundant
            and self._is_redundant(split, consequent_size, itemset, split[0], self.itemset_size, self.itemset_size)
        ):
            rule = self.reserve_results(1)
            rule[0], rule[1], rule[2] = split[0], split[1], support_count

    def _is_redundant(
        self,
        split: IntPointer,
        consequent_size: Index,
        itemset: Index,
        antecedent: Index,
        size: Index,
        end_position: Index,
    ) -> bool:
        """Return whether a non-empty proper subset of `antecedent` predicts the consequent as confidently as `split`.

        `itemset` is the union of `antecedent` and the consequent, and has `size` items. Only items at positions below
        `end_position` are removed, so that the recursion visits each subset once.
        """
        if size - consequent_size < 2:
            return False
        consequent_bits: Index = split[2]
        support_count: Index = self.counts[self.splits[0]]
        antecedent_count: Index = self.counts[split[0]]
        for position in range(end_position):
            if consequent_bits >> position & 1:
                continue
            sub_itemset = self._get_subset(itemset, size, position)
            sub_antecedent = self._get_subset(
                antecedent, size - consequent_size, position - popcount(consequent_bits & ((1 << position) - 1))
            )
            if self.counts[sub_itemset] * antecedent_count >= support_count * self.counts[sub_antecedent]:
                return True
            if self._is_redundant(split, consequent_size, sub_itemset, sub_antecedent, size - 1, position):
                return True
        return False

    def _get_subset(self, node: Index, size: Index, position: Index) -> Index:
        """Return the node of itemset `node`, which has `size` items, without its item at `position`."""
        return self.subsets[self.base_offsets[size] + node * size + position]
