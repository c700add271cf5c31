"""Creating, validating, pruning and restoring backups of a shop file."""

import errno
import os
import re
import shutil
import sqlite3
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from pathlib import Path

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.progress import Progress
from posbasket.store.backup_order import record_creation_order, sort_by_creation
from posbasket.store.database.connection import Connection
from posbasket.store.errors import DamagedShop, translate_storage_errors

RETAINED_NEWEST, RETAINED_DAYS, RETAINED_WEEKS, RETAINED_MONTHS = 3, 7, 4, 12
RETAINED_PER_KIND = 3
PAGES_PER_STEP = 1000
_TIMESTAMP_FORMAT = "%Y-%m-%d %H.%M.%S.%f"
_BACKUP_NAME_PATTERN = re.compile(r"(\d{4}-\d\d-\d\d \d\d\.\d\d\.\d\d\.\d{6}) ([a-z-]+)\.posbasket")


class BackupKind(StrEnum):
    """What triggered a backup. The value is part of the backup's file name."""

    DAILY = "daily"
    MANUAL = "manual"
    UPGRADE = "before-upgrade"
    RESTORE = "before-restore"


@dataclass(frozen=True)
class Backup:
    """A backup file. The field names are JSON keys of the command line's output."""

    path: Path
    made_at: datetime
    occasion: str  # a BackupKind value
    size: int  # in bytes


def get_backup_directory(shop_path: Path) -> Path:
    return shop_path.with_name(f"{shop_path.name}-backups")


def get_secondary_backup_directory(shop_path: Path, parent_directory: Path) -> Path:
    """Return the shop's own subdirectory of `parent_directory`.

    Its name includes a hash of `shop_path`, so that two shops with one file name do not prune each other's backups.
    """
    return parent_directory / f"{shop_path.stem}-{zlib.crc32(os.fsencode(shop_path.resolve())):08x}-backups"


def list_backups(directory: Path) -> list[Backup]:
    """Return the backups in `directory`, the last created first. Files not named like a backup are ignored."""
    backups, paths = {}, []
    with suppress(OSError):  # the drive may be unplugged
        paths = list(directory.iterdir())
    for path in paths:
        if match := _BACKUP_NAME_PATTERN.fullmatch(path.name):
            with suppress(OSError, ValueError):  # another process may have just pruned it
                made_at = datetime.fromisoformat(match[1].replace(".", ":", 2))
                backups[path.name] = Backup(path, made_at, match[2], path.stat().st_size)
    return [backups[name] for name in reversed(sort_by_creation(directory, backups))]


def create_backup(
    connection: Connection, kind: BackupKind, progress: Progress | None = None, *, prune: bool = True
) -> Backup:
    """Copy the open shop file to its backup directory and, if `prune` is true, apply the retention policy there.

    Raises `DamagedShop`, and leaves no backup, if the copy fails validation.
    """
    made_at = datetime.now()
    target_path = get_backup_directory(connection.path) / f"{made_at:{_TIMESTAMP_FORMAT}} {kind}.posbasket"
    with _write_backup(target_path) as temporary_path:
        try:
            connection.read_format_version()  # if the shop is locked, the error names it rather than the copy
            with translate_storage_errors(target_path), closing(sqlite3.connect(temporary_path)) as target:
                target.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")  # one fsync follows
                _copy_pages(connection.db.conn, target, progress or Progress())
            validate_backup(temporary_path)
        except DamagedShop as error:
            raise DamagedShop(connection.path) from error
    backup = Backup(target_path, made_at, kind, target_path.stat().st_size)
    if prune:
        _prune_backups(backup)
    return backup


def copy_backup(backup: Backup, directory: Path) -> None:
    """Copy `backup` to `directory`, validate the copy, and apply the retention policy there."""
    copy = Backup(directory / backup.path.name, backup.made_at, backup.occasion, backup.size)
    with _write_backup(copy.path) as temporary_path:
        shutil.copyfile(backup.path, temporary_path)
        validate_backup(temporary_path)
    _prune_backups(copy)


@contextmanager
def _write_backup(target_path: Path) -> Iterator[Path]:
    """Like `_write_durably`, and record `target_path` as its directory's newest backup before it appears there."""
    with _write_durably(target_path) as temporary_path:
        yield temporary_path
        older_names = [backup.path.name for backup in list_backups(target_path.parent) if backup.path != target_path]
        record_creation_order(target_path.parent, [*reversed(older_names), target_path.name])


@contextmanager
def _write_durably(target_path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `target_path` if the block succeeds. Data and rename are synced to disk."""
    temporary_path = target_path.with_name(f"{target_path.name}.{os.getpid()}.part")
    with translate_storage_errors(target_path):
        if not target_path.parent.is_dir():
            target_path.parent.mkdir(exist_ok=True)
            _sync_directory(target_path.parent.parent)
        try:
            yield temporary_path
            _sync_file(temporary_path)
            temporary_path.replace(target_path)
            _sync_directory(target_path.parent)
        finally:
            temporary_path.unlink(missing_ok=True)


def _sync_file(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def _sync_directory(directory: Path) -> None:
    """Flush the entries of `directory` to disk, unless the platform or the file system does not support that."""
    if sys.platform != "win32":
        try:
            descriptor = os.open(directory, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.EACCES):
                raise


def validate_backup(path: Path) -> None:
    """Raise a `PosbasketError`, such as `DamagedShop`, unless `path` is an intact shop that this release can open."""
    if not path.is_file():
        raise PosbasketError(_("There is no backup at {path}.").format(path=path))
    with closing(Connection(path)) as connection:
        if not connection.read_format_version() or not connection.passes_integrity_check():
            raise DamagedShop(path)


def read_backup_revision(backup: Backup) -> str | None:
    """Return the revision of the shop that `backup` contains, or None if the backup is unreadable."""
    with suppress(PosbasketError), closing(Connection(backup.path)) as connection:
        return connection.get_revision() if connection.read_format_version() else None
    return None


def select_retained_backups(backups: Sequence[Backup]) -> set[Backup]:
    """Apply the retention policy to `backups`, which are ordered newest first.

    It retains the newest few, the newest few of each kind other than daily, and the last of each recent day, week and
    month. Only periods that have a backup are counted, so a long closure of the shop prunes nothing.
    """
    retained = set(backups[:RETAINED_NEWEST])
    for period_format, count in (("%Y %j", RETAINED_DAYS), ("%G %V", RETAINED_WEEKS), ("%Y %m", RETAINED_MONTHS)):
        last_by_period: dict[str, Backup] = {}
        for backup in backups:
            last_by_period.setdefault(backup.made_at.strftime(period_format), backup)
        retained.update(list(last_by_period.values())[:count])
    for kind in set(BackupKind) - {BackupKind.DAILY}:
        retained.update([backup for backup in backups if backup.occasion == kind][:RETAINED_PER_KIND])
    return retained


def _prune_backups(new_backup: Backup) -> None:
    """Delete the expired backups and stale temporary files in the directory of `new_backup`."""
    directory = new_backup.path.parent
    backups = list_backups(directory)
    with suppress(OSError):  # the next backup retries
        for backup in set(backups) - select_retained_backups(backups) - {new_backup}:
            backup.path.unlink()
        for temporary_path in directory.glob("*.posbasket.*.part*"):  # left by a crash or power failure
            if datetime.fromtimestamp(temporary_path.stat().st_mtime) < new_backup.made_at - timedelta(hours=1):
                temporary_path.unlink()


def restore_into_connection(connection: Connection, backup_path: Path) -> None:
    """Back up the open shop, then replace its contents with those of `backup_path`.

    The contents are replaced in one transaction, so that other processes that have the shop open see the change.
    """
    _validate_restore_source(backup_path)
    create_backup(connection, BackupKind.RESTORE, prune=False)
    with translate_storage_errors(connection.path), closing(Connection(backup_path)) as source:
        _copy_pages(source.db.conn, connection.db.conn, Progress())
    connection.apply_migrations()


def _copy_pages(source: sqlite3.Connection, target: sqlite3.Connection, progress: Progress) -> None:
    """Run SQLite's online backup in steps. An import may write to `source` between steps, which restarts the copy."""

    def on_step(status: int, remaining_pages: int, total_pages: int) -> None:
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):  # the lock timed out, and sqlite3 retries forever
            error = sqlite3.OperationalError()
            error.sqlite_errorcode = status
            raise error
        progress.report(_("Backing up"), 1 - remaining_pages / max(total_pages, 1))

    source.backup(target, pages=PAGES_PER_STEP, progress=on_step)


def replace_damaged_file(shop_path: Path, backup_path: Path) -> Path | None:
    """Replace a shop file that is not open. Return the old file's quarantine path, or None if there was no file.

    The old file stays at `shop_path` until one rename replaces it, so that a crash leaves either it or the backup.
    """
    _validate_restore_source(backup_path)
    with translate_storage_errors(shop_path):
        shop_path.parent.mkdir(parents=True, exist_ok=True)  # it does not exist on a new computer
    with _write_durably(shop_path) as temporary_path:
        shutil.copyfile(backup_path, temporary_path)
        quarantine_path = _quarantine_journal(shop_path)
        if not shop_path.exists():
            return None
        _duplicate_file(shop_path, quarantine_path)
        _sync_directory(shop_path.parent)
        return quarantine_path


def _duplicate_file(source_path: Path, target_path: Path) -> None:
    """Hard-link `source_path` to `target_path`, or copy it on a file system without hard links, such as FAT."""
    try:
        target_path.hardlink_to(source_path)
    except OSError:
        try:
            shutil.copyfile(source_path, target_path)
            _sync_file(target_path)
        except OSError:  # an unreadable sector or a lack of space must not prevent the restore
            source_path.replace(target_path)


def _validate_restore_source(backup_path: Path) -> None:
    """Validate a backup without raising `DamagedShop`, which callers take to mean that the shop itself is damaged."""
    try:
        validate_backup(backup_path)
    except DamagedShop as error:
        message = _("The backup {path} is damaged. Choose another one.")
        raise PosbasketError(message.format(path=backup_path)) from error


def quarantine_file(shop_path: Path) -> Path | None:
    """Rename a damaged shop file and its journal. Return the file's new path, or None if it does not exist."""
    with translate_storage_errors(shop_path), suppress(FileNotFoundError):
        return shop_path.rename(_quarantine_journal(shop_path))
    return None


def _quarantine_journal(shop_path: Path) -> Path:
    """Return a new quarantine path, and move the rollback journal beside it: SQLite must not apply it to a new file."""
    quarantine_path = shop_path.with_name(f"{shop_path.name}.damaged {datetime.now():{_TIMESTAMP_FORMAT}}")
    with suppress(FileNotFoundError):
        Path(f"{shop_path}-journal").rename(f"{quarantine_path}-journal")
    return quarantine_path
