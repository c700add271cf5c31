"""The frequent itemsets as arrays, in a canonical order that is independent of the algorithm and of threading."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from posbasket.mining.job import Int32Array, MiningJob
from posbasket.mining.results.lattice_kernel import LatticeBuilder

type NodeArray = NDArray[np.integer]
CHUNK_SIZE = 1 << 16  # nodes that NumPy processes between two cancellation checks


@dataclass(frozen=True, eq=False)
class SubsetLinks:
    """The immediate subsets of each lattice node.

    Node n of size s, without its item at position p from the root, is node `subsets[base_offsets[s] + n * s + p]`.
    """

    subsets: Int32Array
    base_offsets: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Lattice:
    """A prefix tree of itemsets, as arrays indexed by node. Every subset of a node is also a node.

    Node 0 is the empty set. Any other node n is the itemset `parents[n]` plus the item `ranks[n]`, and its support
    count is `counts[n]`. Nodes are sorted by size, then parent, then rank. The children of n are the nodes
    `first_child[n]:first_child[n + 1]`.
    """

    parents: Int32Array
    ranks: Int32Array
    counts: Int32Array
    first_child: Int32Array

    @classmethod
    def from_tree(cls, tree: Int32Array, job: MiningJob) -> Lattice:
        """Build the lattice of an itemset `tree` (see algorithms/context.py), in memory allocated from `job`."""
        node_count = len(tree)
        parents, ranks, counts = (job.allocate_array(node_count) for _array in range(3))
        lattice = cls(parents, ranks, counts, job.allocate_array(node_count + 1))
        LatticeBuilder(job).fill_lattice(tree, lattice)
        return lattice

    def __len__(self) -> int:
        return len(self.parents)

    @cached_property
    def level_offsets(self) -> list[int]:
        """The itemsets of size s are the nodes `level_offsets[s]:level_offsets[s + 1]`."""
        offsets = [0]
        while offsets[-1] < len(self):
            offsets.append(int(self.first_child[offsets[-1]]))
        return offsets

    @property
    def max_size(self) -> int:
        """The number of items in the largest itemset."""
        return len(self.level_offsets) - 2

    def iter_chunks(self, job: MiningJob) -> Iterator[tuple[int, slice]]:
        """Yield (itemset size, node slice) for all non-root nodes in order, checking `job` for cancellation."""
        for size in range(1, self.max_size + 1):
            level_start, level_end = self.level_offsets[size : size + 2]
            for start in range(level_start, level_end, CHUNK_SIZE):
                job.progress.raise_if_cancelled()
                yield size, slice(start, min(start + CHUNK_SIZE, level_end))

    def build_subset_links(self, job: MiningJob) -> SubsetLinks:
        """Link each node to its immediate subsets, in memory allocated from `job`."""
        base_offsets, link_count = [], 0
        for size in range(self.max_size + 1):
            level_start, level_end = self.level_offsets[size : size + 2]
            base_offsets.append(link_count - level_start * size)
            link_count += (level_end - level_start) * size
        links = SubsetLinks(job.allocate_array(link_count), np.array(base_offsets, np.int64))
        builder = LatticeBuilder(job)
        for size in range(1, self.max_size + 1):
            builder.link_subsets(self, links, size)
        return links

    def iter_ancestors(self, nodes: NodeArray) -> Iterator[NodeArray]:
        """Yield `nodes`, then their parents, and so on until all are the root. A node that reaches it stays 0."""
        while nodes.any():
            yield nodes
            nodes = self.parents.take(nodes)
