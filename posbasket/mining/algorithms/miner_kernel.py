# cython: infer_types=True, cdivision=True
"""The base class of the algorithms: iterating over ranks, counting frequent extensions, and recording itemsets.

Terms used by all subclasses:

- An extension of an itemset is a lower-ranked item that is frequent together with it.
- A projection is a conditional database: the baskets that contain an itemset, concatenated in one flat buffer.
- An item is an index local to a projection, and `ranks[item]` is its rank. At the top level the two are equal.
- A node is a row index in the itemset tree, which context.py describes.
"""

import cython

from posbasket.mining.algorithms.context import SearchContext
from posbasket.mining.algorithms.encoding import EncodedRows
from posbasket.mining.job import Int32Array

if not cython.compiled:
    from posbasket.mining.algorithms.pointers import (
        BytePointer,
        Index,
        IntPointer,
        Word,
        clear_ints,
        clear_words,
        copy_ints,
        make_bit,
        popcount,
        prefetch,
        slice_bytes,
        slice_ints,
        to_byte_pointer,
        to_int_pointer,
    )
    from posbasket.mining.algorithms.workspace_kernel import Workspace


class Miner(Workspace):
    """One thread's worker for a search. Subclasses implement `mine_rank`."""

    def __init__(self, context: SearchContext) -> None:
        super().__init__(context.job)
        self.context = context
        self.rank_count = len(context.items_by_rank)
        self.min_count = context.min_count
        self.max_size = context.max_size
        self.batch_count = context.batch_count
        self.budget_max_size = context.job.budget.max_itemset_size
        self.base_node_count = self.rank_count + 1  # rows of the itemset tree that precede this miner's results

        self.identity_ranks = self.allocate_ints(self.rank_count)
        for rank in range(self.rank_count):
            self.identity_ranks[rank] = rank
        self.extensions = self.allocate_ints(self.rank_count)
        self.extension_supports = self.allocate_ints(self.rank_count)
        self.item_counts = self.allocate_ints(self.rank_count)
        clear_ints(self.item_counts, self.rank_count)
        self.frequent_bits = self.allocate_words(self.rank_count // 64 + 1)  # items whose count has reached min_count
        clear_words(self.frequent_bits, self.rank_count // 64 + 1)

    def attach_rows(self, encoded: EncodedRows) -> Miner:
        """Use `encoded` as the input, and return this miner."""
        self.encoded: object = encoded  # keeps the arrays behind the pointers alive
        self.rank_offsets, self.occurrences, self.positions = (
            to_int_pointer(encoded.rank_offsets),
            to_int_pointer(encoded.occurrences),
            to_byte_pointer(encoded.positions),
        )
        self.rows, self.has_long_rows = to_int_pointer(encoded.rows), encoded.has_long_rows
        return self

    def mine_batch(self, batch: Index) -> list[Int32Array]:
        """Mine every `batch_count`-th rank, starting `batch` below the highest. Return the new itemset tree rows."""
        self.next_node = self.base_node_count
        rank: Index = self.rank_count - 1 - batch
        with cython.nogil:
            while rank > 0:
                self.check_cancelled()
                saved_top = self.stack_top
                self.mine_rank(rank)
                self.release_to(saved_top)
                rank -= self.batch_count
        return self.collect_results()

    def mine_rank(self, rank: Index) -> None:
        """Record the itemsets whose highest rank (least frequent item) is `rank`. Its singleton is node `rank + 1`."""
        with cython.gil:
            raise NotImplementedError

    def record_children(
        self, parent: Index, size: Index, ranks: IntPointer, counts: IntPointer, child_count: Index
    ) -> Index:
        """Record all children of node `parent`, which are itemsets of `size` items. Return the first child's node.

        Child i adds `ranks[i]` and has the support count `counts[i]`. Raises `OverBudget` if an itemset of `size` items
        has more subsets than the result limit allows.
        """
        if size > self.budget_max_size and child_count:
            with cython.gil:
                raise self.job.make_overflow_error()
        first_node = self.next_node
        results = self.reserve_results(child_count)
        for child in range(child_count):
            results[3 * child] = parent if parent < self.base_node_count else parent - first_node - child
            results[3 * child + 1] = ranks[child]
            results[3 * child + 2] = counts[child]
        self.next_node += child_count
        return first_node

    def record_extensions(self, parent: Index, size: Index, ranks: IntPointer, extension_count: Index) -> IntPointer:
        """Record `extensions` as the children of node `parent`, and return their ranks. Item i has rank `ranks[i]`."""
        extension_ranks = self.allocate_ints(extension_count)
        for extension in range(extension_count):
            extension_ranks[extension] = ranks[self.extensions[extension]]
        self.record_children(parent, size, extension_ranks, self.extension_supports, extension_count)
        return extension_ranks

    def list_extensions(self, item: Index) -> Index:
        """Fill `extensions` and `extension_supports` with the items below `item` that are frequent in `item_counts`.

        Returns the number of extensions.
        """
        item_counts, extensions, min_count = self.item_counts, self.extensions, self.min_count
        extension_count: Index = 0
        for other_item in range(item):
            extensions[extension_count] = other_item
            extension_count += item_counts[other_item] >= min_count
        for extension in range(extension_count):
            self.extension_supports[extension] = item_counts[extensions[extension]]
        return extension_count

    def list_flagged_extensions(self, item: Index) -> Index:
        """Like `list_extensions`, but read and clear `frequent_bits`. Faster when few of many items were counted."""
        extension_count: Index = 0
        self.frequent_bits[item >> 6] &= make_bit(item) - 1
        for word_index in range(item // 64 + 1):
            word: Word = self.frequent_bits[word_index]
            self.frequent_bits[word_index] = 0
            while word:
                other_item: Index = 64 * word_index + popcount(~word & (word - 1))  # the lowest set bit
                self.extensions[extension_count] = other_item
                self.extension_supports[extension_count] = self.item_counts[other_item]
                extension_count += 1
                word &= word - 1
        return extension_count

    def project_rank(self, rank: Index) -> None:
        """Build the projection of `rank` from the attached rows."""
        start: Index = self.rank_offsets[rank]
        row_count: Index = self.rank_offsets[rank + 1] - start
        self.project_item(
            self.rows, slice_ints(self.occurrences, start), slice_bytes(self.positions, start), row_count, rank
        )

    def project_item(
        self, rows: IntPointer, row_starts: IntPointer, positions: BytePointer, row_count: Index, item: Index
    ) -> None:
        """Concatenate in `projection` each row's prefix up to and including `item`, unless it is only `item`.

        Row i starts at `rows[row_starts[i]]`, and `positions[i]` is the index of `item` in it, modulo 256. Flat loops
        over the result run several times faster than a nested loop per basket, whose exit branch is mispredicted.
        """
        has_long_rows: cython.bint = self.has_long_rows and item > 255
        length: Index = row_count
        for row in range(row_count):
            length += (
                _find_prefix_length(rows, row_starts[row], positions[row], item) - 1
                if has_long_rows
                else positions[row]
            )
        cells = self.allocate_ints(length + 16)
        length = 0
        for row in range(row_count):
            if row & 65535 == 65535:
                self.check_cancelled()
            later_row = slice_ints(rows, row_starts[min(row + 24, row_count - 1)])
            prefetch(later_row)
            prefetch(slice_ints(later_row, 15))
            start: Index = row_starts[row]
            prefix_length: Index = (
                _find_prefix_length(rows, start, positions[row], item) if has_long_rows else positions[row] + 1
            )
            copy_ints(slice_ints(cells, length), slice_ints(rows, start), 16)  # a constant length compiles to no loop
            if prefix_length > 16:
                copy_ints(slice_ints(cells, length), slice_ints(rows, start), prefix_length)
            length += prefix_length - (prefix_length == 1)
        self.projection, self.projection_length = cells, length

    def find_extensions(self, item: Index, should_compact: bool) -> Index:
        """Count the items in `projection`, list the extensions of `item`, and return their number, n.

        If `should_compact` and n > 1, `projection` is rewritten to contain only the extensions, renumbered from 0. The
        value n then represents `item` and terminates each row, and `extension_supports[n]` is the row count.
        """
        item_counts, cells, length, min_count = (
            self.item_counts,
            self.projection,
            self.projection_length,
            self.min_count,
        )
        self.check_cancelled()
        if item < 2 * length:
            for cell in range(0, length - 3, 4):
                for lane in range(4):
                    item_counts[cells[cell + lane]] += 1
            for cell in range(length & ~3, length):
                item_counts[cells[cell]] += 1
            extension_count = self.list_extensions(item)
        else:
            for cell in range(length):
                other_item: Index = cells[cell]
                item_counts[other_item] += 1
                if item_counts[other_item] == min_count:
                    self.frequent_bits[other_item >> 6] |= make_bit(other_item)
            extension_count = self.list_flagged_extensions(item)
        if should_compact and extension_count > 1:
            self.extensions[extension_count], self.extension_supports[extension_count] = item, item_counts[item]
            self._compact_projection(cells, length, extension_count)

        if item < 16 * length:
            clear_ints(item_counts, item + 1)
        else:
            for cell in range(length):
                item_counts[cells[cell]] = 0
        return extension_count

    def _compact_projection(self, cells: IntPointer, length: Index, extension_count: Index) -> None:
        """Replace `projection` by the entries of `cells` that are in `extensions`, as indices into `extensions`."""
        codes = self.item_counts  # reused as a lookup table: a negative value is the complement of the new index
        compacted_length: Index = 0
        for extension in range(extension_count + 1):
            compacted_length += self.extension_supports[extension]
            codes[self.extensions[extension]] = ~extension
        projection = self.allocate_ints(compacted_length + 16)
        write_index: Index = 0
        for lane in range(3):
            cells[length + lane] = cells[length - 1]  # padding for the unrolled loop: its output lies past the end
        for cell in range(0, length, 4):
            for lane in range(4):
                code = codes[cells[cell + lane]]
                projection[write_index] = ~code
                write_index += code < 0
        self.projection, self.projection_length = projection, compacted_length


def _find_prefix_length(rows: IntPointer, row_start: Index, position: Index, item: Index) -> Index:
    """Return the length of a row's prefix up to and including `item`, given its `position` modulo 256."""
    while rows[row_start + position] != item:
        position += 256
    return position + 1
