"""An immutable view of a shop's sales at one revision, from which baskets and totals are computed."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from sqlite_utils import Database

from posbasket.core.arrays import (
    BoolArray,
    IntArray,
    compute_offsets,
    find_run_offsets,
    is_in,
    sum_known_segments,
    sum_segments,
    zero_missing,
)
from posbasket.core.baskets import Baskets
from posbasket.core.money import MISSING, from_units
from posbasket.core.periods import NO_DAY, to_date, to_timestamp
from posbasket.core.sales import Product, Sales
from posbasket.store.database.bulk import IN_LIST, to_json_array
from posbasket.store.database.connection import Connection
from posbasket.store.errors import DamagedShop
from posbasket.store.importing.refunds import read_attached_refunds
from posbasket.store.products.catalogue import Catalogue
from posbasket.store.queries.baskets_kernel import fill_baskets
from posbasket.store.queries.day_cache import EMPTY_LEDGER, Ledger, read_ledger
from posbasket.store.records import BasketRow, DayTotal, Status
from posbasket.store.settings import read_settings


@lru_cache(maxsize=4096)  # a shop has few distinct prices
def to_decimal_amount(units: int | None) -> Decimal | None:
    """Convert core.money `units` to an amount. None and MISSING become None."""
    return None if units is None or units == MISSING else from_units(int(units))


@dataclass(frozen=True, eq=False)
class _BasketArrays:
    """The output of `fill_baskets`."""

    sizes: IntArray  # per receipt, the number of distinct visible products
    items: IntArray  # indices into `Catalogue.visible_entries`, concatenated over the receipts
    basket_counts: IntArray  # per catalogue entry, including hidden ones
    last_receipt_indices: IntArray  # per catalogue entry, an index into the ledger, or -1


@dataclass(frozen=True, eq=False)
class Snapshot:
    path: Path
    revision: str
    ledger: Ledger
    catalogue: Catalogue
    trading_day: IntArray  # per receipt of the ledger
    is_counted: BoolArray  # per receipt of the ledger; false for a refund that is attached to its sale

    @cached_property
    def _basket_arrays(self) -> _BasketArrays:
        ledger, catalogue = self.ledger, self.catalogue
        if ledger.item_ids.max(initial=0) >= len(catalogue.entry_index_by_item):  # the kernel does not check bounds
            raise DamagedShop(self.path)
        basket_counts, last_receipts = (np.full(len(catalogue.entries), initial, np.int32) for initial in (0, -1))
        sizes, items = np.empty_like(ledger.sizes), np.empty_like(ledger.item_ids)
        inputs = ledger.sizes, ledger.item_ids, catalogue.entry_index_by_item, catalogue.visible_index_by_item
        item_count = fill_baskets(*(array.data for array in (*inputs, basket_counts, last_receipts, sizes, items)))
        return _BasketArrays(sizes, items[:item_count], basket_counts, last_receipts)

    @cached_property
    def _is_basket(self) -> BoolArray:
        return self._basket_arrays.sizes > 0

    @cached_property
    def sales(self) -> Sales:
        """The receipts that have at least one visible product, as baskets."""
        ledger, is_basket = self.ledger, self._is_basket
        products = tuple(
            Product(
                entry.name,
                entry.category,
                entry.codes,
                to_decimal_amount(entry.price),
                to_decimal_amount(entry.net_price),
                to_decimal_amount(entry.cost),
                entry.aliases,
            )
            for entry in self.catalogue.visible_entries
        )
        labels = [entry.name for entry in self.catalogue.visible_entries]
        baskets = Baskets(compute_offsets(self._basket_arrays.sizes[is_basket]), self._basket_arrays.items, labels)
        shelf_totals = ledger.shelf_total[is_basket]
        totals = zero_missing(shelf_totals) if (shelf_totals != MISSING).any() else None
        days, seconds_of_day = self.trading_day[is_basket], ledger.seconds_of_day[is_basket]
        return Sales(baskets, products, ledger.id[is_basket], days, seconds_of_day, totals)

    def compute_status(self) -> Status:
        ledger, is_dated = self.ledger, self.is_counted & (self.ledger.day != NO_DAY)
        first_sale = last_sale = None
        if is_dated.any():
            first_sale, last_sale = (
                to_timestamp(ledger.day[index], ledger.seconds_of_day[index])
                for index in (is_dated.argmax(), -1 - is_dated[::-1].argmax())
            )
        is_priced = ledger.net_total != MISSING
        return Status(
            receipts=int(self.is_counted.sum()),
            baskets=int(self._is_basket.sum()),
            products=len(self.catalogue.visible_entries),
            first_sale=first_sale,
            last_sale=last_sale,
            net_sales=to_decimal_amount(ledger.net_total.sum(where=is_priced)) if is_priced.any() else None,
        )

    def compute_day_totals(self) -> list[DayTotal]:
        """Return the totals of each trading day, in date order. Undated receipts are excluded."""
        # Sum each run of equal days first, so that only the few runs need sorting. A day has more than one run only
        # if some receipts have no time.
        run_offsets = find_run_offsets(self.trading_day)
        run_days = self.trading_day[run_offsets[:-1]]
        order = np.argsort(run_days, kind="stable")[np.count_nonzero(run_days == NO_DAY) :]
        day_offsets = find_run_offsets(run_days[order])
        sums = (
            sum_segments(sum_segments(column, run_offsets)[order], day_offsets)
            for column in (self.is_counted, self._is_basket, self.ledger.tax)
        )
        net_totals = sum_known_segments(sum_known_segments(self.ledger.net_total, run_offsets)[order], day_offsets)
        columns = [column.tolist() for column in (run_days[order[day_offsets[:-1]]], *sums, net_totals)]
        return [
            DayTotal(
                to_date(day),
                receipt_count,
                basket_count,
                to_decimal_amount(net_total),
                None if net_total == MISSING else to_decimal_amount(net_total + tax),
            )
            for day, receipt_count, basket_count, tax, net_total in zip(*columns, strict=True)
        ]

    def read_basket_rows(self, db: Database) -> list[BasketRow]:
        """Return all baskets, with their receipt numbers from `db`, which must be at this snapshot's revision."""
        sales = self.sales
        number_by_id = dict(
            db.execute(f"SELECT id, number FROM receipts WHERE id {IN_LIST}", [to_json_array(sales.receipt_id)])
        )
        names = np.array(sales.baskets.labels, object)[sales.baskets.items].tolist()
        columns = (sales.receipt_id, self.ledger.day[self._is_basket], sales.seconds_of_day)
        return [
            BasketRow(number_by_id[receipt_id] or None, to_timestamp(day, seconds_of_day), sorted(names[start:end]))
            for receipt_id, day, seconds_of_day, (start, end) in zip(
                *(column.tolist() for column in columns), pairwise(sales.baskets.offsets.tolist()), strict=True
            )
        ]

    def compute_product_activity(self) -> tuple[list[int], list[int]]:
        """Return the basket count and the last trading day (or NO_DAY) of each catalogue entry, hidden or not."""
        last_days = np.append(self.trading_day, np.int32(NO_DAY))[self._basket_arrays.last_receipt_indices]
        return self._basket_arrays.basket_counts.tolist(), last_days.tolist()


def read_snapshot(
    connection: Connection, get_catalogue: Callable[[], Catalogue], previous: Snapshot | None
) -> Snapshot:
    """Read the current snapshot in one transaction, reusing the unchanged days of `previous`."""
    with connection.read_transaction() as db:
        ledger = read_ledger(connection, previous.ledger if previous else EMPTY_LEDGER)
        return Snapshot(
            connection.path,
            connection.get_revision(),
            ledger,
            get_catalogue(),
            ledger.compute_trading_days(read_settings(connection).day_end_seconds),
            ~is_in(ledger.id, read_attached_refunds(db)[0]),
        )
