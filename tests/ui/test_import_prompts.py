"""Confirming an unknown source, answering its questions, and changing an answer later."""

import os
from decimal import Decimal

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QLabel

from posbasket import Shop, tills
from tests.ui import cafe

ADDED_TAX_CHOICE, INCLUDED_TAX_CHOICE = "30.00: tax is added to the prices", "24.00: the prices include tax"


def write_export(path, rows, header="Receipt,Date,Item,Note,Quantity,Total"):
    path.write_text("\n".join([header, *rows, ""]), encoding="utf-8")
    os.utime(path, (path.stat().st_atime, path.stat().st_mtime - 60))
    return path


def write_ambiguous_tax_export(path, day=13):
    """Write a day whose tax is both 20% on top and 25% inside."""
    rows = [
        f"{day}0{index // 2},2026-03-{day} 09:{index // 2:02},{name},1,{price:.2f},{price / 5:.2f}"
        for index, (name, price) in enumerate([("Tea", 2), ("Scone", 3), ("Soup", 6), ("Roll", 4)] * 2)
    ]
    return write_export(path, rows, "Receipt,Date,Item,Quantity,Total,Tax")


def write_sales_export(path, day=13):
    baskets = [
        ["Tea,Green,1,2.00", "<b>Scone</b>,Plain,1,3.00", "Soup,Leek,1,6.00"],
        ["Tea,Green,3,6.00"],
        ["Soup,Leek,1,4.50"],
        *[["Soup,Leek,1,6.00"], ["Tea,Green,1,2.00"]] * 3,
    ]
    rows = [
        f"{day}0{index},2026-03-{day} 09:{index:02},{line}" for index, basket in enumerate(baskets) for line in basket
    ]
    return write_export(path, rows)


def write_second_till_export(directory):
    """Write 20 receipts with the numbers and times of the café's day 69, and other items."""
    path = cafe.write_export(directory / "a-second-till.csv", day_count=1, first_day_index=69)
    header, *rows = path.read_text().splitlines()
    keys = list(dict.fromkeys(",".join(row.split(",")[:3]) for row in rows))[:20]
    return write_export(path, [f"{key},Tea,{cafe.BARCODES['Tea']},Drinks,2,5.00" for key in keys], header)


def get_takings(driver):
    return [total.takings for total in driver.session.overview.day_totals]


def open_source_dialog(driver):
    driver.click_button("Imports")
    driver.click_button("Change how it is read…")


def test_unknown_source_is_previewed_and_parsed_once(empty_driver, export_directory, monkeypatch):
    calls, read_sales = [], tills.read_sales
    monkeypatch.setattr(tills, "read_sales", lambda *arguments: calls.append(arguments) or read_sales(*arguments))
    empty_driver.import_first_file(write_sales_export(export_directory / "one.csv"), confirm=False)
    text = empty_driver.get_text()
    for expected in ("1 × <b>Scone</b>", "3 × Tea", "4.50", "Takings 45.50, from 9 receipts", "Friday"):
        assert expected in text
    assert {label.textFormat() for label in empty_driver.find_visible_widgets(QLabel)} == {Qt.TextFormat.PlainText}
    with Shop.open() as shop:
        assert (shop.imports.list_imports(), shop.settings.export_folder) == ([], None)
    empty_driver.click_button("Yes, import")
    assert (get_takings(empty_driver), len(calls)) == ([Decimal("45.50")], 1)

    empty_driver.window.end_of_day.import_paths([write_sales_export(export_directory / "two.csv", 14)])
    empty_driver.wait_until_idle()
    assert (empty_driver.dialog, empty_driver.receipt_count) == (None, 18)


def test_cancelled_preview_stores_nothing(empty_driver, export_directory):
    empty_driver.import_first_file(write_sales_export(export_directory / "one.csv"), confirm=False)
    empty_driver.click_button("Cancel")
    assert (empty_driver.receipt_count, empty_driver.session.overview.settings.export_folder) == (0, None)


def test_corrected_column_is_previewed_again_and_remembered(empty_driver, export_directory):
    empty_driver.import_first_file(write_sales_export(export_directory / "one.csv"), confirm=False)
    empty_driver.click_button("No, correct it…")
    assert empty_driver.find_widget("Product name", QComboBox).currentText() == "Item"
    assert "tax" not in empty_driver.get_text()
    empty_driver.select_option("Product name", "Note")
    empty_driver.click_button("Show the receipts")
    assert "3 × Green" in empty_driver.get_text()
    empty_driver.click_button("Yes, import")
    write_sales_export(export_directory / "two.csv", 14)
    empty_driver.click_button("End of day")
    assert (empty_driver.analysed_products, empty_driver.receipt_count) == ({"Green", "Plain", "Leek"}, 18)


def test_basket_file_is_previewed_without_dates_or_prices(empty_driver, export_directory):
    path = write_export(export_directory / "baskets.txt", ["tea", "pie,peas,tea"], "tea,scone")
    empty_driver.import_first_file(path, confirm=False)
    assert "1 × peas" in empty_driver.get_text()
    empty_driver.click_button("No, correct it…")
    empty_driver.click_button("Show the receipts")
    empty_driver.click_button("Yes, import")
    assert empty_driver.receipt_count == 3


def test_question_is_asked_once_and_enter_does_not_answer_it(empty_driver, export_directory):
    path = write_ambiguous_tax_export(export_directory / "one.csv")
    empty_driver.import_first_file(path, confirm=False)
    QTest.keyClick(empty_driver.dialog, Qt.Key.Key_Return)
    empty_driver.wait_until_idle()
    assert empty_driver.dialog is None
    empty_driver.import_first_file(path, confirm=False)
    empty_driver.click_button(ADDED_TAX_CHOICE)
    empty_driver.click_button("Yes, import")
    write_ambiguous_tax_export(export_directory / "two.csv", 14)
    empty_driver.click_button("End of day")
    assert (empty_driver.dialog, get_takings(empty_driver)) == (None, [36, 36])


def test_tax_mode_can_be_corrected_where_it_was_not_asked(empty_driver, export_directory):
    rows = [
        f"{index // 2},2026-03-13 09:{index // 2:02},Tea {index},1,{index}.00,{index * 0.19:.2f}"
        for index in range(2, 12)
    ]
    empty_driver.import_first_file(
        write_export(export_directory / "one.csv", rows, "Receipt,Date,Item,Quantity,Total,Tax"), confirm=False
    )
    assert "Tax is added" in empty_driver.get_text()
    empty_driver.click_button("No, correct it…")
    empty_driver.select_option("Do your prices include tax?", "Yes")
    empty_driver.click_button("Show the receipts")
    empty_driver.click_button("Yes, import")
    assert get_takings(empty_driver) == [65]


def test_unattended_run_reports_a_waiting_file_and_imports_the_others(driver, export_directory):
    write_second_till_export(export_directory)
    write_ambiguous_tax_export(export_directory / "foreign.csv")
    cafe.write_day_export(export_directory)
    for _run in range(2):
        driver.window.end_of_day.run_unattended()
        driver.wait_until_idle()
        assert (driver.dialog, driver.receipt_count) == (None, 4260)
        assert "a-second-till.csv is waiting for an answer" in driver.get_text()
    driver.click_button("Answer…")
    driver.click_button("Not now")
    driver.click_button("End of day")
    driver.click_button("Other sales, from another till")
    assert (driver.dialog, driver.receipt_count) == (None, 4280)
    assert "waiting" not in driver.get_text()


@pytest.fixture
def taxed_driver(empty_driver, export_directory):
    """A window on a shop with two imports of one source, whose tax was answered as added."""
    empty_driver.import_first_file(write_ambiguous_tax_export(export_directory / "one.csv"), confirm=False)
    empty_driver.click_button(ADDED_TAX_CHOICE)
    empty_driver.click_button("Yes, import")
    write_ambiguous_tax_export(export_directory / "two.csv", 14)
    empty_driver.click_button("End of day")
    return empty_driver


def change_tax_answer(driver):
    (box,) = [box for box in driver.find_visible_widgets(QComboBox) if "before tax" in box.accessibleName()]
    assert box.currentText() == ADDED_TAX_CHOICE
    driver.select_option(box.accessibleName(), INCLUDED_TAX_CHOICE)
    driver.click_button("Show the receipts")
    driver.click_button("Yes, import")


def test_changed_answer_applies_to_all_files_of_the_source_and_can_be_undone(taxed_driver):
    taxed_driver.click_button("Imports")
    assert f"You answered “{ADDED_TAX_CHOICE}”" in taxed_driver.get_text()
    taxed_driver.click_button("Change how it is read…")
    change_tax_answer(taxed_driver)
    assert get_takings(taxed_driver) == [30, 30]
    taxed_driver.click_button("Imports")
    taxed_driver.click_button("Undo this import…")
    taxed_driver.click_button("Undo it")
    assert get_takings(taxed_driver) == [36, 36]


def test_moved_file_is_named_and_can_be_selected(taxed_driver, export_directory, tmp_path):
    moved_path = (export_directory / "one.csv").rename(tmp_path / "moved.csv")
    open_source_dialog(taxed_driver)
    assert "have changed: one.csv\n" in taxed_driver.dialog.text
    taxed_driver.click_button("Find the files…")
    taxed_driver.choose_path(moved_path)
    change_tax_answer(taxed_driver)
    assert get_takings(taxed_driver) == [30, 30]


def test_changed_file_keeps_its_earlier_reading(taxed_driver, export_directory):
    write_ambiguous_tax_export(export_directory / "one.csv", 20)
    open_source_dialog(taxed_driver)
    taxed_driver.click_button("Go on without them")
    change_tax_answer(taxed_driver)
    assert get_takings(taxed_driver) == [36, 30]


def test_date_order_can_be_changed(empty_driver, export_directory):
    rows = ["1,03/04/2026,Tea", "1,03/04/2026,Scone", "2,03/04/2026,Tea"]
    empty_driver.import_first_file(write_export(export_directory / "a.csv", rows, "Receipt,Date,Item"), confirm=False)
    empty_driver.click_button("The day")
    empty_driver.click_button("Yes, import")
    open_source_dialog(empty_driver)
    empty_driver.select_option("The order of the dates", "Month")
    empty_driver.click_button("Show the receipts")
    empty_driver.click_button("Yes, import")
    assert [total.day.month for total in empty_driver.session.overview.day_totals] == [3]


@pytest.mark.parametrize(
    ("first_choice", "second_choice", "expected_count"),
    [
        ("Other sales, from another till", "The same sales", 4200),
        ("The same sales, exported again", "Other sales", 4220),
    ],
)
def test_overlap_answer_can_be_changed(driver, export_directory, first_choice, second_choice, expected_count):
    write_second_till_export(export_directory)
    driver.click_button("End of day")
    driver.click_button(first_choice)
    open_source_dialog(driver)
    (box,) = [box for box in driver.find_visible_widgets(QComboBox) if box.findData("other") >= 0]
    driver.select_option(box.accessibleName(), second_choice)
    driver.click_button("Show the receipts")
    driver.click_button("Yes, import")
    assert (driver.dialog, driver.receipt_count) == (None, expected_count)


def test_unreadable_correction_can_be_corrected_again(empty_driver, export_directory):
    empty_driver.import_first_file(write_sales_export(export_directory / "one.csv"), confirm=False)
    empty_driver.click_button("No, correct it…")
    empty_driver.select_option("Quantity", "Note")
    empty_driver.click_button("Show the receipts")
    empty_driver.click_button("Correct it again…")
    empty_driver.click_button("Show the receipts")
    empty_driver.click_button("Yes, import")
    assert get_takings(empty_driver) == [Decimal("45.50")]
