"""The progress display for background tasks. It is in the navigation rail, so that showing it moves no control."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QSizePolicy

from posbasket.core.i18n import _
from posbasket.ui.session import Session
from posbasket.ui.widgets.factories import create_button, create_column, create_label, set_accessible_name, set_layout

SHOW_DELAY_MS = 250  # showing the panel for shorter tasks would cause flicker
PROGRESS_BAR_STEPS = 1000


class ProgressPanel(QFrame):
    """Shows the oldest visible task with a Cancel button, or a button that resumes a stopped analysis."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("progress_panel")
        self._session = session
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.stage_label = create_label(role="muted")
        self.stage_label.setAlignment(Qt.AlignmentFlag.AlignBottom)
        self.stage_label.setFixedHeight(3 * self.fontMetrics().lineSpacing())
        self._progress_bar = set_accessible_name(QProgressBar(textVisible=False), _("Progress"))
        self._cancel_button = create_button(_("Cancel"), session.task_runner.cancel_visible_tasks)
        self._resume_button = create_button(_("Carry on"), session.refresh_analysis)
        set_layout(
            self,
            create_column(self.stage_label, self._progress_bar, self._cancel_button, self._resume_button, spacing=4),
        )
        self._show_timer = QTimer(self, singleShot=True, interval=SHOW_DELAY_MS)
        self._show_timer.timeout.connect(self.show)
        session.task_runner.changed.connect(self._refresh_view)
        session.changed.connect(self._refresh_view)
        self.hide()

    def _refresh_view(self) -> None:
        task = next(iter(self._session.task_runner.visible_tasks), None)
        can_resume = task is None and self._session.is_stopped and self._session.overview is not None
        self._progress_bar.setVisible(task is not None)
        self._cancel_button.setVisible(task is not None)
        self._resume_button.setVisible(can_resume)
        if task:
            self.stage_label.setText(task.label + "…")
            self._progress_bar.setRange(0, 0 if task.fraction is None else PROGRESS_BAR_STEPS)
            self._progress_bar.setValue(round(PROGRESS_BAR_STEPS * (task.fraction or 0)))
            if self.isHidden() and not self._show_timer.isActive():
                self._show_timer.start()
        else:
            self._show_timer.stop()
            self.stage_label.setText(_("The analysis was stopped."))
            self.setVisible(can_resume)
