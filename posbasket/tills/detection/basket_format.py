"""Detects basket files: one basket per line and one item per cell, without named columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from posbasket.core.i18n import _
from posbasket.tills.columns import EncodedColumn
from posbasket.tills.detection.column_profile import (
    contains_formatted_dates,
    contains_money,
    contains_names,
    contains_times,
    has_repeated_values,
    is_false_marker,
    is_mostly,
    is_true_marker,
)
from posbasket.tills.detection.header import SAMPLE_ROW_COUNT, TableHeader
from posbasket.tills.detection.header_terms import get_role, is_term, split_words
from posbasket.tills.detection.list_format import are_item_lists
from posbasket.tills.detection.wide_formats import find_quantity_columns
from posbasket.tills.errors import NotSalesError

_COMMENT_PREFIX = re.compile(r"# |sep=|```")
_MAX_TITLE_ROWS = 20


def detect_basket_file(header: TableHeader) -> TableHeader | None:
    """Return the result of `make_basket_header` if the sheet is a basket file, or None if it is another table.

    Raises NotSalesError if it is not a table at all, such as prose, markup or JSON.
    """
    header = make_basket_header(header)
    rows = [[cell for cell in row if cell] for row in header.body_rows if any(row)]
    row_lengths = set(map(len, rows))
    cells = EncodedColumn.from_cells(cell for row in rows for cell in row)
    # In a table, a value stays in one column. In baskets, it occurs at different indices.
    column_counts = Counter(cell for _index, cell in {pair for row in rows for pair in enumerate(row)})
    has_varying_positions = sum(count > 1 for count in column_counts.values()) > 0.2 * len(column_counts)
    has_basket_structure = has_varying_positions or len(row_lengths) > 2
    is_space_separated = header.sheet.separator == " "
    is_prose = (
        is_space_separated
        and contains_names(cells)
        and (re.search(r"\w[.:!?]$", cells.text, re.MULTILINE) or not has_basket_structure)
    )
    if max(row_lengths, default=0) < 2 or is_prose or re.match(rb"\s*[<{\[]", header.sheet.data):
        message = _("{file} is not a table of sales. Export the till's list of items sold, as a CSV or Excel file.")
        raise NotSalesError(message.format(file=header.sheet.name))
    if is_space_separated:
        return header
    narrowed = replace(header, first_rows=[row[:50] for row in header.first_rows])
    columns = narrowed.sample_columns
    if any(contains_formatted_dates(column) or contains_money(column) for column in columns):
        return None
    if is_mostly(cells, lambda cell: cell == "0" or is_true_marker(cell) or is_false_marker(cell)):
        return None
    if (
        len(rows) > 1
        and find_quantity_columns(replace(narrowed, row_index=narrowed.row_index + 1, has_header=True), set())
        and contains_names(EncodedColumn.from_cells(rows[0]))
    ):
        return None  # the first row names one product per column
    has_id_column = not contains_names(columns[0]) and any(map(contains_names, columns[1:2]))
    return header if not has_id_column and (has_basket_structure or (len(row_lengths) == 2 and len(rows) < 5)) else None


def is_header_a_basket(header: TableHeader) -> bool:
    """Return whether most cells of the supposed header recur in the rows below it.

    A product may be named "Menu" or "Basket", like a column, but a column name does not recur as a value.
    """
    names = {name for name in header.header_cells if name}
    body_cells = {cell for row in header.body_rows[:200] if set(row) - {""} != names for cell in row}
    return not header.export_format and len(names & body_cells) * 2 > len(names)


def make_basket_header(header: TableHeader) -> TableHeader:
    """Return a headerless TableHeader whose body starts at the first basket.

    Comments, titles and a header such as "Item 1, Item 2" or "0, 1, 2" are skipped. If no other separator splits any
    row, the separator is a space.
    """
    start = _find_first_basket_row(header.first_rows)
    if all(len(row) == 1 for row in header.first_rows[start:]):
        sheet = replace(header.sheet, separator=" ")
        header = TableHeader(sheet, sheet.read_first_rows(SAMPLE_ROW_COUNT), 0)
    rows = header.first_rows[start:]
    first_cells = [cell for row in rows[:1] for cell in row if cell]
    is_sequence = first_cells in ([str(base + index) for index in range(len(first_cells))] for base in (0, 1))
    is_numbered_header = all(get_role(cell.rstrip("0123456789")) == "product" for cell in first_cells) or (
        is_sequence and contains_names(EncodedColumn.from_cells(row[0] for row in rows[1:]))
    )
    return replace(header, row_index=start - 1 + bool(first_cells and is_numbered_header), has_header=False)


def infer_leading_roles(header: TableHeader) -> dict[str, int]:
    """Return {role: column index} if each line of a headerless file is a number, date or time and then items, or {}."""
    columns: dict[str, int] = {}
    for index, column in enumerate(() if header.has_header else header.sample_columns[:3]):
        if contains_formatted_dates(column):
            columns.setdefault("date", index)
        elif ":" in column.text and contains_times(column):
            columns.setdefault("time", index)
        elif not has_repeated_values(column) and is_mostly(column, re.compile(r"\D{0,3}\d+").fullmatch):
            columns.setdefault("receipt", index)
        if len(columns) <= index:  # this column added no role
            break
    item_rows = (row[len(columns) :] for row in (header.sample_rows if columns else ()))
    lists = [[cell for cell in row if cell] for row in item_rows if any(row)]
    are_names = all(contains_names(column) for column in header.sample_columns[len(columns) :] if column.text)
    return columns if are_names and are_item_lists(lists) else {}


def _find_first_basket_row(rows: Sequence[Sequence[str]]) -> int:
    """Return the index of the first row after the comments and the title block.

    A title block consists of single cells that never recur, and ends at the only gap of empty rows.
    """
    start = next((index for index, row in enumerate(rows) if any(row) and not _is_comment(row, rows[index + 1 :])), 0)
    gap_ends = [index for index in range(start + 1, len(rows)) if any(rows[index]) and not any(rows[index - 1])]
    if len(gap_ends) != 1 or gap_ends[0] > min(_MAX_TITLE_ROWS, len(rows) / 3):
        return start
    gap_end = gap_ends[0]
    items = {cell for row in rows[gap_end:] for cell in row if cell}
    is_title_block = all(
        not any(row[1:]) and row[0] not in items and not row[0].isdigit() for row in rows[start:gap_end]
    )
    return gap_end if is_title_block else start


def _is_comment(row: Sequence[str], later_rows: Sequence[Sequence[str]]) -> bool:
    """Return whether `row` is a comment or, unless the file is space-separated, a title such as "Sales, March 2026"."""
    if _COMMENT_PREFIX.match(row[0]):
        return True
    is_title = row[0].endswith(":") or any(is_term("title", word) for word in split_words(row[0]))
    return (
        is_title and any(len(other) > 1 for other in later_rows) and {*row} & {*chain.from_iterable(later_rows)} <= {""}
    )
