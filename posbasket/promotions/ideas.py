"""The idea pipeline: generate candidates, filter them by the owner's preferences, select a few and format them."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from posbasket.core.formats import Formats
from posbasket.core.i18n import _
from posbasket.core.periods import NO_DAY
from posbasket.core.progress import Progress
from posbasket.insights.pairings import Pairings
from posbasket.promotions.candidates.associations import AssociationFinder
from posbasket.promotions.candidates.categories import generate_category_candidates
from posbasket.promotions.candidates.filters import ArtefactFilter
from posbasket.promotions.candidates.modifiers import (
    generate_category_modifier_candidates,
    generate_modifier_candidates,
)
from posbasket.promotions.candidates.pairs import generate_pair_candidates
from posbasket.promotions.candidates.quiet_hours import generate_quiet_hour_candidates
from posbasket.promotions.candidates.stock import generate_flagged_stock_candidates, generate_slow_seller_candidates
from posbasket.promotions.context import SalesContext
from posbasket.promotions.discounts import build_deal, propose_deal
from posbasket.promotions.idea_text import IdeaFormatter
from posbasket.promotions.offers import DEAL_KINDS, Candidate, Idea, Offer
from posbasket.promotions.selection import needs_fallbacks, select_candidates
from posbasket.store import ModifierCount

LONG_HISTORY_DAYS, LONG_HISTORY_BASKETS = 270, 10_000  # either one suffices
LENIENT_SCORE_FACTOR = 0.001  # ranks the candidates of the lenient search below all others


@dataclass(frozen=True)
class Preferences:
    """The owner's choices and the trials' outcomes, which constrain the list of ideas."""

    excluded_keys: Collection[str] = ()  # `Offer.key` of the offers that are dismissed or under trial
    discounts: Mapping[str, Decimal] = field(default_factory=dict)  # set by the owner, by `Offer.key`
    own_offers: Sequence[Offer] = ()
    stock_flags: Mapping[str, str] = field(default_factory=dict)  # by product name
    deal_item_keys: frozenset[str] = frozenset()  # name keys of the till items that represent trials' deals
    profitable_offers: Collection[Offer] = ()  # whose trial had the outcome "paid"
    unprofitable_keys: Collection[str] = ()  # `Offer.key` of the offers whose trial had the outcome "cost-money"


def find_ideas(
    context: SalesContext,
    pairings: Pairings,
    modifier_counts: Sequence[ModifierCount],
    preferences: Preferences,
    formats: Formats,
    progress: Progress,
) -> list[Idea]:
    """Return the promotion ideas for `context.sales` in display order, starting with those the owner requested.

    `pairings` must come from the same sales at the same level. Raises `Cancelled` if `progress` is cancelled.
    """
    if not len(context.sales):
        return []
    progress.report(_("Working out ideas"))
    artefact_filter = ArtefactFilter(context, preferences.deal_item_keys)
    finder = AssociationFinder(context, pairings, artefact_filter)
    candidates = _filter_by_preferences(
        _generate_candidates(finder, pairings, modifier_counts, preferences, formats), preferences, progress
    )
    selected = select_candidates(candidates)
    if needs_fallbacks(selected) and _is_lenient_search_allowed(context, pairings):
        lenient_finder = AssociationFinder(context, pairings, artefact_filter, is_lenient=True)
        fallbacks = (
            replace(candidate, score=candidate.score * LENIENT_SCORE_FACTOR, is_fallback=True)
            for candidate in _generate_count_based_candidates(lenient_finder, formats)
        )
        selected = select_candidates(candidates + _filter_by_preferences(fallbacks, preferences, progress))

    ideas = []
    for candidate in selected:
        progress.raise_if_cancelled()
        idea = IdeaFormatter(formats).build_idea(context, _apply_owner_discount(context, candidate, preferences))
        if candidate.offer in preferences.profitable_offers:
            idea = replace(idea, evidence=f"{_('This paid in your trial.')} {idea.evidence}")
        ideas.append(replace(idea, is_own=candidate.offer in preferences.own_offers))
    return ideas


def _generate_candidates(
    finder: AssociationFinder,
    pairings: Pairings,
    modifier_counts: Sequence[ModifierCount],
    preferences: Preferences,
    formats: Formats,
) -> Iterator[Candidate]:
    context = finder.context
    yield from _generate_own_candidates(finder, preferences.own_offers)
    if context.level == "product":
        yield from generate_flagged_stock_candidates(finder, preferences.stock_flags)
        yield from generate_modifier_candidates(finder, modifier_counts, formats)
    elif modifier_counts:
        product_context = SalesContext(context.product_sales, "product", context.default_margin)
        product_finder = AssociationFinder(product_context, pairings, ArtefactFilter(product_context))
        yield from generate_category_modifier_candidates(product_finder, modifier_counts, formats)
    for association in finder.from_pairings:
        yield from generate_pair_candidates(finder, association)
    if not pairings.insufficient_sample:
        yield from _generate_count_based_candidates(finder, formats)


def _generate_count_based_candidates(finder: AssociationFinder, formats: Formats) -> Iterator[Candidate]:
    """Yield the candidates that do not require a significant pairing."""
    yield from generate_slow_seller_candidates(finder, formats)
    yield from generate_quiet_hour_candidates(finder, formats)
    for association in finder.from_counts:
        yield from generate_pair_candidates(finder, association)
    if finder.context.level == "category":
        yield from generate_category_candidates(finder, formats)


def _generate_own_candidates(finder: AssociationFinder, own_offers: Sequence[Offer]) -> Iterator[Candidate]:
    for offer in own_offers:
        if offer.level == finder.context.level and (items := finder.context.find_items(offer.products)):
            deal = propose_deal(finder.context, items) if offer.kind == "combo" else None
            association = finder.get_association(items)
            grade, is_speculative = association.evidence_grade, association.is_speculative
            yield Candidate(offer, grade, math.inf, deal, is_speculative=is_speculative, is_requested=True)


def _is_lenient_search_allowed(context: SalesContext, pairings: Pairings) -> bool:
    """Return whether the history is so long that more sales would reveal no more pairings, and only a trial can."""
    basket_days = context.sales.day
    has_many_days = basket_days[0] != NO_DAY and basket_days[-1] - basket_days[0] >= LONG_HISTORY_DAYS
    has_long_history = bool(has_many_days) or len(context.sales) >= LONG_HISTORY_BASKETS
    return has_long_history and context.is_priced and context.level == "product" and not pairings.insufficient_sample


def _filter_by_preferences(
    candidates: Iterable[Candidate], preferences: Preferences, progress: Progress
) -> list[Candidate]:
    allowed = []
    for candidate in candidates:
        progress.raise_if_cancelled()
        if _is_allowed(candidate, preferences):
            allowed.append(candidate)
    # A deal whose discount the owner has set must not be displaced by another kind of offer on the same products.
    repriced_keys = {candidate.offer.key for candidate in allowed if candidate.deal} & preferences.discounts.keys()
    return [
        candidate
        for candidate in allowed
        if candidate.deal or candidate.is_requested or candidate.offer.key not in repriced_keys
    ]


def _is_allowed(candidate: Candidate, preferences: Preferences) -> bool:
    key = candidate.offer.key
    has_failed_trial = (
        key in preferences.unprofitable_keys and not candidate.is_requested and candidate.offer.kind != "no-discount"
    )
    return key not in preferences.excluded_keys and not has_failed_trial


def _apply_owner_discount(context: SalesContext, candidate: Candidate, preferences: Preferences) -> Candidate:
    """Return `candidate` at the discount that the owner set for it, if there is one and it leaves a positive price."""
    offer, discount = candidate.offer, preferences.discounts.get(candidate.offer.key)
    if not discount or offer.kind not in DEAL_KINDS or not (items := context.find_items(offer.products)):
        return candidate
    deal = build_deal(context, items, discount, offer.hours)
    return replace(candidate, deal=deal) if deal and deal.price > 0 else candidate
