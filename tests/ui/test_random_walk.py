"""A seeded random walk over the window's controls, which never waits for background tasks.

The environment variables POSBASKET_WALKS and POSBASKET_STEPS set the number of walks and of steps in each.
"""

import os
import random

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QTabBar,
    QTableView,
)

from posbasket import Shop
from posbasket.ui.charts.base import Chart
from tests.ui import cafe

CONTROL_TYPES = QAbstractButton, QAbstractSpinBox, QComboBox, QLineEdit, QTabBar, QTableView, Chart
INPUT_TEXTS = [
    "Tea",
    "Coffee",
    "Scone",
    "soup",
    "",
    "0",
    "1",
    "0.5",
    "99",
    "=1+1",
    "<b>&",
    "x" * 200,
    cafe.BARCODES["Roll"],
]
# These controls use external resources: the system print dialog, a TCP port and a JVM.
EXCLUDED_CONTROLS = "Print…", "Answer the till's software", "Spark"


class RandomWalker:
    def __init__(self, driver, export_directory, seed):
        self.driver, self.export_directory, self.rng = driver, export_directory, random.Random(seed)
        self.day_index = 70

    def run_step(self):
        driver, rng = self.driver, self.rng
        if isinstance(driver.dialog, QFileDialog):
            self.answer_file_dialog(driver.dialog)
        elif not (driver.dialog or driver.session.sales) and rng.random() < 0.1:
            driver.session.open_shop(None)  # leave an empty shop, which has few controls
        else:
            controls = [
                widget
                for widget in driver.find_visible_widgets()
                if isinstance(widget, CONTROL_TYPES) and widget.isEnabled()
            ]
            if driver.window.counter and not driver.dialog and rng.random() < 0.1:
                controls = [
                    *driver.find_visible_widgets(QAbstractButton, driver.window.counter),
                    driver.window.counter.cart.field,
                ]
            page_controls = [widget for widget in controls if widget.parent().objectName() != "rail"]
            if controls := page_controls if page_controls and rng.random() < 0.8 else controls:
                self.operate_control(rng.choice(controls))
        if popup := QApplication.activePopupWidget():
            popup.close()
        QTest.qWait(rng.choice([0, 0, 2, 20]))
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def operate_control(self, control):
        rng = self.rng
        if control.accessibleName() in EXCLUDED_CONTROLS:
            return
        if isinstance(control, QAbstractButton):
            self.click_button(control)
        elif isinstance(control, QComboBox):
            if control.count() and not control.itemText(index := rng.randrange(control.count())).startswith(
                EXCLUDED_CONTROLS
            ):
                control.setCurrentIndex(index)
                control.activated.emit(index)
        elif isinstance(control, QTabBar):
            control.setCurrentIndex(rng.randrange(control.count()))
        elif isinstance(control, QTableView | Chart):
            area = control.viewport() if isinstance(control, QTableView) else control
            click_position = area.rect().bottomRight() * rng.random()
            rng.choice([QTest.mouseClick, QTest.mouseDClick])(area, Qt.MouseButton.LeftButton, pos=click_position)
        else:
            control.selectAll()
            QTest.keyClicks(control, rng.choice(INPUT_TEXTS))
            QTest.keyClick(control, Qt.Key.Key_Return)

    def click_button(self, button):
        if button.accessibleName() == "End of day":
            self.day_index += 1
            cafe.write_export(
                self.export_directory / f"day-{self.day_index}.csv", day_count=1, first_day_index=self.day_index
            )
        if menu := getattr(button, "menu", lambda: None)():
            menu.aboutToShow.emit()
            if menu.actions():
                self.rng.choice(menu.actions()).trigger()
        else:
            button.click()

    def answer_file_dialog(self, dialog):
        if self.rng.random() < 0.3:
            dialog.reject()
        elif dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            self.driver.choose_path(self.export_directory.parent / f"saved-{self.rng.getrandbits(40)}", wait=False)
        elif dialog.fileMode() == QFileDialog.FileMode.Directory:
            self.driver.choose_path(self.export_directory, wait=False)
        else:
            self.driver.choose_path(
                cafe.write_export(self.export_directory / "picked.csv", 2, self.rng.randrange(80)), wait=False
            )


@pytest.mark.parametrize("seed", range(int(os.environ.get("POSBASKET_WALKS", 2))))
def test_random_actions_cause_no_error_or_stale_session_state(driver, export_directory, seed):
    walker = RandomWalker(driver, export_directory, seed)
    for _step in range(int(os.environ.get("POSBASKET_STEPS", 250))):
        walker.run_step()
    session = driver.session
    session.about_to_close.emit()
    driver.wait_until_idle()
    if session.overview and not session.is_stopped:
        with Shop.open(session.overview.path) as shop:
            assert session.overview.status == shop.get_status()
            assert list(session.promotions.ideas) == shop.get_ideas()
        assert session.suggester.basket_count == session.overview.status.baskets
