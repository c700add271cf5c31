"""Builds a SalesFile from a table whose layout is resolved."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from posbasket.core.arrays import concatenate_ranges
from posbasket.core.i18n import _
from posbasket.core.money import MISSING
from posbasket.core.periods import NO_TIME
from posbasket.core.progress import Progress
from posbasket.core.questions import Questionnaire
from posbasket.core.receipts import Item, Lines, LineState, SalesFile
from posbasket.tills.assembly.currency import read_currency
from posbasket.tills.assembly.grouping import group_lines
from posbasket.tills.assembly.identifiers import find_truncated_id, normalize_ids
from posbasket.tills.assembly.item_names import split_code_from_name
from posbasket.tills.assembly.line_amounts import (
    LineAmounts,
    note_missing_amounts,
    parse_numeric_columns,
    reject_unknown_quantities,
)
from posbasket.tills.assembly.pricing import price_rows
from posbasket.tills.assembly.receipt_keys import ReceiptKeys, has_per_line_numbers, read_receipt_keys
from posbasket.tills.assembly.repeated_sales import describe_repeated_sales
from posbasket.tills.assembly.row_filter import (
    find_receipt_summary_rows,
    find_rows_to_skip,
    read_file_totals,
    read_summary_totals,
    reject_truncated_file,
)
from posbasket.tills.assembly.sales_table import SalesTable, load_sales_table
from posbasket.tills.columns import EncodedColumn, Indices, Int32Array, factorize_rows, make_empty_column
from posbasket.tills.detection.layouts import TableLayout, TableShape
from posbasket.tills.errors import format_name_list, make_no_sales_error
from posbasket.tills.parsing.date_order import DateOrderHints
from posbasket.tills.parsing.datetimes import parse_dates
from posbasket.tills.parsing.item_cells import ItemLists, parse_item_lists, reject_invalid_quantities
from posbasket.tills.parsing.numbers import Amounts


def assemble_sales(
    layout: TableLayout,
    hints: DateOrderHints,
    names_by_code: Mapping[str, str],
    questionnaire: Questionnaire,
    progress: Progress,
) -> SalesFile:
    """Read the sheet of `layout`, skip the rows that are not sales, and group the others into receipts.

    `names_by_code` is the inventory, which names the items that have only a code. Raises NotSalesError if no row is a
    sale, AmbiguousDateOrderError if the date order cannot be resolved, and PosbasketError for an invalid cell or row.
    """
    export_format = layout.export_format
    table = load_sales_table(layout, progress)
    rows_read = len(table)
    item_lists = None if layout.shape is TableShape.ROW_PER_LINE else parse_item_lists(layout, table, progress)
    dates = parse_dates(table["date"])
    has_product = item_lists.entry_counts > 0 if item_lists else table["product"].filled | table["code"].filled
    skip_masks = find_rows_to_skip(table, has_product, dates.is_date[table["date"].codes])
    skipped_rows = {reason: table.row_numbers[mask].tolist() for reason, mask in skip_masks.items()}
    is_sale = ~np.logical_or.reduce([np.zeros(rows_read, np.bool_), *skip_masks.values()])
    if layout.shape is not TableShape.ITEM_PER_CELL:
        reject_truncated_file(table, layout.header, is_sale)
    if not is_sale.any():
        raise make_no_sales_error(table.file_name)
    file_totals = read_file_totals(table, is_sale)
    if skip_masks:
        table, item_lists = table.take(is_sale), item_lists and item_lists.take(is_sale)

    progress.report(_("Sorting {file} into receipts").format(file=table.file_name))
    notes: list[str] = []
    keys = read_receipt_keys(table, dates, hints, export_format.unique_numbers, notes)
    assigned_columns = dict(layout.assigned_columns)
    is_inferred_line_table = not item_lists and not export_format.till
    if is_inferred_line_table and "receipt" not in assigned_columns and has_per_line_numbers(keys):
        keys, assigned_columns["receipt"] = replace(keys, number=None), ""
    numbers = parse_numeric_columns(table, layout.header.sheet.separator, notes)
    if is_inferred_line_table and (is_summary := find_receipt_summary_rows(table, keys, numbers)).any():
        skipped_rows[_("A receipt's heading or total")] = table.row_numbers[is_summary].tolist()
        numbers.setdefault("receipt_subtotal", read_summary_totals(table, keys, numbers, is_summary))
        table, keys = table.take(~is_summary), keys.take(~is_summary)
        numbers = {role: values[~is_summary] for role, values in numbers.items() if values.max() != MISSING}
    reject_unknown_quantities(table)
    progress.raise_if_cancelled()

    currency = read_currency(table) or export_format.currency
    items, item_indices = ([], None) if item_lists else _read_items(table, names_by_code)
    priced = price_rows(
        table, export_format, currency, keys, numbers, item_indices, file_totals, assigned_columns, questionnaire, notes
    )
    amounts = priced.amounts
    if item_indices is not None and (is_bundle := priced.is_bundle).any():
        skipped_rows[_("A bundle, counted by its parts")] = table.row_numbers[is_bundle].tolist()
        table, keys, amounts = table.take(~is_bundle), keys.take(~is_bundle), amounts.take(~is_bundle)
        items, item_indices = _read_items(table, names_by_code)

    row_indices: Indices | None = None  # the table row of each line; None if lines and rows correspond one to one
    if item_lists:
        items, lines, row_indices = _build_lines_from_lists(table, item_lists, amounts, names_by_code)
    else:
        assert item_indices is not None
        lines = amounts.to_lines(item_indices, table["modifiers"].codes - 1 if "modifiers" in table else None)
        if priced.receipt_totals is None:
            note_missing_amounts(table, amounts, notes)
        else:
            lines, row_indices = _append_total_lines(lines, keys, priced.receipt_totals)
    progress.raise_if_cancelled()

    is_refund = table.flags["refund"]
    if row_indices is not None:
        keys, is_refund = keys.take(row_indices), is_refund[row_indices]
    receipts, line_order, delays = group_lines(
        keys, lines.state, is_refund, row_indices, bool(item_lists), questionnaire
    )
    lines = replace(_take_lines(lines, line_order), delay=delays)
    if keys.number is None and not item_lists:
        notes.append(_("The file has no receipt numbers, so the lines of one date and time were taken as one receipt."))
    if names_by_code:
        notes += describe_unknown_codes([item.code for item in items if not item.name])
    if receipts.is_refund.all():
        notes.append(_("The file holds only refunds. If they are sales, undo this import and remove the minus signs."))
    if "customer" in table:
        receipts = replace(receipts, number=None)  # a customer number is personal data, and is never stored
        notes.append(_("The file has no receipt numbers, so what one customer bought on one day is one receipt."))
    notes += describe_repeated_sales(receipts, lines)
    outlet_codes, outlet_indices = np.unique(receipts.outlet, return_inverse=True)
    return SalesFile(
        name=table.file_name,
        till=export_format.till,
        layout=layout.digest,
        receipts=replace(receipts, outlet=outlet_indices.astype(np.int32)),
        lines=lines,
        items=items,
        outlets=[keys.outlet.values[code] for code in outlet_codes],
        modifiers=table["modifiers"].values[1:],
        has_unique_numbers=keys.has_unique_numbers and keys.number is not None,
        has_line_amounts=row_indices is None or lines.amount is None,
        tax_in_price=priced.tax_in_price,
        currency=currency,
        date_order=keys.date_order,
        assigned_columns=assigned_columns,
        rows_read=rows_read,
        skipped_rows=skipped_rows,
        notes=notes,
        questionnaire=questionnaire,
    )


def describe_unknown_codes(codes: list[str]) -> list[str]:
    """Return one note that lists `codes` as missing from the inventory, or no note if there are none."""
    note = _("Not in the inventory, and kept under their numbers: {codes}.")
    return [note.format(codes=format_name_list(codes))] if codes else []


def _read_items(table: SalesTable, names_by_code: Mapping[str, str]) -> tuple[list[Item], Int32Array]:
    """Return `_intern_items` for a table with one row per line."""
    code = normalize_ids(table["code"])
    if truncated_id := find_truncated_id(code):
        is_unidentifiable = code.match_value(truncated_id) & ("product" not in table)
        table.reject_invalid_rows(is_unidentifiable, "code", _("was shortened by a spreadsheet"))
        code = code.map_values(lambda value: "" if "+" in value else value)
    product = table["product"]
    if not code.text:
        code, product = split_code_from_name(product) or (code, product)
    return _intern_items(product, table["variant"], code, table["category"], names_by_code)


def _append_total_lines(lines: Lines, keys: ReceiptKeys, receipt_totals: Amounts) -> tuple[Lines, Indices]:
    """Move the money of `lines` to one line without a product per receipt. Also returns each line's row index."""
    rows_with_total = np.flatnonzero(receipt_totals != MISSING)
    total_keys = [keys.compute_receipt_ids()[rows_with_total], keys.seconds_of_day[rows_with_total] - NO_TIME]
    row_indices = np.concatenate([np.arange(len(keys.day)), rows_with_total[factorize_rows(total_keys)[1]]])
    return _split_item_and_total_lines(lines, len(keys.day), row_indices), row_indices


def _build_lines_from_lists(
    table: SalesTable, item_lists: ItemLists, amounts: LineAmounts, names_by_code: Mapping[str, str]
) -> tuple[list[Item], Lines, Indices]:
    """Return (items, lines, row index of each line) for a table with one row per receipt.

    Each listed item becomes a line. One line without a product is appended per row for its `amounts`, or, if the table
    has no money, per row without items.
    """
    entry_indices = concatenate_ranges(item_lists.starts, item_lists.entry_counts)
    row_indices = np.repeat(np.arange(len(table)), item_lists.entry_counts)
    reject_invalid_quantities(item_lists, table, row_indices, entry_indices)
    product, empty_column = item_lists.product.take(entry_indices), make_empty_column(len(entry_indices))
    # Purely numeric items are codes, which a product list may name later.
    are_codes = bool(names_by_code) or all(map(str.isdigit, product.values[1:]))
    name, code = (empty_column, product) if are_codes else (product, empty_column)
    items, item_indices = _intern_items(name, item_lists.variant.take(entry_indices), code, empty_column, names_by_code)
    total_rows = np.arange(len(table)) if amounts.amount is not None else np.flatnonzero(item_lists.entry_counts == 0)
    row_indices = np.concatenate([row_indices, total_rows])
    row_lines = amounts.to_lines(np.full(len(table), -1, np.int32))
    lines = _split_item_and_total_lines(row_lines, len(entry_indices), row_indices)
    item_lines = slice(len(entry_indices))
    quantity = item_lists.quantity[entry_indices]
    lines.item[item_lines] = item_indices
    lines.state[item_lines][(quantity < 0) & (lines.state[item_lines] == LineState.SOLD)] = LineState.RETURNED
    # A refund that was cancelled later has the state VOIDED, and only its negative quantity identifies it.
    is_returned = (lines.state[item_lines] == LineState.RETURNED) | (lines.quantity[item_lines] < 0)
    lines.quantity[item_lines] = np.where(is_returned, -np.abs(quantity), quantity)
    # A partial refund may list the whole order again, followed by the returned items with negative quantities.
    has_negative_entry = np.isin(row_indices[item_lines], row_indices[item_lines][quantity < 0])
    lines.state[item_lines][is_returned & has_negative_entry & (quantity > 0)] = LineState.VOIDED
    return items, lines, row_indices


def _split_item_and_total_lines(row_lines: Lines, item_line_count: int, row_indices: Indices) -> Lines:
    """Take `row_indices` from `row_lines`, clearing the money of the first `item_line_count` and the others' items."""
    lines = _take_lines(row_lines, row_indices)
    lines.item[item_line_count:] = -1
    for money in (lines.amount, lines.tax, lines.cost):
        if money is not None:
            money[:item_line_count] = MISSING
    return lines


def _take_lines(lines: Lines, indices: Indices) -> Lines:
    return replace(lines, **{name: array[indices] for name, array in vars(lines).items() if array is not None})


def _intern_items(
    name: EncodedColumn,
    variant: EncodedColumn,
    code: EncodedColumn,
    category: EncodedColumn,
    names_by_code: Mapping[str, str],
) -> tuple[list[Item], Int32Array]:
    """Return the distinct items, and each row's index into them, or -1 for a row with neither name nor code."""
    columns = (name, variant, code, category)
    row_ids, first_rows = factorize_rows([column.codes for column in columns if column.text] or [name.codes])
    is_item = (name.filled | code.filled)[first_rows]
    rows = zip(*(column.take(first_rows[is_item]).to_list() for column in columns), strict=True)
    items = [
        Item(name or names_by_code.get(code, ""), variant, code, category) for name, variant, code, category in rows
    ]
    return items, np.where(is_item, np.cumsum(is_item) - 1, -1).astype(np.int32)[row_ids]
