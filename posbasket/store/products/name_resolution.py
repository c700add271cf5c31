"""Resolving each item's name, before the owner's merges, from the till's exports, a product list or the item's code."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass

from sqlite_utils import Database

from posbasket.core.money import MISSING
from posbasket.core.sales import to_name_key
from posbasket.store.products.name_similarity import is_same_product_name

MAX_NAMES_PER_CODE = 3  # a code with more names, staff notes aside, is a catch-all and does not identify a product


@dataclass(slots=True)
class SoldItem:
    """A row of the `items` table, with its aggregated `ItemStatistics`. `resolve_item_names` modifies it in place."""

    id: int
    name: str
    variant: str
    code: str
    category: str
    line_count: int
    first_day: int
    last_day: int
    price: int  # in core.money units, or MISSING
    key: str = ""  # `to_name_key(name)`
    former_name: str = ""  # the name on the receipts, if the till has since renamed the item
    former_key: str = ""  # `to_name_key(former_name)`


@dataclass(frozen=True)
class ListEntry:
    """A product in a product list. The price and cost are in core.money units."""

    name: str = ""
    category: str = ""
    price: int | None = None
    cost: int | None = None
    code: str = ""


class ProductList:
    """All imported product lists, merged so that a later non-empty value replaces an earlier one."""

    def __init__(self, db: Database) -> None:
        self.entries_by_code: dict[str, ListEntry] = {}
        self._entries_by_key: dict[str, ListEntry] = {}
        rows = db.execute("SELECT code, name, category, price, cost FROM listed_products ORDER BY id")
        for code, name, category, price, cost in rows:
            for entries, key in ((self.entries_by_code, code), (self._entries_by_key, to_name_key(name))):
                if key:
                    previous = entries.get(key, ListEntry())
                    entries[key] = ListEntry(
                        name or previous.name,
                        category or previous.category,
                        price or previous.price,
                        cost or previous.cost,
                        code or previous.code,
                    )

    def find_entry(self, item: SoldItem) -> ListEntry | None:
        """Look `item` up by its code, and then by its name."""
        return self.entries_by_code.get(item.code) or self._entries_by_key.get(item.key)


def resolve_item_names(items: Sequence[SoldItem], product_list: ProductList, separate_keys: Container[str]) -> None:
    """Set each item's current and former name and key in place, so that the items of one product share a key.

    A name whose key is in `separate_keys` is never treated as renamed, because the owner has unmerged it.
    """
    items_by_code = defaultdict(list)
    for item in items:
        if item.name in ("", item.code) or not item.code:  # a file of ids has codes in its name column
            entry = product_list.entries_by_code.get(item.code or item.name)
            if entry and entry.name:
                item.code, item.name = item.code or item.name, entry.name
        item.key = to_name_key(item.name)
        items_by_code[item.code].append(item)
    uncoded_items = items_by_code.pop("", [])
    for code, coded_items in items_by_code.items():
        if len(coded_items) > 1 or not coded_items[0].name:
            _resolve_names_of_code(code, coded_items, separate_keys)
    renamed_items = {item.former_key: item for item in items if item.former_key}
    keys_in_use = {item.key for item in items if item.code}
    for item in uncoded_items:
        if item.key in renamed_items and item.key not in keys_in_use:
            item.name, item.key = renamed_items[item.key].name, renamed_items[item.key].key


class _NameUsage:
    """The items that share one code and one name key, with their combined statistics."""

    def __init__(self, items: Iterable[SoldItem]) -> None:
        self.items = sorted(items, key=lambda item: -item.line_count)
        self.name, self.key, self.price = self.items[0].name, self.items[0].key, self.items[0].price
        self.line_count = sum(item.line_count for item in self.items)
        self.first_day = min(item.first_day for item in self.items)
        self.last_day = max(item.last_day for item in self.items)

    def is_staff_note(self, primary: _NameUsage) -> bool:
        """Return whether this name is a note, such as "damaged" or "check", typed over the `primary` name.

        Such notes are rare, and mostly on lines with a price of 0. A paid name that succeeds `primary` is no note.
        """
        if not self.line_count or self.price <= 0 < primary.price:
            return True
        if self.price > 0 and self.first_day > primary.last_day:
            return False
        is_rare = self.line_count <= 2 and 3 * self.line_count <= primary.line_count
        return is_rare and self.price in (primary.price, MISSING)

    def is_renamed_to(self, later: _NameUsage) -> bool:
        """Return whether `later` succeeds this name and denotes the same product, rather than reusing its code."""
        is_successor = self.last_day <= later.first_day and self.last_day < later.last_day
        return is_successor and is_same_product_name(self.name, later.name)


def _resolve_names_of_code(code: str, items: Sequence[SoldItem], separate_keys: Container[str]) -> None:
    """Give the unnamed items, staff notes and renamed items among `items`, which share `code`, their product's name."""
    items_by_key = defaultdict(list)
    for item in items:
        items_by_key[item.key].append(item)
    unnamed_items = items_by_key.pop("", [])
    usages = sorted(
        map(_NameUsage, items_by_key.values()),
        key=lambda usage: (usage.price > 0, usage.line_count, usage.key),
        reverse=True,
    )
    product_usages = usages[:1] + [usage for usage in usages[1:] if not usage.is_staff_note(usages[0])]
    if not product_usages or len(product_usages) > MAX_NAMES_PER_CODE:
        for item in unnamed_items:
            item.name, item.key = code, to_name_key(code)
        return
    _apply_renames([usage for usage in product_usages if usage.key not in separate_keys])
    primary = product_usages[0].items[0]
    for item in unnamed_items + [item for usage in usages if usage not in product_usages for item in usage.items]:
        item.name, item.key = primary.name, primary.key


def _apply_renames(usages: Sequence[_NameUsage]) -> None:
    """Give the items of each product among `usages`, which are ordered most frequent first, one name."""
    while usages:
        latest = max(usages, key=lambda usage: usage.last_day)
        rename_group = [usage for usage in usages if usage is latest or usage.is_renamed_to(latest)]
        # A new name becomes canonical only once it has at least half as many lines as the old one.
        canonical = latest if 2 * latest.line_count >= rename_group[0].line_count else rename_group[0]
        for item in (item for usage in rename_group if usage is not canonical for item in usage.items):
            item.former_name, item.former_key = item.name, item.key
            item.name, item.key = canonical.name, canonical.key
        usages = [usage for usage in usages if usage not in rename_group]
