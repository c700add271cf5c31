from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import pytest

from posbasket.core.serialization import from_json, to_json


@dataclass(frozen=True)
class OrderLine:
    name: str
    price: Decimal | None


@dataclass(frozen=True)
class Order:
    lines: tuple[OrderLine, ...]
    day: date | None = None


def test_record_round_trips_exactly():
    order = Order((OrderLine('"紅茶" {0}', Decimal("0.10")), OrderLine("", None)), date(2026, 3, 1))
    assert repr(from_json(Order, to_json(order))) == repr(order)


def test_absent_field_takes_its_default():
    assert from_json(Order, '{"lines": []}') == Order(())


def test_unsupported_type_raises_type_error():
    with pytest.raises(TypeError, match="set"):
        to_json(Order({1}))
