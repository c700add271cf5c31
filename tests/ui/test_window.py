"""Window-wide behaviour: accessibility, shortcuts, Help, the theme, preferences and startup."""

import json
import subprocess
import sys

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QComboBox, QLineEdit, QTabBar, QTableView

from posbasket.core.paths import get_data_directory
from posbasket.ui import preferences, theme
from posbasket.ui.dialogs.help import MANUAL_DIRECTORY
from posbasket.ui.error_log import get_log_path
from posbasket.ui.single_instance import SingleInstance
from posbasket.ui.window import PAGE_TITLES, MainWindow

CONTROL_TYPES = QAbstractButton, QAbstractSpinBox, QComboBox, QLineEdit, QTableView
MIN_WINDOW_SIZE = 1024, 690  # a 1024×768 screen, less the task bar and the title bar


def visit_all_views(driver):
    for title in PAGE_TITLES.values():
        driver.click_button(title)
        tab_bar = next(iter(driver.find_visible_widgets(QTabBar)), None)
        for index in range(tab_bar.count() if tab_bar else 1):
            if tab_bar:
                driver.click_tab(tab_bar.tabText(index))
            yield f"{title} {index}"


@pytest.mark.parametrize("fixture_name", ["driver", "empty_driver"])
def test_every_control_is_accessible_touch_sized_and_within_the_till_screen(fixture_name, request):
    driver = request.getfixturevalue(fixture_name)
    driver.window.resize(*MIN_WINDOW_SIZE)
    for view in visit_all_views(driver):
        assert driver.window.size().toTuple() == MIN_WINDOW_SIZE, view
        for control in driver.find_visible_widgets():
            if isinstance(control, CONTROL_TYPES) and not isinstance(control.parent(), (*CONTROL_TYPES, QTabBar)):
                context = view, control, control.accessibleName()
                assert control.accessibleName(), context
                assert min(control.height(), control.width()) >= theme.TOUCH_TARGET_PX, context
                assert control.focusPolicy() & Qt.FocusPolicy.TabFocus, context
                assert control.mapTo(driver.window, control.rect().topRight()).x() < MIN_WINDOW_SIZE[0], context


def test_keyboard_shortcuts_open_each_page_and_run_end_of_day(driver):
    driver.activate_window()
    for number, name in enumerate(PAGE_TITLES, 1):
        QTest.keyClick(driver.window, str(number), Qt.KeyboardModifier.ControlModifier)
        assert driver.window.current_page_name == name
    QTest.keyClick(driver.window, "e", Qt.KeyboardModifier.ControlModifier)
    driver.wait_until_idle()
    assert "no new export" in driver.get_text()


def test_help_opens_the_manual_page_of_the_current_page(driver):
    for title in PAGE_TITLES.values():
        driver.click_button(title)
        page = MANUAL_DIRECTORY / driver.window.current_page.help_page
        driver.click_button("Help")
        assert page.read_text(encoding="utf-8").splitlines()[0].lstrip("# ") in driver.dialog.browser.toPlainText()
        driver.click_button("Close")


def test_help_follows_links_only_to_pages_directly_in_the_manual(driver, tmp_path, monkeypatch):
    manual_directory = tmp_path / "manual"
    (manual_directory / "developer").mkdir(parents=True)
    for name in "end-of-day.md", "ideas.md", "developer/code.md", "../outside.md":
        (manual_directory / name).write_text(f"# {name}\n")
    monkeypatch.setattr("posbasket.ui.dialogs.help.MANUAL_DIRECTORY", manual_directory)
    driver.click_button("Help")
    browser = driver.dialog.browser
    for link in "developer/code.md", "../outside.md", "developer", "missing.md":
        browser.anchorClicked.emit(QUrl(link))
        assert browser.toPlainText() == "end-of-day.md", link
    browser.anchorClicked.emit(QUrl("ideas.md#dismissing"))
    assert browser.toPlainText() == "ideas.md"


def test_colour_scheme_change_repaints_the_window(driver, application):
    theme.apply_colour_scheme(application, Qt.ColorScheme.Dark)
    dark = driver.window.grab().toImage().pixelColor(400, 2)
    theme.apply_colour_scheme(application, Qt.ColorScheme.Light)
    assert dark.lightness() < 60 < 200 < driver.window.grab().toImage().pixelColor(400, 2).lightness()


def test_unexpected_error_is_shown_and_logged_without_sales_data(driver):
    sale = "Toast for table 4"
    driver.session.apply_edit(lambda _shop: {}[sale])
    driver.wait_until_idle()
    assert "fault in posbasket" in driver.dialog.text
    log = get_log_path().read_text()
    get_log_path().unlink()
    assert "KeyError" in log
    assert "Toast" not in log + driver.dialog.text


def test_window_size_and_last_shop_persist(launch_window, tmp_path, qtbot):
    driver = launch_window(kiosk := tmp_path / "kiosk.posbasket", create=True)
    driver.window.resize(780, 700)
    size = driver.window.size()
    driver.window.close()
    qtbot.addWidget(second_window := MainWindow())
    assert second_window.size() == size
    assert preferences.get_last_shop() == kiosk


def test_second_instance_forwards_its_request_and_exits(qtbot, application, tmp_path):
    get_data_directory().mkdir()
    first = SingleInstance()
    assert first.acquire_or_forward("")
    second = subprocess.Popen([sys.executable, "-m", "posbasket", "--shop", tmp_path / "kiosk.posbasket"])
    try:
        with qtbot.waitSignal(first.request_received, timeout=120_000) as request:
            pass
        assert second.wait(120) == 0
    finally:
        second.kill()
        first.release_lock()
    assert request.args == [str(tmp_path / "kiosk.posbasket")]


def test_startup_does_not_import_numpy_babel_or_sqlite_utils():
    code = "import sys, posbasket.ui.app; assert not {'numpy', 'babel', 'sqlite_utils'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_selftest_saves_a_screenshot_of_every_page(cafe_shop_path, tmp_path):
    command = [
        "-m",
        "posbasket",
        "selftest",
        "--shop",
        cafe_shop_path,
        "--screenshots",
        tmp_path / "screenshots",
        "--json",
    ]
    result = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=False)
    assert {path.stem for path in (tmp_path / "screenshots").iterdir()} >= {*PAGE_TITLES, "counter"}
    if "not compiled" not in result.stderr:  # as on a machine without a C compiler
        assert "posbasket.mining.algorithms.eclat_kernel" in json.loads(result.stdout)["kernels"]
