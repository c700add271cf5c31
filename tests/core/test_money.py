from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st

from posbasket.core.money import from_units, round_to_cents, to_units


@given(st.decimals(-(10**12), 10**12, places=4))
def test_amount_round_trips_through_fixed_point_units(amount):
    assert from_units(to_units(amount)) == amount


def test_halves_round_away_from_zero():
    assert [str(round_to_cents(Decimal(text))) for text in ("0.125", "-0.125", "2")] == ["0.13", "-0.13", "2.00"]
