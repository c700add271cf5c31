"""The price and gross margin per unit of a product or a category."""

from dataclasses import dataclass
from decimal import Decimal

from posbasket.core.money import CENT, round_to_cents
from posbasket.core.sales import Product, Sales


@dataclass(frozen=True)
class Pricing:
    """Amounts per unit, in the shop's currency."""

    price: Decimal  # the shelf price
    net_price: Decimal  # excluding tax
    margin: Decimal  # net price minus cost
    margin_assumed: bool  # the cost is unknown, so `margin` derives from the shop's default margin


def compute_unit_margin(product: Product, default_margin: Decimal) -> Decimal | None:
    """Return the net price minus the cost, unrounded, or None if `product` has no price.

    If the cost is unknown, the margin is the fraction `default_margin` (0 to 1) of the net price. A cost of 0 counts as
    unknown, because tills export 0 where no cost was entered. The shelf price substitutes for an unknown net price.
    """
    net_price = product.net_price or product.price
    if net_price is None:
        return None
    return net_price - product.cost if product.cost else net_price * default_margin


def compute_product_pricing(product: Product, default_margin: Decimal) -> Pricing | None:
    """Return the pricing of `product`, or None if its shelf price is unknown or below one cent.

    `default_margin` is as in `compute_unit_margin`. The shelf price and the margin are rounded to cents.
    """
    margin = compute_unit_margin(product, default_margin)
    if margin is None or product.price is None or product.price < CENT:
        return None
    net_price = product.net_price or product.price
    return Pricing(round_to_cents(product.price), net_price, round_to_cents(margin), margin_assumed=not product.cost)


def compute_category_pricings(sales: Sales, default_margin: Decimal) -> dict[str, Pricing]:
    """Return each category's mean pricing, weighted by its products' basket counts. Unpriced products are excluded."""
    pricings_by_category: dict[str, list[tuple[int, Pricing]]] = {}
    for product, basket_count in zip(sales.products, sales.baskets.count_items().tolist(), strict=True):
        if basket_count and (pricing := compute_product_pricing(product, default_margin)):
            pricings_by_category.setdefault(product.category, []).append((basket_count, pricing))
    return {category: _compute_weighted_mean(pricings) for category, pricings in pricings_by_category.items()}


def _compute_weighted_mean(weighted_pricings: list[tuple[int, Pricing]]) -> Pricing:
    total_weight = sum(weight for weight, _pricing in weighted_pricings)
    price, net_price, margin = (
        round_to_cents(
            sum((weight * getattr(pricing, field) for weight, pricing in weighted_pricings), Decimal(0)) / total_weight
        )
        for field in ("price", "net_price", "margin")
    )
    return Pricing(price, net_price, margin, any(pricing.margin_assumed for _weight, pricing in weighted_pricings))
