"""The Bought together page."""

import csv

from tests.ui import cafe


def test_cart_gets_suggestions_with_reasons_and_a_click_adds_one(driver):
    driver.click_button("Bought together")
    driver.type_text("Type or scan a product", "sou", press_enter=True)
    page = driver.window.current_page
    assert page.suggestions.suggestions[0].product == "Roll"
    assert page.suggestions.suggestions[0].reason in driver.get_text()
    driver.click_button("Roll")
    assert page.cart.products == ["Soup", "Roll"]
    driver.click_button("Remove Soup")
    assert page.cart.products == ["Roll"]


def test_pairing_opens_its_evidence_and_receipts(driver):
    driver.click_button("Bought together")
    driver.click_tab("Pairings")
    driver.select_row("Pairings", "Soup")
    assert "Soup buyers also take Roll" in driver.get_text()
    driver.click_button("Evidence…")
    driver.click_tab("Latest 200 receipts")
    receipts = driver.get_rows("Receipts")
    assert len(receipts) == 200
    assert all("Soup" in contents and "Roll" in contents for _time, _number, contents in receipts)
    assert receipts[0][0].startswith("10 May 2026")


def test_pairings_by_category_and_their_export(driver, tmp_path):
    driver.click_button("Bought together")
    driver.click_tab("Pairings")
    driver.trigger_menu_action("Export", "Pairings")
    driver.choose_path(tmp_path / "pairings.csv")
    driver.click_button("Close")
    with (tmp_path / "pairings.csv").open(encoding="utf-8-sig") as file:
        assert len(list(csv.reader(file))) == 1 + len(driver.get_rows("Pairings"))
    driver.select_option("Level", "By category")
    driver.click_tab("Rarely together")
    names = {name for row in driver.get_rows("Rarely together") for name in row[0].split(" + ")}
    assert names
    assert names <= {"Drinks", "Food", "Cakes"}


def test_small_sample_lists_untested_pairs_labelled_too_early(empty_driver, export_directory):
    empty_driver.import_first_file(cafe.write_export(export_directory / "sales.csv", day_count=2, receipts_per_day=20))
    empty_driver.click_button("Bought together")
    assert {row[1] for row in empty_driver.get_rows("Bought together")} == {"Too early"}
    empty_driver.click_tab("Pairings")
    assert "too early to tell" in empty_driver.get_text()
    assert {row[1] for row in empty_driver.get_rows("Pairings")} == {"Too early"}
