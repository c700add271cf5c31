"""Selecting the rows of each export from the ledger."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from random import Random

from tests.simulator.ledger import DAY, PRODUCTS, Ledger, Line, Receipt, Till

CATEGORIES = frozenset(product.category for product in PRODUCTS)


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime  # exclusive
    exported_at: datetime


@dataclass(frozen=True, eq=False)
class Row:
    receipt: Receipt
    line: Line
    time: datetime  # as the till reports it, before truncation to the file's precision
    sort_key: tuple[datetime, int, int]


@dataclass(frozen=True)
class Export:
    """One file. `rows` are oldest first, whatever the order in the file."""

    tills: tuple[Till, ...]
    period: Period
    rows: tuple[Row, ...]
    saved_at: datetime
    has_seconds: bool
    categories: frozenset[str] = CATEGORIES
    is_cut: bool = False
    is_resaved: bool = False
    name: str = ""

    @cached_property
    def rows_by_receipt(self) -> dict[Receipt, list[Row]]:
        rows_by_receipt: dict[Receipt, list[Row]] = {}
        for row in self.rows:
            rows_by_receipt.setdefault(row.receipt, []).append(row)
        return rows_by_receipt

    @cached_property
    def time_range(self) -> tuple[datetime, datetime]:
        return min(row.time for row in self.rows), max(row.time for row in self.rows)

    def shows_void(self, receipt: Receipt) -> bool:
        return receipt.voided_at <= self.period.exported_at

    def covers_row(self, row: Row) -> bool:
        """Return whether `row`, had it existed at the export time, would be between the first row and the last."""
        return (
            self.period.start <= row.time < self.period.end
            and row.line.product.category in self.categories
            and self.rows[0].sort_key <= row.sort_key <= self.rows[-1].sort_key
        )


def plan_periods(rng: Random, ledger: Ledger) -> list[Period]:
    """Return the periods of the scenario's schedule. A day ends at midnight, or after closing."""
    features = ledger.features
    start = ledger.first_day + timedelta(hours=rng.choice((0, 0, 5)))
    last_sale = max(line.sold_at for receipt in ledger.receipts for line in receipt.lines)
    day_starts = [start + index * DAY for index in range((last_sale - start).days + 1)]
    delay = timedelta(minutes=rng.choice((10, 400)))
    daily_periods = [Period(day_start, day_start + DAY, day_start + DAY + delay) for day_start in day_starts]
    end = daily_periods[-1].end
    whole_period = Period(start, end, end + DAY / 2)
    if "single-export" in features:
        return [whole_period]
    if "cumulative" in features:
        return [replace(period, start=start) for period in daily_periods]
    if "daily-and-weekly" in features:
        return [*daily_periods, whole_period]
    if "noon-and-closing" in features:
        for day_index in rng.sample(range(ledger.day_count), min(2, ledger.day_count)):
            noon = ledger.get_opening_time(day_index) + timedelta(minutes=rng.randint(120, 340))
            daily_periods.append(Period(start + day_index * DAY, noon, noon))
    return daily_periods


def build_exports(rng: Random, ledger: Ledger, periods: list[Period]) -> list[Export]:
    """Return the non-empty exports, under names that reveal neither their tills nor their order."""
    features, all_rows = ledger.features, _list_rows(rng, ledger)
    till_groups = [(till,) for till in ledger.tills] if "file-per-till" in features else [tuple(ledger.tills)]
    exports = [_select_rows(ledger, all_rows, tills, period, CATEGORIES) for tills in till_groups for period in periods]
    exports = [export for export in exports if export.rows]
    if "category-filter" in features:
        original = rng.choice(exports)
        categories = frozenset(rng.sample(sorted(CATEGORIES), rng.randint(1, 2)))
        variant = rng.choice(("additional", "replacement", "complementary"))
        if variant != "additional":
            exports.remove(original)
        for index, subset in enumerate([categories, CATEGORIES - categories][: 1 + (variant == "complementary")]):
            export = _select_rows(ledger, all_rows, original.tills, original.period, subset)
            if export.rows:
                exports.append(replace(export, saved_at=export.saved_at + timedelta(seconds=20 * (index + 1))))
        exports = exports or [original]
    if features & {"cut-adjoining", "cut-overlapping"}:
        for original in rng.sample(exports, min(len(exports), rng.randint(1, 2))):
            if len(original.rows) > 1:
                exports.remove(original)
                exports += _cut_export(rng, original, "cut-overlapping" in features)
    if "resaved" in features:
        for original in rng.sample(exports, min(len(exports), rng.randint(1, 2))):
            if rng.random() < 0.4:
                exports.remove(original)
            saved_at = original.saved_at + timedelta(hours=rng.choice((1, 30, 200)))
            has_seconds = original.has_seconds and rng.random() < 0.3
            exports.append(replace(original, is_resaved=True, saved_at=saved_at, has_seconds=has_seconds))
    exports.sort(key=lambda export: export.saved_at)
    suffixes = rng.sample([first + second for first in "bcdfg" for second in "hjkqvwxz"], len(exports))
    return [replace(export, name=f"export-{suffix}.csv") for export, suffix in zip(exports, suffixes, strict=True)]


def _list_rows(rng: Random, ledger: Ledger) -> list[Row]:
    """Return a row for every line that ever existed, in export order."""
    has_opening_times = "tabs-opening-time" in ledger.features
    is_interleaved = has_opening_times or rng.random() < 0.6
    rows = [
        Row(
            receipt,
            line,
            receipt.opened_at if has_opening_times else line.sold_at,
            (line.sold_at if is_interleaved else receipt.opened_at, receipt_index, line_index),
        )
        for receipt_index, receipt in enumerate(ledger.receipts)
        for line_index, line in enumerate(receipt.lines)
    ]
    return sorted(rows, key=lambda row: row.sort_key)


def _select_rows(
    ledger: Ledger, all_rows: list[Row], tills: tuple[Till, ...], period: Period, categories: frozenset[str]
) -> Export:
    rows = tuple(
        row
        for row in all_rows
        if period.start <= row.time < period.end
        and row.receipt.till in tills
        and row.line.product.category in categories
        and row.line.added_at <= period.exported_at < row.line.removed_at
        and not ("voids-deleted" in ledger.features and row.receipt.voided_at <= period.exported_at)
    )
    return Export(tills, period, rows, period.exported_at, "seconds" in ledger.features, categories)


def _cut_export(rng: Random, export: Export, is_overlapping: bool) -> list[Export]:
    end_index = rng.randrange(1, len(export.rows))
    start_index = max(0, end_index - rng.choice((1, 2, 3, 5, 10, 25))) if is_overlapping else end_index
    return [
        replace(export, rows=export.rows[:end_index], is_cut=True),
        replace(export, rows=export.rows[start_index:], is_cut=True, saved_at=export.saved_at + timedelta(seconds=5)),
    ]
