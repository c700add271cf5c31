"""The dialog for one multiple-choice question about a sales file."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from posbasket.core.i18n import _
from posbasket.core.questions import Question
from posbasket.ui.dialogs.base import Dialog
from posbasket.ui.widgets.factories import CardButton, create_label

CHOICE_HEIGHT_PX = 72
DIALOG_WIDTH_PX = 680


class QuestionDialog(Dialog):
    """Passes the value of the selected choice to `on_answer`. No choice is the default, so Enter answers nothing."""

    def __init__(self, parent: QWidget, file_name: str, question: Question, on_answer: Callable[[str], object]) -> None:
        super().__init__(parent, _("One question about this file"))
        self._on_answer = on_answer
        self.setMinimumWidth(DIALOG_WIDTH_PX)
        text = create_label(question.text)
        text.setStyleSheet("font-size: 14pt")
        self.build_layout(
            create_label(file_name, "muted"),
            text,
            *(self._create_choice_button(value, label) for value, label in question.choices.items()),
            create_label(_("posbasket remembers your answer. You can change it later, under Imports."), "muted"),
            buttons=[],
            close_text=_("Not now"),
            has_primary=False,
        )
        self.setFocus()

    def _create_choice_button(self, value: str, label: str) -> CardButton:
        def submit_answer() -> None:
            self.accept()
            self._on_answer(value)

        caption = create_label(label, "heading")
        caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
        button = CardButton(label, submit_answer, caption)
        button.setStyleSheet(f"QPushButton {{ min-height: {CHOICE_HEIGHT_PX}px }}")
        return button
