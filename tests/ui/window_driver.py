"""Drives the real main window with mouse and key events, finding its controls by accessible name."""

from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QLabel,
    QLineEdit,
    QTabBar,
    QWidget,
)

from posbasket.ui.widgets.table import TableView

TIMEOUT_MS = 120_000  # reached only if the application hangs


class WindowDriver:
    """Actions wait for background tasks unless `wait` is False.

    Lookups search the widget `within`, which defaults to the open modal dialog or else the main window.
    """

    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.session = qtbot, window, window.session

    @property
    def dialog(self):
        """The open modal dialog, or None."""
        widget = QApplication.activeModalWidget()
        return widget if isinstance(widget, QDialog) else None

    @property
    def receipt_count(self):
        return self.session.overview.status.receipts

    @property
    def analysed_products(self):
        return {product.name for product in self.session.sales.products}

    def wait_until_idle(self):
        """Process events until no background task is pending, then delete the closed widgets."""
        for _round in range(2):
            QCoreApplication.processEvents()
            self.wait_until(lambda: not self.session.task_runner.pending_tasks)
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def wait_until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=TIMEOUT_MS)

    def activate_window(self):
        self.window.activateWindow()
        self.wait_until(self.window.isActiveWindow)

    def find_visible_widgets(self, widget_type=QWidget, within=None):
        parent = within or self.dialog or self.window
        return [widget for widget in parent.findChildren(widget_type) if widget.isVisible()]

    def find_widget(self, name, widget_type=QWidget, within=None):
        """Return the last visible widget whose accessible name is `name`."""
        widgets = {widget.accessibleName(): widget for widget in self.find_visible_widgets(widget_type, within)}
        assert name in widgets, f"no visible {widget_type.__name__} named {name!r} among {sorted(widgets)}"
        return widgets[name]

    def find_table(self, name):
        return self.find_widget(name, TableView)

    def get_text(self, within=None):
        """Return the text of the visible labels, joined by newlines."""
        return "\n".join(label.text() for label in self.find_visible_widgets(QLabel, within))

    def get_rows(self, table_name):
        """Return the table's cell texts, as one list per row."""
        model = self.find_table(table_name).model()
        columns = range(model.columnCount())
        return [[model.index(row, column).data() for column in columns] for row in range(model.rowCount())]

    def click_button(self, name, wait=True, within=None):
        button = self.find_widget(name, QAbstractButton, within)
        assert button.isEnabled(), f"button {name!r} is disabled"
        # Near the left edge, where a checkbox wider than its label still responds.
        position = button.rect().center() - button.rect().topRight() * 0.45
        QTest.mouseClick(button, Qt.MouseButton.LeftButton, pos=position)
        if wait:
            self.wait_until_idle()

    def click_tab(self, title):
        tab_bar = self.find_visible_widgets(QTabBar)[0]
        index = [tab_bar.tabText(index) for index in range(tab_bar.count())].index(title)
        QTest.mouseClick(tab_bar, Qt.MouseButton.LeftButton, pos=tab_bar.tabRect(index).center())
        self.wait_until_idle()

    def trigger_menu_action(self, button_name, action_prefix):
        menu = self.find_widget(button_name, QAbstractButton).menu()
        menu.aboutToShow.emit()
        matches = [action for action in menu.actions() if action.text().startswith(action_prefix)]
        assert matches, f"no action starts with {action_prefix!r}: {[action.text() for action in menu.actions()]}"
        matches[0].trigger()
        self.wait_until_idle()

    def select_option(self, box_name, option_prefix):
        box = self.find_widget(box_name, QComboBox)
        index = box.findText(option_prefix, Qt.MatchFlag.MatchStartsWith)
        assert index >= 0, f"no option of {box_name!r} starts with {option_prefix!r}"
        box.setCurrentIndex(index)
        box.activated.emit(index)
        self.wait_until_idle()

    def select_row(self, table_name, text):
        """Select the first row whose first cell contains `text`."""
        row_index = next(index for index, row in enumerate(self.get_rows(table_name)) if text in row[0])
        self.find_table(table_name).selectRow(row_index)
        self.wait_until_idle()

    def type_text(self, field_name, text, press_enter=False, within=None):
        """Replace the field's content with `text`, one key event per character."""
        field = self.find_widget(field_name, within=within)
        field = field.lineEdit() if isinstance(field, QComboBox) else field
        field.selectAll()
        QTest.keyClick(field, Qt.Key.Key_Delete)
        QTest.keyClicks(field, text)
        if isinstance(field, QLineEdit) and field.completer():
            field.completer().popup().hide()
        if press_enter:
            QTest.keyClick(field, Qt.Key.Key_Return)
        self.wait_until_idle()

    def choose_path(self, path, wait=True):
        """Accept the open file dialog with `path`."""
        dialog = self.dialog
        assert isinstance(dialog, QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        if wait:
            self.wait_until_idle()

    def import_first_file(self, path, confirm=True):
        """Import `path` through End of day, in a shop that has no export directory yet, and `confirm` its preview."""
        self.click_button("End of day")
        self.choose_path(path)
        if confirm:
            self.click_button("Yes, import")

    def add_custom_idea(self):
        """Add a Coffee and Scone deal with a discount of 0.30, and return the `IdeaDetail` that displays it."""
        self.click_button("Ideas")
        self.click_button("Your own idea…")
        self.type_text("Customers who buy", "Coffee")
        self.type_text("are offered", "Scone")
        self.type_text("Discount on the pair", "0.30")
        self.click_button("Add the idea")
        return self.window.current_page.detail
