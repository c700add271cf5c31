"""Candidates for paid modifiers whose attach rate on a product is far below their rate on a similar product.

Among similar products, the reference is the one with the highest attach rate, and the targets are those far below it.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from posbasket.core.formats import Formats
from posbasket.core.i18n import _
from posbasket.promotions.candidates.associations import AssociationFinder
from posbasket.promotions.offers import Candidate, Offer
from posbasket.store import ModifierCount

MIN_PRODUCT_LINES = 30
MIN_RATE_RATIO = 2.5  # the reference's attach rate / the target's
MIN_Z_SCORE = 4.0  # high, because many modifiers and products are compared
MAX_ATTACH_RATE = 0.8  # a modifier chosen more often is part of the product
# A modifier that is almost never chosen may not suit the product at all, such as cold foam on lemonade.
MIN_MODIFIER_LINES, MIN_ATTACH_RATE = 4, 0.02


def generate_modifier_candidates(
    finder: AssociationFinder, modifier_counts: Iterable[ModifierCount], formats: Formats
) -> Iterator[Candidate]:
    """Yield one candidate per modifier and target product. `finder` must be at product level."""
    for reference, targets in _find_rate_gaps(finder, modifier_counts):
        for target in targets:
            offer = Offer("modifier", (target.product, target.modifier))
            score, rationale = _compute_score(finder, reference, target), _format_rationale(reference, target, formats)
            yield Candidate(offer, "confirmed", score, rationale=rationale, omits_pair_counts=True)


def generate_category_modifier_candidates(
    finder: AssociationFinder, modifier_counts: Iterable[ModifierCount], formats: Formats
) -> Iterator[Candidate]:
    """Yield one candidate per modifier and category, pooling the category's target products.

    `finder` must be at product level, although the offers are at category level.
    """
    context = finder.context
    for reference, targets in _find_rate_gaps(finder, modifier_counts):
        (reference_item,) = context.find_items((reference.product,)) or ()
        category = context.sales.products[reference_item].category
        if category and targets:
            pooled_target = replace(
                targets[0],
                product=", ".join(target.product for target in targets),
                line_count=sum(target.line_count for target in targets),
                product_line_count=sum(target.product_line_count for target in targets),
            )
            offer = Offer("modifier", (category, reference.modifier), "category")
            score = sum(_compute_score(finder, reference, target) for target in targets)
            rationale = _format_rationale(reference, pooled_target, formats)
            yield Candidate(offer, "confirmed", score, rationale=rationale, omits_pair_counts=True)


def _find_rate_gaps(
    finder: AssociationFinder, modifier_counts: Iterable[ModifierCount]
) -> Iterator[tuple[ModifierCount, list[ModifierCount]]]:
    """Yield (reference, targets) for each paid modifier within each group of substitutable products."""
    context = finder.context
    groups: dict[tuple[str, str], list[ModifierCount]] = {}
    for counts in modifier_counts:
        has_enough_lines = counts.line_count >= MIN_MODIFIER_LINES and counts.product_line_count >= MIN_PRODUCT_LINES
        if not (has_enough_lines and MIN_ATTACH_RATE <= _compute_attach_rate(counts) < MAX_ATTACH_RATE):
            continue
        if (items := context.find_items((counts.product,))) and finder.artefact_filter.is_standalone(items[0]):
            groups.setdefault((counts.modifier, context.get_substitute_group(items[0])), []).append(counts)
    for group in groups.values():
        reference = max(group, key=_compute_rate_lower_bound)
        if reference.surcharge and reference.surcharge > 0:
            yield reference, [counts for counts in group if _is_target(counts, reference)]


def _compute_attach_rate(counts: ModifierCount) -> float:
    return counts.line_count / counts.product_line_count


def _compute_rate_lower_bound(counts: ModifierCount) -> float:
    """Return the attach rate minus one Poisson standard error."""
    return _compute_attach_rate(counts) - math.sqrt(counts.line_count) / counts.product_line_count


def _is_target(counts: ModifierCount, reference: ModifierCount) -> bool:
    """Return whether the rate of `counts` is far below the reference's, by a pooled two-proportion z-test.

    A product on which the modifier is free is never a target.
    """
    rate, reference_rate = _compute_attach_rate(counts), _compute_attach_rate(reference)
    line_count, reference_line_count = counts.product_line_count, reference.product_line_count
    pooled_rate = (reference.line_count + counts.line_count) / (reference_line_count + line_count)
    standard_error = math.sqrt(pooled_rate * (1 - pooled_rate) * (1 / reference_line_count + 1 / line_count))
    is_free = counts.surcharge is not None and counts.surcharge <= 0
    is_far_below = reference_rate >= MIN_RATE_RATIO * rate and reference_rate - rate >= MIN_Z_SCORE * standard_error
    return is_far_below and not is_free


def _compute_score(finder: AssociationFinder, reference: ModifierCount, target: ModifierCount) -> float:
    """Return the margin on the target's recent baskets from closing half the gap between the attach rates.

    Only half counts, because the two products are not identical.
    """
    context = finder.context
    target_items = context.find_items((target.product,)) or ()
    basket_count = sum(finder.count_recent_baskets(context.get_basket_indices(item)) for item in target_items)
    rate_gap = _compute_attach_rate(reference) - _compute_attach_rate(target)
    return rate_gap / 2 * basket_count * float((reference.surcharge or 0) * context.default_margin)


def _format_rationale(reference: ModifierCount, target: ModifierCount, formats: Formats) -> str:
    def format_counts(counts: ModifierCount) -> str:
        return _("{taken} of {orders} orders of {product}").format(
            taken=formats.format_number(counts.line_count),
            orders=formats.format_number(counts.product_line_count),
            product=counts.product,
        )

    assert reference.surcharge
    return _("{modifier} adds {price}. It was taken with {many}, but only {few}.").format(
        modifier=reference.modifier,
        price=formats.format_money(reference.surcharge),
        many=format_counts(reference),
        few=format_counts(target),
    )
