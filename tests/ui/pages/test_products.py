"""The Products page."""

from tests.ui import cafe


def test_hidden_products_are_listed_and_can_be_unhidden(empty_driver, export_directory):
    empty_driver.import_first_file(cafe.write_export(export_directory / "sales.csv", day_count=5))
    assert "Carrier bag" in empty_driver.get_text()
    empty_driver.click_button("Review")
    assert [row[0] for row in empty_driver.get_rows("Products")] == ["Carrier bag"]
    empty_driver.click_button("Bring back")
    assert "Carrier bag" in empty_driver.analysed_products
    empty_driver.click_button("Undo")
    assert "Carrier bag" not in empty_driver.analysed_products


def test_cost_and_stock_flag_are_saved_and_update_the_ideas(driver):
    driver.click_button("Products")
    driver.type_text("Search products", "scone")
    driver.click_button("Edit…")
    driver.type_text("Your cost for one, without tax", "0,9")
    driver.select_option("Stock", "Expiring")
    driver.click_button("Save")
    assert [row[3::2] for row in driver.get_rows("Products")] == [["£0.90", "Expiring"]]
    (idea,) = [
        idea for idea in driver.session.promotions.ideas if idea.kind == "shift-stock" and "Scone" in idea.products
    ]
    assert "Tea" in idea.products


def test_sizes_are_merged_and_unmerged(driver):
    driver.click_button("Products")
    driver.click_tab("Possible merges")
    driver.click_button("Merge…")
    driver.click_button("Merge")
    assert "Brownie large" not in driver.analysed_products
    assert driver.get_rows("Possible merges") == []
    driver.click_tab("Products")
    driver.select_row("Products", "Brownie")
    driver.trigger_menu_action("Merge or split", "Unmerge")
    assert {"Brownie", "Brownie large"} <= driver.analysed_products
