"""Rounding of deal prices and discounts to the pattern of the shop's own prices, in any currency."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from posbasket.core.money import CENT, round_to_cents

MIN_TARGET_RATIO, MAX_TARGET_RATIO = Decimal("0.65"), Decimal("1.3")  # rounded discount / target discount
MAX_STEPS_PER_PRICE = 200  # a price rounded to a finer step than price / 200 does not look round
MIN_WHOLE_UNIT_MEDIAN = 20  # whole-number prices with at least this median imply that fractions are not in use
# Maps a unit that the shop's prices are multiples of to the smallest step of a deal's price.
MIN_STEP_BY_UNIT = {500: 500, 100: 50, 5: 5, 1: 1}


@dataclass(frozen=True)
class PriceStyle:
    min_step: Decimal = 5 * CENT  # the finest step to which a price is rounded
    charm_offset: Decimal = Decimal(0)  # the amount by which prices end below a round figure: 0.01 for 4.99

    @classmethod
    def from_prices(cls, prices: Iterable[Decimal]) -> PriceStyle:
        """Infer the style from shelf prices. Prices that are not positive are ignored."""
        sorted_prices = sorted(round_to_cents(price) for price in prices if price > 0)

        def compute_matching_fraction(step: Decimal, offset: Decimal) -> float:
            """Return the fraction of the prices that lie `offset` below a multiple of `step`."""
            return sum((price + offset) % step == 0 for price in sorted_prices) / max(len(sorted_prices), 1)

        for unit, min_step in MIN_STEP_BY_UNIT.items():
            is_common_unit = compute_matching_fraction(Decimal(unit), Decimal(0)) >= 0.8
            if is_common_unit and sorted_prices[len(sorted_prices) // 2] >= MIN_WHOLE_UNIT_MEDIAN:
                return cls(min_step=Decimal(min_step))
        offsets = (offset for offset in (CENT, 5 * CENT) if compute_matching_fraction(Decimal("0.5"), offset) >= 0.5)
        return cls(charm_offset=next(offsets, Decimal(0)))

    def find_round_price_discounts(self, full_price: Decimal, target_discount: Decimal) -> list[Decimal]:
        """Return the discounts near `target_discount` that reduce `full_price` to a round price, coarsest first."""
        discounts = []
        for step in self._list_steps(full_price):
            charm_offset = self.charm_offset if step >= 10 * CENT else 0
            lower_price = (full_price - target_discount) // step * step - charm_offset
            discounts += _filter_near(target_discount, [full_price - lower_price, full_price - lower_price - step])
        return discounts

    def find_round_discounts(self, mean_price: Decimal, target_discount: Decimal) -> list[Decimal]:
        """Return the round amounts near `target_discount`, coarsest first.

        A deal on categories has no single price to round, so its discount is rounded instead.
        """
        discounts = []
        for step in self._list_steps(mean_price):
            step_count = target_discount // step
            discounts += _filter_near(target_discount, [step_count * step, (step_count + 1) * step])
        return discounts

    def _list_steps(self, price: Decimal) -> list[Decimal]:
        """Return the rounding steps that suit `price`, from the descending series ..., 500, 100, 50, 10, ..."""
        steps = (Decimal(digit).scaleb(power) for power in range(price.adjusted(), -3, -1) for digit in (5, 1))
        return [step for step in steps if max(self.min_step, price / MAX_STEPS_PER_PRICE) <= step <= price]


def _filter_near(target: Decimal, amounts: list[Decimal]) -> list[Decimal]:
    """Return the `amounts` within the allowed ratios to `target`, rounded to cents, nearest first."""
    in_range = (amount for amount in amounts if MIN_TARGET_RATIO * target <= amount <= MAX_TARGET_RATIO * target)
    return sorted(map(round_to_cents, in_range), key=lambda amount: abs(amount - target))
