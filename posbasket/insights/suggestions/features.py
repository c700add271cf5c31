"""Candidate retrieval for carts, and the features by which the candidates are ranked."""

import numpy as np

from posbasket.core.basket_index import Float64Array, Int32Array
from posbasket.insights.suggestions import time_features
from posbasket.insights.suggestions.carts import Carts
from posbasket.insights.suggestions.cooccurrence import Float32Array
from posbasket.insights.suggestions.feature_tables import FeatureTables
from posbasket.insights.suggestions.history import History
from posbasket.insights.suggestions.retrieval_kernel import RETRIEVAL_COLUMNS, CandidateRetriever
from posbasket.insights.suggestions.similarity_kernel import SIMILARITY_COLUMNS, compute_similarities

# The features in column order, each with its linear weight before training. A serialised ranker depends on this order.
INITIAL_WEIGHTS = {
    "popularity": 0.85,
    "long_trend": 0.4,
    "medium_trend": 0.3,
    "short_trend": 0.2,
    "age": 0.0,
    "solo_rate": 0.0,
    "hour_lift": 0.7,
    "weekday_lift": 0.4,
    "size_lift": 0.5,
    "broad_vote": 0.2,
    "close_vote": 0.1,
    "regression_score": 0.2,
    "item_similarity": 0.1,
    "pair_lift": 0.5,
    "min_pair_lift": 0.1,
    "category_lift": 0.1,
    "same_category": 0.0,
    "name_similarity": 0.0,
    # Constant within a cart: the hidden layer uses them to weight the other features.
    "cart_size": 0.0,
    "close_vote_total": 0.0,
}


def retrieve_candidates(
    history: History, tables: FeatureTables, carts: Carts, candidate_count: int
) -> tuple[Int32Array, Float32Array]:
    """Return the candidate items [cart, candidate], padded with -1, and their features [cart, candidate, feature].

    No cart may be empty.
    """
    sizes = carts.items.get_row_lengths()[:, None]
    items = np.full((len(sizes), candidate_count), -1, np.int32)
    kernel_arguments = carts.items.offsets.data, carts.items.values.data, items.ravel().data
    retrieval_scores = np.zeros((*items.shape, len(RETRIEVAL_COLUMNS)), np.float32)
    similarities = np.zeros((*items.shape, len(SIMILARITY_COLUMNS)), np.float32)
    CandidateRetriever(history, tables, candidate_count).fill_candidates(
        *kernel_arguments, retrieval_scores.ravel().data
    )
    compute_similarities(tables, *kernel_arguments, similarities.ravel().data)

    columns = [*retrieval_scores.transpose(2, 0, 1), *similarities.transpose(2, 0, 1)]
    raw = dict(zip(RETRIEVAL_COLUMNS + SIMILARITY_COLUMNS, columns, strict=True))
    popularity, ranks, log_trends = history.popularity[items], tables.ranks[items], tables.log_trends[items]
    sqrt_sizes = np.sqrt(sizes, dtype=np.float32)
    values = {  # each is transformed and centred to lie within a few units of 0
        "popularity": np.log(popularity) + 4,
        "long_trend": log_trends[..., 0],
        "medium_trend": log_trends[..., 1],
        "short_trend": log_trends[..., 2],
        "age": tables.log_ages[items],
        "solo_rate": tables.log_solo_rates[items] / 2 + 1,
        "hour_lift": tables.hour_lifts[time_features.to_hour_bins(carts.seconds_of_day)[:, None], ranks],
        "weekday_lift": tables.weekday_lifts[time_features.to_weekday_bins(carts.day)[:, None], ranks],
        "size_lift": tables.size_lifts[time_features.to_size_bins(sizes), ranks],
        "broad_vote": np.log(raw["broad_fraction"] / popularity + 0.2),
        "close_vote": np.log(raw["close_fraction"] / popularity + 0.2),
        "regression_score": np.arcsinh(30 * raw["regression_score"]),
        "item_similarity": np.log(np.cbrt(raw["item_similarity"]) + 0.02) + 2,
        "pair_lift": raw["lift_sum"] / sqrt_sizes,
        "min_pair_lift": raw["lift_min"],
        "category_lift": raw["category_lift_sum"] / sqrt_sizes,
        "same_category": np.log1p(raw["same_category_count"]),
        "name_similarity": 2 * raw["shared_word_weight"],
        "cart_size": 2 * np.log(sqrt_sizes) - 1,
        "close_vote_total": np.log(raw["close_total"] + 1e-4) / 2,
    }
    features = np.empty((*items.shape, len(values)), np.float32)
    for column, name in enumerate(INITIAL_WEIGHTS):
        features[..., column] = values[name]
    return items, features


def compute_empty_cart_probabilities(history: History, tables: FeatureTables, cart: Carts) -> Float64Array:
    """Return each item's current popularity at the hour and weekday of the single `cart`, normalised to sum to 1."""
    lifts = tables.hour_lifts[time_features.to_hour_bins(cart.seconds_of_day)[0]].astype(np.float64)
    lifts += tables.weekday_lifts[time_features.to_weekday_bins(cart.day)[0]]
    rates: Float64Array = history.popularity * tables.trend_factors * np.exp(lifts)[tables.ranks]
    return rates / float(rates.sum())
