"""Reads the fields that identify each row's receipt: number, outlet, day and time."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _, ngettext
from posbasket.core.periods import NO_DAY, NO_TIME, SECONDS_PER_DAY, to_timestamp
from posbasket.tills.assembly.identifiers import find_truncated_id, normalize_ids
from posbasket.tills.assembly.sales_table import SalesTable
from posbasket.tills.columns import (
    EncodedColumn,
    Indices,
    Int32Array,
    Mask,
    factorize_rows,
    find_last_true_indices,
    join_columns,
)
from posbasket.tills.parsing.date_order import DateOrderHints, resolve_days
from posbasket.tills.parsing.datetimes import ParsedTimestamps, parse_times


@dataclass(frozen=True)
class ReceiptKeys:
    """The receipt number, outlet, day and time of each row."""

    number: EncodedColumn | None  # None if the table has no usable receipt numbers
    outlet: EncodedColumn
    day: Int32Array  # days since 1970-01-01, or NO_DAY
    seconds_of_day: Int32Array  # or NO_TIME
    has_unique_numbers: bool = False  # the till never reuses a number, on any day or at any outlet
    date_order: str = ""  # "dmy" or "mdy" if `day` depends on the order
    has_customer_numbers: bool = False  # `number` identifies the customer, and comes from no counter

    def compute_timestamps(self) -> NDArray[np.int64]:
        """Return each row's seconds since 1970-01-01, treating a missing time as midnight."""
        return self.day.astype(np.int64) * SECONDS_PER_DAY + np.maximum(self.seconds_of_day, 0)

    def compute_receipt_ids(self) -> Int32Array:
        """Return a dense id per row, equal for rows with the same day, outlet and number (or time, without numbers)."""
        number_or_time = self.seconds_of_day - NO_TIME if self.number is None else self.number.codes
        return factorize_rows([number_or_time, self.day - self.day.min(), self.outlet.codes])[0]

    def take(self, rows: Indices | Mask) -> ReceiptKeys:
        return replace(
            self,
            number=None if self.number is None else self.number.take(rows),
            outlet=self.outlet.take(rows),
            day=self.day[rows],
            seconds_of_day=self.seconds_of_day[rows],
        )


def read_receipt_keys(
    table: SalesTable, dates: ParsedTimestamps, hints: DateOrderHints, has_unique_numbers: bool, notes: list[str]
) -> ReceiptKeys:
    """Return the keys of each row of `table`, filling empty cells from the receipt's other rows.

    `dates` is the parsed date column. Assumptions are appended to `notes`. Raises PosbasketError for an invalid date
    or time and for truncated receipt numbers, and AmbiguousDateOrderError as `resolve_days` does.
    """
    day_by_code, date_order = resolve_days(table["date"], dates, hints, notes)
    day = day_by_code[table["date"].codes]
    table.reject_invalid_rows((day == NO_DAY) & table["date"].filled, "date", _("is not a date"))
    if re.search(r"(?i)\d ?(?:z|utc)(?:\n|$)", table["date"].text[:100]):
        notes.append(_("The file's times are in UTC and were kept so. They may differ from the shop's clock."))
    keys = ReceiptKeys(None, _read_outlets(table), day, _read_times(table, dates), has_unique_numbers, date_order)
    if "receipt" in table or "spare_receipt" in table:
        keys = _add_receipt_numbers(table, keys, notes)
    elif "customer" in table:
        keys = replace(keys, number=normalize_ids(table["customer"]), has_customer_numbers=True)
    keys = _forward_fill_keys(table, keys, notes)
    if keys.number is None or keys.number.codes.all():
        return keys
    return _fill_missing_numbers(table, keys, keys.number, notes)


def has_per_line_numbers(keys: ReceiptKeys) -> bool:
    """Return whether the numbers identify lines rather than receipts, as some exports' "transaction id" does.

    The evidence is that no number repeats, yet far more rows share a second than are 1 to 3 seconds apart. This
    requires times with seconds.
    """
    if keys.number is None or len(keys.number.values) <= len(keys.day) or len(np.unique(keys.seconds_of_day % 60)) < 10:
        return False
    timestamps = keys.compute_timestamps()
    gaps = np.diff(timestamps[np.lexsort((timestamps, keys.outlet.codes))])
    zero_gap_count, short_gap_count = int((gaps == 0).sum()), int(((gaps > 0) & (gaps <= 3)).sum())
    return max(4, 3 * short_gap_count, len(gaps) / 20) < zero_gap_count < len(gaps) * 0.9


def _read_times(table: SalesTable, dates: ParsedTimestamps) -> Int32Array:
    """Return each row's seconds of day from the time column, or else from the date column, or NO_TIME."""
    seconds = np.full(len(table), NO_TIME, np.int32)
    # A spreadsheet appends 00:00 to plain dates, and omits it from a timestamp at midnight.
    if dates.seconds_of_day.max() > 0:
        seconds = np.where(dates.is_date, np.maximum(dates.seconds_of_day, 0), NO_TIME)[table["date"].codes]
    if "time" in table and "date" in table:
        times = parse_times(table["time"])
        seconds_by_code = np.where(times.is_date, np.maximum(times.seconds_of_day, 0), times.seconds_of_day)
        column_seconds = seconds_by_code[table["time"].codes]
        table.reject_invalid_rows((column_seconds == NO_TIME) & table["time"].filled, "time", _("is not a time"))
        if column_seconds.max() > 0:
            seconds = np.where(column_seconds == NO_TIME, seconds, column_seconds)
    return seconds


def _read_outlets(table: SalesTable) -> EncodedColumn:
    """Return each row's outlet, including the till, because each till may number its receipts independently."""
    outlet, till = normalize_ids(table["outlet"]), normalize_ids(table["till"])
    return join_columns([outlet, till], " / ") if "till" in table else outlet


def _add_receipt_numbers(table: SalesTable, keys: ReceiptKeys, notes: list[str]) -> ReceiptKeys:
    """Set `keys.number` from the receipt column, or from spare_receipt if that is absent or truncated."""
    number, spare_number = normalize_ids(table["receipt"]), normalize_ids(table["spare_receipt"])
    truncated_id = find_truncated_id(number)
    if "receipt" in table and not truncated_id:
        return replace(keys, number=number)
    spare_keys = replace(keys, number=spare_number, has_unique_numbers=False)
    if spare_number.text and not find_truncated_id(spare_number) and _has_distinguishing_numbers(spare_keys):
        if truncated_id:
            note = _(
                "A spreadsheet has damaged the receipt ids ({example}), so the column “{header}” was used instead."
            )
            notes.append(note.format(example=truncated_id, header=table.headers["spare_receipt"]))
        return spare_keys
    if not truncated_id:
        return keys
    message = _(
        "In {file}, a spreadsheet has shortened the receipt ids to numbers like {example}, so different receipts "
        "look the same. Export the file again, and import it without saving it in a spreadsheet."
    )
    raise PosbasketError(message.format(file=table.file_name, example=truncated_id))


def _has_distinguishing_numbers(keys: ReceiptKeys) -> bool:
    """Return whether `keys.number` has enough distinct values to identify receipts.

    A column named "order" may be a position within the receipt. Each of its values then spans many timestamps.
    """
    receipt_count = keys.compute_receipt_ids().max() + 1
    timestamp_count = replace(keys, number=None).compute_receipt_ids().max() + 1
    return bool(receipt_count >= max(timestamp_count / 2, len(keys.day) / 100))


def _forward_fill_keys(table: SalesTable, keys: ReceiptKeys, notes: list[str]) -> ReceiptKeys:
    """Fill empty dates, times and outlets from the rows above. Many tills write them on a receipt's first line only."""
    day, seconds, outlet = keys.day, keys.seconds_of_day, keys.outlet
    numbers = np.zeros(len(day), np.int32) if keys.number is None else keys.number.codes
    if not numbers.all():
        numbers = numbers[find_last_true_indices(numbers > 0)]

    def find_source_rows(has_value: Mask) -> tuple[Indices, Mask]:
        """Return each row's nearest row with a value, at or above it, and whether both have the same number."""
        source_rows = find_last_true_indices(has_value)
        return source_rows, numbers[source_rows] == numbers

    if "date" in table and (is_undated := day == NO_DAY).any():
        source_rows, is_same_receipt = find_source_rows(~is_undated)
        if keys.has_unique_numbers:  # the rows may have been sorted, so the dated row can be anywhere
            dated_row_by_number = np.full(numbers.max() + 1, -1)
            dated_row_by_number[numbers[~is_undated]] = np.flatnonzero(~is_undated)
            is_same_receipt = dated_row_by_number[numbers] >= 0
            source_rows = np.where(is_undated & is_same_receipt, dated_row_by_number[numbers], source_rows)
        table.reject_invalid_rows(is_undated[source_rows], "date", _("is not a date"))
        day, seconds = day[source_rows], np.where(seconds == NO_TIME, seconds[source_rows], seconds)
        if row_count := int((is_undated & ~is_same_receipt).sum()):
            note = ngettext(
                "{count} row has no date, and was given that of the row above.",
                "{count} rows have no date, and were given that of the row above.",
                row_count,
            )
            notes.append(note.format(count=row_count))
    if seconds.min() == NO_TIME < seconds.max():
        source_rows, is_same_receipt = find_source_rows(seconds != NO_TIME)
        seconds = np.where(is_same_receipt & (day[source_rows] == day), seconds[source_rows], seconds)
    if outlet.text and not outlet.codes.all():
        source_rows, is_same_receipt = find_source_rows(outlet.filled)
        outlet = outlet.take(np.where(is_same_receipt, source_rows, np.arange(len(day))))
    return replace(keys, outlet=outlet, day=day, seconds_of_day=seconds)


def _fill_missing_numbers(table: SalesTable, keys: ReceiptKeys, number: EncodedColumn, notes: list[str]) -> ReceiptKeys:
    """Give each row without a `number` that of the receipt it continues, or else one generated from its timestamp."""
    source_rows, timestamps = find_last_true_indices(number.filled), keys.compute_timestamps()
    is_on_first_lines_only = not (number.filled[1:] & (number.codes[1:] == number.codes[:-1])).any()
    delays = np.abs(timestamps - timestamps[source_rows])
    continues_receipt = (delays == 0) & (is_on_first_lines_only | (keys.seconds_of_day != NO_TIME))
    if is_on_first_lines_only:
        continues_receipt |= (keys.day[source_rows] == keys.day) & (delays < 60)
    codes = np.where(continues_receipt, number.codes[source_rows], number.codes)
    unnumbered_rows = np.flatnonzero(codes == 0)
    count_by_day: Counter[int] = Counter()
    generated_numbers = []
    days, times = keys.day[unnumbered_rows].tolist(), keys.seconds_of_day[unnumbered_rows].tolist()
    for day, seconds in zip(days, times, strict=True):
        count_by_day[day] += 1
        timestamp = to_timestamp(day, seconds) or ""
        generated_numbers.append(f"{timestamp} ({count_by_day[day]})".strip() if seconds == NO_TIME else str(timestamp))
    generated = EncodedColumn.from_cells(generated_numbers)
    codes[unnumbered_rows] = generated.codes + len(number.values) - 1
    if len(unnumbered_rows):
        note = ngettext(
            "{count} row has no receipt number (row {row}), and was kept as a receipt of its own.",
            "{count} rows have no receipt number (the first is row {row}). Those of one time count as one receipt.",
            len(unnumbered_rows),
        )
        notes.append(note.format(count=len(unnumbered_rows), row=table.row_numbers[unnumbered_rows[0]]))
    return replace(keys, number=EncodedColumn(codes, number.text + generated.text))
