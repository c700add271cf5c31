"""The user-facing sentence that compares a rule's attach rate with that of other customers."""

from collections.abc import Sequence
from typing import Protocol

from posbasket.core.basket_index import find_baskets_containing
from posbasket.core.i18n import _
from posbasket.core.sales import Sales
from posbasket.insights.pairings.evidence.attach_rates import (
    RuleBaskets,
    compute_size_adjusted_rate,
    compute_time_adjusted_rate,
)

MIN_BUYERS_FOR_RATE = 100  # fewer are shown as raw counts, since "of 100" would overstate the precision
MIN_NOTABLE_RATIO = 1.25
MIN_COMPARISON_BASKETS = 10  # a rate from fewer baskets is too noisy to compare with


class TextFormats(Protocol):
    """The methods of `core.formats.Formats` that the evidence text uses."""

    def format_number(self, value: float) -> str: ...
    def format_hour(self, hour: int) -> str: ...


class _DefaultFormats:
    def format_number(self, value: float) -> str:
        return f"{value:,}"

    def format_hour(self, hour: int) -> str:
        return f"{hour:02}:00"


DEFAULT_FORMATS = _DefaultFormats()


def describe_rule(sales: Sales, items: list[int], baskets: RuleBaskets, formats: TextFormats) -> str:
    """Return the sentence for the rule whose consequent is the last of `items`.

    A pair is compared with all non-buyers. A triple is compared, where the counts permit, with the baskets that contain
    only one antecedent product, choosing the product with the higher attach rate.
    """
    names = [sales.products[item].name for item in items]
    joint_count, buyer_count = len(baskets.joint), len(baskets.antecedent)
    if len(items) == 3 and buyer_count:
        single_rates = [
            ((len(find_baskets_containing(sales, item, items[2])) - joint_count) / single_count, index)
            for index, item in enumerate(items[:2])
            if (single_count := len(find_baskets_containing(sales, item)) - buyer_count) >= MIN_COMPARISON_BASKETS
        ]
        if single_rates and (max(single_rates)[0] or len(single_rates) == 2):
            single_rate, single_index = max(single_rates)
            return _describe_triple(names, joint_count, buyer_count, single_index, single_rate, formats)
    non_buyer_count = len(sales) - buyer_count
    if not non_buyer_count or not buyer_count:
        return describe_attach_rates(names, joint_count, buyer_count, None, formats=formats)
    buyer_rate, non_buyer_rate = joint_count / buyer_count, (len(baskets.consequent) - joint_count) / non_buyer_count
    size_adjusted_rate = compute_size_adjusted_rate(sales, baskets, len(items) - 1)
    size_explains_gap = min(non_buyer_rate, buyer_rate) < size_adjusted_rate < max(non_buyer_rate, buyer_rate)
    return describe_attach_rates(
        names,
        joint_count,
        buyer_count,
        non_buyer_rate,
        compute_time_adjusted_rate(sales, baskets),
        size_adjusted_rate if size_explains_gap else None,
        formats,
    )


def describe_attach_rates(
    products: Sequence[str],
    joint_count: int,
    buyer_count: int,
    non_buyer_rate: float | None,
    time_adjusted_rate: float | None = None,
    size_adjusted_rate: float | None = None,
    formats: TextFormats = DEFAULT_FORMATS,
) -> str:
    """Return a sentence that compares the attach rate `joint_count / buyer_count` with `non_buyer_rate`.

    The last of `products` is the consequent. Rates are fractions, or None if unknown. If an adjusted rate explains much
    of the difference, the one nearest to the buyers' rate is appended.
    """
    if not buyer_count:
        return _("Nobody bought {first}.").format(first=_format_antecedent(products))
    formatter = _RateFormatter(joint_count, buyer_count, non_buyer_rate, formats)
    buyer_clause = formatter.format_buyer_clause(products)
    if non_buyer_rate is None:
        return _("{start}.").format(start=buyer_clause)
    if not non_buyer_rate:
        return _("{start}; no other customer does.").format(start=buyer_clause)
    adjusted_options = (
        (time_adjusted_rate, _("{start}; {others} other customers do, or {same} at the same times.")),
        (size_adjusted_rate, _("{start}; {others} other customers do, or {same} with baskets as full.")),
    )
    notable_options = [
        (rate, template)
        for rate, template in adjusted_options
        if rate is not None and _is_notable_adjustment(rate, non_buyer_rate, formatter.buyer_rate)
    ]
    unadjusted = non_buyer_rate, _("{start}; {others} other customers do.")
    rate, template = min(notable_options, key=lambda option: abs(option[0] - formatter.buyer_rate), default=unadjusted)
    return template.format(
        start=buyer_clause, others=formatter.format_rate(non_buyer_rate), same=formatter.format_rate(rate)
    )


def _describe_triple(
    products: Sequence[str],
    joint_count: int,
    buyer_count: int,
    single_index: int,
    single_rate: float,
    formats: TextFormats,
) -> str:
    """Compare with `single_rate`, the attach rate of `products[single_index]` without the other antecedent product.

    A comparison with all non-buyers would be uninformative, since one of the pairs may explain it.
    """
    formatter = _RateFormatter(joint_count, buyer_count, single_rate, formats)
    if single_rate:
        template = _("{start}; {others} who buy {one} without {other} do.")
    else:
        template = _("{start}; nobody who buys only one of the two does.")
    return template.format(
        start=formatter.format_buyer_clause(products),
        others=formatter.format_rate(single_rate),
        one=products[single_index],
        other=products[1 - single_index],
    )


def _format_antecedent(products: Sequence[str]) -> str:
    return products[0] if len(products) == 2 else _("{one} and {other}").format(one=products[0], other=products[1])


def _is_notable_adjustment(adjusted_rate: float, non_buyer_rate: float, buyer_rate: float) -> bool:
    """Return whether the adjustment is large relative to both `non_buyer_rate` and its gap to `buyer_rate`."""
    is_large = max(adjusted_rate, non_buyer_rate) > MIN_NOTABLE_RATIO * min(adjusted_rate, non_buyer_rate)
    return is_large and abs(adjusted_rate - non_buyer_rate) > (MIN_NOTABLE_RATIO - 1) * abs(buyer_rate - non_buyer_rate)


class _RateFormatter:
    """Formats one sentence's rates with a common denominator: 100, or 1,000 if rounding would hide the difference."""

    def __init__(self, joint_count: int, buyer_count: int, other_rate: float | None, formats: TextFormats) -> None:
        self._joint_count, self._buyer_count = joint_count, buyer_count
        self._other_rate, self._format_number = other_rate or 0, formats.format_number
        self.buyer_rate = joint_count / buyer_count
        percentages = round(100 * self.buyer_rate), round(100 * self._other_rate)
        self._denominator = 100 if max(percentages) >= 5 and percentages[0] != percentages[1] else 1_000

    def format_buyer_clause(self, products: Sequence[str]) -> str:
        """Return a clause such as "70 of 100 Toast buyers also take Coffee"."""
        if not self._joint_count:
            quantity = _("None of the {buyers}").format(buyers=self._format_number(self._buyer_count))
        elif self._buyer_count < MIN_BUYERS_FOR_RATE:
            quantity = _("{count} of the {buyers}").format(count=self._joint_count, buyers=self._buyer_count)
        else:
            quantity = self.format_rate(self.buyer_rate)
        if round(self.buyer_rate * self._denominator) and MIN_NOTABLE_RATIO * self.buyer_rate < self._other_rate:
            quantity = _("Only {takers}").format(takers=quantity)
        return _("{takers} {first} buyers also take {added}").format(
            takers=quantity[0].upper() + quantity[1:], first=_format_antecedent(products), added=products[-1]
        )

    def format_rate(self, rate: float) -> str:
        """Return a phrase such as "47 of 100". A rate strictly between 0 and 1 is never rounded to none or all."""
        numerator, denominator = round(rate * self._denominator), self._format_number(self._denominator)
        if rate > 0 and numerator == 0:
            return _("fewer than 1 of {scale}").format(scale=denominator)
        if rate < 1 and numerator == self._denominator:
            return _("more than {count} of {scale}").format(count=self._format_number(numerator - 1), scale=denominator)
        return _("{count} of {scale}").format(count=self._format_number(numerator), scale=denominator)
