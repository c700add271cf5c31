"""The check for whether a shop has enough baskets for the significance tests."""

from math import ceil

import numpy as np

from posbasket.core.periods import NO_DAY
from posbasket.core.sales import Sales
from posbasket.insights.pairings.ranked_sales import RankedSales
from posbasket.insights.pairings.results import InsufficientSample, UntestedPair
from posbasket.insights.pairings.screening import PairScreener

MAX_UNTESTED_PAIRS = 20
MAX_COUNTED_PRODUCTS = 500
REFERENCE_RANK = 5
# At this expected count, a pair with a lift of 2 reaches the critical value of the best sellers.
REQUIRED_EXPECTED_COUNT = 20
# Below the minimum, the sales cover a few days and are not representative. Above the maximum, an empty result is
# informative in itself.
MIN_REQUIRED_BASKETS, MAX_REQUIRED_BASKETS = 1_000, 3_000


def check_sample_size(sales: Sales, ranked: RankedSales, screener: PairScreener) -> InsufficientSample | None:
    """Return the missing sample size and the most frequent pairs, or None if `sales` has enough baskets."""
    missing_baskets = _estimate_required_baskets(ranked) - len(sales)
    if missing_baskets <= 0:
        return None
    days = sales.day[sales.day != NO_DAY]
    missing_days = ceil(missing_baskets * (int(np.ptp(days)) + 1) / len(days)) if len(days) else None
    overlaps = screener.count_all_pairs(MAX_COUNTED_PRODUCTS).select_most_frequent(MAX_UNTESTED_PAIRS)
    pairs = []
    for first, second, count in zip(overlaps.first, overlaps.second, overlaps.count.tolist(), strict=True):
        ranks = [second, first]  # the rarer product first
        items = tuple(ranked.items[ranks].tolist())
        names = tuple(sales.products[item].name for item in items)
        pairs.append(UntestedPair(items, names, count, tuple(ranked.item_counts[ranks].tolist())))
    return InsufficientSample(tuple(pairs), len(sales), ceil(missing_baskets / 10) * 10, missing_days)


def _estimate_required_baskets(ranked: RankedSales) -> int:
    """Return the baskets needed to test two products that each have the support of the REFERENCE_RANK best seller."""
    top_counts = ranked.item_counts[ranked.item_counts > 0][:REFERENCE_RANK]
    if not len(top_counts):
        return MIN_REQUIRED_BASKETS
    support = top_counts[-1] / ranked.basket_count
    return int(np.clip(REQUIRED_EXPECTED_COUNT / support**2, MIN_REQUIRED_BASKETS, MAX_REQUIRED_BASKETS))
