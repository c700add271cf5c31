"""Greedy selection of a short, diverse list from the candidates."""

from collections import Counter
from collections.abc import Iterable

from posbasket.promotions.offers import Candidate, OfferKind

MAX_IDEAS = 10
MIN_IDEAS, MIN_KINDS = 5, 4  # below these, fallback candidates are selected
SAME_KIND_DECAY, SAME_PRODUCT_DECAY = 0.55, 0.6  # score factor per selected idea with the same kind or product
MAX_IDEAS_BY_KIND = {"quiet-hour": 1, "no-discount": 1, "modifier": 2, "shift-stock": 2}
DEFAULT_MAX_IDEAS_PER_KIND = 4
STAFF_PROMPT_KINDS = ("prompt", "no-discount")
MAX_IDEAS_PER_PRODUCT = 3


def select_candidates(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Return the requested candidates, then up to MAX_IDEAS others. No two have the same products.

    The others are ordered by evidence (pairings, counts, speculative), and then by decayed score.
    """
    ranked = sorted(candidates, key=lambda candidate: -candidate.score)
    requested = _select_requested(ranked)
    remaining = [candidate for candidate in ranked if not candidate.is_requested and candidate.score > 0]
    selected: list[Candidate] = []
    while len(selected) < MAX_IDEAS:
        product_counts = Counter(product for candidate in selected for product in candidate.offer.products)
        remaining = [
            candidate for candidate in remaining if _is_compatible(candidate, requested, selected, product_counts)
        ]
        if not (eligible := _filter_eligible(remaining, selected)):
            break
        best = max(eligible, key=lambda candidate: _compute_decayed_score(candidate, selected))
        if best.is_speculative and (diversified := _replace_with_kind(selected, best.offer.kind, ranked, requested)):
            selected = diversified
        else:
            selected.append(best)
    selected.sort(key=_get_uncertainty_rank)
    if (
        len(selected) > 1
        and selected[0].offer.kind == "no-discount"
        and _get_uncertainty_rank(selected[0]) == _get_uncertainty_rank(selected[1])
    ):
        selected[:2] = selected[1], selected[0]  # it proposes the least change, so it is not listed first
    return requested + selected


def needs_fallbacks(selected: list[Candidate]) -> bool:
    """Return whether `selected` has too few ideas, too few kinds or no "combo"."""
    kinds = {candidate.offer.kind for candidate in selected}
    return len(selected) < MIN_IDEAS or len(kinds) < MIN_KINDS or "combo" not in kinds


def _get_uncertainty_rank(candidate: Candidate) -> int:
    return (candidate.evidence_grade == "counted") + candidate.is_speculative


def _replace_with_kind(
    selected: list[Candidate], kind: OfferKind, ranked: list[Candidate], requested: list[Candidate]
) -> list[Candidate] | None:
    """Return `selected` with one idea of a repeated kind changed to the missing `kind`, or None if none can be.

    This supplies the kind from an actual association instead of a speculative one.
    """
    kinds = Counter(candidate.offer.kind for candidate in selected)
    indices_by_key = {
        candidate.offer.key: index for index, candidate in enumerate(selected) if kinds[candidate.offer.kind] > 1
    }
    if kinds[kind]:
        return None
    alternatives = [
        candidate
        for candidate in ranked
        if candidate.offer.kind == kind and not candidate.is_speculative and candidate.score > 0
    ]
    for key, index in reversed(indices_by_key.items()):
        retained = selected[:index] + selected[index + 1 :]
        for alternative in alternatives:
            if alternative.offer.key == key and _is_compatible(alternative, requested, retained, Counter()):
                return [*retained[:index], alternative, *retained[index:]]
    return None


def _select_requested(ranked: list[Candidate]) -> list[Candidate]:
    """Return every idea that the owner created, and the best candidate for each flagged product."""
    selected: dict[str, Candidate] = {}
    stock_add_ons = set()
    for candidate in ranked:
        offer = candidate.offer
        is_stock = offer.kind == "shift-stock"
        if candidate.is_requested and offer.key not in selected and not (is_stock and offer.add_on in stock_add_ons):
            selected[offer.key] = candidate
            stock_add_ons |= {offer.add_on} if is_stock else set()
    return list(selected.values())


def _is_compatible(
    candidate: Candidate, requested: list[Candidate], selected: list[Candidate], product_counts: Counter[str]
) -> bool:
    offer, products = candidate.offer, set(candidate.offer.products)
    if any(len(products.intersection(earlier.offer.products)) >= 2 for earlier in requested + selected):
        return False
    same_kind = [earlier.offer for earlier in selected if earlier.offer.kind == offer.kind]
    if offer.kind in ("modifier", "shift-stock", "placement") and any(
        (earlier.offer.kind, earlier.offer.add_on) == (offer.kind, offer.add_on) for earlier in requested + selected
    ):
        return False
    prompted_anchors = [earlier.offer.anchor for earlier in selected if earlier.offer.kind in STAFF_PROMPT_KINDS]
    if offer.kind in STAFF_PROMPT_KINDS and offer.anchor in prompted_anchors:  # staff make one suggestion per anchor
        return False
    return len(same_kind) < MAX_IDEAS_BY_KIND.get(offer.kind, DEFAULT_MAX_IDEAS_PER_KIND) and all(
        product_counts[product] < MAX_IDEAS_PER_PRODUCT for product in products
    )


def _filter_eligible(remaining: list[Candidate], selected: list[Candidate]) -> list[Candidate]:
    """Return the candidates eligible for the next position.

    A "counted" candidate is eligible for a kind that no pairing supplies, and otherwise only as a fallback.
    """
    kinds = {candidate.offer.kind for candidate in selected}
    of_missing_kind = [candidate for candidate in remaining if candidate.offer.kind not in kinds]
    significant = [
        candidate for candidate in remaining if candidate.evidence_grade != "counted" and not candidate.is_fallback
    ]
    significant_kinds = {candidate.offer.kind for candidate in significant}
    counted = [
        candidate
        for candidate in of_missing_kind
        if not candidate.is_fallback and candidate.offer.kind not in significant_kinds
    ]
    diversifying = [candidate for candidate in significant if candidate.offer.kind not in kinds] + counted
    if diversifying and MAX_IDEAS - len(selected) <= len({candidate.offer.kind for candidate in diversifying}):
        return diversifying  # the last positions are reserved for the missing kinds
    if significant or counted:
        return significant + counted
    fallbacks = [
        candidate for candidate in of_missing_kind if len(kinds) < MIN_KINDS or candidate.offer.kind == "combo"
    ]
    return fallbacks or (remaining if len(selected) < MIN_IDEAS else [])


def _compute_decayed_score(candidate: Candidate, selected: list[Candidate]) -> float:
    same_kind = sum(earlier.offer.kind == candidate.offer.kind for earlier in selected)
    same_product = sum(
        product in earlier.offer.products for earlier in selected for product in candidate.offer.products
    )
    return candidate.score * SAME_KIND_DECAY**same_kind * SAME_PRODUCT_DECAY**same_product
