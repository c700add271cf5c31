"""One stored version of a receipt as Python objects, for the few receipts on which files disagree."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from posbasket.core.money import MISSING
from posbasket.core.periods import NO_TIME
from posbasket.core.receipts import LineState
from posbasket.store.deduplication.match_keys import NameKeys
from posbasket.store.importing.batch import ReceiptBatch


class Line(NamedTuple):
    name: int  # a key that is equal for items of one name, and 0 for none
    category: int  # likewise
    timestamp: int  # seconds since 1970
    item_id: int
    modifiers_id: int
    state: int
    quantity: int
    amount: int
    tax: int
    cost: int


STORED_FIELDS = Line._fields[3:]  # the fields that are columns of the table `lines`


@dataclass(frozen=True)
class Version:
    id: int  # of the row in `receipts`; for a merged version, of the row that it starts with
    identity: int
    timestamp: int
    seconds_of_day: int
    has_number: bool
    lines: tuple[Line, ...]

    @cached_property
    def rows(self) -> Counter[tuple[int, int]]:
        """The number of lines with each name and quantity."""
        return Counter((line.name, line.quantity) for line in self.lines)

    @cached_property
    def goods(self) -> Counter[int]:
        """The quantity of each name, without voided lines."""
        goods = Counter[int]()
        for line in self.lines:
            if line.name and line.state != LineState.VOIDED:
                goods[line.name] += abs(line.quantity)
        return goods

    @cached_property
    def total(self) -> int | None:
        priced = [line for line in self.lines if line.amount != MISSING]
        return sum(line.amount for line in priced if line.state != LineState.VOIDED) if priced else None

    @cached_property
    def void_count(self) -> int:
        return sum(line.state == LineState.VOIDED for line in self.lines)

    @cached_property
    def price_detail(self) -> int:
        """2 with a price for each line, 1 with a total only, and 0 without prices."""
        return (self.total is not None) + any(line.name and line.amount != MISSING for line in self.lines)

    @cached_property
    def detail(self) -> tuple[int, ...]:
        """A sort key that is greater for the version that holds more information."""
        named = [line for line in self.lines if line.name]
        extras = [any(getattr(line, name) != MISSING for line in named) for name in ("tax", "cost")]
        has_time = self.seconds_of_day != NO_TIME
        return (
            self.price_detail,
            sum(extras) + any(line.modifiers_id for line in named),
            self.timestamp >= 0,
            has_time,
            has_time and self.seconds_of_day % 60 != 0,
        )

    def is_same_sale(self, other: Version) -> bool:
        """Return whether both have the same goods and, where both are priced, the same total."""
        return self.goods == other.goods and (self.total == other.total or None in (self.total, other.total))


def build_versions(batch: ReceiptBatch, names: NameKeys) -> list[Version]:
    """Return a `Version` for each receipt of `batch`."""
    line_columns = [names.items[batch.item_id], names.categories[batch.item_id], batch.line_timestamps]
    line_columns += [getattr(batch, name) for name in STORED_FIELDS]
    lines = list(map(Line, *(column.tolist() for column in line_columns), strict=True))
    columns = batch.id, batch.identity, batch.timestamp, batch.clock, batch.number != ""
    line_tuples = (tuple(lines[start:end]) for start, end in pairwise(batch.offsets.tolist()))
    return list(map(Version, *(column.tolist() for column in columns), line_tuples, strict=True))
