"""Parses the items of tables that have one row per receipt."""

import json
import re
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from posbasket.core.i18n import _
from posbasket.core.money import QUANTITY_SCALE
from posbasket.core.progress import Progress
from posbasket.tills.assembly.identifiers import normalize_basket_cells
from posbasket.tills.assembly.sales_table import SalesTable, remove_pattern
from posbasket.tills.columns import LINE_BREAK, EncodedColumn, Indices, Mask, make_empty_column
from posbasket.tills.declarations import ExportFormat
from posbasket.tills.detection.header_terms import get_role
from posbasket.tills.detection.layouts import TableLayout, TableShape
from posbasket.tills.detection.list_format import QUANTITY_PATTERN
from posbasket.tills.detection.wide_formats import is_count, parse_count
from posbasket.tills.errors import make_cell_error
from posbasket.tills.parsing.numbers import UNPARSABLE, Amounts, parse_numbers

_DEFAULT_ITEM_PATTERNS = (
    rf"(?P<quantity>{QUANTITY_PATTERN}) ?(?:[xX*] |×) ?(?P<name>.+)",  # 2 x Tea
    rf"(?P<name>.+?) (?:[xX×*] ?|\([xX×]? ?(?=\d\d?\)))(?P<quantity>{QUANTITY_PATTERN})\)?",  # Tea x2, Tea (2)
    r"(?P<name>.*[^\d\s]) ?[:=] ?(?P<quantity>\d\d?)",  # Tea: 2
)
_DIMENSIONS = re.compile(r"\d ?(?:[cm]?m )?[xX×*] ?[\d.,]+$")  # Bandage 5 x 4
_MAX_ENTRY_LENGTH = 500  # a longer entry is not matched against the patterns


@dataclass(frozen=True)
class ItemLists:
    """The items of each row. Row r has the entries starts[r]:starts[r] + entry_counts[r] of the other fields.

    Rows with identical list cells share their entries.
    """

    starts: NDArray[np.int64]
    entry_counts: NDArray[np.int64]
    product: EncodedColumn
    variant: EncodedColumn
    quantity: Amounts  # scaled by QUANTITY_SCALE, or UNPARSABLE
    quantity_text: EncodedColumn  # the source text of `quantity`, for error messages

    def take(self, rows: Mask) -> ItemLists:
        return replace(self, starts=self.starts[rows], entry_counts=self.entry_counts[rows])


def parse_item_lists(layout: TableLayout, table: SalesTable, progress: Progress) -> ItemLists:
    """Return the items of each row of the unfiltered `table`, for any shape but ROW_PER_LINE."""
    if layout.shape is TableShape.ITEM_LIST_CELL:
        return _split_list_cells(layout.export_format, table["items"], progress)
    header = layout.header
    cells, row_offsets = header.sheet.read_all_cells(header.row_index + 1, progress)
    if layout.shape is TableShape.COLUMN_PER_PRODUCT:
        quantity_by_code = np.array([_parse_quantity(value) for value in cells.values], np.int64)
        cell_indices = np.flatnonzero((quantity_by_code != 0)[cells.codes])
    else:
        cells = normalize_basket_cells(cells)
        cell_indices = np.flatnonzero(cells.filled)
    if layout.item_columns:
        column_indices = cell_indices - row_offsets[np.searchsorted(row_offsets, cell_indices, "right") - 1]
        is_item_column = np.isin(column_indices, layout.item_columns)
        cell_indices, column_indices = cell_indices[is_item_column], column_indices[is_item_column]
    entry_offsets = np.searchsorted(cell_indices, row_offsets[: len(table) + 1])
    entries, empty_column = cells.take(cell_indices), make_empty_column(len(cell_indices))
    if layout.shape is TableShape.COLUMN_PER_PRODUCT:
        product = EncodedColumn.from_cells(header.header_cells).take(column_indices)
        quantity, quantity_text = quantity_by_code[entries.codes], entries
    else:
        product, quantity, quantity_text = entries, np.full(len(entries), QUANTITY_SCALE, np.int64), empty_column
    return ItemLists(entry_offsets[:-1], np.diff(entry_offsets), product, empty_column, quantity, quantity_text)


def reject_invalid_quantities(
    item_lists: ItemLists, table: SalesTable, row_indices: Indices, entry_indices: NDArray[np.int64]
) -> None:
    """Raise PosbasketError for the first of `entry_indices` whose quantity is unparsable.

    `row_indices` gives the row of `table` for each of `entry_indices`.
    """
    invalid = np.flatnonzero(item_lists.quantity[entry_indices] == UNPARSABLE)
    if len(invalid):
        row_number, entry = int(table.row_numbers[row_indices[invalid[0]]]), entry_indices[invalid[0]]
        column_name = table.headers.get("items") or item_lists.product[entry]
        value = item_lists.quantity_text[entry]
        raise make_cell_error(table.file_name, row_number, column_name, value, _("is not a quantity"))


def _parse_quantity(cell: str) -> int:
    """Return a cell of a product's column scaled by QUANTITY_SCALE, or UNPARSABLE."""
    is_valid = is_count(cell) or 0 < abs(parse_count(cell)) < 10**6
    return round(parse_count(cell) * QUANTITY_SCALE) if is_valid else UNPARSABLE


def _split_list_cells(export_format: ExportFormat, column: EncodedColumn, progress: Progress) -> ItemLists:
    """Split each distinct value of `column`, such as "2 x Tea, 1 x Bun", into entries, and parse their fields."""
    split_cell = re.compile(export_format.item_separator or ",").split
    entry_texts: list[str] = []
    entry_offsets = [0]
    for code, cell in enumerate(column.values):
        if code % 10_000 == 0:
            progress.raise_if_cancelled()
        if cell[:1] + cell[-1:] in ("[]", "{}"):  # JSON, or the repr of a list or a set
            quoted_names = re.findall(r"""(["'])(.{0,500}?)\1(?=[,\]}])""", cell)
            parts = _parse_json_entries(cell) or [name for _quote, name in quoted_names] or split_cell(cell[1:-1])
        else:
            parts = split_cell(cell)
        entry_texts += filter(None, map(str.strip, parts))
        entry_offsets.append(len(entry_texts))
    entries = EncodedColumn.from_cells(text.replace(LINE_BREAK, " ") for text in entry_texts)
    declared_pattern = export_format.item_pattern
    patterns = [re.compile(declared_pattern)] if declared_pattern else _select_item_patterns(entries.values[1:])
    fields_by_code = [_parse_entry(entry, patterns) for entry in entries.values]
    product, variant, quantity_text = (
        EncodedColumn.from_cells((fields.get(group) or default).strip() for fields in fields_by_code).take(
            entries.codes
        )
        for group, default in (("name", ""), ("variant", ""), ("quantity", "1"))
    )
    if "variant" in export_format.remove:
        variant = remove_pattern(variant, export_format.remove["variant"])
    offsets = np.array(entry_offsets, np.int64)
    decimal_separator = "," if re.search(r",\d{3}\b", quantity_text.text) else "."
    quantity = parse_numbers(quantity_text, QUANTITY_SCALE, decimal_separator)
    return ItemLists(offsets[column.codes], np.diff(offsets)[column.codes], product, variant, quantity, quantity_text)


def _select_item_patterns(entries: list[str]) -> list[re.Pattern[str]]:
    """Return the default patterns, without the one for "Tea x2" if only sizes, as in "Bandage 5 x 4", match it."""
    leading, trailing, labelled = map(re.compile, _DEFAULT_ITEM_PATTERNS)
    other_entries = [entry for entry in entries if len(entry) < _MAX_ENTRY_LENGTH and not _DIMENSIONS.search(entry)]
    has_trailing_quantities = not other_entries or any(map(trailing.fullmatch, other_entries))
    return [leading, trailing, labelled] if has_trailing_quantities else [leading, labelled]


def _parse_json_entries(cell: str) -> list[str]:
    """Convert JSON such as [{"name": "Tea", "qty": 2}] or {"Tea": 2} to ["2 x Tea"]. Other text gives []."""
    if not cell.startswith(("[{", '{"')):
        return []
    try:
        parsed = json.loads(cell)
    except ValueError, RecursionError:
        return []
    if isinstance(parsed, dict):
        return [f"{quantity} x {name}" for name, quantity in parsed.items()]
    records = [{get_role(key): value for key, value in item.items()} for item in parsed if isinstance(item, dict)]
    return [
        f"{record.get('quantity', 1)} x {name}"
        for record in records
        if (name := record.get("product", record.get("code")))
    ]


def _parse_entry(entry: str, patterns: list[re.Pattern[str]]) -> dict[str, str]:
    """Return the named groups of the first of `patterns` that matches, or the whole `entry` as the name."""
    if len(entry) < _MAX_ENTRY_LENGTH:
        for pattern in patterns:
            if match := pattern.fullmatch(entry):
                return match.groupdict()
    return {"name": entry}
