"""Cached queries on a shop's sales for idea generation: availability, margins, attach rates and substitutes.

An item is an index into `SalesContext.sales.products`: a product or a category, depending on the level. An offer's
last item is its add-on, and the items before it are its anchor.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from posbasket.core.basket_index import get_inverted_index
from posbasket.core.periods import NO_DAY
from posbasket.core.pricing import Pricing, compute_category_pricings, compute_product_pricing
from posbasket.core.sales import Level, Product, Sales
from posbasket.insights.availability import infer_availability
from posbasket.insights.pairings import find_baskets_containing
from posbasket.promotions import product_roles
from posbasket.promotions.offers import Offer, OfferKind
from posbasket.promotions.price_style import PriceStyle

type Items = tuple[int, ...]  # the anchor items, then the add-on
type BasketIndices = NDArray[np.int32]  # sorted ascending
type Mask = NDArray[np.bool_]

PROFILE_PRODUCT_COUNT = 200  # best sellers from which the type of shop is inferred
# With this many products on sale, customers fill their own baskets and staff cannot learn prompts.
MIN_SELF_SERVICE_PRODUCTS = 400
MIN_SERVED_DRINK_FRACTION = 0.2  # of the items sold, for the shop to count as a café or a bar
MAX_SERVED_DRINK_COST_RATIO = Decimal("0.6")  # cost / price; above it the drink is resold from a shelf
MAX_GAP_DAYS = 21  # a longer gap in the sales means that the shop was closed or that exports are missing
MAX_CACHED_MASKS = 48  # each takes one byte per basket


@dataclass(frozen=True, eq=False)
class AttachCounts:
    """The baskets that contain an anchor, split by whether they contain the add-on.

    Counting starts on the first day by which each of the items had been sold.
    """

    baskets_with_add_on: BasketIndices
    baskets_without_add_on: BasketIndices
    start_index: int  # of the first basket of that day
    day_count: int  # calendar days counted, excluding long gaps and offer days; 0 for undated sales

    @property
    def with_add_on_count(self) -> int:
        return len(self.baskets_with_add_on)

    @property
    def without_add_on_count(self) -> int:
        return len(self.baskets_without_add_on)

    @property
    def anchor_count(self) -> int:
        return self.with_add_on_count + self.without_add_on_count

    @property
    def rate(self) -> float:
        """The attach rate: the fraction of the anchor's baskets that contain the add-on."""
        return self.with_add_on_count / max(self.anchor_count, 1)


class SalesContext:
    """The sales at one level (product or category), with the cached queries that ideas and trials share."""

    def __init__(
        self,
        product_sales: Sales,
        level: Level,
        default_margin: Decimal,
        offer_days: Mapping[str, Collection[int]] | None = None,
    ) -> None:
        """Aggregate `product_sales` to `level`.

        `default_margin` is the fraction of the net price assumed as margin where a cost is unknown. `offer_days` maps
        an `Offer.key` to the day numbers on which that offer ran, which are excluded from its items' attach counts.
        """
        self.product_sales = product_sales
        self.sales = product_sales.to_level(level)
        self.level = level
        self.default_margin = default_margin
        self.item_counts = get_inverted_index(self.sales).get_row_lengths()  # baskets per item
        self._offer_days = offer_days or {}
        self._pricings: dict[int, Pricing | None] = {}
        self._basket_masks: dict[int, Mask] = {}
        self._offer_free_masks: dict[frozenset[int], Mask | None] = {}
        self._attach_counts: dict[tuple[Items, tuple[int, ...]], AttachCounts] = {}
        self._group_counts_per_basket: dict[str, NDArray[np.intp]] = {}

    @cached_property
    def on_sale(self) -> Mask:
        """For each item, whether it is inferred to be still on sale."""
        return infer_availability(self.sales)

    @cached_property
    def _best_seller_counts(self) -> list[tuple[Product, int]]:
        """(product, basket count) for the best-selling products, at either level."""
        counts = self.item_counts if self.level == "product" else self.product_sales.baskets.count_items()
        best_sellers = np.argsort(-counts, kind="stable")[:PROFILE_PRODUCT_COUNT].tolist()
        return [(self.product_sales.products[item], int(counts[item])) for item in best_sellers]

    @cached_property
    def is_priced(self) -> bool:
        """Whether most of the items sold have a price. A few prices entered by the owner do not make the rest free."""
        return self._compute_sales_fraction(lambda product: bool(product.price)) > 0.5

    @cached_property
    def is_self_service(self) -> bool:
        return int(self.on_sale.sum()) >= MIN_SELF_SERVICE_PRODUCTS

    @cached_property
    def serves_drinks(self) -> bool:
        """Whether the shop is a café or a bar, judged by the fraction of its sales that are drinks made to order."""
        return self._compute_sales_fraction(_is_served_drink) >= MIN_SERVED_DRINK_FRACTION and not self.is_self_service

    def _compute_sales_fraction(self, predicate: Callable[[Product], bool]) -> float:
        """Return the fraction of the best sellers, weighted by basket count, that satisfy `predicate`."""
        total_count = sum(count for _product, count in self._best_seller_counts)
        return sum(count for product, count in self._best_seller_counts if predicate(product)) / max(total_count, 1)

    @cached_property
    def price_style(self) -> PriceStyle:
        return PriceStyle.from_prices(product.price for product, _count in self._best_seller_counts if product.price)

    def get_names(self, items: Items) -> tuple[str, ...]:
        return tuple(self.sales.products[item].name for item in items)

    def find_items(self, names: tuple[str, ...]) -> Items | None:
        """Return the item of each name, or None if a name is unknown or hidden, or two names have been merged."""
        items = tuple(item for item in map(self.sales.find_item, names) if item is not None)
        return items if len(set(items)) == len(names) else None

    def make_offer(self, kind: OfferKind, items: Items, hours: tuple[int, ...] = ()) -> Offer:
        return Offer(kind, self.get_names(items), self.level, hours)

    def get_pricing(self, item: int) -> Pricing | None:
        """Return the item's price and margin (a weighted mean for a category), or None if it has no price."""
        product = self.sales.products[item]
        if self.level == "category":
            return self._category_pricings.get(product.name)
        if item not in self._pricings:
            self._pricings[item] = compute_product_pricing(product, self.default_margin)
        return self._pricings[item]

    @cached_property
    def _category_pricings(self) -> dict[str, Pricing]:
        return compute_category_pricings(self.product_sales, self.default_margin)

    def get_unit_value(self, item: int) -> float:
        """Return the ranking value of one more sale of `item`: its margin (at least 0), or 1 in an unpriced shop."""
        if not self.is_priced:
            return 1
        pricing = self.get_pricing(item)
        return max(float(pricing.margin), 0) if pricing else 0

    def is_drink(self, item: int) -> bool:
        """Return whether `item` is a drink in a shop that serves drinks. A grocer's drinks are ordinary goods."""
        return self.serves_drinks and product_roles.is_drink(self.sales.products[item])

    def get_substitute_group(self, item: int) -> str:
        """Return the key shared by items that substitute for `item`, usually its category, or "" if unknown."""
        category = self.sales.products[item].category
        return category or ("\0drinks" if self.level == "product" and self.is_drink(item) else "")

    def get_basket_indices(self, item: int) -> BasketIndices:
        """Return the indices of the baskets that contain `item`."""
        return find_baskets_containing(self.sales, item)

    def get_basket_mask(self, item: int) -> Mask:
        """Return, for each basket, whether it contains `item`. The array is cached and must not be modified."""
        if item not in self._basket_masks:
            if len(self._basket_masks) >= MAX_CACHED_MASKS:
                del self._basket_masks[next(iter(self._basket_masks))]
            self._basket_masks[item] = np.zeros(len(self.sales), np.bool_)
            self._basket_masks[item][self.get_basket_indices(item)] = True
        return self._basket_masks[item]

    def get_first_basket_index(self, item: int) -> int:
        """Return the index of the first basket that contains `item`, or 0 if none does."""
        return int(self.get_basket_indices(item)[0]) if self.item_counts[item] else 0

    def filter_by_hours(self, basket_indices: BasketIndices, hours: tuple[int, ...]) -> BasketIndices:
        """Return the `basket_indices` whose hour of day (0-23) is in `hours`, or all of them if `hours` is empty."""
        if not hours:
            return basket_indices
        is_selected_hour = np.zeros(25, np.bool_)  # a basket without a time indexes the last element
        is_selected_hour[list(hours)] = True
        return basket_indices.compress(is_selected_hour.take(self.sales.seconds_of_day.take(basket_indices) // 3600))

    def get_offer_free_mask(self, items: Items) -> Mask | None:
        """Return, for each basket, whether no offer on `items` ran on its day, or None if none ever ran."""
        if self._offer_days and frozenset(items) not in self._offer_free_masks:
            days = self._offer_days.get(self.make_offer("prompt", items).key)  # the key does not depend on the kind
            self._offer_free_masks[frozenset(items)] = ~np.isin(self.sales.day, list(days)) if days else None
        return self._offer_free_masks.get(frozenset(items))

    def get_attach_counts(self, items: Items, hours: tuple[int, ...] = ()) -> AttachCounts:
        """Return the anchor's baskets with and without the add-on, within `hours` and excluding offer days."""
        if (items, hours) not in self._attach_counts:
            self._attach_counts[items, hours] = self._compute_attach_counts(items, hours)
        return self._attach_counts[items, hours]

    def _compute_attach_counts(self, items: Items, hours: tuple[int, ...]) -> AttachCounts:
        basket_days = self.sales.day
        first_day = basket_days[max(map(self.get_first_basket_index, items))]
        start_index = int(np.searchsorted(basket_days, first_day))
        anchor_baskets = find_baskets_containing(self.sales, *items[:-1])
        anchor_baskets = anchor_baskets[np.searchsorted(anchor_baskets, np.int32(start_index)) :]
        anchor_baskets = self.filter_by_hours(anchor_baskets, hours)
        day_count = 0 if first_day == NO_DAY else self._count_days_since(first_day)
        if (is_offer_free := self.get_offer_free_mask(items)) is not None:
            anchor_baskets = anchor_baskets[is_offer_free[anchor_baskets]]
            offer_days = np.unique(basket_days[start_index:][~is_offer_free[start_index:]])
            day_count = max(day_count - len(offer_days), 0)
        has_add_on = self.get_basket_mask(items[-1]).take(anchor_baskets)
        return AttachCounts(
            anchor_baskets.compress(has_add_on), anchor_baskets.compress(~has_add_on), start_index, day_count
        )

    def _count_days_since(self, first_day: int) -> int:
        """Count the calendar days from day number `first_day` to the last sale, inclusive.

        A gap longer than MAX_GAP_DAYS counts as one day, since it would understate the daily sales to break even.
        """
        open_days = self.sales.day_runs[0]
        gaps = np.diff(open_days[open_days >= first_day])
        return int(np.where(gaps > MAX_GAP_DAYS, 1, gaps).sum()) + 1

    def get_substitutes(self, items: Items) -> list[int]:
        """Return the other items in the add-on's group, which a new buyer of the add-on might stop buying.

        The list is empty if the group is unknown or also contains an anchor item.
        """
        group = self.get_substitute_group(items[-1])
        if not group or group in map(self.get_substitute_group, items[:-1]):
            return []
        return [item for item in self._items_by_group.get(group, []) if item != items[-1]]

    def contains_substitute(self, items: Items, basket_indices: BasketIndices) -> Mask:
        """Return, for each of `basket_indices`, whether the basket contains a substitute for the add-on."""
        if not self.get_substitutes(items):
            return np.zeros(len(basket_indices), np.bool_)
        group = self.get_substitute_group(items[-1])
        if group not in self._group_counts_per_basket:
            group_baskets = np.concatenate([self.get_basket_indices(item) for item in self._items_by_group[group]])
            self._group_counts_per_basket[group] = np.bincount(group_baskets, minlength=len(self.sales))
        group_counts = self._group_counts_per_basket[group].take(basket_indices)
        has_substitute: Mask = group_counts > self.get_basket_mask(items[-1]).take(basket_indices)
        return has_substitute

    def compute_substitute_margin(self, items: Items) -> float:
        """Return the mean unit value of the add-on's best-selling substitutes, weighted by basket count, or 0."""
        substitutes = sorted(self.get_substitutes(items), key=self.item_counts.__getitem__)[-PROFILE_PRODUCT_COUNT:]
        if not substitutes:
            return 0
        unit_values = [self.get_unit_value(item) for item in substitutes]
        return float(np.average(unit_values, weights=self.item_counts[substitutes]))

    @cached_property
    def _items_by_group(self) -> dict[str, list[int]]:
        items_by_group: dict[str, list[int]] = {}
        for item in np.flatnonzero(self.item_counts).tolist():
            items_by_group.setdefault(self.get_substitute_group(item), []).append(item)
        return items_by_group


def _is_served_drink(product: Product) -> bool:
    price = product.net_price or product.price
    is_resold = product.cost and price and product.cost > MAX_SERVED_DRINK_COST_RATIO * price
    return product_roles.is_drink(product) and not is_resold
