"""Listing a shop's products, and the owner's edits to them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _, ngettext
from posbasket.core.money import to_units
from posbasket.core.periods import NO_DAY, to_date
from posbasket.core.sales import to_name_key
from posbasket.shop.merge_candidates import MergeCandidate, MergeProposal, find_merge_proposals
from posbasket.store import ShopFile
from posbasket.store.products import edit_log
from posbasket.store.products.catalogue import Catalogue, CatalogueEntry
from posbasket.store.products.edits import Field, FieldChange
from posbasket.store.products.non_merchandise import get_reason_text
from posbasket.store.queries.snapshot import to_decimal_amount

__all__ = ["STOCK_FLAGS", "MergeProposal", "ProductRow", "ProductService"]

STOCK_FLAGS = ("", "expiring", "overstocked")
MAX_AMOUNT = 10**12  # exclusive

type ProductNames = str | Sequence[str]
type Amount = Decimal | int | str | None


@dataclass(frozen=True)
class ProductRow:
    """A row of the product list. The field names are JSON keys of `posbasket products`."""

    name: str
    category: str
    price: Decimal | None  # shelf price
    cost: Decimal | None
    baskets: int  # the number of receipts on which the product was purchased
    last_sold: date | None
    hidden: bool
    why_hidden: str
    variants: tuple[str, ...]  # those that `split_product` would separate
    merged: tuple[str, ...]  # the other names, which `unmerge_product` would separate
    split_from: str  # the name that `unsplit_product` would restore, or ""
    stock: str  # one of STOCK_FLAGS


class ProductService:
    """Each edit is one step for `undo_last_edit`, however many products it affects.

    A product is identified by its name, a code or an alias. An unknown product or an invalid value raises
    `PosbasketError` and changes nothing.
    """

    def __init__(self, shop_file: ShopFile) -> None:
        self._shop_file = shop_file

    def list_products(self) -> list[ProductRow]:
        """Return all products, including hidden ones, by descending basket count."""
        snapshot = self._shop_file.get_snapshot()
        basket_counts, last_days = snapshot.compute_product_activity()
        rows = [
            ProductRow(
                name=entry.name,
                category=entry.category,
                price=to_decimal_amount(entry.price),
                cost=to_decimal_amount(entry.cost),
                baskets=basket_count,
                last_sold=None if last_day == NO_DAY else to_date(last_day),
                hidden=bool(entry.hidden_reason),
                why_hidden=get_reason_text(entry.hidden_reason),
                variants=() if entry.split_from else tuple(sorted({item.variant for item in entry.items} - {""})),
                merged=_list_merged_names(entry),
                split_from=entry.split_from,
                stock=entry.stock_flag,
            )
            for entry, basket_count, last_day in zip(snapshot.catalogue.entries, basket_counts, last_days, strict=True)
        ]
        return sorted(rows, key=lambda row: -row.baskets)

    def hide_products(self, names: ProductNames) -> None:
        """Exclude the products from baskets. Their amounts still count towards the sales totals."""
        self._set_field(names, Field.HIDDEN, "1", _("Leave out {products}"))

    def show_products(self, names: ProductNames) -> None:
        """Include the products in baskets, even if they are classified as non-merchandise."""
        self._set_field(names, Field.HIDDEN, "0", _("Bring back {products}"))

    def set_category(self, names: ProductNames, category: str) -> None:
        """Set the category, using its existing spelling if the shop has it already. "" restores the till's category."""
        spelling_by_key = {to_name_key(entry.category): entry.category for entry in self._catalogue.entries}
        spelling = spelling_by_key.get(to_name_key(category), category.strip())
        self._set_field(names, Field.CATEGORY, spelling, _("Set the category of {products}"))

    def set_cost(self, names: ProductNames, cost: Amount) -> None:
        """Set the unit cost, excluding tax. None restores the till's cost."""
        self._set_field(names, Field.COST, _encode_amount(cost), _("Set the cost of {products}"))

    def set_price(self, names: ProductNames, price: Amount) -> None:
        """Set the shelf price. None restores the till's price."""
        self._set_field(names, Field.PRICE, _encode_amount(price), _("Set the price of {products}"))

    def set_stock_flag(self, names: ProductNames, flag: str) -> None:
        """Set `flag`, which is one of STOCK_FLAGS. "" clears it."""
        if flag not in STOCK_FLAGS:
            raise PosbasketError(_("Stock is flagged as expiring or overstocked, not as “{flag}”.").format(flag=flag))
        self._set_field(names, Field.STOCK, flag, _("Flag the stock of {products}"))

    def merge_products(self, names: ProductNames, into: str) -> None:
        """Count the products as one named `into`, which may be one of `names`, another product, or a new name."""
        if not (target_key := to_name_key(into)):
            raise PosbasketError(_("The merged product needs a name."))
        with self._shop_file.write_transaction():
            entries = self._get_entries(names)
            source_keys = [entry.key for entry in entries]
            if target_key not in source_keys:
                into = next((entry.name for entry in self._catalogue.entries if entry.key == target_key), into)
            description = _("Merge {products} into {name}").format(products=_format_names(entries), name=into.strip())
            # Merging the target into itself fixes its spelling, and cancels any earlier merge of it into another name.
            keys = dict.fromkeys([*source_keys, target_key])
            self._record_edit(description, [FieldChange(key, Field.MERGED_INTO, into.strip()) for key in keys])

    def unmerge_product(self, name: str) -> None:
        """Separate all products that were merged into `name` or, if there are none, its former names at the till."""
        with self._shop_file.write_transaction():
            catalogue = self._catalogue
            entry = catalogue.get_entry(name)
            merged_keys = [
                key for key in catalogue.edits if key != entry.key and catalogue.resolve_merged_key(key) == entry.key
            ]
            changes = [FieldChange(key, Field.MERGED_INTO, "") for key in merged_keys] or [
                FieldChange(key, Field.SEPARATE, "1") for key in _collect_former_names(entry)
            ]
            if not changes:
                raise PosbasketError(_("Nothing has been merged into “{name}”.").format(name=entry.name))
            description = _("Unmerge {products}").format(products=entry.name)
            self._record_edit(description, changes)

    def split_product(self, name: str) -> None:
        """Make each variant a separate product, such as "Beer / Pale Ale"."""
        with self._shop_file.write_transaction():
            entry = self._catalogue.get_entry(name)
            if entry.split_from or not any(item.variant for item in entry.items):
                raise PosbasketError(_("“{name}” has no variants to split it by.").format(name=entry.name))
            description = _("Split {products}").format(products=entry.name)
            self._record_edit(description, [FieldChange(entry.key, Field.SPLIT, "1")])

    def unsplit_product(self, name: str) -> None:
        """Revert `split_product`. `name` is the original product or one of its variants."""
        with self._shop_file.write_transaction():
            catalogue = self._catalogue
            if not catalogue.edits.get(to_name_key(name), {}).get(Field.SPLIT):
                entry = catalogue.get_entry(name)
                if not (name := entry.split_from):
                    raise PosbasketError(_("“{name}” has not been split.").format(name=entry.name))
            description = _("Put {products} together again").format(products=name)
            self._record_edit(description, [FieldChange(to_name_key(name), Field.SPLIT, "")])

    def propose_merges(self) -> list[MergeProposal]:
        """Return groups of visible products that look like sizes or misspellings of one product, best-selling first."""
        rows = [row for row in self.list_products() if not (row.hidden or row.split_from)]
        return find_merge_proposals([MergeCandidate(row.name, row.category, row.price, row.baskets) for row in rows])

    def get_last_edit_description(self) -> str | None:
        """Return the description of the edit that `undo_last_edit` would revert, or None if there is none."""
        return edit_log.read_last_edit_description(self._shop_file)

    def undo_last_edit(self) -> str:
        """Revert the last edit, and return its description."""
        with self._shop_file.product_edit_transaction():
            if (description := self.get_last_edit_description()) is None:
                raise PosbasketError(_("There is no change to products to undo."))
            edit_log.remove_last_edit(self._shop_file)
        return description

    @property
    def _catalogue(self) -> Catalogue:
        return self._shop_file.get_catalogue()

    def _get_entries(self, names: ProductNames) -> list[CatalogueEntry]:
        if not names:
            raise PosbasketError(_("Name at least one product."))
        return list(map(self._catalogue.get_entry, [names] if isinstance(names, str) else names))

    def _set_field(self, names: ProductNames, field: Field, value: str, description_template: str) -> None:
        with self._shop_file.product_edit_transaction():
            entries = self._get_entries(names)
            description = description_template.format(products=_format_names(entries))
            self._record_edit(description, [FieldChange(entry.key, field, value) for entry in entries])

    def _record_edit(self, description: str, changes: Sequence[FieldChange]) -> None:
        edit_log.record_edit(self._shop_file, description, changes)


def _list_merged_names(entry: CatalogueEntry) -> tuple[str, ...]:
    """Return the sorted names that were merged into `entry` or, if there are none, its former names."""
    own_keys = (entry.key, to_name_key(entry.split_from))
    name_by_key = {item.key: item.name for item in reversed(entry.items) if item.key not in own_keys}
    return tuple(sorted((name_by_key or _collect_former_names(entry)).values()))


def _collect_former_names(entry: CatalogueEntry) -> dict[str, str]:
    """Return the names from before the till renamed the product, by key, each in its most frequent spelling."""
    return {item.former_key: item.former_name for item in reversed(entry.items) if item.former_key}


def _format_names(entries: Sequence[CatalogueEntry]) -> str:
    if len(entries) <= 3:
        return ", ".join(entry.name for entry in entries)
    return ngettext("{count} product", "{count} products", len(entries)).format(count=len(entries))


def _encode_amount(amount: Amount) -> str:
    """Validate `amount`, and return it as a field value: core.money units as text, or "" for no amount."""
    if amount is None or amount == "":
        return ""
    with suppress(ArithmeticError):
        if 0 <= Decimal(str(amount)) < MAX_AMOUNT:
            return str(to_units(Decimal(str(amount))))
    raise PosbasketError(_("“{amount}” is not an amount of money. Write it like 2.50.").format(amount=amount))
