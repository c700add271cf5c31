"""Writing an import, and undoing one. Both must run inside the caller's write transaction."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sqlite_utils import Database

from posbasket.core.arrays import IntArray, find_indices, is_in, sort_unique
from posbasket.core.i18n import _
from posbasket.core.money import MISSING, to_units
from posbasket.core.progress import Progress
from posbasket.core.questions import Question
from posbasket.core.receipts import ListedProduct, SalesFile
from posbasket.store.database.bulk import IN_LIST, get_next_id, select_columns, to_json_array
from posbasket.store.database.connection import Connection, get_current_timestamp
from posbasket.store.deduplication.files import read_file, select_active_file_ids
from posbasket.store.deduplication.matching import match_receipts
from posbasket.store.deduplication.provenance import Occurrences, record_occurrences
from posbasket.store.deduplication.rereading import (
    link_format_1_readings,
    link_truncated_reading,
    select_other_reading_receipt_ids,
)
from posbasket.store.deduplication.version_groups import resolve_version_groups
from posbasket.store.importing.batch import ReceiptBatch, delete_receipts
from posbasket.store.importing.interning import FileInterner, sanitize_file_name, store_answers
from posbasket.store.importing.refunds import attach_refunds, read_attached_refunds
from posbasket.store.queries import day_cache
from posbasket.store.shop_file import ShopFile

ROWS_PER_PROGRESS_REPORT = 20_000


class Importer:
    """Writes one import. Call `add_products` and `add_sales` as needed, and then `finish`."""

    def __init__(self, shop_file: ShopFile, file_names: Sequence[str], progress: Progress) -> None:
        self._connection, self._progress = shop_file.connection, progress
        self._db = db = shop_file.connection.db
        self.import_id = get_next_id(db, "imports")
        self.first_new_item_id = get_next_id(db, "items")
        self._first_new_receipt_id = get_next_id(db, "receipts")
        db.execute(
            "INSERT INTO imports (id, made_at, names) VALUES (?, ?, ?)",
            [self.import_id, get_current_timestamp(), to_json_array(map(sanitize_file_name, file_names))],
        )
        self._interner = FileInterner(db, self.import_id)
        self._changed_days: set[int] = set()
        self._changed_days_batch: ReceiptBatch | None = None  # set while one file has all receipts of the changed days
        self._identities: list[IntArray] = []  # per file, the `identity` of each receipt
        self._version_ids: list[IntArray] = []  # parallel to `_identities`
        self._net_totals: list[IntArray] = []  # parallel to `_identities`
        self._updated_identities: list[int] = []

    @property
    def has_new_items(self) -> bool:
        return get_next_id(self._db, "items") > self.first_new_item_id

    def add_products(self, products: Sequence[ListedProduct]) -> None:
        """Store the rows of a product list."""
        if products:
            self._connection.update_revision()
        rows = []
        for product in products:
            price, cost = (None if amount is None else to_units(amount) for amount in (product.price, product.cost))
            rows.append((self.import_id, product.code, product.name, product.category, price, cost))
        self._db.conn.executemany(
            "INSERT INTO listed_products (import_id, code, name, category, price, cost) VALUES (?, ?, ?, ?, ?, ?)", rows
        )

    def add_sales(self, sales_file: SalesFile, truncated_imports: Sequence[tuple[int, str]] = ()) -> None:
        """Store the file's new receipts and new versions of stored ones, and resolve which versions are current.

        `truncated_imports` has the id and the file name of each import that read a file which ended in a partial row.
        """
        db = self._db
        self._progress.report(_("Looking for receipts that are already in"))
        file_id, batch = self._interner.intern_file(sales_file)
        if not len(batch):
            return
        link_format_1_readings(db, file_id, batch)
        self._check_currency(sales_file, file_id)
        for import_id, file_name in truncated_imports:
            link_truncated_reading(db, import_id, file_name, file_id)
        matches = match_receipts(db, batch, read_file(db, file_id), sales_file.questionnaire, self._progress)
        store_answers(db, file_id, sales_file.questionnaire)
        is_matched, indices_to_insert = matches.identity != MISSING, np.flatnonzero(matches.version_id == MISSING)
        ids = matches.version_id.copy()
        ids[indices_to_insert] = get_next_id(db, "receipts") + np.arange(len(indices_to_insert))
        batch = replace(batch, id=ids, family=matches.identity, replaced=is_matched)
        if len(indices_to_insert):
            self._connection.update_revision()
        self._insert_batch(batch if len(indices_to_insert) == len(batch) else batch.take(indices_to_insert))
        record_occurrences(db, file_id, ids)
        db.conn.executemany(
            "UPDATE receipts SET family = ? WHERE id = ? OR family = ?",
            [(whole, part, part) for part, whole in matches.merged.items()],
        )
        contested = np.append(matches.identity[matches.is_contested], np.array([*matches.merged.values()], np.int64))
        resolution = resolve_version_groups(db, contested, self._progress)

        days = sort_unique(batch.day[~is_matched])
        (stored_count,) = db.execute(
            f"SELECT count(*) FROM receipts WHERE day {IN_LIST}", [to_json_array(days)]
        ).fetchone()
        covers_changed_days = stored_count == len(batch) and not (self._changed_days or is_matched.any())
        self._changed_days_batch = batch if covers_changed_days else None
        self._changed_days |= resolution.days | set(days.tolist())
        self._updated_identities += resolution.changed
        self._identities.append(batch.identity)
        self._version_ids.append(ids)
        self._net_totals.append(batch.sum_per_receipt(batch.amount))

    def finish(self) -> int | None:
        """Update the derived data and the import's receipt counts.

        Returns the files' net sales in core.money units, counting each receipt once, or None if they have no prices.
        """
        self._progress.report(_("Adding up the days"))
        superseded_ids = sort_unique(select_other_reading_receipt_ids(self._db, self.import_id))
        superseded_ids = superseded_ids[
            ~is_in(superseded_ids, np.concatenate([superseded_ids[:0], *self._version_ids]))
        ]
        if days := _resolve_receipts(self._db, superseded_ids, self._progress):
            self._changed_days, self._changed_days_batch = self._changed_days | days, None
        _update_derived_data(self._connection, self._changed_days, self._progress, self._changed_days_batch)
        if not self._identities:
            return None
        # Reversed, so that the last file that contains a receipt supplies its total.
        identities, latest_indices = np.unique(np.concatenate(self._identities)[::-1], return_index=True)
        self._db.execute(
            "UPDATE imports SET receipts_added = ?, receipts_updated = ?, receipts_known = ? WHERE id = ?",
            [*self._count_receipts(identities), self.import_id],
        )
        totals = np.concatenate(self._net_totals)[::-1][latest_indices]
        return int(totals[totals != MISSING].sum()) if (totals != MISSING).any() else None

    def _check_currency(self, sales_file: SalesFile, file_id: int) -> None:
        """Raise `UnansweredQuestionError` if the file names another currency than the shop's latest other file."""
        row = self._db.execute(
            """SELECT currency FROM files JOIN imports ON imports.id = import_id
            WHERE files.id < ? AND currency != '' AND undone_at IS NULL ORDER BY files.id DESC LIMIT 1""",
            [file_id],
        ).fetchone()
        if sales_file.currency and row and row[0] != sales_file.currency:
            text = _(
                "This file is in {currency}, and the shop's sales are in {other}. Sales in another currency need a "
                "shop of their own. Is it the same money after all?"
            ).format(currency=sales_file.currency, other=row[0])
            sales_file.questionnaire.ask(Question("currency", text, {"same": _("Yes, add it to these sales")}))

    def _insert_batch(self, batch: ReceiptBatch) -> None:
        stage, total_count, inserted_count = _("Saving receipts"), len(batch) + len(batch.item_id), 0

        def on_rows_inserted(row_count: int) -> None:
            nonlocal inserted_count
            inserted_count += row_count
            if inserted_count % ROWS_PER_PROGRESS_REPORT < row_count:
                self._progress.report(stage, inserted_count / total_count)
            else:
                self._progress.raise_if_cancelled()

        batch.insert(self._db, on_rows_inserted)

    def _count_receipts(self, identities: IntArray) -> tuple[int, int, int]:
        """Return how many of the sorted `identities` were added, updated and already known.

        A sale and its attached refunds count as one receipt.
        """
        first_new_id = self._first_new_receipt_id
        _refund_ids, refund_identities, sale_identities = read_attached_refunds(self._db)
        counted_as, refund_indices = identities.copy(), find_indices(identities, refund_identities)
        counted_as[refund_indices[refund_indices >= 0]] = sale_identities[refund_indices >= 0]
        is_changed = (identities >= first_new_id) | is_in(identities, np.array(self._updated_identities, np.int64))
        changed = sort_unique(counted_as[is_changed])
        existed = (changed < first_new_id) | is_in(changed, sale_identities[refund_identities < first_new_id])
        return int((~existed).sum()), int(existed.sum()), len(sort_unique(counted_as)) - len(changed)


def remove_import(shop_file: ShopFile, import_id: int, progress: Progress) -> None:
    """Delete the data that only this import contains, and resolve again the versions that other imports contain."""
    connection, db = shop_file.connection, shop_file.connection.db
    db.execute("PRAGMA secure_delete = ON")  # undone data must not remain in the file's free pages
    (file_ids,) = select_columns(db, ["id"], "files WHERE import_id = ?", [import_id])
    occurrences = Occurrences.load(db)
    receipt_ids = sort_unique(np.concatenate([file_ids[:0], *map(occurrences.get_receipt_ids, file_ids)]))
    receipt_ids = sort_unique(np.append(receipt_ids, select_other_reading_receipt_ids(db, import_id)))
    db.execute(f"DELETE FROM sightings WHERE file_id {IN_LIST}", [to_json_array(file_ids)])
    db.execute("UPDATE imports SET undone_at = ? WHERE id = ?", [get_current_timestamp(), import_id])
    changed_days = _resolve_receipts(db, receipt_ids, progress)
    db.execute("DELETE FROM listed_products WHERE import_id = ?", [import_id])
    _delete_unreferenced_strings(db)
    connection.update_revision()
    _update_derived_data(connection, changed_days, progress)


def _resolve_receipts(db: Database, receipt_ids: IntArray, progress: Progress) -> set[int]:
    """Update the ascending `receipt_ids`, whose occurrences have changed, and return the days whose sales change."""
    if not len(receipt_ids):
        return set()
    ids, days, group_ids = select_columns(
        db, ["id", "day", "family"], f"receipts WHERE id {IN_LIST}", [to_json_array(receipt_ids)]
    )
    file_ids, indices = Occurrences.load(db).find_occurrences(receipt_ids)
    is_orphaned = (group_ids == MISSING) & ~is_in(ids, receipt_ids[indices])
    is_active = is_in(ids, receipt_ids[indices[is_in(file_ids, select_active_file_ids(db))]])
    progress.raise_if_cancelled()
    delete_receipts(db, ids[is_orphaned])
    identities = np.where(group_ids == MISSING, ids, group_ids)[(group_ids != MISSING) | ~(is_active | is_orphaned)]
    return resolve_version_groups(db, identities, progress).days | set(sort_unique(days[is_orphaned]).tolist())


def _delete_unreferenced_strings(db: Database) -> None:
    """Delete unused items, modifiers and outlets: a wrongly assigned column may have imported people's names."""
    for table, foreign_key, referencing_table in (
        ("items", "item_id", "lines"),
        ("modifiers", "modifiers_id", "lines"),
        ("outlets", "outlet_id", "receipts"),
    ):
        db.execute(f"DELETE FROM {table} WHERE id > 0 AND id NOT IN (SELECT {foreign_key} FROM {referencing_table})")


def _update_derived_data(
    connection: Connection, changed_days: set[int], progress: Progress, batch: ReceiptBatch | None = None
) -> None:
    """Update the revision, the refund links and the day cache. `batch`, if given, is every receipt of those days."""
    if changed_days:
        connection.update_revision()
        attach_refunds(connection.db, min(changed_days))
        day_cache.refresh_days(connection, changed_days, progress, batch)
