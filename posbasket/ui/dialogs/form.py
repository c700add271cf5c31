"""The base class of dialogs that stay open, showing any validation error, until their input is accepted."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from shiboken6 import isValid

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.ui.dialogs.base import Dialog
from posbasket.ui.session import Session
from posbasket.ui.widgets.factories import LayoutItem, create_button, create_label, set_optional_text

if TYPE_CHECKING:
    from posbasket.shop import Shop


class FormDialog(Dialog):
    def build_form_layout(self, *items: LayoutItem, submit_text: str, on_submit: Callable[[], object]) -> None:
        """Lay out `items` above a hidden error label, a Cancel button and a button that calls `on_submit`."""
        self.error_label = create_label(role="warning")
        self.error_label.hide()
        self._submit_button = create_button(submit_text, on_submit)
        self.build_layout(*items, self.error_label, buttons=[self._submit_button], close_text=_("Cancel"))

    def show_error(self, text: str) -> None:
        """Display `text` in the form, and re-enable the submit button."""
        self._submit_button.setEnabled(True)
        set_optional_text(self.error_label, text)

    def commit_edit[Result](
        self,
        session: Session,
        operation: Callable[[Shop], Result],
        on_success: Callable[[Result], object] | None = None,
    ) -> None:
        """Run `operation` as a mutation. On success, close the dialog and pass the result to `on_success`.

        A `PosbasketError` is shown in the form. Any other error closes it, and is reported by the main window.
        """

        # The user may close the dialog, which deletes its C++ object, before either callback runs: hence `isValid`.
        def handle_success(result: Result) -> None:
            if isValid(self):
                self.accept()
            if on_success:
                on_success(result)

        def handle_failure(error: Exception) -> None:
            if isValid(self) and isinstance(error, PosbasketError):
                self.show_error(str(error))
                return
            if isValid(self):
                self.reject()
            session.task_runner.report_error(error)

        self._submit_button.setEnabled(False)
        session.run_mutation(lambda shop, _progress: operation(shop), handle_success, on_failure=handle_failure)
