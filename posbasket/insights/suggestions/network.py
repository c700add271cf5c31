"""A neural network for shops with a small product range, which maps the cart and the hour to the added product.

Unlike the ranker, it has an input per product, so it can learn interactions such as "two mains and no drink yet".
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from posbasket.core.basket_index import Int32Array
from posbasket.core.periods import NO_TIME
from posbasket.core.progress import Progress
from posbasket.insights.suggestions import time_features
from posbasket.insights.suggestions.adam import optimize_weights
from posbasket.insights.suggestions.carts import Carts, select_training_lines
from posbasket.insights.suggestions.cooccurrence import Float32Array
from posbasket.insights.suggestions.feature_tables import PAIR_HALF_LIFE_DAYS, FeatureTables
from posbasket.insights.suggestions.history import History

MAX_VOCABULARY_SIZE = 256  # the vocabulary is the top-ranked products
MIN_COVERAGE = 0.9  # of current sales by the vocabulary; below this, the network lowers the accuracy
HIDDEN_UNITS = 48
MAX_STEPS = 300
EPOCHS = 12
BATCH_SIZE = 128
L2_PENALTY = 4.5  # in samples
HOUR_DROPOUT = 0.1  # the fraction of samples whose hour is removed, since a cart may have none
# [hour bin, input]: Gaussian basis functions centred every two hours. The row for an unknown hour is 0.
_HOUR_KERNEL = time_features.build_gaussian_kernel(time_features.HOUR_BINS, bandwidth=1.5)[:, ::2]
_HOUR_INPUTS = np.pad(_HOUR_KERNEL * (_HOUR_KERNEL > 1e-3), ((0, 1), (0, 0)))


@dataclass(frozen=True, eq=False)
class CartNetwork:
    """One ReLU layer plus a linear skip connection. It is valid only with the `FeatureTables` it was trained with.

    The fields are serialised by position: see `serialization.FORMAT_HEADER`.
    """

    base_logits: Float32Array  # [item]: log of its recency-weighted count as the added product
    linear_weights: Float32Array  # [input, rank]
    hidden_weights: Float32Array  # [input, unit]
    output_weights: Float32Array  # [unit, rank]

    @classmethod
    def train(cls, history: History, tables: FeatureTables, progress: Progress) -> CartNetwork | None:
        """Minimise the cross-entropy on held-out lines. Return None for too many products or too few baskets."""
        sales, line_items = history.sales, history.basket_items.values
        vocabulary_size = min(MAX_VOCABULARY_SIZE, int(tables.ranks.max()) + 1)
        in_vocabulary = _is_in_vocabulary(tables.ranks, vocabulary_size)
        current_popularity = history.popularity * tables.trend_factors
        if current_popularity[in_vocabulary].sum() < MIN_COVERAGE * current_popularity.sum():
            return None
        recency = 0.5 ** (time_features.compute_basket_ages(sales) / PAIR_HALF_LIFE_DAYS)
        line_weights = np.repeat(recency, sales.baskets.get_sizes())
        line_weights *= select_training_lines(sales)
        target_counts = np.bincount(line_items, line_weights, len(in_vocabulary))
        line_weights *= in_vocabulary[line_items]
        if (total_weight := float(line_weights.sum())) < 1:
            return None
        rng = np.random.default_rng(0)
        step_count = int(min(EPOCHS * total_weight / BATCH_SIZE + 1, MAX_STEPS))
        batches = rng.choice(len(line_weights), (step_count, BATCH_SIZE), p=line_weights / total_weight)
        input_count = _encode_inputs(tables, vocabulary_size, Carts.from_held_out_lines(sales, batches[0])).shape[1]
        network = cls(
            np.log(target_counts + 0.1).astype(np.float32),
            np.zeros((input_count, vocabulary_size), np.float32),
            rng.normal(0, 0.1, (input_count, HIDDEN_UNITS)).astype(np.float32),
            rng.normal(0, 0.05, (HIDDEN_UNITS, vocabulary_size)).astype(np.float32),
        )
        weights = [network.linear_weights, network.hidden_weights, network.output_weights]
        base_logits_by_rank = network.base_logits[in_vocabulary][np.argsort(tables.ranks[in_vocabulary])]

        def compute_gradients(line_indices: NDArray[np.intp]) -> list[Float32Array]:
            carts = Carts.from_held_out_lines(sales, line_indices)
            seconds_of_day = np.where(rng.random(BATCH_SIZE) < HOUR_DROPOUT, NO_TIME, carts.seconds_of_day)
            inputs = _encode_inputs(tables, vocabulary_size, replace(carts, seconds_of_day=seconds_of_day))
            lifts, hidden = network._run_forward_pass(inputs)
            logits = np.where(inputs[:, :vocabulary_size] > 0, -1e4, lifts + base_logits_by_rank)
            error = np.exp(logits - logits.max(axis=1, keepdims=True))
            error /= error.sum(axis=1, keepdims=True)
            error[np.arange(BATCH_SIZE), tables.ranks[line_items[line_indices]]] -= 1
            error /= BATCH_SIZE
            hidden_error = error @ network.output_weights.T * (hidden > 0)
            gradients = [inputs.T @ error, inputs.T @ hidden_error, hidden.T @ error]
            penalty = L2_PENALTY / total_weight
            return [gradient + penalty * weight for gradient, weight in zip(gradients, weights, strict=True)]

        optimize_weights(weights, compute_gradients, batches, progress)
        return network

    def compute_logits(self, tables: FeatureTables, carts: Carts, items: Int32Array) -> Float32Array:
        """Return the logits of `items` [cart, candidate]. An item outside the vocabulary gets its base logit."""
        vocabulary_size, ranks = self.linear_weights.shape[1], tables.ranks[items]
        all_lifts, _hidden = self._run_forward_pass(_encode_inputs(tables, vocabulary_size, carts))
        lifts = np.take_along_axis(all_lifts, np.minimum(ranks, vocabulary_size - 1), axis=1)
        logits: Float32Array = self.base_logits[items] + lifts * _is_in_vocabulary(ranks, vocabulary_size)
        return logits

    def _run_forward_pass(self, inputs: Float32Array) -> tuple[Float32Array, Float32Array]:
        """Return the log lifts over `base_logits` [cart, rank], and the hidden activations [cart, unit]."""
        hidden = np.maximum(inputs @ self.hidden_weights, 0)
        return inputs @ self.linear_weights + hidden @ self.output_weights, hidden


def _is_in_vocabulary(ranks: Int32Array, vocabulary_size: int) -> NDArray[np.bool_]:
    return (ranks >= 0) & (ranks < vocabulary_size)


def _encode_inputs(tables: FeatureTables, vocabulary_size: int, carts: Carts) -> Float32Array:
    """Return [cart, input]: the counts by product and by category, the hour, the log size and a bias term."""
    sizes = carts.items.get_row_lengths()
    cart_indices = np.repeat(np.arange(len(sizes)), sizes)
    ranks, category_ids = tables.ranks[carts.items.values], tables.category_ids[carts.items.values]
    counts = np.zeros((len(sizes), vocabulary_size + len(tables.category_lifts)))
    np.add.at(counts, (cart_indices, np.minimum(ranks, vocabulary_size)), _is_in_vocabulary(ranks, vocabulary_size))
    np.add.at(counts, (cart_indices, vocabulary_size + category_ids), category_ids > 0)
    size_column = sizes[:, None]
    hours = _HOUR_INPUTS[time_features.to_hour_bins(carts.seconds_of_day)]
    columns = [counts / np.sqrt(size_column), hours, np.log(size_column) / 2, np.full_like(size_column, 3)]
    return np.hstack(columns, dtype=np.float32)
