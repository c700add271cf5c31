"""The product and basket statistics from which features are looked up. They are computed directly, not trained."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from posbasket.core.basket_index import Float64Array, Int32Array
from posbasket.core.progress import Progress
from posbasket.insights.availability import infer_availability
from posbasket.insights.suggestions import cooccurrence, product_features, time_features
from posbasket.insights.suggestions.cooccurrence import Float32Array
from posbasket.insights.suggestions.history import History

# These limits bound time and memory for any shop size. Rarer products rely on similar baskets and their category.
MAX_RANKED_PRODUCTS = 4000
MAX_PAIR_LIFT_COLUMNS = 256
PAIR_HALF_LIFE_DAYS = 120.0  # open days

# Every value is exactly representable as float16, so serialisation halves the size without loss.
type QuantizedArray = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class FeatureTables:
    """Arrays indexed by item unless a shape is given. Lifts are natural logarithms.

    The fields are serialised by position: see `serialization.FORMAT_HEADER`.
    """

    ranks: Int32Array  # by recency-weighted count; -1 beyond MAX_RANKED_PRODUCTS
    category_ids: Int32Array  # 0 for no category
    log_trends: QuantizedArray  # [item, half-life]
    trend_factors: QuantizedArray  # current over all-time popularity; 0 if the product is no longer on sale
    log_ages: QuantizedArray  # log of the fraction of the shop's open days since its first sale
    log_solo_rates: QuantizedArray  # log of the fraction of its baskets that contain nothing else
    mean_other_items: QuantizedArray  # the mean number of other items in its baskets

    idf: QuantizedArray  # inverse document frequency, with baskets as documents
    basket_inverse_norms: QuantizedArray  # [basket]: 1 / sqrt(sum of its items' idf); 0 for a single item
    basket_recency_weights: QuantizedArray  # [basket]

    hour_lifts: QuantizedArray  # [bin, rank]
    weekday_lifts: QuantizedArray  # [bin, rank]
    size_lifts: QuantizedArray  # [bin, rank]
    category_lifts: QuantizedArray  # [category, category]
    pair_lifts: QuantizedArray  # [rank, rank below MAX_PAIR_LIFT_COLUMNS]

    # Item i predicts the items `neighbour_items[neighbour_offsets[i]:neighbour_offsets[i + 1]]`.
    neighbour_offsets: Int32Array
    neighbour_items: Int32Array
    neighbour_weights: QuantizedArray
    neighbour_cosines: QuantizedArray

    # The words of each item's name, in the same layout.
    word_offsets: Int32Array
    word_ids: Int32Array
    word_weights: QuantizedArray

    @classmethod
    def from_history(cls, history: History, progress: Progress) -> FeatureTables:
        """Compute all tables. `history` must contain at least one basket."""
        sales, item_counts = history.sales, history.item_counts
        sizes = sales.baskets.get_sizes()
        ages = time_features.compute_basket_ages(sales)
        recency = 0.5 ** (ages / PAIR_HALF_LIFE_DAYS)
        basket_weights = recency / np.sqrt(sizes)  # co-occurrence in a large basket is weak evidence
        weighted_counts = history.sum_by_item(basket_weights).astype(np.float32)
        ranked_items = np.argsort(-weighted_counts, kind="stable")[:MAX_RANKED_PRODUCTS]
        ranks = np.full(len(item_counts), -1, np.int32)
        ranks[ranked_items] = np.arange(len(ranked_items))

        category_ids = product_features.encode_categories(sales.products)
        category_lifts = _compute_category_lifts(history, category_ids, basket_weights, progress)
        cooccurrences = cooccurrence.count_cooccurrences(
            sales.baskets, ranks, len(ranked_items), basket_weights, progress
        )
        ranked_categories = category_ids[ranked_items]
        log_prior = category_lifts[np.ix_(ranked_categories, ranked_categories[:MAX_PAIR_LIFT_COLUMNS])]
        neighbours, neighbour_weights, neighbour_cosines = cooccurrence.fit_neighbour_weights(
            cooccurrences, weighted_counts[ranked_items], progress
        )
        predictors = ranked_items[neighbours].ravel()
        predictor_order = np.argsort(predictors, kind="stable")

        def compute_lifts(basket_bins: NDArray[np.intp], bin_count: int, bandwidth: float) -> QuantizedArray:
            progress.raise_if_cancelled()
            line_bins, line_ranks = np.repeat(basket_bins, sizes), ranks[history.basket_items.values]
            return _round_to_half(
                time_features.compute_bin_lifts(line_bins, bin_count, line_ranks, len(ranked_items), bandwidth)
            )

        log_trends = time_features.compute_log_trends(history, ages)
        idf = np.log1p(len(sales) / (item_counts + 1))
        word_offsets, word_ids, word_weights = product_features.encode_name_words(sales.products, ranks >= 0)
        return cls(
            ranks=ranks,
            category_ids=category_ids,
            log_trends=_round_to_half(log_trends),
            trend_factors=_round_to_half(np.exp(log_trends[:, :2].mean(axis=1)) * infer_availability(sales)),
            log_ages=_round_to_half(np.log((ages[history.find_first_baskets()] + 2) / (ages[0] + 2))),
            log_solo_rates=_round_to_half(np.log((history.sum_by_item(1.0 * (sizes == 1)) + 1) / (item_counts + 3))),
            mean_other_items=_round_to_half(history.sum_by_item(sizes - 1.0) / np.maximum(item_counts, 1)),
            idf=_round_to_half(idf),
            basket_inverse_norms=_round_to_half((sizes > 1) / np.sqrt(history.sum_by_basket(idf))),
            basket_recency_weights=_round_to_half(0.25 + recency**3),
            hour_lifts=compute_lifts(
                time_features.to_hour_bins(sales.seconds_of_day), time_features.HOUR_BINS, bandwidth=1.0
            ),
            weekday_lifts=compute_lifts(
                time_features.to_weekday_bins(sales.day), time_features.WEEKDAY_BINS, bandwidth=0.1
            ),
            size_lifts=compute_lifts(time_features.to_size_bins(sizes - 1), time_features.SIZE_BINS, bandwidth=1.2),
            category_lifts=_round_to_half(category_lifts),
            pair_lifts=_round_to_half(cooccurrence.compute_log_lifts(cooccurrences, MAX_PAIR_LIFT_COLUMNS, log_prior)),
            neighbour_offsets=np.searchsorted(predictors[predictor_order], np.arange(len(ranks) + 1)).astype(np.int32),
            neighbour_items=np.repeat(ranked_items, neighbours.shape[1])[predictor_order].astype(np.int32),
            neighbour_weights=_round_to_half(neighbour_weights.ravel()[predictor_order]),
            neighbour_cosines=_round_to_half(neighbour_cosines.ravel()[predictor_order]),
            word_offsets=word_offsets,
            word_ids=word_ids,
            word_weights=_round_to_half(word_weights),
        )


def _round_to_half(values: NDArray[np.floating]) -> QuantizedArray:
    return values.clip(max=np.finfo(np.float16).max).astype(np.float16).astype(np.float32)


def _compute_category_lifts(
    history: History, category_ids: Int32Array, basket_weights: Float64Array, progress: Progress
) -> Float32Array:
    """Return the log lifts [category, category]. Row and column 0, for products without a category, are 0."""
    category_count = int(category_ids.max()) + 1
    cooccurrences = cooccurrence.count_cooccurrences(
        history.sales.baskets, np.where(category_ids > 0, category_ids, -1), category_count, basket_weights, progress
    )
    return cooccurrence.compute_log_lifts(cooccurrences, category_count, np.zeros_like(cooccurrences))
