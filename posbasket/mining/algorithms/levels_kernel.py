# cython: infer_types=True, cdivision=True
"""Level-wise candidate generation and pruning, shared by Apriori and Apriori-TID (Agrawal and Srikant, 1994).

The two differ only in how they count candidates. Both count a block of 64 baskets at a time, with one bit per basket.
"""

from collections.abc import Callable
from functools import partial

import cython

from posbasket.mining.algorithms.context import SearchContext
from posbasket.mining.job import Int32Array
from posbasket.mining.results.lattice import Lattice, SubsetLinks

if not cython.compiled:
    from posbasket.mining.algorithms.miner_kernel import Miner
    from posbasket.mining.algorithms.pointers import Index, Word, clear_ints, clear_words, make_bit, to_int_pointer
    from posbasket.mining.results.lattice_kernel import find_child


def mine_levelwise(context: SearchContext, create_miner: Callable[[Lattice, SubsetLinks], LevelMiner]) -> Int32Array:
    """Return the itemset tree of `context`, built one itemset size at a time.

    For each size from 3, each thread calls `create_miner` with the lattice of all smaller itemsets and its links.
    """
    encoded = context.encode_rows()

    def create_worker(lattice: Lattice, links: SubsetLinks) -> Callable[[int], list[Int32Array]]:
        return create_miner(lattice, links).attach_rows(encoded).mine_batch

    # Every pair is a candidate. Counting them per item avoids a matrix of all products by all products.
    tree = context.extend_tree(
        context.build_singleton_tree(), lambda: PairMiner(context).attach_rows(encoded).mine_batch
    )
    for size in range(2, context.max_size):
        lattice = Lattice.from_tree(tree, context.job)
        if lattice.max_size < size:
            break
        # The next level refers to its parents by lattice node, so the tree is rewritten in lattice order.
        tree[:, 0], tree[:, 1], tree[:, 2] = lattice.parents, lattice.ranks, lattice.counts
        tree = context.extend_tree(tree, partial(create_worker, lattice, lattice.build_subset_links(context.job)))
    return tree


class PairMiner(Miner):
    """Finds the frequent itemsets of size 2."""

    def mine_rank(self, rank: Index) -> None:
        self.project_rank(rank)
        extension_count = self.find_extensions(rank, False)
        self.record_children(rank + 1, 2, self.extensions, self.extension_supports, extension_count)


class LevelMiner(Miner):
    """Finds the frequent itemsets of size `lattice.max_size + 1`. Subclasses implement `count_candidates`."""

    def __init__(self, context: SearchContext, lattice: Lattice, links: SubsetLinks) -> None:
        super().__init__(context)
        self.lattice, self.links = lattice, links
        self.parents = to_int_pointer(lattice.parents)
        self.node_ranks = to_int_pointer(lattice.ranks)
        self.first_child = to_int_pointer(lattice.first_child)
        self.subsets = to_int_pointer(links.subsets)
        self.level_size = lattice.max_size
        self.subset_base = int(links.base_offsets[self.level_size])
        self.base_node_count = len(lattice)
        self.block_bitsets = self.allocate_words(self.rank_count)
        clear_words(self.block_bitsets, self.rank_count)

    def mine_rank(self, rank: Index) -> None:
        self.start_node, self.end_node = rank + 1, rank + 2
        for _level in range(1, self.level_size):  # descend to the node range of this rank's largest itemsets
            self.start_node, self.end_node = self.first_child[self.start_node], self.first_child[self.end_node]
        capacity: Index = 8 * (self.end_node - self.start_node)
        candidate_count = self._generate_candidates(capacity)
        if candidate_count > capacity:
            self._generate_candidates(candidate_count)
        if candidate_count:
            self.support_counts = self.allocate_ints(candidate_count)
            clear_ints(self.support_counts, candidate_count)
            self.count_candidates(rank, candidate_count)
            self._record_frequent_candidates(candidate_count)

    def count_candidates(self, rank: Index, candidate_count: Index) -> None:
        """Fill `support_counts`. Candidate i is the union of the siblings `left_nodes[i]` and `right_nodes[i]`."""
        with cython.gil:
            raise NotImplementedError

    def _generate_candidates(self, capacity: Index) -> Index:
        """Join each node of `start_node:end_node` with its earlier siblings, and prune the candidates (apriori-gen).

        Returns the number of candidates, of which at most `capacity` are stored.
        """
        self.left_nodes, self.right_nodes = self.allocate_ints(capacity), self.allocate_ints(capacity)
        candidate_count: Index = 0
        for left_node in range(self.start_node, self.end_node):
            self.check_cancelled()
            for right_node in range(self.first_child[self.parents[left_node]], left_node):
                if self._has_frequent_subsets(left_node, self.node_ranks[right_node]):
                    if candidate_count < capacity:
                        self.left_nodes[candidate_count], self.right_nodes[candidate_count] = left_node, right_node
                    candidate_count += 1
        return candidate_count

    def _has_frequent_subsets(self, left_node: Index, rank: Index) -> bool:
        """Return whether all subsets of `left_node` plus `rank` are frequent. The two joined subsets need no check."""
        for position in range(self.level_size - 1):
            prefix: Index = self.subsets[self.subset_base + left_node * self.level_size + position]
            if not find_child(self.node_ranks, self.first_child[prefix], self.first_child[prefix + 1], rank):
                return False
        return True

    def _record_frequent_candidates(self, candidate_count: Index) -> None:
        """Record the candidates that reach `min_count`, as children of their left nodes."""
        child_count: Index = 0
        for candidate in range(candidate_count):
            if self.support_counts[candidate] >= self.min_count:
                self.extensions[child_count] = self.node_ranks[self.right_nodes[candidate]]
                self.extension_supports[child_count] = self.support_counts[candidate]
                child_count += 1
            if child_count and (
                candidate + 1 == candidate_count or self.left_nodes[candidate + 1] != self.left_nodes[candidate]
            ):
                self.record_children(
                    self.left_nodes[candidate],
                    self.level_size + 1,
                    self.extensions,
                    self.extension_supports,
                    child_count,
                )
                child_count = 0

    def count_blocks(self, rank: Index) -> Index:
        """Return the number of 64-basket blocks needed for the baskets that contain `rank`."""
        return (self.rank_offsets[rank + 1] - self.rank_offsets[rank] + 63) // 64

    def read_block(self, rank: Index, block: Index) -> None:
        """Read block number `block` of the baskets that contain `rank`.

        For each extension e of `rank`, `block_bitsets[e]` is set to the block's baskets that contain e.
        """
        self.check_cancelled()
        block_bitsets, rows, row_starts = self.block_bitsets, self.rows, self.occurrences
        for pair_node in range(self.first_child[rank + 1], self.first_child[rank + 2]):
            block_bitsets[self.node_ranks[pair_node]] = 0
        start: Index = self.rank_offsets[rank] + 64 * block
        for occurrence in range(start, min(start + 64, self.rank_offsets[rank + 1])):
            basket_bit: Word = make_bit(occurrence - start)
            cell: Index = row_starts[occurrence]
            while rows[cell] != rank:
                block_bitsets[rows[cell]] |= basket_bit
                cell += 1
