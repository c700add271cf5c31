"""Loads the body of a sales table as text columns keyed by role."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.progress import Progress
from posbasket.tills.assembly.item_names import decode_entities
from posbasket.tills.columns import (
    EncodedColumn,
    Indices,
    Int32Array,
    Mask,
    find_last_true_indices,
    join_columns,
    make_empty_column,
)
from posbasket.tills.declarations import AMOUNT_ROLES, MONEY_ROLES, ROW_FLAGS
from posbasket.tills.detection.header_terms import get_role, mentions_concept
from posbasket.tills.detection.layouts import RowPredicate, TableLayout, TableShape
from posbasket.tills.errors import make_cell_error

FIRST_COLUMN = "first_column"  # a pseudo-role that every table has, because labels such as "Total" appear there
SALE_AMOUNT_ROLES = (*AMOUNT_ROLES, "receipt_total")

_FURTHER_MONEY_ROLES = ("total", "with_tax", "gross", "receipt_total", "receipt_subtotal", "discount", "tax")


@dataclass(frozen=True)
class SalesTable:
    """The unparsed rows below a header. `role in table` and `table[role]` access the columns."""

    file_name: str
    columns: Mapping[str, EncodedColumn]  # by role
    headers: Mapping[str, str]  # role: column name
    flags: Mapping[str, Mask]  # a row mask for each of ROW_FLAGS
    row_numbers: Int32Array  # 1-based, as a spreadsheet displays them
    cell_counts: Int32Array  # per row

    def __len__(self) -> int:
        return len(self.row_numbers)

    def __contains__(self, role: str) -> bool:
        return role in self.columns

    def __getitem__(self, role: str) -> EncodedColumn:
        """Return the column for `role`, or a column of empty cells if the table has none."""
        return self.columns[role] if role in self.columns else make_empty_column(len(self))

    def take(self, rows: Mask) -> SalesTable:
        columns = {role: column.take(rows) for role, column in self.columns.items()}
        flags = {flag: mask[rows] for flag, mask in self.flags.items()}
        return SalesTable(self.file_name, columns, self.headers, flags, self.row_numbers[rows], self.cell_counts[rows])

    def reject_invalid_rows(self, is_invalid: Mask, role: str, cause: str) -> None:
        """Raise PosbasketError for the `role` cell of the first invalid row, if any. `cause` reads "is not a date"."""
        if is_invalid.any():
            row = int(is_invalid.argmax())
            raise make_cell_error(
                self.file_name, int(self.row_numbers[row]), self.headers[role], self[role][row], cause
            )


def load_sales_table(layout: TableLayout, progress: Progress) -> SalesTable:
    """Read the columns that `layout` uses, evaluate its row predicates, and apply its `remove` patterns.

    Separate year, month and minute columns are merged into "date" and "time". Raises PosbasketError for a row with
    more cells than the header.
    """
    header, remove_patterns = layout.header, layout.export_format.remove
    first_row = header.row_index + 1
    index_by_role = {FIRST_COLUMN: 0, **layout.columns, **_find_further_money_columns(layout)}
    column_indices = {*index_by_role.values(), *(predicate.column_index for predicate in layout.row_predicates)}
    has_fixed_width = layout.shape is not TableShape.ITEM_PER_CELL
    column_names = header.column_names if layout.item_columns or has_fixed_width else [""]
    body = header.sheet.read_body(first_row, column_indices, len(column_names), progress, layout.columns.get("items"))
    if has_fixed_width:
        reject_overlong_rows(header.sheet.name, body.overlong_rows + first_row + 1)
    columns = {role: body.columns[index] for role, index in index_by_role.items()}
    flags = {flag: np.zeros(len(body.cell_counts), np.bool_) for flag in ROW_FLAGS}
    for predicate in layout.row_predicates:
        flags[predicate.flag] |= _find_flagged_rows(predicate, body.columns[predicate.column_index], columns)
    for role in columns.keys() & remove_patterns.keys():
        columns[role] = remove_pattern(columns[role], remove_patterns[role])
    for role in columns.keys() & {"product", "items", "variant", "category", "modifiers"}:
        columns[role] = decode_entities(columns[role], layout.export_format.html_entities)
    if columns.keys() >= {"year", "month", "date"}:
        columns["date"] = join_columns([columns.pop(role) for role in ("year", "month", "date")], "-")
    if columns.keys() >= {"time", "minute"}:
        minutes = columns.pop("minute").map_values(lambda cell: cell.zfill(2))
        columns["time"] = join_columns([columns["time"], minutes], ":")
    headers = {role: column_names[index] for role, index in index_by_role.items()}
    row_numbers = np.arange(first_row + 1, first_row + 1 + len(body.cell_counts), dtype=np.int32)
    table = SalesTable(header.sheet.name, columns, headers, flags, row_numbers, body.cell_counts)
    non_blank_rows = np.flatnonzero((body.cell_counts > 1) | columns[FIRST_COLUMN].filled)
    row_count = non_blank_rows[-1] + 1 if len(non_blank_rows) else 0  # trailing blank lines are not rows
    return table if row_count == len(table) else table.take(np.arange(len(table)) < row_count)


def remove_pattern(column: EncodedColumn, pattern: str) -> EncodedColumn:
    """Delete every match of the regex `pattern` from the values of `column`."""
    regex = re.compile(pattern, re.MULTILINE)
    return column.map_values(lambda value: regex.sub("", value).strip()) if regex.search(column.text) else column


def reject_overlong_rows(file_name: str, row_numbers: Indices) -> None:
    """Raise PosbasketError for the first of `row_numbers`, the 1-based rows with more cells than the header, if any."""
    if len(row_numbers):
        message = _(
            "{file}, row {row}, has more cells than the header has columns, so they may have slipped. "
            "Usually a name or a number holds the separator and lacks its quotes. Correct it, or export the file again."
        )
        raise PosbasketError(message.format(file=file_name, row=row_numbers[0]))


def _find_further_money_columns(layout: TableLayout) -> dict[str, int]:
    """Return {"ROLE INDEX": index} for an undeclared till's unused money columns, which the lines may add up to."""
    if layout.export_format.till or layout.item_columns or "" in map(layout.assigned_columns.get, MONEY_ROLES):
        return {}
    return {
        f"{role} {index}": index
        for index, name in enumerate(layout.header.column_names)
        if index not in layout.columns.values() and (role := _get_money_role(name))
    }


def _get_money_role(column_name: str) -> str:
    if mentions_concept(column_name, "tax") and mentions_concept(column_name, "percent"):
        return "tax"  # a rate shows whether the tax amounts are inside the prices
    role = get_role(column_name)
    return (
        role if role in _FURTHER_MONEY_ROLES else {"receipt_discount": "discount", "receipt_tax": "tax"}.get(role, "")
    )


def _find_flagged_rows(predicate: RowPredicate, column: EncodedColumn, columns: Mapping[str, EncodedColumn]) -> Mask:
    """Evaluate `predicate` on `column`. A status that is only on each receipt's first row applies to all its rows."""
    is_flagged = column.match_rows(predicate.matches)
    if not is_flagged.any() or "receipt" not in columns:
        return is_flagged
    starts_receipt = np.zeros(len(is_flagged), np.bool_)
    for key_column in (columns[role] for role in ("receipt", "date", "outlet") if role in columns):
        starts_receipt |= np.diff(key_column.codes[find_last_true_indices(key_column.filled)], prepend=-1) != 0
    if predicate.flag in ("cancelled", "training") or (
        starts_receipt.sum() > 2 and (column.filled == starts_receipt).all()
    ):
        return is_flagged | (is_flagged[find_last_true_indices(starts_receipt)] & ~column.filled)
    return is_flagged
