"""Operations to run in a child process, either killed part-way or concurrently with another process."""

import itertools
import multiprocessing
import os
import signal
import sys
from unittest.mock import patch

from posbasket import Shop
from posbasket.core.progress import Progress
from posbasket.store import backups
from tests.store.factories import import_sales, make_sale

PROCESS_CONTEXT = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
PROCESS_CONTEXT.set_forkserver_preload([__name__, "posbasket.shop.imports", "posbasket.shop.backups"])


def make_sales(start, stop, extra="Jam"):
    """Return receipts numbered from `start` to `stop` - 1, 100 per day. Every seventh contains `extra`."""
    return [
        make_sale(
            number,
            f"2026-03-{number // 100 + 1:02} 10:{number % 100 // 2:02}",
            f"Product {number % 23} @2",
            f"{'Tea' if number % 7 else extra} @1",
        )
        for number in range(start, stop)
    ]


JOBS = {
    "import": lambda shop: import_sales(shop, *make_sales(200, 700, extra="Honey")),
    "undo": lambda shop: shop.imports.undo_import(2),
    "edit": lambda shop: shop.products.merge_products(["Tea", "Jam"], "Breakfast"),
    "backup": lambda shop: shop.backups.create_backup(),
    "restore": lambda shop: shop.backups.restore_backup(shop.backups.list_backups()[-1]),
}


def run_job(path, job, kill_at_step=-1):
    """Run `JOBS[job]` and return its step count. At step `kill_at_step`, kill the process to simulate a crash."""
    step_counter = itertools.count()

    def on_step():
        if next(step_counter) == kill_at_step:
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

    # A backup does not call SQLite's progress handler, so count each copied page as a step.
    page_patch = patch.object(backups, "PAGES_PER_STEP", 1)
    report_patch = patch.object(Progress, "report", lambda *_: on_step())
    with page_patch, report_patch, Shop.open(path) as shop:
        raw_connection = shop.file.connection.db.conn
        raw_connection.execute("PRAGMA cache_size = 1")  # spill uncommitted pages to the file, as a large import does
        raw_connection.set_progress_handler(on_step, 10)
        JOBS[job](shop)
    return next(step_counter)


def import_after_barrier(path, barrier, start, stop):
    """Import overlapping files of 100 receipts, starting together with the other process."""
    barrier.wait()
    with Shop.open(path) as shop:
        for file_start in range(start, stop, 50):
            import_sales(shop, *make_sales(file_start, file_start + 100))
            shop.get_status()
