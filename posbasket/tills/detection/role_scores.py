"""Scores a column for a role, as the sum of the evidence of its name and that of its values.

A `_score_*` function returns the evidence of the values, which can outweigh or veto the name.
"""

import math
import re
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from posbasket.tills.declarations import AMOUNT_ROLES
from posbasket.tills.detection.column_profile import ColumnProfile, has_repeated_values, is_mostly
from posbasket.tills.detection.header_terms import find_concepts, get_role
from posbasket.tills.detection.role_checks import TableProfile, count_distinct_rows, determines, is_counter

ASSIGN_THRESHOLD = 1.5
PROMPT_THRESHOLD = 0.5  # a best score between the two thresholds makes the role tentative
UNSPECIFIC_ROLES = ("", "tally", "some_number")  # a name with one of these leaves the role to the values

_NAMED = 2.0  # the whole name means the role
_HINTED = 1.0  # one word of the name does
_PROVEN = 3.0
_SUFFICIENT = 1.6  # enough for an unknown name, but less than any named column
_PLAUSIBLE = 0.75  # enough with a hint, and otherwise a prompt
_DOUBTFUL = -1.0  # a prompt despite the name
_IMPOSSIBLE = -math.inf

_HINT_CONCEPTS = {
    "receipt": ("number",),
    "time": ("time",),
    "product": ("name",),
    "outlet": ("shop",),
    "till": ("till", "device"),
    **{role: (role,) for role in ("category", "quantity", "price", "total", "tax", "discount", "cost")},
}
_MAX_TILL_COUNT = 50


def score_column(table: TableProfile, role: str, column: ColumnProfile) -> float:
    """Return the score of `column` for `role`, given the other roles in `table`."""
    role = role.removeprefix("spare_")
    if column.named_role == role:
        # Of two columns with one meaning, the one with gaps is the receipt's, given on its first line only.
        rivals = [other for other in table.columns if other.named_role == role]
        name_score = _NAMED - column.name_rank / 10_000 - 0.2 * _has_more_gaps(table, column, rivals)
    elif column.named_role not in UNSPECIFIC_ROLES or not column.cells.text:
        return _IMPOSSIBLE
    elif column.mentions("unrelated", "status", "void", "refund"):
        name_score = 0 if role in ("receipt", "product") or (role == "date" and _is_sale_date(column)) else _IMPOSSIBLE
    else:
        name_score = _HINTED * _is_hinted(role, column)
    return name_score + SCORERS[role](table, column) if name_score > _IMPOSSIBLE else _IMPOSSIBLE


def _has_more_gaps(table: TableProfile, column: ColumnProfile, rivals: Sequence[ColumnProfile]) -> bool:
    """Compare the filled cells of the rows with a product name, which excludes rows of units and of totals."""
    if len(rivals) < 2:
        return False
    names = [other.cells.filled for other in table.columns if other.named_role == "product" and other.cells.text]
    rows = np.logical_or.reduce(names) if names else slice(None)
    return bool(column.cells.filled[rows].sum() < 0.9 * max(other.cells.filled[rows].sum() for other in rivals))


def _is_hinted(role: str, column: ColumnProfile) -> bool:
    return column.mentions(*_HINT_CONCEPTS.get(role, ()))


def _is_sale_date(column: ColumnProfile) -> bool:
    return not column.mentions("void", "refund")


def _score_unparsable(column: ColumnProfile, role: str) -> float:
    """Score values that do not parse as `role`. Under the role's name, digits may be in an unsupported notation."""
    has_digits = column.named_role == role and is_mostly(column.cells, re.compile(r"(?=.*\d).{3}").match)
    return _DOUBTFUL if has_digits else _IMPOSSIBLE


def _score_date(table: TableProfile, column: ColumnProfile) -> float:
    """Prefer a timestamp of the named date's day to that date alone, and the receipt's timestamp to the line's."""
    if not column.is_date:
        return _score_unparsable(column, "date")
    score = 0 if column.named_role == "date" else _SUFFICIENT - 0.05 * (1 - column.filled_fraction)
    reference = next((other for other in table.columns if other.named_role == "date" and other.is_date), column)
    receipt = table.roles.get("receipt")
    min_distinct_count = receipt.distinct_count / 2 if receipt else len(np.unique(column.days)) + 1
    if (
        "time" not in table.roles
        and column.has_precise_times
        and column.distinct_count >= min_distinct_count  # an export or closing time is shared by many receipts
        and (column.days == reference.days)[reference.cells.filled].mean() > 0.6
    ):
        score += _PLAUSIBLE + 0.5 * (receipt is not None and not table.varies_within_receipts(column))
    return score


def _score_time(table: TableProfile, column: ColumnProfile) -> float:
    date = table.roles.get("date")
    if date and date.has_precise_times and not (column.named_role == "time" and column.has_precise_times):
        return _IMPOSSIBLE
    if not column.is_time:
        return _score_unparsable(column, "time")
    if column.named_role == "time":
        return _PLAUSIBLE
    if not date or is_mostly(column.cells, re.compile("0?0:").match):  # a duration
        return _IMPOSSIBLE
    is_other_day = column.is_date and (column.days == date.days).mean() <= 0.6
    is_shared = column.is_date and column.distinct_count <= len(np.unique(column.days))
    return _IMPOSSIBLE if is_other_day or is_shared else _SUFFICIENT


def _score_receipt(table: TableProfile, column: ColumnProfile) -> float:
    if column.named_role == "receipt":
        if "e+" in column.cells.text.lower():  # truncated by a spreadsheet, which assembly reports
            return _PLAUSIBLE
        if not column.cells.text or column.has_decimal_amounts:
            return _IMPOSSIBLE
        if column.distinct_count * 50 > len(column.cells) > 0 and not _is_small_cycle(column):
            return _PROVEN * has_repeated_values(column.cells)  # the id that repeats is the receipt's, not the line's
        return _DOUBTFUL if _is_small_cycle(column) else -0.1
    if column.named_role == "some_number" and not table.get_columns("product", "code", "date"):
        return _PLAUSIBLE  # one row per receipt
    if column.has_decimal_amounts or column.is_date or column.is_time or not table.has_receipt_runs(column):
        return _IMPOSSIBLE
    # A table's or a customer's number also forms runs, but it recurs and does not count up.
    hint_score, receipt_count = _HINTED * _is_hinted("receipt", column), table.count_daily_values(column)
    recurs, is_daily = receipt_count < 0.9 * column.run_count, receipt_count <= table.count_daily_values()
    if not table.has_one_timestamp_per_run(column):  # then at best each line has its own time
        is_serial = is_counter(column) or (not recurs and (column.serial_numbers >= 100).all())
        return _PLAUSIBLE - hint_score if is_serial and not is_daily and column.distinct_count > 2 else _IMPOSSIBLE
    if recurs or column.mentions("item", "shop", "till", "device", "category"):
        return _PLAUSIBLE - hint_score
    if is_counter(column) and not is_daily:
        return (_PROVEN if table.has_precise_times() else _SUFFICIENT) - 0.9 * hint_score + column.filled_fraction / 10
    return _PLAUSIBLE - hint_score * (is_daily and not table.has_precise_times())


def _is_small_cycle(column: ColumnProfile) -> bool:
    """Return whether a few values keep recurring, as those of a course or a line number do."""
    return column.distinct_count < 3 < len(column.cells) / 10 and column.run_count > 3


def _score_product(table: TableProfile, column: ColumnProfile) -> float:
    """The product varies within a receipt. A person's name, which must not be stored, does not."""
    varies = table.varies_within_receipts(column)
    if column.named_role == "product":
        if not re.search(r"[^\W\d_]|[^\x00-\x7f]", column.cells.text):
            return _IMPOSSIBLE
        # With one row per receipt and no other column of a line, a bare "Name" may be the customer's.
        has_line_columns = table.get_columns("quantity", "price", "code", "category") or "receipt" not in table.roles
        is_doubtful = varies is False or (varies is None and column.mentions("name") and not has_line_columns)
        return _DOUBTFUL if is_doubtful and not column.mentions("item", "items") else _PLAUSIBLE
    if not column.has_names or column.is_date:
        return _IMPOSSIBLE
    variety, is_hinted = math.log(column.distinct_count) / 100, _is_hinted("product", column)
    if varies is None and is_hinted and (amount := table.get_first_column("price", "total")):
        varies = determines(column, amount, 0.7) and bool(amount.equals_previous.mean() <= 0.7)
    if code := table.roles.get("code"):  # the code suffices, so only a column that names the codes is used
        varies = varies and determines(code, column) is not False and column.distinct_count * 2 > code.distinct_count
    if varies and not column.mentions("category", "kind", "status"):
        if column.mentions("number") and not code and has_repeated_values(column.cells):  # such as "pizza_id"
            return ASSIGN_THRESHOLD - _HINTED * is_hinted + variety * (column.distinct_count > 6) - 0.001
        if not column.mentions("number") and (is_hinted or code or column.distinct_count > 6):
            return _SUFFICIENT + variety
    return _PLAUSIBLE - _HINTED * is_hinted + variety


def _score_category(table: TableProfile, column: ColumnProfile) -> float:
    if column.named_role == "category":
        return _PLAUSIBLE * column.has_names
    item = table.get_first_column("product", "code")
    if not item or not column.has_names or column.is_boolean or column.is_date:
        return _IMPOSSIBLE
    if _is_hinted("category", column):
        is_possible = determines(item, column, 0.7) is not False and not column.mentions("tax", "price", "discount")
        return _PLAUSIBLE if is_possible else _IMPOSSIBLE
    groups_products = 1 < column.distinct_count <= item.distinct_count / 2 <= len(item.cells) / 4
    is_unknown = find_concepts(column.name) <= {"item", "kind"}
    return _SUFFICIENT if is_unknown and groups_products and determines(item, column, 0.98) else _IMPOSSIBLE


def _score_source(role: str, table: TableProfile, column: ColumnProfile) -> float:
    """Score an outlet or a till. Either splits receipts, so a shelf, a kitchen station or a handheld must not pass."""
    changes = ~column.equals_previous[table.match_receipt_rows()] if table.has_precise_times() else np.empty(0)
    is_named = column.named_role == role
    if table.varies_within_receipts(column) and table.is_product_attribute(column):
        return _IMPOSSIBLE
    if is_named and get_role(column.name) != "device":
        return _IMPOSSIBLE if len(changes) >= 10 and changes.mean() > 0.3 else _PLAUSIBLE
    if (
        column.distinct_count > _MAX_TILL_COUNT
        or changes.sum() > 0.02 * len(changes)
        or (not is_named and column.filled_fraction < 0.9)
        or (column.has_decimal_amounts or column.is_date or column.is_time)
        or column.mentions("receipt", "price", "total", "tax", "discount", "kind", "flag", "quantity")
    ):
        return _IMPOSSIBLE
    name_score = _NAMED if is_named else _HINTED * _is_hinted(role, column)
    has_named_rival = any(other.named_role == role and other.distinct_count > 1 for other in table.columns)
    if not name_score and (has_named_rival or (role == "outlet" and "till" not in table.roles)):
        return _IMPOSSIBLE
    is_separate = table.has_separate_numbering(column)
    if is_separate is None:
        return _PLAUSIBLE if name_score and not column.mentions("sale") else _IMPOSSIBLE
    if table.is_line_number(column) and not (is_separate and table.has_precise_times()):
        return _IMPOSSIBLE
    may_be_staff = column.has_names and (column.serial_numbers < 0).any()
    if is_separate and table.has_precise_times() and (name_score or (len(changes) >= 3 and not may_be_staff)):
        return _PROVEN if len(changes) or not table.is_line_number(column) else _PLAUSIBLE - name_score
    is_explanation = len(changes) > 0 and table.explains_repeated_numbers(column)
    if is_named and is_explanation:
        return _PLAUSIBLE
    return _PLAUSIBLE - name_score if is_separate or name_score or is_explanation else _IMPOSSIBLE


def _score_quantity(table: TableProfile, column: ColumnProfile) -> float:
    if not column.is_numeric:
        return _score_unparsable(column, "quantity")
    if column.named_role == "quantity" and not column.mentions("items"):
        return _PLAUSIBLE
    if table.solved_roles.get("quantity") is column:
        return _PROVEN
    multiples = column.numbers > 1
    repeats = column.equals_previous[table.match_receipt_rows(use_times=False) & (multiples[1:] | multiples[:-1])]
    if (len(repeats) >= 3 and repeats.all()) or table.is_line_number(column):  # the receipt's item or guest count
        return _IMPOSSIBLE
    if column.named_role == "quantity":
        return 0
    is_plausible = column.is_count and multiples.any() and (column.is_mostly_one or not repeats.all())
    is_attribute = table.is_product_attribute(column, 0.999)
    return _PLAUSIBLE if (is_plausible and not is_attribute) or _is_hinted("quantity", column) else _IMPOSSIBLE


def _score_amount(role: str, table: TableProfile, column: ColumnProfile) -> float:
    if not column.is_numeric:
        return _score_unparsable(column, role)
    if column.named_role == role:
        item, quantity = table.get_first_column("product", "code"), table.roles.get("quantity")
        if role != "total" or not item or not quantity:
            return _PLAUSIBLE
        # Of two totals, one that depends on neither the quantity nor the line is a list price or the receipt's.
        is_list_price = count_distinct_rows(item, column) < count_distinct_rows(item, quantity)
        return _PLAUSIBLE - 0.3 * (is_list_price or table.varies_within_receipts(column) is False)
    if table.solved_roles.get(role) is column:
        return _PROVEN
    is_needed = not table.get_columns(*AMOUNT_ROLES) and not column.mentions("tax", "discount", "cost")
    is_possible = role == "price" or _is_hinted(role, column)
    return _PLAUSIBLE if is_needed and is_possible and column.is_money else _IMPOSSIBLE


def _score_deduction(role: str, max_fraction: float, table: TableProfile, column: ColumnProfile) -> float:
    """Score a tax, a discount or a cost. Under an inexact name, it must be at most `max_fraction` of the amount."""
    if column.named_role == role:
        rate_count = sum(other.named_role == "tax" and "%" in other.name for other in table.columns)
        is_partial = role == "tax" and rate_count > 1  # one column per rate
        return _PLAUSIBLE if (column.is_numeric or not column.cells.text) and not is_partial else _IMPOSSIBLE
    if not _is_hinted(role, column) or column.mentions("number", "kind", "flag", "percent") or not column.is_numeric:
        return _IMPOSSIBLE
    is_smaller = np.abs(column.numbers) <= max_fraction * np.abs(table.compute_line_amounts())
    return _PLAUSIBLE if is_smaller.mean() > 0.7 and not (column.is_boolean and column.numbers.any()) else _IMPOSSIBLE


def _score_named_only(role: str, table: TableProfile, column: ColumnProfile) -> float:
    return 0 if column.named_role == role else _IMPOSSIBLE


# In dependency order: each scorer reads the roles before its own.
SCORERS: dict[str, Callable[[TableProfile, ColumnProfile], float]] = {
    "date": _score_date,
    "time": _score_time,
    "receipt": _score_receipt,
    **{role: partial(_score_named_only, role) for role in ("code", "variant", "modifiers", "currency")},
    "product": _score_product,
    "category": _score_category,
    **{role: partial(_score_source, role) for role in ("outlet", "till")},
    "quantity": _score_quantity,
    **{role: partial(_score_amount, role) for role in (*AMOUNT_ROLES, "receipt_total")},
    "tax": partial(_score_deduction, "tax", 0.35),
    "discount": partial(_score_deduction, "discount", 0.6),
    "cost": partial(_score_deduction, "cost", 0.95),
}
