"""Opens every page of the main window, for smoke tests and support."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QDir, QEvent
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QTabWidget

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.ui.app import get_application
from posbasket.ui.window import PAGE_TITLES, MainWindow

TILL_SCREEN_SIZE = 1024, 768


def open_all_pages(shop_path: Path | None, screenshot_directory: Path | None) -> list[str]:
    """Open each page, each of its tabs and the counter window, and return the names of these views.

    Uses the demo shop if `shop_path` is None. Saves `<name>.png` for each view in `screenshot_directory`, if given.
    Raises any error that the window would report, and `PosbasketError` if a screenshot cannot be saved.
    """
    names = []
    for name, screenshot in _capture_screenshots(shop_path):
        names.append(name)
        if screenshot_directory and not (
            QDir().mkpath(str(screenshot_directory)) and screenshot.save(str(screenshot_directory / f"{name}.png"))
        ):
            raise PosbasketError(_("The pictures cannot be saved in {folder}.").format(folder=screenshot_directory))
    return names


def _capture_screenshots(shop_path: Path | None) -> Iterator[tuple[str, QPixmap]]:
    """Yield the name and a screenshot of each view, once its background tasks have finished."""
    get_application()
    window = MainWindow(is_selftest=True)
    errors: list[BaseException] = []
    window.session.task_runner.error_raised.connect(errors.append)
    previous_hook, sys.excepthook = sys.excepthook, lambda _type, error, _traceback: errors.append(error)

    def wait_until_idle() -> None:
        QCoreApplication.processEvents()
        while window.session.task_runner.pending_tasks:
            time.sleep(0.005)  # on Windows, Qt's blocking wait does not return after delivering the last result
            QCoreApplication.processEvents()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        QCoreApplication.processEvents()
        if errors:
            raise errors[0]

    try:
        window.showNormal()
        window.resize(*TILL_SCREEN_SIZE)
        window.session.open_shop(shop_path, demo=shop_path is None)
        wait_until_idle()
        for name in PAGE_TITLES:
            window.show_page(name)
            tabs = window.current_page.findChild(QTabWidget)
            for index in range(tabs.count() if tabs else 1):
                if tabs:
                    tabs.setCurrentIndex(index)
                wait_until_idle()
                yield f"{name}-{index + 1}" if index else name, window.grab()
        window.open_counter()
        wait_until_idle()
        assert window.counter
        yield "counter", window.counter.grab()
    finally:
        window.close()
        sys.excepthook = previous_hook
