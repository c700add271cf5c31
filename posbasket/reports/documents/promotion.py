"""The promotion report: a self-contained summary followed by details, or a short version on a receipt roll."""

from collections.abc import Sequence
from datetime import date, timedelta

from posbasket.core.formats import Formats
from posbasket.core.i18n import _
from posbasket.promotions.offers import Idea, get_evidence_grade_label
from posbasket.promotions.trials.sequential_test import Verdict
from posbasket.promotions.trials.text import format_outcome, format_verdict
from posbasket.reports.documents import sections
from posbasket.reports.documents.chart import build_chart_legend, build_chart_rows
from posbasket.reports.documents.scope import format_assumed_margin, format_missing_days, format_scope, list_assumptions
from posbasket.reports.layout.blocks import (
    Block,
    PositionedBlock,
    add_top_rule,
    attach_header,
    build_framed,
    fit_to_single_page,
    overlay_blocks,
    shrink_to_fit,
    stack_blocks,
)
from posbasket.reports.layout.pagination import Document, Paper
from posbasket.reports.layout.templates import MacroTemplate
from posbasket.shop.report import Report

TEMPLATE = MacroTemplate("promotion")
MIN_SUMMARY_IDEAS, MAX_SUMMARY_IDEAS = 3, 5
RANK_WIDTH, BADGE_WIDTH, GUTTER = 30, 92, 12
MAX_ZOOM = 1.15
MAX_UNTESTED_PAIRS = 8
MAX_ROLL_VERDICT_AGE = timedelta(days=28)  # the owner already knows an older verdict


def build_promotion_report(report: Report, paper: Paper) -> Document:
    """Lay out `report` on `paper`.

    The summary has the key figures and the top ideas. The details are the trial results, the pairings, the remaining
    ideas and the assumptions. A roll gets only the summary and the recent trial results.
    """
    title, width, height = _("Promotion report"), paper.content_width, paper.content_height
    if paper.is_roll:
        return Document(title, paper, [_build_roll_blocks(report, paper)])
    idea_count = _count_summary_ideas(report, paper)

    def build_summary(layout_width: float) -> list[Block]:
        return _build_summary(report, paper, idea_count, layout_width)

    def build_details(layout_width: float) -> list[Block]:
        return [
            *_build_trial_results(report.verdicts, report.formats, layout_width),
            *_build_pairings(report, layout_width),
            *_build_remaining_ideas(report.ideas[idea_count:], report.formats, layout_width),
            *_build_assumptions(report, layout_width),
        ]

    def build_all(layout_width: float) -> list[Block]:
        return build_summary(layout_width) + build_details(layout_width)

    if idea_count < MIN_SUMMARY_IDEAS:  # too few to fill a separate page
        block_groups = [fit_to_single_page(build_all, width, height, MAX_ZOOM)]
    else:
        summary = shrink_to_fit(
            lambda layout_width: stack_blocks(*build_summary(layout_width)), width, height, MAX_ZOOM
        )
        block_groups = [[summary], fit_to_single_page(build_details, width, height, MAX_ZOOM)]
    footer = sections.format_footer(title, report.shop_name, report.is_demo, report.date_range_text)
    return Document(title, paper, block_groups, footer)


def _count_summary_ideas(report: Report, paper: Paper) -> int:
    """Return how many ideas fit on the first page. MIN_SUMMARY_IDEAS are retained even if the page must be shrunk."""
    blocks = _build_summary(report, paper, MAX_SUMMARY_IDEAS, paper.content_width)
    idea_count = min(MAX_SUMMARY_IDEAS, len(report.ideas))
    while idea_count > MIN_SUMMARY_IDEAS and stack_blocks(*blocks).height > paper.content_height:
        blocks.pop()
        idea_count -= 1
    return idea_count


def _build_roll_blocks(report: Report, paper: Paper) -> list[Block]:
    width, cutoff_day = paper.content_width, (report.last_day or date.max) - MAX_ROLL_VERDICT_AGE
    recent_verdicts = [verdict for verdict in report.verdicts if verdict.trial.last_day >= cutoff_day]
    return [
        *_build_summary(report, paper, MIN_SUMMARY_IDEAS, width),
        *_build_trial_results(recent_verdicts, report.formats, width),
    ]


def _build_summary(report: Report, paper: Paper, idea_count: int, width: float) -> list[Block]:
    """Return the header, the key figures and any warnings, then one block for each of the first `idea_count` ideas."""
    formats, ideas = report.formats, report.ideas[:idea_count]
    figures = [(_("Baskets"), formats.format_number(report.basket_count))]
    if report.open_day_count:
        figures.append((_("Days with sales"), formats.format_number(report.open_day_count)))
    if report.takings is not None:
        figures.append((_("Takings"), formats.format_money(report.takings)))
    multi_product_percent = round(100 * report.multi_product_fraction)
    figures.append((_("Bought two or more"), _("{count} of 100").format(count=multi_product_percent)))
    title = _("Promotion report")
    blocks = [
        sections.build_header(title, report.shop_name, report.is_demo, paper, width, format_scope(report)),
        sections.build_key_figures(figures, paper, width),
    ]
    warnings = [format_missing_days(report), report.too_early.sentence if report.too_early else ""]
    blocks += [stack_blocks(Block(8), sections.build_note(warning, width)) for warning in warnings if warning]
    if not ideas:
        return [*blocks, sections.build_section_title(_("What to try next"), width, _explain_no_ideas(report))]
    has_assumed_margin = any(idea.deal and idea.deal.margin_assumed for idea in ideas)
    introduction = format_assumed_margin(report) if has_assumed_margin else ""
    rows = [_build_idea_row(rank, idea, formats, paper, width) for rank, idea in enumerate(ideas, 1)]
    return [*blocks, *attach_header(sections.build_section_title(_("What to try next"), width, introduction), rows)]


def _explain_no_ideas(report: Report) -> str:
    if report.too_early:
        return _("Nothing yet. Keep importing your sales, and ideas will appear here.")
    return _(
        "These sales give no idea that holds up. Try a longer period or the view by category,"
        " or make an idea of your own under Ideas."
    )


def _build_idea_row(rank: int, idea: Idea, formats: Formats, paper: Paper, width: float) -> Block:
    """Return the idea's rank and text, with a break-even badge if it has a deal and `paper` is a sheet."""
    tags = sections.format_idea_tags(idea)
    if paper.is_roll:
        return add_top_rule(TEMPLATE.render_block("roll_idea", width, rank, idea, tags), width)
    columns, text_width = [PositionedBlock(TEMPLATE.render_block("rank", RANK_WIDTH, rank))], width - RANK_WIDTH
    if idea.deal:
        value, caption = sections.format_break_even(idea.deal, formats)
        badge = build_framed(
            lambda inner_width: TEMPLATE.render_block("break_even", inner_width, value, caption), BADGE_WIDTH, 5
        )
        columns.append(PositionedBlock(badge, width - BADGE_WIDTH, 2))
        text_width -= BADGE_WIDTH + GUTTER
    columns.insert(1, PositionedBlock(TEMPLATE.render_block("summary_idea", text_width, idea, tags), RANK_WIDTH))
    return add_top_rule(overlay_blocks(*columns), width, 7)


def _build_trial_results(verdicts: Sequence[Verdict], formats: Formats, width: float) -> list[Block]:
    rows = []
    for verdict in verdicts:
        dates_text = sections.format_trial_dates(verdict.trial, formats)
        texts = format_outcome(verdict), verdict.trial.headline, dates_text, format_verdict(verdict, formats)
        rows.append(add_top_rule(TEMPLATE.render_block("trial", width, *texts), width))
    return attach_header(sections.build_section_title(_("Trial results"), width), rows)


def _build_pairings(report: Report, width: float) -> list[Block]:
    """Return the chart of pairings, or the most frequent pairs if the sample is too small for a significance test."""
    if report.pairings:
        header = stack_blocks(sections.build_section_title(_("Bought together"), width), build_chart_legend(width))
        return attach_header(header, build_chart_rows(report.pairings, report.formats, width))
    if report.too_early and report.too_early.most_frequent_pairs:
        introduction = _("These are plain counts, and may well be chance.")
        header = sections.build_section_title(_("Most often in one basket so far"), width, introduction)
        rows = []
        for pair in report.too_early.most_frequent_pairs[:MAX_UNTESTED_PAIRS]:
            count_text = report.formats.format_number(pair.count)
            row = TEMPLATE.render_block("untested_pair", width, pair.products, pair.count, count_text)
            rows.append(add_top_rule(row, width, 3))
        return attach_header(header, rows)
    message = _("No products go together more than chance explains.")
    return [sections.build_section_title(_("Bought together"), width, message)]


def _build_remaining_ideas(ideas: Sequence[Idea], formats: Formats, width: float) -> list[Block]:
    header = sections.build_section_title(_("More ideas"), width, _("The case for each is in the app, under Ideas."))
    rows = []
    for idea in ideas:
        if idea.deal:
            annotation = " ".join(sections.format_break_even(idea.deal, formats))
        else:
            annotation = get_evidence_grade_label(idea.evidence_grade)
        rows.append(add_top_rule(TEMPLATE.render_block("remaining_idea", width, idea, annotation), width, 3))
    return attach_header(header, rows)


def _build_assumptions(report: Report, width: float) -> list[Block]:
    rows = [
        stack_blocks(TEMPLATE.render_block("assumption", width, subject, explanation), Block(3))
        for subject, explanation in list_assumptions(report)
    ]
    return attach_header(sections.build_section_title(_("What this report assumes"), width), rows)
