"""The hypothesis tests that accept and grade candidate pairings."""

from abc import ABC, abstractmethod
from concurrent.futures import Executor
from statistics import median

import numpy as np
from numpy.typing import NDArray

from posbasket.core.basket_index import CsrArray, Float64Array, Int32Array
from posbasket.core.i18n import _
from posbasket.core.progress import Progress
from posbasket.insights.pairings.ranked_sales import Overlaps
from posbasket.insights.pairings.significance.critical_values import CriticalValues
from posbasket.insights.pairings.significance.null_model import NullDistribution, compute_null_distributions
from posbasket.insights.pairings.significance.strata import Strata, StrataKind

MIN_LIFT = 1.2  # a smaller effect has no practical value, however significant
MIN_BASELINE_VARIANCE = 10  # from this null variance, an odds ratio has a standard error of about a third
# Residual confounding in runs of undated baskets, some of which span a night or the end of lunch.
FILE_ORDER_ODDS_RATIO = 1.1


class StratifiedTest(ABC):
    """Mantel-Haenszel test of candidate overlaps, applied once per stratification.

    `rows` indexes the candidates that have passed every stratification so far. `confirmed` and `expected` are parallel
    to it. `marginal_expected` is each candidate's expected count without stratification.

    The finest strata give a valid test but a biased estimate, since the overlap itself contributes much of their
    mean. Only the kinds "size" and "time" therefore update `expected`.
    """

    def __init__(
        self, overlaps: Overlaps, critical: CriticalValues, marginal_expected: Float64Array, initial_expected: float
    ) -> None:
        self._overlaps, self._critical, self._marginal_expected = overlaps, critical, marginal_expected
        rows = np.flatnonzero(self._has_marginal_effect(overlaps.count, marginal_expected))
        # The kernels need rows grouped by `first`. Sorting once here makes their own sorts nearly free.
        self.rows = rows[np.argsort(overlaps.first[rows], kind="stable")]
        self.confirmed = np.ones(len(rows), bool)
        self.expected = np.full(len(rows), initial_expected)

    @property
    def remaining_overlaps(self) -> Overlaps:
        return self._overlaps[self.rows]

    def apply_test(self, kind: StrataKind, null: NullDistribution) -> None:
        """Drop the candidates that are not significant under `null`, which is parallel to `remaining_overlaps`."""
        count, critical = self._overlaps.count[self.rows], self._critical[self.rows]
        passed = self._evaluate_rows(
            kind, null, count, critical.relax_promising() if kind == "consecutive" else critical
        )
        self.rows, self.confirmed, self.expected = self.rows[passed], self.confirmed[passed], self.expected[passed]

    @abstractmethod
    def _has_marginal_effect(self, count: Int32Array, marginal_expected: Float64Array) -> NDArray[np.bool_]:
        """Return where the raw counts agree in direction: the owner sees them, so they must not contradict a result."""

    @abstractmethod
    def _evaluate_rows(
        self, kind: StrataKind, null: NullDistribution, count: Int32Array, critical: CriticalValues
    ) -> NDArray[np.bool_]:
        """Update `confirmed` and `expected`, and return the mask of the rows that pass at either grade."""


class PositiveAssociationTest(StratifiedTest):
    """Upper-tail test: "confirmed" against the null without the fixed-size correction, "promising" with it.

    A count between the two means may only reflect a menu's courses. Courses and group orders raise most of a shop's
    pairs equally, so a promising overlap must also exceed `baseline_odds_ratio` in the time stratification.
    """

    def __init__(
        self, overlaps: Overlaps, critical: CriticalValues, marginal_expected: Float64Array, baseline_odds_ratio: float
    ) -> None:
        super().__init__(overlaps, critical, marginal_expected, 0.0)
        self._baseline_odds_ratio = baseline_odds_ratio

    def _has_marginal_effect(self, count: Int32Array, marginal_expected: Float64Array) -> NDArray[np.bool_]:
        return count > marginal_expected

    def _evaluate_rows(
        self, kind: StrataKind, null: NullDistribution, count: Int32Array, critical: CriticalValues
    ) -> NDArray[np.bool_]:
        corrected = null.apply_fixed_size_correction()
        if kind in ("size", "time"):
            self.expected = np.maximum(self.expected, corrected.mean)
        self.confirmed &= null.estimate_odds_ratio(count) >= MIN_LIFT
        if kind == "file_order":
            null = null.apply_odds_ratio(FILE_ORDER_ODDS_RATIO)
            corrected = corrected.apply_odds_ratio(FILE_ORDER_ODDS_RATIO)
        self.confirmed &= null.compute_upper_z_scores(count) >= critical.confirmed
        self.confirmed &= count >= MIN_LIFT * np.minimum(self.expected, self._marginal_expected[self.rows])
        promising_null = null.apply_odds_ratio(self._baseline_odds_ratio) if kind == "time" else corrected
        promising: NDArray[np.bool_] = promising_null.compute_upper_z_scores(count) >= critical.promising
        promising &= count >= MIN_LIFT * self.expected
        return self.confirmed | promising


class NegativeAssociationTest(StratifiedTest):
    """Lower-tail test. Both grades use the null with the fixed-size correction, which has the lower mean."""

    def __init__(self, overlaps: Overlaps, critical: CriticalValues, marginal_expected: Float64Array) -> None:
        super().__init__(overlaps, critical, marginal_expected, np.inf)

    def _has_marginal_effect(self, count: Int32Array, marginal_expected: Float64Array) -> NDArray[np.bool_]:
        return count < marginal_expected

    def _evaluate_rows(
        self, kind: StrataKind, null: NullDistribution, count: Int32Array, critical: CriticalValues
    ) -> NDArray[np.bool_]:
        corrected = null.apply_fixed_size_correction()
        if kind in ("size", "time"):
            self.expected = np.minimum(self.expected, corrected.mean)
        z_scores = corrected.compute_lower_z_scores(count)
        self.confirmed &= z_scores >= critical.confirmed
        return (z_scores >= critical.promising) & (MIN_LIFT * count <= self.expected)


def run_tests(
    tests: list[StratifiedTest],
    basket_sets: CsrArray,
    stratifications: list[Strata],
    executor: Executor,
    progress: Progress,
) -> None:
    """Apply every stratification to every test, in place. The tests' overlaps refer to rows of `basket_sets`."""
    for index, strata in enumerate(stratifications):
        progress.report(_("Testing pairings"), index / len(stratifications))
        overlap_lists = [test.remaining_overlaps for test in tests]
        nulls = compute_null_distributions(basket_sets, strata, overlap_lists, executor, progress)
        for test, null in zip(tests, nulls, strict=True):
            test.apply_test(strata.kind, null)


def estimate_baseline_odds_ratio(
    basket_sets: CsrArray, pairs: Overlaps, time_strata: Strata, executor: Executor, progress: Progress
) -> float:
    """Return the median odds ratio of `pairs` within `time_strata`, at least 1. Variable basket sizes raise it."""
    (null,) = compute_null_distributions(basket_sets, time_strata, [pairs], executor, progress)
    odds_ratios = null.estimate_odds_ratio(pairs.count)[null.variance >= MIN_BASELINE_VARIANCE]
    return max(median(odds_ratios.tolist()), 1.0) if len(odds_ratios) else 1.0
