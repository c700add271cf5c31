"""The result type of rule mining, with vectorised measures, sorting and filtering for large tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from posbasket.core.baskets import Label
from posbasket.core.i18n import _
from posbasket.mining.job import Int32Array
from posbasket.mining.query import to_product_tuple
from posbasket.mining.results.base import Results, Threshold, build_rows, select_rows
from posbasket.mining.results.labels import LabeledLattice
from posbasket.mining.validation import validate_choice

type Counts = NDArray[np.int64]


def _compute_conviction(joint: Counts, antecedent: Counts, consequent: Counts, total: int) -> NDArray[np.float64]:
    """Return (1 - consequent support) / (1 - confidence), which is infinite at a confidence of 1."""
    denominators, convictions = total * (antecedent - joint), np.full(len(joint), np.inf)
    np.divide(antecedent * (total - consequent), denominators, out=convictions, where=denominators != 0)
    return convictions


# The arguments count the baskets with both sides, with the antecedent, with the consequent, and all baskets.
# Each formula divides only once, so that it rounds only once.
MEASURES: dict[str, Callable[[Counts, Counts, Counts, int], NDArray[Any]]] = {
    "count": lambda joint, antecedent, consequent, total: joint,
    "support": lambda joint, antecedent, consequent, total: joint / total,
    "confidence": lambda joint, antecedent, consequent, total: joint / antecedent,
    "lift": lambda joint, antecedent, consequent, total: joint * total / (antecedent * consequent),
    "leverage": lambda joint, antecedent, consequent, total: (joint * total - antecedent * consequent) / total**2,
    "conviction": _compute_conviction,
}
RULE_SIDES = ("antecedent", "consequent")
RULE_COLUMNS = (*RULE_SIDES, *MEASURES)


@dataclass(frozen=True, slots=True)
class Rule:
    """One association rule. Each side is in alphabetical order, and MEASURES defines the other fields."""

    antecedent: tuple[Label, ...]
    consequent: tuple[Label, ...]
    count: int
    support: float
    confidence: float
    lift: float
    leverage: float
    conviction: float


@dataclass(frozen=True, eq=False, repr=False)
class Rules(Results[Rule]):
    """A sequence of association rules, stored as pairs of lattice nodes."""

    labeled_lattice: LabeledLattice
    table: Int32Array  # shape (rule count, 3): antecedent node, consequent node, support count
    threshold: Threshold
    advice: str = ""  # if mining found no rules, a user-facing sentence on which settings to change

    def __len__(self) -> int:
        return len(self.table)

    @property
    def counts(self) -> Int32Array:
        """The support count of each rule."""
        return self.table[:, 2]

    def argsort_by_frequency(self) -> NDArray[np.intp]:
        """Return the indices that sort the rules by descending count, then by descending lift."""
        return np.lexsort((-self.measure("lift"), -self.counts))

    def take(self, indexes: ArrayLike | slice) -> Self:
        return replace(self, table=select_rows(self.table, indexes))

    def measure(self, name: str) -> NDArray[Any]:
        """Return the measure `name` of each rule. Raises `PosbasketError` unless `name` is a key of MEASURES."""
        validate_choice(name, _("measure"), MEASURES)
        return MEASURES[name](*self._get_measure_inputs())

    def get_side_labels(self, side: str) -> tuple[list[tuple[Label, ...]], list[int]]:
        """Return the unique label tuples on `side`, one of RULE_SIDES, and for each rule its index in that list."""
        return self.labeled_lattice.get_unique_labels(self.table[:, RULE_SIDES.index(side)])

    def order(self, column: str, descending: bool = False) -> NDArray[np.intp]:
        """Return the indices that stably sort the rules by `column`. Raises `PosbasketError` if not in RULE_COLUMNS."""
        validate_choice(column, _("column"), RULE_COLUMNS)
        if column in RULE_SIDES:
            keys = self.labeled_lattice.compute_sort_keys(self.table[:, RULE_SIDES.index(column)])
        else:
            keys = self.measure(column)
        return np.argsort(-keys if descending else keys, kind="stable")

    def mentioning(self, text: str) -> NDArray[np.bool_]:
        """Return a mask of the rules in which any product's label contains `text`, ignoring case."""
        lattice = self.labeled_lattice
        rank_mask = lattice.match_text(text)
        return lattice.has_any_rank(self.table[:, 0], rank_mask) | lattice.has_any_rank(self.table[:, 1], rank_mask)

    def matching(self, cart: Sequence[Label], by: str = "confidence") -> Self:
        """Return the rules whose antecedent is a subset of `cart` and whose consequent is disjoint from it.

        They are sorted in descending order of the column `by`.
        """
        lattice = self.labeled_lattice
        is_in_cart = lattice.match_products(to_product_tuple(cart))
        matches = self.take(~lattice.has_any_rank(self.table[:, 0], ~is_in_cart))
        matches = matches.take(~lattice.has_any_rank(matches.table[:, 1], is_in_cart))
        return matches.take(matches.order(by, descending=True))

    def _get_measure_inputs(self) -> tuple[Counts, Counts, Counts, int]:
        """Return the arguments of the formulas in MEASURES."""
        node_counts = self.labeled_lattice.lattice.counts
        antecedent, consequent = (node_counts.take(self.table[:, side]).astype(np.int64) for side in (0, 1))
        return self.counts.astype(np.int64), antecedent, consequent, self.threshold.basket_count

    def _build_rows(self) -> list[Rule]:
        sides, inputs = self.labeled_lattice.get_labels(self.table[:, :2].reshape(-1)), self._get_measure_inputs()
        measures = (formula(*inputs).tolist() for formula in MEASURES.values())
        return build_rows(Rule, [sides[::2], sides[1::2], *measures])
