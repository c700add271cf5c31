"""The Imports page."""

from tests.ui import cafe


def test_import_shows_its_skipped_rows_and_is_undone(driver, export_directory):
    export_path = cafe.write_export(export_directory / "new.csv", day_count=1, first_day_index=70)
    lines = export_path.read_text().splitlines()
    export_path.write_text("\n".join([*lines[:4], lines[0], *lines[4:], ""]))
    driver.window.end_of_day.import_paths([export_path])
    driver.wait_until_idle()
    driver.click_button("Details")
    assert "In new.csv, rows 5" in driver.get_text()
    driver.click_button("Undo this import…")
    driver.click_button("Undo it")
    assert driver.get_rows("Imports")[0][2] == "Undone"
    assert driver.receipt_count == 4200


def test_product_list_adds_costs(driver, tmp_path):
    (tmp_path / "list.csv").write_text("Name,Category,Cost\nTea,Teas,0.25\n")
    driver.click_button("Imports")
    driver.trigger_menu_action("Other kinds", "A product list")
    driver.choose_path(tmp_path / "list.csv")
    driver.click_button("Products")
    driver.type_text("Search products", "teas")
    assert [row[:4] for row in driver.get_rows("Products")] == [["Tea", "Teas", "£2.50", "£0.25"]]
