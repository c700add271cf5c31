"""Fixed-point integer representation of money and quantities, so that sums are exact."""

from decimal import ROUND_HALF_UP, Decimal

MONEY_SCALE = 10_000  # units per 1.00; tills use fractions of a cent for weighed goods and apportioned tax
QUANTITY_SCALE = 1_000  # units per quantity of 1
MISSING = -(2**63)  # sentinel in an int64 column for a value that the file does not provide
CENT = Decimal("0.01")


def to_units(amount: Decimal) -> int:
    """Convert `amount` to fixed-point units of 1 / MONEY_SCALE, rounding halves away from zero."""
    return int((amount * MONEY_SCALE).to_integral_value(ROUND_HALF_UP))


def from_units(units: int) -> Decimal:
    """Convert fixed-point units of 1 / MONEY_SCALE to an amount."""
    return Decimal(units) / MONEY_SCALE


def round_to_cents(amount: Decimal) -> Decimal:
    """Round to two decimal places, with halves away from zero as tills do."""
    return amount.quantize(CENT, ROUND_HALF_UP)
