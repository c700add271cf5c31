"""The counter window."""

from PySide6.QtCore import Qt

from tests.ui import cafe


def test_counter_accepts_barcodes_stays_on_top_and_displays_names_literally(driver):
    driver.click_button("Counter")
    counter = driver.window.counter
    assert counter.windowFlags() & Qt.WindowType.WindowStaysOnTopHint
    assert counter.testAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
    driver.type_text("Type or scan a product", cafe.BARCODES["Juice"], press_enter=True, within=counter)
    assert counter.cart.products == ["Juice"]
    assert len(counter.suggestions.suggestions) == 3
    assert "M&M <S>" in driver.get_text(counter)

    driver.type_text("Type or scan a product", "999", press_enter=True, within=counter)
    assert "No single product matches" in driver.get_text(counter)
    driver.window.close()
    assert not counter.isVisible()
