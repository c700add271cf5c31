"""The dialogs for a shop file that is damaged, too new or not a shop, and for exhausted resources."""

import errno
import sqlite3
from contextlib import closing

import pytest
from PySide6.QtWidgets import QPushButton

from posbasket.core.paths import get_default_shop_path
from posbasket.ui.error_handler import show_error_dialog
from tests.ui import cafe


def test_damaged_shop_is_quarantined_and_restored_from_its_backup(driver, launch_window):
    driver.click_button("End of day")
    driver.window.close()
    get_default_shop_path().write_bytes(b"not a database" * 500)
    driver = launch_window()
    driver.click_button("Restore the latest")
    assert driver.receipt_count == 4200
    assert any(
        path.is_file() and path.read_bytes().startswith(b"not a") for path in get_default_shop_path().parent.iterdir()
    )


def test_damaged_shop_without_a_backup_can_start_empty(launch_window):
    get_default_shop_path().parent.mkdir()
    get_default_shop_path().write_bytes(b"not a database" * 500)
    driver = launch_window()
    driver.click_button("Start empty")
    assert "Welcome" in driver.get_text()


def test_export_opened_as_a_shop_is_not_modified(launch_window, export_directory):
    before = (export_path := cafe.write_export(export_directory / "sales.csv", day_count=1)).read_bytes()
    driver = launch_window(export_path)
    assert [button.text() for button in driver.find_visible_widgets(QPushButton)] == ["Close"]
    assert export_path.read_bytes() == before


def test_shop_from_a_newer_version_is_rejected_unmodified(driver, launch_window):
    driver.window.close()
    with closing(sqlite3.connect(get_default_shop_path())) as database:
        database.execute("PRAGMA user_version = 999")
    before = get_default_shop_path().read_bytes()
    driver = launch_window()
    assert "newer" in driver.dialog.text
    driver.click_button("Close")
    assert driver.find_widget("Switch shop")
    assert get_default_shop_path().read_bytes() == before


@pytest.mark.parametrize(
    ("error", "expected_text"),
    [(OSError(errno.ENOSPC, "No space left on device"), "disk is full"), (MemoryError(), "ran out of memory")],
)
def test_exhausted_resource_is_named_and_is_not_reported_as_a_bug(driver, error, expected_text):
    show_error_dialog(driver.window, driver.session, error)
    assert expected_text in driver.dialog.text
