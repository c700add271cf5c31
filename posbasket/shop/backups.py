"""The backup policy, and restoring a shop, including one whose file can no longer be opened."""

import heapq
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.progress import Progress
from posbasket.store import DamagedShop, NewerShop, ShopFile, backups
from posbasket.store.backups import Backup, BackupKind, quarantine_file
from posbasket.store.importing import import_log

__all__ = [
    "Backup",
    "BackupResult",
    "BackupService",
    "DamagedShop",
    "NewerShop",
    "find_latest_valid_backup",
    "list_shop_backups",
    "quarantine_file",
    "restore_shop",
]

MAX_FOREGROUND_BACKUP_BYTES = 2_000_000  # backing up a file this small is faster than starting a process
MIN_BACKGROUND_BACKUP_INTERVAL = timedelta(minutes=15)  # a script that imports many files must not copy for each


@dataclass(frozen=True)
class BackupResult:
    backup: Backup
    warning: str  # why copying to the secondary directory failed, or ""


class BackupService:
    """Backs up to a directory beside the shop file, and copies each backup to the secondary directory if one is set."""

    def __init__(self, shop_file: ShopFile) -> None:
        self._shop_file = shop_file

    def is_due(self) -> bool:
        """Return whether either directory lacks a daily backup from today at the current revision."""
        backup, directory = self._find_current_daily_backup(), self._get_secondary_directory()
        return not backup or bool(
            directory and backup.made_at not in [copy.made_at for copy in backups.list_backups(directory)]
        )

    def has_lapsed(self) -> bool:
        """Return whether either directory has had no backup since the last day before today that had an import."""
        last_import_day = import_log.find_last_import_day(self._shop_file, before=date.today())
        directories = backups.get_backup_directory(self._shop_file.path), self._get_secondary_directory()
        return last_import_day is not None and any(
            all(backup.made_at.date() < last_import_day for backup in backups.list_backups(directory)[:1])
            for directory in filter(None, directories)
        )

    def create_daily_backup(self, progress: Progress | None = None) -> BackupResult | None:
        """Create today's backup, or return None if it is not due. It may be slow, so show an import's results first."""
        if not self.is_due():
            return None
        backup = self._find_current_daily_backup() or self._shop_file.create_backup(BackupKind.DAILY, progress)
        return self._copy_to_secondary_directory(backup)

    def back_up_after_import(self, start_background_backup: Callable[[], object]) -> BackupResult | None:
        """Arrange the daily backup without making the caller wait for a large shop to be copied.

        A small shop is backed up in this process. So is a shop whose backups have lapsed, because a background process
        cannot report its failure. Otherwise, if a backup is due and none is recent, this calls
        `start_background_backup`, which must run `create_daily_backup` in another process.

        Returns the result of a backup made in this process, or None. Raises `PosbasketError` or `OSError` on failure.
        """
        if self._shop_file.path.stat().st_size <= MAX_FOREGROUND_BACKUP_BYTES or self.has_lapsed():
            return self.create_daily_backup()
        if self.is_due() and not self._has_recent_backup():
            start_background_backup()
        return None

    def create_backup(self, progress: Progress | None = None) -> BackupResult:
        """Create a manual backup, whether or not one is due."""
        return self._copy_to_secondary_directory(self._shop_file.create_backup(BackupKind.MANUAL, progress))

    def list_backups(self) -> list[Backup]:
        """Return the backups, newest first. A secondary copy is listed only if the primary one is missing."""
        copies = backups.list_backups(directory) if (directory := self._get_secondary_directory()) else []
        primaries = list_shop_backups(self._shop_file.path)
        primary_names = {backup.path.name for backup in primaries}
        copies = [copy for copy in copies if copy.path.name not in primary_names]
        # Unlike a sort, a merge preserves each directory's creation order where the timestamps contradict it.
        return list(heapq.merge(primaries, copies, key=lambda backup: backup.made_at, reverse=True))

    def restore_backup(self, backup: Backup | str | Path) -> None:
        """Back up the shop's current contents, then replace them with those of `backup`.

        If this raises `DamagedShop`, close the shop and call `restore_shop`.
        """
        self._shop_file.restore_backup(_to_path(backup))

    def _get_secondary_directory(self) -> Path | None:
        parent = self._shop_file.get_settings().second_backup_folder
        return backups.get_secondary_backup_directory(self._shop_file.path, parent) if parent else None

    def _find_current_daily_backup(self) -> Backup | None:
        """Return today's latest daily backup, or None if there is none or the revision has changed since."""
        for backup in list_shop_backups(self._shop_file.path):
            if backup.occasion == BackupKind.DAILY and backup.made_at.date() == date.today():
                return backup if backups.read_backup_revision(backup) == self._shop_file.get_revision() else None
        return None

    def _has_recent_backup(self) -> bool:
        ages = (datetime.now() - backup.made_at for backup in self.list_backups())
        return any(timedelta() <= age < MIN_BACKGROUND_BACKUP_INTERVAL for age in ages)

    def _copy_to_secondary_directory(self, backup: Backup) -> BackupResult:
        try:
            if directory := self._get_secondary_directory():
                backups.copy_backup(backup, directory)
        except PosbasketError as error:
            return BackupResult(backup, _("The backup was not copied to the second folder. {why}").format(why=error))
        return BackupResult(backup, "")


def list_shop_backups(shop_path: Path) -> list[Backup]:
    """Return the backups beside the shop file, newest first, without opening it."""
    return backups.list_backups(backups.get_backup_directory(shop_path))


def find_latest_valid_backup(shop_path: Path) -> Backup:
    """Return the newest backup that passes validation. Raises `PosbasketError` if there is none.

    Backups made before a restore are skipped, because otherwise a second restore would revert the first.
    """
    for backup in list_shop_backups(shop_path):
        if backup.occasion != BackupKind.RESTORE:
            with suppress(DamagedShop):
                backups.validate_backup(backup.path)
                return backup
    raise PosbasketError(_("{path} has no sound backup beside it. Name a backup file.").format(path=shop_path))


def restore_shop(shop_path: Path, backup: Backup | str | Path) -> Path | None:
    """Restore a shop that is not open, whether its file is intact, damaged or missing.

    Returns the path to which a damaged file was quarantined, or None.
    """
    with suppress(DamagedShop):
        if shop_path.exists() and shop_path.stat().st_size:
            with closing(ShopFile.open(shop_path)) as shop_file:
                shop_file.restore_backup(_to_path(backup))
            return None
    return backups.replace_damaged_file(shop_path, _to_path(backup))


def _to_path(backup: Backup | str | Path) -> Path:
    return backup.path if isinstance(backup, Backup) else Path(backup)
