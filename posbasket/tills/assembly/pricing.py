"""Turns a table's money columns into each row's net amount, by resolving their roles and reconciling the totals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from posbasket.core.i18n import _
from posbasket.core.questions import Questionnaire
from posbasket.core.receipts import LineState
from posbasket.tills.assembly.grouping import group_lines
from posbasket.tills.assembly.line_amounts import LineAmounts, compute_line_amounts
from posbasket.tills.assembly.receipt_keys import ReceiptKeys
from posbasket.tills.assembly.reconciliation import reconcile_amounts
from posbasket.tills.assembly.sales_table import SalesTable
from posbasket.tills.assembly.stated_totals import StatedTotals, replace_missing
from posbasket.tills.assembly.tax_mode import TaxEvidence
from posbasket.tills.columns import Indices, Int32Array, Mask, factorize_rows
from posbasket.tills.declarations import AMOUNT_ROLES, ExportFormat
from posbasket.tills.detection.amount_roles import (
    AmountRoleResolver,
    Numbers,
    resolve_cost_role,
    resolve_receipt_row_roles,
)
from posbasket.tills.parsing.numbers import Amounts


@dataclass(frozen=True)
class PricedRows:
    amounts: LineAmounts
    is_bundle: Mask  # the row repeats the money of its parts, and must be dropped
    tax_in_price: bool
    receipt_totals: Amounts | None = None  # set if the table has no line amounts; `amounts` then holds these totals


def price_rows(
    table: SalesTable,
    export_format: ExportFormat,
    currency: str,
    keys: ReceiptKeys,
    numbers: Numbers,
    item_indices: Int32Array | None,
    file_totals: Sequence[int],
    assigned_columns: dict[str, str],
    questionnaire: Questionnaire,
    notes: list[str],
) -> PricedRows:
    """Return the money of each row. `item_indices` is None for a table with one row per receipt.

    Updates `numbers`, `assigned_columns` and `notes` in place. Raises UnansweredQuestionError for an ambiguous reading.
    """
    has_row_per_receipt, is_cancelled = item_indices is None, _find_cancelled_rows(table, keys)
    if item_indices is None:
        item_indices = np.full(len(table), -1, np.int32)
        resolve_receipt_row_roles(numbers)

    @cache
    def identify_receipts() -> tuple[Indices, Mask]:
        """Return each row's receipt, split where the stated total changes, and whether the row is not voided."""
        states = compute_line_amounts(table, numbers, is_cancelled).state
        receipt_ids = np.arange(len(table))
        if not has_row_per_receipt:
            receipts, row_order, _delays = group_lines(keys, states, table.flags["refund"], None, False, questionnaire)
            receipt_ids[row_order] = np.repeat(np.arange(len(receipts)), np.diff(receipts.offsets))
            if (totals := _find_receipt_totals(numbers)) is not None and (totals := replace_missing(totals)).all():
                receipt_ids = factorize_rows([receipt_ids, np.unique(totals, return_inverse=True)[1]])[0].astype(
                    np.intp
                )
        return receipt_ids, states != LineState.VOIDED

    header = ""
    if export_format.till:
        evidence = TaxEvidence("" if export_format.tax_mode == "either" else export_format.tax_mode)
    else:
        key_arrays = [keys.day, keys.seconds_of_day] if keys.number is None else [keys.day, keys.number.codes]
        continues_receipt = np.logical_and.reduce([array == np.roll(array, 1) for array in key_arrays])
        continues_receipt[0] = False
        resolver = AmountRoleResolver(
            table, numbers, item_indices + 1, continues_receipt, identify_receipts, file_totals, assigned_columns, notes
        )
        evidence = resolver.resolve_roles(questionnaire.answers.get("tax", ""), has_row_per_receipt)
        header = "" if evidence.declared_mode else resolver.get_base_header()
    evidence = replace(evidence, allows_sales_tax=currency in ("", "USD", "CAD"))
    resolve_cost_role(table, numbers, item_indices + 1)
    if numbers.keys().isdisjoint(AMOUNT_ROLES) and (receipt_totals := _find_receipt_totals(numbers)) is not None:
        amounts = compute_line_amounts(table, numbers | {"total": receipt_totals}, is_cancelled)
        return PricedRows(replace(amounts, tax=None, cost=None), np.zeros(len(table), np.bool_), False, receipt_totals)

    amounts, stated = compute_line_amounts(table, numbers, is_cancelled), None
    if amounts.amount is not None and any(role.startswith("receipt_") for role in numbers):
        stated = StatedTotals.from_columns(numbers, *identify_receipts(), amounts.amount)
    amounts, is_bundle, is_included = reconcile_amounts(
        amounts, numbers, stated, evidence, keys, item_indices, questionnaire
    )
    if header and is_included:
        notes.append(_("“{header}” includes the tax, which was taken off for the net sales.").format(header=header))
    elif header and amounts.tax is not None and not evidence.implied_mode and replace_missing(amounts.tax).any():
        notes.append(_("“{header}” was taken to be without tax.").format(header=header))
    has_gross_column = "with_tax" in numbers and amounts.tax is not None
    return PricedRows(amounts, is_bundle, export_format.tax_in_price or is_included or has_gross_column)


def _find_receipt_totals(numbers: Numbers) -> Amounts | None:
    prefixes = ("receipt_total", "receipt_subtotal")
    return next((values for prefix in prefixes for role, values in numbers.items() if role.startswith(prefix)), None)


def _find_cancelled_rows(table: SalesTable, keys: ReceiptKeys) -> Mask:
    """Return the mask of all rows of each receipt that has at least one row flagged "cancelled"."""
    is_flagged = table.flags["cancelled"]
    if keys.number is None or not is_flagged.any():
        return is_flagged
    receipt_ids = keys.number.codes if keys.has_unique_numbers else keys.compute_receipt_ids()
    return np.isin(receipt_ids, receipt_ids[is_flagged])
