"""The "prompt", "placement", "no-discount" and "combo" candidates of an association."""

from collections.abc import Iterator
from dataclasses import replace

from posbasket.promotions.candidates.associations import Association, AssociationFinder
from posbasket.promotions.context import Items, SalesContext
from posbasket.promotions.deals import Deal
from posbasket.promotions.discounts import propose_deal
from posbasket.promotions.offers import Candidate, EvidenceGrade, OfferKind

MAJORITY_FRACTION = 0.5
MIN_PROMPT_ATTACH_RATE = 0.05  # below it, customers would decline nearly every prompt
FULL_PROMPT_ATTACH_RATE = 0.2  # below it, a prompt's score is reduced
MAX_DEAL_ATTACH_RATE = 0.35
MIN_AFFECTED_BASKETS = 20  # without the add-on; for "no-discount", with it
UNSUITABLE_PROMPT_FACTOR = 0.3
MAIN_ITEM_PRICE_RATIO = 1.25  # an item that costs more than this multiple of the other is the anchor


def generate_pair_candidates(finder: AssociationFinder, association: Association) -> Iterator[Candidate]:
    """Yield a candidate of each kind that suits `association`."""
    context = finder.context
    # Customers dislike a prompt for a second item of the same type, and any prompt in a self-service shop.
    is_prompt_unsuitable = context.is_self_service or finder.artefact_filter.are_similar(*association.items[-2:])
    orderings = get_orderings(context, association.items)
    for candidate in generate_candidates_by_kind(context, orderings, association.evidence_grade, association.weight):
        factor = UNSUITABLE_PROMPT_FACTOR if is_prompt_unsuitable and candidate.offer.kind == "prompt" else 1
        yield replace(candidate, score=candidate.score * factor, is_speculative=association.is_speculative)


def generate_candidates_by_kind(
    context: SalesContext, orderings: list[Items], evidence_grade: EvidenceGrade, weight: float
) -> Iterator[Candidate]:
    """Yield at most one candidate per kind for one set of items, given in `orderings` as by `get_orderings`.

    The score is `weight` * the add-on's unit value * the kind's suitability (0 to 1). Only one idea per set of items
    is selected, so the suitability decides which kind is listed.
    """

    def make_candidate(kind: OfferKind, items: Items, suitability: float, deal: Deal | None = None) -> Candidate:
        score = weight * context.get_unit_value(items[-1]) * suitability
        is_fallback = evidence_grade == "counted" and kind != "combo"
        return Candidate(context.make_offer(kind, items), evidence_grade, score, deal, is_fallback=is_fallback)

    for items in orderings:
        counts = context.get_attach_counts(items)
        if counts.without_add_on_count >= MIN_AFFECTED_BASKETS and counts.rate >= MIN_PROMPT_ATTACH_RATE:
            acceptance = min(counts.rate / FULL_PROMPT_ATTACH_RATE, 1) ** 0.5
            yield make_candidate("prompt", items, acceptance * (1 - counts.rate))
            break
    preferred_items, counts = orderings[0], context.get_attach_counts(orderings[0])
    if len(preferred_items) == 2:
        placement_suitability = 1 if context.is_self_service else 0.15 if context.serves_drinks else 0.5
        yield make_candidate("placement", preferred_items, placement_suitability)
        if counts.rate >= MAJORITY_FRACTION and counts.with_add_on_count >= MIN_AFFECTED_BASKETS:
            yield make_candidate("no-discount", preferred_items, 0.55)
    if counts.rate < MAJORITY_FRACTION and (best_deal := find_best_deal(context, orderings)):
        items, deal = best_deal
        yield make_candidate("combo", items, float(1 - deal.net_discount / deal.margin), deal)


def find_best_deal(
    context: SalesContext, orderings: list[Items], hours: tuple[int, ...] = ()
) -> tuple[Items, Deal] | None:
    """Return (ordering, deal) for the ordering with the lowest attach rate that has a viable deal, or None.

    The lowest attach rate belongs to the anchor with the most baskets left to convert.
    """
    for items in sorted(orderings, key=lambda ordering: context.get_attach_counts(ordering, hours).rate):
        counts = context.get_attach_counts(items, hours)
        has_potential = counts.rate <= MAX_DEAL_ATTACH_RATE and counts.without_add_on_count >= MIN_AFFECTED_BASKETS
        if has_potential and (deal := propose_deal(context, items, hours)):
            return items, deal
    return None


def get_orderings(context: SalesContext, items: Items) -> list[Items]:
    """Return the plausible (anchor, add-on) orderings of `items`, the preferred one first.

    `items` has the rarer item first; more than two items keep their order. Customers add a side or a drink to a main
    dish and not the reverse, so the add-on is the clearly cheaper item, or else preferably the drink.
    """
    if len(items) > 2:
        return [items]
    first_pricing, last_pricing = map(context.get_pricing, items)
    if first_pricing and last_pricing:
        low_price, high_price = sorted((first_pricing.price, last_pricing.price))
        if high_price > MAIN_ITEM_PRICE_RATIO * float(low_price):
            return [items if last_pricing.price < first_pricing.price else items[::-1]]
    if context.is_drink(items[0]):  # without prices, the more frequent item may well be a main dish
        return [items[::-1], items] if first_pricing and last_pricing else [items[::-1]]
    return [items, items[::-1]]
