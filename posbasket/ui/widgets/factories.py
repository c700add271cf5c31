"""Factory functions for widgets and layouts.

Labels and buttons created here display their text literally, never as markup. A `role` argument selects a style in
resources/style.qss, and `margin` and `spacing` are in pixels.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QScrollArea,
    QScroller,
    QSizePolicy,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from posbasket.core.bidi import isolate_rtl_names

type LayoutItem = QWidget | QLayout | None  # None inserts a stretch


def set_accessible_name[Widget: QWidget](widget: Widget, accessible_name: str) -> Widget:
    """Set the name that screen readers announce, and return `widget`."""
    widget.setAccessibleName(accessible_name)
    return widget


class _IsolatingLabel(QLabel):
    """A label in which a right-to-left name does not reorder the rest of its sentence."""

    def setText(self, text: str) -> None:
        super().setText(isolate_rtl_names(text))


def create_label(text: str = "", role: str = "", wrap: bool = True) -> QLabel:
    widget = _IsolatingLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setProperty("role", role)
    widget.setWordWrap(wrap)
    if wrap:
        widget.setMinimumWidth(1)  # a very long word must not widen the window
    return widget


def set_optional_text(widget: QLabel, text: str) -> None:
    """Set the label's text, and hide the label if `text` is empty."""
    widget.setText(text)
    widget.setVisible(bool(text))


def join_truncated(values: Sequence[object], max_count: int) -> str:
    """Join the first `max_count` of `values` with commas, followed by an ellipsis if there are more."""
    return ", ".join([*map(str, values[:max_count]), *["…"] * (len(values) > max_count)])


def escape_mnemonics(text: str) -> str:
    """Escape each "&", which in button or menu text would mark a keyboard shortcut."""
    return text.replace("&", "&&")


def create_button(text: str, on_click: Callable[[], object], role: str = "") -> QPushButton:
    widget = QPushButton(escape_mnemonics(text))
    widget.setProperty("role", role)
    widget.setAutoDefault(True)  # Enter presses the button that has the focus
    widget.clicked.connect(lambda: on_click())
    return set_accessible_name(widget, text)


def create_menu_button(text: str, get_actions: Callable[[], Mapping[str, Callable[[], object]]]) -> QPushButton:
    """Return a button whose menu is rebuilt from `get_actions()`, callbacks by title, each time it opens."""
    widget = QPushButton(escape_mnemonics(text) + " ▾", autoDefault=True)
    menu = QMenu(widget)

    def populate_menu() -> None:
        menu.clear()
        for title, action in get_actions().items():
            menu.addAction(escape_mnemonics(title)).triggered.connect(lambda _checked=False, action=action: action())

    menu.aboutToShow.connect(populate_menu)
    widget.setMenu(menu)
    return set_accessible_name(widget, text)


class ElidedButton(QPushButton):
    """A button that takes an equal part of its row's width, and elides `text` to fit. `suffix` is never elided."""

    def __init__(self, text: str, on_click: Callable[[], object], suffix: str = "") -> None:
        super().__init__(autoDefault=True)
        self._text, self._suffix = text, suffix
        self.clicked.connect(lambda: on_click())
        self.setAccessibleName(text)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        """Return a constant width: the elided text depends on the width, so it must not determine it."""
        return QSize(300, super().sizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        available_width = self.width() - 30 - self.fontMetrics().horizontalAdvance(self._suffix)
        elided_text = self.fontMetrics().elidedText(self._text, Qt.TextElideMode.ElideRight, available_width)
        self.setText(escape_mnemonics(elided_text) + self._suffix)


class CardButton(QPushButton):
    """A button that contains a column of widgets."""

    def __init__(self, accessible_name: str, on_click: Callable[[], object], *items: LayoutItem) -> None:
        super().__init__(autoDefault=True)
        self.setAccessibleName(accessible_name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        self.clicked.connect(lambda: on_click())
        self._content = create_column(*items, spacing=2)
        set_layout(self, self._content, 10)

    def sizeHint(self) -> QSize:
        return self._content.sizeHint()


def create_checkbox(text: str, on_toggle: Callable[[], object]) -> QCheckBox:
    """Return a checkbox that calls `on_toggle` when the user toggles it, but not on programmatic changes."""
    widget = QCheckBox(escape_mnemonics(text))
    widget.clicked.connect(lambda: on_toggle())
    return set_accessible_name(widget, text)


class _WheelIgnoringComboBox(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the page must not change a setting


def create_combo_box(
    accessible_name: str, options: Mapping[Any, str], on_select: Callable[[], object] | None = None
) -> QComboBox:
    """Return a combo box of `options`, which maps values to labels. Only the user's selections call `on_select`."""
    widget = _WheelIgnoringComboBox()
    widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    widget.setMinimumContentsLength(min(max(map(len, options.values()), default=8), 14))
    for value, text in options.items():
        widget.addItem(text, value)
    if on_select:
        widget.activated.connect(lambda: on_select())
    return set_accessible_name(widget, accessible_name)


def select_value(widget: QComboBox, value: object) -> None:
    """Select the option whose data is `value`, or the first option if there is none."""
    widget.setCurrentIndex(max(widget.findData(value), 0))


def create_text_field(accessible_name: str, placeholder: str = "") -> QLineEdit:
    widget = QLineEdit()
    widget.setPlaceholderText(placeholder or accessible_name)
    return set_accessible_name(widget, accessible_name)


def add_caption(widget: QWidget) -> QVBoxLayout:
    """Return a layout with `widget` below a label that shows its accessible name."""
    return create_column(create_label(widget.accessibleName(), "muted", wrap=False), widget, spacing=2)


def create_row(*items: LayoutItem, spacing: int = 8) -> QHBoxLayout:
    return _populate_layout(QHBoxLayout(), items, spacing)


def create_column(*items: LayoutItem, spacing: int = 8) -> QVBoxLayout:
    return _populate_layout(QVBoxLayout(), items, spacing)


def create_panel(layout: QLayout, role: str = "", margin: int = 0) -> QFrame:
    frame = QFrame()
    frame.setProperty("role", role)
    set_layout(frame, layout, margin)
    return frame


def create_card(*items: LayoutItem, role: str = "card") -> QFrame:
    return create_panel(create_column(*items, spacing=4), role, 12)


def set_layout(widget: QWidget, layout: QLayout, margin: int = 0) -> None:
    layout.setContentsMargins(margin, margin, margin, margin)
    widget.setLayout(layout)


def set_stretch[Widget: QWidget](widget: Widget, factor: int = 1) -> Widget:
    """Make `widget` expand in its row or column with the stretch `factor`, ignoring its width hint, and return it."""
    policy = widget.sizePolicy()
    policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
    policy.setHorizontalStretch(factor)
    policy.setVerticalStretch(factor)
    widget.setSizePolicy(policy)
    return widget


def create_scroll_area(content: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(content)
    QScroller.grabGesture(area.viewport(), QScroller.ScrollerGestureType.TouchGesture)
    return area


def create_scroll_column(*items: LayoutItem) -> QScrollArea:
    """Return a top-aligned column of `items` that scrolls vertically."""
    return create_scroll_area(create_panel(create_column(*items, None)))


def create_tabs(pages: Mapping[str, QWidget]) -> QTabWidget:
    widget = QTabWidget()
    widget.setDocumentMode(True)
    widget.tabBar().setDrawBase(False)
    for title, page in pages.items():
        widget.addTab(page, title)
    return widget


def replace_widgets(layout: QBoxLayout, widgets: Iterable[QWidget]) -> None:
    """Delete the widgets in `layout`, and add `widgets` instead."""
    while item := layout.takeAt(0):
        if old_widget := item.widget():
            old_widget.hide()
            old_widget.deleteLater()
    for widget in widgets:
        layout.addWidget(widget)


def _populate_layout[Box: QBoxLayout](box: Box, items: Iterable[LayoutItem], spacing: int) -> Box:
    box.setSpacing(spacing)
    for item in items:
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item)
        else:
            box.addWidget(item)
    return box
