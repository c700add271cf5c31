"""Checks the dimensions of a workbook's sheets before they are loaded.

calamine loads each sheet as a dense rectangle, so one distant cell could exhaust the memory.
"""

import re
import struct
import zipfile
from dataclasses import dataclass
from typing import IO
from xml.parsers import expat

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.progress import Progress
from posbasket.tills import errors

_CHUNK_BYTES = 1 << 20
_CHUNK_OVERLAP_BYTES = 200  # so that a cell tag that spans two chunks still matches
# These do not match a cell with only a format, <c … />, which calamine does not load.
_XLSX_COLUMN = re.compile(rb""" r=["']([A-Za-z]{1,9})\d+["'][^>/]*>""")
_XLSX_ROW = re.compile(rb""" r=["'][A-Za-z]{1,9}(\d{1,12})["'][^>/]*>""")
# An .xls file stores each sheet's first and last row and column in a 14-byte record with the id 0x0200.
_XLS_DIMENSIONS = re.compile(rb"\x00\x02\x0e\x00(..\x00\x00..[\x00\x01]\x00.\x00.[\x00\x01])\x00\x00", re.DOTALL)
_MIN_XLS_CELL_BYTES = 6


def check_xls_dimensions(file_name: str, data: bytes) -> None:
    """Raise PosbasketError if a sheet of the .xls file in `data` is too large or too sparse."""
    for record in _XLS_DIMENSIONS.findall(data):
        _first_row, row_count, _first_column, column_count = struct.unpack("<IIHH", record)
        _SheetDimensions(file_name, row_count, column_count, len(data) // _MIN_XLS_CELL_BYTES).check_limits()


def check_zipped_workbook_dimensions(file_name: str, archive: zipfile.ZipFile, progress: Progress) -> None:
    """Raise PosbasketError if a sheet of an .xlsx or .ods file is too large or too sparse, or the file is .xlsb."""
    for member in archive.namelist():
        if member.lower().endswith("workbook.bin"):
            message = _("{file} is a binary workbook. Save it as .xlsx or CSV.")
            raise errors.NotSalesError(message.format(file=file_name))
        if member == "content.xml" or re.search(r"(?i)sheet[^/]*$|sheets/[^/]+$", member):
            check_xml = _check_ods_content if member == "content.xml" else _check_xlsx_sheet
            with archive.open(member) as xml:
                check_xml(_SheetDimensions(file_name), xml, progress)


@dataclass
class _SheetDimensions:
    """The bounding rectangle and the number of the non-empty cells scanned so far."""

    file_name: str
    row_count: int = 0
    column_count: int = 0
    filled_cell_count: int = 0

    def check_limits(self) -> None:
        cell_count = self.row_count * self.column_count
        if cell_count > errors.MAX_SHEET_CELLS:
            message = _("{file} has a sheet of more than {limit} cells. Save the sales as a CSV file.")
        elif cell_count > max(errors.MIN_SHEET_CELL_LIMIT, self.filled_cell_count * errors.MAX_SHEET_SPARSITY):
            message = _("{file} has a cell far away from its table. Delete that, or save the sales as a CSV file.")
        else:
            return
        raise PosbasketError(message.format(file=self.file_name, limit=f"{errors.MAX_SHEET_CELLS:,}"))


def _check_xlsx_sheet(dimensions: _SheetDimensions, xml: IO[bytes], progress: Progress) -> None:
    overlap = b""
    while chunk := xml.read(_CHUNK_BYTES):
        progress.raise_if_cancelled()
        # Two searches with one group each take half the time of one search with two groups.
        if column_letters := _XLSX_COLUMN.findall(overlap + chunk):
            dimensions.row_count = max([dimensions.row_count, *map(int, set(_XLSX_ROW.findall(overlap + chunk)))])
            dimensions.column_count = max(dimensions.column_count, *map(_parse_column_letters, set(column_letters)))
            dimensions.filled_cell_count += len(column_letters)
            dimensions.check_limits()
        overlap = chunk[-_CHUNK_OVERLAP_BYTES:]


def _parse_column_letters(letters: bytes) -> int:
    """Return the 1-based column number: A is 1 and AA is 27."""
    number = 0
    for letter in letters.upper():
        number = number * 26 + letter - ord("A") + 1
    return number


def _check_ods_content(dimensions: _SheetDimensions, xml: IO[bytes], progress: Progress) -> None:
    """Track the position by summing repeat counts, because OpenDocument rows and cells have no addresses."""
    row_number = column_number = 0

    def handle_start_element(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row_number, column_number
        if tag == "table:table":
            row_number = dimensions.row_count = dimensions.column_count = 0
        elif tag == "table:table-row":
            row_number += abs(int(attributes.get("table:number-rows-repeated", 1)))
            column_number = 0
        elif tag.endswith("table-cell"):
            column_number += abs(int(attributes.get("table:number-columns-repeated", 1)))
            if any(attribute.startswith("office:") for attribute in attributes):  # the cell has a value
                dimensions.row_count = row_number
                dimensions.column_count = max(dimensions.column_count, column_number)
                dimensions.filled_cell_count += 1
                dimensions.check_limits()

    parser = expat.ParserCreate()
    parser.StartElementHandler = handle_start_element
    try:
        while chunk := xml.read(_CHUNK_BYTES):
            progress.raise_if_cancelled()
            parser.Parse(chunk)
    except expat.ExpatError as error:
        raise errors.make_damaged_error(dimensions.file_name, error) from error
