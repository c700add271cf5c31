"""The dialogs that start a trial and set how its deal is entered on the till."""

from collections.abc import Callable
from datetime import date
from functools import partial
from typing import get_args

from PySide6.QtWidgets import QWidget

from posbasket.core.i18n import _
from posbasket.promotions.offers import Idea
from posbasket.promotions.trials.planning import MAX_WEEKS, TrialPlan
from posbasket.promotions.trials.text import format_plan
from posbasket.promotions.trials.trial import TillEntryMethod, Trial, get_till_entry_label
from posbasket.reports.documents.calendar import build_trial_calendar
from posbasket.ui.actions import print_document
from posbasket.ui.dialogs.form import FormDialog
from posbasket.ui.session import Session
from posbasket.ui.widgets.factories import (
    add_caption,
    create_checkbox,
    create_column,
    create_combo_box,
    create_label,
    create_panel,
    create_row,
    create_text_field,
    select_value,
    set_layout,
)
from posbasket.ui.widgets.fields import NumberField, create_date_field, get_date


def open_trial_dialog(parent: QWidget, session: Session, idea: Idea, on_started: Callable[[], object]) -> None:
    """Plan a trial of `idea` in the background, then open a `TrialDialog`.

    Once the trial is saved, calls `on_started` and previews its calendar, unless the offer runs every day.
    """
    window = parent.window()

    def handle_started(trial: Trial) -> None:
        on_started()
        if not trial.every_day:
            print_document(window, session, partial(build_trial_calendar, trial))

    session.run_query(
        lambda shop, _progress: (shop.trials.plan_trial(idea.offer), shop.trials.get_next_start_day()),
        lambda plan_and_day: TrialDialog(window, session, idea, *plan_and_day, handle_started).open(),
        label=_("Planning the trial"),
        key="plan",
    )


class TillEntryFields(QWidget):
    """Inputs for a deal's `TillEntryMethod` and, if that method needs one, its name on the till."""

    def __init__(self, method: TillEntryMethod, till_name: str = "") -> None:
        super().__init__()
        method_labels = {option: get_till_entry_label(option) for option in get_args(TillEntryMethod)}
        self.method_box = create_combo_box(_("How is the deal rung up?"), method_labels, self._update_visibility)
        self.name_field = create_text_field(_("Its name on the till"))
        self.name_field.setText(till_name)
        self._name_panel = create_panel(add_caption(self.name_field))
        set_layout(self, create_column(add_caption(self.method_box), self._name_panel))
        select_value(self.method_box, method)
        self._update_visibility()

    def get_values(self) -> tuple[TillEntryMethod, str]:
        """Return the selected method and the deal's name on the till."""
        return self.method_box.currentData(), self.name_field.text()

    def _update_visibility(self) -> None:
        self._name_panel.setVisible(self.method_box.currentData() in ("item", "discount-line"))


class TrialDialog(FormDialog):
    def __init__(
        self,
        parent: QWidget,
        session: Session,
        idea: Idea,
        plan: TrialPlan,
        first_day: date,
        on_started: Callable[[Trial], object],
    ) -> None:
        super().__init__(parent, _("Start a trial"))
        self._session, self._idea, self._on_started = session, idea, on_started
        self.first_day_field = create_date_field(_("First day"), first_day, session.formats)
        self.till_entry_fields = TillEntryFields("prices" if idea.deal else "unseen")
        self.every_day_checkbox = create_checkbox(
            _("It runs, or ran, every day (weaker evidence)"), self._update_visibility
        )
        self.weeks_field = NumberField(_("Weeks"), 0, MAX_WEEKS)
        self.weeks_field.setMinimum(1)
        self.weeks_field.setValue(plan.weeks)
        self._weeks_panel = create_panel(add_caption(self.weeks_field))
        description = _(
            "You get a calendar with the offer on some days and off on others. Each End of day compares them."
        )
        self.build_form_layout(
            create_label(idea.headline, "tag"),
            create_label(f"{description} {format_plan(plan)}"),
            create_row(add_caption(self.first_day_field), self._weeks_panel),
            self.till_entry_fields,
            self.every_day_checkbox,
            submit_text=_("Start"),
            on_submit=self._submit_form,
        )
        self.till_entry_fields.setVisible(idea.deal is not None)
        self._update_visibility()

    def _update_visibility(self) -> None:
        self._weeks_panel.setVisible(self.every_day_checkbox.isChecked())

    def _submit_form(self) -> None:
        idea, first_day = self._idea, get_date(self.first_day_field)
        method, till_name = self.till_entry_fields.get_values()
        weeks = int(self.weeks_field.amount) if self.every_day_checkbox.isChecked() else None
        self.commit_edit(
            self._session,
            lambda shop: shop.trials.start_trial(idea, first_day, method, till_name, weeks),
            self._on_started,
        )


class TillEntryDialog(FormDialog):
    def __init__(self, parent: QWidget, session: Session, trial: Trial) -> None:
        super().__init__(parent, _("On the till"))
        self.till_entry_fields = TillEntryFields(trial.rung_up, trial.till_name)

        def save_till_entry() -> None:
            method, till_name = self.till_entry_fields.get_values()
            self.commit_edit(session, lambda shop: shop.trials.set_till_entry(trial.id, method, till_name))

        self.build_form_layout(self.till_entry_fields, submit_text=_("Save"), on_submit=save_till_entry)
