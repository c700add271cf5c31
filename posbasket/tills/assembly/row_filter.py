"""Finds the rows that are not sales: empty rows, repeated headers, totals and notes."""

import re
from collections.abc import Iterable, Mapping
from functools import partial

import numpy as np

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.money import MISSING, to_units
from posbasket.tills.assembly.receipt_keys import ReceiptKeys
from posbasket.tills.assembly.sales_table import FIRST_COLUMN, SALE_AMOUNT_ROLES, SalesTable
from posbasket.tills.columns import Mask
from posbasket.tills.detection.header import TableHeader
from posbasket.tills.detection.header_terms import is_term, split_words
from posbasket.tills.parsing.numbers import Amounts, parse_number

_MAX_FOOTER_ROWS = 5


def find_rows_to_skip(table: SalesTable, has_product: Mask, has_date: Mask) -> dict[str, Mask]:
    """Return disjoint, non-empty masks of the rows that are not sales, keyed by the reason shown to the user.

    `has_product` marks the rows with a product name or code, and `has_date` those with a valid date.
    """
    has_number = table["receipt"].filled
    has_amount = _find_filled_rows(table, SALE_AMOUNT_ROLES)
    masks_by_reason = {
        _("Empty row"): ~(has_product | _find_filled_rows(table, table.columns)),
        _("The header again"): _find_repeated_headers(table),
        _("A training receipt"): table.flags["training"],
        _("Not an item sold"): table.flags["skip"],
        _("A total or a note"): _find_total_rows(table, has_product, has_date, has_number)
        | _find_note_rows(table, has_product, has_date, has_number),
        _("No product and no amount"): ~has_product & ~has_amount & ~(has_date & has_number),
    }
    is_skipped = np.zeros(len(table), np.bool_)
    disjoint_masks = {}
    for reason, mask in masks_by_reason.items():
        if (mask := mask & ~is_skipped).any():
            disjoint_masks[reason] = mask
            is_skipped |= mask
    return disjoint_masks


def find_receipt_summary_rows(table: SalesTable, keys: ReceiptKeys, numbers: Mapping[str, Amounts]) -> Mask:
    """Return the mask of the rows that repeat a receipt's total or payment, whose money would count twice.

    Printed reports put such a row above or below each receipt's lines. The candidates are accepted only if nearly
    every receipt has one, or if each equals the sum of its receipt's lines.
    """
    is_summary = ~(table["product"].filled | table["code"].filled) | table["product"].match_rows(_is_total_label)
    if "quantity" in table:
        is_summary |= table["product"].match_rows(partial(is_term, "tender"), ~table["quantity"].filled)
    if not is_summary.any():
        return is_summary
    receipt_ids = keys.compute_receipt_ids()
    is_summary &= np.isin(receipt_ids, receipt_ids[~is_summary])
    role = next((role for role in SALE_AMOUNT_ROLES if role in numbers), "")
    money = np.where(numbers[role] == MISSING, 0, numbers[role]) if role else np.zeros(len(is_summary), np.int64)
    if not is_summary.any() or (money[is_summary].any() and not money[~is_summary].any()):
        return np.zeros_like(is_summary)  # the candidates contain the table's only amounts
    line_sums = np.bincount(receipt_ids, np.where(is_summary, 0, money))[receipt_ids]
    has_several_lines = np.bincount(receipt_ids)[receipt_ids[is_summary]] > 2
    matches_sum = np.isclose(line_sums[is_summary], money[is_summary], rtol=1e-9) & has_several_lines
    summarized_count = len(np.unique(receipt_ids[is_summary]))
    is_systematic = summarized_count > 0.9 * (receipt_ids.max() + 1) and (summarized_count > 2 or matches_sum.any())
    return is_summary if is_systematic or matches_sum.all() else np.zeros_like(is_summary)


def read_summary_totals(
    table: SalesTable, keys: ReceiptKeys, numbers: Mapping[str, Amounts], is_summary: Mask
) -> Amounts:
    """Return, for each row, the amount of its receipt's last total row or only summary row, or MISSING."""
    receipt_ids = keys.compute_receipt_ids()
    totals: Amounts = np.full(receipt_ids.max() + 1, MISSING)
    if role := next((role for role in SALE_AMOUNT_ROLES if role in numbers), ""):
        is_only_summary = (np.bincount(receipt_ids, is_summary) == 1)[receipt_ids] & ~table["product"].filled
        rows = is_summary & (is_only_summary | table["product"].match_rows(_is_total_label))
        totals[receipt_ids[rows]] = np.where(numbers[role][rows] == 0, MISSING, numbers[role][rows])
    return totals[receipt_ids]


def read_file_totals(table: SalesTable, is_sale: Mask) -> list[int]:
    """Return the amounts in the footer rows, which follow the last sale."""
    rows = range(len(table) - int(is_sale[::-1].argmax()), len(table))[:_MAX_FOOTER_ROWS]
    numbers = (parse_number(table[role][row]) for role in SALE_AMOUNT_ROLES if role in table for row in rows)
    return [to_units(number) for number in numbers if number and number.adjusted() < 15]


def reject_truncated_file(table: SalesTable, header: TableHeader, is_sale: Mask) -> None:
    """Raise PosbasketError if the last row has no line terminator and lacks cells or a closing quote.

    A footer note may also end like that, so the row must be marked in `is_sale` or begin like the row above it.
    """
    data = header.sheet.data
    if not len(table) or data.endswith((b"\n", b"\r")):
        return
    previous_pattern, last_pattern = (
        re.sub(r"\d", "0", table[FIRST_COLUMN][row]) for row in (max(len(table) - 2, 0), -1)
    )
    lacks_cells = table.cell_counts[-1] < table.cell_counts[:-1][is_sale[:-1]].min(initial=len(header.column_names))
    tail = data[-1000:]
    has_open_quote = re.search(rb'[,;\t|]"[^"\n]*$', tail) and tail.rpartition(b"\n")[2].count(b'"') % 2
    if (lacks_cells or has_open_quote) and (is_sale[-1] or previous_pattern.startswith(last_pattern or "\n")):
        message = _("{file} ends in the middle of row {row}, so it is incomplete. Export or copy it again.")
        raise PosbasketError(message.format(file=table.file_name, row=table.row_numbers[-1]))


def _find_filled_rows(table: SalesTable, roles: Iterable[str]) -> Mask:
    """Return the mask of the rows that have a value for any of `roles`."""
    is_filled = np.zeros(len(table), np.bool_)
    for role in roles:
        if role in table:
            is_filled |= table[role].filled
    return is_filled


def _find_repeated_headers(table: SalesTable) -> Mask:
    is_header = table[FIRST_COLUMN].match_value(table.headers[FIRST_COLUMN]) & table[FIRST_COLUMN].filled
    if is_header.any():
        for role, column_name in table.headers.items():
            is_header &= table[role].match_value(column_name) | ~table[role].filled
    return is_header


def _find_total_rows(table: SalesTable, has_product: Mask, has_date: Mask, has_number: Mask) -> Mask:
    """Return the mask of the rows labelled as totals.

    A product may be named "Total", so a row with both a date and a receipt number counts only if the label is in its
    receipt cell.
    """
    is_candidate = ~has_product | (~has_date & ("date" in table)) | (~has_number & ("receipt" in table))
    is_candidate[-_MAX_FOOTER_ROWS:] = True
    is_total = table["receipt"].match_rows(_starts_with_total_label, is_candidate)
    continues_receipt = table["receipt"].codes == np.roll(table["receipt"].codes, 1)
    is_candidate &= ~(has_number & (has_date if "date" in table else continues_receipt))
    is_product_first = table.headers[FIRST_COLUMN] in ("", table.headers.get("product"), table.headers.get("items"))
    is_total |= table["date"].match_rows(_starts_with_total_label, is_candidate & ~has_date)
    for role in ("time",) if is_product_first else ("time", FIRST_COLUMN):
        is_total |= table[role].match_rows(_starts_with_total_label, is_candidate)
    for role in ("product", "items", "code", FIRST_COLUMN):
        is_total |= table[role].match_rows(_is_total_label, is_candidate)
    return is_total


def _is_total_label(cell: str) -> bool:
    return len(cell) < 16 and is_term("total", cell)


def _starts_with_total_label(cell: str) -> bool:
    words = split_words(cell)
    return any(is_term("total", "".join(words[:word_count])) for word_count in (1, 2))


def _find_note_rows(table: SalesTable, has_product: Mask, has_date: Mask, has_number: Mask) -> Mask:
    """Return the mask of the rows that belong to no receipt: unlabelled sums, rows of units, and footer text."""
    number_codes = table["receipt"].codes
    continues_receipt = has_number & (number_codes == np.roll(number_codes, 1)) & ~table["date"].filled
    lacks_key = (~has_date & ~continues_receipt & ("date" in table)) | (~has_number & ("receipt" in table))
    is_note: Mask = lacks_key & ~has_product
    numeric_columns = [table[role] for role in (*SALE_AMOUNT_ROLES, "quantity") if role in table]
    if numeric_columns and ("date" in table or "receipt" in table) and (is_unkeyed := ~has_date & ~has_number).any():
        has_digit = [column.match_rows(re.compile(r"\d").search, is_unkeyed) for column in numeric_columns]
        is_note |= is_unkeyed & ~np.logical_or.reduce(has_digit)
    return is_note
