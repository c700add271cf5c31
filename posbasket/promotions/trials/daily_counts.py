"""A trial's observations: per-day counts of the baskets that contain an offer's anchor."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import cache

import numpy as np

from posbasket.core.periods import to_date, to_day_number
from posbasket.core.receipts import LineState
from posbasket.core.sales import Product, to_name_key
from posbasket.insights.pairings import find_baskets_containing
from posbasket.promotions.context import BasketIndices, SalesContext
from posbasket.promotions.offers import Offer
from posbasket.promotions.trials.trial import Trial
from posbasket.store import Receipt, ReceiptLine, ShopFile


@dataclass(frozen=True)
class AnchorCounts:
    """Counts of the baskets that contain an offer's anchor, for one day or summed over several."""

    basket_count: int = 0
    add_on_count: int = 0  # those that also contain the add-on
    substitute_count: int = 0  # those that contain a substitute for the add-on
    deal_item_count: int = 0  # the part of `add_on_count` entered on the till as the deal's own item
    # The amount paid for the offer's products minus their usual net prices; NaN if a line has no amount.
    price_deviation: float = 0

    @classmethod
    def from_sum(cls, addends: Iterable[AnchorCounts]) -> AnchorCounts:
        """Return the field-wise sum of `addends`."""
        return cls(*map(sum, zip(*(vars(counts).values() for counts in addends), strict=True)))

    @property
    def attach_rate(self) -> float:
        return self.add_on_count / max(self.basket_count, 1)


type DailyCounts = dict[date, AnchorCounts]


def compute_pair_weight(first: AnchorCounts, second: AnchorCounts) -> float:
    """Return the Mantel-Haenszel weight n1 * n2 / (n1 + n2) of two days. It is small if either has few baskets."""
    return first.basket_count * second.basket_count / (first.basket_count + second.basket_count)


def compute_daily_counts(
    context: SalesContext, file: ShopFile, offer: Offer, first_day: date, last_day: date, trial: Trial | None = None
) -> DailyCounts:
    """Count the anchor's baskets within `offer.hours` on each day from `first_day` to `last_day`, inclusive.

    Days without such a basket are omitted. `trial` specifies how the deal is entered on the till; without it,
    `deal_item_count` and `price_deviation` are 0.
    """
    sales, anchor = context.sales, context.find_items(offer.anchor)
    baskets = find_baskets_containing(sales, *anchor) if anchor else np.empty(0, np.int32)
    basket_days = sales.day[baskets]
    is_in_period = (basket_days >= to_day_number(first_day)) & (basket_days <= to_day_number(last_day))
    baskets = context.filter_by_hours(baskets[is_in_period], offer.hours)

    daily_counts: DailyCounts = {}
    if trial and trial.rung_up == "item":
        daily_counts, deal_item_baskets = _count_deal_items(context, file, trial, first_day, last_day)
        baskets = np.setdiff1d(baskets, deal_item_baskets, assume_unique=True)

    has_add_on = np.zeros(len(baskets), np.bool_)
    has_substitute, price_deviations = np.zeros(len(baskets)), np.zeros(len(baskets))
    if offer.kind == "modifier":
        has_add_on[:] = _detect_modifier(context, offer, file.get_receipts(sales.receipt_id[baskets]))
    elif items := context.find_items(offer.products):
        has_add_on[:] = context.get_basket_mask(items[-1])[baskets]
        has_substitute[:] = context.contains_substitute(items, baskets)
    if trial and trial.is_discount_in_export:
        receipts = file.get_receipts(sales.receipt_id[baskets[has_add_on]])
        price_deviations[has_add_on] = _compute_price_deviations(context, trial, receipts)

    day_numbers, day_indices = np.unique(sales.day[baskets], return_inverse=True)
    columns = None, has_add_on, has_substitute, price_deviations
    daily_sums = (np.bincount(day_indices, column).tolist() for column in columns)
    days = map(to_date, day_numbers.tolist())
    for day, basket_count, add_on_count, substitute_count, price_deviation in zip(days, *daily_sums, strict=True):
        counts = AnchorCounts(basket_count, int(add_on_count), int(substitute_count), 0, price_deviation)
        daily_counts[day] = AnchorCounts.from_sum([counts, daily_counts.get(day, AnchorCounts())])
    return daily_counts


def _count_deal_items(
    context: SalesContext, file: ShopFile, trial: Trial, first_day: date, last_day: date
) -> tuple[DailyCounts, BasketIndices]:
    """Return the daily counts of the deal's own till item, and the indices of the baskets that contain it.

    Each sale of the item counts as a basket with the anchor and the add-on, even if the item is hidden.
    """
    offer, lines = trial.offer, file.get_basket_lines([trial.till_name])
    is_included = (lines.day >= to_day_number(first_day)) & (lines.day <= to_day_number(last_day))
    if offer.hours:
        is_included &= np.isin(lines.seconds_of_day // 3600, offer.hours)
    baskets = np.flatnonzero(np.isin(context.sales.receipt_id, lines.receipt_id[is_included])).astype(np.int32)
    items = context.find_items(offer.products)
    substitute_baskets = baskets[context.contains_substitute(items, baskets)] if items else baskets[:0]
    substitute_counts = Counter(context.sales.day[substitute_baskets].tolist())
    daily_counts = {
        to_date(day): AnchorCounts(count, count, substitute_counts[day], count)
        for day, count in Counter(lines.day[is_included].tolist()).items()
    }
    return daily_counts, baskets


def _detect_modifier(context: SalesContext, offer: Offer, receipts: Iterable[Receipt]) -> list[bool]:
    """Return, for each receipt, whether it has a sold line of the anchor with the modifier `offer.add_on`."""
    anchor_products = _resolve_products(context, offer.anchor)

    @cache
    def contains_modifier(modifiers: str) -> bool:
        return to_name_key(offer.add_on) in map(to_name_key, modifiers.split(","))

    return [
        any(
            line.state == LineState.SOLD and line.product in anchor_products and contains_modifier(line.modifiers)
            for line in receipt.lines
        )
        for receipt in receipts
    ]


def _compute_price_deviations(context: SalesContext, trial: Trial, receipts: Iterable[Receipt]) -> list[float]:
    """Return, for each receipt, the amount of the offer's lines and its discount line minus the usual net prices."""
    products = _resolve_products(context, trial.offer.products)
    net_prices = {name: float(product.net_price or 0) for name, product in products.items()}

    @cache
    def is_discount_line(name: str) -> bool:
        return bool(name) and to_name_key(name) == to_name_key(trial.till_name)

    def compute_deviation(line: ReceiptLine) -> float:
        if line.state == LineState.VOIDED or not (line.product in net_prices or is_discount_line(line.product)):
            return 0
        usual_amount = net_prices.get(line.product, 0) * float(line.quantity)
        return math.nan if line.amount is None else float(line.amount) - usual_amount

    return [sum(map(compute_deviation, receipt.lines)) for receipt in receipts]


def _resolve_products(context: SalesContext, names: tuple[str, ...]) -> dict[str, Product]:
    """Return the products that `names` refer to, by product name. At category level, `names` are categories."""
    products = context.product_sales.products
    if context.level == "category":
        return {product.name: product for product in products if product.category in names}
    return {products[item].name: products[item] for item in context.find_items(names) or ()}
