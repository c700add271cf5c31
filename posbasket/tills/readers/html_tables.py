"""Reads tables in HTML and in Excel's SpreadsheetML, which many tills save with the extension .xls."""

import csv
import io
import re
from html.parser import HTMLParser

from posbasket.core.i18n import _
from posbasket.core.progress import Progress
from posbasket.tills.errors import MAX_COLUMNS, make_damaged_error, make_too_many_columns_error, make_truncated_error
from posbasket.tills.readers.delimited import Sheet

_CHUNK_CHARACTERS = 1 << 16


def read_markup_sheets(file_name: str, data: bytes, progress: Progress) -> list[Sheet]:
    """Convert the UTF-8 markup in `data` to CSV sheets. Raises PosbasketError if it is malformed or truncated."""
    parser, text = _TableParser(file_name), data.decode(errors="replace")
    try:
        for start in range(0, len(text), _CHUNK_CHARACTERS):
            progress.report(_("Reading {file}").format(file=file_name), start / len(text))
            parser.feed(text[start : start + _CHUNK_CHARACTERS])
    except AssertionError as error:  # HTMLParser raises this for a malformed declaration
        raise make_damaged_error(file_name, error) from error
    if parser.open_table_count > 0:
        raise make_truncated_error(file_name)
    contents = [buffer.getvalue().encode() for buffer in parser.sheet_buffers if buffer.tell()]
    return [
        Sheet(file_name if len(contents) == 1 else f"{file_name} ({number})", content)
        for number, content in enumerate(contents, 1)
    ]


class _TableParser(HTMLParser):
    """Writes table rows as CSV. All the tables of a page form one sheet, because a title is often its own table."""

    def __init__(self, file_name: str) -> None:
        super().__init__()
        self.sheet_buffers = [io.StringIO()]
        self.open_table_count = 0
        self._file_name = file_name
        self._row: list[list[str]] = []
        self._cell: list[str] = []  # collects text fragments; outside a cell it is not in `_row`, so they are discarded

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        tag = tag.removeprefix("ss:")
        if tag in ("td", "th", "cell"):
            integer_attrs = {name: int(value) for name, value in attrs if value and re.fullmatch("[0-9]{1,9}", value)}
            padding_before = max(integer_attrs.get("ss:index", 0) - 1 - len(self._row), 0)
            padding_after = max(integer_attrs.get("colspan", 0) - 1, integer_attrs.get("ss:mergeacross", 0))
            if len(self._row) + padding_before + padding_after >= MAX_COLUMNS:
                raise make_too_many_columns_error(self._file_name)
            self._cell = []
            self._row += [*[[]] * padding_before, self._cell, *[[]] * padding_after]
        elif tag in ("tr", "row"):
            self._flush_row()
        elif tag == "br":
            self._cell.append("\n")
        elif tag == "table":
            self.open_table_count += 1
        elif tag == "worksheet":
            self.sheet_buffers.append(io.StringIO())

    def handle_endtag(self, tag: str) -> None:
        tag = tag.removeprefix("ss:")
        if tag in ("td", "th", "cell", "data"):
            self._cell = []
        elif tag == "table":
            self.open_table_count -= 1
            self._flush_row()

    def handle_data(self, data: str) -> None:
        self._cell.append(data)

    def _flush_row(self) -> None:
        if self._row:
            csv.writer(self.sheet_buffers[-1]).writerow(re.sub(r"[ \t]+", " ", "".join(cell)) for cell in self._row)
        self._row, self._cell = [], []
