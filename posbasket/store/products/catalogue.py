"""The product catalogue: till items grouped by name, with the product lists and the owner's edits applied."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from sqlite_utils import Database

from posbasket.core.arrays import IntArray, compute_weighted_medians, find_run_offsets, is_in, sum_segments
from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.money import CENT, MISSING, to_units
from posbasket.core.sales import to_name_key
from posbasket.store.database.bulk import get_next_id
from posbasket.store.products.edits import Edits, Field, read_edits
from posbasket.store.products.item_statistics import ItemStatistics
from posbasket.store.products.name_resolution import ListEntry, ProductList, SoldItem, resolve_item_names
from posbasket.store.products.non_merchandise import (
    SalesProfile,
    ShopSalesProfile,
    classify_non_merchandise,
    get_reason_text,
)

PRICE_WINDOW_DAYS = 28  # only sales this close to a product's last sale determine its price and cost

_CENT_UNITS = to_units(CENT)
_EMPTY_LIST_ENTRY = ListEntry()


class CatalogueEntry(NamedTuple):
    """A product. Prices and the cost are per unit sold, in core.money units."""

    name: str
    key: str  # `to_name_key(name)`
    category: str
    price: int | None  # shelf price
    net_price: int | None
    cost: int | None
    hidden_reason: str  # a non-merchandise kind, "owner", or "" if the product is visible
    stock_flag: str
    split_from: str  # the product of which this is a split variant, or ""
    items: Sequence[SoldItem]  # by descending line count
    codes: tuple[str, ...]
    aliases: tuple[str, ...]  # the product's other names in the till's exports

    @property
    def is_deduction(self) -> bool:
        """Whether the product is never purchased, and only deducted from other sales, as a discount is."""
        return not self.items[0].line_count


class _SalesData(NamedTuple):
    """The inputs of `_build_entry` that only merges and splits can change, among the owner's edits."""

    product_columns: list[list[int]]  # from `_aggregate_by_product`
    shop_profile: ShopSalesProfile
    product_list: ProductList


@dataclass(frozen=True, eq=False)
class Catalogue:
    entries: Sequence[CatalogueEntry]  # sorted by name
    entry_index_by_item: IntArray  # for each item id, an index into `entries`, or -1
    edits: Edits
    sales_data: _SalesData

    def apply_edits(self, edits: Edits) -> Catalogue | None:
        """Return a catalogue with `edits` instead of `self.edits`, rebuilding only the affected entries.

        Returns None if a merge or a split has changed, which requires `build_catalogue`.
        """
        changes = {
            (key, field)
            for key in {*edits, *self.edits}
            for field, _value in edits.get(key, {}).items() ^ self.edits.get(key, {}).items()
        }
        if any(field in (Field.MERGED_INTO, Field.SPLIT, Field.SEPARATE) for _key, field in changes):
            return None
        changed_keys, entries = {key for key, _field in changes}, list(self.entries)
        for index, entry in enumerate(entries):
            if not changed_keys.isdisjoint(_list_edit_keys(entry)):
                aggregates = [column[index] for column in self.sales_data.product_columns]
                entries[index] = _build_entry(entry, aggregates, self.sales_data, edits)
        return replace(self, entries=entries, edits=edits)

    @cached_property
    def _index_by_key(self) -> dict[str, int]:
        index_by_alias = {
            to_name_key(alias): index
            for index, entry in enumerate(self.entries)
            for alias in (*entry.codes, *entry.aliases)
        }
        return index_by_alias | {entry.key: index for index, entry in enumerate(self.entries)}

    def find_index(self, name: str) -> int | None:
        """Return the index in `entries` of the product with this name, code or alias, or None."""
        return self._index_by_key.get(to_name_key(name))

    def get_entry(self, name: str) -> CatalogueEntry:
        """Return the product with this name, code or alias. Raises `PosbasketError` if there is none."""
        if (index := self.find_index(name)) is None:
            raise PosbasketError(_("There is no product called “{name}”.").format(name=name))
        return self.entries[index]

    def resolve_merged_key(self, key: str) -> str:
        """Follow the owner's merges from `key`, and return the key of the final product."""
        return to_name_key(_resolve_merged_name(key, self.edits))

    def find_newly_hidden(self, first_new_item_id: int) -> dict[str, str]:
        """Return the reason text, by name, of each hidden product whose item ids are all >= `first_new_item_id`."""
        return {
            entry.name: get_reason_text(entry.hidden_reason)
            for entry in self.entries
            if entry.hidden_reason and all(item.id >= first_new_item_id for item in entry.items)
        }

    @cached_property
    def visible_entries(self) -> list[CatalogueEntry]:
        return [entry for entry in self.entries if not entry.hidden_reason]

    @cached_property
    def visible_index_by_item(self) -> IntArray:
        """For each item id, an index into `visible_entries`, or -1."""
        is_visible = np.array([*(not entry.hidden_reason for entry in self.entries), False])
        return np.where(is_visible, np.cumsum(is_visible) - 1, -1).astype(np.int32)[self.entry_index_by_item]


def build_catalogue(db: Database, statistics: ItemStatistics) -> Catalogue:
    items, product_list, edits = _read_sold_items(db, statistics), ProductList(db), read_edits(db)
    resolve_item_names(items, product_list, {key for key, fields in edits.items() if fields.get(Field.SEPARATE)})
    groups = _group_items(items, edits)
    entry_index_by_item = np.full(get_next_id(db, "items"), -1, np.int32)
    entry_index_by_item[[item.id for group in groups for item in group.items]] = np.repeat(
        np.arange(len(groups)), [len(group.items) for group in groups]
    )
    columns = _aggregate_by_product(statistics, entry_index_by_item[statistics.item_id], len(groups))
    sales_data = _SalesData(columns, ShopSalesProfile.from_statistics(statistics, prices=columns[0]), product_list)
    entries = [_build_entry(group, row, sales_data, edits) for group, *row in zip(groups, *columns, strict=True)]
    return Catalogue(entries, entry_index_by_item, edits, sales_data)


def _read_sold_items(db: Database, statistics: ItemStatistics) -> list[SoldItem]:
    """Return the items that occur in `statistics`, by descending line count."""
    offsets = find_run_offsets(statistics.item_id)
    ids = statistics.item_id[offsets[:-1]]
    item_indices = np.repeat(np.arange(len(ids)), np.diff(offsets))
    prices = compute_weighted_medians(item_indices, statistics.shelf_price, statistics.line_count, len(ids))
    first_days, last_days = statistics.day[offsets[:-1]], statistics.day[offsets[1:] - 1]
    columns = (sum_segments(statistics.line_count, offsets), first_days, last_days, prices)
    values_by_id = dict(zip(ids.tolist(), zip(*(column.tolist() for column in columns), strict=True), strict=True))
    rows = db.execute("SELECT id, name, variant, code, category FROM items")
    items = [SoldItem(*row, *values_by_id[row[0]]) for row in rows if row[0] in values_by_id]
    # Ids depend on the import order, so they must not break ties.
    return sorted(items, key=lambda item: (-item.line_count, item.name, item.variant, item.code, item.category))


@dataclass
class _ItemGroup:
    """The items of one product. The fields are as in `CatalogueEntry`."""

    name: str
    key: str
    split_from: str
    items: list[SoldItem]


def _group_items(items: Sequence[SoldItem], edits: Edits) -> list[_ItemGroup]:
    """Group `items` by name key after merges and splits. Each group is named by its most frequent spelling."""
    spelling_counts: dict[str, Counter[str]] = defaultdict(Counter)
    groups: dict[str, _ItemGroup] = {}
    for item in items:
        name, key, split_from = item.name, item.key, ""
        if edits:
            name = _resolve_merged_name(name, edits)
            if item.variant and edits.get(to_name_key(name), {}).get(Field.SPLIT):
                name, split_from = _resolve_merged_name(f"{name} / {item.variant}", edits), name
            key = to_name_key(name)
        if not key:
            continue
        if key not in groups:
            groups[key] = _ItemGroup(name, key, split_from, [item])
            continue
        group = groups[key]
        spelling_counts[key].setdefault(group.name, group.items[0].line_count)
        spelling_counts[key][name] += item.line_count
        group.items.append(item)
    for key, counts in spelling_counts.items():
        groups[key].name = counts.most_common(1)[0][0]
    return sorted(groups.values(), key=lambda group: (group.name.casefold(), group.key))


def _resolve_merged_name(name: str, edits: Edits) -> str:
    """Follow MERGED_INTO from `name` until the chain ends or repeats."""
    visited_keys = set()
    while (key := to_name_key(name)) not in visited_keys:
        visited_keys.add(key)
        name = edits.get(key, {}).get(Field.MERGED_INTO) or name
    return name


def _aggregate_by_product(statistics: ItemStatistics, product_indices: IntArray, product_count: int) -> list[list[int]]:
    """Return five per-product columns: shelf price, net price, cost, line count and sole-line count.

    `product_indices` has the product of each row of `statistics`, or -1. Unknown prices and costs are MISSING.
    """
    statistics, product_indices = statistics.take(product_indices >= 0), product_indices[product_indices >= 0]
    counts = [
        np.bincount(product_indices, column, product_count).astype(np.int64)
        for column in (statistics.line_count, statistics.sole_line_count)
    ]

    def compute_recent_medians(amounts: IntArray) -> IntArray:
        is_paid = (amounts != MISSING) & (amounts != 0)  # stock counts and staff meals are entered at a price of 0
        days, last_days = statistics.day.astype(np.int64), np.full(product_count, MISSING + PRICE_WINDOW_DAYS)
        np.maximum.at(last_days, product_indices[is_paid], days[is_paid])
        rows = is_paid & (days > last_days[product_indices] - PRICE_WINDOW_DAYS)
        weights = statistics.line_count[rows]
        return compute_weighted_medians(product_indices[rows], amounts[rows], weights, product_count)

    net_prices = compute_recent_medians(statistics.net_price)
    is_untaxed = np.array_equal(statistics.net_price, statistics.shelf_price)
    shelf_prices = net_prices if is_untaxed else compute_recent_medians(statistics.shelf_price)
    # Apportioning tax to lines leaves fractions of a cent.
    rounded_prices = (shelf_prices + _CENT_UNITS // 2) // _CENT_UNITS * _CENT_UNITS
    shelf_prices = np.where(shelf_prices >= 10 * _CENT_UNITS, rounded_prices, shelf_prices)
    has_free_sales = is_in(np.arange(product_count), product_indices[statistics.shelf_price == 0])
    shelf_prices[(shelf_prices == MISSING) & has_free_sales] = 0
    return [column.tolist() for column in (shelf_prices, net_prices, compute_recent_medians(statistics.cost), *counts)]


def _build_entry(
    group: _ItemGroup | CatalogueEntry, aggregates: Sequence[int], sales_data: _SalesData, edits: Edits
) -> CatalogueEntry:
    """Combine the sources of one product's fields. `aggregates` is its row of `_aggregate_by_product`.

    The owner's edits take precedence. Next come the product list for category and cost, and the sales for price.
    """
    shelf_price, net_price, cost, line_count, sole_line_count = aggregates
    items, overrides = group.items, _collect_overrides(group, edits) if edits else {}
    listed = next(filter(None, map(sales_data.product_list.find_entry, items)), _EMPTY_LIST_ENTRY)
    latest_item = max(items, key=lambda item: (bool(item.category), item.last_day)) if len(items) > 1 else items[0]
    category = listed.category or latest_item.category
    default_price = listed.price if shelf_price == MISSING else shelf_price or listed.price or 0
    profile = SalesProfile(MISSING if default_price is None else default_price, line_count, sole_line_count)
    hidden_reason = classify_non_merchandise(group.name, category, profile, sales_data.shop_profile)
    if hidden_override := overrides.get(Field.HIDDEN):
        hidden_reason = (hidden_reason or "owner") if hidden_override == "1" else ""
    price = int(overrides[Field.PRICE]) if overrides.get(Field.PRICE) else default_price or None
    default_cost = listed.cost or (None if cost == MISSING else cost)
    return CatalogueEntry(
        group.name,
        group.key,
        overrides.get(Field.CATEGORY) or category,
        price,
        price * net_price // shelf_price if price and shelf_price > 0 and net_price != MISSING else price,
        int(overrides[Field.COST]) if overrides.get(Field.COST) else default_cost,
        hidden_reason,
        overrides.get(Field.STOCK, ""),
        group.split_from,
        items,
        tuple({code: None for item in items if (code := item.code or listed.code)}),
        _collect_aliases(group),
    )


def _collect_aliases(group: _ItemGroup | CatalogueEntry) -> tuple[str, ...]:
    """Return the names that were merged into the product, and the keys of its names before the till renamed it."""
    if len(group.items) == 1 and group.items[0].key == group.key and not group.items[0].former_key:
        return ()
    own_keys = ("", group.key, to_name_key(group.split_from))
    merged_names = {item.key: item.name for item in group.items if item.key not in own_keys}
    former_names = {item.former_key: item.former_key for item in group.items if item.former_key not in own_keys}
    return tuple((merged_names | former_names).values())


def _collect_overrides(group: _ItemGroup | CatalogueEntry, edits: Edits) -> dict[str, str]:
    """Return the edited values by field. Values set before a split, merge or rename are inherited until set again."""
    return {field: value for key in _list_edit_keys(group) if key in edits for field, value in edits[key].items()}


def _list_edit_keys(group: _ItemGroup | CatalogueEntry) -> list[str]:
    """Return the product keys whose edits apply to `group`, in ascending order of precedence."""
    item_keys = [key for item in reversed(group.items) for key in (item.former_key, item.key)]
    return [*item_keys, group.split_from and to_name_key(group.split_from), group.key]
