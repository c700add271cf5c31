# cython: infer_types=True, cdivision=True
"""Counts the items in a partition of the baskets, and encodes that partition as sorted rank rows or as bit masks.

The loops are branchless and iterate over the flat item array. A nested loop per basket would spend more time on its
mispredicted exit branch than on the basket's two or three items. encoding.py describes the output formats.
"""

import cython
import numpy as np
from numpy.typing import NDArray

from posbasket.core.baskets import Baskets
from posbasket.mining.job import Int32Array, MiningJob

if not cython.compiled:
    from posbasket.mining.algorithms.pointers import (
        Index,
        IntPointer,
        Word,
        clear_ints,
        clear_words,
        make_bit,
        slice_ints,
        slice_words,
        to_byte_pointer,
        to_int_pointer,
        to_long_pointer,
        to_word_pointer,
    )
    from posbasket.mining.algorithms.workspace_kernel import Workspace

WINDOW_LENGTH = cython.declare(cython.Py_ssize_t, 2048)  # entries of `baskets.items` read at a time


class PartitionEncoder(Workspace):
    """Reads `baskets[start_basket:end_basket]`. An instance supports one encoding pass."""

    def __init__(self, job: MiningJob, baskets: Baskets, start_basket: Index, end_basket: Index) -> None:
        super().__init__(job)
        self.baskets = baskets
        self.offsets = to_long_pointer(baskets.offsets)
        self.items = to_int_pointer(baskets.items)
        self.next_basket, self.end_basket = start_basket, end_basket
        self.next_entry = self.offsets[start_basket]
        self.basket_markers, self.window_ranks, self.window_baskets = (
            self.allocate_ints(WINDOW_LENGTH),
            self.allocate_ints(WINDOW_LENGTH),
            self.allocate_ints(WINDOW_LENGTH),
        )
        clear_ints(self.basket_markers, WINDOW_LENGTH)

    def count_items(self, item_counts: Int32Array) -> bool:
        """Add the partition's items to `item_counts`, of shape (label count,). Return False if one is out of range."""
        counts, items = to_int_pointer(item_counts), self.items
        label_count: Index = len(item_counts)
        start: Index = self.next_entry
        end: Index = self.offsets[self.end_basket]
        with cython.nogil:
            while start < end:
                self.check_cancelled()
                chunk_end: Index = min(start + 65536, end)
                for entry in range(start, chunk_end):
                    item: Index = items[entry]
                    if not 0 <= item < label_count:
                        with cython.gil:
                            return False
                    counts[item] += 1
                start = chunk_end
        return True

    def _read_window(self, ranks: IntPointer) -> Index:
        """Read the next entries into `window_ranks` and `window_baskets`, skipping items whose value in `ranks` is -1.

        Returns the number of entries stored, or -1 at the end of the partition.
        """
        self.check_cancelled()
        offsets, basket, start = self.offsets, self.next_basket, self.next_entry
        length: Index = min(WINDOW_LENGTH, offsets[self.end_basket] - start)
        if not length:
            return -1
        markers, window_ranks, window_baskets, items = (
            self.basket_markers,
            self.window_ranks,
            self.window_baskets,
            slice_ints(self.items, start),
        )
        entry_basket: cython.int = basket - 1
        while offsets[basket] < start + length:
            # Marks each basket's first entry. Stale markers of earlier windows are lower, so `max` below ignores them.
            markers[offsets[basket] - start] = basket
            basket += 1
        self.next_basket, self.next_entry = basket, start + length
        stored_count: Index = 0
        for entry in range(length):
            entry_basket = max(entry_basket, markers[entry])
            rank = ranks[items[entry]]
            window_ranks[stored_count], window_baskets[stored_count] = rank, entry_basket
            stored_count += rank >= 0
        return stored_count

    def fill_occurrences(
        self,
        item_ranks: Int32Array,
        rank_cursors: Int32Array,
        row_start: Index,
        row_array: Int32Array,
        occurrence_array: Int32Array,
    ) -> None:
        """Assign each basket a row in `row_array`, from `row_start` on, and append its start to its ranks' occurrences.

        `rank_cursors[r]` is rank r's next free index in `occurrence_array`, and is advanced in place. The first cell of
        each row is set to the index of its last cell, which `fill_rows` uses as a write cursor.
        """
        ranks, cursors, rows, occurrences = (
            to_int_pointer(item_ranks),
            to_int_pointer(rank_cursors),
            to_int_pointer(row_array),
            to_int_pointer(occurrence_array),
        )
        window_ranks, window_baskets = self.window_ranks, self.window_baskets
        cell: Index = row_start
        basket: Index = -1
        with cython.nogil:
            while (length := self._read_window(ranks)) >= 0:
                for entry in range(length):
                    entry_basket: Index = window_baskets[entry]
                    row_start += (cell - row_start) & (basket - entry_basket) >> 63  # becomes `cell` at a new basket
                    basket = entry_basket
                    rank: Index = window_ranks[entry]
                    occurrence: Index = cursors[rank]
                    occurrences[occurrence], cursors[rank], rows[row_start] = row_start, occurrence + 1, cell
                    cell += 1

    def fill_rows(
        self,
        rank_starts: Int32Array,
        rank_ends: Int32Array,
        row_array: Int32Array,
        occurrence_array: Int32Array,
        position_array: NDArray[np.uint8],
    ) -> int:
        """Write each rank into its rows, highest rank first and back to front, which sorts rows without comparisons.

        Rank r's occurrences in this partition are `occurrence_array[rank_starts[r]:rank_ends[r]]`. Returns the bitwise
        OR of all positions within rows, which exceeds 255 if any position does, or -1 if a basket has a duplicate item.
        """
        starts, ends, rows, occurrences = (
            to_int_pointer(rank_starts),
            to_int_pointer(rank_ends),
            to_int_pointer(row_array),
            to_int_pointer(occurrence_array),
        )
        positions = to_byte_pointer(position_array)
        rank_count: Index = len(rank_starts)
        duplicate_count: Index = 0
        position_bits: Index = 0
        with cython.nogil:
            for rank in range(rank_count - 1, -1, -1):
                self.check_cancelled()
                previous_start: Index = -1
                occurrence: Index
                for occurrence in range(starts[rank], ends[rank]):
                    row_start: Index = occurrences[occurrence]
                    cell: Index = rows[row_start]
                    rows[row_start] = cell - 1
                    rows[cell] = rank
                    positions[occurrence] = (cell - row_start) & 255
                    position_bits |= cell - row_start
                    duplicate_count += row_start == previous_start
                    previous_start = row_start
        return -1 if duplicate_count else position_bits

    def fill_masks(
        self,
        item_ranks: Int32Array,
        rank_cursors: Int32Array,
        mask_array: NDArray[np.uint64],
        occurrence_array: Int32Array,
    ) -> bool:
        """Write each basket's mask to `mask_array`, and append the basket's index to its ranks' occurrences.

        `mask_array` has shape (plane count, basket count). `rank_cursors[r]` is rank r's next free index in
        `occurrence_array`, and is advanced in place. Returns False if a basket has a duplicate item.
        """
        ranks, cursors, masks, occurrences = (
            to_int_pointer(item_ranks),
            to_int_pointer(rank_cursors),
            to_word_pointer(mask_array),
            to_int_pointer(occurrence_array),
        )
        window_ranks, window_baskets = self.window_ranks, self.window_baskets
        plane_count: Index = mask_array.shape[0]
        basket_count: Index = mask_array.shape[1]
        pending_basket: Index = -1  # the previous window's last basket, which may continue in the next window
        duplicate_bits: Word = 0
        with cython.nogil:
            # The second half maps a rank to its bit in plane 0. Read from 64 × p words earlier, it serves plane p.
            bit_table = self.allocate_words(128 * plane_count)
            clear_words(bit_table, 128 * plane_count)
            for bit_index in range(64):
                bit_table[64 * plane_count + bit_index] = make_bit(bit_index)
            while (length := self._read_window(ranks)) >= 0:
                for entry in range(length):
                    rank: Index = window_ranks[entry]
                    occurrence: Index = cursors[rank]
                    occurrences[occurrence], cursors[rank] = window_baskets[entry], occurrence + 1
                for plane_index in range(plane_count):
                    plane = slice_words(masks, plane_index * basket_count, basket_count)
                    rank_bits = slice_words(bit_table, 64 * (plane_count - plane_index), 64 * plane_count)
                    basket: Index = pending_basket
                    mask: Word = plane[basket] if basket >= 0 else 0
                    for entry in range(length):
                        entry_basket: Index = window_baskets[entry]
                        mask &= ~((basket - entry_basket) >> 63)  # becomes 0 at a new basket
                        basket = entry_basket
                        duplicate_bits |= mask & rank_bits[window_ranks[entry]]
                        mask |= rank_bits[window_ranks[entry]]
                        plane[basket] = mask
                pending_basket = window_baskets[length - 1] if length else pending_basket
        return duplicate_bits == 0
