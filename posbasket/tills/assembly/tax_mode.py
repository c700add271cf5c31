"""Decides whether a table's prices include their tax or have it added: by answer, arithmetic, tax rates or question."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from posbasket.core.money import MONEY_SCALE
from posbasket.core.questions import Questionnaire
from posbasket.tills.assembly.stated_totals import CENT
from posbasket.tills.parsing.numbers import Amounts

INCLUDED, ADDED = "included", "added"
VAT_PERCENTAGES = np.array([1, 2, 2.1, 2.5, 2.6, 3, 3.7, 3.8, 5.5, 7.5, 7.7, 8.1, 12.5, 13.5, 25.5, *range(4, 29)])

# Apart from the owner's answer, "tax", so that a later proof can replace it when the shop changes its mode.
_PROOF_TOPIC = "proved-tax"
_SALES_TAX_PERCENTAGES = np.concatenate([np.arange(80, 231) / 20, np.arange(32, 93) / 8, [14.975]])
_MAX_SAMPLE_ROWS = 5000
_MAX_SAMPLE_PAIRS = 500
_MAX_RATE_COUNT = 3
_RATE_COST = 2
_MIN_PAIRS_FOR_PROOF = 5


@dataclass(frozen=True)
class TaxEvidence:
    """What a table shows about its tax mode. Each mode is INCLUDED, ADDED or ""."""

    declared_mode: str = ""  # by the till's declaration, or by a table that gives the amounts with and without tax
    proved_mode: str = ""  # another figure differs from the amounts by exactly the tax
    implied_mode: str = ""  # by a column name, or by a total that equals its lines and might itself be without tax
    is_unreconciled: bool = False  # the table states totals, and neither mode adds up to them
    allows_sales_tax: bool = True  # the table may be North American, where almost any rate is added somewhere


def infer_tax_mode(amounts: Amounts, taxes: Amounts, evidence: TaxEvidence, questionnaire: Questionnaire) -> str:
    """Return INCLUDED or ADDED, or "" if both fit or the evidence conflicts. A proof is stored in `questionnaire`.

    `amounts` are after discounts, and `taxes` are the tax on each of them.
    """
    stored_mode, mode = questionnaire.answers.get(_PROOF_TOPIC, ""), evidence.proved_mode
    if not mode:
        rate_mode, pair_count = _match_tax_rates(amounts, taxes, evidence.allows_sales_tax)
        is_firm = bool(rate_mode) and pair_count >= _MIN_PAIRS_FOR_PROOF
        if stored_mode and not is_firm and evidence.implied_mode in ("", stored_mode):
            return stored_mode
        if evidence.is_unreconciled and not stored_mode:
            return ""
        if rate_mode and evidence.implied_mode not in ("", rate_mode):
            return ""
        mode = evidence.implied_mode or rate_mode
        if not is_firm and not evidence.implied_mode:
            return mode
    questionnaire.answers[_PROOF_TOPIC] = mode
    return mode


def _match_tax_rates(amounts: Amounts, taxes: Amounts, allows_sales_tax: bool) -> tuple[str, int]:
    """Return the mode whose statutory rates explain `taxes` clearly better, or "", and the number of distinct pairs."""
    rows = np.flatnonzero((amounts > 0) & (taxes > 0))
    rows = rows[:: len(rows) // _MAX_SAMPLE_ROWS + 1]
    pairs = np.unique(amounts[rows] + 1j * taxes[rows])
    pairs = pairs[:: len(pairs) // _MAX_SAMPLE_PAIRS + 1]
    if not len(pairs):
        return "", 0
    has_cents = (pairs.imag % MONEY_SCALE).any() or pairs.real.mean() < 100 * MONEY_SCALE
    unit = CENT if has_cents else MONEY_SCALE
    fractions_by_mode = {
        INCLUDED: VAT_PERCENTAGES / (100 + VAT_PERCENTAGES),
        ADDED: np.append(VAT_PERCENTAGES, _SALES_TAX_PERCENTAGES if allows_sales_tax else []) / 100,
    }
    # Tax is rounded to the nearest unit, or down where there are no cents. Rounding per unit sold gives larger errors.
    for error_ranges in ([(-0.501, 0.501)] + [(-0.001, 0.999)] * (not has_cents), [(-1.5, 1.5)]):
        costs = {}
        for mode, fractions in fractions_by_mode.items():
            errors = (pairs.real[:, None] * fractions - pairs.imag[:, None]) / unit
            costs[mode] = min(_compute_cover_cost((errors >= low) & (errors <= high)) for low, high in error_ranges)
        best_mode = min(costs, key=costs.__getitem__)
        if np.isfinite(costs[best_mode]):
            is_exact = costs[best_mode] == _RATE_COST  # one rate explains every pair, so one miss refutes the other
            return best_mode if abs(costs[INCLUDED] - costs[ADDED]) >= (1 if is_exact else 2) else "", len(pairs)
    return "", len(pairs)


def _compute_cover_cost(fits: NDArray[np.bool_]) -> float:
    """Cover the pairs (rows of `fits`) greedily with rates (columns). An uncovered pair costs 1.

    Returns infinity if more than a tenth of the pairs stay uncovered.
    """
    cost, uncovered = np.inf, fits
    for rate_count in range(1, _MAX_RATE_COUNT + 1):
        uncovered = uncovered[~uncovered[:, uncovered.sum(axis=0).argmax()]]
        if len(uncovered) <= len(fits) / 10:
            cost = min(cost, _RATE_COST * rate_count + len(uncovered))
    return cost
