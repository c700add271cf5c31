"""CSV and xlsx writers that prevent text cells from being evaluated as formulas. This module does not import Qt."""

import csv
import io
import math
import re
import tempfile
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from posbasket.core.atomic_write import validate_suffix, write_atomically
from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.progress import Progress

type Cell = str | int | float | Decimal | None
type Row = Sequence[Cell]
SPREADSHEET_SUFFIXES = (".csv", ".xlsx")
XLSX_MAX_ROWS, XLSX_MAX_CELL_LENGTH = 1_048_576, 32_767
MAX_COLUMN_WIDTH = 60  # characters
BATCH_SIZE = 250  # rows between cancellation checks
FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")
EXECUTABLE_FORMULA = re.compile(r"=|[-+@].*[(|!]", re.DOTALL)  # "=", or a sign followed by a function call or a link


@dataclass(frozen=True)
class ExportTable:
    header: Sequence[str]
    rows: Iterable[Row]  # iterated once; a row may omit trailing cells
    row_count: int

    def iter_batches(self, progress: Progress | None) -> Iterator[list[Row]]:
        """Yield the rows in lists of up to BATCH_SIZE, reporting to `progress`, which may raise `Cancelled`."""
        rows, completed_count = iter(self.rows), 0
        while batch := list(islice(rows, BATCH_SIZE)):
            if progress:
                progress.report(_("Saving the table"), completed_count / self.row_count)
            yield batch
            completed_count += len(batch)


def save_table(table: ExportTable, path: Path, progress: Progress | None = None, for_till: bool = False) -> None:
    """Write `table` to `path` atomically, as CSV or xlsx according to the suffix.

    A CSV file is written for Excel, or with `for_till` for till software: no byte order mark, and minimal escaping.
    Raises `PosbasketError` for any other suffix, for a table that exceeds the limits of xlsx, or if the write fails.
    """
    suffix = validate_suffix(path, SPREADSHEET_SUFFIXES)
    if suffix == ".xlsx" and table.row_count >= XLSX_MAX_ROWS:
        raise PosbasketError(_("There are more rows than an Excel sheet holds. Save them as .csv instead."))
    with write_atomically(path) as file:
        if suffix == ".xlsx":
            _write_xlsx(table, file, progress)
        elif for_till:
            _write_csv(table, file, progress, _escape_for_till)
        else:
            file.write("\N{BYTE ORDER MARK}".encode())  # Excel needs it to detect UTF-8
            _write_csv(table, file, progress, _escape_for_excel)


def _escape_for_excel(text: str) -> str:
    return f"'{text}" if text.startswith(FORMULA_PREFIXES) else text


def _escape_for_till(text: str) -> str:
    """Prefix a space, which a loader can strip, to text that a spreadsheet could execute.

    A till matches names exactly, so a harmless name such as "+ Oat milk" must not get an apostrophe. The file may
    still be opened in a spreadsheet, so a formula cannot be left unescaped.
    """
    return f" {text}" if EXECUTABLE_FORMULA.match(text) else text


def _write_csv(table: ExportTable, file: BinaryIO, progress: Progress | None, escape: Callable[[str], str]) -> None:
    def write_rows(rows: Iterable[Row]) -> None:
        buffer = io.StringIO()
        csv.writer(buffer).writerows(rows)
        file.write(buffer.getvalue().encode())

    write_rows([table.header])
    for batch in table.iter_batches(progress):
        write_rows(
            [escape(cell) if isinstance(cell, str) else cell for cell in row] + [None] * (len(table.header) - len(row))
            for row in batch
        )


def _write_xlsx(table: ExportTable, file: BinaryIO, progress: Progress | None) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    buffer = io.BytesIO()
    try:
        with (
            # XlsxWriter spools rows to temporary files, which it does not delete after a failure.
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary_directory,
            Workbook(buffer, {"constant_memory": True, "tmpdir": temporary_directory}) as workbook,
        ):
            sheet = workbook.add_worksheet()
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, table.row_count, len(table.header) - 1)
            sheet.write_row(0, 0, table.header, workbook.add_format({"bold": True}))
            column_widths, row_index = [len(name) for name in table.header], 0
            for batch in table.iter_batches(progress):
                for row in batch:
                    row_index += 1
                    for column_index, cell in enumerate(row):
                        if isinstance(cell, str) or cell == math.inf:
                            text = _validate_cell_length(str(cell))
                            column_widths[column_index] = max(column_widths[column_index], len(text))
                            sheet.write_string(row_index, column_index, text)
                        elif cell is not None:
                            sheet.write_number(row_index, column_index, cell)
            for column_index, width in enumerate(column_widths):
                sheet.set_column(column_index, column_index, min(width + 4, MAX_COLUMN_WIDTH))
    except FileCreateError as error:
        cause = error.args[0]  # the wrapped OSError
        traceback.clear_frames(cause.__traceback__)  # finalizes XlsxWriter's open ZipFile before `buffer` is closed
        raise cause from None
    file.write(buffer.getbuffer())


def _validate_cell_length(text: str) -> str:
    if len(text) > XLSX_MAX_CELL_LENGTH:
        raise PosbasketError(_("A name is longer than an Excel cell holds. Save the table as .csv instead."))
    return text
