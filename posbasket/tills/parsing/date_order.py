"""Resolves whether a date such as 03/04/26 is day-first ("dmy"), month-first ("mdy") or year-first ("ymd")."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.import_prompts import AmbiguousDateOrderError
from posbasket.core.periods import NO_DAY
from posbasket.tills.columns import EncodedColumn, Int32Array, Mask
from posbasket.tills.parsing.datetimes import ParsedTimestamps, compute_day_numbers, parse_dates

_DATE_IN_TEXT = re.compile(r"(?<!\d)(?:20\d\d[-_./]?\d\d[-_./]?\d\d|\d\d?[-_./]\d\d?[-_./]20\d\d)(?!\d)")
_MONTH_IN_TEXT = re.compile(r"(?<![^\W\d_])([^\W\d_]{3,12})[-_., ]{0,2}(20\d\d)(?!\d)")
_RECENT_DAYS = 2 * 365
_PLAUSIBLE_DAYS = 8 * 365  # an older export of a single day is less likely than a year-first date


@dataclass(frozen=True)
class DateOrderHints:
    """What is known about a table's date order, apart from its dates. An order is "dmy", "mdy", "ymd" or ""."""

    file_name: str
    layout_digest: str
    requested_order: str  # from the --date-order option
    caption: str  # the file name and title rows, which often state the exported period
    default_order: str  # answered, stored or declared for this layout or till


def resolve_days(
    column: EncodedColumn, timestamps: ParsedTimestamps, hints: DateOrderHints, notes: list[str]
) -> tuple[Int32Array, str]:
    """Return the day number of each distinct value of `column`, and the date order, or "" if none was needed.

    `timestamps` is `parse_dates(column)`. If both orders give valid dates, the first of these decides: the requested
    order, the caption's period, the default order, dots as separators, and closely spaced days, which adds to `notes`.

    Raises AmbiguousDateOrderError if nothing decides, and PosbasketError if the dates contradict each other or the
    requested order.
    """
    is_used = np.bincount(column.codes, minlength=len(timestamps.seconds_of_day)).astype(np.bool_) & timestamps.is_date
    if _is_year_first(timestamps, is_used, hints):
        return timestamps.year_first, "ymd"
    days_by_order = {"dmy": timestamps.day_first, "mdy": timestamps.month_first}
    depends_on_order = is_used & (timestamps.day_first != timestamps.month_first)
    if hints.default_order == "ymd":  # ruled out for this file, and no evidence for either other order
        hints = replace(hints, default_order="")
    if not depends_on_order.any():
        return timestamps.day_first, ""
    invalid_by_order = {order: depends_on_order & (days == NO_DAY) for order, days in days_by_order.items()}
    valid_orders = [order for order in days_by_order if not invalid_by_order[order].any()]
    if not valid_orders:
        message = _("{file} mixes dates like {day_first} and {month_first}. Export it again from the till.")
        day_first, month_first = (column.values[invalid_by_order[order].argmax()] for order in ("mdy", "dmy"))
        raise PosbasketError(message.format(file=hints.file_name, day_first=day_first, month_first=month_first))
    if hints.requested_order and hints.requested_order not in valid_orders:
        message = _("{file} has the date {date}, which does not fit --date-order {order}. Leave that option out.")
        date = column.values[invalid_by_order.get(hints.requested_order, depends_on_order).argmax()]
        raise PosbasketError(message.format(file=hints.file_name, date=date, order=hints.requested_order))
    if len(valid_orders) == 1:
        order = valid_orders[0]
        if (days_by_order[order] == timestamps.year_first)[is_used].all():  # 26/03/26 proves no order
            return timestamps.year_first, ""
        return _repair_swapped_dates(days_by_order[order], timestamps.has_ambiguous_format, is_used), order
    example = column.values[depends_on_order.argmax()]
    order = (
        hints.requested_order
        or _infer_order_from_caption(hints.caption, days_by_order, is_used)
        or hints.default_order
        or ("dmy" if re.search(r"\d\. ?\d+\. ?\d", example) else "")  # no country writes the month first with dots
    )
    if not order and (order := _infer_order_from_spacing(days_by_order, is_used)):
        days = days_by_order[order][is_used]
        first, last = np.datetime64(int(days.min()), "D"), np.datetime64(int(days.max()), "D")
        notes.append(_("The dates were read as the days from {first} to {last}.").format(first=first, last=last))
    if not order:
        message = _(
            "In {file}, the date {date} can be read day first or month first. "
            "Say which, with --date-order dmy (day first) or --date-order mdy (month first)."
        )
        raise AmbiguousDateOrderError(message.format(file=hints.file_name, date=example), hints.layout_digest, example)
    return days_by_order[order], order


def _is_year_first(timestamps: ParsedTimestamps, is_used: Mask, hints: DateOrderHints) -> bool:
    """Return whether dates such as 26/04/01 start with the year.

    The first of these decides: the requested order, the caption's period, the span of the days (26/04/01 and 26/04/02
    are consecutive days, not one day in two years), the default order, and being the only reading that is recent.
    """
    year_first = timestamps.year_first[is_used]
    if not timestamps.has_ambiguous_format[is_used].any() or NO_DAY in year_first:
        return False
    days_by_order = {"dmy": timestamps.day_first, "mdy": timestamps.month_first}
    days_by_order = {order: days for order, days in days_by_order.items() if NO_DAY not in days[is_used]}
    alternatives = [days[is_used] for days in days_by_order.values()]
    if hints.requested_order:
        return hints.requested_order == "ymd"
    if order := _infer_order_from_caption(hints.caption, days_by_order | {"ymd": timestamps.year_first}, is_used):
        return order == "ymd"
    if all(np.ptp(days) > 10 * np.ptp(year_first) for days in alternatives):
        return True
    if hints.default_order or np.ptp(year_first) > 1:
        return hints.default_order == "ymd" and all(np.ptp(year_first) <= 10 * np.ptp(days) for days in alternatives)
    today = np.datetime64("today").astype(np.int32)
    is_recent = -1 <= today - year_first.max() < _RECENT_DAYS
    return bool(is_recent) and not any(-1 <= today - days.max() < _PLAUSIBLE_DAYS for days in alternatives)


def _infer_order_from_caption(caption: str, days_by_order: Mapping[str, Int32Array], is_used: Mask) -> str:
    """Return the order that puts all the sales in the period that `caption` names, or "" unless exactly one does."""
    dates = parse_dates(EncodedColumn.from_cells(date.replace("_", "-") for date in _DATE_IN_TEXT.findall(caption)))
    periods = [days[1:] for days in (dates.day_first, dates.month_first) if len(days) > 1 and NO_DAY not in days[1:]]
    periods = periods or _find_month_ranges(caption)
    matching_orders = [
        order
        for order, days in days_by_order.items()
        # Allow one day on each side: a daily export can run past midnight, or be named after the next morning.
        if any(
            period.min() - 1 <= days[is_used].min() and days[is_used].max() <= period.max() + 1 for period in periods
        )
    ]
    return matching_orders[0] if len(matching_orders) == 1 else ""


def _find_month_ranges(caption: str) -> list[Int32Array]:
    """Return [first day number, last day number] for each month that `caption` names, as in "April 2026"."""
    cells = (f"1 {month} {year}" for month, year in _MONTH_IN_TEXT.findall(caption))
    first_days = parse_dates(EncodedColumn.from_cells(cells)).day_first
    months = first_days[first_days != NO_DAY].astype("datetime64[D]").astype("datetime64[M]")
    last_days = (months + np.timedelta64(1, "M")).astype("datetime64[D]") - np.timedelta64(1, "D")
    ranges = np.stack([months.astype("datetime64[D]"), last_days], axis=1)
    return list(ranges.astype(np.int32))


def _infer_order_from_spacing(days_by_order: Mapping[str, Int32Array], is_used: Mask) -> str:
    """Return the order that gives at least 5 distinct days within 14, or "".

    Sales on five days of one fortnight are plausible, and sales only on the 4th of five months are not.
    """
    for order, days in days_by_order.items():
        if len(set(days[is_used].tolist())) >= 5 and np.ptp(days[is_used]) < 14:
            return order
    return ""


def _repair_swapped_dates(days: Int32Array, is_unconverted: Mask, is_used: Mask) -> Int32Array:
    """Swap day and month in the dates that a spreadsheet converted, if that narrows the range of `days`.

    A spreadsheet set to the other date order converts the 1st to the 12th wrongly, and leaves later days as text.
    `is_unconverted` marks the values that still have their original text.
    """
    is_converted = is_used & ~is_unconverted
    if not is_converted.any():
        return days
    dates = days[is_converted].astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    year, month = np.divmod(months.astype(np.int32), 12)
    repaired = days.copy()
    repaired[is_converted] = compute_day_numbers(year + 1970, (dates - months).astype(np.int32) + 1, month + 1)
    is_narrower = NO_DAY not in repaired[is_converted] and np.ptp(repaired[is_used]) < np.ptp(days[is_used])
    return repaired if is_narrower else days
