"""Maps exceptions to error dialogs, including the recovery options for a damaged shop file."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.resource_errors import describe_resource_error
from posbasket.ui.dialogs.base import Actions, MessageDialog, choose_files, get_shop_file_filter
from posbasket.ui.error_log import get_log_path, log_error
from posbasket.ui.session import Session


def show_error_dialog(window: QWidget, session: Session, error: BaseException) -> None:
    """Open a dialog for `error`, unless one with the same text is visible. Unexpected errors are also logged."""
    from posbasket.shop.backups import DamagedShop, list_shop_backups

    actions: Actions = {}
    if isinstance(error, DamagedShop) and error.path.suffix != ".posbasket" and not list_shop_backups(error.path):
        title = _("That is not a shop file")  # offers no recovery, which would move an unrelated file
        text = _("{path} is not a shop file. To import a till's export, press End of day.").format(path=error.path)
    elif isinstance(error, DamagedShop):
        title, (text, actions) = _("The shop file is damaged"), _build_recovery_prompt(window, session, error.path)
    elif isinstance(error, PosbasketError):
        title, text = _("That did not work"), str(error)
    elif resource_message := describe_resource_error(error):
        title, text = _("That did not work"), resource_message
    else:
        log_error(error)
        title = _("Something went wrong")
        text = _(
            "This is a fault in posbasket. Your imported sales are safe. Try again, or restart posbasket.\n\n"
            "For whoever helps you, the fault is noted in {log}. That file holds no sales."
        ).format(log=get_log_path())
    if not any(dialog.isVisible() and dialog.text == text for dialog in window.findChildren(MessageDialog)):
        MessageDialog(window, title, text, actions).open()


def _build_recovery_prompt(window: QWidget, session: Session, shop_path: Path) -> tuple[str, Actions]:
    """Return the dialog text and the recovery actions for the damaged shop file at `shop_path`."""
    from posbasket.shop.backups import find_latest_valid_backup, list_shop_backups, quarantine_file, restore_shop

    def restore_backup(backup_path: Path | None = None) -> None:
        session.open_shop(
            shop_path, before_open=lambda: restore_shop(shop_path, backup_path or find_latest_valid_backup(shop_path))
        )

    def choose_backup() -> None:
        choose_files(
            window,
            _("Choose a backup"),
            get_shop_file_filter(),
            str(shop_path.parent),
            lambda paths: restore_backup(paths[0]),
        )

    text = _("{path} is damaged, or is not a shop file. Whatever you choose, it is set aside and not deleted.")
    text = text.format(path=shop_path)
    actions = {
        _("Start empty"): lambda: session.open_shop(
            shop_path, create=True, before_open=partial(quarantine_file, shop_path)
        ),
        _("Choose a backup…"): choose_backup,
    }
    if backups := list_shop_backups(shop_path):
        backup_text = _(
            "The latest backup is from {made_at:%Y-%m-%d %H:%M}. End of day then brings in the sales since."
        )
        text += "\n\n" + backup_text.format(made_at=backups[0].made_at)
        actions[_("Restore the latest")] = restore_backup
    return text, actions
