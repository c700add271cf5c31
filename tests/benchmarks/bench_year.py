"""A soak test: one year of Online Retail, imported with one End of day run per day.

    POSBASKET_DATA=... python -m tests.benchmarks.bench_year [--seed N] [--days N]

The exports include repeated, overlapping and growing files. Imports are undone, the app is restarted, and it is
killed at random times. The final shop must equal a single import of all the data. Linux only, for /proc.
"""

import argparse
import csv
import gzip
import io
import multiprocessing
import os
import random
import statistics
import sys
import tempfile
import time
from collections import Counter, defaultdict
from datetime import date, datetime
from pathlib import Path
from unittest.mock import patch

from posbasket import Shop
from posbasket.shop import backups as shop_backups
from posbasket.shop.overview import Overview
from posbasket.store import backups

UNINTERRUPTED_RUN_COUNT = 150  # the final runs share one process, so that a leak is visible


def read_daily_rows():
    """Return the CSV header, and each day's rows as CSV text by ISO date."""
    days = defaultdict(io.StringIO)
    source = Path(os.environ["POSBASKET_DATA"]) / "online-retail/sales.csv.gz"
    with gzip.open(source, "rt", newline="", encoding="utf-8") as file:
        header = file.readline()
        for row in csv.reader(file):
            csv.writer(days[row[4][:10]]).writerow(row)
    return header, {day: text.getvalue() for day, text in sorted(days.items())}


def make_date_patches(day):
    """Return patches that make `day` the current date for backups, which are named and pruned by date."""
    shift = date.fromisoformat(day) - date.today()

    class ShiftedDatetime(datetime):
        @classmethod
        def now(cls):
            return datetime.now() + shift

    return patch.object(backups, "datetime", ShiftedDatetime), patch.object(
        shop_backups, "date", today=lambda: ShiftedDatetime.now().date()
    )


def serve_requests(path, pipe):
    """Execute the requests from `pipe` on one Shop, which stays open between them as it does in the window."""
    with Shop.open(path) as shop:
        pipe.send(None)
        while request := pipe.recv():
            command, argument = request
            if command == "undo":
                pipe.send(shop.imports.undo_import(argument).id)
            elif command == "import":
                pipe.send(shop.end_of_day.import_selected_files([argument]).summary.id)
            else:
                start = time.perf_counter()
                result = shop.end_of_day.import_new_files()
                Overview.from_shop(shop)
                shop.get_ideas()
                seconds = time.perf_counter() - start
                datetime_patch, date_patch = make_date_patches(argument)
                with datetime_patch, date_patch:
                    shop.backups.create_daily_backup()
                assert not result.skipped_files, result.skipped_files
                megabytes = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20
                open_file_count = len(list(Path("/proc/self/fd").iterdir()))
                pipe.send((result.summary and result.summary.id, seconds, megabytes, open_file_count))


class AppProcess:
    def __init__(self, path):
        self.path = path
        self.start_process()

    def start_process(self):
        context = multiprocessing.get_context("spawn")
        self.pipe, child_pipe = context.Pipe()
        self.process = context.Process(target=serve_requests, args=(self.path, child_pipe), daemon=True)
        self.process.start()
        child_pipe.close()
        self.pipe.recv()

    def send_request(self, *request):
        self.pipe.send(request)
        return self.pipe.recv()

    def close(self):
        self.pipe.send(None)
        self.process.join()

    def kill_during_end_of_day(self, day, rng):
        """Kill and restart the process, usually during a write. Return whether it left a hot journal."""
        journal = Path(f"{self.path}-journal")
        self.pipe.send(("end-of-day", day))
        while not (journal.exists() or self.pipe.poll(0.001)):
            pass
        time.sleep(rng.expovariate(1 / 0.03))
        self.process.kill()
        self.process.join()
        has_hot_journal = journal.exists()
        self.start_process()
        return has_hot_journal


def simulate_year(directory, header, days, rng):
    """Return the count of each event, and the (seconds, megabytes, open files) of each End of day run."""
    export_directory, dates, event_counts, measurements = directory / "exports", list(days), Counter(), []
    export_directory.mkdir()

    def write_export(name, covered_days):
        (path := export_directory / name).write_text(
            header + "".join(days[day] for day in covered_days), "utf-8", newline=""
        )
        os.utime(path, (time.time() - 60,) * 2)
        return path

    app, imported = AppProcess(directory / "year.posbasket"), []
    app.send_request("import", write_export("first.csv", dates[:1]))
    for number, day in enumerate(dates):
        elapsed_days, event_draw = dates[: number + 1], rng.random()
        kind = rng.choices(["plain", "overlapping", "growing", "repeated"], [6, 2, 1, 1])[0]
        event_counts[f"{kind} files"] += 1
        if kind == "growing":
            export_path = write_export(
                f"month {day[:7]}.csv", [other for other in elapsed_days if other[:7] == day[:7]]
            )
        else:
            export_path = write_export(
                f"sales {day}.csv", elapsed_days[-rng.randint(2, 7) :] if kind == "overlapping" else [day]
            )
        if kind == "repeated":
            write_export(f"again {day}.csv", [rng.choice(elapsed_days)])
        if number < len(dates) - UNINTERRUPTED_RUN_COUNT:
            if event_draw < 0.2:
                event_counts["kills within a write" if app.kill_during_end_of_day(day, rng) else "kills after it"] += 1
            elif event_draw < 0.26:
                event_counts["restarts"] += 1
                app.close()
                app.start_process()
        import_id, *measurement = app.send_request("end-of-day", day)
        measurements.append(measurement)
        if import_id and kind in ("plain", "overlapping"):
            imported.append((import_id, export_path))
        if event_draw > 0.92 and imported:  # undo a random earlier import, then import its file again manually
            event_counts["undone imports"] += 1
            import_id, file = imported.pop(rng.randrange(len(imported)))
            app.send_request("undo", import_id)
            imported.append((app.send_request("import", file), file))
    app.close()
    return event_counts, measurements


def get_shop_state(shop):
    """Return the shop's comparable state. Baskets are sorted, since receipts of the same minute have no fixed order."""
    baskets = sorted((basket.time, basket.receipt, basket.products) for basket in shop.list_baskets())
    totals = shop.get_status(), shop.get_day_totals()
    return {"baskets": baskets, "totals": totals, "products": shop.products.list_products(), "ideas": shop.get_ideas()}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--days", type=int)
    arguments = parser.parse_args()
    header, days = read_daily_rows()
    days = dict(list(days.items())[: arguments.days])
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        event_counts, measurements = simulate_year(directory, header, days, random.Random(arguments.seed))
        (directory / "whole.csv").write_text(header + "".join(days.values()), "utf-8", newline="")
        with (
            Shop.open(directory / "year.posbasket") as incremental_shop,
            Shop.open(directory / "whole.posbasket") as reference_shop,
        ):
            reference_shop.import_files([directory / "whole.csv"])
            actual, expected = get_shop_state(incremental_shop), get_shop_state(reference_shop)
            sizes = [shop.path.stat().st_size / 2**20 for shop in (incremental_shop, reference_shop)]
        backup_sizes = [
            path.stat().st_size / 2**20 for path in backups.get_backup_directory(directory / "year.posbasket").iterdir()
        ]

    print(
        f"{len(measurements)} presses, with "
        + ", ".join(f"{count} {event}" for event, count in sorted(event_counts.items()))
    )
    for part in expected:
        print(
            f"  {part}: {'the same as' if actual[part] == expected[part] else 'NOT AS'} after one import of the whole"
        )
    print(f"  ({len(expected['baskets']):,} baskets, {len(expected['ideas'])} ideas)")
    seconds, megabytes, open_file_count = zip(*measurements, strict=True)
    print(
        f"Press to ideas: median {statistics.median(seconds):.2f} s; {statistics.median(seconds[-20:]):.2f} s of late"
    )
    run_count = min(UNINTERRUPTED_RUN_COUNT, len(measurements))
    print(f"Over the last {run_count} presses, in one process:")
    print(f"  memory {megabytes[-run_count]:.0f} MB to {megabytes[-1]:.0f} MB, at most {max(megabytes):.0f} MB")
    print(f"  open files {open_file_count[-run_count]} to {open_file_count[-1]}, at most {max(open_file_count)}")
    print(
        f"Shop file {sizes[0]:.0f} MB (one import: {sizes[1]:.0f} MB);"
        f" {len(backup_sizes)} files of backups, {sum(backup_sizes):.0f} MB"
    )
    return actual != expected


if __name__ == "__main__":
    sys.exit(main())
