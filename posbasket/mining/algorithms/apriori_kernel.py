# cython: infer_types=True, cdivision=True
"""Apriori (Agrawal and Srikant, 1994): each level's candidates are counted in a separate pass over the baskets."""

import cython

from posbasket.mining.algorithms.context import SearchContext
from posbasket.mining.algorithms.levels_kernel import mine_levelwise
from posbasket.mining.job import Int32Array
from posbasket.mining.results.lattice import Lattice, SubsetLinks

if not cython.compiled:
    from posbasket.mining.algorithms.levels_kernel import LevelMiner
    from posbasket.mining.algorithms.pointers import Index, IntPointer, clear_ints, make_bit, popcount, to_int_pointer


def mine_apriori(context: SearchContext) -> Int32Array:
    """Return the itemset tree of `context`, mined with Apriori."""
    return mine_levelwise(context, lambda lattice, links: AprioriMiner(context, lattice, links))


def recount_lattice(context: SearchContext, lattice: Lattice) -> None:
    """Overwrite `lattice.counts` with the support counts in the baskets of `context`, in one pass."""
    lattice.counts[: len(context.items_by_rank) + 1] = context.build_singleton_tree()[:, 2]
    encoded, links = context.encode_rows(), lattice.build_subset_links(context.job)
    context.job.run_batches(
        context.batch_count, lambda: LatticeRecounter(context, lattice, links).attach_rows(encoded).mine_batch
    )


class AprioriMiner(LevelMiner):
    """Counts candidates by propagating bitsets of baskets down a prefix tree. A slot is an index into that tree."""

    def __init__(self, context: SearchContext, lattice: Lattice, links: SubsetLinks) -> None:
        super().__init__(context, lattice, links)
        self.node_slots = self.allocate_ints(self.base_node_count)
        clear_ints(self.node_slots, self.base_node_count)

    def count_candidates(self, rank: Index, candidate_count: Index) -> None:
        self._count_supports(rank, self.left_nodes, self.right_nodes, candidate_count)

    def _count_supports(self, rank: Index, prefixes: IntPointer, suffixes: IntPointer, candidate_count: Index) -> None:
        """Add to `support_counts[i]` the baskets that contain node `prefixes[i]` and node `suffixes[i]`'s last item."""
        capacity = self._count_descendants(rank) + 1
        self.slot_parents, self.slot_ranks, self.slot_count = (
            self.allocate_ints(capacity),
            self.allocate_ints(capacity),
            1,
        )
        prefix_slots, suffix_ranks = self.allocate_ints(candidate_count), self.allocate_ints(candidate_count)
        for candidate in range(candidate_count):
            prefix_slots[candidate], suffix_ranks[candidate] = (
                self._assign_slot(prefixes[candidate]),
                self.node_ranks[suffixes[candidate]],
            )

        rank_bitsets, counts, parents, ranks = (
            self.block_bitsets,
            self.support_counts,
            self.slot_parents,
            self.slot_ranks,
        )
        slot_bitsets = self.allocate_words(self.slot_count)  # the block's baskets that contain each slot's itemset
        slot_bitsets[0] = make_bit(63) | (make_bit(63) - 1)
        for block in range(self.count_blocks(rank)):
            self.read_block(rank, block)
            for slot in range(1, self.slot_count):
                slot_bitsets[slot] = slot_bitsets[parents[slot]] & rank_bitsets[ranks[slot]]
            for candidate in range(candidate_count):
                counts[candidate] += popcount(
                    slot_bitsets[prefix_slots[candidate]] & rank_bitsets[suffix_ranks[candidate]]
                )

    def _assign_slot(self, node: Index) -> Index:
        """Return the slot of `node`, assigning any missing slots parents first. The singleton ancestor has slot 0."""
        if node > self.rank_count and not self.node_slots[node]:
            parent_slot = self._assign_slot(self.parents[node])
            self.slot_parents[self.slot_count], self.slot_ranks[self.slot_count] = parent_slot, self.node_ranks[node]
            self.node_slots[node] = self.slot_count
            self.slot_count += 1
        return self.node_slots[node]

    def _count_descendants(self, rank: Index) -> Index:
        """Return the number of lattice nodes below the singleton of `rank`."""
        start_node: Index = rank + 1
        end_node: Index = rank + 2
        descendant_count: Index = 0
        while start_node < end_node:
            start_node, end_node = self.first_child[start_node], self.first_child[end_node]
            descendant_count += end_node - start_node
        return descendant_count


class LatticeRecounter(AprioriMiner):
    """Counts the lattice's existing nodes as if they were candidates, and overwrites `lattice.counts`."""

    def __init__(self, context: SearchContext, lattice: Lattice, links: SubsetLinks) -> None:
        super().__init__(context, lattice, links)
        self.node_counts = to_int_pointer(lattice.counts)

    def mine_rank(self, rank: Index) -> None:
        node_count = self._count_descendants(rank)
        nodes, prefixes, self.support_counts = (
            self.allocate_ints(node_count),
            self.allocate_ints(node_count),
            self.allocate_ints(node_count),
        )
        clear_ints(self.support_counts, node_count)
        queue_length: Index = 0
        for index in range(-1, node_count):  # breadth-first traversal, with `nodes` as the queue
            prefix: Index = nodes[index] if index >= 0 else rank + 1
            for node in range(self.first_child[prefix], self.first_child[prefix + 1]):
                nodes[queue_length], prefixes[queue_length] = node, prefix
                queue_length += 1
        if node_count:
            self._count_supports(rank, prefixes, nodes, node_count)
        for index in range(node_count):
            self.node_counts[nodes[index]] = self.support_counts[index]
