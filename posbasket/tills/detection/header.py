"""Detects a sheet's field separator and its header row, which may follow title rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2s
from operator import itemgetter
from pathlib import Path

from posbasket.core.progress import Progress
from posbasket.tills.columns import EncodedColumn
from posbasket.tills.declarations import ExportFormat, KnownTill, load_known_tills, recognise_format
from posbasket.tills.detection.header_terms import get_role, make_header_key
from posbasket.tills.errors import MAX_COLUMNS, make_no_sales_error, make_too_many_columns_error
from posbasket.tills.readers.delimited import Sheet
from posbasket.tills.readers.sources import read_single_file
from posbasket.tills.readers.workbooks import read_sheets

SAMPLE_ROW_COUNT = 1_000
NUMERIC_CELL = re.compile(r"\W*\d[\d\W]*")  # a number, a date or a time

_MAX_TITLE_ROWS = 50
_SEPARATORS = "\t;,|"
_SCORED_ROLES = {"receipt", "date", "time", "product", "code", "quantity", "price", "total", "category", "outlet"}


@dataclass(frozen=True)
class TableHeader:
    """A sheet with the location of its header, and the sample rows from which its layout is inferred."""

    sheet: Sheet
    first_rows: Sequence[Sequence[str]]  # from the top of the sheet, including titles and the header
    row_index: int  # of the last row above the data: the header, a title, or -1 if there is none
    export_format: ExportFormat | None = None  # set if a till declaration recognises the header
    has_known_names: bool = False  # at least one column name has a known role
    has_header: bool = True

    @property
    def header_cells(self) -> Sequence[str]:
        """The cells of the row at `row_index`, as the file has them."""
        return self.first_rows[self.row_index]

    @property
    def body_rows(self) -> Sequence[Sequence[str]]:
        """The part of `first_rows` below `row_index`, unfiltered and unpadded."""
        return self.first_rows[self.row_index + 1 :]

    @cached_property
    def column_names(self) -> list[str]:
        """One name per column. An unnamed column is "Column 3", and a repeated name gets a suffix, as in "Tax (2)"."""
        cells = list(self.header_cells) if self.has_header else [""] * max(map(len, self.first_rows))
        if len(cells) > MAX_COLUMNS:
            raise make_too_many_columns_error(self.sheet.name)
        counts: Counter[str] = Counter()
        names = []
        for number, cell in enumerate(cells, 1):
            counts[cell] += 1
            names.append(f"Column {number}" if not cell else cell if counts[cell] == 1 else f"{cell} ({counts[cell]})")
        return names

    @cached_property
    def sample_rows(self) -> list[list[str]]:
        """`body_rows` without empty rows and repeated headers, padded or truncated to the header's width."""
        width, header_cells = len(self.column_names), self.header_cells if self.has_header else None
        rows = (row for row in self.body_rows if any(row) and row != header_cells)
        return [[*row[:width], *[""] * (width - len(row))] for row in rows]

    @cached_property
    def sample_columns(self) -> list[EncodedColumn]:
        """`sample_rows` by column."""
        return [self.get_sample_column(index) for index in range(len(self.column_names))]

    def get_sample_column(self, index: int) -> EncodedColumn:
        """Return `sample_columns[index]` without encoding the other columns."""
        if index not in self._sample_column_cache:
            self._sample_column_cache[index] = EncodedColumn.from_cells(map(itemgetter(index), self.sample_rows))
        return self._sample_column_cache[index]

    @cached_property
    def _sample_column_cache(self) -> dict[int, EncodedColumn]:
        return {}

    @property
    def digest(self) -> str:
        """A hash of the column names that ignores their order. Shop files store it, so it must never change."""
        names = self.header_cells if self.has_header else self.column_names
        keys = sorted(make_header_key(name) for name in names if name)
        return blake2s("\n".join(keys).encode(), digest_size=8).hexdigest()

    @property
    def caption(self) -> str:
        """The file name and the text of the title rows."""
        title_cells = [cell for row in self.first_rows[: max(self.row_index, 0)] for cell in row]
        return " ".join([self.sheet.name.rpartition("/")[2], *title_cells])

    def find_column(self, name: str) -> int | None:
        """Return the index of the column `name`, or else of the first column with the same header key, or None."""
        if name in self.column_names:
            return self.column_names.index(name)
        return self._index_by_key.get(make_header_key(name))

    @cached_property
    def _index_by_key(self) -> dict[str, int]:
        return {make_header_key(name): index for index, name in reversed(list(enumerate(self.column_names)))}


def find_header(sheet: Sheet, tills: Sequence[KnownTill], progress: Progress) -> TableHeader:
    """Return the most likely header of `sheet`. The result's `sheet` has the detected separator.

    Raises NotSalesError if the sheet is empty.
    """
    header = _select_best_header(sheet, tills)
    rows = header.first_rows
    if max(map(_measure_row_width, rows)) == 1 and any(
        separator in row[0] for row in rows for separator in _SEPARATORS
    ):
        # A spreadsheet that expected another separator has stored each whole line in one cell.
        lines = header.sheet.read_body(0, [0], 1, progress).columns[0].to_list()
        return _select_best_header(Sheet(sheet.name, "\n".join(lines).encode()), tills)
    return header


def read_first_header(path: Path, progress: Progress) -> TableHeader:
    """Return the header of the first sheet in the single, possibly compressed, file at `path`."""
    tills = load_known_tills()
    for sheet in read_sheets(path.name, read_single_file(path, progress), tills, progress):
        return find_header(sheet, tills, progress)
    raise make_no_sales_error(path.name)


def _select_best_header(sheet: Sheet, tills: Sequence[KnownTill]) -> TableHeader:
    """Try each separator that occurs near the start of `sheet`, and return the header with the highest score."""
    prefix = sheet.data[: 1 << 16]
    candidates = [replace(sheet, separator=separator) for separator in _SEPARATORS if separator.encode() in prefix]
    scored_headers = [_score_header(candidate, tills) for candidate in candidates or [sheet]]
    _score, header = max(scored_headers, key=lambda scored_header: scored_header[0])
    header = replace(header, first_rows=header.sheet.read_first_rows(SAMPLE_ROW_COUNT))
    if not any(map(any, header.first_rows)):
        raise make_no_sales_error(sheet.name)
    return header


def _score_header(sheet: Sheet, tills: Sequence[KnownTill]) -> tuple[tuple[int, ...], TableHeader]:
    """Return (score, header) for the most likely header row under `sheet.separator`.

    A declared format scores highest. Otherwise the number of known roles decides, and then the regularity of the rows.
    """
    rows = sheet.read_first_rows(_MAX_TITLE_ROWS * 2)
    widths = [width for width in map(_measure_row_width, rows) if width]
    modal_width, modal_row_count = Counter(widths).most_common(1)[0] if widths else (0, 0)
    regularity = (sum(width > 1 for width in widths), modal_row_count)
    first_full_row = next((index for index, row in enumerate(rows) if sum(map(bool, row)) >= modal_width * 0.6), 0)
    best_index, best_role_count = first_full_row, 0
    for index, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        names = [cell for cell in row[:MAX_COLUMNS] if 0 < len(cell) < 100 and not NUMERIC_CELL.fullmatch(cell)]
        if len(names) > 1 and (export_format := recognise_format(names, tills)):
            return (len(_SCORED_ROLES) + 1, len(row)), TableHeader(
                sheet, rows, index, export_format, has_known_names=True
            )
        role_count = len(_SCORED_ROLES.intersection(map(get_role, names)))
        if (
            role_count > best_role_count
            and len(row) * 2 > modal_width > 1
            and (role_count > 1 or index == first_full_row)
        ):
            best_index, best_role_count = index, role_count
            if role_count > 4:
                break
    return (best_role_count, *regularity), TableHeader(sheet, rows, best_index, has_known_names=best_role_count > 0)


def _measure_row_width(row: Sequence[str]) -> int:
    """Return the number of cells, excluding trailing empty ones."""
    return next((len(row) - trailing_count for trailing_count, cell in enumerate(reversed(row)) if cell), 0)
