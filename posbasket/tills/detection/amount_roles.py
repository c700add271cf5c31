"""Chooses the reading of an undeclared till's money columns, and gives them the roles that a declaration would.

A column may be per unit, per line or per receipt, and before or after discount and tax. The reading whose lines add up
to a stated figure wins. Failing that, a product's values across the table decide, and lastly the column's name.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from posbasket.core.i18n import _
from posbasket.core.money import MISSING, MONEY_SCALE, QUANTITY_SCALE
from posbasket.tills.assembly.line_amounts import copy_sign, multiply_by_quantity, subtract_amounts
from posbasket.tills.assembly.sales_table import SalesTable
from posbasket.tills.assembly.stated_totals import CENT, MIN_FIT, StatedTotals, multiply_to_cents, replace_missing
from posbasket.tills.assembly.tax_mode import ADDED, INCLUDED, VAT_PERCENTAGES, TaxEvidence
from posbasket.tills.columns import Indices, Int32Array, Mask
from posbasket.tills.detection.header_terms import get_role, mentions_concept, split_words
from posbasket.tills.parsing.numbers import Amounts

_SAMPLE = slice(50_000)  # rows
_MIN_PAIRS_FOR_PROOF = 10
_LINE_ROLES = ("total", "with_tax", "gross")
_SUBTOTAL_FRAGMENTS = ("sub", "sous", "zwischen", "delsum", "小計")

type Numbers = dict[str, Amounts]


@dataclass
class AmountRoleResolver:
    """Rewrites the roles in `numbers`. A role such as "total 7" is a further column with that kind of name."""

    table: SalesTable
    numbers: Numbers
    item_ids: Int32Array  # non-negative
    continues_receipt: Mask  # the row belongs to the same receipt as the row above
    identify_receipts: Callable[[], tuple[Indices, Mask]]  # StatedTotals' `receipt_ids` and `is_counted`
    file_totals: Sequence[int]  # the figures in the table's total rows
    assigned_columns: dict[str, str]  # receives a role that is proved against its name, for quieter files
    notes: list[str]
    _headers: dict[str, str] = field(default_factory=dict)  # role: column name

    def get_base_header(self) -> str:
        """Return the name of the column from which the amounts are computed."""
        return self._headers.get(self._get_base_role(), "")

    def resolve_roles(self, tax_answer: str, has_row_per_receipt: bool) -> TaxEvidence:
        """Resolve all roles, and return what the columns show about the tax mode."""
        numbers, self._headers = self.numbers, dict.fromkeys(self.numbers, "") | dict(self.table.headers)
        if "total" in numbers and (named_role := get_role(self._headers["total"])) in ("with_tax", "gross"):
            self._move_role("total", named_role)
        tax_rates = numbers.pop("tax") if "tax" in numbers and self._is_tax_rate() else None
        self._resolve_scopes()
        if not self._get_base_role():
            return TaxEvidence(declared_mode=ADDED)
        if not has_row_per_receipt:
            self._resolve_per_unit()
        if "discount" in numbers:
            self._resolve_discount()
        if tax_rates is not None and tax_answer in (INCLUDED, ADDED):
            percentages = replace_missing(tax_rates) / MONEY_SCALE * (100 if tax_rates.max() < MONEY_SCALE else 1)
            is_inside = self._get_base_role() == "with_tax" or (tax_answer == INCLUDED and "with_tax" not in numbers)
            numbers["tax"] = multiply_to_cents(self._compute_amounts(), percentages / (100 + percentages * is_inside))
        return self._resolve_tax()

    def _move_role(self, role: str, new_role: str) -> None:
        self.numbers[new_role], self._headers[new_role] = self.numbers.pop(role), self._headers[role]

    def _get_base_role(self) -> str:
        return next((role for role in (*_LINE_ROLES, "price") if role in self.numbers), "")

    def _compute_amounts(self, role: str = "", deduct_discount: bool = True) -> Amounts:
        """Return the line amounts according to `role`, by default the base role."""
        role = role or self._get_base_role()
        values = self.numbers[role]
        values = multiply_by_quantity(values, self.numbers["quantity"]) if role == "price" else values
        is_deducted = deduct_discount and role in ("gross", "price")
        return subtract_amounts(values, copy_sign(self.numbers.get("discount"), values)) if is_deducted else values

    def _get_further_totals(self) -> list[Amounts]:
        return [values for role, values in self.numbers.items() if " " in role and role.split()[0] in _LINE_ROLES]

    def _measure_fit(self, amounts: Amounts, rows: Mask, use_subtotals: bool = True) -> float:
        """Return how well `amounts` at `rows`, alone or ± tax, add up to a total of the line, receipt or file."""
        numbers = self.numbers
        if not rows.any() or not (self.file_totals or any(" " in role for role in numbers)):
            return 0
        amounts = replace_missing(amounts)
        tax = replace_missing(numbers["tax"]) if "tax" in numbers else 0
        fits = [float(any(self._is_file_total(amounts + sign * tax) for sign in (0, 1, -1)))]
        if use_subtotals:
            fits += [
                _measure_agreement(amounts + sign * tax, total, rows)
                for total in self._get_further_totals()
                for sign in (0, 1, -1)
            ]
        if any(role.startswith(("receipt_total", "receipt_subtotal")) for role in numbers):
            stated = StatedTotals.from_columns(numbers, *self.identify_receipts(), amounts)
            sums, taxes = stated.sum_lines(amounts), stated.tax + stated.sum_lines(numbers.get("tax"))
            is_relevant = stated.sum_lines(rows.astype(np.int64)) > 0
            fits += [
                stated.measure_fit(sums - deduction, taxes, is_relevant, use_subtotals)
                for deduction in (0, stated.discount)
            ]
        return max(fits)

    def _is_file_total(self, amounts: Amounts) -> bool:
        return bool(self.file_totals) and int(amounts[~self.table.flags["void"]].sum()) in self.file_totals

    def _is_tax_rate(self) -> bool:
        tax, role = self.numbers["tax"][_SAMPLE], self._get_base_role()
        if "%" in self.table["tax"].text or not role:
            return "%" in self.table["tax"].text
        base = self.numbers[role][_SAMPLE]
        is_taxed = (tax > 0) & (base > 0)
        rates = np.unique(tax[is_taxed]) / MONEY_SCALE
        if not 0 < len(rates) <= 4:
            return False
        is_statutory = np.isin((rates * (100 if rates.max() < 1 else 1)).round(2), VAT_PERCENTAGES).all()
        if not is_statutory and ("receipt_total" in self.numbers or len(rates) > 1):
            return False
        return len(np.unique(base[is_taxed])) > 2 * len(rates) or bool((tax > base * 0.4)[is_taxed].any())

    def _resolve_scopes(self) -> None:
        """Give the `receipt_*` roles to the columns that hold one figure per receipt."""
        numbers = self.numbers
        for role in [
            role for role in numbers if role.split()[0] in (*_LINE_ROLES, "receipt_total", "receipt_subtotal")
        ]:
            is_named = role.startswith("receipt_")  # an "order total" on each line can still be the line's own
            if (self._measure_repetition(role) >= 0.8) if is_named else self._is_receipt_total(role):
                header = self._headers[role]
                is_subtotal = (
                    "sub" in role.split()[0]
                    or mentions_concept(header, "net")
                    or any(part in header.lower() for part in _SUBTOTAL_FRAGMENTS)
                )
                self._move_role(role, f"receipt_{'sub' * is_subtotal}total {header}")
            elif is_named:
                self._move_role(role, f"total {role}")
        further_roles = [role for role in numbers if " " in role and role.split()[0] in _LINE_ROLES]
        if further_roles and numbers.keys().isdisjoint(_LINE_ROLES):
            self._move_role(further_roles[0], further_roles[0].split()[0])
        has_totals = any(role.startswith(("receipt_total", "receipt_subtotal")) for role in numbers)
        for role in numbers.keys() & {"receipt_discount", "receipt_tax"}:  # a "bill discount" can be each line's share
            self._move_role(role, f"{role.removeprefix('receipt_')} {role}")
        for role in [role for role in numbers if role.split()[0] in ("discount", "tax")]:
            kind = role.split()[0]
            if self._is_receipt_figure(role, has_totals) and not self._is_percentage(role):
                if f"receipt_{kind}" not in numbers:
                    self._move_role(role, f"receipt_{kind}")
                    if role == "discount" and has_totals:
                        self._revert_to_line_discount()
            elif (role.endswith(" receipt_tax") and kind not in numbers) or (
                kind == "discount" and not replace_missing(numbers.get(kind, np.zeros(1, np.int64))).any()
            ):
                self._move_role(role, kind)
        if "tax" in numbers:
            numbers.pop("receipt_tax", None)

    def _find_later_rows(self) -> Indices:
        """Return the sampled rows that continue a receipt with another item."""
        item_ids = self.item_ids[_SAMPLE]
        return np.flatnonzero(self.continues_receipt[_SAMPLE][1:] & (item_ids[1:] != item_ids[:-1])) + 1

    def _measure_repetition(self, role: str) -> float:
        """Return the fraction of later rows that are empty or repeat the row above, or 1 if there are none."""
        values, rows = self.numbers[role], self._find_later_rows()
        is_repeated = (values[rows] == values[rows - 1]) | (values[rows] == MISSING) | (values[rows - 1] == MISSING)
        return float(is_repeated.mean()) if len(rows) else 1

    def _is_receipt_total(self, role: str) -> bool:
        values, rows = self.numbers[role], self._find_later_rows()
        if not len(rows) or self._measure_repetition(role) <= 0.95:
            return False
        if ((values[rows] == MISSING) | (values[rows - 1] == MISSING)).all():
            return True
        # In a shop where everything costs the same, a line total repeats too.
        if "price" in self.numbers:
            return bool((np.abs(values[rows] - self._compute_amounts("price", False)[rows]) > CENT).mean() > 0.5)
        item_ids = self.item_ids[_SAMPLE]
        unit_values = np.rint(values[_SAMPLE] / np.maximum(np.abs(self.numbers["quantity"][_SAMPLE]), 1))
        value_by_item = np.zeros(item_ids.max() + 1)
        value_by_item[item_ids] = unit_values
        other_roles = [other for other in self.numbers if other != role and other.split()[0] in _LINE_ROLES]
        has_line_totals = any(self._measure_repetition(other) < 0.5 for other in other_roles)
        return has_line_totals or bool((value_by_item[item_ids] != unit_values).mean() > 0.2)

    def _is_receipt_figure(self, role: str, has_totals: bool) -> bool:
        """Return whether the discount or tax `role` is repeated on, or given once for, lines of different amounts."""
        values, rows, base_role = self.numbers[role], self._find_later_rows(), self._get_base_role()
        is_named = "receipt_" in role or (
            mentions_concept(self._headers[role], "receipt", "sale") and "tax" not in role
        )
        if not base_role:
            return False
        if len(rows) and (values[rows] == MISSING).all():
            return is_named or has_totals or bool((values[~self.continues_receipt] != MISSING).all())
        base = self._compute_amounts(deduct_discount=False)
        rows = rows[(replace_missing(values[rows]) | replace_missing(values[rows - 1])) != 0]
        is_repeated = len(rows) > 0 and (values[rows] == values[rows - 1]).all()
        rows = rows[base[rows] != base[rows - 1]]
        if not len(rows):  # equal lines have equal figures in either scope
            return is_named or bool(
                is_repeated and ("receipt_discount" in self.numbers or (has_totals and "tax" not in role))
            )
        if (values[rows] == values[rows - 1]).mean() <= 0.95:
            return False
        sizes, line_sizes = np.abs(values[rows]), np.abs(replace_missing(base))
        if role.startswith("tax"):  # the taxes of similar amounts can be equal by rounding
            differences = np.abs(line_sizes[rows] - line_sizes[rows - 1]) / np.maximum(line_sizes[rows], CENT)
            return bool((sizes * differences > 2 * CENT).any())
        may_be_rate = values.max() < MONEY_SCALE or (sizes > line_sizes[rows] + line_sizes[rows - 1]).mean() > 0.3
        return bool(is_named or has_totals or (len(rows) >= 3 and not may_be_rate))

    def _revert_to_line_discount(self) -> None:
        """Undo the role receipt_discount if the totals show that each line has that discount, or that percentage."""
        base, discount = self._compute_amounts(deduct_discount=False), self.numbers["receipt_discount"]
        rows = replace_missing(discount) != 0
        use_subtotals = not any(role.startswith("receipt_total") for role in self.numbers)
        receipt_fit = max(MIN_FIT, self._measure_fit(base, rows, use_subtotals))
        self._move_role("receipt_discount", "discount")
        readings = (copy_sign(discount, base), multiply_to_cents(base, _to_fractions(discount, True)))
        if max(self._measure_fit(subtract_amounts(base, reading), rows) for reading in readings) <= receipt_fit:
            self._move_role("discount", "receipt_discount")

    def _resolve_per_unit(self) -> None:
        numbers, role = self.numbers, self._get_base_role()
        is_multiple = np.abs(numbers["quantity"]) != QUANTITY_SCALE
        if (
            {"price", "total"} & {*self.assigned_columns}
            or (role != "price" and "price" in numbers)
            or not is_multiple.any()
        ):
            return
        header, values = self._headers[role], numbers[role]
        line_fit, unit_fit = (
            max(
                self._measure_fit(subtract_amounts(amounts, discount), is_multiple)
                for discount in (None, *([copy_sign(numbers["discount"], amounts)] if "discount" in numbers else ()))
            )
            for amounts in (values, multiply_by_quantity(values, numbers["quantity"]))
        )
        is_proved = abs(unit_fit - line_fit) >= MIN_FIT
        is_per_unit = unit_fit > line_fit if is_proved else _is_per_unit(values, numbers["quantity"], self.item_ids)
        if is_per_unit is None:
            if not {"unit", "each"} & {*split_words(header)} and "unitprice" not in header.lower():
                unit_note = _("“{header}” was taken as the price of one unit.")
                line_note = _("“{header}” was taken as each line's total.")
                self.notes.append((unit_note if role == "price" else line_note).format(header=header))
        elif is_per_unit != (role == "price"):
            is_proved |= _is_per_unit(values, numbers["quantity"], self.item_ids, _MIN_PAIRS_FOR_PROOF) is not None
            if is_proved and "discount" not in numbers:
                self.assigned_columns["price" if is_per_unit else "total"] = header
            self._move_role(role, "price" if is_per_unit else "total" if mentions_concept(header, "net") else "gross")

    def _is_percentage(self, role: str) -> bool:
        return (
            self._has_percent_signs(role)
            or "%" in self._headers[role]
            or mentions_concept(self._headers[role], "percent")
        )

    def _has_percent_signs(self, role: str) -> bool:
        return any(
            "%" in self.table[key].text for key, name in self.table.headers.items() if name == self._headers[role]
        )

    def _resolve_discount(self) -> None:
        """Convert a percentage to an amount, and decide whether the base role is before or after the discount."""
        numbers, role = self.numbers, self._get_base_role()
        base, discount = self._compute_amounts(deduct_discount=False), np.abs(replace_missing(numbers["discount"]))
        rows = (discount > 0) & (base > 0)
        if not rows.any():
            return
        is_percentage = self._is_percentage("discount")
        has_sign = self._has_percent_signs("discount")
        readings = [discount, multiply_to_cents(np.abs(replace_missing(base)), _to_fractions(discount, not has_sign))]
        fits = [self._measure_fit(subtract_amounts(base, reading), rows) for reading in readings]
        undiscounted_fit = self._measure_fit(base, rows, use_subtotals=False)
        is_deducted = max(fits) >= MIN_FIT and (max(fits) > undiscounted_fit or bool(self.file_totals))
        if is_deducted and fits[0] != fits[1]:
            is_percentage = fits[1] > fits[0]
        elif discount.max() < MONEY_SCALE:  # no shop takes 5, 10 or 15 cents off lines of twenty dollars
            is_varied = role == "price" and len(np.unique(discount[rows])) > 2
            is_percentage |= bool(is_varied and np.median(base[rows]) > 20 * MONEY_SCALE)
        elif discount.max() <= 100 * MONEY_SCALE and not (discount % MONEY_SCALE).any():
            is_percentage |= bool((discount > base)[rows].any())
        numbers["discount"] = discount = readings[is_percentage]
        if is_deducted or (undiscounted_fit > max(0.5, *fits) and not self.file_totals):
            is_before: bool | None = is_deducted
        else:
            is_before = None if role == "price" else self._is_listed_amount(base, discount, rows)
        if is_before and role in ("total", "with_tax"):
            numbers[role] = subtract_amounts(base, copy_sign(discount, base))
        elif is_before is False and role in ("gross", "price"):
            numbers["total"], self._headers["total"] = base, self._headers[role]

    def _is_listed_amount(self, base: Amounts, discount: Amounts, rows: Mask) -> bool | None:
        """Return whether `base` equals price × quantity before or only after adding `discount`, or None if neither."""
        quantity = self.numbers["quantity"]
        if "price" in self.numbers:
            listed = self._compute_amounts("price", deduct_discount=False)
        else:  # the lines without a discount show each product's price
            is_full, price_by_item = (discount == 0) & (base > 0) & (quantity > 0), np.zeros(self.item_ids.max() + 1)
            price_by_item[self.item_ids[is_full]] = base[is_full] / quantity[is_full]
            listed = np.rint(price_by_item[self.item_ids] * quantity).astype(np.int64)
        # Paid extras blur the match, so the two readings are compared with each other.
        before, after = (_measure_agreement(base + deduction, listed, rows) for deduction in (0, discount))
        return None if max(before, after) <= 3 * min(before, after) else before > after

    def _resolve_tax(self) -> TaxEvidence:
        """Make the base role the amount at shelf prices, unless the table gives it both with and without tax."""
        numbers, role = self.numbers, self._get_base_role()
        if numbers.keys().isdisjoint(("tax", "receipt_tax")):
            return TaxEvidence(declared_mode=ADDED)
        header, amounts = self._headers[role], self._compute_amounts()
        tax = replace_missing(numbers["tax"]) if "tax" in numbers else np.zeros_like(amounts)
        rows, is_net = (tax > CENT) & (amounts > 0), mentions_concept(header, "net")
        self._headers["total"] = header
        if role == "total" and "with_tax" in numbers and _measure_agreement(amounts, numbers["with_tax"], rows) < 0.5:
            return TaxEvidence(declared_mode=ADDED)
        if "with_tax" in numbers:
            numbers.setdefault("total", amounts)
            del numbers["with_tax"]
        for sign, mode in ((1, INCLUDED), (-1, ADDED)):
            shifted = subtract_amounts(amounts, -sign * tax)
            if (
                "price" in numbers
                and role != "price"
                and _measure_agreement(shifted, self._compute_amounts("price"), rows) > 0.5
            ):
                numbers["total"] = shifted
                return TaxEvidence(proved_mode=mode)
            if any(_measure_agreement(shifted, total, rows) > 0.5 for total in self._get_further_totals()):
                if sign < 0:
                    numbers["total"], numbers["with_tax"] = shifted, amounts
                return TaxEvidence(declared_mode=ADDED) if sign < 0 or is_net else TaxEvidence(proved_mode=ADDED)
            if rows.any() and self._is_file_total(replace_missing(shifted)):
                return TaxEvidence(proved_mode=ADDED if sign > 0 else INCLUDED)
        for rates in (replace_missing(values) for key, values in numbers.items() if key.startswith("tax ")):
            percentages = _to_fractions(rates, True) * 100
            added_fit, included_fit = (
                _measure_agreement(multiply_to_cents(amounts, percentages / whole), tax, rows)
                for whole in (100, 100 + percentages)
            )
            if abs(added_fit - included_fit) >= MIN_FIT:
                return TaxEvidence(proved_mode=ADDED if added_fit > included_fit else INCLUDED)
        is_with_tax = mentions_concept(header, "gross") or role == "with_tax"
        return TaxEvidence(implied_mode=ADDED if is_net else INCLUDED if is_with_tax else "")


def resolve_receipt_row_roles(numbers: Numbers) -> None:
    """Adjust the roles for a table with one row per receipt, where any amount or cost is the whole receipt's."""
    for role in ("receipt_total", "receipt_subtotal", "price"):
        if role in numbers and numbers.keys().isdisjoint(_LINE_ROLES):
            numbers["total"] = numbers.pop(role)
    numbers.pop("price", None)
    if "cost" in numbers:
        numbers["line_cost"] = numbers.pop("cost")


def resolve_cost_role(table: SalesTable, numbers: Numbers, item_ids: Int32Array) -> None:
    """Replace the role cost with unit_cost or line_cost."""
    if "cost" in numbers:
        is_per_unit = _is_per_unit(numbers["cost"], numbers["quantity"], item_ids)
        if is_per_unit is None:
            is_per_unit = {"total", "goods", "cogs"}.isdisjoint(split_words(table.headers["cost"]))
        numbers["unit_cost" if is_per_unit else "line_cost"] = numbers.pop("cost")


def _is_per_unit(values: Amounts, quantity: Amounts, item_ids: Int32Array, min_pair_count: int = 0) -> bool | None:
    """Return whether an item's value is constant (True) or proportional to the quantity (False), or None if unclear."""
    values, quantity, item_ids = values[_SAMPLE], quantity[_SAMPLE], item_ids[_SAMPLE]
    rows = np.flatnonzero((values > 0) & (quantity > 0))
    rows = rows[np.argsort(item_ids[rows], kind="stable")]
    is_comparable = (item_ids[rows[1:]] == item_ids[rows[:-1]]) & (quantity[rows[1:]] != quantity[rows[:-1]])
    left, right = rows[1:][is_comparable], rows[:-1][is_comparable]
    constant_count = int((values[left] == values[right]).sum())
    growing_count = int(np.isclose(values[left] / quantity[left], values[right] / quantity[right], rtol=0.01).sum())
    threshold = max(2 * min(constant_count, growing_count), len(left) / 5, min_pair_count)
    return None if max(constant_count, growing_count) <= threshold else constant_count > growing_count


def _measure_agreement(left: Amounts, right: Amounts, rows: Mask) -> float:
    """Return the fraction of the sampled `rows` in which `left` and `right` differ by at most a cent."""
    indices = np.flatnonzero(rows[_SAMPLE])
    return float((np.abs(left[indices] - replace_missing(right[indices])) <= CENT).mean()) if len(indices) else 0


def _to_fractions(discount: Amounts, may_be_fraction: bool) -> NDArray[np.float64]:
    """Convert percentages such as 10, or fractions such as 0.1, to fractions."""
    values = np.abs(replace_missing(discount)) / MONEY_SCALE
    return (values if may_be_fraction and values.max() < 1 else values / 100).clip(0, 1)
