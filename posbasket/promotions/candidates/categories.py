"""Candidates that pair the category in most baskets with each of the next largest categories.

A test against independence is uninformative here: a basket without the main category must contain another one, so
these pairs always fall below their expected counts. Their value is the number of baskets left to convert, which the
raw counts show.
"""

from collections.abc import Iterator
from dataclasses import replace

from posbasket.core.formats import Formats
from posbasket.core.i18n import _
from posbasket.promotions.candidates.associations import MIN_PAIRING_COUNT, AssociationFinder
from posbasket.promotions.candidates.pairs import MAJORITY_FRACTION, MIN_PROMPT_ATTACH_RATE, generate_candidates_by_kind
from posbasket.promotions.offers import Candidate

MAX_CATEGORIES = 5
WEIGHT_PER_BASKET = 0.01  # ranks these candidates below those of any association


def generate_category_candidates(finder: AssociationFinder, formats: Formats) -> Iterator[Candidate]:
    """Yield fallback candidates anchored on the largest category, if it is in most baskets.

    `finder` must be at category level.
    """
    context, artefact_filter = finder.context, finder.artefact_filter
    categories = finder.best_sellers[:MAX_CATEGORIES]
    if not categories or context.item_counts[categories[0]] < MAJORITY_FRACTION * len(context.sales):
        return
    for items in ((categories[0], add_on) for add_on in categories[1:]):
        counts = context.get_attach_counts(items)
        if counts.with_add_on_count < MIN_PAIRING_COUNT or counts.rate < MIN_PROMPT_ATTACH_RATE:
            continue
        if artefact_filter.are_similar(*items) or artefact_filter.is_till_artefact(items):
            continue
        anchor_name, add_on_name = context.get_names(items)
        rationale = _("Most customers buy {main}. Of those {buyers}, {both} also took {other}.").format(
            main=anchor_name,
            other=add_on_name,
            buyers=formats.format_number(counts.anchor_count),
            both=formats.format_number(counts.with_add_on_count),
        )
        weight = WEIGHT_PER_BASKET * finder.count_recent_baskets(counts.baskets_with_add_on)
        for candidate in generate_candidates_by_kind(context, [items], "counted", weight):
            yield replace(candidate, rationale=rationale, omits_pair_counts=True, is_speculative=True, is_fallback=True)
