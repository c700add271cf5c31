"""Break-even analysis of a discount on an anchor bought with an add-on."""

import math
from dataclasses import dataclass
from decimal import Decimal

from posbasket.core.money import round_to_cents

# Bounds on the fraction of the baskets without the add-on that an offer is assumed able to convert. Between the
# bounds, it is assumed at most to double the attach rate.
MIN_CONVERTIBLE_FRACTION, MAX_CONVERTIBLE_FRACTION = 0.05, 0.25


@dataclass(frozen=True)
class Deal:
    """A discount on an offer's products, with the historical counts that determine its break-even point.

    `full_price`, `discount` and `price` are shelf amounts for all the products together. Every other amount
    excludes tax.
    """

    full_price: Decimal
    discount: Decimal
    net_price_fraction: Decimal  # price excluding tax / shelf price
    margin: Decimal  # on one unit of the add-on
    margin_assumed: bool  # the add-on's cost is unknown, so `margin` derives from the shop's default
    with_add_on_count: int  # baskets with the anchor and the add-on, without any offer
    without_add_on_count: int  # baskets with the anchor and no add-on
    day_count: int  # calendar days over which those were counted, excluding long gaps; 0 for undated sales
    substitute_fraction: float = 0.0  # of the baskets without the add-on, those that contain a substitute for it
    substitute_margin: Decimal = Decimal(0)  # mean margin on one substitute

    @property
    def price(self) -> Decimal:
        return self.full_price - self.discount

    @property
    def net_discount(self) -> Decimal:
        return round_to_cents(self.discount * self.net_price_fraction)

    @property
    def discount_cost(self) -> Decimal:
        """The total discount that would have gone to the baskets that contained all the products without an offer."""
        return self.with_add_on_count * self.net_discount

    @property
    def break_even_sales(self) -> int | None:
        """The additional sales that recover `discount_cost`, or None if an additional sale earns nothing.

        The formula is discount_cost / (margin - net_discount), rounded up.
        """
        return self._compute_break_even_sales(Decimal(0))

    @property
    def break_even_sales_with_substitution(self) -> int | None:
        """`break_even_sales`, assuming that each new buyer of the add-on stops buying a substitute.

        Each additional sale then earns substitute_fraction * substitute_margin less.
        """
        return self._compute_break_even_sales(Decimal(str(self.substitute_fraction)) * self.substitute_margin)

    @property
    def can_break_even(self) -> bool:
        """Whether an offer can plausibly convert `break_even_sales_with_substitution` baskets."""
        required_sales = self.break_even_sales_with_substitution
        attainable_sales = min(
            max(self.with_add_on_count, MIN_CONVERTIBLE_FRACTION * self.without_add_on_count),
            MAX_CONVERTIBLE_FRACTION * self.without_add_on_count,
        )
        return required_sales is not None and required_sales <= attainable_sales

    def _compute_break_even_sales(self, lost_margin_per_sale: Decimal) -> int | None:
        gain_per_sale = self.margin - self.net_discount - lost_margin_per_sale
        return math.ceil(self.discount_cost / gain_per_sale) if gain_per_sale > 0 else None
