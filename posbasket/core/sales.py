"""A shop's baskets with their timestamps and products: the input of every analysis."""

from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from posbasket.core.baskets import Baskets
from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.periods import ALL_TIME, NO_DAY, NO_TIME, Period, to_day_number

Level = Literal["product", "category"]


def to_name_key(name: str) -> str:
    """Return `name` case-folded and without whitespace. Stored keys derive from the output, so it must not change."""
    return "".join(name.split()).casefold()


def _normalize_barcode(code: str) -> str:
    """Zero-pad a barcode to 14 digits, because scanners add leading zeros and spreadsheets remove them.

    A `code` that is shorter than 8 characters or not all digits is returned unchanged.
    """
    return code.lstrip("0").zfill(14) if len(code) >= 8 and code.isdecimal() else code


def to_weekday(day_numbers: NDArray[np.int32]) -> NDArray[np.int32]:
    """Return the weekday of each day number, where Monday is 0."""
    return (day_numbers + 3) % 7  # day 0 was a Thursday


@dataclass(frozen=True)
class Product:
    """A product, whose name is unique within a shop. Prices and cost are typical recent values per unit."""

    name: str
    category: str = ""
    codes: tuple[str, ...] = ()
    price: Decimal | None = None  # the shelf price
    net_price: Decimal | None = None  # excluding tax
    cost: Decimal | None = None
    aliases: tuple[str, ...] = ()  # other names that the till uses for it, such as those of merged products


@dataclass(frozen=True, eq=False)
class Sales:
    """Non-empty baskets in time order, undated ones first. Each array has one entry per basket.

    Item i of `baskets` is `products[i]`. Hidden products are excluded.
    """

    baskets: Baskets
    products: tuple[Product, ...]
    receipt_id: NDArray[np.int64]  # the receipt's id in the store
    day: NDArray[np.int32]  # day number of the trading day, or NO_DAY
    seconds_of_day: NDArray[np.int32]  # seconds since midnight, or NO_TIME
    receipt_total: NDArray[np.int64] | None = None  # in MONEY_SCALE units; None if the sales have no prices

    def __len__(self) -> int:
        return len(self.baskets)

    @cached_property
    def day_runs(self) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
        """The run-length encoding of `day`: the day number and the length of each run.

        A function of the day alone is much faster to compute once per run and expand with `np.repeat`.
        """
        starts = np.flatnonzero(np.append(len(self) > 0, self.day[1:] != self.day[:-1]))
        return self.day[starts], np.diff(starts, append=len(self))

    @cached_property
    def _item_by_key(self) -> dict[str, int]:
        """Item indices by lookup key. On a collision, names take precedence, then aliases, codes and barcodes."""
        products = list(enumerate(self.products))
        by_code = {to_name_key(code): item for item, product in products for code in product.codes}
        by_barcode = {_normalize_barcode(code): item for code, item in by_code.items()}
        by_alias = {to_name_key(alias): item for item, product in products for alias in product.aliases}
        return by_barcode | by_code | by_alias | {to_name_key(product.name): item for item, product in products}

    def find_item(self, name_or_code: str) -> int | None:
        """Return the index of the product with this name, alias or code, ignoring case and whitespace, or None."""
        key = to_name_key(name_or_code)
        return self._item_by_key.get(key, self._item_by_key.get(_normalize_barcode(key)))

    def take(self, mask: NDArray[np.bool_]) -> Sales:
        """Return the baskets for which `mask` is true, with the same products."""
        columns = self.receipt_id[mask], self.day[mask], self.seconds_of_day[mask]
        receipt_total = None if self.receipt_total is None else self.receipt_total[mask]
        return Sales(self.baskets.take(mask), self.products, *columns, receipt_total)

    def select_period(self, period: Period) -> Sales:
        """Return the baskets in `period`. Only ALL_TIME includes undated baskets.

        Raises PosbasketError if `period.first` is after `period.last`, or the sales lack the required dates or times.
        """
        if period == ALL_TIME or not len(self):
            return self
        if period.first and period.last and period.first > period.last:
            message = _("The period ends before it starts: {first} to {last}.")
            raise PosbasketError(message.format(first=period.first, last=period.last))
        mask = self.day != NO_DAY
        if not mask.any():
            raise PosbasketError(_("These sales have no dates, so they cannot be narrowed to a period."))
        if period.first:
            mask &= self.day >= to_day_number(period.first)
        if period.last:
            mask &= self.day <= to_day_number(period.last)
        if period.weekdays:
            mask &= np.isin(to_weekday(self.day), list(period.weekdays))
        if period.hours:
            if (self.seconds_of_day == NO_TIME).all():
                raise PosbasketError(_("These sales have no times, so they cannot be narrowed to certain hours."))
            mask &= np.isin(self.seconds_of_day // 3600, list(period.hours))
        return self.take(mask)

    def to_level(self, level: Level) -> Sales:
        """Return `self` for "product" and `group_by_category()` for "category". Other values raise PosbasketError."""
        if level not in ("product", "category"):
            raise PosbasketError(_("The level is product or category, not {level}.").format(level=level))
        return self.group_by_category() if level == "category" else self

    def group_by_category(self) -> Sales:
        """Replace each product by its category, and remove uncategorised products and the baskets that this empties.

        Raises PosbasketError if there are baskets but no product has a category.
        """
        categories = sorted({product.category for product in self.products} - {""})
        if len(self) and not categories:
            raise PosbasketError(_("No product has a category yet. Set them under Products, or import a product list."))
        index_by_category = {category: index for index, category in enumerate(categories)}
        group_of_item = np.array([index_by_category.get(product.category, -1) for product in self.products], np.int32)
        baskets = self.baskets.group_items(group_of_item, categories)
        grouped = replace(self, baskets=baskets, products=tuple(Product(category) for category in categories))
        return grouped.take(baskets.get_sizes() > 0)
