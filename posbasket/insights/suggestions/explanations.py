"""The reason shown with each suggestion. Every number in it is an exact, unweighted count of receipts."""

from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from posbasket.core.basket_index import Float64Array, Int32Array
from posbasket.core.i18n import _, ngettext
from posbasket.core.periods import NO_DAY
from posbasket.insights.count_statistics import compute_count_z_score
from posbasket.insights.suggestions.feature_tables import FeatureTables
from posbasket.insights.suggestions.history import History
from posbasket.insights.suggestions.time_features import HOUR_BINS, to_hour_bins

MIN_LIFT = 1.2
MIN_Z_SCORE = 3.0
MIN_RECEIPTS = 3
MIN_ESTABLISHED_RECEIPTS = 10  # a product with fewer is new, and is explained through its category
BEST_SELLER_COUNT = 10
RECENT_DAYS = 14
MAX_CACHED_COUNTS = 4_000_000  # of four bytes each


def _score_significant_excess(observed: Int32Array | int, expected: Float64Array | float) -> Float64Array:
    """Return the z-score of `observed` where it reaches MIN_Z_SCORE, MIN_LIFT and MIN_RECEIPTS, and 0 elsewhere."""
    z_score = compute_count_z_score(observed, expected)
    significant = (z_score >= MIN_Z_SCORE) & (observed >= MIN_LIFT * expected) & (observed >= MIN_RECEIPTS)
    return np.where(significant, z_score, 0)


def format_percent(fraction: float) -> str:
    """Format `fraction` (0 to 1) as a whole percentage, with one decimal within 2% of either end."""
    if 0 < fraction < 0.001:
        return _("under 0.1%")
    return f"{fraction:.1%}" if 0 < min(fraction, 1 - fraction) < 0.02 else f"{fraction:.0%}"


def _count_item_receipts(
    history: History, hour_bins: NDArray[np.int8], item: int
) -> tuple[Int32Array, NDArray[np.intp]]:
    """Return the counts of the receipts that contain `item`, by other item and by hour."""
    basket_indices = history.inverted_index[item]
    return history.count_items_in(basket_indices), _count_by_hour(hour_bins[basket_indices])


def _count_by_hour(hour_bins: NDArray[np.int8]) -> NDArray[np.intp]:
    return np.bincount(hour_bins, minlength=HOUR_BINS)[:HOUR_BINS]


class Explainer:
    """Tries the kinds of reason from most to least specific. An `_explain_by_` method gives None unless significant."""

    def __init__(self, history: History, tables: FeatureTables) -> None:
        self._history, self._sales, self._category_ids = history, history.sales, tables.category_ids
        self._item_counts = counts = history.item_counts
        self._pair_totals = tables.mean_other_items * counts  # [item]: the other lines on all its receipts
        self._total_pairs = max(self._pair_totals.sum(), 1)
        self._min_best_seller_receipts = max(
            np.sort(counts)[-BEST_SELLER_COUNT:][0], counts.mean(), MIN_ESTABLISHED_RECEIPTS
        )
        hour_bins = to_hour_bins(self._sales.seconds_of_day).astype(np.int8)
        self._receipts_by_hour = _count_by_hour(hour_bins)
        # Best sellers are both the slowest to count and the most often suggested.
        cache = lru_cache(MAX_CACHED_COUNTS // len(counts) + 1)
        self._count_item_receipts = cache(partial(_count_item_receipts, history, hour_bins))
        last_day = int(self._sales.day[-1])
        self._first_recent_basket = 0 if last_day == NO_DAY else int(np.sum(self._sales.day <= last_day - RECENT_DAYS))

    def explain_items(self, cart: Int32Array, items: list[int], hour: int | None) -> list[str]:
        """Return one sentence for each of the suggested `items`. `hour` is 0 to 23, or None if unknown."""
        sold_cart_items = cart[self._item_counts[cart] > 0]
        reasons = []
        for item in items:
            counts_by_item, counts_by_hour = self._count_item_receipts(item)
            joint_counts = counts_by_item[sold_cart_items]
            reasons.append(
                self._explain_by_cart_item(item, sold_cart_items, joint_counts)
                or self._explain_by_category(item, cart)
                or self._explain_by_hour(counts_by_hour, hour)
                or self._explain_by_recent_sales(item)
                or self._describe_raw_counts(item, sold_cart_items, joint_counts)
            )
        return reasons

    def _compute_expected_counts(self, item: int, cart: Int32Array) -> Float64Array:
        """Return the expected joint count of `item` with each cart item, by receipts or by line pairs if larger.

        The expectation by line pairs allows for products that occur in large baskets.
        """
        by_receipts = self._item_counts[cart] * self._item_counts[item] / len(self._sales)
        by_pairs = self._pair_totals[cart] * self._pair_totals[item] / self._total_pairs
        return np.asarray(np.maximum(by_receipts, by_pairs))

    def _explain_by_cart_item(self, item: int, cart: Int32Array, joint_counts: Int32Array) -> str | None:
        z_scores = _score_significant_excess(joint_counts, self._compute_expected_counts(item, cart))
        if not z_scores.any():
            return None
        best = z_scores.argmax()
        partner_name = self._sales.products[cart[best]].name
        return self._describe_comparison(item, partner_name, joint_counts[best], self._item_counts[cart[best]])

    def _explain_by_category(self, item: int, cart: Int32Array) -> str | None:
        """Compare with the receipts of a cart item's category. This applies only if every cart item is new."""
        inverted_index, category_ids = self._history.inverted_index, self._category_ids
        if not len(cart) or self._item_counts[cart].max() >= MIN_ESTABLISHED_RECEIPTS:
            return None
        new_item = cart[category_ids[cart].argmax()]
        if category_ids[new_item] in (0, category_ids[item]):
            return None
        in_category = category_ids == category_ids[new_item]
        has_category = np.zeros(len(self._sales), np.bool_)
        has_category[inverted_index.values[np.repeat(in_category, self._item_counts)]] = True
        receipt_count, joint_count = int(has_category.sum()), int(has_category[inverted_index[item]].sum())
        if not _score_significant_excess(joint_count, receipt_count * self._item_counts[item] / len(self._sales)):
            return None
        partner_name = _("anything from {category}").format(category=self._sales.products[new_item].category)
        return self._describe_comparison(item, partner_name, joint_count, receipt_count)

    def _describe_comparison(self, item: int, partner_name: str, joint_count: int, partner_count: int) -> str:
        return _(
            "On {together:,} of {receipts:,} receipts with {partner} ({share}), against {rest} of the rest."
        ).format(
            partner=partner_name,
            together=joint_count,
            receipts=partner_count,
            share=format_percent(joint_count / partner_count),
            rest=format_percent((self._item_counts[item] - joint_count) / (len(self._sales) - partner_count)),
        )

    def _explain_by_hour(self, counts_by_hour: NDArray[np.intp], hour: int | None) -> str | None:
        if hour is None or not self._receipts_by_hour[hour]:
            return None
        count, receipt_count = counts_by_hour[hour], self._receipts_by_hour[hour]
        if not _score_significant_excess(count, receipt_count * counts_by_hour.sum() / self._receipts_by_hour.sum()):
            return None
        return _("Sells well at this hour: on {count:,} of {receipts:,} receipts from {hour}:00 to {hour}:59.").format(
            count=count, receipts=receipt_count, hour=hour
        )

    def _explain_by_recent_sales(self, item: int) -> str | None:
        basket_indices = self._history.inverted_index[item]
        count = len(basket_indices) - int(basket_indices.searchsorted(np.int32(self._first_recent_basket)))
        receipt_count = len(self._sales) - self._first_recent_basket
        if not _score_significant_excess(count, receipt_count * len(basket_indices) / len(self._sales)):
            return None
        return _("Selling well lately: on {count:,} of {receipts:,} receipts in the latest {days} days.").format(
            count=count, receipts=receipt_count, days=RECENT_DAYS
        )

    def _describe_raw_counts(self, item: int, cart: Int32Array, joint_counts: Int32Array) -> str:
        """Return the fallback reason, which claims no association."""
        item_counts = self._item_counts
        count, receipt_count, partner_name = item_counts[item], len(self._sales), ""
        if count >= self._min_best_seller_receipts:
            template = _("A best seller in its own right: on {count:,} of all {receipts:,} receipts.")
        elif joint_counts.any():
            best = (joint_counts / (item_counts[cart] + MIN_ESTABLISHED_RECEIPTS)).argmax()
            count, receipt_count = joint_counts[best], int(item_counts[cart[best]])
            partner_name = self._sales.products[cart[best]].name
            template = ngettext(
                "On the only receipt with {partner}; no clear link.",
                "On {count:,} of {receipts:,} receipts with {partner}; no clear link.",
                receipt_count,
            )
        else:
            template = ngettext(
                "On the only receipt so far.", "On {count:,} of all {receipts:,} receipts.", receipt_count
            )
        return template.format(count=count, receipts=receipt_count, partner=partner_name)
