"""Interactive and scheduled imports."""

from datetime import datetime, timedelta

import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from posbasket import Shop
from posbasket.shop.backups import list_shop_backups
from tests.ui import cafe


def test_end_of_day_imports_all_new_exports_and_creates_a_backup(driver, export_directory):
    cafe.write_day_export(export_directory, 70)
    cafe.write_day_export(export_directory, 71)
    (export_directory / "photo.jpg").write_bytes(b"\xff\xd8")
    driver.click_button("End of day")
    assert "120 new receipts (11 May 2026 to 12 May 2026)" in driver.get_text()
    assert "Takings, Tue 12 May 2026" in driver.get_text()
    assert [backup.occasion for backup in list_shop_backups(driver.session.overview.path)] == ["daily"]

    driver.click_button("End of day")
    assert "no new export" in driver.get_text()
    assert driver.receipt_count == 4320


def test_missing_day_is_listed_in_a_warning(driver, export_directory):
    cafe.write_day_export(export_directory, 71)
    driver.click_button("End of day")
    assert "No sales for 1 day lately: 11 May" in driver.get_text()


def test_unavailable_export_directory_can_be_reselected(driver, export_directory):
    cafe.write_day_export(export_directory)
    moved_directory = export_directory.rename(export_directory.with_name("stick"))
    driver.click_button("End of day")
    assert "USB stick" in driver.dialog.text
    driver.click_button("Choose the folder…")
    driver.choose_path(moved_directory)
    assert driver.receipt_count == 4260
    assert driver.session.overview.settings.export_folder == moved_directory


@pytest.mark.filterwarnings("ignore:.*QDragEnterEvent")  # PySide6 6.11 has only this constructor
def test_dropped_files_are_imported_and_never_moved(driver, tmp_path):
    mime_data = QMimeData()
    mime_data.setUrls([QUrl.fromLocalFile(cafe.write_day_export(tmp_path))])
    event_arguments = (
        Qt.DropAction.MoveAction | Qt.DropAction.CopyAction,
        mime_data,
        Qt.MouseButton.LeftButton,
        Qt.ShiftModifier,
    )
    drop = QDropEvent(QPointF(500, 5), *event_arguments)
    QApplication.sendEvent(driver.window, QDragEnterEvent(QPoint(500, 5), *event_arguments))
    QApplication.sendEvent(driver.window, drop)
    driver.wait_until_idle()
    assert driver.receipt_count == 4260
    assert drop.dropAction() == Qt.DropAction.CopyAction


@pytest.mark.parametrize(("answer", "month"), [("The day", 4), ("The month", 3)])
def test_ambiguous_date_order_prompts_the_user(empty_driver, export_directory, answer, month):
    lines = ["Receipt,Date,Item", "1,03/04/2026,Tea", "1,03/04/2026,Scone", "2,03/04/2026,Tea"]
    (export_directory / "sales.csv").write_text("\n".join(lines) + "\n")
    empty_driver.import_first_file(export_directory / "sales.csv", confirm=False)
    assert "03/04/2026" in empty_driver.dialog.text
    empty_driver.click_button(answer)
    empty_driver.click_button("Yes, import")
    assert empty_driver.session.overview.day_totals[0].day.month == month


def test_unknown_columns_are_assigned_once(empty_driver, export_directory):
    def write_export(name, first_receipt):
        rows = [
            f"{first_receipt + number // 2};{'AB'[number % 2]}{number % 3};{'XY'[number % 2]}z" for number in range(12)
        ]
        (export_directory / name).write_text("\n".join(["kq;zv;wx", *rows]) + "\n")
        return export_directory / name

    empty_driver.import_first_file(write_export("one.csv", 100), confirm=False)
    empty_driver.select_option("Product name", "wx")
    empty_driver.select_option("Receipt number", "kq")
    empty_driver.click_button("Import")
    empty_driver.click_button("Yes, import")
    assert {product.name for product in empty_driver.session.sales.products} == {"Xz", "Yz"}

    empty_driver.window.end_of_day.import_paths([write_export("two.csv", 200)])
    empty_driver.wait_until_idle()
    assert empty_driver.dialog is None
    assert empty_driver.receipt_count == 12


def test_auto_import_runs_when_a_file_appears(driver, export_directory):
    driver.click_button("Settings")
    driver.click_tab("End of day")
    driver.click_button("Run End of day by itself when a new export appears")
    cafe.write_day_export(export_directory)
    driver.wait_until(lambda: driver.receipt_count == 4260)
    assert driver.window.current_page_name == "settings"


def test_scheduled_import_runs_when_due_and_opens_no_dialog(driver, export_directory):
    driver.click_button("Settings")
    driver.click_tab("End of day")
    driver.select_option("Run End of day by itself at", "18:30")
    scheduler = driver.window.import_scheduler
    cafe.write_day_export(export_directory)

    def poll_exports(due_in_minutes):
        scheduler.next_run_at = datetime.now() + timedelta(minutes=due_in_minutes)
        scheduler.poll_exports()
        driver.wait_until_idle()

    poll_exports(due_in_minutes=5)
    assert driver.receipt_count == 4200
    poll_exports(due_in_minutes=-1)
    assert driver.receipt_count == 4260
    assert scheduler.next_run_at > datetime.now()
    assert (scheduler.next_run_at.hour, scheduler.next_run_at.minute) == (18, 30)

    export_directory.rename(export_directory.with_name("gone"))
    poll_exports(due_in_minutes=-1)
    assert driver.dialog is None
    driver.click_button("Today")
    assert "cannot be reached" in driver.get_text()


def test_external_import_is_detected(driver, tmp_path):
    with Shop.open() as shop:
        shop.import_files([cafe.write_day_export(tmp_path)])
    driver.session.check_external_changes()
    driver.wait_until_idle()
    assert driver.receipt_count == 4260


def test_scheduled_import_retries_an_incomplete_export_on_the_next_poll(driver, export_directory):
    driver.session.change_settings(auto_time="18:30")
    driver.wait_until_idle()
    scheduler, partial_download = (
        driver.window.import_scheduler,
        cafe.write_day_export(export_directory).with_suffix(".csv.part"),
    )
    partial_download.touch()
    scheduler.next_run_at = datetime.now()
    scheduler.poll_exports()
    driver.wait_until_idle()
    assert driver.receipt_count == 4200
    partial_download.unlink()
    scheduler.poll_exports()
    driver.wait_until_idle()
    assert driver.receipt_count == 4260


def test_old_missing_day_raises_no_warning(driver, export_directory):
    driver.window.end_of_day.import_paths(
        [cafe.write_export(export_directory / "later.csv", day_count=15, first_day_index=71)]
    )
    driver.wait_until_idle()
    assert driver.session.overview.missing_days
    assert "No sales for" not in driver.get_text()
