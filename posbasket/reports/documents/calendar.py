"""The printed calendar of a trial's on and off days, for display at the till."""

from datetime import date
from itertools import groupby

from posbasket.core.formats import Formats
from posbasket.core.i18n import _
from posbasket.promotions.trials.trial import Trial
from posbasket.reports.documents import sections
from posbasket.reports.layout.blocks import Block, Box, PositionedBlock, attach_header, overlay_blocks, stack_blocks
from posbasket.reports.layout.pagination import Document, Paper
from posbasket.reports.layout.templates import MacroTemplate

TEMPLATE = MacroTemplate("calendar")
ROW_GAP = 3
MIN_CELL_HEIGHT, MAX_CELL_HEIGHT, ROLL_CELL_HEIGHT = 22, 80, 34
BADGE_WIDTH, BADGE_HEIGHT = 36, 18  # the badge shows a day's state


def build_trial_calendar(
    trial: Trial, shop_name: str, formats: Formats, paper: Paper, is_demo: bool = False
) -> Document:
    """Return the staff instructions for `trial` and a grid of its days, with one row per week."""
    title, width, dates_text = _("Trial calendar"), paper.content_width, sections.format_trial_dates(trial, formats)
    introduction = stack_blocks(
        sections.build_header(trial.headline, shop_name, is_demo, paper, width, f"{title} · {dates_text}"),
        TEMPLATE.render_block("instructions", width, _list_instructions(trial)),
        Block(8),
    )
    gutter = ROW_GAP if paper.is_roll else 3 * ROW_GAP  # separates a badge from the next day's date
    first_weekday, column_pitch = formats.locale.first_week_day, (width + gutter) / 7
    cell_width = column_pitch - gutter
    weekday_names = [formats.format_weekday((first_weekday + column) % 7) for column in range(7)]
    labels = [TEMPLATE.render_block("weekday", cell_width, name, paper.is_roll) for name in weekday_names]
    header_row = overlay_blocks(*(PositionedBlock(label, column * column_pitch) for column, label in enumerate(labels)))

    def get_column(day: date) -> int:
        return (day.weekday() - first_weekday) % 7

    weeks = [list(week) for _start, week in groupby(trial.list_days(), lambda day: day.toordinal() - get_column(day))]
    grid_height = paper.content_height - introduction.height - header_row.height
    fitting_height = grid_height // max(len(weeks), 1) - ROW_GAP
    cell_height = ROLL_CELL_HEIGHT if paper.is_roll else min(max(fitting_height, MIN_CELL_HEIGHT), MAX_CELL_HEIGHT)

    def position_cell(day: date) -> PositionedBlock:
        cell = _build_day_cell(trial, day, formats, cell_width, cell_height)
        return PositionedBlock(cell, get_column(day) * column_pitch, ROW_GAP)

    rows = [overlay_blocks(*map(position_cell, week)) for week in weeks]
    footer = sections.format_footer(title, shop_name, is_demo, dates_text)
    return Document(title, paper, [[introduction, *attach_header(header_row, rows)]], footer)


def _build_day_cell(trial: Trial, day: date, formats: Formats, width: float, height: float) -> Block:
    """Return a cell with the date and a state badge. It is mostly blank, to save ink and allow handwritten notes."""
    state, is_narrow = trial.get_day_state(day), width < 2 * BADGE_WIDTH
    badge_width = width if is_narrow else BADGE_WIDTH
    badge_height = height if height < 2 * BADGE_HEIGHT and not is_narrow else BADGE_HEIGHT
    state_label = TEMPLATE.render_block("day_state", badge_width, state)
    badge = overlay_blocks(
        PositionedBlock(Box(badge_width, badge_height) if state == "on" else Block()),
        PositionedBlock(state_label, 0, (badge_height - state_label.height) / 2),
    )
    date_label = TEMPLATE.render_block("date", 4 * width, formats.format_short_day(day), is_narrow)  # never wraps
    inset, is_date_above_badge = 2 if is_narrow else 5, badge_height < height
    zoom = min(1, (width - 2 * inset - (0 if is_date_above_badge else badge_width)) / date_label.used_width)
    date_y = 2 if is_date_above_badge else (height - zoom * date_label.height) / 2
    return overlay_blocks(
        PositionedBlock(Box(width, height, 1.8 if state == "on" else 0.6)),
        PositionedBlock(date_label, inset, date_y, zoom),
        PositionedBlock(badge, width - badge_width, height - badge_height),
    )


def _list_instructions(trial: Trial) -> list[str]:
    schedule_text = (
        _("Run the offer on every day marked ON.")
        if trial.every_day
        else _(
            "Run the offer only on the days marked ON. On the others, take any sign down and do not mention it:"
            " they are what it is compared with."
        )
    )
    till_template = {
        "prices": _("Take the discount off the prices on the till."),
        "discount-line": _("Ring up both products, and the discount “{name}”."),
        "item": _("Ring it up as “{name}”."),
    }.get(trial.rung_up, "")
    has_skipped_days = any(trial.get_day_state(day) == "skip" for day in trial.list_days())
    skip_text = _("Days with a dash do not count.") if has_skipped_days else ""
    correction_text = f"{skip_text} {_('If a day goes otherwise, mark it here and correct it in the app.')}"
    return [line for line in (schedule_text, till_template.format(name=trial.till_name), correction_text) if line]
