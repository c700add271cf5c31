"""Backups under a wrong clock, and the order of the disk operations that a crash can interrupt."""

import errno
import os
import stat
import sys
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from posbasket import PosbasketError, Shop
from posbasket.shop.backups import find_latest_valid_backup, restore_shop
from posbasket.store import backups
from tests.store.crash_injection import make_sales
from tests.store.factories import import_sales

DAMAGED_BYTES = b"not a database" * 500


@pytest.fixture
def back_up_at(shop, monkeypatch):
    """A function that imports one more receipt, and creates a backup while the clock shows the given time."""

    def create_backup(clock_time):
        class FixedClock(datetime):
            @classmethod
            def now(cls, tz=None):
                return clock_time

        receipt_count = shop.get_status().receipts
        import_sales(shop, *make_sales(receipt_count, receipt_count + 1))
        monkeypatch.setattr(backups, "datetime", FixedClock)
        return shop.backups.create_backup().backup

    return create_backup


def test_restore_selects_the_last_backup_after_the_clock_was_set_back(shop, back_up_at):
    created = [back_up_at(datetime(year, 1, day)) for year, day in ((2028, 1), (2027, 2), (2027, 3))]
    assert shop.backups.list_backups() == created[::-1]
    assert created[-1].path.name == "2027-01-03 00.00.00.000000 manual.posbasket"
    shop.close()
    shop.path.write_bytes(DAMAGED_BYTES)
    restore_shop(shop.path, find_latest_valid_backup(shop.path))
    with Shop.open(shop.path) as restored:
        assert restored.get_status().receipts == 3


def test_newest_backups_are_retained_in_both_directories_while_the_clock_runs_backwards(shop, back_up_at, tmp_path):
    (tmp_path / "stick").mkdir()
    shop.update_settings(second_backup_folder=tmp_path / "stick")
    names = [back_up_at(datetime(2027, 6, 1) - timedelta(days=40 * index)).path.name for index in range(16)]
    for directory in backups.get_backup_directory(shop.path), *(tmp_path / "stick").iterdir():
        assert [backup.path.name for backup in backups.list_backups(directory)] == names[::-1][:12]


def test_clock_that_is_stuck_in_the_past_does_not_prune_earlier_days(shop, back_up_at):
    earlier = [back_up_at(datetime(2027, 1, day)) for day in range(1, 6)]
    stuck = [back_up_at(datetime(2000, 1, 1, 9, minute)) for minute in (5, 3, 8, 1, 2)]
    assert shop.backups.list_backups() == [*earlier, *stuck[-3:]][::-1]


def test_backup_that_the_order_file_lacks_is_ordered_by_its_timestamp(shop, back_up_at):
    back_up_at(datetime(2028, 1, 1))
    listed_path = back_up_at(datetime(2027, 1, 1)).path
    for year in 2026, 2029:
        listed_path.with_name(listed_path.name.replace("2027", str(year))).write_bytes(b"unlisted")
    assert [backup.made_at.year for backup in shop.backups.list_backups()] == [2029, 2027, 2028, 2026]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot sync a directory")
@pytest.mark.parametrize(("error_number", "is_pruned"), [(errno.EIO, False), (errno.EINVAL, True)])
def test_backups_are_pruned_only_after_the_directory_is_synced(back_up_at, monkeypatch, error_number, is_pruned):
    oldest, *_newer = [back_up_at(datetime(2027, 1, 1, hour)) for hour in range(3)]
    existed_at_sync = []

    def fail_directory_sync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            existed_at_sync.append(len(backups.list_backups(oldest.path.parent)))
            raise OSError(error_number, os.strerror(error_number))

    monkeypatch.setattr(os, "fsync", fail_directory_sync)
    if is_pruned:
        back_up_at(datetime(2027, 1, 1, 4))
    else:
        with pytest.raises(PosbasketError):
            back_up_at(datetime(2027, 1, 1, 4))
    assert (existed_at_sync, oldest.path.exists()) == ([4], not is_pruned)


@pytest.mark.parametrize("has_hard_links", [True, False])
def test_shop_file_exists_at_every_step_of_a_restore_over_a_damaged_file(shop, monkeypatch, has_hard_links):
    backup = shop.backups.create_backup().backup
    shop.close()
    shop.path.write_bytes(DAMAGED_BYTES)
    (journal_path := Path(f"{shop.path}-journal")).write_bytes(b"journal")
    states = set()

    def record_state(_frame, _event, _argument):
        states.add((shop.path.read_bytes() if shop.path.exists() else None, journal_path.exists()))

    def reject_link(*_arguments):
        raise OSError(errno.EPERM, "hard links are not supported")

    if not has_hard_links:
        monkeypatch.setattr(Path, "hardlink_to", reject_link)
    sys.setprofile(record_state)  # each state is what a kill at that call would leave
    try:
        quarantine_path = backups.replace_damaged_file(shop.path, backup.path)
    finally:
        sys.setprofile(None)
    assert states == {(DAMAGED_BYTES, True), (DAMAGED_BYTES, False), (backup.path.read_bytes(), False)}
    assert (quarantine_path.read_bytes(), Path(f"{quarantine_path}-journal").exists()) == (DAMAGED_BYTES, True)
