"""The scenarios that bench_window.py runs, each in its own process. The measurements are printed as JSON."""

import json
import sys
import time
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QEventLoop, Qt, QTimer

from posbasket.ui.app import get_application
from posbasket.ui.window import MainWindow


def wait_until(condition):
    """Process events until `condition()` is true, repaint the window, and return the elapsed seconds."""
    start = time.perf_counter()
    while not condition():
        app.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    window.repaint()
    return time.perf_counter() - start


def is_idle():
    return not session.task_runner.pending_tasks


def has_updated_ideas():
    return window.end_of_day.last_result and session.promotions


def measure_milliseconds(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    app.processEvents()
    return round(1000 * (time.perf_counter() - start))


def measure_end_of_day():
    initial_receipt_count = session.overview.status.receipts
    window.end_of_day.run_interactive()
    ideas_seconds = wait_until(has_updated_ideas)
    assert session.overview.status.receipts > initial_receipt_count
    assert session.promotions.ideas
    return {"opening": opening_seconds, "ideas": ideas_seconds, "all": ideas_seconds + wait_until(is_idle)}


class StallMonitor(QTimer):
    """Records a tick every 2 ms while the event loop is responsive. A gap between ticks is a stall."""

    def __init__(self):
        super().__init__(interval=2, timerType=Qt.TimerType.PreciseTimer)
        self.ticks = ticks = [time.perf_counter()]
        self.timeout.connect(lambda: ticks.append(time.perf_counter()))
        self.start()

    def stop_and_get_max_gap(self):
        self.stop()
        return max(later - earlier for earlier, later in pairwise([*self.ticks, time.perf_counter()]))


def measure_first_import(export_path):
    monitor = StallMonitor()
    window.end_of_day.import_paths([Path(export_path)])
    ideas_seconds = wait_until(has_updated_ideas)
    wait_until(is_idle)
    return {"ideas": ideas_seconds, "stall": round(1000 * monitor.stop_and_get_max_gap())}


def measure_rules_page():
    window.show_page("rules")
    page, support = window.current_page, 0.8
    while len(page.rules or ()) < 100_000:
        page.support.setValue(support := support - 0.02)
        wait_until(is_idle)
    header, columns = page.table.horizontalHeader(), range(page.table.model().columnCount())
    sort_times = [
        measure_milliseconds(header.setSortIndicator, column, Qt.SortOrder.AscendingOrder) for column in columns
    ]
    filter_times = [measure_milliseconds(page.filter.setText, text) for text in ("e", "bag", "teacup", "")]
    return {"count": len(page.rules), "sort": max(sort_times), "filter": max(filter_times)}


def measure_features(export_path):
    """Return each feature's seconds from the user's action to the displayed result, and the longest stall."""
    times = measure_first_import(export_path)
    seconds_by_feature = {"import and ideas": times["ideas"], "longest stall": times["stall"] / 1000}
    from posbasket.ui.actions import print_report

    monitor = StallMonitor()

    def measure_feature(name, action, is_done=is_idle):
        seconds_by_feature[name] = measure_milliseconds(action) / 1000 + wait_until(is_done)

    product = session.sales.products[0].name
    measure_feature("products", lambda: window.show_page("products"))
    measure_feature("rules", lambda: window.show_page("rules"))
    measure_feature("pairings", lambda: window.show_page("together"))
    measure_feature("suggest", lambda: window.current_page.cart.add_product(product))
    measure_feature("report", lambda: print_report(window, session), app.activeModalWidget)
    app.activeModalWidget().close()
    measure_feature(
        "hide a product",
        lambda: session.apply_edit(lambda shop: shop.products.hide_products(product)),
        lambda: not is_product_visible(product),
    )
    wait_until(is_idle)
    measure_feature("backup", lambda: session.run_query(lambda shop, _progress: shop.backups.create_backup(), id))
    measure_feature("undo", lambda: session.apply_edit(lambda shop: shop.imports.undo_import(1)))
    seconds_by_feature["longest stall"] = max(seconds_by_feature["longest stall"], monitor.stop_and_get_max_gap())
    return seconds_by_feature


def is_product_visible(product):
    """Return False once the analysis has been refreshed without `product`."""
    return not session.promotions or session.sales.find_item(product) is not None


def measure_idle():
    """Return the CPU milliseconds used in 5 idle seconds, after a 1-second warm-up, and the resident megabytes."""
    for seconds in 1, 5:
        loop, start = QEventLoop(), time.process_time()
        QTimer.singleShot(1000 * seconds, loop.quit)
        loop.exec()
    resident = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmRSS"))
    return {"cpu": round(1000 * (time.process_time() - start)), "memory": int(resident.split()[1]) // 1024}


SCENARIOS = {
    "end_of_day": measure_end_of_day,
    "first_import": measure_first_import,
    "rules": measure_rules_page,
    "features": measure_features,
    "idle": measure_idle,
}

if __name__ == "__main__":
    app, window = get_application(), MainWindow()
    session = window.session
    window.showNormal()
    window.resize(1024, 768)
    app.processEvents()
    session.task_runner.error_raised.connect(sys.exit)
    session.open_shop(None)
    opening_seconds = wait_until(lambda: session.promotions)
    wait_until(is_idle)
    print(json.dumps(SCENARIOS[sys.argv[1]](*sys.argv[2:])))
    window.close()
