# cython: infer_types=True, cdivision=True
"""FP-Growth (Han, Pei and Yin, 2000): the baskets are merged into an FP-tree, which is mined by conditional trees.

An FP-tree is an int32 array with four cells per node: parent, item, weight and most recently added child. A node is
identified by the offset of its first cell, and the root is 0. A tree is built one item at a time, so an item's nodes
are contiguous, and the header table needs only their start offset.
"""

import cython

from posbasket.mining.algorithms.context import SearchContext
from posbasket.mining.algorithms.encoding import EncodedRows
from posbasket.mining.job import Int32Array

if not cython.compiled:
    from posbasket.mining.algorithms.miner_kernel import Miner
    from posbasket.mining.algorithms.pointers import Index, IntPointer, clear_ints, make_bit, slice_ints, to_int_pointer


def mine_fp_growth(context: SearchContext) -> Int32Array:
    """Return the itemset tree of `context`, mined with FP-Growth."""
    tree_owner = FpGrowthMiner(context)
    tree_owner.build_initial_tree(context.encode_rows())
    return context.extend_tree(
        context.build_singleton_tree(), lambda: FpGrowthMiner(context).attach_tree(tree_owner).mine_batch
    )


class FpGrowthMiner(Miner):
    def build_initial_tree(self, encoded: EncodedRows) -> None:
        """Build the FP-tree of all baskets. Each basket is a path, identified by the start offset of its row."""
        row_starts, offsets = to_int_pointer(encoded.occurrences), to_int_pointer(encoded.rank_offsets)
        path_count: Index = len(encoded.rows)
        with cython.nogil:
            self.header = self.allocate_ints(self.rank_count + 1)
            self.tree = self._build_tree(
                row_starts, offsets, slice_ints(offsets, 1), self.rank_count, path_count, False, self.header
            )

    def attach_tree(self, tree_owner: FpGrowthMiner) -> FpGrowthMiner:
        """Use the initial FP-tree of `tree_owner` as the input, and return this miner. Threads share it read-only."""
        self.tree_owner, self.tree, self.header = tree_owner, tree_owner.tree, tree_owner.header
        return self

    def mine_rank(self, rank: Index) -> None:
        self._mine_node(rank + 1, 1, self.tree, self.header, rank, self.identity_ranks)

    def _mine_node(
        self, node: Index, size: Index, tree: IntPointer, header: IntPointer, item: Index, ranks: IntPointer
    ) -> None:
        """Record the descendants of `node`, an itemset of `size` items whose last item is `item` of FP-tree `tree`."""
        self.check_cancelled()
        saved_top, first_child = self.stack_top, self.next_node
        child_count = self._count_pattern_base(tree, header[item], header[item + 1], item)
        child_ranks = self.record_extensions(node, size + 1, ranks, child_count)
        if child_count > 1 and size + 1 < self.max_size:
            child_header = self.allocate_ints(child_count + 1)
            child_tree = self._build_conditional_tree(tree, header[item], header[item + 1], child_count, child_header)
            for child in range(child_count - 1, 0, -1):
                self._mine_node(first_child + child, size + 1, child_tree, child_header, child, child_ranks)
        self.release_to(saved_top)

    def _count_pattern_base(self, tree: IntPointer, start: Index, end: Index, item: Index) -> Index:
        """List the extensions of `item`, whose nodes are `tree[start:end]`, and return their number.

        They are counted in its conditional pattern base: the paths from those nodes to the root.
        """
        item_counts, min_count = self.item_counts, self.min_count
        clear_ints(item_counts, item)
        for leaf in range(start, end, 4):
            weight: Index = tree[leaf + 2]
            ancestor: Index = tree[leaf]
            while ancestor:
                other_item: Index = tree[ancestor + 1]
                previous_count: Index = item_counts[other_item]
                item_counts[other_item] = previous_count + weight
                if previous_count < min_count <= previous_count + weight:
                    self.frequent_bits[other_item >> 6] |= make_bit(other_item)
                ancestor = tree[ancestor]
        return self.list_flagged_extensions(item)

    def _build_conditional_tree(
        self, tree: IntPointer, start: Index, end: Index, extension_count: Index, header: IntPointer
    ) -> IntPointer:
        """Return the FP-tree of the paths above the nodes `tree[start:end]`, restricted to the listed `extensions`.

        Fills `header`, of length `extension_count + 1`.
        """
        codes, path_count = self.item_counts, (end - start) // 4  # a negative code is an extension index's complement
        starts, ends = self.allocate_ints(extension_count), self.allocate_ints(extension_count)
        capacity: Index = 0
        for extension in range(extension_count):
            codes[self.extensions[extension]] = ~extension
            starts[extension] = ends[extension] = capacity
            capacity += min(self.extension_supports[extension], path_count)
        entries = self.allocate_ints(2 * capacity)
        for path in range(path_count):
            ancestor: Index = tree[start + 4 * path]
            while ancestor:
                extension = ~codes[tree[ancestor + 1]]
                if extension >= 0:
                    entry: Index = ends[extension]
                    entries[2 * entry], entries[2 * entry + 1] = path, tree[start + 4 * path + 2]
                    ends[extension] = entry + 1
                ancestor = tree[ancestor]
        return self._build_tree(entries, starts, ends, extension_count, path_count, True, header)

    def _build_tree(
        self,
        entries: IntPointer,
        starts: IntPointer,
        ends: IntPointer,
        item_count: Index,
        path_count: Index,
        is_weighted: bool,
        header: IntPointer,
    ) -> IntPointer:
        """Merge paths into a new FP-tree, fill its `header` of length `item_count + 1`, and return the tree.

        Entries `starts[i]:ends[i]` list the paths that contain item i. An entry is a path index below `path_count`,
        followed by the path's weight if `is_weighted`.
        """
        max_nodes: Index = 1
        for item in range(item_count):
            max_nodes += ends[item] - starts[item]
        tree = self.allocate_ints(4 * max_nodes)
        clear_ints(tree, 4)
        saved_top = self.stack_top
        path_nodes = self.allocate_ints(path_count)  # the deepest node inserted so far for each path
        clear_ints(path_nodes, path_count)
        next_offset: Index = 4
        for item in range(item_count):
            self.check_cancelled()
            header[item] = item_start = next_offset
            entry: Index
            for entry in range(starts[item], ends[item]):
                path: Index = entries[2 * entry if is_weighted else entry]
                parent: Index = path_nodes[path]
                child: Index = tree[parent + 3]
                if child < item_start:
                    child = tree[parent + 3] = next_offset
                    tree[child], tree[child + 1], tree[child + 2], tree[child + 3] = parent, item, 0, 0
                    next_offset += 4
                tree[child + 2] += entries[2 * entry + 1] if is_weighted else 1
                path_nodes[path] = child
        header[item_count] = next_offset
        self.release_to(saved_top)
        return tree
