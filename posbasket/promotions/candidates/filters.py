"""Detection of pairings that reflect no single customer's choice: till artefacts and multi-person orders."""

from functools import cached_property

import numpy as np

from posbasket.core.basket_index import get_basket_items, get_basket_sizes
from posbasket.core.baskets import Baskets
from posbasket.core.sales import to_name_key
from posbasket.promotions import product_roles
from posbasket.promotions.context import PROFILE_PRODUCT_COUNT, Items, Mask, SalesContext

INSEPARABLE_FRACTION = 0.9  # of one product's baskets that contain the other
SIMILAR_PRICE_INSEPARABLE_FRACTION = 0.98  # the threshold if the two prices are similar
ATTACHED_FRACTION = 0.5
CHEAP_PRICE_RATIO, TINY_PRICE_RATIO = 0.3, 0.15  # of the partner's price
RARELY_ALONE_FRACTION, NEVER_ALONE_FRACTION = 0.02, 0.002  # of a product's baskets that contain nothing else
MIN_EXPECTED_ALONE_COUNT = 12  # baskets; with fewer expected, never selling alone is not significant
MIN_EXPECTED_SMALL_COUNT = 20  # baskets; with fewer expected, never being in a small basket is not significant
MIN_PARENT_LIFT = 1.5  # a parent's frequency in a product's baskets / its frequency in all baskets
MIN_PARENT_FRACTION, MIN_ANY_PARENT_FRACTION = 0.05, 0.95  # of a product's baskets: with one parent, with any
SIMILAR_PRICE_RATIO = 0.7
MIN_SET_MENU_PARTS = 2


class ArtefactFilter:
    def __init__(self, context: SalesContext, deal_item_keys: frozenset[str] = frozenset()) -> None:
        """`deal_item_keys` are the name keys of the till items that represent trials' deals."""
        self._context = context
        self._deal_item_keys = deal_item_keys
        self._standalone_cache: dict[int, bool] = {}
        self._requires_parent_cache: dict[int, bool] = {}
        self._set_menu_cache: dict[int, bool] = {}

    def is_standalone(self, item: int) -> bool:
        """Return whether `item` is on sale, has a price if the shop does, and is not a topping, deal or set menu."""
        if item not in self._standalone_cache:
            context, product = self._context, self._context.sales.products[item]
            self._standalone_cache[item] = bool(context.on_sale[item]) and not (
                (context.is_priced and context.get_pricing(item) is None)
                or product_roles.is_topping(product)
                or product_roles.is_deal(product)
                or self._is_set_menu(item)
                or to_name_key(product.name) in self._deal_item_keys
                or (context.level == "category" and product_roles.is_catch_all_category(product.name))
            )
        return self._standalone_cache[item]

    def is_till_artefact(self, items: Items) -> bool:
        """Return whether the till records `items` together for one choice, such as a dish and its topping or fee."""
        if not all(map(self.is_standalone, items)):
            return True
        if any(self._is_component_of(item, other) for item in items for other in items if other != item):
            return True
        joint_baskets = self._context.get_attach_counts(items).baskets_with_add_on
        return self._set_menu_mask is not None and bool(
            self._set_menu_mask.take(joint_baskets).sum() > ATTACHED_FRACTION * len(joint_baskets)
        )

    def is_multi_person_order(self, items: Items, is_confirmed: bool) -> bool:
        """Return whether two of `items` are similar enough to be two people's orders.

        In a shop that serves no drinks, a confirmed pairing of similar items may instead be a set.
        """
        context = self._context
        if context.is_self_service or (is_confirmed and not context.serves_drinks):
            return False
        return any(self.are_similar(item, other) for item in items for other in items if item < other)

    def are_similar(self, first: int, second: int) -> bool:
        """Return whether both items are drinks, or have similar prices and a common group or word."""
        context = self._context
        if all(product_roles.is_drink(context.sales.products[item]) for item in (first, second)):
            return True
        if context.is_drink(first) or context.is_drink(second):
            return False
        ratio = self._compute_price_ratio(first, second) or 1
        is_related = context.get_substitute_group(first) == context.get_substitute_group(second) != ""
        is_related = is_related or product_roles.have_common_word(
            context.sales.products[first], context.sales.products[second]
        )
        return is_related and SIMILAR_PRICE_RATIO <= ratio <= 1 / SIMILAR_PRICE_RATIO

    def _is_component_of(self, item: int, other: int) -> bool:
        context = self._context
        joint_fraction = len(context.get_attach_counts((item, other)).baskets_with_add_on) / context.item_counts[item]
        if context.level == "category":
            return bool(
                joint_fraction >= INSEPARABLE_FRACTION and self._compute_alone_fraction(item) <= RARELY_ALONE_FRACTION
            )
        ratio, alone_fraction = self._compute_price_ratio(item, other), self._compute_alone_fraction(item)
        if joint_fraction >= (
            SIMILAR_PRICE_INSEPARABLE_FRACTION if ratio and ratio >= SIMILAR_PRICE_RATIO else INSEPARABLE_FRACTION
        ):
            return True
        name, other_name = map(to_name_key, context.get_names((item, other)))
        if joint_fraction >= ATTACHED_FRACTION and (name in other_name or other_name in name):  # a deal and its part
            return True
        if (
            alone_fraction > min(RARELY_ALONE_FRACTION, self._baseline_alone_fraction / 5)
            or (ratio or 0) > CHEAP_PRICE_RATIO
        ):
            return False
        # A topping for several dishes is attached to no single one, but is never sold alone.
        never_alone = (
            alone_fraction <= NEVER_ALONE_FRACTION
            and context.item_counts[item] * self._baseline_alone_fraction >= MIN_EXPECTED_ALONE_COUNT
        )
        is_tiny, is_attached = ratio and ratio <= TINY_PRICE_RATIO, ratio and joint_fraction >= ATTACHED_FRACTION
        return bool(is_tiny or ((is_attached or never_alone) and self._requires_parent(item)))

    def _is_set_menu(self, item: int) -> bool:
        """Return whether `item` is absent from small baskets and, unlike a sauce or a side, is not cheap."""
        context = self._context
        if context.is_self_service:  # there, such a product is one that only bulk buyers take
            return False
        if item not in self._set_menu_cache:
            small_count = np.count_nonzero(self._small_basket_mask.take(context.get_basket_indices(item)))
            expected_count = context.item_counts[item] * self._baseline_small_fraction
            self._set_menu_cache[item] = bool(
                expected_count >= MIN_EXPECTED_SMALL_COUNT
                and small_count <= RARELY_ALONE_FRACTION * expected_count
                and self._is_priced_above_parts(item)
            )
        return self._set_menu_cache[item]

    def _is_priced_above_parts(self, item: int) -> bool:
        """Compare `item` with the items most often in its baskets. An unpriced item may be their header line."""
        frequencies = self._select_baskets_containing(item).count_items().astype(float)
        frequencies[item] = 0
        parts = np.argsort(-frequencies, kind="stable")[:MIN_SET_MENU_PARTS].tolist()
        return all((self._compute_price_ratio(item, part) or 1) >= 1 for part in parts)

    @cached_property
    def _set_menu_mask(self) -> Mask | None:
        """For each basket, whether it contains a set menu; None if the shop has no set menus."""
        context = self._context
        common = np.flatnonzero(context.item_counts * self._baseline_small_fraction >= MIN_EXPECTED_SMALL_COUNT)
        common = common[np.argsort(-context.item_counts[common], kind="stable")[:PROFILE_PRODUCT_COUNT]]
        menus = [context.get_basket_indices(item) for item in common.tolist() if self._is_set_menu(item)]
        return np.bincount(np.concatenate(menus), minlength=len(context.sales)) > 0 if menus else None

    def _select_baskets_containing(self, item: int) -> Baskets:
        sales = self._context.sales
        contents = get_basket_items(sales).take(self._context.get_basket_indices(item).astype(np.int64))
        return Baskets(contents.offsets, contents.values, sales.baskets.labels)

    def _requires_parent(self, item: int) -> bool:
        """Return whether nearly all baskets with `item` contain a parent: a product over-represented in them."""
        if item not in self._requires_parent_cache:
            context, baskets = self._context, self._select_baskets_containing(item)
            frequencies = baskets.count_items() / len(baskets)
            is_parent = (frequencies >= MIN_PARENT_FRACTION) & (
                frequencies >= MIN_PARENT_LIFT * context.item_counts / len(context.sales)
            )
            is_parent[item] = False
            self._requires_parent_cache[item] = len(
                np.unique(baskets.get_basket_indices()[is_parent[baskets.items]])
            ) >= MIN_ANY_PARENT_FRACTION * len(baskets)
        return self._requires_parent_cache[item]

    def _compute_price_ratio(self, item: int, other: int) -> float | None:
        pricing, other_pricing = self._context.get_pricing(item), self._context.get_pricing(other)
        return float(pricing.price / other_pricing.price) if pricing and other_pricing else None

    def _compute_alone_fraction(self, item: int) -> float:
        basket_indices = self._context.get_basket_indices(item)
        return float(np.count_nonzero(self._single_item_mask.take(basket_indices)) / len(basket_indices))

    @cached_property
    def _single_item_mask(self) -> Mask:
        single: Mask = get_basket_sizes(self._context.sales) == 1
        return single

    @cached_property
    def _small_basket_mask(self) -> Mask:
        """For each basket, whether it is too small to contain a set menu and its parts."""
        small_baskets: Mask = get_basket_sizes(self._context.sales) <= MIN_SET_MENU_PARTS
        return small_baskets

    @cached_property
    def _baseline_small_fraction(self) -> float:
        basket_sizes = get_basket_sizes(self._context.sales)
        return float(basket_sizes[self._small_basket_mask].sum() / basket_sizes.sum())

    @cached_property
    def _baseline_alone_fraction(self) -> float:
        """Half the fraction of the items sold that are alone in their basket, since sides sell alone less often."""
        return float(np.count_nonzero(self._single_item_mask) / len(self._context.sales.baskets.items)) / 2
