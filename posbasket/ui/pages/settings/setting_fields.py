"""Controls that are bound to the shop's settings."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QLayout, QLineEdit, QWidget

from posbasket.core.i18n import _
from posbasket.shop import Settings
from posbasket.ui.dialogs.base import choose_directory
from posbasket.ui.session import Session
from posbasket.ui.widgets.factories import (
    add_caption,
    create_button,
    create_checkbox,
    create_column,
    create_combo_box,
    create_label,
    create_row,
    create_text_field,
    select_value,
    set_accessible_name,
)


class SettingFields(QObject):
    """Creates controls that save their setting when edited.

    Each `add_*` method takes the `name` of a `Settings` field, registers the control in `controls` under that name, and
    returns the item to put in a layout.
    """

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        self._parent, self._session = parent, session
        self._text_fields: dict[str, QLineEdit] = {}
        session.about_to_close.connect(self._save_text_fields)
        self.controls: dict[str, Any] = {}
        self._value_setters: dict[str, Callable[[str], object]] = {}

    def set_values(self, settings: Settings) -> None:
        """Display `settings`. A text field with unsaved input keeps that input."""
        for name, set_value in self._value_setters.items():
            value = getattr(settings, name)
            set_value("" if value is None else str(value))

    def add_text_field(self, name: str, title: str, editable: bool = True) -> QLayout:
        field = self.controls[name] = self._text_fields[name] = create_text_field(title)
        field.setReadOnly(not editable)
        field.editingFinished.connect(self._save_text_fields)
        self._value_setters[name] = lambda text: None if field.isModified() else field.setText(text)
        return add_caption(field)

    def add_combo_box(self, name: str, title: str, options: Mapping[str, str]) -> QLayout:
        box = self.controls[name] = create_combo_box(
            title, options, lambda: self._save_setting(name, self.controls[name].currentData())
        )

        def set_value(text: str) -> None:
            if box.findData(text) < 0:  # the command line can set a value that is not in `options`
                box.addItem(text, text)
            select_value(box, text)

        self._value_setters[name] = set_value
        return add_caption(box)

    def add_checkbox(self, name: str, title: str, on_toggle: Callable[[bool], object] | None = None) -> QWidget:
        """Add a checkbox. If `on_toggle` is given, it receives the new state and is responsible for saving it."""
        save_value = on_toggle or partial(self._save_setting, name)
        box = self.controls[name] = create_checkbox(title, lambda: save_value(self.controls[name].isChecked()))
        self._value_setters[name] = lambda text: box.setChecked(text == "True")
        return box

    def add_directory_field(self, name: str, title: str, placeholder: str) -> QLayout:
        field = self.controls[name] = create_text_field(title, placeholder)
        field.setReadOnly(True)
        choose_button = create_button(
            _("Choose…"), partial(choose_directory, self._parent, title, partial(self._save_setting, name))
        )
        clear_button = create_button(_("Forget"), partial(self._save_setting, name, None))
        for button in choose_button, clear_button:
            set_accessible_name(button, f"{button.text()} {title}")

        def set_value(text: str) -> None:
            field.setText(text)
            clear_button.setEnabled(bool(text))

        self._value_setters[name] = set_value
        return create_column(create_label(title, "muted"), create_row(field, choose_button, clear_button), spacing=2)

    def _save_text_fields(self) -> None:
        for name, field in self._text_fields.items():
            if field.isModified():
                field.setModified(False)
                self._save_setting(name, field.text())

    def _save_setting(self, name: str, value: object) -> None:
        self._session.change_settings(**{name: value})
