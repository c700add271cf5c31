"""The "shift-stock" candidates: a flagged or slow-selling product as the add-on to an associated anchor."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice

import numpy as np

from posbasket.core.formats import Formats
from posbasket.core.i18n import _
from posbasket.promotions.candidates.associations import (
    MIN_NOTABLE_COUNT,
    MIN_PAIRING_COUNT,
    Association,
    AssociationFinder,
)
from posbasket.promotions.context import SalesContext
from posbasket.promotions.discounts import propose_deal
from posbasket.promotions.offers import Candidate

SLOW_FRACTION_OF_MEAN = 0.4  # a slow seller's basket count / the mean over the products on sale
FALLBACK_QUANTILE = 0.2  # products up to this quantile of basket count are fallbacks if they are not slow sellers
MIN_ANCHOR_COUNT_RATIO = 2  # anchor's baskets / add-on's: the anchor must bring customers that the add-on lacks
MAX_ADD_ON_PRICE_RATIO = 1.5  # add-on's price / anchor's
MAX_SLOW_SELLERS = 16
MAX_ANCHORS = 3  # more than one, so that a dismissed idea has a replacement


def generate_flagged_stock_candidates(finder: AssociationFinder, stock_flags: Mapping[str, str]) -> Iterator[Candidate]:
    """Yield up to MAX_ANCHORS candidates for each product in `stock_flags`, which maps product names to flags.

    Scores decrease with the anchor's rank, and expiring stock outranks overstock. A product without any association
    gets a best seller as its anchor.
    """
    context = finder.context
    for name, flag in stock_flags.items():
        if not (flagged_items := context.find_items((name,))):
            continue
        item, is_expiring = flagged_items[0], flag == "expiring"
        template = _("You marked {product} as expiring.") if is_expiring else _("You marked {product} as overstocked.")
        associations = [
            association
            for association in finder.find_pairings_with(item)
            if finder.artefact_filter.is_standalone(_get_other_item(association, item))
        ]
        paired_items = {association.items for association in associations}
        associations += [
            association for association in finder.count_with_best_sellers(item) if association.items not in paired_items
        ]
        associations.sort(key=partial(_compute_anchor_sort_key, finder, item), reverse=True)
        for rank, association in enumerate(associations[:MAX_ANCHORS]):
            items = _get_other_item(association, item), item
            yield Candidate(
                context.make_offer("shift-stock", items),
                association.evidence_grade,
                is_expiring + 1 / (2 + rank),
                propose_deal(context, items),
                template.format(product=name),
                is_speculative=association.is_speculative,
                is_requested=True,
            )


def _compute_anchor_sort_key(finder: AssociationFinder, item: int, association: Association) -> tuple[bool, float, int]:
    """Return (suits one customer, association weight, anchor's basket count). A larger key is a better anchor."""
    is_confirmed = association.evidence_grade == "confirmed"
    return (
        not finder.artefact_filter.is_multi_person_order(association.items, is_confirmed),
        association.weight if association.count >= MIN_NOTABLE_COUNT else 0,
        finder.context.item_counts[_get_other_item(association, item)],
    )


def generate_slow_seller_candidates(finder: AssociationFinder, formats: Formats) -> Iterator[Candidate]:
    """Yield candidates that offer a slow seller with a more popular product that it is associated with."""
    context = finder.context
    on_sale_counts = context.item_counts[context.on_sale]
    if not len(on_sale_counts):
        return
    max_slow_count = min(float(np.median(on_sale_counts)), SLOW_FRACTION_OF_MEAN * float(on_sale_counts.mean()))
    max_fallback_count = max(max_slow_count, float(np.quantile(on_sale_counts, FALLBACK_QUANTILE)))
    for item in islice(_iter_slow_sellers(finder, max_fallback_count), MAX_SLOW_SELLERS):
        rationale = _("A slow seller: {count} of {baskets} baskets hold {product}.").format(
            product=context.get_names((item,))[0],
            count=formats.format_number(int(context.item_counts[item])),
            baskets=formats.format_number(len(context.sales)),
        )
        for association in _find_slow_seller_associations(finder, item):
            items = _get_other_item(association, item), item
            if finder.is_notable(association) and _is_viable_anchor(context, *items) and finder.is_usable(association):
                has_clear_evidence = association.count >= MIN_PAIRING_COUNT and not association.is_speculative
                yield Candidate(
                    context.make_offer("shift-stock", items),
                    association.evidence_grade,
                    association.weight * context.get_unit_value(item),
                    propose_deal(context, items),
                    rationale,
                    is_speculative=association.is_speculative,
                    is_fallback=not has_clear_evidence or bool(context.item_counts[item] > max_slow_count),
                )


def _iter_slow_sellers(finder: AssociationFinder, max_count: float) -> Iterator[int]:
    """Yield the standalone items in at most `max_count` baskets. The most frequent, with the most data, come first."""
    context, item_counts = finder.context, finder.context.item_counts
    slow_items = np.flatnonzero(context.on_sale & (item_counts <= max_count) & (item_counts >= MIN_NOTABLE_COUNT))
    for item in slow_items[np.argsort(-item_counts[slow_items], kind="stable")].tolist():
        # A new product has few baskets without being slow, so the limit scales with its time on sale.
        on_sale_fraction = 1 - context.get_first_basket_index(item) / len(context.sales)
        if item_counts[item] <= max_count * (on_sale_fraction + 0.1) and finder.artefact_filter.is_standalone(item):
            yield item


def _find_slow_seller_associations(finder: AssociationFinder, item: int) -> list[Association]:
    """Return the pairings of `item` or, if it has none, its strongest associations with best sellers."""
    associations = finder.find_pairings_with(item)
    if finder.context.is_self_service:  # among thousands of products, some counts are high by chance
        return [association for association in associations if association.evidence_grade == "confirmed"]
    if associations:
        return associations
    return sorted(finder.count_with_best_sellers(item), key=lambda association: -association.z_score)[:MAX_ANCHORS]


def _is_viable_anchor(context: SalesContext, anchor: int, add_on: int) -> bool:
    """Return whether `anchor` sells much more often than `add_on`, and is not much cheaper."""
    anchor_pricing, add_on_pricing = context.get_pricing(anchor), context.get_pricing(add_on)
    if (
        anchor_pricing
        and add_on_pricing
        and add_on_pricing.price > MAX_ADD_ON_PRICE_RATIO * float(anchor_pricing.price)
    ):
        return False
    return bool(context.item_counts[anchor] >= MIN_ANCHOR_COUNT_RATIO * context.item_counts[add_on])


def _get_other_item(association: Association, item: int) -> int:
    return next(other for other in association.items if other != item)
