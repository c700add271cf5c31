"""The evidence paragraph of an idea, stated as basket counts."""

from dataclasses import replace
from decimal import Decimal

import numpy as np

from posbasket.core.formats import Formats
from posbasket.core.i18n import _
from posbasket.core.money import round_to_cents
from posbasket.core.periods import to_date
from posbasket.insights.pairings import compute_evidence
from posbasket.insights.pairings.evidence.text import describe_attach_rates
from posbasket.promotions.context import AttachCounts, Items, SalesContext
from posbasket.promotions.discounts import build_deal
from posbasket.promotions.offers import Candidate, Offer

EXAMPLE_DISCOUNT_PERCENT = 10
MAX_DISTORTION_RATIO = 1.1  # between figures over all baskets and figures since every item has been on sale


def describe_evidence(context: SalesContext, candidate: Candidate, formats: Formats) -> str:
    """Return the owner-facing evidence for `candidate`: its rationale, followed by its products' basket counts."""
    offer = candidate.offer
    items = context.find_items(offer.products)
    if candidate.omits_pair_counts or not items:
        return candidate.rationale
    sentences = [candidate.rationale, *_describe_association(context, candidate, items, formats)]
    if offer.kind == "no-discount":
        sentences.append(_describe_example_discount(context, items, formats))
    elif offer.hours or not (candidate.deal or candidate.is_speculative):  # those two state the counts elsewhere
        template = (
            _("In those hours, {both} of {buyers} {anchor} buyers took both.")
            if offer.hours
            else _("So far {both} took both, and {without} went without.")
        )
        sentences.append(_format_counts(template, offer, context.get_attach_counts(items, offer.hours), formats))
    return " ".join(filter(None, sentences))


def _describe_association(context: SalesContext, candidate: Candidate, items: Items, formats: Formats) -> list[str]:
    """Return sentences that compare the add-on's rate in the anchor's baskets with its rate in the other baskets.

    Offer days are excluded. Baskets from before every item was on sale are excluded if they would distort the
    figures by more than MAX_DISTORTION_RATIO.
    """
    offer, counts = candidate.offer, context.get_attach_counts(items)
    is_offer_free = context.get_offer_free_mask(items)
    is_counted = np.ones(len(context.sales), np.bool_) if is_offer_free is None else is_offer_free.copy()
    is_counted[: counts.start_index] = False
    other_basket_count = int(is_counted.sum()) - counts.anchor_count
    other_add_on_count = int(is_counted[context.get_basket_indices(items[-1])].sum()) - counts.with_add_on_count
    baseline_rate = other_add_on_count / other_basket_count if other_basket_count else None
    if candidate.is_speculative:
        # A comparison with the baseline would present sampling noise as an association.
        template = _(
            "{both} of {buyers} {anchor} buyers took {add_on}. No special link shows:"
            " this is a guess, with {without} customers to win."
        )
        count_sentence = _format_counts(template, offer, counts, formats)
    else:
        count_sentence = describe_attach_rates(
            offer.products, counts.with_add_on_count, counts.anchor_count, baseline_rate, None, formats=formats
        )
    if is_offer_free is not None:
        return [count_sentence, _("Days under an offer are not counted.")]

    overall = compute_evidence(context.sales, offer.products, formats)
    overall_other_count = max(overall.basket_count - overall.antecedent_count, 1)
    overall_baseline_rate = (overall.consequent_count - overall.count) / overall_other_count
    if (
        overall.antecedent_count > MAX_DISTORTION_RATIO * counts.anchor_count
        or (baseline_rate or 0) > MAX_DISTORTION_RATIO * overall_baseline_rate
    ):
        start_day = formats.format_day(to_date(context.sales.day[counts.start_index]))
        return [count_sentence, _("Counted since {day}, when both were on sale.").format(day=start_day)]
    if candidate.is_speculative:
        return [count_sentence]
    peak_times = "" if offer.hours else overall.peak_times
    trend = None if candidate.evidence_grade == "counted" else overall.trend
    return [replace(overall, peak_times=peak_times, trend=trend).summary]


def _format_counts(template: str, offer: Offer, counts: AttachCounts, formats: Formats) -> str:
    return template.format(
        anchor=offer.anchor_label,
        add_on=offer.add_on,
        both=formats.format_number(counts.with_add_on_count),
        without=formats.format_number(counts.without_add_on_count),
        buyers=formats.format_number(counts.anchor_count),
    )


def _describe_example_discount(context: SalesContext, items: Items, formats: Formats) -> str:
    """Return what a discount of EXAMPLE_DISCOUNT_PERCENT would have cost on the baskets with all of `items`."""
    count_text = formats.format_number(context.get_attach_counts(items).with_add_on_count)
    base_deal = build_deal(context, items, Decimal(0))
    if not base_deal:
        template = _("A discount on the pair would have gone to {both} baskets that held both anyway.")
        return template.format(both=count_text)
    deal = replace(base_deal, discount=round_to_cents(base_deal.full_price * EXAMPLE_DISCOUNT_PERCENT / 100))
    tax_note = "" if deal.net_discount == deal.discount else _(" before tax")
    return _("{percent}% off the pair would have given away {giveaway} on {both} baskets.").format(
        percent=EXAMPLE_DISCOUNT_PERCENT, giveaway=formats.format_money(deal.discount_cost) + tax_note, both=count_text
    )
