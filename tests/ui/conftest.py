import shutil
import sys

import pytest
from PySide6.QtCore import QCoreApplication, QEvent

from posbasket import Shop
from posbasket.core.paths import get_default_shop_path
from posbasket.ui.app import get_application
from posbasket.ui.window import MainWindow
from tests.ui import cafe
from tests.ui.window_driver import WindowDriver


@pytest.fixture(scope="session")
def application(qapp):
    """The `QApplication` with posbasket's theme. Restores the GIL switch interval afterwards."""
    interval = sys.getswitchinterval()
    yield get_application()
    sys.setswitchinterval(interval)


@pytest.fixture
def launch_window(qtbot, application):
    """Return a function that opens a new main window on a shop, and returns its `WindowDriver`."""
    windows = []

    def launch_window(shop_path=None, **open_options):
        windows.append(window := MainWindow())
        window.showNormal()
        window.resize(1024, 768)
        window.session.open_shop(shop_path, **open_options)
        driver = WindowDriver(qtbot, window)
        driver.wait_until_idle()
        return driver

    yield launch_window
    for window in windows:
        window.close()
        if window.counter:
            window.counter.deleteLater()
        window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture(autouse=True)
def no_unexpected_error(own_data_folder):
    """Fail any test that leaves an entry in the error log."""
    from posbasket.ui.error_log import get_log_path

    yield
    assert not get_log_path().exists(), get_log_path().read_text()


@pytest.fixture
def empty_driver(launch_window):
    """A window on a new, empty shop."""
    return launch_window()


@pytest.fixture(scope="session")
def cafe_shop_path(tmp_path_factory):
    directory = tmp_path_factory.mktemp("cafe")
    with Shop.open(directory / "cafe.posbasket") as shop:
        shop.import_files([cafe.write_export(directory / "history.csv", day_count=70)])
        shop.update_settings(currency="GBP", locale="en_GB")
        shop.get_suggester()
    return directory / "cafe.posbasket"


@pytest.fixture
def export_directory(tmp_path):
    (tmp_path / "exports").mkdir()
    return tmp_path / "exports"


@pytest.fixture
def driver(launch_window, cafe_shop_path, export_directory):
    """A window on the café shop, with 70 days of sales and `export_directory` configured."""
    get_default_shop_path().parent.mkdir()
    shutil.copy(cafe_shop_path, get_default_shop_path())
    with Shop.open() as shop:
        shop.update_settings(export_folder=export_directory)
    return launch_window()
