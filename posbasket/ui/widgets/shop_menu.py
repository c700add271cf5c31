"""The menu that switches between shop files."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QPushButton, QWidget

from posbasket.core.i18n import _
from posbasket.core.paths import get_data_directory, get_default_shop_path
from posbasket.ui import preferences
from posbasket.ui.dialogs.base import Actions, choose_files, choose_save_path, get_shop_file_filter
from posbasket.ui.session import Session
from posbasket.ui.widgets.factories import create_menu_button


def create_shop_menu_button(parent: QWidget, session: Session) -> QPushButton:
    """Return a menu button that opens a recent shop, a shop file, a new shop or the demo shop."""
    directory = str(get_data_directory())

    def open_selected_shop(paths: list[Path]) -> None:
        session.open_shop(paths[0])

    def create_shop(path: Path) -> None:
        """Create a shop named after `path`. An existing file is opened, never overwritten."""
        # The file dialog appends no suffix to a name that contains a dot, such as "St. Ives".
        if path.suffix.lower() != ".posbasket" and not path.is_file():
            path = path.with_name(f"{path.name}.posbasket")
        is_new = not path.exists()
        session.open_shop(path, create=True)
        if is_new:
            session.change_settings(shop_name=path.stem)

    def choose_existing_shop() -> None:
        choose_files(parent, _("Open a shop"), get_shop_file_filter(), directory, open_selected_shop)

    def choose_new_shop() -> None:
        choose_save_path(parent, _("New shop"), "", {"posbasket": _("Shop file")}, create_shop, directory)

    def get_actions() -> Actions:
        current_path = session.overview and session.overview.path
        known_paths = dict.fromkeys([*preferences.get_recent_shops(), get_default_shop_path()])
        other_paths = [path for path in known_paths if path != current_path]
        return {
            **{f"{path.stem}   ({path.parent})": partial(session.open_shop, path) for path in other_paths},
            _("Open a shop file…"): choose_existing_shop,
            _("New shop…"): choose_new_shop,
            _("The made-up café"): partial(session.open_shop, None, demo=True),
        }

    return create_menu_button(_("Switch shop"), get_actions)
