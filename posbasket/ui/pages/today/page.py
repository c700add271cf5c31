"""The Today page: the End of day button, the last import's result, a sales summary and the top ideas."""

from datetime import timedelta
from functools import partial

from PySide6.QtWidgets import QWidget

from posbasket.core.i18n import _, ngettext
from posbasket.promotions.offers import Idea
from posbasket.shop.overview import Overview
from posbasket.ui.charts.bars import BarChart
from posbasket.ui.charts.heat import TrafficHeatmap
from posbasket.ui.pages.base import Page
from posbasket.ui.pages.today.import_summary import ImportSummaryView
from posbasket.ui.pages.today.sales_summary import build_day_bars, build_day_figures
from posbasket.ui.pages.today.welcome import WelcomeView
from posbasket.ui.widgets.factories import (
    CardButton,
    create_button,
    create_card,
    create_column,
    create_label,
    create_panel,
    create_row,
    create_scroll_area,
    create_tabs,
    replace_widgets,
    set_layout,
    set_optional_text,
    set_stretch,
)

MAX_IDEAS = 3
MAX_CHART_DAYS = 56
# Older missing days are only marked in the chart: the user has already been warned, and the shop may have been closed.
MISSING_DAY_WARNING_DAYS = 14
MAX_LISTED_MISSING_DAYS = 4


class TodayPage(Page):
    help_page = "end-of-day.md"

    def build_widgets(self) -> None:
        self._title_label = create_label(role="title")
        self._end_of_day_button = create_button(_("End of day"), self.end_of_day.run_interactive, "main")
        self._print_button = create_button(_("Print report"), self._print_report)
        self._print_button.setStyleSheet("min-height: 52px")
        self.import_summary = ImportSummaryView(self.end_of_day, self.navigation_requested.emit)
        self._welcome_view = WelcomeView(self.session)
        self._figure_row, self._idea_column = create_row(), create_column(spacing=6)
        self._missing_days_label = create_label(role="warning")
        self._day_chart, self._traffic_heatmap = BarChart(_("Sales by day")), TrafficHeatmap(_("Busy hours"))
        charts = create_tabs({_("Sales by day"): self._day_chart, _("Busy hours"): self._traffic_heatmap})
        heading = create_label(_("Worth trying"), "heading")
        self._results_panel = create_panel(
            create_column(
                self._figure_row, self._missing_days_label, heading, self._idea_column, set_stretch(charts), spacing=6
            )
        )
        body = create_panel(create_column(self.import_summary, self._welcome_view, set_stretch(self._results_panel)))
        title_row = create_row(set_stretch(self._title_label), self._print_button, self._end_of_day_button)
        set_layout(self, create_column(title_row, set_stretch(create_scroll_area(body))))
        self.end_of_day.changed.connect(self.refresh_view)
        self.setFocusProxy(self._end_of_day_button)

    def refresh_view(self) -> None:
        if (overview := self.session.overview) is None:
            return
        has_sales = overview.status.receipts > 0
        self._title_label.setText(overview.settings.shop_name[:60] or (_("Today") if has_sales else _("Welcome")))
        # The button stays enabled during an import, because disabling it would move the keyboard focus.
        self._end_of_day_button.setText(_("Importing…") if self.end_of_day.is_running else _("End of day"))
        self._print_button.setVisible(has_sales)
        self._print_button.setEnabled(overview.status.baskets > 0)
        self._welcome_view.setVisible(not has_sales)
        self._results_panel.setVisible(has_sales)
        if self.has_changed("import_result", self.end_of_day.last_result, self.end_of_day.error_message):
            self.import_summary.refresh_view(overview)
        if self.has_changed("days", overview):
            self._show_sales_summary(overview)
        promotions = self.session.promotions
        if self.has_changed("ideas", promotions, self.session.is_stopped):
            cards = [self._create_idea_card(idea) for idea in promotions.ideas[:MAX_IDEAS]] if promotions else []
            empty_text = promotions.empty_reason if promotions else self.session.pending_text
            replace_widgets(self._idea_column, cards or [create_card(create_label(empty_text, "muted"))])

    def _show_sales_summary(self, overview: Overview) -> None:
        formats = overview.formats
        replace_widgets(self._figure_row, [_create_figure_card(*figure) for figure in build_day_figures(overview)])
        bars, caption = build_day_bars(overview, MAX_CHART_DAYS)
        self._day_chart.set_bars(bars, caption, formats.format_number, _("These sales have no dates."))
        self._traffic_heatmap.set_traffic(overview.hourly_traffic, formats)
        set_optional_text(self._missing_days_label, _format_missing_days(overview))

    def _create_idea_card(self, idea: Idea) -> QWidget:
        grade_labels = {"confirmed": _("Confirmed"), "promising": _("Promising"), "counted": _("May be chance")}
        grade = grade_labels[idea.evidence_grade]
        tags = " · ".join([_("New"), grade]) if idea.is_new else grade
        header = create_row(set_stretch(create_label(idea.headline, "heading")), create_label(tags, "tag", wrap=False))
        open_idea = partial(self.navigation_requested.emit, "ideas", idea)
        return CardButton(idea.headline, open_idea, header, create_label(idea.evidence, "muted"))

    def _print_report(self) -> None:
        from posbasket.ui.actions import print_report

        print_report(self, self.session)


def _create_figure_card(caption: str, value: str, remark: str) -> QWidget:
    labels = create_label(caption, "muted"), create_label(value, "figure"), create_label(remark, "muted")
    return set_stretch(create_card(*labels, None), 0)


def _format_missing_days(overview: Overview) -> str:
    """Return the warning about recent days without sales, or "" if there are none."""
    max_age = timedelta(MISSING_DAY_WARNING_DAYS)
    missing_days = [day for day in overview.missing_days if day > overview.day_totals[-1].day - max_age]
    if not missing_days:
        return ""
    template = ngettext(
        "No sales for {count} day lately: {days}. If you were open, export that day from the till.",
        "No sales for {count} days lately: {days}. If you were open, export those days from the till.",
        len(missing_days),
    )
    day_labels = [overview.formats.format_short_day(day) for day in missing_days[-MAX_LISTED_MISSING_DAYS:]]
    if len(missing_days) > MAX_LISTED_MISSING_DAYS:
        day_labels.insert(0, "…")
    return template.format(count=len(missing_days), days=", ".join(day_labels))
