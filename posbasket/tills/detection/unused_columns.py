"""Accounts for the columns of an undeclared till that have no role: each is used, explained or asked about."""

from dataclasses import replace

import numpy as np

from posbasket.core.i18n import _
from posbasket.core.questions import Question, Questionnaire
from posbasket.tills.declarations import AMOUNT_ROLES, MONEY_ROLES
from posbasket.tills.detection.column_profile import ColumnProfile
from posbasket.tills.detection.header_terms import is_term, make_header_key
from posbasket.tills.detection.layouts import TableLayout, TableShape
from posbasket.tills.detection.role_checks import TOLERANCE, TableProfile
from posbasket.tills.detection.role_scores import UNSPECIFIC_ROLES
from posbasket.tills.detection.status_columns import infer_row_predicates

_MAX_OPERAND_COUNT = 20


def account_for_unused_columns(layout: TableLayout, questionnaire: Questionnaire) -> TableLayout:
    """Return `layout` with the row predicates and money roles of its unused columns.

    Raises UnansweredQuestionError, as the predicates may when they meet an unknown status.
    """
    if not layout.profiles:
        return layout
    table = TableProfile(layout.profiles, {role: layout.profiles[index] for role, index in layout.columns.items()})
    item_indices = set(layout.item_columns)
    unused = [column for column in table.get_unused_columns() if column.index not in item_indices]
    predicates = infer_row_predicates(table, unused, questionnaire)
    if layout.shape is TableShape.ROW_PER_LINE and table.get_columns(*AMOUNT_ROLES):
        amounts = [column for column in unused if column.named_role in UNSPECIFIC_ROLES and column.is_numeric]
        # Deductions come first, because they can explain the larger amounts.
        for column in sorted(amounts, key=lambda column: np.abs(column.numbers).sum()):
            if (role := _resolve_amount_role(table, column, questionnaire)) != "other":
                table.roles[role] = column
    roles = {role: column.index for role, column in table.roles.items()}
    return replace(layout, columns=roles, row_predicates=predicates)


def _resolve_amount_role(table: TableProfile, column: ColumnProfile, questionnaire: Questionnaire) -> str:
    """Return the role of the numeric `column`, or "other"."""
    topic = f"column-{make_header_key(column.name)}"
    if topic not in questionnaire.answers:
        has_cents = any(other.has_decimal_amounts for other in table.get_columns(*AMOUNT_ROLES))
        is_money = column.has_decimal_amounts or (column.is_money and not has_cents)
        is_unrelated = column.mentions("unrelated", "number", "percent", "quantity", "kind") or is_term(
            "tender", column.name
        )
        is_unrelated = is_unrelated or column.is_date or column.is_time
        if not is_money or is_unrelated or column.distinct_count < 2 or _is_derived(table, column):
            return "other"
        if role := _match_receipt_sums(table, column):
            return role
    labels = {
        "price": _("The price of one"),
        "discount": _("A discount"),
        "tax": _("The tax"),
        "cost": _("Your cost"),
        "quantity": _("The quantity or weight"),
    }
    if _is_constant_per_receipt(table, column):
        labels = {
            "receipt_discount": _("A discount on the whole receipt"),
            "receipt_tax": _("The receipt's tax"),
            "receipt_fee": _("A charge on top, such as service"),
        }
    choices = {role: label for role, label in labels.items() if role not in table.roles}
    choices |= {"total": _("What the line came to"), "other": _("Something else")}
    row = int(np.flatnonzero(column.numbers)[0]) if column.numbers.any() else 0
    text = _("What is in the column “{header}”, which shows {value} for “{product}”?").format(
        header=column.name, value=column.cells[row], product=table.get_columns("product", "code")[0].cells[row]
    )
    return questionnaire.ask(Question(topic, text, choices, {"column": column.name}))


def _is_derived(table: TableProfile, column: ColumnProfile) -> bool:
    """Return whether `column` equals a known amount, that times the quantity, or the sum or difference of two."""
    known = [other for other in table.columns if other in table.roles.values() or other.named_role in MONEY_ROLES]
    operands = [np.abs(other.numbers) for other in known if other.is_numeric and other.is_money][:_MAX_OPERAND_COUNT]
    operands += [np.abs(other.numbers) for other in table.get_columns(*MONEY_ROLES) if not other.is_money]
    for quantity in table.get_columns("quantity"):
        units = np.where(quantity.numbers, np.abs(quantity.numbers), 1)
        operands += [scaled for operand in operands for scaled in (operand * units, operand / units)]
    rows = column.numbers != 0
    values, terms = np.abs(column.numbers[rows]), np.array([np.zeros(len(rows)), *operands])[:, rows]
    return any(
        (np.abs(np.abs(term + sign * terms) - values) < TOLERANCE).mean(axis=1).max() > 0.9
        for term in terms
        for sign in (1, -1)
    )


def _is_constant_per_receipt(table: TableProfile, column: ColumnProfile) -> bool:
    """Return whether each receipt repeats its non-zero value of `column` on all its lines, or has it on the first."""
    is_nonzero = column.numbers != 0
    repeats = column.equals_previous[table.match_receipt_rows(use_times=False) & (is_nonzero[1:] | is_nonzero[:-1])]
    return bool(len(repeats) and repeats.all())


def _match_receipt_sums(table: TableProfile, column: ColumnProfile) -> str:
    """Return "receipt_total" or "other" if `column` is about the sum of each receipt's lines, or else ""."""
    if not _is_constant_per_receipt(table, column):
        return ""
    starts = np.flatnonzero(np.r_[True, ~table.match_receipt_rows(use_times=False)])
    sums, totals = np.abs(np.add.reduceat(table.compute_line_amounts(), starts)), np.abs(column.numbers[starts])
    if not totals.any() or (totals >= 0.7 * sums)[totals > 0].mean() <= 0.7:
        return ""
    is_tendered = (totals > sums + TOLERANCE)[:-1].any() or (totals == 0).mean() > 0.2  # the sample may cut the last
    return "other" if is_tendered or "receipt_total" in table.roles else "receipt_total"
