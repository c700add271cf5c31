"""Construction of a `Deal` from the sales, at a given discount or a proposed one."""

from dataclasses import replace
from decimal import Decimal

from posbasket.core.money import round_to_cents
from posbasket.promotions.context import Items, SalesContext
from posbasket.promotions.deals import Deal

# Target discounts as fractions of the add-on's margin, in order of preference. At 0.25, a third more sales break even.
# A thin margin needs a larger fraction to be noticeable, and a deal with few baskets to convert needs a smaller one.
TARGET_MARGIN_FRACTIONS = (Decimal("0.25"), Decimal("0.15"), Decimal("0.35"))
# A discount is noticeable to customers if it reaches both of these.
MIN_FRACTION_OF_ADD_ON_PRICE, MIN_FRACTION_OF_FULL_PRICE = Decimal("0.08"), Decimal("0.03")


def build_deal(context: SalesContext, items: Items, discount: Decimal, hours: tuple[int, ...] = ()) -> Deal | None:
    """Return the deal that takes `discount` off the total shelf price of `items`, or None if an item has no price.

    Baskets are counted within `hours`, or all day if it is empty.
    """
    pricings = [pricing for pricing in map(context.get_pricing, items) if pricing]
    if len(pricings) < len(items):
        return None
    full_price = sum((pricing.price for pricing in pricings), Decimal(0))
    counts = context.get_attach_counts(items, hours)
    substitute_count = int(context.contains_substitute(items, counts.baskets_without_add_on).sum())
    return Deal(
        full_price=full_price,
        discount=discount,
        net_price_fraction=sum(pricing.net_price for pricing in pricings) / full_price,
        margin=pricings[-1].margin,
        margin_assumed=pricings[-1].margin_assumed,
        with_add_on_count=counts.with_add_on_count,
        without_add_on_count=counts.without_add_on_count,
        day_count=counts.day_count,
        substitute_fraction=substitute_count / max(counts.without_add_on_count, 1),
        substitute_margin=round_to_cents(Decimal(context.compute_substitute_margin(items))),
    )


def propose_deal(context: SalesContext, items: Items, hours: tuple[int, ...] = ()) -> Deal | None:
    """Return a deal on `items` that is noticeable, fits the shop's price style and can break even, or None."""
    add_on_pricing, base_deal = context.get_pricing(items[-1]), build_deal(context, items, Decimal(0), hours)
    if not add_on_pricing or not base_deal or base_deal.margin <= 0 or not base_deal.without_add_on_count:
        return None
    style = context.price_style
    find_discounts = style.find_round_discounts if context.level == "category" else style.find_round_price_discounts
    min_discount = max(
        add_on_pricing.price * MIN_FRACTION_OF_ADD_ON_PRICE, base_deal.full_price * MIN_FRACTION_OF_FULL_PRICE
    )
    for margin_fraction in TARGET_MARGIN_FRACTIONS:
        target_discount = base_deal.margin * margin_fraction / base_deal.net_price_fraction
        for discount in find_discounts(base_deal.full_price, target_discount):
            if discount >= min_discount and (deal := replace(base_deal, discount=discount)).can_break_even:
                return deal
    return None
