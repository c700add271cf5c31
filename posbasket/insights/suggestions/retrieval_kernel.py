"""Candidate retrieval for a cart, from nearest-neighbour baskets and item-to-item regression weights."""

from typing import Any

import cython
import numpy as np

if cython.compiled:
    from cython.cimports.libc.math import sqrt
    from cython.cimports.posbasket.core.kernel_types import Doubles, Floats, Ints, Longs
else:
    from math import sqrt

RETRIEVAL_COLUMNS = ("broad_fraction", "close_fraction", "close_total", "regression_score", "item_similarity")
MAX_BASKETS_PER_ITEM = cython.declare(cython.Py_ssize_t, 2000)  # only each cart item's latest baskets are scanned
MAX_BASKETS_PER_CART = cython.declare(cython.Py_ssize_t, 30_000)
MAX_VOTING_LINES = cython.declare(cython.Py_ssize_t, 6000)  # approximate; the most similar baskets are taken first
COSINE_BINS = cython.declare(cython.Py_ssize_t, 256)  # of the histogram that finds the similarity threshold


@cython.final
@cython.cdivision(True)
@cython.cclass
class CandidateRetriever:
    """Retrieves candidates from a `History` and its `FeatureTables`. Not thread-safe: it owns scratch buffers."""

    offsets: Longs
    items: Ints
    index_offsets: Longs
    index_baskets: Ints
    popularity: Floats
    trend_factors: Floats
    idf: Floats
    basket_inverse_norms: Floats
    basket_recency_weights: Floats
    neighbour_offsets: Ints
    neighbour_items: Ints
    neighbour_weights: Floats
    neighbour_cosines: Floats

    cosines: Floats  # [basket]; zeroed between carts
    matched_baskets: Ints  # those that share an item with the cart
    lines_per_bin: Longs  # [cosine bin]
    broad_votes: Floats  # [item], as are the next three
    close_votes: Floats
    regression_scores: Floats
    similarities: Floats
    broad_total: cython.double
    close_total: cython.double
    top_scores: Doubles  # [candidate]

    def __init__(self, history: Any, tables: Any, candidate_count: int) -> None:
        self.offsets, self.items = history.basket_items.offsets.data, history.basket_items.values.data
        self.index_offsets, self.index_baskets = history.inverted_index.offsets.data, history.inverted_index.values.data
        self.popularity, self.trend_factors = history.popularity.data, tables.trend_factors.data
        self.idf, self.basket_inverse_norms = tables.idf.data, tables.basket_inverse_norms.data
        self.basket_recency_weights = tables.basket_recency_weights.data
        self.neighbour_offsets, self.neighbour_items = tables.neighbour_offsets.data, tables.neighbour_items.data
        self.neighbour_weights, self.neighbour_cosines = tables.neighbour_weights.data, tables.neighbour_cosines.data

        self.cosines = np.zeros(len(self.offsets), np.float32).data
        self.matched_baskets = np.empty(len(self.offsets), np.int32).data
        self.lines_per_bin, self.top_scores = np.zeros(COSINE_BINS + 1, np.int64).data, np.zeros(candidate_count).data
        item_buffers = [scratch.data for scratch in np.zeros((4, len(self.popularity)), np.float32)]
        self.broad_votes, self.close_votes, self.regression_scores, self.similarities = item_buffers

    def fill_candidates(self, cart_offsets: Longs, cart_items: Ints, candidates: Ints, out: Floats) -> None:
        """Fill `candidates` [cart, candidate], best first, and `out` [cart, candidate, RETRIEVAL_COLUMNS].

        `candidates` must be initialised to -1, which remains as padding.
        """
        row: cython.Py_ssize_t
        index: cython.Py_ssize_t
        candidate_count: cython.Py_ssize_t = len(self.top_scores)
        column_count: cython.Py_ssize_t = len(RETRIEVAL_COLUMNS)
        cart: Ints
        with cython.nogil:
            for row in range(len(cart_offsets) - 1):
                cart = cart_items[cart_offsets[row] : cart_offsets[row + 1]]
                self._clear_buffers()
                self._accumulate_votes(self._match_baskets(cart), len(cart))
                self._accumulate_neighbours(cart)
                self._select_top_items(cart, candidates[row * candidate_count : (row + 1) * candidate_count])
                for index in range(row * candidate_count, (row + 1) * candidate_count):
                    item: cython.int = candidates[index]
                    if item < 0:
                        break
                    offset: cython.Py_ssize_t = index * column_count
                    out[offset] = self.broad_votes[item] / self.broad_total
                    out[offset + 1], out[offset + 2] = self.close_votes[item] / self.close_total, self.close_total
                    out[offset + 3], out[offset + 4] = self.regression_scores[item], self.similarities[item]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _clear_buffers(self) -> cython.void:
        i: cython.Py_ssize_t
        for i in range(len(self.popularity)):
            self.broad_votes[i] = self.close_votes[i] = self.regression_scores[i] = self.similarities[i] = 0
        for i in range(COSINE_BINS + 1):
            self.lines_per_bin[i] = 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _match_baskets(self, cart: Ints) -> cython.Py_ssize_t:
        """Fill `matched_baskets`, their idf-weighted `cosines` and `lines_per_bin`, and return the match count."""
        index: cython.Py_ssize_t
        entry: cython.Py_ssize_t
        basket: cython.int
        match_count: cython.Py_ssize_t = 0
        idf: cython.double
        cart_idf: cython.double = 0
        max_baskets: cython.Py_ssize_t = min(MAX_BASKETS_PER_ITEM, MAX_BASKETS_PER_CART // len(cart) + 1)
        for index in range(len(cart)):
            idf = self.idf[cart[index]]
            cart_idf += idf
            end: cython.Py_ssize_t = self.index_offsets[cart[index] + 1]
            for entry in range(max(self.index_offsets[cart[index]], end - max_baskets), end):
                basket = self.index_baskets[entry]
                self.matched_baskets[match_count] = basket
                match_count += self.cosines[basket] == 0  # branchless: a branch would be unpredictable
                self.cosines[basket] += idf
        cart_inverse_norm: cython.double = 1 / sqrt(cart_idf)
        for index in range(match_count):
            basket = self.matched_baskets[index]
            self.cosines[basket] *= cart_inverse_norm * self.basket_inverse_norms[basket]
            bin_index: cython.Py_ssize_t = min(cython.cast(cython.int, self.cosines[basket] * COSINE_BINS), COSINE_BINS)
            self.lines_per_bin[bin_index] += self.offsets[basket + 1] - self.offsets[basket]
        return match_count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _accumulate_votes(self, match_count: cython.Py_ssize_t, cart_size: cython.double) -> cython.void:
        """Add the most similar baskets' weights to their items: cosine³ in `broad_votes`, cosine⁸ in `close_votes`."""
        index: cython.Py_ssize_t
        line: cython.Py_ssize_t
        min_bin: cython.Py_ssize_t = COSINE_BINS
        line_count: cython.longlong = self.lines_per_bin[min_bin]
        while min_bin > 1 and line_count < MAX_VOTING_LINES:
            min_bin -= 1
            line_count += self.lines_per_bin[min_bin]
        for index in range(match_count):
            basket: cython.int = self.matched_baskets[index]
            cosine: cython.double = self.cosines[basket]
            self.cosines[basket] = 0
            if cosine * COSINE_BINS >= min_bin:
                cube: cython.double = cosine * cosine * cosine
                broad: cython.double = cube * self.basket_recency_weights[basket]
                # The size ratio is 1 for a basket with exactly one item more than the cart.
                rest_size: cython.double = self.offsets[basket + 1] - self.offsets[basket] - 1
                size_ratio: cython.double = min(rest_size, cart_size) / max(rest_size, cart_size)
                close: cython.double = broad * cube * cosine * cosine * size_ratio * size_ratio * size_ratio
                for line in range(self.offsets[basket], self.offsets[basket + 1]):
                    self.broad_votes[self.items[line]] += broad
                    self.close_votes[self.items[line]] += close

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _accumulate_neighbours(self, cart: Ints) -> cython.void:
        """Sum the regression weights and the cubed cosines from each cart item to the items that it predicts."""
        index: cython.Py_ssize_t
        entry: cython.Py_ssize_t
        for index in range(len(cart)):
            for entry in range(self.neighbour_offsets[cart[index]], self.neighbour_offsets[cart[index] + 1]):
                cosine: cython.double = self.neighbour_cosines[entry]
                self.regression_scores[self.neighbour_items[entry]] += self.neighbour_weights[entry]
                self.similarities[self.neighbour_items[entry]] += cosine * cosine * cosine

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _select_top_items(self, cart: Ints, candidates: Ints) -> cython.void:
        """Insertion-sort the top-scoring items that are on sale and not in `cart` into `candidates`."""
        index: cython.Py_ssize_t
        item: cython.int
        last: cython.Py_ssize_t = len(candidates) - 1
        for index in range(len(cart)):
            self.broad_votes[cart[index]] = self.close_votes[cart[index]] = 0
            self.similarities[cart[index]] = -1  # sentinel for an item in the cart
        broad_total: cython.double = 1e-4
        close_total: cython.double = 1e-4
        for index in range(len(self.popularity)):
            broad_total += self.broad_votes[index]
            close_total += self.close_votes[index]
        self.broad_total, self.close_total = broad_total, close_total

        for index in range(last + 1):
            self.top_scores[index] = 0
        vote_scale: cython.double = 1 / broad_total
        for item in range(len(self.popularity)):
            score: cython.double = (
                self.broad_votes[item] * vote_scale + max(self.regression_scores[item], 0) + self.popularity[item]
            )
            score *= self.trend_factors[item]
            if score > self.top_scores[last] and self.similarities[item] >= 0:
                index = last
                while index > 0 and self.top_scores[index - 1] < score:
                    self.top_scores[index], candidates[index] = self.top_scores[index - 1], candidates[index - 1]
                    index -= 1
                self.top_scores[index], candidates[index] = score, item
