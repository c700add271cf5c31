"""Encodes baskets for the algorithms: infrequent items are dropped, and each other item is replaced by its rank.

Rank 0 is the most frequent item. Both encodings include an inverted index in CSR form: rank r has one occurrence for
each basket that contains it, in `occurrences[rank_offsets[r]:rank_offsets[r + 1]]`.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from posbasket.core.baskets import Baskets, make_malformed_error
from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.mining.algorithms.encoding_kernel import PartitionEncoder
from posbasket.mining.job import MAX_THREADS, Int32Array, MiningJob, choose_thread_count

# Kernels copy this many cells of a row at a time. The padding also prevents false sharing between partitions.
PADDING_CELLS = 16
PARTITION_ENTRIES = 150_000


@dataclass(frozen=True, eq=False)
class EncodedRows:
    """Each basket as a row of ascending ranks, concatenated in `rows`.

    An occurrence is the offset of its row in `rows`. `positions` has the index of each occurrence's rank within its
    row, modulo 256 so that it fits in a byte. The true index can be higher only if `has_long_rows`.
    """

    rank_offsets: Int32Array
    occurrences: Int32Array
    positions: NDArray[np.uint8]
    rows: Int32Array
    has_long_rows: bool


@dataclass(frozen=True, eq=False)
class EncodedMasks:
    """Each basket as a bit mask with one bit per rank, which suits few ranks. An occurrence is a basket index."""

    rank_offsets: Int32Array
    occurrences: Int32Array
    masks: NDArray[np.uint64]  # shape (plane count, basket count): plane p has word p of every basket's mask


def make_duplicate_item_error() -> PosbasketError:
    return make_malformed_error(_("a basket holds an item twice"))


class BasketEncoder:
    """Counts the baskets that contain each item (`item_counts`), and encodes the baskets for any subset of items.

    The baskets are partitioned for parallelism and cache locality. The constructor raises `PosbasketError` if their
    offsets or item indices are invalid, and the encoding methods do if a basket contains an encoded item twice.
    """

    def __init__(self, baskets: Baskets, job: MiningJob) -> None:
        self.baskets = baskets = baskets.validate_arrays()
        entry_count = len(baskets.items)
        cache_sized_count = entry_count // max(PARTITION_ENTRIES, 8 * len(baskets.labels)) // MAX_THREADS * MAX_THREADS
        partition_count = max(choose_thread_count(entry_count // 4), cache_sized_count)
        self._partition_bounds = [len(baskets) * index // partition_count for index in range(partition_count + 1)]
        self._partition_item_counts = np.zeros((partition_count, len(baskets.labels)), np.int32)

        def count_partition(partition: int) -> bool:
            return self._create_kernel(partition, job).count_items(self._partition_item_counts[partition])

        if not all(job.run_batches(partition_count, lambda: count_partition)):
            raise make_malformed_error(_("an item has no label"))
        self.item_counts: Int32Array = self._partition_item_counts.sum(axis=0, dtype=np.int32)

    def sort_by_frequency(self, item_mask: NDArray[np.bool_]) -> NDArray[np.intp]:
        """Return the items for which `item_mask` is true, sorted by descending count and then by index."""
        items = item_mask.nonzero()[0]
        keys = (-self.item_counts[items].astype(np.int64) << 32) + items
        keys.sort()
        return keys & 0xFFFFFFFF

    def compute_item_ranks(self, items_by_rank: NDArray[np.intp]) -> Int32Array:
        """Return each item's index in `items_by_rank`, or -1 for an item that is not in it."""
        item_ranks = np.full(len(self.item_counts), -1, np.int32)
        item_ranks[items_by_rank] = np.arange(len(items_by_rank))
        return item_ranks

    def encode_rows(self, items_by_rank: NDArray[np.intp], job: MiningJob) -> EncodedRows:
        """Encode the baskets as rows, in which `items_by_rank[r]` becomes rank r and all other items are dropped."""
        item_ranks = self.compute_item_ranks(items_by_rank)
        rank_offsets, partition_starts = self._compute_occurrence_offsets(items_by_rank)
        occurrence_count = int(rank_offsets[-1])
        cell_count = occurrence_count + PADDING_CELLS * len(partition_starts)
        # A single allocation, so that the operating system can back it with huge pages.
        block = job.allocate_array(cell_count + occurrence_count + occurrence_count // 4 + 1)
        rows, occurrences = block[:cell_count], block[cell_count : cell_count + occurrence_count]
        positions = block[cell_count + occurrence_count :].view(np.uint8)

        def encode_partition(partition: int) -> int:
            kernel, cursors = self._create_kernel(partition, job), partition_starts[partition].copy()
            row_start = int((cursors - partition_starts[0]).sum()) + PADDING_CELLS * partition
            kernel.fill_occurrences(item_ranks, cursors, row_start, rows, occurrences)
            return kernel.fill_rows(partition_starts[partition], cursors, rows, occurrences, positions)

        position_bits = job.run_batches(len(partition_starts), lambda: encode_partition)
        if min(position_bits) < 0:
            raise make_duplicate_item_error()
        return EncodedRows(rank_offsets, occurrences, positions, rows, max(position_bits) > 255)

    def encode_masks(self, items_by_rank: NDArray[np.intp], job: MiningJob) -> EncodedMasks:
        """Encode the baskets as masks, in which `items_by_rank[r]` becomes bit r and all other items are dropped."""
        item_ranks = self.compute_item_ranks(items_by_rank)
        rank_offsets, partition_starts = self._compute_occurrence_offsets(items_by_rank)
        word_count = (len(items_by_rank) + 63) // 64 * len(self.baskets)
        block = job.allocate_array(word_count + int(rank_offsets[-1]) // 2 + 1, np.uint64)
        masks, occurrences = block[:word_count].reshape(-1, len(self.baskets)), block[word_count:].view(np.int32)

        def encode_partition(partition: int) -> bool:
            cursors = partition_starts[partition].copy()
            return self._create_kernel(partition, job).fill_masks(item_ranks, cursors, masks, occurrences)

        if not all(job.run_batches(len(partition_starts), lambda: encode_partition)):
            raise make_duplicate_item_error()
        return EncodedMasks(rank_offsets, occurrences, masks)

    def _create_kernel(self, partition: int, job: MiningJob) -> PartitionEncoder:
        start_basket, end_basket = self._partition_bounds[partition : partition + 2]
        return PartitionEncoder(job, self.baskets, start_basket, end_basket)

    def _compute_occurrence_offsets(self, items_by_rank: NDArray[np.intp]) -> tuple[Int32Array, list[Int32Array]]:
        """Return `rank_offsets`, and for each partition the index of its first occurrence of each rank."""
        rank_offsets = np.zeros(len(items_by_rank) + 1, np.int32)
        self.item_counts[items_by_rank].cumsum(out=rank_offsets[1:])
        partition_starts = [rank_offsets[:-1]]
        for item_counts in self._partition_item_counts[:-1]:
            partition_starts.append(partition_starts[-1] + item_counts[items_by_rank])
        return rank_offsets, partition_starts
