"""Computes each row's quantity, money and state from whichever numeric columns the table has."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from posbasket.core.i18n import _, ngettext
from posbasket.core.money import MISSING, MONEY_SCALE, QUANTITY_SCALE
from posbasket.core.receipts import Lines, LineState
from posbasket.tills.assembly.sales_table import SalesTable
from posbasket.tills.columns import Int32Array, Mask
from posbasket.tills.declarations import MONEY_ROLES
from posbasket.tills.detection.header_terms import split_words
from posbasket.tills.parsing.numbers import (
    MAX_SCALED_VALUE,
    UNPARSABLE,
    Amounts,
    detect_decimal_separator,
    find_ambiguous_number,
    is_null_marker,
    parse_numbers,
)


@dataclass(frozen=True)
class LineAmounts:
    """The numeric fields of `Lines`, with one entry per table row."""

    state: NDArray[np.int8]
    quantity: Amounts
    amount: Amounts | None
    tax: Amounts | None
    cost: Amounts | None

    def take(self, rows: Mask) -> LineAmounts:
        return replace(self, **{name: array[rows] for name, array in vars(self).items() if array is not None})

    def to_lines(self, item_indices: Int32Array, modifier_indices: Int32Array | None = None) -> Lines:
        return Lines(item_indices, self.state, self.quantity, self.amount, self.tax, self.cost, modifier_indices)


def parse_numeric_columns(table: SalesTable, field_separator: str, notes: list[str]) -> dict[str, Amounts]:
    """Return the scaled values of each non-empty money and quantity column, by role. "quantity" defaults to 1.

    `field_separator` is the file's delimiter, a hint for the decimal separator. An assumed decimal separator is
    appended to `notes`. Raises PosbasketError for a cell that is not a number.
    """
    roles = [role for role in (*MONEY_ROLES, "quantity") if role in table]
    further_roles = [role for role in table.columns if " " in role]
    numbers = {}
    for role in roles + further_roles:
        column, decimal_separator = table[role], "."
        if example := find_ambiguous_number(column):
            detected = detect_decimal_separator([column, *(table[other_role] for other_role in roles)])
            role_notes = notes if role in roles else []
            decimal_separator = detected or _assume_decimal_separator(table, role, example, field_separator, role_notes)
        values = parse_numbers(column, QUANTITY_SCALE if role == "quantity" else MONEY_SCALE, decimal_separator)
        if role in further_roles and (values == UNPARSABLE).any():
            continue
        table.reject_invalid_rows(values == UNPARSABLE, role, _("is not a number that a till would write"))
        if not {"cents", "pence"}.isdisjoint(split_words(table.headers[role])):
            values[values != MISSING] //= 100
        if values.max() != MISSING:
            numbers[role] = values
    numbers["quantity"] = _fill_missing(numbers.get("quantity"), np.full(len(table), QUANTITY_SCALE, np.int64))
    return numbers


def reject_unknown_quantities(table: SalesTable) -> None:
    """Raise PosbasketError for a sold item whose quantity is a word such as "n/a". A blank or a dash means 1."""
    if re.search("[Nn]", table["quantity"].text):  # every such word has an N
        is_sold = (table["product"].filled | table["code"].filled) & ~table.flags["void"] & ~table.flags["cancelled"]
        is_unknown = table["quantity"].match_rows(lambda cell: "n" in cell.lower() and is_null_marker(cell)) & is_sold
        table.reject_invalid_rows(is_unknown, "quantity", _("is not a number"))


def compute_line_amounts(table: SalesTable, numbers: Mapping[str, Amounts], is_cancelled: Mask) -> LineAmounts:
    """Derive each row's state, signed quantity, net amount, tax and cost.

    The roles in `numbers` must have the meanings that a declaration gives them. The net amount is the first available
    of total, with_tax - tax, gross - discount and price × quantity - discount, less any refunded amount.
    """
    quantity, tax = numbers["quantity"], numbers.get("tax")
    amount = numbers.get("total")
    if (with_tax := numbers.get("with_tax")) is not None:
        amount = _fill_missing(amount, subtract_amounts(with_tax, tax))
        tax = _fill_missing(tax, subtract_amounts(with_tax, amount))
    gross = numbers.get("gross")
    if "price" in numbers and (amount is None or amount.min() == MISSING):
        overflows = _find_overflowing_rows(numbers["price"], quantity)
        table.reject_invalid_rows(overflows, "quantity", _("is too large for its price"))
        gross = _fill_missing(gross, multiply_by_quantity(numbers["price"], quantity))
    if gross is not None:
        amount = _fill_missing(amount, subtract_amounts(gross, copy_sign(numbers.get("discount"), gross)))
    if amount is not None and "refunded" in numbers:
        amount = subtract_amounts(amount, copy_sign(numbers["refunded"], np.ones_like(amount)))
    cost = numbers.get("line_cost")
    if (unit_cost := numbers.get("unit_cost")) is not None:
        cost = multiply_by_quantity(np.where(_find_overflowing_rows(unit_cost, quantity), MISSING, unit_cost), quantity)
    if cost is not None and not ((cost != 0) & (cost != MISSING)).any():
        cost = None  # the shop has entered no costs
    return _apply_line_states(table, is_cancelled, quantity, amount, tax, cost)


def compute_listed_amounts(numbers: Mapping[str, Amounts]) -> Amounts | None:
    """Return each row's amount before its discount, or None if the table does not give it."""
    if "gross" in numbers or "price" not in numbers:
        return numbers.get("gross")
    return multiply_by_quantity(numbers["price"], numbers["quantity"])


def note_missing_amounts(table: SalesTable, amounts: LineAmounts, notes: list[str]) -> None:
    """Append a note to `notes` if the table has amounts but some rows lack one."""
    if amounts.amount is not None and len(row_numbers := table.row_numbers[amounts.amount == MISSING]):
        note = ngettext(
            "{count} row has no amount (row {row}), so the takings leave it out.",
            "{count} rows have no amount (the first is row {row}), so the takings leave them out.",
            len(row_numbers),
        )
        notes.append(note.format(count=len(row_numbers), row=row_numbers[0]))


def multiply_by_quantity(unit_price: Amounts, quantity: Amounts) -> Amounts:
    """Return the fixed-point product, at the scale of `unit_price`. A MISSING price gives MISSING."""
    total = unit_price * quantity
    total += (QUANTITY_SCALE // 2) - (total < 0)  # round half away from zero
    total //= QUANTITY_SCALE
    total[unit_price == MISSING] = MISSING
    return total


def _find_overflowing_rows(unit_price: Amounts, quantity: Amounts) -> Mask:
    overflows: Mask = np.abs(unit_price * quantity.astype(np.float64)) > MAX_SCALED_VALUE * QUANTITY_SCALE
    overflows &= unit_price != MISSING
    return overflows


def _fill_missing(values: Amounts | None, fallback: Amounts) -> Amounts:
    if values is None:
        return fallback
    return values if values.min() != MISSING else np.where(values == MISSING, fallback, values)


def subtract_amounts(values: Amounts, deduction: Amounts | None) -> Amounts:
    """Return `values - deduction`, leaving `values` unchanged where either is MISSING."""
    if deduction is None:
        return values
    return np.where((values == MISSING) | (deduction == MISSING), values, values - deduction)


def copy_sign(deduction: Amounts | None, amount: Amounts) -> Amounts | None:
    """Give `deduction` the sign of `amount`, because tills disagree on the sign of a discount. MISSING becomes 0."""
    return None if deduction is None else np.where(deduction == MISSING, 0, np.abs(deduction) * np.sign(amount))


def _is_negative(values: Amounts | None) -> Mask | bool:
    return values is not None and (values < 0) & (values != MISSING)


def _apply_line_states(
    table: SalesTable,
    is_cancelled: Mask,
    quantity: Amounts,
    amount: Amounts | None,
    tax: Amounts | None,
    cost: Amounts | None,
) -> LineAmounts:
    """Classify each row as sold, returned or voided, and make the quantity and money of returns negative."""
    is_refund, is_void = table.flags["refund"], table.flags["void"]
    is_returned = is_refund | (quantity < 0)
    is_negative = is_returned | _is_negative(amount)
    if not (is_void & ~is_negative).any():
        is_void = is_void & is_refund  # this till voids a line by adding its negation, so both lines must count

    def negate_unsigned_returns(values: Amounts | None) -> Amounts | None:
        """Negate the returned rows if none is negative: some tills write a refund's money without a sign."""
        if values is None or not is_returned.any() or (_is_negative(values) & is_returned).any():
            return values
        return np.where(is_returned & (values != MISSING), -values, values)

    is_zero = (quantity == 0) & (amount is None or (amount == 0) | (amount == MISSING))
    states = np.zeros(len(table), np.int8)
    states[is_negative] = LineState.RETURNED
    states[is_void | is_cancelled | is_zero] = LineState.VOIDED
    quantity = np.where(is_negative, -np.abs(quantity), quantity)
    return LineAmounts(states, quantity, *map(negate_unsigned_returns, (amount, tax, cost)))


def _assume_decimal_separator(
    table: SalesTable, role: str, example: str, field_separator: str, notes: list[str]
) -> str:
    """Choose the decimal separator heuristically when no number in the file shows it, and record that in `notes`.

    `example` is an ambiguous value of the `role` column, such as 1.250.
    """
    separator, values = example[-4], table[role].values[1:]
    if role == "quantity":
        # 1.000 on every row means 1. Among integers in a comma-separated file, 1,200 means 1200.
        is_thousands = separator == "," and field_separator != ";" and not all(separator in value for value in values)
    else:
        # Real prices with three decimals do not all end in 00, and do not appear next to prices without decimals.
        are_round = all(value.rstrip(" ,-").endswith("00") for value in values if separator in value)
        has_integers = any(separator not in value and value.strip("0") for value in values)
        is_thousands = (
            (separator == ",") == (field_separator != ";")
            or (has_integers and separator + "000" in table[role].text)
            or (are_round and "Rp" in table[role].text)
        )
    if not (role == "quantity" and all(value.endswith(separator + "000") for value in values)):
        parsed = (
            example.replace(separator, "") if is_thousands else example.replace(separator, ".").rstrip("0").rstrip(".")
        )
        note = _("In the column “{header}”, {example} was read as {reading}. Check the takings against the till.")
        notes.append(note.format(header=table.headers[role], example=example, reading=parsed))
    return ".,".replace(separator, "") if is_thousands else separator
