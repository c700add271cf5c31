"""Makes the lines add up to their receipts' stated totals: bundles, receipt discounts, and included tax."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from posbasket.core.i18n import _
from posbasket.core.money import MISSING, from_units
from posbasket.core.periods import NO_DAY, to_date, to_timestamp
from posbasket.core.questions import Question, Questionnaire
from posbasket.core.receipts import LineState
from posbasket.tills.assembly.bundles import merge_bundles
from posbasket.tills.assembly.line_amounts import LineAmounts, compute_listed_amounts, copy_sign, subtract_amounts
from posbasket.tills.assembly.receipt_keys import ReceiptKeys
from posbasket.tills.assembly.stated_totals import MIN_FIT, StatedTotals, replace_missing
from posbasket.tills.assembly.tax_mode import ADDED, INCLUDED, TaxEvidence, infer_tax_mode
from posbasket.tills.columns import Int32Array, Mask
from posbasket.tills.parsing.numbers import Amounts

_MIN_RECEIPTS_FOR_QUESTION = 5


def reconcile_amounts(
    amounts: LineAmounts,
    numbers: Mapping[str, Amounts],
    stated: StatedTotals | None,
    evidence: TaxEvidence,
    keys: ReceiptKeys,
    item_indices: Int32Array,
    questionnaire: Questionnaire,
) -> tuple[LineAmounts, Mask, bool]:
    """Return the amounts after all discounts and without tax, the bundle rows to drop, and whether tax was included.

    Raises UnansweredQuestionError if no reading adds up or two do.
    """
    is_bundle = np.zeros(len(amounts.state), np.bool_)
    if (amount := amounts.amount) is None:
        return amounts, is_bundle, False
    tax = amounts.tax
    if stated is not None:
        line_sums = stated.sum_lines(amount)
        expected_sums = _find_expected_sums(stated, line_sums, stated.tax + stated.sum_lines(tax))
        amount, is_bundle = merge_bundles(stated, amount, amounts.quantity, item_indices, line_sums - expected_sums)
        stated = replace(stated, is_counted=stated.is_counted & ~is_bundle)
        stated = _prorate_cut_receipts(stated, stated.sum_lines(amount), expected_sums)
    if "discount_share" in numbers:
        amount = subtract_amounts(amount, copy_sign(numbers["discount_share"], amount))
    elif stated is not None and stated.discount.any():
        discounts = _find_pending_discounts(stated, amount, compute_listed_amounts(numbers), tax)
        amount = subtract_amounts(amount, stated.allocate(discounts, amount))

    has_receipt_tax = stated is not None and tax is None and stated.tax.any()
    if stated is not None and has_receipt_tax:
        tax = stated.allocate(stated.tax, amount)
    mode = evidence.declared_mode
    is_counted = (amounts.state != LineState.VOIDED) & ~is_bundle
    if not mode and tax is not None and replace_missing(tax)[is_counted].any():
        counted_amount, counted_tax = (replace_missing(values) * is_counted for values in (amount, tax))
        pairs = (counted_amount, counted_tax)
        if stated is not None:
            line_sums, taxes = stated.sum_lines(amount), stated.sum_lines(tax)
            evidence = _add_evidence_from_totals(evidence, stated, line_sums, taxes)
            # An unstated discount or a taxed fee would distort a receipt's rate.
            is_clear = _find_expected_sums(stated, line_sums, taxes) >= line_sums - stated.tolerance
            pairs = (counted_amount, counted_tax * is_clear[stated.receipt_ids])
            pairs = (line_sums, taxes * (is_clear & (stated.fee == 0))) if has_receipt_tax else pairs
        if questionnaire.answers.get("tax") not in (INCLUDED, ADDED):
            mode = infer_tax_mode(*pairs, evidence, questionnaire)
        mode = mode or questionnaire.ask(_make_tax_question(counted_amount, counted_tax, keys.day))

    if stated is not None:
        discounts = _find_unstated_discounts(stated, amount, stated.sum_lines(tax), mode, keys, questionnaire)
        amount = subtract_amounts(amount, stated.allocate(discounts, amount))
        if has_receipt_tax and stated.fee.any():  # part of the receipt's tax is on its fee
            line_sums = stated.sum_lines(amount)
            tax = stated.allocate(stated.scale(stated.tax, line_sums, line_sums + stated.fee), amount)
    is_included = mode == INCLUDED and tax is not None and bool(replace_missing(tax).any())
    return (
        replace(amounts, amount=subtract_amounts(amount, tax) if is_included else amount, tax=tax),
        is_bundle,
        is_included,
    )


def _find_expected_sums(stated: StatedTotals, line_sums: Amounts, taxes: Amounts) -> Amounts:
    """Return what each receipt's lines should add up to before its stated discount, by the reading that fits most."""
    readings = [
        np.where(figure == MISSING, line_sums, figure + discount - tax)
        for figures, discounts in ((stated.totals, (stated.discount, 0)), (stated.subtotals, (0, stated.discount)))
        for figure in figures
        for discount in discounts
        for tax in (0, taxes, -taxes)
    ]
    return max(readings, key=lambda sums: int((np.abs(sums - line_sums) <= stated.tolerance).sum()), default=line_sums)


def _prorate_cut_receipts(stated: StatedTotals, line_sums: Amounts, expected_sums: Amounts) -> StatedTotals:
    """Reduce the discount and tax of a receipt that the table's first or last row cuts to the share of its rows."""
    is_short, is_edge = np.abs(line_sums) < np.abs(expected_sums) - stated.tolerance, stated.find_edge_receipts()
    is_cut = is_short & is_edge
    if not is_cut.any() or (is_short & ~is_edge & (line_sums != 0)).sum() > len(is_cut) / 50:
        return stated  # where other receipts exceed their lines too, the cause is a tip or a fee
    bases = line_sums - stated.discount
    if (is_reference := ~is_short & (stated.tax > 0) & (bases > 0)).any():  # the usual tax rate shows a whole receipt
        rate = np.median(stated.tax[is_reference] / bases[is_reference])
        is_cut &= ~np.isclose(stated.tax, rate * bases, rtol=0.02)
    discount, tax = (
        np.where(is_cut, stated.scale(figure, line_sums, expected_sums), figure)
        for figure in (stated.discount, stated.tax)
    )
    totals, subtotals = (
        [np.where(is_cut, MISSING, figure) for figure in figures] for figures in (stated.totals, stated.subtotals)
    )
    return replace(stated, totals=totals, subtotals=subtotals, discount=discount, tax=tax)


def _find_pending_discounts(
    stated: StatedTotals, amount: Amounts, listed: Amounts | None, tax: Amounts | None
) -> Amounts:
    """Return the part of each receipt's stated discount that its lines' `amount` does not already reflect."""
    line_sums, taxes, is_discounted = stated.sum_lines(amount), stated.tax + stated.sum_lines(tax), stated.discount != 0
    deducted = 0 if listed is None else (np.abs(stated.sum_lines(listed)) - np.abs(line_sums)).clip(0)
    remainder = (np.abs(stated.discount) - deducted).clip(0) * np.sign(stated.discount)
    readings = [remainder, stated.discount][:: 1 if (remainder[is_discounted] == 0).mean() > 0.9 else -1]
    fits = [stated.measure_fit(line_sums - discounts, taxes, is_discounted) for discounts in readings]
    if max(fits) < MIN_FIT <= stated.measure_fit(line_sums, taxes, is_discounted, use_subtotals=False):
        return np.zeros_like(line_sums)
    pending: Amounts = np.minimum(np.abs(readings[int(np.argmax(fits))]), np.abs(line_sums)) * np.sign(line_sums)
    return pending


def _add_evidence_from_totals(
    evidence: TaxEvidence, stated: StatedTotals, line_sums: Amounts, taxes: Amounts
) -> TaxEvidence:
    is_taxed = np.abs(taxes) > 2 * stated.tolerance
    added_fit, included_fit, equal_fit = (
        stated.measure_fit(line_sums + sign * taxes, 0, is_taxed) for sign in (1, -1, 0)
    )
    if max(added_fit, included_fit) >= MIN_FIT:
        return replace(evidence, proved_mode=evidence.proved_mode or (ADDED if added_fit >= included_fit else INCLUDED))
    if stated.measure_fit(line_sums, 0, is_taxed, use_subtotals=False) >= MIN_FIT:
        return replace(evidence, implied_mode=INCLUDED)
    has_totals = any((is_taxed & (total != MISSING)).any() for total in stated.totals)
    return replace(evidence, is_unreconciled=has_totals and equal_fit < MIN_FIT)


def _find_unstated_discounts(
    stated: StatedTotals, amount: Amounts, taxes: Amounts, mode: str, keys: ReceiptKeys, questionnaire: Questionnaire
) -> Amounts:
    """Return the amount by which each receipt's lines exceed its stated total, where a discount must be the cause."""
    line_sums, amount = stated.sum_lines(amount), replace_missing(amount)
    signs, discounts = np.sign(line_sums), np.zeros_like(line_sums)
    is_candidate = line_sums != 0
    if (is_negative := stated.is_counted & (amount < 0)).any():
        if (is_negative & (signs[stated.receipt_ids] > 0)).any():  # a negative line may have been cut off
            is_candidate &= ~stated.find_edge_receipts()
        # The total may be net of a later correction, which is a receipt of its own.
        number_ids = keys.compute_receipt_ids()
        has_correction = np.isin(number_ids, number_ids[is_negative & (signs[stated.receipt_ids] < 0)])
        is_candidate[stated.receipt_ids[has_correction & (signs[stated.receipt_ids] > 0)]] &= False
    total_terms = (0, -taxes) if mode == INCLUDED else (taxes, 0)
    figures = [(total, total_terms) for total in stated.totals]
    for figure, tax_terms in figures + [(subtotal, (0, -taxes, taxes)) for subtotal in stated.subtotals]:
        is_stated = (figure != MISSING) & (line_sums != 0)
        if not figure[is_stated].any():
            continue
        excesses = [np.where(is_stated, (line_sums + term - figure) * signs, 0) for term in tax_terms]
        excess = max(excesses, key=lambda values: int((np.abs(values) <= stated.tolerance).sum()))
        is_discounted = is_candidate & (excess > stated.tolerance)
        if keys.number is None:  # equal receipts of one minute are merged
            is_discounted &= (figure == 0) | (excess % np.where(figure == 0, 1, np.abs(figure)) != 0)
        fit_count = int((is_stated & (np.abs(excess) <= stated.tolerance)).sum())
        if is_discounted.sum() >= max(_MIN_RECEIPTS_FOR_QUESTION, 4 * fit_count):
            index = int(is_discounted.argmax())
            row = int((stated.receipt_ids == index).argmax())
            question = _make_total_question(
                keys, row, int(figure[index] + excess[index] * signs[index]), int(figure[index])
            )
            is_discounted &= questionnaire.ask(question) == "stated"
        discounts = np.maximum(discounts, excess * is_discounted)
    return np.minimum(discounts, np.abs(line_sums)) * signs


def _make_tax_question(amount: Amounts, tax: Amounts, days: Int32Array) -> Question:
    """Ask for the takings before tax on the first day with tax."""
    day = int(days[tax != 0].min())
    added, included = (_format_amount(int(values[days == day].sum())) for values in (amount, amount - tax))
    subject = {ADDED: added, INCLUDED: included}
    text = _("For these sales, did the till show {added} or {included} before tax?")
    if day != NO_DAY:
        sale_date = to_date(day)
        text, subject["day"] = (
            _("On {date}, did the till show {added} or {included} before tax?"),
            sale_date.isoformat(),
        )
        text = text.replace("{date}", f"{sale_date.day} {sale_date:%B}")
    choices = {
        ADDED: _("{amount}: tax is added to the prices").format(amount=added),
        INCLUDED: _("{amount}: the prices include tax").format(amount=included),
    }
    return Question("tax", text.format(added=added, included=included), choices, subject)


def _make_total_question(keys: ReceiptKeys, row: int, line_sum: int, total: int) -> Question:
    subject = {"lines": _format_amount(line_sum), "stated": _format_amount(total)}
    timestamp = to_timestamp(int(keys.day[row]), int(keys.seconds_of_day[row]))
    subject["time"] = f"({timestamp})" if timestamp else ""
    text = _("The items of one receipt {time} come to {lines}, but its total is {stated}. Which was the sale?")
    choices = {
        "stated": _("{stated}: the difference is a discount").format(**subject),
        "lines": _("{lines}: that total means something else").format(**subject),
    }
    return Question("total", " ".join(text.format(**subject).split()), choices, subject)


def _format_amount(units: int) -> str:
    return f"{from_units(units):,.2f}"
