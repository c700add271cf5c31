"""Queries on past imports: their summaries, their skipped rows, and the file layouts that they used."""

import json
from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime

from posbasket.core.import_prompts import LayoutOverrides
from posbasket.core.periods import SECONDS_PER_DAY, to_date
from posbasket.core.sales import to_name_key
from posbasket.store.shop_file import ShopFile

_SKIPPED_ROWS_SOURCE = "files JOIN skipped_rows ON file_id = files.id WHERE import_id = ? ORDER BY files.id, reason"
_NOT_UNDONE_FILES = "files JOIN imports ON imports.id = import_id WHERE undone_at IS NULL"


@dataclass(frozen=True)
class ImportRecord:
    """The summary of one import. The field names are JSON keys of the command line's output."""

    id: int
    made_at: datetime
    undone: bool
    files: tuple[str, ...]
    tills: tuple[str, ...]  # the recognised till formats
    rows_read: int
    rows_kept: int
    rows_skipped: dict[str, int]  # row count by reason
    receipts_added: int
    receipts_updated: int
    receipts_known: int  # already stored, and unchanged
    first_day: date | None  # calendar day, not trading day
    last_day: date | None
    notes: tuple[str, ...]


@dataclass(frozen=True)
class SkippedRows:
    """The rows of one file that were skipped for one reason."""

    file: str
    reason: str
    rows: list[int]  # 1-based row numbers, as a spreadsheet shows them


@dataclass(frozen=True)
class ImportSources:
    """The origins of the shop's sales, excluding undone imports."""

    layouts: frozenset[str]
    tills: frozenset[str]
    outlet_keys: frozenset[str]  # `to_name_key` of each outlet
    first_import_time: datetime | None
    last_import_time: datetime | None


def list_import_ids(shop_file: ShopFile) -> list[int]:
    """Return the ids of all imports, including undone ones, newest first."""
    with shop_file.connection.read_transaction() as db:
        return [import_id for (import_id,) in db.execute("SELECT id FROM imports ORDER BY id DESC")]


def read_undone_import_ids(shop_file: ShopFile) -> set[int]:
    with shop_file.connection.read_transaction() as db:
        return {import_id for (import_id,) in db.execute("SELECT id FROM imports WHERE undone_at IS NOT NULL")}


def read_import(shop_file: ShopFile, import_id: int) -> ImportRecord:
    """Return the summary of an import. `import_id` must exist."""
    skipped_counts = Counter[str]()
    with shop_file.connection.read_transaction() as db:
        row = next(db.query("SELECT * FROM imports WHERE id = ?", [import_id]))
        files = list(db.query("SELECT * FROM files WHERE import_id = ? ORDER BY id", [import_id]))
        for reason, row_count in db.execute(f"SELECT reason, row_count FROM {_SKIPPED_ROWS_SOURCE}", [import_id]):
            skipped_counts[reason] += row_count
    timestamps = [file[column] for file in files for column in ("first_moment", "last_moment")]
    days = [to_date(timestamp // SECONDS_PER_DAY) for timestamp in timestamps if timestamp is not None]
    rows_read = sum(file["rows_read"] for file in files)
    return ImportRecord(
        id=import_id,
        made_at=datetime.fromisoformat(row["made_at"]),
        undone=row["undone_at"] is not None,
        files=tuple(json.loads(row["names"])),
        tills=tuple(dict.fromkeys(file["till"] for file in files if file["till"])),
        rows_read=rows_read,
        rows_kept=rows_read - skipped_counts.total(),
        rows_skipped=dict(skipped_counts),
        receipts_added=row["receipts_added"],
        receipts_updated=row["receipts_updated"],
        receipts_known=row["receipts_known"],
        first_day=min(days, default=None),
        last_day=max(days, default=None),
        notes=tuple(dict.fromkeys(note for file in files for note in json.loads(file["notes"]))),
    )


def read_skipped_rows(shop_file: ShopFile, import_id: int) -> list[SkippedRows]:
    with shop_file.connection.read_transaction() as db:
        rows = db.execute(f"SELECT name, reason, row_numbers FROM {_SKIPPED_ROWS_SOURCE}", [import_id])
        return [SkippedRows(name, reason, json.loads(row_numbers)) for name, reason, row_numbers in rows]


def read_remembered_answers(shop_file: ShopFile) -> tuple[dict[str, LayoutOverrides], dict[str, str]]:
    """Return the latest overrides by layout, and the latest date order by till. Undone imports are ignored."""
    overrides_by_layout: dict[str, LayoutOverrides] = {}
    date_order_by_till = {}
    with shop_file.connection.read_transaction() as db:
        for layout, till, assigned_columns, date_order, answers in db.execute(
            f"""SELECT layout, till, assigned, date_order, answers FROM {_NOT_UNDONE_FILES}
            GROUP BY 1, 2, 3, 4, 5 ORDER BY max(files.id)"""
        ):
            previous = overrides_by_layout.get(layout, LayoutOverrides())
            overrides_by_layout[layout] = LayoutOverrides(
                json.loads(assigned_columns) or previous.columns,
                date_order or previous.date_order,
                {**previous.answers, **json.loads(answers)},
            )
            if till and date_order:
                date_order_by_till[till] = date_order
    return overrides_by_layout, date_order_by_till


def read_import_sources(shop_file: ShopFile) -> ImportSources:
    with shop_file.connection.read_transaction() as db:
        formats = db.execute(f"SELECT DISTINCT layout, till FROM {_NOT_UNDONE_FILES}").fetchall()
        time_range = db.execute(f"SELECT min(made_at), max(made_at) FROM {_NOT_UNDONE_FILES}").fetchone()
        return ImportSources(
            frozenset(layout for layout, _till in formats),
            frozenset(till for _layout, till in formats if till),
            frozenset(to_name_key(name) for (name,) in db.execute("SELECT name FROM outlets WHERE id > 0")),
            *(text and datetime.fromisoformat(text) for text in time_range),
        )


def find_last_import_day(shop_file: ShopFile, before: date) -> date | None:
    """Return the last day earlier than `before` on which an import ran, or None if there is none."""
    with shop_file.connection.read_transaction() as db:
        (made_at,) = db.execute("SELECT max(made_at) FROM imports WHERE made_at < ?", [before.isoformat()]).fetchone()
        return datetime.fromisoformat(made_at).date() if made_at else None


def read_item_names(shop_file: ShopFile) -> set[str]:
    """Return the name of every imported item, or its code if it has no name."""
    with shop_file.connection.read_transaction() as db:
        return {name for (name,) in db.execute("SELECT iif(name = '', code, name) FROM items WHERE id > 0")}
