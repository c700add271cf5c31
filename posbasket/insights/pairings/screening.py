"""The screening pass: each pair's count against its null distribution, stratified by basket size only.

No product-by-product matrix is built, and only the pairs that could pass the full tests are retained.
"""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from posbasket.core.basket_index import CsrArray, Float64Array, Int32Array
from posbasket.core.parallel import split_into_chunks
from posbasket.core.progress import Progress
from posbasket.insights.pairings import screening_kernel
from posbasket.insights.pairings.ranked_sales import Overlaps, RankedSales
from posbasket.insights.pairings.significance.critical_values import MIN_COUNT
from posbasket.insights.pairings.significance.null_model import NullDistribution
from posbasket.insights.pairings.significance.strata import to_size_classes

MIN_EXPECTED_COUNT = 6  # below this, even a count of 0 is not significant
BATCH_SIZE = 20_000  # pairs per kernel call; small enough to be filtered within the CPU cache
MAX_CHUNKS = 12
PREFETCH_BASKETS = 64
# A few wholesale orders can contain most of a shop's pairs while carrying the least evidence on each. Such outlier
# baskets are included in the final counts, but generate no candidates.
MIN_OUTLIER_SIZE, MAX_OUTLIER_FRACTION = 100, 0.05


@dataclass(frozen=True, eq=False)
class ScreenedBatch:
    """The output of one kernel call."""

    overlaps: Overlaps  # `first` is a product's rank, and `second` the row of the screened basket set
    null: NullDistribution  # includes the fixed-size correction


class PairScreener:
    """Runs the screening kernel on `executor`.

    A long history yields a million pairs, so the `screen_` methods apply `process_batch` to each batch on the thread
    that produced it, and return only its results: at least one.
    """

    def __init__(self, ranked: RankedSales, executor: Executor, progress: Progress) -> None:
        self._ranked, self._executor, self._progress = ranked, executor, progress
        basket_sizes = ranked.basket_sizes
        self._basket_classes = to_size_classes(basket_sizes)
        size_histogram = np.bincount(basket_sizes, minlength=1)
        all_sizes = np.arange(len(size_histogram))
        self._class_basket_counts = np.bincount(to_size_classes(all_sizes), size_histogram)
        class_line_counts = np.bincount(to_size_classes(all_sizes), size_histogram * all_sizes)
        self._inverse_mean_sizes = self._class_basket_counts / np.maximum(class_line_counts, 1)
        self._item_class_counts = self._count_by_class(ranked.inverted_index)
        tail_basket_counts = np.cumsum(self._class_basket_counts[::-1])[::-1]
        is_outlier_class = tail_basket_counts <= MAX_OUTLIER_FRACTION * ranked.basket_count
        is_outlier_class[: to_size_classes(np.array([MIN_OUTLIER_SIZE]))[0] + 1] = False
        self._is_outlier_class = is_outlier_class
        self._outlier_baskets = np.flatnonzero(self._basket_classes >= np.count_nonzero(~is_outlier_class))
        self._max_size = len(size_histogram) - 1
        self._max_inlier_size = int(basket_sizes[self._outlier_baskets].min(initial=self._max_size + 1)) - 1

    def screen_pairs[Result](
        self, critical_values: Float64Array, process_batch: Callable[[ScreenedBatch], Result]
    ) -> list[Result]:
        """Screen all pairs for positive and negative association, excluding the outlier baskets.

        `critical_values[rank]` is the z-score required of that product's pairs with more frequent products.
        """
        item_counts = self._ranked.item_counts
        ranks = np.arange(np.count_nonzero(item_counts >= MIN_COUNT), dtype=np.int32)
        min_partner_counts = MIN_EXPECTED_COUNT * self._ranked.basket_count / item_counts[ranks]
        negative_limits = np.minimum(np.searchsorted(-item_counts, -min_partner_counts, "right"), ranks)
        class_counts = self._item_class_counts.reshape(-1, len(self._is_outlier_class)) * ~self._is_outlier_class
        return self._screen_sets(
            self._ranked.inverted_index,
            class_counts.ravel(),
            rank_limits=ranks,
            negative_limits=negative_limits.astype(np.int32),
            critical_values=critical_values,
            min_count=MIN_COUNT,
            max_basket_size=self._max_inlier_size,
            process_batch=process_batch,
        )

    def add_outlier_counts(self, pairs: Overlaps) -> Overlaps:
        """Return `pairs` from `screen_pairs` with the outlier baskets added to their counts."""
        if not len(self._outlier_baskets):
            return pairs
        order, count = np.argsort(pairs.first, kind="stable"), pairs.count.copy()
        shared = self._outlier_index.intersect_rows(pairs.first[order], pairs.second[order], len(self._outlier_baskets))
        count[order] += shared.get_row_lengths()
        return Overlaps(pairs.first, pairs.second, count)

    @cached_property
    def _outlier_index(self) -> CsrArray:
        """The inverted index of the outlier baskets alone."""
        return self._ranked.basket_ranks.take(self._outlier_baskets).transpose(len(self._ranked.item_counts))

    def count_all_pairs(self, max_products: int) -> Overlaps:
        """Return every pair with a non-zero count among the `max_products` best sellers, without a test."""
        ranks = np.arange(min(max_products, len(self._ranked.item_counts)), dtype=np.int32)
        batches = self._screen_sets(
            self._ranked.inverted_index,
            self._item_class_counts,
            rank_limits=ranks,
            negative_limits=np.zeros_like(ranks),
            critical_values=np.full(len(ranks), -1.0),
            min_count=1,
            max_basket_size=self._max_size,
            process_batch=lambda batch: batch.overlaps,
        )
        return Overlaps.concatenate(batches)

    def screen_extensions[Result](
        self, pair_index: CsrArray, critical_values: Float64Array, process_batch: Callable[[ScreenedBatch], Result]
    ) -> list[Result]:
        """Screen every product, a pair's own two included, for positive association with each pair.

        `pair_index` has each pair's basket indices, and `critical_values` each pair's required z-score.
        """
        rank_limits = np.full(len(pair_index), len(self._ranked.item_counts), np.int32)
        return self._screen_sets(
            pair_index,
            self._count_by_class(pair_index),
            rank_limits=rank_limits,
            negative_limits=np.zeros_like(rank_limits),
            critical_values=critical_values,
            min_count=MIN_COUNT,
            max_basket_size=self._max_size,
            process_batch=process_batch,
        )

    def _count_by_class(self, basket_sets: CsrArray) -> Int32Array:
        """Return the basket counts [set, size class], flattened."""
        return basket_sets.count_by_class(self._basket_classes, len(self._class_basket_counts)).ravel()

    def _screen_sets[Result](
        self,
        basket_sets: CsrArray,
        set_class_counts: Int32Array,
        *,
        rank_limits: Int32Array,
        negative_limits: Int32Array,
        critical_values: Float64Array,
        min_count: int,
        max_basket_size: int,
        process_batch: Callable[[ScreenedBatch], Result],
    ) -> list[Result]:
        """Run `screening_kernel.screen_sets`, which documents the parameters, on the first `len(rank_limits)` sets."""
        product_count, basket_ranks = len(self._ranked.item_counts), self._ranked.basket_ranks
        set_arrays = basket_sets.offsets, basket_sets.values, set_class_counts
        row_arrays = rank_limits, negative_limits, critical_values
        class_arrays = self._item_class_counts, self._class_basket_counts, self._inverse_mean_sizes
        shared_arguments: list[Any] = [
            *(array.data for array in (*set_arrays, *row_arrays)),
            min_count,
            max_basket_size,
            *(array.data for array in (basket_ranks.offsets, basket_ranks.values, *class_arrays)),
        ]

        def screen_chunk(rows: slice) -> list[Result]:
            counts, seen_items = np.zeros((2, product_count + 1), np.int32)
            prefetched, weights = np.empty(PREFETCH_BASKETS, np.int32), np.empty(2 * len(self._class_basket_counts))
            capacity = 3 * (product_count + BATCH_SIZE)
            pairs, moments = np.empty(capacity, np.int32), np.empty(capacity)
            buffers = counts, seen_items, prefetched, weights, pairs, moments
            arguments = [*shared_arguments, *(array.data for array in buffers), self._progress.stop_flag]
            row = rows.start
            results: list[Result] = []
            while row < rows.stop or not results:
                row, output_count = screening_kernel.screen_sets(row, rows.stop, *arguments)
                self._progress.raise_if_cancelled()
                set_rows, ranks, count = pairs[: 3 * output_count].reshape(-1, 3).T.copy()
                null = NullDistribution.from_moments(*moments[: 3 * output_count].reshape(-1, 3).T.copy())
                results.append(process_batch(ScreenedBatch(Overlaps(ranks, set_rows, count), null)))
            return results

        chunks = split_into_chunks(basket_sets.get_row_lengths()[: len(rank_limits)], MAX_CHUNKS)
        return [result for results in self._executor.map(screen_chunk, chunks) for result in results]
