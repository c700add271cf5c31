"""The integer keys by which receipts of different files are compared."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from sqlite_utils import Database

from posbasket.core.arrays import BoolArray, IntArray, hash_rows, is_in, sum_segments
from posbasket.core.money import MISSING
from posbasket.core.periods import NO_DAY, NO_TIME
from posbasket.core.sales import to_name_key
from posbasket.store.database.bulk import get_next_id
from posbasket.store.importing.batch import LINE_COLUMNS, ReceiptBatch

_LEADING_ZEROS = re.compile(r"^0+(?=\d+$)")


def normalize_number(number: str) -> str:
    """Return a receipt number as a spreadsheet would save it: without leading zeros, if it is all digits."""
    return _LEADING_ZEROS.sub("", number) if number.startswith("0") else number


class NameKeys:
    """Hashes of the stored item and outlet names, indexed by id. They ignore case and spaces; 0 means no name."""

    def __init__(self, db: Database) -> None:
        self._db = db

    @cached_property
    def items(self) -> IntArray:
        return self._read_keys("items", "iif(name = '', code, name)")

    @cached_property
    def categories(self) -> IntArray:
        """For each item, the key of its category, or of its name if it has none."""
        return self._read_keys("items", "iif(category = '', name, category)")

    @cached_property
    def outlets(self) -> IntArray:
        return self._read_keys("outlets", "name")

    @cached_property
    def sites(self) -> IntArray:
        """For each outlet, the key of its name without the till's, which follows " / "."""
        return self._read_keys("outlets", "substr(name, 1, instr(name || ' / ', ' / ') - 1)")

    def _read_keys(self, table: str, name_expression: str) -> IntArray:
        keys = np.zeros(get_next_id(self._db, table), np.int64)
        for row_id, name in self._db.execute(f"SELECT id, {name_expression} FROM {table}"):
            keys[row_id] = hash(to_name_key(name))
        return keys


class ReceiptKeys:
    """The keys of a batch. An attribute has one value per receipt, or one per line if its name starts with `line_`."""

    def __init__(self, batch: ReceiptBatch, names: NameKeys) -> None:
        self.batch, self._names = batch, names
        self.line_name = names.items[batch.item_id]
        self.line_minute = batch.line_timestamps // 60
        self.number = np.fromiter((hash(normalize_number(number)) for number in batch.number), np.int64, len(batch))
        self.outlet = names.outlets[batch.outlet_id]
        self.day, self.second, self.minute = batch.day, batch.timestamp, batch.timestamp // 60
        self.is_refund: BoolArray = batch.is_refund != 0
        self.has_numbers = bool(self.number.any())
        self.has_dates = bool((batch.day != NO_DAY).any())
        self.has_times = bool((batch.clock != NO_TIME).any())

    def __len__(self) -> int:
        return len(self.batch)

    def take(self, indices: IntArray) -> ReceiptKeys:
        """Return the keys of the receipts at `indices`."""
        is_everything = np.array_equal(indices, np.arange(len(self)))
        return self if is_everything else ReceiptKeys(self.batch.take(indices), self._names)

    @property
    def site(self) -> IntArray:
        return self._names.sites[self.batch.outlet_id]

    @cached_property
    def contents(self) -> IntArray:
        """A hash of every stored value of the lines, independent of their order."""
        return sum_segments(hash_rows(*(getattr(self.batch, name) for name in LINE_COLUMNS)), self.batch.offsets)

    @cached_property
    def version(self) -> IntArray:
        """A hash that is equal only for receipts that would be stored alike."""
        return hash_rows(self.number, self.outlet, self.day, self.batch.clock, self.contents)

    def combine_keys(self, parts: Sequence[str]) -> IntArray:
        """Return one hash of the named attributes. A refund never has the hash of a sale."""
        return hash_rows(self.is_refund, *(getattr(self, part) for part in parts))

    def identify_products(self, other: ReceiptKeys) -> IntArray:
        """Return a key for each line's product: its name, or its unit price if `other` lacks the name.

        A product that was renamed between two exports therefore has one key in both.
        """
        batch = self.batch
        by_price = ~is_in(self.line_name, other.line_name) & (batch.amount != MISSING) & (self.line_name != 0)
        if not by_price.any():
            return self.line_name
        unit_price = np.abs(batch.amount[by_price]) * 1000 // np.maximum(np.abs(batch.quantity[by_price]), 1)
        products = self.line_name.copy()
        products[by_price] = unit_price + 1
        return products

    def hash_goods(self, line_products: IntArray) -> IntArray:
        """Return a hash of each receipt's products and quantities. One line of two equals two lines of one."""
        return sum_segments(hash_rows(line_products) * (line_products != 0) * self.batch.quantity, self.batch.offsets)
