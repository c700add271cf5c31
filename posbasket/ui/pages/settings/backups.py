"""The Backups tab, which lists, creates and restores backups."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from posbasket.core.i18n import _
from posbasket.shop.backups import Backup, BackupResult
from posbasket.ui.dialogs.base import MessageDialog, choose_files, get_shop_file_filter
from posbasket.ui.pages.settings.setting_fields import SettingFields
from posbasket.ui.session import Session
from posbasket.ui.widgets.factories import create_button, create_column, create_row, set_layout, set_stretch
from posbasket.ui.widgets.table import TableColumn, TableView


class BackupsView(QWidget):
    def __init__(self, session: Session, fields: SettingFields) -> None:
        super().__init__()
        self._session = session
        columns = [
            TableColumn(_("Made"), self._format_time),
            TableColumn(_("Occasion"), _format_occasion),
            TableColumn[Backup](
                _("Size"), lambda backup: _("{size:,.1f} MB").format(size=backup.size / 1e6), 120, is_numeric=True
            ),
        ]
        self.table = TableView(_("Backups"), columns)
        self._restore_button = create_button(_("Restore…"), self._restore_selected_backup)
        choose_backup_file = partial(
            choose_files, self, _("Choose a backup"), get_shop_file_filter(), "", self._restore_from_file
        )
        buttons = create_row(
            create_button(_("Back up now"), self._create_backup),
            None,
            create_button(_("From a file…"), choose_backup_file),
            self._restore_button,
        )
        second_directory_field = fields.add_directory_field(
            "second_backup_folder", _("Also copy backups to"), _("Such as a USB stick")
        )
        set_layout(self, create_column(second_directory_field, set_stretch(self.table), buttons), 4)
        self.table.selection_changed.connect(
            lambda: self._restore_button.setEnabled(self.table.get_current_row() is not None)
        )

    def load_backups(self) -> None:
        empty_text = _("No backup yet. End of day makes one each day.")
        self._session.run_query(
            lambda shop, _progress: shop.backups.list_backups(),
            lambda backups: self.table.set_rows(backups, empty_text),
            key="backups",
        )

    def _format_time(self, backup: Backup) -> str:
        return self._session.formats.format_timestamp(backup.made_at)

    def _create_backup(self) -> None:
        def on_success(result: BackupResult) -> None:
            self._session.warning_raised.emit(result.warning)
            self.load_backups()

        self._session.run_query(lambda shop, _progress: shop.backups.create_backup(), on_success, label=_("Backing up"))

    def _restore_selected_backup(self) -> None:
        if backup := self.table.get_current_row():
            self._confirm_restore(backup.path, self._format_time(backup))

    def _restore_from_file(self, paths: list[Path]) -> None:
        self._confirm_restore(paths[0], paths[0].name)

    def _confirm_restore(self, backup_path: Path, name: str) -> None:
        text = _("The shop goes back to this backup: {name}. What it holds now is backed up first.").format(name=name)
        restore_backup = partial(
            self._session.run_mutation,
            lambda shop, _progress: shop.backups.restore_backup(backup_path),
            label=_("Restoring"),
        )
        MessageDialog(
            self, _("Restore this backup?"), text, {_("Restore it"): restore_backup}, has_primary=False
        ).open()


def _format_occasion(backup: Backup) -> str:
    return {
        "daily": _("End of day"),
        "manual": _("By hand"),
        "before-upgrade": _("Before an upgrade"),
        "before-restore": _("Before a restore"),
    }.get(backup.occasion, backup.occasion)
