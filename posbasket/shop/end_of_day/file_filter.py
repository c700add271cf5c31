"""Distinguishing this shop's exports from unrelated files, since the export directory may be Downloads."""

import hashlib
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import PurePath

from posbasket import __version__
from posbasket.core.i18n import _
from posbasket.core.periods import NO_DAY
from posbasket.core.receipts import SalesFile
from posbasket.core.sales import to_name_key
from posbasket.store import ShopFile
from posbasket.store.importing import import_log
from posbasket.store.processed_files import ProcessedFile

MIN_OVERLAP_FRACTION = 0.05  # of the smaller set of product names
MIN_CONCLUSIVE_PRODUCT_COUNT = 20  # two disjoint sets of this many names belong to different shops
MAX_NUMBER_STEP = 3  # between consecutive exports; cancelled receipts leave gaps


def get_unknown_layout_message() -> str:
    return _("It does not look like your till's exports. If it is one, import it once under Imports.")


def _get_unrelated_products_message() -> str:
    return _("Its products are not those of this shop. If it does belong here, import it under Imports.")


class ExportFilter:
    """Accepts a file only if its layout or till, and its outlets or products, match the shop's earlier imports."""

    def __init__(self, shop_file: ShopFile) -> None:
        self._shop_file = shop_file
        self.sources = import_log.read_import_sources(shop_file)
        self._accepted_tables: list[SalesFile] = []

    def is_rejection_current(self, record: ProcessedFile) -> bool:
        return record.filter_fingerprint == self.get_fingerprint(record.skip_reason)

    def get_fingerprint(self, rejection_reason: str) -> str:
        """Return a hash of what `rejection_reason` depends on. A rejected file is evaluated again when it changes."""
        if rejection_reason == _get_unrelated_products_message():
            return f"{self._source_fingerprint}-{len(self._stored_name_keys)}"
        return self._source_fingerprint

    @cached_property
    def _source_fingerprint(self) -> str:
        criteria = __version__, *map(sorted, (self.sources.layouts, self.sources.tills, self.sources.outlet_keys))
        return hashlib.sha256(repr(criteria).encode()).hexdigest()[:16]

    def find_rejection_reason(self, tables: Sequence[SalesFile]) -> str:
        """Return why the file that contains `tables` is not this shop's export, or "" to accept it.

        An accepted file counts as the shop's own when later files are evaluated.
        """
        reason = next(filter(None, map(self._find_table_rejection_reason, tables)), "")
        if not reason:
            self._accepted_tables += tables
        return reason

    def _find_table_rejection_reason(self, table: SalesFile) -> str:
        sources = self.sources
        if not sources.layouts:  # a new shop has no imports to compare with, so it accepts only a known till format
            return "" if table.till else get_unknown_layout_message()
        if table.layout not in sources.layouts and table.till not in sources.tills:
            return get_unknown_layout_message()
        outlets = [name for name in table.outlets if name]
        if outlets and sources.outlet_keys:
            if not sources.outlet_keys.isdisjoint(map(to_name_key, outlets)):
                return ""
            message = _("It is from another outlet, {name}. If it belongs here, import it once under Imports.")
            return message.format(name=outlets[0])
        return "" if self._is_from_this_shop(table) else _get_unrelated_products_message()

    def _is_from_this_shop(self, table: SalesFile) -> bool:
        """Compare the products of `table` with the shop's or, if there are too few to be conclusive, its numbering."""
        name_keys = _collect_name_keys(table)
        if self._have_overlap(table, name_keys, self._stored_name_keys):
            return True
        known_keys = self._stored_name_keys.union(*map(_collect_name_keys, self._accepted_tables))
        if self._have_overlap(table, name_keys, known_keys):
            return True
        is_conclusive = min(len(name_keys), len(known_keys)) >= MIN_CONCLUSIVE_PRODUCT_COUNT
        return not is_conclusive and not _is_basket_list(table) and self._continues_exports(table)

    @staticmethod
    def _have_overlap(table: SalesFile, name_keys: set[str], known_keys: set[str]) -> bool:
        min_fraction = 0.5 if _is_basket_list(table) else MIN_OVERLAP_FRACTION  # any text parses as a basket list
        return len(name_keys & known_keys) >= min_fraction * min(len(name_keys), len(known_keys))

    def _continues_exports(self, table: SalesFile) -> bool:
        """Return whether the first receipt number of `table` follows one of the shop's latest.

        Numbers that are absent, are no counter or start again at 1 prove nothing, so the file name decides instead.
        """
        first_counters = _parse_counters((table.receipts.number or [])[:1])
        accepted_numbers = [number for other in self._accepted_tables for number in (other.receipts.number or [])[-1:]]
        last_counters = _parse_counters([*self._last_day_numbers, *accepted_numbers])
        for prefix, first in first_counters:
            if any(
                prefix == last_prefix and 0 < first - last <= MAX_NUMBER_STEP for last_prefix, last in last_counters
            ):
                return True
            if first > 1 and any(prefix == last_prefix for last_prefix, _last in last_counters):
                return False
        return _to_file_name_pattern(table.name) in self._file_name_patterns

    @cached_property
    def _stored_name_keys(self) -> set[str]:
        return set(map(to_name_key, import_log.read_item_names(self._shop_file)))

    @cached_property
    def _last_day_numbers(self) -> list[str]:
        """The receipt numbers of the shop's last trading day."""
        sales = self._shop_file.get_sales()
        receipt_ids = sales.receipt_id[sales.day == sales.day.max(initial=NO_DAY)].tolist()
        return [receipt.number for receipt in self._shop_file.get_receipts(receipt_ids) if receipt.number]

    @cached_property
    def _file_name_patterns(self) -> set[str]:
        records = (import_log.read_import(self._shop_file, id_) for id_ in import_log.list_import_ids(self._shop_file))
        return {_to_file_name_pattern(name) for record in records if not record.undone for name in record.files}


def _collect_name_keys(table: SalesFile) -> set[str]:
    return {to_name_key(item.name or item.code) for item in table.items}


def _is_basket_list(table: SalesFile) -> bool:
    return table.receipts.number is None and bool((table.receipts.day == NO_DAY).all())


def _parse_counters(numbers: Sequence[str]) -> list[tuple[str, int]]:
    """Return the prefix and the trailing integer of each of `numbers` that ends in digits."""
    matches = (re.fullmatch(r"(.*?)(\d{1,18})", number) for number in numbers)
    return [(match[1], int(match[2])) for match in matches if match]


def _to_file_name_pattern(file_name: str) -> str:
    """Return the letters of the file's stem, which exports that differ only by a date or a counter have in common."""
    return "".join(filter(str.isalpha, PurePath(file_name).stem.casefold()))
