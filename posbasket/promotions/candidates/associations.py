"""The item sets on which ideas are based: pairings that are still current, and frequent pairs of best sellers."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, islice
from statistics import median

import numpy as np

from posbasket.core.periods import NO_DAY
from posbasket.insights.count_statistics import compute_count_z_score
from posbasket.insights.pairings import Pairing, Pairings, find_baskets_containing
from posbasket.insights.pairings.significance.expected_overlap import OverlapEstimator
from posbasket.promotions.candidates.filters import ArtefactFilter
from posbasket.promotions.context import BasketIndices, Items, SalesContext
from posbasket.promotions.offers import EvidenceGrade

MAX_PAIRINGS_EXAMINED, MAX_PAIRINGS_PER_ITEM = 400, 12
MAX_FROM_PAIRINGS, MAX_FROM_COUNTS = 60, 40  # associations returned
BEST_SELLER_COUNT = 24
MIN_PAIRS_FOR_MEDIAN_LIFT = 10
MIN_PAIRING_COUNT, MIN_NOTABLE_COUNT = 10, 5  # baskets
RECENT_DAYS = 56
PRIOR_BASKET_COUNT = 4  # the weight of an item set's long-run rate, in recent baskets
# An association has lapsed if its recent count is below this fraction of the expected count, and also this many
# standard deviations below it.
LAPSED_FRACTION, LAPSED_Z_SCORE = 0.4, 1.7
NOTABLE_Z_SCORE, SIGNIFICANT_Z_SCORE = 0.5, 2.5
MIN_ATTACH_RATE = 0.05
WEIGHT_BY_GRADE: dict[EvidenceGrade, float] = {"confirmed": 1, "promising": 0.7, "counted": 0.3}
SPECULATIVE_WEIGHT, SPECULATIVE_EXCESS_FRACTION = 0.05, 0.1


@dataclass(frozen=True)
class Association:
    """A set of items, with the observed and expected numbers of baskets that contain all of them."""

    items: Items  # the rarer item first
    evidence_grade: EvidenceGrade
    count: int
    expected_count: float
    recent_count: float  # smoothed count in the last RECENT_DAYS; 0 if the association has lapsed
    is_lenient: bool = False  # `expected_count` may be below the count expected under independence

    @property
    def z_score(self) -> float:
        return compute_count_z_score(self.count, self.expected_count)

    @property
    def is_speculative(self) -> bool:
        """Whether the counts give no significant evidence that the items are associated."""
        return self.evidence_grade == "counted" and (self.is_lenient or self.z_score < SIGNIFICANT_Z_SCORE)

    @property
    def evidence_weight(self) -> float:
        """A factor from 0 to 1 that discounts weaker evidence."""
        return SPECULATIVE_WEIGHT if self.is_speculative else WEIGHT_BY_GRADE[self.evidence_grade]

    @property
    def weight(self) -> float:
        """The ranking weight: the recent baskets in excess of the expected count, times `evidence_weight`.

        A speculative association is assigned a fixed excess fraction, so that only its count affects its rank.
        """
        observed_excess_fraction = 1 - self.expected_count / max(self.count, 1)
        excess_fraction = SPECULATIVE_EXCESS_FRACTION if self.is_speculative else observed_excess_fraction
        return self.recent_count * excess_fraction * self.evidence_weight


class AssociationFinder:
    """The source of associations for the candidate generators."""

    def __init__(
        self, context: SalesContext, pairings: Pairings, artefact_filter: ArtefactFilter, is_lenient: bool = False
    ) -> None:
        """Prepare to search `context.sales`, which must not be empty.

        If most baskets contain one item, every pair is rarer than expected under independence. `is_lenient` then
        accepts the pairs whose lift is above the median, even if that is below 1.
        """
        self.context = context
        self.artefact_filter = artefact_filter
        self._pairings = pairings
        self._is_lenient = is_lenient
        self._overlap_estimator = OverlapEstimator(context.sales)
        days = context.sales.day
        self._recent_start_index = (
            0 if days[-1] == NO_DAY else int(np.searchsorted(days, days[-1] - RECENT_DAYS, "right"))
        )

    @cached_property
    def from_pairings(self) -> list[Association]:
        """The top-ranked pairings that are frequent enough and satisfy `is_usable`."""
        pairings = (
            pairing
            for pairing in self._pairings.together[:MAX_PAIRINGS_EXAMINED]
            if pairing.count >= MIN_PAIRING_COUNT and all(map(self.artefact_filter.is_standalone, pairing.items))
        )
        return self._take_usable(map(self._convert_pairing, pairings), MAX_FROM_PAIRINGS)

    @cached_property
    def from_counts(self) -> list[Association]:
        """The usable pairs of best sellers that exceed their expected count, by weight, excluding `from_pairings`."""
        paired_item_sets = {frozenset(association.items) for association in self.from_pairings}
        associations = [
            association
            for association in map(self._adjust_for_baseline, self._best_seller_pairs)
            if self._is_frequent_enough(association) and frozenset(association.items) not in paired_item_sets
        ]
        associations.sort(key=lambda association: -association.weight)
        return self._take_usable(associations, MAX_FROM_COUNTS)

    @cached_property
    def best_sellers(self) -> list[int]:
        """The most frequent standalone items, in descending order. Only recent baskets count, since menus change."""
        baskets = self.context.sales.baskets
        counts = np.bincount(baskets.items[baskets.offsets[self._recent_start_index] :])
        ranked_items = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return list(islice(filter(self.artefact_filter.is_standalone, map(int, ranked_items)), BEST_SELLER_COUNT))

    def get_association(self, items: Items) -> Association:
        """Return the association of any `items`, unfiltered: from their pairing if one exists, else by counting."""
        add_on_name = self.context.get_names(items)[-1]
        for pairing in self._pairings.together.filter_by_product(add_on_name)[:MAX_PAIRINGS_EXAMINED]:
            if set(pairing.items) == set(items):
                return self._convert_pairing(pairing)
        return self._adjust_for_baseline(self._count_items(items))

    def find_pairings_with(self, item: int) -> list[Association]:
        """Return the top-ranked two-item pairings that contain `item`, without applying `is_usable`."""
        (name,) = self.context.get_names((item,))
        pairings = self._pairings.together.filter_by_product(name)[:MAX_PAIRINGS_PER_ITEM]
        return [self._convert_pairing(pairing) for pairing in pairings if len(pairing.items) == 2]

    def count_with_best_sellers(self, item: int) -> list[Association]:
        """Return the association of `item` with each other best seller, without applying `is_usable`."""
        pairs = ((item, other) for other in self.best_sellers if other != item)
        return [self._adjust_for_baseline(self._count_items(pair)) for pair in pairs]

    def is_notable(self, association: Association) -> bool:
        """Return whether the count is large enough, and far enough above the expected count, to be considered."""
        min_z_score = 0 if self._is_lenient else NOTABLE_Z_SCORE
        return association.count >= MIN_NOTABLE_COUNT and association.z_score >= min_z_score

    def is_usable(self, association: Association) -> bool:
        """Return whether `association` is positive, current, and neither a multi-person order nor a till artefact."""
        is_confirmed = association.evidence_grade == "confirmed"
        return (
            association.weight > 0
            and not self.artefact_filter.is_multi_person_order(association.items, is_confirmed)
            and not self.artefact_filter.is_till_artefact(association.items)
        )

    def count_recent_baskets(self, basket_indices: BasketIndices) -> int:
        """Return how many of `basket_indices` fall in the last RECENT_DAYS. In undated sales, all of them do."""
        return _count_from_index(basket_indices, self._recent_start_index)

    def _take_usable(self, associations: Iterable[Association], max_count: int) -> list[Association]:
        return list(islice(filter(self.is_usable, associations), max_count))

    def _is_frequent_enough(self, association: Association) -> bool:
        return self.is_notable(association) and (
            self._is_lenient or self.context.get_attach_counts(association.items).rate >= MIN_ATTACH_RATE
        )

    def _convert_pairing(self, pairing: Pairing) -> Association:
        if self.context.get_offer_free_mask(pairing.items) is None:
            recent_count = self._estimate_recent_count(pairing.items)
            return Association(pairing.items, pairing.grade, pairing.count, pairing.expected, recent_count)
        # An offer itself causes a pairing, so the grade holds only if the days without the offer also show one.
        association = self._adjust_for_baseline(self._count_items(pairing.items))
        is_significant = association.z_score >= SIGNIFICANT_Z_SCORE
        return replace(association, evidence_grade=pairing.grade) if is_significant else association

    def _count_items(self, items: Items) -> Association:
        """Return the observed count of `items` and the count expected under independence, excluding offer days.

        `recent_count` is left at 0, because hundreds of item sets are counted and few are used.
        """
        context = self.context
        if len(items) == 2 and context.item_counts[items[0]] > context.item_counts[items[1]]:
            items = items[::-1]
        is_offer_free = context.get_offer_free_mask(items)
        if is_offer_free is None and len(items) == 2:
            count = int(np.count_nonzero(context.get_basket_mask(items[1]).take(context.get_basket_indices(items[0]))))
            expected_count = self._overlap_estimator.estimate_for_items(*items)
        else:
            count = context.get_attach_counts(items).with_add_on_count
            expected_count = self._overlap_estimator.estimate_for_baskets(
                find_baskets_containing(context.sales, *items[:-1]),
                context.get_basket_indices(items[-1]),
                is_offer_free,
            )
        return Association(items, "counted", count, expected_count, 0)

    def _estimate_recent_count(self, items: Items) -> float:
        """Return the count of `items` in the last RECENT_DAYS, shrunk towards its long-run rate (gamma-Poisson prior).

        Returns 0 if the association has lapsed in that period or in the last third of its history: a pattern of a
        past season or menu is no basis for an offer now.
        """
        counts, is_offer_free = self.context.get_attach_counts(items), self.context.get_offer_free_mask(items)
        end_index = len(self.context.sales)

        def count_eligible_baskets(start_index: int) -> int:
            if is_offer_free is None:
                return end_index - start_index
            return int(np.count_nonzero(is_offer_free[start_index:]))

        def compute_observed_and_expected(start_index: int) -> tuple[int, float]:
            total_eligible = max(count_eligible_baskets(counts.start_index), 1)
            expected = counts.with_add_on_count * count_eligible_baskets(start_index) / total_eligible
            return _count_from_index(counts.baskets_with_add_on, start_index), expected

        observed, expected = compute_observed_and_expected(max(self._recent_start_index, counts.start_index))
        if _has_lapsed(observed, expected):
            return 0
        last_third_index = end_index - (end_index - counts.start_index) // 3
        if self._recent_start_index and _has_lapsed(*compute_observed_and_expected(last_third_index)):
            return 0
        return expected * (observed + PRIOR_BASKET_COUNT) / (expected + PRIOR_BASKET_COUNT)

    @cached_property
    def _best_seller_pairs(self) -> list[Association]:
        pairs = combinations(self.best_sellers, 2)
        return [self._count_items(pair) for pair in pairs if not self.artefact_filter.are_similar(*pair)]

    @cached_property
    def _baseline_lift(self) -> float:
        """The median lift among best sellers. It exceeds 1 if group orders and large baskets inflate every pair."""
        lifts = [
            pair.count / pair.expected_count
            for pair in self._best_seller_pairs
            if pair.expected_count >= MIN_NOTABLE_COUNT
        ]
        if self._is_lenient:
            return median(lifts or [1])
        return max(median(lifts), 1) if len(lifts) >= MIN_PAIRS_FOR_MEDIAN_LIFT else 1

    def _adjust_for_baseline(self, association: Association) -> Association:
        """Scale `expected_count` by the baseline lift, and compute `recent_count` if the count still exceeds it."""
        expected_count = association.expected_count * self._baseline_lift
        recent_count = self._estimate_recent_count(association.items) if association.count > expected_count else 0
        return replace(
            association, expected_count=expected_count, recent_count=recent_count, is_lenient=self._is_lenient
        )


def _count_from_index(basket_indices: BasketIndices, start_index: int) -> int:
    return len(basket_indices) - int(np.searchsorted(basket_indices, np.int32(start_index)))


def _has_lapsed(observed: int, expected: float) -> bool:
    return observed < min(LAPSED_FRACTION * expected, expected - LAPSED_Z_SCORE * math.sqrt(expected))
