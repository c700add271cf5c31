import os
import shutil
import sqlite3
import time
from contextlib import closing
from datetime import datetime, timedelta

import pytest

from posbasket import PosbasketError, Shop
from posbasket.core.progress import Progress
from posbasket.shop import backups as backup_policy
from posbasket.shop.backups import DamagedShop, list_shop_backups, restore_shop
from posbasket.store import backups
from tests.store.crash_injection import make_sales
from tests.store.factories import get_visible_state, import_sales


@pytest.fixture
def populated_shop(shop):
    import_sales(shop, *make_sales(0, 300))
    return shop


def create_fake_backups(shop, timestamps, occasion="daily"):
    directory = backups.get_backup_directory(shop.path)
    directory.mkdir(exist_ok=True)
    for timestamp in timestamps:
        (directory / f"{timestamp:%Y-%m-%d %H.%M.%S.%f} {occasion}.posbasket").write_bytes(b"old")
    return directory


def corrupt_lines_table(path):
    """Overwrite the root page of the `lines` table, which opening the file does not read."""
    with closing(sqlite3.connect(path)) as db:
        page, size = db.execute(
            "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = 'lines'"
        ).fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


CORRUPTIONS = {
    "overwritten": lambda path: path.write_bytes(b"not a database at all" * 300),
    "truncated": lambda path: os.truncate(path, path.stat().st_size // 2),
    "emptied": lambda path: os.truncate(path, 0),
    "corrupt page": corrupt_lines_table,
}


def test_backup_contains_the_whole_shop(populated_shop):
    populated_shop.products.hide_products("Jam")
    with Shop.open(populated_shop.backups.create_backup().backup.path) as copy:
        assert get_visible_state(copy) == get_visible_state(populated_shop)


def test_daily_backup_is_created_once_per_day(populated_shop):
    create_fake_backups(populated_shop, [datetime.now() - timedelta(days=1)])
    assert populated_shop.backups.create_daily_backup().backup.occasion == "daily"
    assert populated_shop.backups.create_daily_backup() is None


def test_small_shop_is_backed_up_in_process_after_an_import(populated_shop):
    assert populated_shop.backups.back_up_after_import(pytest.fail).backup.occasion == "daily"


def test_large_shop_is_backed_up_in_the_background_unless_a_backup_is_recent(populated_shop, monkeypatch):
    monkeypatch.setattr(backup_policy, "MAX_FOREGROUND_BACKUP_BYTES", 0)
    calls = []
    assert populated_shop.backups.back_up_after_import(lambda: calls.append("started")) is None
    assert (calls, populated_shop.backups.list_backups()) == (["started"], [])
    populated_shop.backups.create_backup()
    assert populated_shop.backups.back_up_after_import(pytest.fail) is None


def test_daily_backup_is_repeated_after_another_import(populated_shop):
    for start in range(300, 350, 10):
        import_sales(populated_shop, *make_sales(start, start + 10))
        with Shop.open(populated_shop.backups.create_daily_backup().backup.path) as copy:
            assert copy.get_status().receipts == start + 10
    assert len(populated_shop.backups.list_backups()) == 3


def test_import_during_a_backup_is_not_blocked_and_is_included(populated_shop, monkeypatch):
    monkeypatch.setattr(backups, "PAGES_PER_STEP", 2)
    with Shop.open(populated_shop.path) as other:
        importing_progress = Progress(
            lambda _stage, fraction: (
                fraction < 0.5 or other.get_status().receipts > 300 or import_sales(other, *make_sales(300, 310))
            )
        )
        backup = populated_shop.backups.create_backup(importing_progress).backup
    with Shop.open(backup.path) as copy:
        assert copy.get_status().receipts == 310


def test_old_backups_are_pruned_and_other_files_remain(populated_shop):
    today = datetime.now()
    directory = create_fake_backups(populated_shop, (today - timedelta(days=age) for age in range(1, 800)))
    (directory / "mine.posbasket").write_bytes(b"the owner's own copy")
    populated_shop.backups.create_daily_backup()
    ages = [(today.date() - backup.made_at.date()).days for backup in populated_shop.backups.list_backups()]
    assert ages[:7] == list(range(7))
    assert len(ages) <= 21
    assert 300 <= ages[-1] <= 366
    assert (directory / "mine.posbasket").exists()


def test_long_closure_and_manual_backups_do_not_prune_daily_backups(populated_shop):
    create_fake_backups(populated_shop, (datetime(2019, 5, day) for day in range(1, 7)))
    for _ in range(6):
        populated_shop.backups.create_backup()
    assert [backup.occasion for backup in populated_shop.backups.list_backups()] == ["manual"] * 3 + ["daily"] * 6


def test_new_backup_is_retained_when_the_clock_was_set_back(populated_shop):
    create_fake_backups(populated_shop, (datetime.now() + timedelta(days=30 * months) for months in range(1, 30)))
    assert populated_shop.backups.create_daily_backup().backup.path.exists()


def test_stale_temporary_file_is_deleted(populated_shop):
    temporary_path = create_fake_backups(populated_shop, []) / "2026-01-01 10.00.00.000000 daily.posbasket.77.part"
    temporary_path.write_bytes(b"half")
    os.utime(temporary_path, (time.time() - 7200,) * 2)
    assert populated_shop.backups.list_backups() == []
    populated_shop.backups.create_backup()
    assert not temporary_path.exists()


def test_secondary_copy_is_restorable_when_the_primary_is_lost(populated_shop, tmp_path):
    (tmp_path / "stick").mkdir()
    populated_shop.update_settings(second_backup_folder=tmp_path / "stick")
    before = get_visible_state(populated_shop)
    assert populated_shop.backups.create_backup().warning == ""
    shutil.rmtree(backups.get_backup_directory(populated_shop.path))
    import_sales(populated_shop, *make_sales(300, 310))
    (copy,) = populated_shop.backups.list_backups()
    populated_shop.backups.restore_backup(copy)
    assert (copy.path.is_relative_to(tmp_path / "stick"), get_visible_state(populated_shop)) == (True, before)


def test_unavailable_secondary_directory_warns_and_is_retried(populated_shop, tmp_path):
    populated_shop.update_settings(second_backup_folder=tmp_path / "stick")
    result = populated_shop.backups.create_daily_backup()
    assert ("stick" in result.warning, result.backup.path.exists(), (tmp_path / "stick").exists()) == (
        True,
        True,
        False,
    )
    (tmp_path / "stick").mkdir()
    assert populated_shop.backups.create_daily_backup().warning == ""
    assert [path.name for path in (tmp_path / "stick").glob("*/*")] == [result.backup.path.name]
    assert populated_shop.backups.create_daily_backup() is None


def test_restore_can_be_reverted(populated_shop):
    earlier, backup = get_visible_state(populated_shop), populated_shop.backups.create_backup().backup
    import_sales(populated_shop, *make_sales(300, 400))
    later = get_visible_state(populated_shop)
    populated_shop.backups.restore_backup(backup)
    assert get_visible_state(populated_shop) == earlier
    populated_shop.backups.restore_backup(populated_shop.backups.list_backups()[0])
    assert get_visible_state(populated_shop) == later


@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_damaged_backup_is_rejected_and_the_shop_is_unchanged(populated_shop, corruption):
    before, backup = get_visible_state(populated_shop), populated_shop.backups.create_backup().backup
    CORRUPTIONS[corruption](backup.path)
    with pytest.raises(PosbasketError, match=r"backup .* is damaged"):
        populated_shop.backups.restore_backup(backup)
    assert get_visible_state(populated_shop) == before


@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_damaged_shop_is_not_backed_up_and_restore_quarantines_it(populated_shop, corruption):
    path, before, backup = (
        populated_shop.path,
        get_visible_state(populated_shop),
        populated_shop.backups.create_backup().backup,
    )
    populated_shop.close()
    CORRUPTIONS[corruption](path)
    damaged_bytes = path.read_bytes()
    with pytest.raises(DamagedShop, match="Restore a backup"), Shop.open(path) as shop:
        shop.backups.create_backup()
    assert list_shop_backups(path) == [backup]
    assert restore_shop(path, backup).read_bytes() == damaged_bytes
    with Shop.open(path) as shop:
        assert get_visible_state(shop) == before


def test_zeroed_sector_is_either_harmless_or_detected(populated_shop, tmp_path):
    before, intact_bytes, outcomes = get_visible_state(populated_shop), populated_shop.path.read_bytes(), set()
    for start in range(0, len(intact_bytes), 1536):
        (tmp_path / "corrupted").write_bytes(intact_bytes[:start] + bytes(512) + intact_bytes[start + 512 :])
        try:
            with Shop.open(tmp_path / "corrupted") as shop:
                outcomes.add("unchanged" if get_visible_state(shop) == before else f"misread at {start}")
        except DamagedShop:
            outcomes.add("damaged")
    assert outcomes == {"unchanged", "damaged"}


def test_backup_can_be_restored_to_a_new_directory(populated_shop, tmp_path):
    restore_shop(
        path := tmp_path / "new" / "data" / "shop.posbasket", populated_shop.backups.create_backup().backup.path
    )
    with Shop.open(path, create=False) as shop:
        assert get_visible_state(shop) == get_visible_state(populated_shop)


def test_deleted_shop_error_mentions_its_backups(populated_shop):
    path, before, backup = (
        populated_shop.path,
        get_visible_state(populated_shop),
        populated_shop.backups.create_backup().backup,
    )
    populated_shop.close()
    path.unlink()
    with pytest.raises(PosbasketError, match="backups"):
        Shop.open(path, create=False)
    assert restore_shop(path, backup) is None
    with Shop.open(path) as shop:
        assert get_visible_state(shop) == before
