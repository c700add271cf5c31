"""The input and output of a mining algorithm.

An algorithm is a function from a `SearchContext` to an itemset tree: an int32 array of shape (node count, 3), with one
row of parent, rank and support count per itemset. The itemset consists of its parent's items and that rank.

- The tree begins with the rows of `SearchContext.build_singleton_tree`.
- A node's rank is lower than its parent's, and the children of a parent are contiguous, in ascending rank.
- A negative parent is an offset relative to the node's own row, so the threads' results can be concatenated unchanged.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from posbasket.mining.algorithms.encoding import BasketEncoder, EncodedRows
from posbasket.mining.job import Int32Array, MiningJob, choose_batch_count


@dataclass(frozen=True, eq=False)
class SearchContext:
    """The parameters of one search for the itemsets that occur in at least `min_count` baskets."""

    encoder: BasketEncoder
    items_by_rank: NDArray[np.intp]  # the frequent items, most frequent first
    min_count: int
    max_size: int  # at least 2 when passed to an algorithm
    job: MiningJob
    spark_master: str | None = None

    @cached_property
    def entry_count(self) -> int:
        """The total number of occurrences of frequent items in the baskets."""
        return int(self.encoder.item_counts[self.items_by_rank].sum())

    @property
    def batch_count(self) -> int:
        """The number of batches, B. Itemsets are partitioned by their highest rank, and a batch has every Bth rank."""
        return choose_batch_count(self.entry_count)

    def encode_rows(self) -> EncodedRows:
        return self.encoder.encode_rows(self.items_by_rank, self.job)

    def build_singleton_tree(self) -> Int32Array:
        """Return the first rows of every itemset tree: the empty set, then the singleton of each rank."""
        tree = np.zeros((len(self.items_by_rank) + 1, 3), np.int32)
        tree[0, 2] = len(self.encoder.baskets)
        tree[1:, 1] = np.arange(len(self.items_by_rank))
        tree[1:, 2] = self.encoder.item_counts[self.items_by_rank]
        return tree

    def extend_tree(
        self, tree: Int32Array, create_worker: Callable[[], Callable[[int], list[Int32Array]]]
    ) -> Int32Array:
        """Run all batches with `MiningJob.run_batches`, and return a copy of `tree` with their rows appended."""
        batch_results = self.job.run_batches(self.batch_count, create_worker)
        return self.job.concatenate_results([[tree.reshape(-1)], *batch_results])
