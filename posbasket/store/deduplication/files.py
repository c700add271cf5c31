"""What is known about each imported file, as far as receipt matching needs it."""

import json
from dataclasses import dataclass

from sqlite_utils import Database

from posbasket.core.arrays import IntArray
from posbasket.store.database.bulk import select_columns

# A file that was imported again is superseded: only its latest reading counts.
_IS_ACTIVE = """
    undone_at IS NULL AND NOT EXISTS (
        SELECT 1 FROM files AS later JOIN imports ON imports.id = later.import_id
        WHERE later.digest = files.digest AND later.import_id > files.import_id AND imports.undone_at IS NULL
    )
"""
_FILES = "files JOIN imports ON imports.id = import_id"


@dataclass(frozen=True)
class ImportedFile:
    """One row of the table `files`. Timestamps are seconds since 1970, and 0 in a file without dates."""

    id: int
    name: str
    till: str
    layout: str
    has_unique_numbers: bool
    has_line_amounts: bool
    first_timestamp: int
    last_timestamp: int  # of the last line
    saved_at_ns: int  # the modification time; 0 if it is not known
    receipt_count: int
    first_row_receipt: int  # the index of the receipt that owns the file's first row
    last_row_receipt: int
    has_line_times: bool  # some receipt has lines at several times
    is_interleaved: bool  # the rows of different receipts are mixed, and no line times explain their order
    is_format_1: bool  # it was imported without line times, row order or modification time
    is_active: bool

    @property
    def has_seconds(self) -> bool:
        return bool(self.first_timestamp % 60 or self.last_timestamp % 60)


def read_file(db: Database, file_id: int) -> ImportedFile:
    """Return the record of one file. A format 1 file is taken to be in time order."""
    row = db.execute(
        f"""SELECT files.id, name, till, layout, unique_numbers, line_amounts,
            ifnull(first_moment, 0), ifnull(last_moment, 0), saved_at_ns,
            (SELECT ifnull(sum(last_receipt - first_receipt + 1), 0) FROM sightings WHERE file_id = files.id),
            json_extract(edge_rows, '$[0][0]'), json_extract(edge_rows, '$[1][#-1]'), line_times, interleaved,
            format_version = 1, {_IS_ACTIVE}
        FROM {_FILES} WHERE files.id = ?""",
        [file_id],
    ).fetchone()
    return ImportedFile(*row)


def read_edge_rows(db: Database, file: ImportedFile) -> list[list[int]]:
    """Return the receipt index of each of the file's first rows, and of each of its last rows."""
    (text,) = db.execute("SELECT edge_rows FROM files WHERE id = ?", [file.id]).fetchone()
    edge_rows: list[list[int]] = json.loads(text)
    return edge_rows


def select_active_file_ids(db: Database) -> IntArray:
    """Return the ids of the files whose import is neither undone nor superseded."""
    return select_columns(db, ["files.id"], f"{_FILES} WHERE {_IS_ACTIVE}")[0]
