"""The Trials tab: each trial's verdict, and its schedule of days, which the user can correct."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial

from PySide6.QtWidgets import QWidget

from posbasket.core.i18n import _
from posbasket.promotions.trials.sequential_test import Verdict
from posbasket.promotions.trials.text import format_outcome, format_verdict
from posbasket.promotions.trials.trial import DayState
from posbasket.reports.documents.calendar import build_trial_calendar
from posbasket.ui.actions import print_document
from posbasket.ui.dialogs.base import MessageDialog
from posbasket.ui.dialogs.trial import TillEntryDialog
from posbasket.ui.session import Session
from posbasket.ui.widgets.factories import (
    create_button,
    create_column,
    create_label,
    create_menu_button,
    create_panel,
    create_row,
    set_layout,
    set_stretch,
)
from posbasket.ui.widgets.table import TableColumn, TableView


def _get_state_labels() -> dict[DayState, str]:
    return {"on": _("Offer on"), "off": _("Offer off"), "skip": _("Left out")}


class TrialsView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._trial_id = 0
        self.table = TableView(_("Trials"), [TableColumn(_("Trials"), self._format_trial)])
        self.table.use_list_style(line_count=3)
        self.outcome_label, self._verdict_label = create_label(role="figure"), create_label()
        columns = [TableColumn(_("Day"), self._format_day), TableColumn(_("That day"), self._format_day_state, 120)]
        self.day_table = TableView(_("Days of the trial"), columns)
        self._correct_button = create_menu_button(_("Correct this day"), self._get_correction_actions)
        buttons = create_row(
            self._correct_button,
            None,
            create_menu_button(_("More"), self._get_menu_actions),
            create_button(_("Calendar…"), self._print_calendar),
        )
        self._detail_panel = create_panel(
            create_column(self.outcome_label, self._verdict_label, set_stretch(self.day_table), buttons)
        )
        set_layout(self, create_row(set_stretch(self.table, 2), set_stretch(self._detail_panel, 3), spacing=12), 2)
        self.table.selection_changed.connect(self._show_selected_trial)
        self.day_table.selection_changed.connect(
            lambda: self._correct_button.setEnabled(self.day_table.get_current_row() is not None)
        )

    def set_verdicts(self, verdicts: Sequence[Verdict] | None) -> None:
        """Display `verdicts`, or a placeholder if it is None because they are not computed yet."""
        no_trials_text = _(
            "No trial yet. Choose an idea and press Start a trial: posbasket then tells you whether it paid."
        )
        is_same_list = verdicts is not None and len(verdicts) == len(self.table.rows)
        selected_index = self.table.cursor_index if is_same_list else 0
        self.table.set_rows(
            verdicts or [], self._session.pending_text if verdicts is None else no_trials_text, selected_index
        )

    def _show_selected_trial(self) -> None:
        verdict, overview = self.table.get_current_row(), self._session.overview
        self._detail_panel.setVisible(verdict is not None)
        if not (verdict and overview):
            self.day_table.set_rows([])
            return
        self.outcome_label.setText(format_outcome(verdict))
        self._verdict_label.setText(format_verdict(verdict, overview.formats))
        days = verdict.trial.list_days()
        latest_index = max(sum(day <= overview.day_totals[-1].day for day in days) - 1, 0) if overview.day_totals else 0
        previous_index = self.day_table.currentIndex().row() if verdict.trial.id == self._trial_id else -1
        self._trial_id = verdict.trial.id
        self.day_table.set_rows(
            days, _("It was stopped before it began."), previous_index if previous_index >= 0 else latest_index
        )

    def _format_trial(self, verdict: Verdict) -> str:
        return f"{format_outcome(verdict)}: {verdict.trial.headline}"

    def _format_day(self, day: date) -> str:
        return self._session.formats.format_long_day(day)

    def _format_day_state(self, day: date) -> str:
        verdict = self.table.get_current_row()
        return _get_state_labels()[verdict.trial.get_day_state(day)] if verdict else ""

    def _get_correction_actions(self) -> dict[str, Callable[[], object]]:
        trial_id, day = self._trial_id, self.day_table.get_current_row()

        def correct_day(day: date, state: DayState) -> None:
            self._session.apply_edit(lambda shop: shop.trials.correct_day(trial_id, day, state))

        return {name: partial(correct_day, day, state) for state, name in _get_state_labels().items()} if day else {}

    def _get_menu_actions(self) -> dict[str, Callable[[], object]]:
        if not (verdict := self.table.get_current_row()):
            return {}
        trial = verdict.trial
        actions: dict[str, Callable[[], object]] = {
            _("How it is rung up…"): lambda: TillEntryDialog(self, self._session, trial).open()
        }
        if not verdict.has_ended:
            actions[_("Stop the trial…")] = partial(self._confirm_stop, trial.id)
        actions[_("Delete the trial…")] = partial(self._confirm_delete, trial.id)
        return actions

    def _confirm_stop(self, trial_id: int) -> None:
        text = _("The days so far still count. A stopped trial cannot be taken up again.")
        stop_trial = partial(self._session.apply_edit, lambda shop: shop.trials.stop_trial(trial_id))
        MessageDialog(self, _("Stop the trial?"), text, {_("Stop it"): stop_trial}, has_primary=False).open()

    def _confirm_delete(self, trial_id: int) -> None:
        text = _("For a trial started by mistake. Its verdict is lost, and its days then count as ordinary ones.")
        remove_trial = partial(self._session.apply_edit, lambda shop: shop.trials.remove_trial(trial_id))
        MessageDialog(self, _("Delete the trial?"), text, {_("Delete it"): remove_trial}, has_primary=False).open()

    def _print_calendar(self) -> None:
        if verdict := self.table.get_current_row():
            print_document(self, self._session, partial(build_trial_calendar, verdict.trial))
