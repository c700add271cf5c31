"""Recognising a file that is imported again. Its new reading supersedes the old one, which may have been wrong."""

import numpy as np
from sqlite_utils import Database

from posbasket.core.arrays import IntArray, is_in
from posbasket.core.periods import NO_DAY, NO_TIME, SECONDS_PER_DAY
from posbasket.store.database.bulk import IN_LIST, select_columns, to_json_array
from posbasket.store.deduplication.provenance import Occurrences
from posbasket.store.importing.batch import ReceiptBatch, compute_timestamps

MIN_DISTINCT_TIMES = 5  # fewer times of day may recur by chance in another day's file of the same name


def link_format_1_readings(db: Database, file_id: int, batch: ReceiptBatch) -> None:
    """Give the new file's digest to its readings from format 1, which stored none. `batch` holds its receipts.

    Such a reading has the same header and row count, and the same times. The other sheets of its workbook follow it.
    """
    candidates = db.execute(
        """SELECT old.id, old.import_id, old.name, old.name = new.name FROM files AS new JOIN files AS old
        ON old.digest IS NULL AND old.format_version = 1 AND old.rows_read = new.rows_read
        WHERE new.id = ? AND new.digest IS NOT NULL AND old.layout = new.layout""",
        [file_id],
    ).fetchall()
    for old_id, import_id, name, has_same_name in candidates:
        ids = to_json_array(Occurrences.load(db).get_receipt_ids(old_id))
        days, seconds = select_columns(db, ["day", "clock"], f"receipts WHERE id {IN_LIST}", [ids])
        if len(days) and _have_same_times(batch, days, seconds, has_same_name):
            workbook_prefix = name.rpartition(" (")[0] + " (" if name.endswith(")") else None
            db.execute(
                """UPDATE files SET digest = (SELECT digest FROM files WHERE id = ?)
                WHERE id = ? OR (import_id = ? AND instr(name, ?) = 1)""",
                [file_id, old_id, import_id, workbook_prefix],
            )


def link_truncated_reading(db: Database, import_id: int, file_name: str, file_id: int) -> None:
    """Give the digest of `file_id` to the reading that `import_id` made while the file ended in a partial row."""
    db.execute(
        """UPDATE files AS old SET digest = new.digest FROM files AS new
        WHERE old.import_id = ? AND old.name = ? AND new.id = ? AND new.name = old.name
        AND (old.first_moment IS new.first_moment OR old.last_moment IS new.last_moment OR old.path = new.path)""",
        [import_id, file_name, file_id],
    )


def select_other_reading_receipt_ids(db: Database, import_id: int) -> IntArray:
    """Return the ids of the receipts in other imports' readings of this import's files, with repeats."""
    (file_ids,) = select_columns(
        db,
        ["id"],
        "files WHERE import_id != ? AND digest IN (SELECT digest FROM files WHERE import_id = ?)",
        [import_id, import_id],
    )
    return np.concatenate(list(map(Occurrences.load(db).get_receipt_ids, file_ids))) if len(file_ids) else file_ids


def _have_same_times(batch: ReceiptBatch, days: IntArray, seconds: IntArray, has_same_name: bool) -> bool:
    """Compare the parts of the time that both readings have. Under one name, misread dates may differ."""
    if (seconds != NO_TIME).any() and (batch.clock != NO_TIME).any():
        old, new = compute_timestamps(days, seconds), batch.line_timestamps
        if has_same_name and len(set(seconds.tolist())) >= MIN_DISTINCT_TIMES:
            old, new = old % SECONDS_PER_DAY, new % SECONDS_PER_DAY
        return bool(is_in(old, new).all())
    return has_same_name and bool((days == NO_DAY).all() or is_in(days, batch.day).all())
