"""Splits a file into sheets by its content type, converting Excel and OpenDocument sheets to CSV text."""

import csv
import io
import re
import struct
from collections.abc import Collection, Iterator, Sequence
from datetime import MAXYEAR, datetime, timedelta
from functools import lru_cache

from posbasket.core.i18n import _
from posbasket.core.progress import Progress
from posbasket.tills.declarations import KnownTill
from posbasket.tills.errors import make_damaged_error
from posbasket.tills.readers.delimited import Sheet
from posbasket.tills.readers.encoding import list_code_pages, transcode_to_utf8
from posbasket.tills.readers.sources import DECOMPRESSION_ERRORS, ZIP_MAGIC, open_zip

_XLS_MAGIC = b"\xd0\xcf\x11\xe0"
_XLS_ROOT_ENTRY = re.compile(
    re.escape("Root Entry\0".encode("utf-16-le")) + rb".{42}\x16\x00\x05.{49}(.{8})", re.DOTALL
)
_XLS_END_OF_CHAIN = 0xFFFFFFFE
_XLS_MINI_SECTOR_BYTES = 64
_HALF_SECOND = timedelta(milliseconds=500)
_SIGNIFICANT_DIGITS = 15  # the precision of a spreadsheet's numbers


def read_sheets(
    file_name: str,
    data: bytes,
    tills: Sequence[KnownTill],
    progress: Progress,
    encoding: str = "",
    shop_code_pages: Collection[str] = (),
) -> Iterator[Sheet]:
    """Return the visible sheets of a workbook or of markup, or one sheet for delimited text.

    The type is detected from `data`, not from `file_name`. Text that is not Unicode is in `encoding` if that is
    given; otherwise `tills` and `shop_code_pages` supply the candidates.
    """
    if data.startswith((ZIP_MAGIC, _XLS_MAGIC)):
        return _read_workbook_sheets(file_name, data, progress)
    data = transcode_to_utf8(file_name, data, [encoding] if encoding else list_code_pages(data, tills, shop_code_pages))
    if re.match(rb"\s*<", data) and re.search(rb"(?i)<(?:ss:)?table\b", data):
        from posbasket.tills.readers.html_tables import read_markup_sheets

        return iter(read_markup_sheets(file_name, data, progress))
    return iter([Sheet(file_name, data)])


def _read_workbook_sheets(file_name: str, data: bytes, progress: Progress) -> Iterator[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

    from posbasket.tills.readers.sheet_limits import check_xls_dimensions, check_zipped_workbook_dimensions

    format_cell = lru_cache(maxsize=1 << 16, typed=True)(_format_cell)
    stage = _("Reading {file}").format(file=file_name)
    progress.report(stage)
    try:
        if data.startswith(ZIP_MAGIC):
            check_zipped_workbook_dimensions(file_name, open_zip(file_name, data), progress)
        else:
            check_xls_dimensions(file_name, data)
            data = _align_xls_root_length(data)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        titles = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        for title in titles:
            worksheet = workbook.get_sheet_by_name(title, load_merged_cells=False)
            if worksheet.start is None:  # empty
                continue
            buffer = io.StringIO()
            writer = csv.writer(buffer)
            rows: Iterator[Sequence[object]] = worksheet.iter_rows(preserve_errors=True)
            for row_index, row in enumerate(rows):
                if row_index % 1000 == 0:
                    progress.report(stage, min(row_index / worksheet.height, 1))
                writer.writerow(
                    [
                        cell if type(cell) is str else cell.value if type(cell) is CellError else format_cell(cell)
                        for cell in row
                    ]
                )
            sheet_name = file_name if len(titles) == 1 else f"{file_name} ({title})"
            yield Sheet(sheet_name, buffer.getvalue().encode())
    except (CalamineError, *DECOMPRESSION_ERRORS) as error:
        raise make_damaged_error(file_name, error) from error


def _align_xls_root_length(data: bytes) -> bytes:
    """Round the root stream's length up to whole mini sectors, which calamine requires and some writers omit."""
    if not (entry := _XLS_ROOT_ENTRY.search(data)):
        return data
    first_sector, length = struct.unpack("<II", entry[1])
    length = 0 if first_sector == _XLS_END_OF_CHAIN else min(length + -length % _XLS_MINI_SECTOR_BYTES, len(data))
    return data[: entry.start(1)] + struct.pack("<II", first_sector, length) + data[entry.end(1) :]


def _format_cell(cell: object) -> str:
    """Return a typed cell as text. Times are rounded to the second, as a spreadsheet displays them."""
    if isinstance(cell, timedelta):
        return str(timedelta(seconds=round(cell.total_seconds())))
    if isinstance(cell, datetime):
        return str(cell + _HALF_SECOND if cell.year < MAXYEAR else cell)[:19]
    if not isinstance(cell, float):
        return str(cell)
    text = f"{cell:.{_SIGNIFICANT_DIGITS}g}"  # a longer id becomes 1.2e+18, which `find_truncated_id` detects
    # Pad 1.234 to 1.2340, so that the point cannot be parsed as a thousands separator.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text
