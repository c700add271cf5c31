"""Converting a parsed `SalesFile` to a `ReceiptBatch`, by replacing its strings with the shop's ids."""

import json
from collections.abc import Iterable

import numpy as np
from sqlite_utils import Database

from posbasket.core.arrays import IntArray, sum_segments
from posbasket.core.money import MISSING, QUANTITY_SCALE
from posbasket.core.periods import NO_DAY
from posbasket.core.questions import Questionnaire
from posbasket.core.receipts import FileOrigin, LineState, SalesFile
from posbasket.core.serialization import to_json
from posbasket.store.database.bulk import get_next_id, to_json_array
from posbasket.store.database.schema import FORMAT_VERSION
from posbasket.store.importing.batch import ReceiptBatch, compute_timestamps


class InternTable:
    """A database table of distinct tuples of strings. Id 0 is the tuple of empty strings."""

    def __init__(self, db: Database, table: str) -> None:
        self._db, self._table = db, table
        self._id_by_entry = {row[1:]: row[0] for row in db.execute(f"SELECT * FROM {table}")}

    def intern_entries(self, entries: Iterable[tuple[str, ...]]) -> IntArray:
        """Insert the new `entries`. Return the id of each entry and a final 0, so that index -1 maps to id 0."""
        first_new_id, new_rows, ids = get_next_id(self._db, self._table), list[tuple[object, ...]](), []
        for entry in entries:
            if entry not in self._id_by_entry:
                self._id_by_entry[entry] = first_new_id + len(new_rows)
                new_rows.append((self._id_by_entry[entry], *entry))
            ids.append(self._id_by_entry[entry])
        if new_rows:
            placeholders = ",".join("?" * len(new_rows[0]))
            self._db.conn.executemany(f"INSERT INTO {self._table} VALUES ({placeholders})", new_rows)
        return np.array([*ids, 0], np.int32)


class FileInterner:
    """Interns the items, outlets and modifiers of one import's files."""

    def __init__(self, db: Database, import_id: int) -> None:
        self._db, self._import_id = db, import_id
        self._items, self._outlets, self._modifiers = (
            InternTable(db, table) for table in ("items", "outlets", "modifiers")
        )

    def intern_file(self, sales_file: SalesFile) -> tuple[int, ReceiptBatch]:
        """Store the file's metadata and strings. Return its id and its receipts, whose own ids are still 0."""
        file_id = self._insert_metadata(sales_file)
        receipts, lines = sales_file.receipts, sales_file.lines
        receipt_count, line_count = len(receipts), len(lines.item)
        item_ids = self._items.intern_entries(
            (item.name, item.variant, item.code, item.category) for item in sales_file.items
        )
        modifier_ids = self._modifiers.intern_entries(zip(sales_file.modifiers))
        amount, tax, cost = (
            _broadcast_value(MISSING, line_count) if column is None else column
            for column in (lines.amount, lines.tax, lines.cost)
        )
        if receipts.number is None:
            numbers = np.full(receipt_count, "", object)
        else:
            numbers = np.fromiter(receipts.number, object, receipt_count)
        return file_id, ReceiptBatch(
            id=_broadcast_value(0, receipt_count),
            file_id=_broadcast_value(file_id, receipt_count),
            outlet_id=self._outlets.intern_entries(zip(sales_file.outlets))[receipts.outlet],
            day=receipts.day,
            clock=receipts.seconds_of_day,
            is_refund=receipts.is_refund | _find_voided_refunds(sales_file),
            replaced=_broadcast_value(0, receipt_count),
            family=_broadcast_value(MISSING, receipt_count),
            number=numbers,
            sizes=np.diff(receipts.offsets),
            item_id=item_ids[lines.item],
            modifiers_id=_broadcast_value(0, line_count) if lines.modifiers is None else modifier_ids[lines.modifiers],
            state=lines.state,
            quantity=np.where(lines.quantity == MISSING, QUANTITY_SCALE, lines.quantity),
            amount=amount,
            tax=tax,
            cost=cost,
            delay=_broadcast_value(0, line_count) if lines.delay is None else lines.delay,
        )

    def _insert_metadata(self, sales_file: SalesFile) -> int:
        """Insert the file's rows in `files` and `skipped_rows`, and return its id."""
        receipts, delays, origin = sales_file.receipts, sales_file.lines.delay, sales_file.origin
        timestamps = compute_timestamps(receipts.day, receipts.seconds_of_day)[receipts.day != NO_DAY]
        if delays is not None:
            line_timestamps = np.repeat(
                compute_timestamps(receipts.day, receipts.seconds_of_day), np.diff(receipts.offsets)
            )
            timestamps = (line_timestamps + delays)[line_timestamps >= 0]
        has_line_times = delays is not None and bool(delays.max() >= 60)
        row = {
            "id": (file_id := get_next_id(self._db, "files")),
            "import_id": self._import_id,
            "name": sanitize_file_name(sales_file.name),
            "till": sales_file.till,
            "layout": sales_file.layout,
            "unique_numbers": bool(sales_file.has_unique_numbers),
            "line_amounts": bool(sales_file.has_line_amounts),
            "tax_in_price": bool(sales_file.tax_in_price),
            "currency": sales_file.currency,
            "date_order": sales_file.date_order,
            "assigned": json.dumps(dict(sales_file.assigned_columns)),
            "notes": to_json_array(sales_file.notes),
            "rows_read": int(sales_file.rows_read),
            "first_moment": int(timestamps.min()) if len(timestamps) else None,
            "last_moment": int(timestamps.max()) if len(timestamps) else None,
            "path": sanitize_file_name(origin.path),
            "digest": origin.digest or None,
            "saved_at_ns": self._find_first_saved_time(origin),
            "format_version": FORMAT_VERSION,
            "edge_rows": json.dumps([receipts.head_rows, receipts.tail_rows]),
            "line_times": has_line_times,
            "interleaved": receipts.is_interleaved and not has_line_times,
        }
        self._db.execute(f"INSERT INTO files ({', '.join(row)}) VALUES ({','.join('?' * len(row))})", [*row.values()])
        self._db.conn.executemany(
            "INSERT INTO skipped_rows VALUES (?, ?, ?, ?)",
            [
                (file_id, reason, to_json_array(np.asarray(row_numbers)), len(row_numbers))
                for reason, row_numbers in sales_file.skipped_rows.items()
                if len(row_numbers)
            ],
        )
        return file_id

    def _find_first_saved_time(self, origin: FileOrigin) -> int:
        """Return the earliest modification time of these bytes, since a copy of an old export is no newer than it."""
        (earliest,) = self._db.execute(
            """SELECT min(saved_at_ns) FROM files JOIN imports ON imports.id = import_id
            WHERE digest = ? AND undone_at IS NULL AND saved_at_ns""",
            [origin.digest],
        ).fetchone()
        return min(origin.saved_at_ns, earliest or origin.saved_at_ns)


def store_answers(db: Database, file_id: int, questionnaire: Questionnaire) -> None:
    """Store the answers that applied to a file, and the questions that it raised."""
    questions = to_json(list(questionnaire.asked.values()))
    db.execute(
        "UPDATE files SET answers = ?, questions = ? WHERE id = ?",
        [json.dumps(questionnaire.answers), questions, file_id],
    )


def sanitize_file_name(file_name: str) -> str:
    """Replace the surrogates that represent undecodable bytes in `file_name`, which SQLite cannot store, with "?"."""
    return file_name.encode(errors="replace").decode()


def _broadcast_value(value: int, length: int) -> IntArray:
    return np.broadcast_to(np.int64(value), length)


def _find_voided_refunds(sales_file: SalesFile) -> IntArray:
    """Return a mask of the receipts whose lines are all voided and negative.

    A refund that was voided later must still match the stored refund, and never the sale with the same number.
    """
    lines = sales_file.lines
    is_other_line = (lines.state != LineState.VOIDED) | (lines.quantity >= 0)
    return np.equal(sum_segments(is_other_line, sales_file.receipts.offsets), 0)
