"""Short documents: the staff card, the sheet of one idea, and the sign for customers."""

from functools import partial

from posbasket.core.formats import Formats
from posbasket.core.i18n import _
from posbasket.promotions.idea_text import IdeaFormatter
from posbasket.promotions.offers import Idea, Offer
from posbasket.reports.documents import sections
from posbasket.reports.documents.scope import format_scope
from posbasket.reports.layout.blocks import (
    Block,
    Box,
    PositionedBlock,
    add_top_rule,
    attach_header,
    fit_to_single_page,
    overlay_blocks,
    shrink_to_fit,
    stack_blocks,
)
from posbasket.reports.layout.pagination import Document, Paper
from posbasket.reports.layout.templates import MacroTemplate
from posbasket.shop.report import Report

TEMPLATE = MacroTemplate("cards")
MAX_STAFF_CARD_ZOOM, MAX_IDEA_SHEET_ZOOM = 1.25, 1.35
SIGN_LAYOUT_WIDTH = 400  # a sign is laid out at this width, and then scaled to its paper
SIGN_PADDING_FRACTION = 0.06  # of the content width


def build_staff_card(report: Report, paper: Paper) -> Document:
    """Return a table of the add-ons that staff should suggest with each anchor.

    It derives from `report.ideas`, so it omits offers that are dismissed, no longer on sale or under trial.
    """
    title, width = _("Staff card"), paper.content_width
    build_blocks = partial(_build_staff_card_blocks, report, paper)
    if paper.is_roll:
        return Document(title, paper, [build_blocks(width)])
    blocks = fit_to_single_page(build_blocks, width, paper.content_height, MAX_STAFF_CARD_ZOOM)
    footer = sections.format_footer(title, report.shop_name, report.is_demo, format_scope(report))
    return Document(title, paper, [blocks], footer)


def _build_staff_card_blocks(report: Report, paper: Paper, width: float) -> list[Block]:
    offers_by_anchor: dict[str, list[Offer]] = {}
    for idea in report.ideas:
        offers_by_anchor.setdefault(idea.offer.anchor_label, []).append(idea.offer)
    rows = []
    for anchor, offers in offers_by_anchor.items():
        add_ons = [(offer.add_on, sections.format_offer_hours(offer, report.formats)) for offer in offers]
        prompt = TEMPLATE.render_block("roll_prompt" if paper.is_roll else "prompt", width, anchor, add_ons)
        rows.append(add_top_rule(prompt, width, 5 if paper.is_roll else 10))
    instructions = (
        _("Ask once, as the order is taken. One suggestion is enough.")
        if rows
        else _("There is nothing to suggest yet. Print this card again when there are more sales.")
    )
    header = sections.build_header(_("What to suggest"), report.shop_name, report.is_demo, paper, width, instructions)
    header_row = Block() if paper.is_roll else stack_blocks(TEMPLATE.render_block("prompt_header", width), Block(4))
    return [header, *attach_header(header_row, rows)]


def build_idea_sheet(idea: Idea, shop_name: str, formats: Formats, paper: Paper, is_demo: bool = False) -> Document:
    """Return one page for the owner with the action, evidence and cost of `idea`."""
    title = _("Promotion idea")

    def build_blocks(width: float) -> list[Block]:
        tags = sections.format_idea_tags(idea)
        blocks = [sections.build_header(idea.headline, shop_name, is_demo, paper, width, tags)]
        if idea.deal:
            blocks.append(sections.build_key_figures(_list_deal_figures(idea, formats), paper, width))
        paragraphs = {_("What to do"): idea.action, _("Why"): idea.evidence, _("What it costs"): idea.deal_summary}
        if idea.kind != "no-discount":
            paragraphs[_("How to know")] = _(
                "Start a trial under Ideas. It picks days with and without the offer, and tells you whether it paid."
            )
        blocks += [sections.build_section_title(heading, width, text) for heading, text in paragraphs.items() if text]
        return blocks

    if paper.is_roll:
        return Document(title, paper, [build_blocks(paper.content_width)])
    page = shrink_to_fit(
        lambda width: stack_blocks(*build_blocks(width)), paper.content_width, paper.content_height, MAX_IDEA_SHEET_ZOOM
    )
    return Document(title, paper, [[page]], sections.format_footer(title, shop_name, is_demo))


def _list_deal_figures(idea: Idea, formats: Formats) -> list[tuple[str, str]]:
    """Return (label, value) pairs for `idea.deal`, which must be set. A deal on categories has no single price."""
    deal = idea.deal
    assert deal
    break_even_value, break_even_caption = sections.format_break_even(deal, formats)
    format_money = partial(IdeaFormatter(formats).format_money, deal)
    price_figures = [(_("Deal price"), format_money(deal.price))] if idea.offer.level == "product" else []
    return [
        *price_figures,
        (_("Discount"), format_money(deal.discount)),
        (break_even_caption[0].upper() + break_even_caption[1:], break_even_value),
    ]


def has_sign(idea: Idea) -> bool:
    """Return whether `idea` has an offer to advertise with `build_offer_sign`."""
    return idea.kind != "no-discount"


def build_offer_sign(idea: Idea, shop_name: str, formats: Formats, paper: Paper, is_demo: bool = False) -> Document:
    """Return a framed sign that advertises `idea`. Customers read it, so it omits margins, counts and stock flags."""
    offer, width = idea.offer, paper.content_width
    padding = SIGN_PADDING_FRACTION * width
    inner_width = width - 2 * padding

    def build_content(layout_width: float) -> Block:
        terms = _format_sign_terms(idea, formats)
        blocks = [TEMPLATE.render_block("sign", layout_width, offer.anchor_label, offer.add_on, *terms)]
        if shop_name:
            blocks.append(TEMPLATE.render_block("sign_shop_name", layout_width, shop_name))
        return stack_blocks(*blocks, *sections.build_demo_notice(is_demo, layout_width), gap=24)

    max_height = min(paper.content_height, 2 * width) - 2 * padding
    content = shrink_to_fit(build_content, inner_width, max_height, inner_width / SIGN_LAYOUT_WIDTH)
    height = content.height + 2 * padding if paper.is_roll else paper.content_height
    frame = Box(width, height, width / 150)
    sign = overlay_blocks(PositionedBlock(frame), PositionedBlock(content, padding, (height - content.height) / 2))
    return Document(_("Offer sign"), paper, [[sign]])


def _format_sign_terms(idea: Idea, formats: Formats) -> tuple[str, str, list[str]]:
    """Return (the line above the products, the price, the lines below the price). Any but the first may be empty."""
    offer, deal = idea.offer, idea.deal
    hours_text = sections.format_offer_hours(offer, formats)
    if not deal:
        return _("Try them together"), "", [hours_text]
    format_money = partial(IdeaFormatter(formats).format_money, deal)
    if offer.level == "category":
        return _("Choose one of each"), _("{discount} off").format(discount=format_money(deal.discount)), [hours_text]
    full_price_text = _("instead of {price}").format(price=format_money(deal.full_price))
    return _("Better together"), format_money(deal.price), [full_price_text, hours_text]
