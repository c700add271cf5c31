"""The Rules page."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from posbasket.mining import ALGORITHMS


def test_rules_are_filtered_by_thresholds_and_sorted_by_column(driver):
    driver.click_button("Rules")
    driver.type_text("Min. support", "1", press_enter=True)
    all_rules = driver.get_rows("Rules")
    driver.type_text("Min. confidence", "30", press_enter=True)
    confident_rules = driver.get_rows("Rules")
    assert confident_rules
    assert confident_rules == [row for row in all_rules if float(row[4].rstrip("%")) >= 30]

    header = driver.find_table("Rules").horizontalHeader()
    click_position = header.rect().center()
    click_position.setX(header.sectionViewportPosition(4) + 20)
    QTest.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=click_position)
    assert (
        driver.get_rows("Rules")
        == sorted(confident_rules, key=lambda row: -float(row[4].rstrip("%")))
        != confident_rules
    )


@pytest.mark.parametrize("algorithm", ["apriori", "fp-growth"])
def test_another_algorithm_shows_the_same_rules(driver, algorithm):
    driver.click_button("Rules")
    expected_rows = driver.get_rows("Rules")
    driver.select_option("Algorithm", ALGORITHMS[algorithm].title)
    assert sorted(driver.get_rows("Rules")) == sorted(expected_rows)


def test_options_restrict_the_mined_rules(driver):
    driver.click_button("Rules")
    driver.click_button("Options…")
    driver.type_text("Must contain", "tea")
    driver.type_text("Products in a rule, at most", "2")
    driver.select_option("From the hour", "12:00")
    driver.click_button("Sun")
    driver.click_button("Mine")
    rows = driver.get_rows("Rules")
    assert rows
    assert all("Tea" in row[:2] for row in rows)
    assert driver.window.current_page.rules.threshold.basket_count < 4200 * 5 / 9 * 6 / 7


def test_cart_tab_lists_matching_rules(driver):
    driver.click_button("Rules")
    driver.click_tab("For a cart")
    driver.type_text("Type or scan a product", "Toast", press_enter=True)
    assert driver.get_rows("Matching rules")[0][:2] == ["Toast", "Coffee"]
    assert {row[0] for row in driver.get_rows("Matching rules")} == {"Toast"}
