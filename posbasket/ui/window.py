"""The main window: a navigation rail with the progress panel, and the current page below any notices."""

from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QGridLayout, QSizePolicy, QStackedWidget, QWidget

from posbasket.core.i18n import _
from posbasket.ui import preferences
from posbasket.ui.end_of_day import EndOfDayController
from posbasket.ui.error_handler import show_error_dialog
from posbasket.ui.pages.no_shop import NoShopPage
from posbasket.ui.scheduler import ImportScheduler, TillLinkController
from posbasket.ui.session import Session
from posbasket.ui.widgets.factories import (
    create_button,
    create_column,
    create_label,
    create_panel,
    create_row,
    set_layout,
    set_stretch,
)
from posbasket.ui.widgets.progress_panel import ProgressPanel

if TYPE_CHECKING:
    from posbasket.ui.counter import CounterWindow
    from posbasket.ui.pages.base import Page

# Each page's class, relative to ui/pages. Its module is imported when the page is first shown.
PAGE_CLASSES = {
    "today": "today.page:TodayPage",
    "together": "pairings.page:PairingsPage",
    "ideas": "ideas.page:IdeasPage",
    "rules": "rules:RulesPage",
    "products": "products:ProductsPage",
    "imports": "imports:ImportsPage",
    "settings": "settings.page:SettingsPage",
}
PAGE_TITLES = {
    "today": _("Today"),
    "together": _("Bought together"),
    "ideas": _("Ideas"),
    "rules": _("Rules"),
    "products": _("Products"),
    "imports": _("Imports"),
    "settings": _("Settings"),
}
DEFAULT_SIZE = QSize(1180, 800)
MIN_WIDTH_PX = 760


class MainWindow(QWidget):
    def __init__(self, is_selftest: bool = False) -> None:
        """With `is_selftest`, the window starts no background service and saves no preferences."""
        super().__init__(windowTitle="posbasket", acceptDrops=True)
        self.setObjectName("main")
        self.session = session = Session(self)
        self.end_of_day = EndOfDayController(self, session)
        self._is_selftest = is_selftest
        if not is_selftest:
            self.import_scheduler = ImportScheduler(session, self.end_of_day)
            self.till_link_controller = TillLinkController(session)
        self.counter: CounterWindow | None = None
        self.current_page_name = "today"
        self._pages: dict[str, Page] = {}
        self._build_layout()
        self.setMinimumWidth(MIN_WIDTH_PX)
        for number, name in enumerate(PAGE_TITLES, 1):
            QShortcut(QKeySequence(f"Ctrl+{number}"), self, partial(self.show_page, name))
        QShortcut(QKeySequence("Ctrl+E"), self, self.end_of_day.run_interactive)
        QShortcut(QKeySequence("Ctrl+P"), self, self._print_report)
        QShortcut(QKeySequence("F1"), self, self._open_help)
        session.changed.connect(self._refresh_view)
        session.shop_switched.connect(self._discard_pages)
        session.warning_raised.connect(self._set_warning)
        session.task_runner.error_raised.connect(self.show_error)
        self.end_of_day.started.connect(lambda: self.show_page("today"))
        if not preferences.restore_geometry(self):
            screen_size = self.screen().availableSize()
            self.resize(DEFAULT_SIZE.boundedTo(screen_size))
            if screen_size.width() < DEFAULT_SIZE.width():
                self.setWindowState(Qt.WindowState.WindowMaximized)

    def _build_layout(self) -> None:
        rail = self._create_rail()
        exit_demo_button = create_button(
            _("Back to my shop"), lambda: self.session.open_shop(preferences.get_last_shop())
        )
        demo_label = create_label(_("This café and its sales are made up. Try anything: your own shop is kept apart."))
        self._demo_notice = create_panel(create_row(set_stretch(demo_label), exit_demo_button), "notice", margin=6)
        self.warning_label = create_label()
        warning_row = create_row(
            set_stretch(self.warning_label), create_button(_("OK"), partial(self._set_warning, ""))
        )
        self._warning_notice = create_panel(warning_row, "warning", margin=6)
        self._no_shop_page = NoShopPage(self.session)
        self._stack = QStackedWidget()
        self._stack.addWidget(self._no_shop_page)
        content = create_column(self._demo_notice, self._warning_notice, set_stretch(self._stack))
        content.setContentsMargins(14, 10, 14, 10)
        set_layout(self, create_row(rail, content, spacing=0))
        self._demo_notice.hide()
        self._warning_notice.hide()

    def _create_rail(self) -> QWidget:
        self._page_buttons = {
            name: create_button(title, partial(self.show_page, name)) for name, title in PAGE_TITLES.items()
        }
        for button in self._page_buttons.values():
            button.setCheckable(True)
        footer_buttons = create_button(_("Counter"), self.open_counter), create_button(_("Help"), self._open_help)
        self.progress_panel = ProgressPanel(self.session)
        grid = QGridLayout()
        grid.addLayout(create_column(*self._page_buttons.values(), spacing=4), 0, 0)
        # The footer buttons share a cell with the progress panel, which covers them if the window is short.
        grid.addLayout(create_column(None, *footer_buttons, spacing=4), 1, 0)
        grid.addWidget(self.progress_panel, 1, 0, Qt.AlignmentFlag.AlignTop)
        grid.setRowStretch(1, 1)
        rail = create_panel(grid, margin=8)
        rail.setObjectName("rail")
        rail.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
        return rail

    @property
    def current_page(self) -> Page:
        """The page named by `current_page_name`, created on first access. Requires an open shop."""
        if self.current_page_name not in self._pages:
            page_class = resolve_name(f"posbasket.ui.pages.{PAGE_CLASSES[self.current_page_name]}")
            page: Page = page_class(self.session, self.end_of_day)
            page.navigation_requested.connect(self.show_page)
            self._stack.addWidget(page)
            self._pages[self.current_page_name] = page
        return self._pages[self.current_page_name]

    def show_page(self, name: str, subject: object = None) -> None:
        """Switch to the page `name`, a key of `PAGE_TITLES`. Any `subject` is passed to `Page.show_subject`."""
        self.current_page_name = name
        if name in self._pages:
            self._pages[name].reset_failed_loads()
        self._show_current_page()
        if subject is not None:
            self.current_page.show_subject(subject)

    def show_error(self, error: BaseException) -> None:
        show_error_dialog(self, self.session, error)

    def open_counter(self) -> None:
        from posbasket.ui.counter import CounterWindow

        self.counter = self.counter or CounterWindow(self.session)
        self.counter.show()

    def handle_launch_request(self, shop_path: Path | None, demo: bool) -> None:
        """Raise the window for a second launch, and switch to `shop_path` or the demo shop if it requested one."""
        overview = self.session.overview
        is_demo_open, open_path = (overview.is_demo, overview.path) if overview else (False, None)
        if (demo and not is_demo_open) or (shop_path and shop_path != open_path):
            for dialog in self.findChildren(QDialog):  # their input applies to the previous shop
                dialog.reject()
            self.session.open_shop(shop_path, demo, create=True)
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.raise_()
        self.activateWindow()

    def _refresh_view(self) -> None:
        overview = self.session.overview
        self._demo_notice.setVisible(overview is not None and overview.is_demo)
        shop_name = overview.settings.shop_name if overview else ""
        self.setWindowTitle(f"{shop_name} – posbasket" if shop_name else "posbasket")
        if overview and not (overview.is_demo or self._is_selftest):
            preferences.add_recent_shop(overview.path)
        self._show_current_page()

    def _show_current_page(self) -> None:
        for name, button in self._page_buttons.items():
            button.setChecked(name == self.current_page_name)
        page = self.current_page if self.session.overview else self._no_shop_page
        page.refresh_view()
        if page is not self._stack.currentWidget():
            self._stack.setCurrentWidget(page)
            focus_proxy = page.focusProxy()
            can_focus_page = focus_proxy is None or focus_proxy.isVisible()
            (page if can_focus_page else self._page_buttons[self.current_page_name]).setFocus()

    def _discard_pages(self) -> None:
        self._stack.setCurrentWidget(self._no_shop_page)
        while self._pages:
            page = self._pages.popitem()[1]
            self._stack.removeWidget(page)
            page.deleteLater()
        self.current_page_name = "today"
        self._set_warning("")

    def _set_warning(self, text: str) -> None:
        self.warning_label.setText(text)
        self._warning_notice.setVisible(bool(text))

    def _open_help(self) -> None:
        from posbasket.ui.dialogs.help import HelpDialog

        HelpDialog(self, (self.current_page if self.session.overview else self._no_shop_page).help_page).open()

    def _print_report(self) -> None:
        from posbasket.ui.actions import print_report

        if self.session.overview and self.session.overview.status.baskets:
            print_report(self, self.session)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.session.check_external_changes()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if self.session.overview and any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)  # MoveAction would make the drag source delete the export
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.end_of_day.import_paths([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        for window in self, self.counter:
            if window and not self._is_selftest:
                preferences.save_geometry(window)
        self.hide()  # first, because `Session.close` blocks until the running tasks stop
        if self.counter:
            self.counter.close()
        self.session.close()
