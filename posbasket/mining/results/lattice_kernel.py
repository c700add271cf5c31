# cython: infer_types=True, cdivision=True
"""Sorts an itemset tree into the canonical lattice order, and links each itemset to its immediate subsets."""

from typing import TYPE_CHECKING

import cython

from posbasket.mining.job import Int32Array

if TYPE_CHECKING:
    from posbasket.mining.results.lattice import Lattice, SubsetLinks

if not cython.compiled:
    from posbasket.mining.algorithms.pointers import Index, IntPointer, clear_ints, to_int_pointer, to_long_pointer
    from posbasket.mining.algorithms.workspace_kernel import Workspace


def find_child(ranks: IntPointer, start: Index, end: Index, rank: Index) -> Index:
    """Return the node with `rank` among the siblings `start:end`, or 0 if there is none. Uses binary search."""
    length = end - start
    if length <= 0:
        return 0
    while length > 1:
        half = length >> 1
        start = start + half if ranks[start + half] <= rank else start
        length -= half
    return start if ranks[start] == rank else 0


class LatticeBuilder(Workspace):
    def fill_lattice(self, itemset_tree: Int32Array, lattice: Lattice) -> None:
        """Fill the preallocated arrays of `lattice` by a breadth-first traversal of `itemset_tree`."""
        tree, parents, ranks, counts = (
            to_int_pointer(itemset_tree),
            to_int_pointer(lattice.parents),
            to_int_pointer(lattice.ranks),
            to_int_pointer(lattice.counts),
        )
        first_child = to_int_pointer(lattice.first_child)
        node_count: Index = len(itemset_tree)
        with cython.nogil:
            child_ranges = self.allocate_ints(2 * node_count)  # for each tree row, the start and end of its child rows
            clear_ints(child_ranges, 2 * node_count)
            for row in range(node_count - 1, 0, -1):
                if row & 65535 == 0:
                    self.check_cancelled()
                parent: Index = tree[3 * row]
                parent += row if parent < 0 else 0
                child_ranges[2 * parent] = row
                child_ranges[2 * parent + 1] = max(child_ranges[2 * parent + 1], row + 1)

            parents[0] = ranks[0] = 0  # until a node is visited, `ranks` stores its row in the tree
            next_node: Index = 1
            for node in range(node_count):
                if node & 65535 == 0:
                    self.check_cancelled()
                row = ranks[node]
                ranks[node], counts[node], first_child[node] = tree[3 * row + 1], tree[3 * row + 2], next_node
                for child_row in range(child_ranges[2 * row], child_ranges[2 * row + 1]):
                    parents[next_node], ranks[next_node] = node, child_row
                    next_node += 1
            first_child[node_count] = node_count

    def link_subsets(self, lattice: Lattice, links: SubsetLinks, size: Index) -> None:
        """Fill `links` for the itemsets of `size` items. All smaller itemsets must be linked already.

        Removing an itemset's last item gives its parent. Removing any other item gives a child of the parent's subset
        without that item.
        """
        parents, ranks, first_child = (
            to_int_pointer(lattice.parents),
            to_int_pointer(lattice.ranks),
            to_int_pointer(lattice.first_child),
        )
        subsets, base_offsets = to_int_pointer(links.subsets), to_long_pointer(links.base_offsets)
        start_node: Index = lattice.level_offsets[size]
        end_node: Index = lattice.level_offsets[size + 1]
        with cython.nogil:
            for node in range(start_node, end_node):
                if node & 4095 == 0:
                    self.check_cancelled()
                parent: Index = parents[node]
                node_offset, parent_offset = (
                    base_offsets[size] + node * size,
                    base_offsets[size - 1] + parent * (size - 1),
                )
                for position in range(size - 1):
                    prefix: Index = subsets[parent_offset + position]
                    subsets[node_offset + position] = find_child(
                        ranks, first_child[prefix], first_child[prefix + 1], ranks[node]
                    )
                subsets[node_offset + size - 1] = parent
