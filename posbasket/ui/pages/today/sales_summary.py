"""Builds the Today page's key figures and daily bars, which the user compares with the till's totals."""

from datetime import timedelta
from decimal import Decimal
from statistics import median

from posbasket.core.formats import Formats
from posbasket.core.i18n import _
from posbasket.core.money import round_to_cents
from posbasket.shop import DayTotal
from posbasket.shop.overview import Overview
from posbasket.ui.charts.bars import Bar

BASELINE_WEEKS, MIN_BASELINE_WEEKS = 8, 3
type Figure = tuple[str, str, str]  # caption, formatted value and remark


def build_day_figures(overview: Overview) -> list[Figure]:
    """Return figures for the latest day's takings and receipts, and for the total receipt count.

    A remark compares the latest day with its baseline: the median of the same weekday among the previous
    `7 * BASELINE_WEEKS` trading days, given at least `MIN_BASELINE_WEEKS` such days. Undated sales give only the
    receipt and product counts.
    """
    formats, status, days = overview.formats, overview.status, overview.day_totals
    total_receipts = _("Receipts in all"), formats.format_number(status.receipts)
    if not days:
        return [(*total_receipts, _("They have no dates")), (_("Products"), formats.format_number(status.products), "")]

    def format_amount(amount: Decimal) -> str:
        return formats.format_money(round_to_cents(amount))

    latest = days[-1]
    weekday = latest.day.weekday()
    day_label = f"{formats.format_weekday(weekday)} {formats.format_day(latest.day)}"
    baseline_days = [total for total in days[-7 * BASELINE_WEEKS - 1 : -1] if total.day.weekday() == weekday]
    receipts_remark = takings_remark = ""
    if len(baseline_days) >= MIN_BASELINE_WEEKS:
        template = _("Usually {figure} on this weekday")
        median_receipts = median(total.receipt_count for total in baseline_days)
        median_takings = median(total.takings or Decimal(0) for total in baseline_days)
        receipts_remark = template.format(figure=formats.format_number(median_receipts))
        takings_remark = template.format(figure=format_amount(median_takings))
    figures = [
        (_("Receipts, {day}").format(day=day_label), formats.format_number(latest.receipt_count), receipts_remark),
        (*total_receipts, _("Since {day}").format(day=formats.format_day(days[0].day))),
    ]
    if latest.takings is None:
        return figures
    if latest.net_sales is not None and latest.net_sales != latest.takings:
        takings_remark = _("{amount} without tax").format(amount=format_amount(latest.net_sales))
    return [(_("Takings, {day}").format(day=day_label), format_amount(latest.takings), takings_remark), *figures]


def build_day_bars(overview: Overview, max_day_count: int) -> tuple[list[Bar], str]:
    """Return a bar for each of the last `max_day_count` calendar days, and the chart's caption.

    Bars show takings, or receipt counts if there are no takings. A closed day has the value 0, and a day in
    `overview.missing_days` is also flagged.
    """
    if not overview.day_totals:
        return [], ""
    formats, last_day = overview.formats, overview.day_totals[-1].day
    day_count = min(max_day_count, (last_day - overview.day_totals[0].day).days + 1)
    totals = {total.day: total for total in overview.day_totals[-day_count:]}
    has_takings, missing_days = any(total.takings for total in totals.values()), set(overview.missing_days)
    bars = []
    for day in (last_day - timedelta(days_ago) for days_ago in reversed(range(day_count))):
        total = totals.get(day)
        value = float((total.takings or 0) if has_takings else total.receipt_count) if total else 0
        hover_text = f"{formats.format_long_day(day)}: {_format_day_total(total, formats)}"
        bars.append(Bar(formats.format_short_day(day), value, hover_text, day in missing_days))
    return bars, _("Takings. Tap a day for its figures.") if has_takings else _("Receipts. Tap a day for its figures.")


def _format_day_total(total: DayTotal | None, formats: Formats) -> str:
    if total is None:
        return _("no sales")
    receipts = _("receipts {count}").format(count=formats.format_number(total.receipt_count))
    return receipts if total.takings is None else f"{formats.format_money(round_to_cents(total.takings))}, {receipts}"
