"""The page base class, and controls that several pages share."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLayout, QWidget

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.ui.end_of_day import EndOfDayController
from posbasket.ui.session import Session
from posbasket.ui.theme import TOUCH_TARGET_PX
from posbasket.ui.widgets.factories import create_combo_box, create_label, create_row


class Page(QWidget):
    """Base class of the main window's pages. A subclass implements `build_widgets` and `refresh_view`.

    Pages are created only while a shop is open, and are deleted when the shop is switched.
    """

    help_page = "index.md"  # the file in resources/manual that Help opens
    navigation_requested = Signal(str, object)  # the arguments of `MainWindow.show_page`

    def __init__(self, session: Session, end_of_day: EndOfDayController) -> None:
        super().__init__()
        self.session, self.end_of_day = session, end_of_day
        self._last_inputs: dict[str, tuple[object, ...]] = {}
        self._has_failed_load = False
        self.build_widgets()

    def build_widgets(self) -> None:
        """Create the widgets and the layout. Called once, by the constructor."""
        raise NotImplementedError

    def refresh_view(self) -> None:
        """Update the widgets from the session. Called when the page is shown, and on session changes while it is."""
        raise NotImplementedError

    def show_subject(self, subject: object) -> None:
        """Display `subject`, which another page passed to `navigation_requested`. Its type depends on the page."""

    def handle_load_error(self, error: Exception) -> str:
        """Return the text to display instead of a result whose task raised `error`.

        Unless it is a `PosbasketError`, the error is also reported, and `reset_failed_loads` then enables a retry.
        """
        if isinstance(error, PosbasketError):
            return str(error)
        self.session.task_runner.report_error(error)
        self._has_failed_load = True
        return _("This was stopped. To start it again, press this screen's name on the left.")

    def reset_failed_loads(self) -> None:
        """If a load failed or was cancelled, make the next `refresh_view` reload everything."""
        if self._has_failed_load:
            self._has_failed_load = False
            self._last_inputs.clear()

    def has_changed(self, key: str, *inputs: object) -> bool:
        """Record `inputs` under `key`, and return whether any differs by identity from the previous call's.

        Returns True on the first call. Updating widgets only on a change preserves their selection and scroll position.
        """
        previous_inputs, self._last_inputs[key] = self._last_inputs.get(key), inputs
        return previous_inputs is None or any(old is not new for old, new in zip(previous_inputs, inputs, strict=True))


def create_title_row(title: str, *controls: QWidget) -> QLayout:
    heading = create_label(title, "title", wrap=False)
    heading.setMinimumHeight(TOUCH_TARGET_PX)
    return create_row(heading, None, *controls)


def create_level_box(on_select: Callable[[], object] | None = None) -> QComboBox:
    return create_combo_box(_("Level"), {"product": _("By product"), "category": _("By category")}, on_select)


def get_no_sales_text() -> str:
    return _("There are no sales yet. Go to Today and press End of day.")
