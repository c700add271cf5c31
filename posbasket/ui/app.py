"""Application startup.

Nothing that this module imports may import NumPy, Babel or sqlite-utils, which would delay the window's first paint.
"""

import sys
from contextlib import suppress
from pathlib import Path

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from posbasket.core.paths import RESOURCES_DIRECTORY, get_data_directory
from posbasket.ui import preferences, theme
from posbasket.ui.single_instance import SingleInstance
from posbasket.ui.window import MainWindow

DEMO_REQUEST = "--demo"
# Qt needs the GIL for each call into Python. At the default interval, each call waits 5 ms for a busy worker.
GIL_SWITCH_INTERVAL_SECONDS = 0.0005


def get_application() -> QApplication:
    """Return the `QApplication`, creating it if necessary, after setting its name, icon and theme."""
    app = QApplication.instance()
    if not isinstance(app, QApplication):
        app = QApplication(sys.argv[:1])
    app.setApplicationName("posbasket")
    app.setDesktopFileName("posbasket")
    app.setWindowIcon(QIcon(str(RESOURCES_DIRECTORY / "icons" / "posbasket.svg")))
    theme.apply_system_theme(app)
    sys.setswitchinterval(GIL_SWITCH_INTERVAL_SECONDS)
    return app


def run_application(shop_path: Path | None = None, demo: bool = False) -> int:
    """Show the main window, run the event loop and return its exit code.

    Opens the demo shop if `demo` is set, else `shop_path` (created if missing), else the most recent shop. If another
    instance is running, forwards the request to it and returns 0.
    """
    app = get_application()
    shop_path = shop_path.absolute() if shop_path else None
    with suppress(OSError):  # `open_shop` reports the error
        get_data_directory().mkdir(parents=True, exist_ok=True)
    instance = SingleInstance()
    if not instance.acquire_or_forward(DEMO_REQUEST if demo else str(shop_path or "")):
        return 0
    window = MainWindow()

    def handle_request(request: str) -> None:
        is_demo = request == DEMO_REQUEST
        window.handle_launch_request(Path(request) if request and not is_demo else None, is_demo)

    instance.request_received.connect(handle_request)
    sys.excepthook = lambda _type, error, _traceback: window.show_error(error)
    app.aboutToQuit.connect(window.close)  # when Windows shuts down, `exec` may never return
    window.show()
    app.processEvents()  # paint before the worker starts to compete for the GIL
    window.session.open_shop(shop_path or preferences.get_last_shop(), demo, create=shop_path is not None)
    try:
        return app.exec()
    finally:
        window.close()
        instance.release_lock()
