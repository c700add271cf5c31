"""The dialog base class, the message dialog and the file choosers."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import QDir, QMargins, QSize, QStandardPaths, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QPushButton, QWidget

from posbasket.core.i18n import _
from posbasket.ui.widgets.factories import (
    LayoutItem,
    create_button,
    create_column,
    create_label,
    create_row,
    set_layout,
)

TITLE_BAR_HEIGHT_PX = 40
type Actions = Mapping[str, Callable[[], object]]  # callbacks by button or menu text


class Dialog(QDialog):
    """A dialog that belongs to `parent`'s window, and is deleted when it closes."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent.window())
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(520)

    def sizeHint(self) -> QSize:
        """Return a hint at least as wide as the minimum, since Qt wraps text at the hint's width to get the height."""
        return super().sizeHint().expandedTo(QSize(self.minimumWidth(), 0))

    def resize_within_screen(self, width: int, height: int) -> None:
        available_size = self.screen().availableSize().shrunkBy(QMargins(0, TITLE_BAR_HEIGHT_PX, 0, 0))
        self.resize(QSize(width, height).boundedTo(available_size))

    def build_layout(
        self, *items: LayoutItem, buttons: list[QPushButton], close_text: str, has_primary: bool = True
    ) -> None:
        """Lay out the title, then `items`, then a row of a close button followed by `buttons`.

        With `has_primary`, the last button is highlighted and is the default for Enter. Otherwise Enter closes.
        """
        all_buttons = [create_button(close_text, self.reject), *buttons]
        all_buttons[-1].setProperty("role", "primary" if has_primary else "")
        heading = create_label(self.windowTitle(), "heading")
        set_layout(self, create_column(heading, *items, create_row(None, *all_buttons), spacing=10), margin=16)
        all_buttons[-1 if has_primary else 0].setDefault(True)

    def create_accept_button(self, text: str, on_accepted: Callable[[], object]) -> QPushButton:
        """Return a button that accepts the dialog and then calls `on_accepted`."""

        def accept_and_notify() -> None:
            self.accept()
            on_accepted()

        return create_button(text, accept_and_notify)


class MessageDialog(Dialog):
    """Shows `text`, with one button for each of `actions`. See `Dialog.build_layout` for `has_primary`."""

    def __init__(
        self, parent: QWidget, title: str, text: str, actions: Actions | None = None, has_primary: bool = True
    ) -> None:
        super().__init__(parent, title)
        self.text = text
        body = create_label(text)
        body.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        buttons = [self.create_accept_button(name, action) for name, action in (actions or {}).items()]
        self.build_layout(
            body, buttons=buttons, close_text=_("Cancel") if actions else _("Close"), has_primary=has_primary
        )
        if has_primary and buttons:
            buttons[-1].setFocus()


def choose_files(
    parent: QWidget, title: str, name_filter: str, directory: str, on_chosen: Callable[[list[Path]], object]
) -> None:
    """Ask for existing files that match the Qt `name_filter`, starting in `directory` or else in Downloads."""
    dialog = _create_file_dialog(
        parent, title, directory or _get_standard_directory(QStandardPaths.StandardLocation.DownloadLocation)
    )
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    dialog.setNameFilters([name_filter, _("All files (*)")])
    dialog.accepted.connect(lambda: on_chosen(_get_selected_paths(dialog)))
    dialog.open()


def choose_directory(parent: QWidget, title: str, on_chosen: Callable[[Path], object]) -> None:
    dialog = _create_file_dialog(parent, title, "")
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.accepted.connect(lambda: on_chosen(_get_selected_paths(dialog)[0]))
    dialog.open()


def choose_save_path(
    parent: QWidget,
    title: str,
    default_name: str,
    file_types: Mapping[str, str],
    on_chosen: Callable[[Path], object],
    directory: str = "",
) -> None:
    """Ask for a path to save to, starting in `directory` or else in Documents.

    `file_types` maps each extension, without its dot, to a description. The first is the default.
    """
    dialog = _create_file_dialog(
        parent, title, directory or _get_standard_directory(QStandardPaths.StandardLocation.DocumentsLocation)
    )
    extension_by_filter = {f"{description} (*.{extension})": extension for extension, description in file_types.items()}
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(extension_by_filter))
    dialog.setDefaultSuffix(next(iter(file_types)))
    dialog.selectFile(default_name)
    dialog.filterSelected.connect(lambda name_filter: dialog.setDefaultSuffix(extension_by_filter[name_filter]))
    dialog.accepted.connect(lambda: on_chosen(_get_selected_paths(dialog)[0]))
    dialog.open()


def get_table_file_types() -> dict[str, str]:
    return {"xlsx": _("Excel workbook"), "csv": _("CSV file")}


def get_shop_file_filter() -> str:
    return _("Shop files (*.posbasket)")


def _create_file_dialog(parent: QWidget, title: str, directory: str) -> QFileDialog:
    dialog = QFileDialog(parent.window(), title, directory)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return dialog


def _get_selected_paths(dialog: QFileDialog) -> list[Path]:
    """Return the selected paths. Call it on `accepted`: `filesSelected` is emitted while the dialog is still modal."""
    return [Path(name) for name in dialog.selectedFiles()]


def _get_standard_directory(location: QStandardPaths.StandardLocation) -> str:
    directory = QStandardPaths.writableLocation(location)
    return directory if QDir(directory).exists() else QDir.homePath()
