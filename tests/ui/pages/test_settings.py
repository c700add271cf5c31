"""The Settings page."""

import json
import socket
from contextlib import closing
from http.client import HTTPConnection


def test_name_currency_and_locale_settings_update_the_pages(driver):
    driver.click_button("Settings")
    driver.type_text("Shop name", "Fish & <Chips>", press_enter=True)
    driver.select_option("Currency", "EUR")
    driver.select_option("Write numbers and dates as in", "Germany (German)")
    assert "1.234,50\xa0€" in driver.get_text()
    driver.click_button("Today")
    assert "Fish & <Chips>" in driver.get_text()
    assert "4.200" in driver.get_text()


def test_uncommitted_text_is_saved_on_close(driver, launch_window):
    driver.click_button("Settings")
    driver.type_text("Shop name", "Corner")
    driver.window.close()
    assert launch_window().session.overview.settings.shop_name == "Corner"


def test_backup_is_created_and_restored(driver):
    driver.click_button("Settings")
    driver.click_tab("Backups")
    driver.click_button("Back up now")
    driver.session.apply_edit(lambda shop: shop.products.hide_products("Tea"))
    driver.wait_until_idle()
    driver.find_table("Backups").selectRow(0)
    driver.click_button("Restore…")
    driver.click_button("Restore it")
    assert "Tea" in driver.analysed_products
    assert [row[1] for row in driver.get_rows("Backups")] == ["Before a restore", "By hand"]


def test_shops_can_be_switched_and_a_missing_file_is_not_recreated(driver, launch_window, tmp_path):
    driver.click_button("Settings")
    driver.trigger_menu_action("Switch shop", "New shop")
    driver.choose_path(kiosk := tmp_path / "Kiosk.posbasket")
    assert (driver.session.overview.settings.shop_name, driver.receipt_count) == ("Kiosk", 0)
    driver.click_button("Settings")
    driver.trigger_menu_action("Switch shop", "shop ")
    assert driver.receipt_count == 4200

    driver.window.close()
    kiosk.unlink()
    driver = launch_window(kiosk)
    assert "Kiosk" in driver.dialog.text
    assert not kiosk.exists()


def test_till_link_serves_requests_when_enabled_and_warns_if_its_port_is_in_use(driver):
    driver.click_button("Settings")
    driver.click_tab("Till link")
    assert driver.window.till_link_controller.link is None
    with socket.create_server(("127.0.0.1", 0)) as blocking_socket:
        port = blocking_socket.getsockname()[1]
        driver.type_text("Port", str(port), press_enter=True)
        driver.click_button("Answer the till's software")
        assert "in use" in driver.window.warning_label.text()
    driver.click_button("Answer the till's software")
    driver.click_button("Answer the till's software")
    headers = {"Authorization": f"Bearer {driver.find_widget('Token').text()}", "Content-Type": "application/json"}
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("POST", "/suggest", json.dumps({"cart": ["Soup"]}), headers)
        assert json.load(connection.getresponse())["suggestions"][0]["product"] == "Roll"
