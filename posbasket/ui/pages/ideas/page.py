"""The Ideas page: a tab of promotion ideas, and a tab of their trials."""

from collections.abc import Callable
from functools import partial

from posbasket.core.i18n import _
from posbasket.promotions.offers import Idea
from posbasket.reports.table_export import export_ideas
from posbasket.ui.actions import export_table, print_report, print_staff_card
from posbasket.ui.dialogs.own_idea import OwnIdeaDialog
from posbasket.ui.pages.base import Page, create_level_box, create_title_row
from posbasket.ui.pages.ideas.idea_detail import IdeaDetail
from posbasket.ui.pages.ideas.trials import TrialsView
from posbasket.ui.session import SALES_KEY_PREFIX, PromotionResults, load_promotions
from posbasket.ui.widgets.factories import (
    create_button,
    create_column,
    create_menu_button,
    create_panel,
    create_row,
    create_tabs,
    select_value,
    set_layout,
    set_stretch,
)
from posbasket.ui.widgets.table import TableColumn, TableView

CATEGORY_TASK_KEY = SALES_KEY_PREFIX + "category-ideas"


class IdeasPage(Page):
    help_page = "ideas.md"

    def build_widgets(self) -> None:
        self._selected_offer_key = ""  # reselected when the ideas are reloaded
        self.level_box = create_level_box(self.refresh_view)
        self.table = TableView(_("Ideas"), [TableColumn(_("Ideas"), _format_idea)])
        self.table.use_list_style(line_count=3)
        self.detail = IdeaDetail(self.session)
        self.trials_view = TrialsView(self.session)
        ideas_tab = create_panel(
            create_row(set_stretch(self.table, 2), set_stretch(self.detail, 3), spacing=12), margin=2
        )
        self.tabs = create_tabs({_("Ideas"): ideas_tab, _("Trials"): self.trials_view})
        self._own_idea_button = create_button(_("Your own idea…"), self._open_own_idea_dialog)
        self._more_button = create_menu_button(_("More"), self._get_menu_actions)
        title_row = create_title_row(_("Ideas"), self.level_box, self._own_idea_button, self._more_button)
        set_layout(self, create_column(title_row, set_stretch(self.tabs)))
        self.setFocusProxy(self.table)
        self.table.selection_changed.connect(self._show_selected_idea)
        self.detail.trial_started.connect(lambda: self.tabs.setCurrentWidget(self.trials_view))

    def refresh_view(self) -> None:
        session, level = self.session, self.level_box.currentData()
        promotions = session.promotions
        assert session.overview
        for control in self._own_idea_button, self._more_button, self.level_box:
            control.setEnabled(session.overview.status.baskets > 0)
        if not self.has_changed("ideas", promotions, session.is_stopped, level == "product"):
            return
        self.trials_view.set_verdicts(promotions.verdicts if promotions else None)
        session.task_runner.discard_tasks(CATEGORY_TASK_KEY)
        if promotions is None or any(idea.offer.level != level for idea in self.table.rows):
            self.table.set_rows([], session.pending_text)
        if promotions and level == "product":
            self._set_promotions(promotions)
        elif promotions:
            session.run_query(
                partial(load_promotions, level=level),
                self._set_promotions,
                label=_("Looking for ideas"),
                key=CATEGORY_TASK_KEY,
                on_failure=lambda error: self.table.set_rows([], self.handle_load_error(error)),
            )

    def show_subject(self, subject: object) -> None:
        """Select the `Idea` `subject`, now or once the list that contains it has loaded."""
        assert isinstance(subject, Idea)
        select_value(self.level_box, subject.offer.level)
        self.refresh_view()
        self.tabs.setCurrentIndex(0)
        self._selected_offer_key = subject.offer.key
        for index, idea in enumerate(self.table.rows):
            if idea.offer.key == subject.offer.key:
                self.table.selectRow(index)

    def _set_promotions(self, promotions: PromotionResults) -> None:
        keys = [idea.offer.key for idea in promotions.ideas]
        index = keys.index(self._selected_offer_key) if self._selected_offer_key in keys else self.table.cursor_index
        self.table.set_rows(promotions.ideas, promotions.empty_reason, index)

    def _show_selected_idea(self) -> None:
        if idea := self.table.get_current_row():
            self._selected_offer_key = idea.offer.key
        self.detail.set_idea(idea)

    def _open_own_idea_dialog(self) -> None:
        OwnIdeaDialog(self, self.session, self.show_subject).open()

    def _get_menu_actions(self) -> dict[str, Callable[[], object]]:
        session, level = self.session, self.level_box.currentData()
        write_table = partial(export_ideas, self.table.rows)
        actions: dict[str, Callable[[], object]] = {
            _("Print the report…"): partial(print_report, self, session, level),
            _("Print the staff card…"): partial(print_staff_card, self, session, level),
            _("Export the ideas…"): partial(export_table, self, session, _("ideas"), write_table),
        }
        if session.promotions and session.promotions.dismissed_count:
            title = _("Bring back dismissed ideas ({count})").format(count=session.promotions.dismissed_count)
            actions[title] = partial(session.apply_edit, lambda shop: shop.ideas.restore_dismissed())
        return actions


def _format_idea(idea: Idea) -> str:
    return _("New: {headline}").format(headline=idea.headline) if idea.is_new else idea.headline
