# cython: infer_types=True, cdivision=True
"""Apriori-TID (Agrawal and Srikant, 1994): after the pairs, the baskets are not read again.

Instead, each level passes on a TID buffer, which lists the level's itemsets that each basket contains. A basket
contains a candidate if it contains the two itemsets that were joined to form it, and is dropped once it contains none.

A TID buffer is an array of words. It has a section per highest rank: the rank, the total length of its entries, and the
entries. An entry covers a block of 64 baskets: its own length, then pairs of an itemset's index and the bitset of the
baskets that contain that itemset. An entry of length 0 terminates the section.
"""

import cython
import numpy as np
from numpy.typing import NDArray

from posbasket.mining.algorithms.context import SearchContext
from posbasket.mining.algorithms.levels_kernel import mine_levelwise
from posbasket.mining.job import Int32Array
from posbasket.mining.results.lattice import Lattice, SubsetLinks

if not cython.compiled:
    from posbasket.mining.algorithms.levels_kernel import LevelMiner
    from posbasket.mining.algorithms.pointers import (
        Index,
        IntPointer,
        Word,
        WordPointer,
        clear_words,
        popcount,
        slice_words,
        to_word_pointer,
    )

TidBuffers = dict[int, NDArray[np.uint64]]  # keyed by batch index


def mine_apriori_tid(context: SearchContext) -> Int32Array:
    """Return the itemset tree of `context`, mined with Apriori-TID."""
    buffers: TidBuffers = {}
    return mine_levelwise(context, lambda lattice, links: AprioriTidMiner(context, lattice, links, buffers))


class AprioriTidMiner(LevelMiner):
    """Counts candidates from the previous level's TID buffer, and replaces it in `buffers` with this level's."""

    def __init__(self, context: SearchContext, lattice: Lattice, links: SubsetLinks, buffers: TidBuffers) -> None:
        super().__init__(context, lattice, links)
        self.buffers = buffers

    def mine_batch(self, batch: Index) -> list[Int32Array]:
        self.output_buffer = np.empty(0, np.uint64)
        self.input = to_word_pointer(self.buffers.setdefault(batch, self.output_buffer))
        self.read_offset = self.write_offset = self.output_capacity = 0
        results = super().mine_batch(batch)
        self.buffers[batch] = self.output_buffer
        return results

    def count_candidates(self, rank: Index, candidate_count: Index) -> None:
        entries = self._build_pair_entries(rank) if self.level_size == 2 else self._read_entries(rank)
        itemset_count = self.end_node - self.start_node
        self.itemset_bitsets = self.allocate_words(itemset_count)
        clear_words(self.itemset_bitsets, itemset_count)
        self.candidate_offsets = self.allocate_ints(itemset_count + 1)
        candidate: Index = 0
        for itemset in range(itemset_count + 1):
            while candidate < candidate_count and self.left_nodes[candidate] < self.start_node + itemset:
                candidate += 1
            self.candidate_offsets[itemset] = candidate
        self._scan_entries(entries, self.support_counts, False)
        if self.level_size + 1 < self.max_size:
            self._write_frequent_candidates(rank, entries, candidate_count)

    def _build_pair_entries(self, rank: Index) -> WordPointer:
        """Return the entries for the frequent pairs of `rank`, built from the baskets."""
        entries = self.allocate_words(self.count_blocks(rank) * (2 * (self.end_node - self.start_node) + 1) + 1)
        start: Index = 0
        for block in range(self.count_blocks(rank)):
            self.read_block(rank, block)
            end: Index = start + 1
            for pair_node in range(self.start_node, self.end_node):
                bitset: Word = self.block_bitsets[self.node_ranks[pair_node]]
                entries[end], entries[end + 1] = pair_node - self.start_node, bitset
                end += 2 * (bitset != 0)
            if end > start + 1:
                entries[start], start = end - start, end
        entries[start] = 0
        return entries

    def _read_entries(self, rank: Index) -> WordPointer:
        """Advance through the input buffer to the section of `rank`, which must exist, and return its entries."""
        while True:
            section_rank: Index = self.input[self.read_offset]
            length: Index = self.input[self.read_offset + 1]
            self.read_offset += 2 + length
            if section_rank == rank:
                return slice_words(self.input, self.read_offset - length, length)

    def _scan_entries(self, entries: WordPointer, values: IntPointer, should_write: bool) -> None:
        """Compute each candidate's bitset in each of `entries`. `values` has one element per candidate.

        If `should_write`, output candidate i's bitsets under the itemset index `values[i]`, unless that is negative.
        Otherwise add candidate i's support count to `values[i]`.
        """
        bitsets, candidate_offsets, right_nodes, start_node = (
            self.itemset_bitsets,
            self.candidate_offsets,
            self.right_nodes,
            self.start_node,
        )
        start: Index = 0
        while entries[start]:
            self.check_cancelled()
            end: Index = entries[start]
            end += start
            cursor: Index = self.write_offset + 1
            for cell in range(start + 1, end, 2):  # an itemset is joined only with earlier ones, already in `bitsets`
                itemset: Index = entries[cell]
                left_bitset: Word = entries[cell + 1]
                bitsets[itemset] = left_bitset
                for candidate in range(candidate_offsets[itemset], candidate_offsets[itemset + 1]):
                    bitset: Word = left_bitset & bitsets[right_nodes[candidate] - start_node]
                    if not should_write:
                        values[candidate] += popcount(bitset)
                    elif values[candidate] >= 0 and bitset:
                        self.output[cursor], self.output[cursor + 1] = values[candidate], bitset
                        cursor += 2
            if cursor > self.write_offset + 1:
                self.output[self.write_offset], self.write_offset = cursor - self.write_offset, cursor
            for cell in range(start + 1, end, 2):
                bitsets[entries[cell]] = 0
            start = end

    def _write_frequent_candidates(self, rank: Index, entries: WordPointer, candidate_count: Index) -> None:
        """Write the frequent candidates to the output buffer, under their indices within the next level of `rank`."""
        new_indices, block_count = self.allocate_ints(candidate_count), self.count_blocks(rank)
        frequent_count: Index = 0
        min_capacity: Index = self.write_offset + block_count + 3
        for candidate in range(candidate_count):
            new_indices[candidate] = -1
            if self.support_counts[candidate] >= self.min_count:
                new_indices[candidate] = frequent_count
                frequent_count += 1
                min_capacity += 2 * min(self.support_counts[candidate], block_count)
        if frequent_count > 1:
            self._write_section(rank, entries, new_indices, min_capacity)

    def _write_section(self, rank: Index, entries: WordPointer, new_indices: IntPointer, min_capacity: Index) -> None:
        if min_capacity > self.output_capacity:
            with cython.gil:
                self._grow_output(min_capacity + min_capacity // 2)
        start = self.write_offset
        self.write_offset += 2
        self._scan_entries(entries, new_indices, True)
        self.output[self.write_offset] = 0
        self.write_offset += 1
        self.output[start], self.output[start + 1] = rank, self.write_offset - start - 2

    def _grow_output(self, capacity: Index) -> None:
        new_buffer = self.job.allocate_array(capacity, np.uint64)
        new_buffer[: self.write_offset] = self.output_buffer[: self.write_offset]
        self.output_buffer, self.output, self.output_capacity = new_buffer, to_word_pointer(new_buffer), capacity
