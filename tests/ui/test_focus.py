"""Keyboard focus, selection, layout and typed input stay stable while the window updates."""

from threading import Event

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from posbasket.core.errors import PosbasketError
from posbasket.ui.dialogs.base import MessageDialog
from posbasket.ui.tasks import WorkerQueue
from tests.ui import cafe


def press_enter(driver):
    QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)
    driver.wait_until_idle()


def get_selected_products(driver):
    return [product.name for product in driver.find_table("Products").get_selected_rows()]


def test_no_button_moves_when_progress_appears(driver):
    driver.click_button("Ideas")
    button, unblock = driver.find_widget("Start a trial…"), Event()
    before = button.mapTo(driver.window, QPoint())
    driver.session.run_query(lambda _shop, _progress: unblock.wait(120), id, label="Reading " + "a long name " * 20)
    driver.wait_until(driver.window.progress_panel.isVisible)
    QApplication.processEvents()
    during = button.mapTo(driver.window, QPoint())
    unblock.set()
    assert during == before


def test_enter_activates_end_of_day_which_retains_focus(driver, export_directory):
    driver.activate_window()
    cafe.write_day_export(export_directory)
    press_enter(driver)
    assert driver.receipt_count == 4260
    assert QApplication.focusWidget() is driver.find_widget("End of day")


def test_enter_on_cancel_saves_nothing(driver):
    driver.click_button("Products")
    driver.click_button("Edit…")
    driver.select_option("Stock", "Expiring")
    QTest.keyClick(driver.find_widget("Cancel"), Qt.Key.Key_Return)
    driver.wait_until_idle()
    assert driver.dialog is None
    assert not any(row[5] == "Expiring" for row in driver.get_rows("Products"))


def test_cart_field_has_focus_initially_and_after_adding_a_suggestion(driver):
    driver.activate_window()
    driver.click_button("Bought together")
    QTest.keyClicks(QApplication.focusWidget(), "5012345678904")
    press_enter(driver)
    driver.find_widget("Roll").setFocus()
    press_enter(driver)
    assert driver.window.current_page.cart.products == ["Soup", "Roll"]
    assert QApplication.focusWidget() is driver.window.current_page.cart.field


def test_multiple_selection_is_preserved_after_an_edit(driver):
    driver.click_button("Products")
    table = driver.find_table("Products")
    for row, modifiers in (2, Qt.NoModifier), (3, Qt.ControlModifier), (6, Qt.ControlModifier):
        cell = table.visualRect(table.model().index(row, 0)).center()
        QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, modifiers, cell)
    before = get_selected_products(driver)
    driver.click_button("Leave out")
    assert len(before) == 3
    assert get_selected_products(driver) == before


def test_renamed_product_stays_selected(driver):
    driver.click_button("Products")
    driver.select_row("Products", "Juice")
    driver.trigger_menu_action("Merge or split", "Merge or rename")
    driver.type_text("Under this name: another product's, or a new one", "Fresh orange")
    driver.click_button("Merge")
    assert get_selected_products(driver) == ["Fresh orange"]


def test_product_list_reloads_before_the_analysis_after_an_edit(driver):
    driver.click_button("Products")
    promotions_at_reset = []
    driver.find_table("Products").model().modelReset.connect(
        lambda: promotions_at_reset.append(driver.session.promotions)
    )
    driver.click_button("Leave out")
    assert promotions_at_reset == [None]


def test_scrolling_over_a_setting_does_not_change_it(driver):
    driver.click_button("Settings")
    wheel_arguments = (
        QPointF(9, 9),
        QPointF(9, 9),
        QPoint(),
        QPoint(0, -120),
        Qt.NoButton,
        Qt.NoModifier,
        Qt.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(driver.find_widget("Currency"), QWheelEvent(*wheel_arguments))
    driver.wait_until_idle()
    assert driver.session.overview.settings.currency == "GBP"


def test_cancelled_mining_restarts_when_the_page_button_is_clicked(driver):
    unblock = Event()
    driver.click_button("Rules")
    driver.session.task_runner.start_task(WorkerQueue.MINING, lambda _progress: unblock.wait(120), id)
    driver.window.current_page.support.setValue(2)
    driver.session.task_runner.cancel_visible_tasks()
    unblock.set()
    driver.wait_until_idle()
    assert not driver.get_rows("Rules")
    driver.click_button("Rules")
    assert driver.get_rows("Rules")


def test_edit_failure_is_reported_after_switching_shops(driver, tmp_path):
    def raise_error(_shop):
        raise PosbasketError("The disk is full.")

    driver.session.apply_edit(raise_error)
    driver.session.open_shop(tmp_path / "kiosk.posbasket", create=True)
    driver.wait_until_idle()
    assert driver.dialog.text == "The disk is full."


def test_switching_shops_closes_open_forms(driver, tmp_path):
    driver.click_button("Products")
    driver.click_button("Edit…")
    driver.window.handle_launch_request(tmp_path / "kiosk.posbasket", demo=False)
    driver.wait_until_idle()
    assert driver.dialog is None


def test_message_is_only_as_tall_as_its_text(driver):
    MessageDialog(driver.window, "That did not work", "It cannot be read.\n\n" + "Try again, or restart. " * 8).open()
    driver.wait_until_idle()
    body = driver.find_visible_widgets(QLabel)[-1]
    assert body.height() <= body.heightForWidth(body.width()) + 10


def test_completer_lists_matches_and_enter_adds_the_highlighted_one(driver):
    driver.activate_window()
    driver.click_button("Bought together")
    field = driver.window.current_page.cart.field
    QTest.keyClicks(field, "ROWN")
    popup = field.completer().popup()
    assert popup.isVisible()
    completions = [popup.model().index(row, 0).data() for row in range(popup.model().rowCount())]
    assert sorted(completions) == ["Brownie", "Brownie large"]
    for key in Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Return:
        QTest.keyClick(popup, key)
    driver.wait_until_idle()
    assert driver.window.current_page.cart.products == completions[1:]


def test_partially_typed_discount_is_not_reformatted_when_saved(driver):
    driver.add_custom_idea()
    field, before = driver.find_widget("Discount"), driver.session.promotions
    field.setFocus()
    driver.wait_until_idle()
    driver.type_text("Discount", "0.4")
    driver.wait_until(lambda: driver.session.promotions is not before)
    QTest.keyClicks(field, "5")
    assert field.text() == "0.45"


def test_enter_triggers_the_primary_action_of_a_message_dialog(driver):
    calls = []
    MessageDialog(
        driver.window, "Gone", "Plug it in.", {"Choose": list, "Try again": lambda: calls.append(True)}
    ).open()
    driver.wait_until_idle()
    QTest.keyClick(driver.dialog.focusWidget(), Qt.Key.Key_Return)
    assert calls
