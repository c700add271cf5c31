"""Validation of mining parameters, and conversion between supports and basket counts.

A ratio reaches a threshold when the correctly rounded quotient of its two counts does. So 7 of 100 reaches 0.07 and
5 of 6 reaches 5/6, whereas multiplying the threshold by the denominator would reject them.

Each `validate_` function raises `PosbasketError`, and `setting` is the parameter's user-facing name in that message.
The numeric ones accept None.
"""

import math
from collections.abc import Collection
from decimal import ROUND_FLOOR, Context, Decimal
from numbers import Integral, Real

import numpy as np

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _


def _is_finite_number(value: object) -> bool:
    return isinstance(value, float | Real | Decimal) and not isinstance(value, bool) and math.isfinite(value)


def validate_fraction(value: float | None, setting: str) -> None:
    if value is not None and not (_is_finite_number(value) and 0 <= value <= 1):
        message = _("The {setting} must be a share from 0 to 1, such as 0.05 for 5%, not {value!r}.")
        raise PosbasketError(message.format(setting=setting, value=value))


def validate_min_lift(value: float | None) -> None:
    if value is not None and not (_is_finite_number(value) and value >= 0):
        raise PosbasketError(_("The minimum lift must be a number of 0 or more, not {value!r}.").format(value=value))


def validate_positive_integer(value: int | None, setting: str, maximum: float = math.inf) -> None:
    if value is None:
        return
    if not isinstance(value, int | Integral) or isinstance(value, bool) or value < 1:
        message = _("The {setting} must be a whole number of 1 or more, not {value!r}.")
        raise PosbasketError(message.format(setting=setting, value=value))
    if value > maximum:
        message = _("The {setting} can be at most {maximum:,}, not {value:,}.")
        raise PosbasketError(message.format(setting=setting, maximum=maximum, value=value))


def validate_choice(value: str, setting: str, choices: Collection[str]) -> None:
    if value not in choices:
        message = _("The {setting} must be one of {choices}, not {value!r}.")
        raise PosbasketError(message.format(setting=setting, choices=", ".join(choices), value=value))


def to_float(threshold: float) -> float:
    """Convert `threshold` to a float, preserving its decimal form: widening a float32 0.07 would exceed 0.07."""
    return float(str(threshold) if isinstance(threshold, np.floating) else threshold)


def compute_min_count(min_support: float, basket_count: int) -> int:
    """Return the smallest number of baskets, out of `basket_count`, that reaches `min_support`. It is at least 1."""
    fraction = to_float(min_support)
    min_count = max(math.ceil(fraction * basket_count) - 1, 1)
    while min_count < basket_count and min_count / basket_count < fraction:
        min_count += 1
    return min_count


def compute_min_support(min_count: int, basket_count: int) -> float:
    """Return the support with the fewest decimal digits for which `compute_min_count` returns `min_count`."""
    if min_count >= basket_count:
        return 1.0
    supports = (float(Context(digits, ROUND_FLOOR).divide(min_count, basket_count)) for digits in range(1, 17))
    return next(support for support in supports if compute_min_count(support, basket_count) == min_count)
