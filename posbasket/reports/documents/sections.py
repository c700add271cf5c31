"""Blocks and labels shared by several documents."""

from collections.abc import Sequence

from posbasket.core.formats import Formats
from posbasket.core.i18n import _, ngettext
from posbasket.promotions.deals import Deal
from posbasket.promotions.offers import Idea, Offer, get_evidence_grade_label, get_kind_label
from posbasket.promotions.trials.trial import Trial
from posbasket.reports.layout.blocks import Block, build_framed, stack_blocks
from posbasket.reports.layout.pagination import Paper
from posbasket.reports.layout.templates import COMMON_TEMPLATE

MAX_FOOTER_NAME_LENGTH = 50  # characters


def build_header(title: str, shop_name: str, is_demo: bool, paper: Paper, width: float, *subtitles: str) -> Block:
    """Return the top of a document: the shop's name, `title`, the non-empty `subtitles` and any demo notice."""
    lines = list(filter(None, subtitles))
    heading = COMMON_TEMPLATE.render_block("header", width, title, shop_name, lines, paper.is_roll)
    return stack_blocks(heading, *build_demo_notice(is_demo, width), Block(), gap=8)


def build_demo_notice(is_demo: bool, width: float) -> list[Block]:
    """Return a list with the notice that the sales are synthetic if `is_demo`, or else an empty list."""
    text = _("Demo: this café and its sales are made up.")
    return [COMMON_TEMPLATE.render_block("notice", width, text)] if is_demo else []


def format_footer(title: str, shop_name: str, is_demo: bool, scope_text: str = "") -> str:
    """Return a line that identifies the document on each of its pages."""
    if len(shop_name) > MAX_FOOTER_NAME_LENGTH:
        shop_name = shop_name[:MAX_FOOTER_NAME_LENGTH] + "…"
    return " · ".join(filter(None, [_("Made-up demo") if is_demo else shop_name, title, scope_text]))


def build_section_title(title: str, width: float, introduction: str = "") -> Block:
    """Return a section's heading and introduction with their spacing. `width` is in pixels of 1/96 inch."""
    return stack_blocks(Block(12), COMMON_TEMPLATE.render_block("section", width, title, introduction), Block(5))


def build_note(text: str, width: float) -> Block:
    """Return `text` in a frame."""
    return build_framed(lambda inner_width: COMMON_TEMPLATE.render_block("paragraph", inner_width, text), width)


def build_key_figures(figures: Sequence[tuple[str, str]], paper: Paper, width: float) -> Block:
    """Lay out (label, value) pairs: side by side on a sheet, or one per line on a roll."""
    return COMMON_TEMPLATE.render_block("figure_lines" if paper.is_roll else "figure_tiles", width, figures)


def format_idea_tags(idea: Idea) -> str:
    """Return a line with the idea's status, kind and evidence grade."""
    status_tags = [_("New") * idea.is_new, _("Your own") * idea.is_own]
    tags = [*status_tags, get_kind_label(idea.kind), get_evidence_grade_label(idea.evidence_grade)]
    return " · ".join(filter(None, tags))


def format_break_even(deal: Deal, formats: Formats) -> tuple[str, str]:
    """Return the break-even point as (value, caption), such as ("12", "extra sales to break even in 30 days")."""
    if deal.break_even_sales is None:
        return _("Never"), _("breaks even")
    caption = ngettext("extra sale to break even", "extra sales to break even", deal.break_even_sales)
    if deal.day_count:
        period_template = ngettext("in {days} day", "in {days} days", deal.day_count)
        caption += " " + period_template.format(days=formats.format_number(deal.day_count))
    return formats.format_number(deal.break_even_sales), caption


def format_trial_dates(trial: Trial, formats: Formats) -> str:
    if not trial.list_days():
        return _("Stopped before it began")
    return formats.format_date_range(trial.first_day, trial.last_day)


def format_offer_hours(offer: Offer, formats: Formats) -> str:
    """Return the offer's hours as a range, or "" if it runs all day."""
    if not offer.hours:
        return ""
    start, end = formats.format_hour(offer.hours[0]), formats.format_hour(offer.hours[-1] + 1)
    return _("From {start} to {end}").format(start=start, end=end)
