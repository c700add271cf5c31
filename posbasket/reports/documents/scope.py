"""Owner-facing text on the sales that a report covers, the days missing from them, and the report's assumptions."""

from collections.abc import Iterable, Sequence
from datetime import date

from posbasket.core.formats import Formats
from posbasket.core.i18n import _, ngettext
from posbasket.shop.report import Report

MAX_LISTED_GAPS, MAX_LISTED_PRODUCTS = 4, 8


def format_scope(report: Report) -> str:
    """Return a line with the report's date range, any weekday or hour filter, and its level."""
    period, formats = report.period, report.formats
    parts = [report.date_range_text or _("Sales without dates")]
    if period.weekdays:
        parts.append(_("only {days}").format(days=", ".join(map(formats.format_weekday, sorted(period.weekdays)))))
    if period.hours:
        hour_ranges = (
            f"{formats.format_hour(first)}–{formats.format_hour(last + 1)}"
            for first, last in _find_consecutive_runs(period.hours)
        )
        parts.append(_("only {hours}").format(hours=", ".join(hour_ranges)))
    if report.level == "category":
        parts.append(_("by category"))
    return " · ".join(parts)


def format_missing_days(report: Report) -> str:
    """Return a warning about usual trading days without sales, or "" if there are none.

    The most recent gaps are listed first, since the till can still export those.
    """
    if not (day_count := len(report.missing_days)):
        return ""
    formats, runs = report.formats, _find_consecutive_runs(day.toordinal() for day in report.missing_days)
    gaps = [formats.format_date_range(*map(date.fromordinal, run)) for run in reversed(runs)]
    return ngettext(
        "{count} usual trading day has no sales: {days}. If you were open, import that day.",
        "{count} usual trading days have no sales: {days}. If you were open, import those days.",
        day_count,
    ).format(count=formats.format_number(day_count), days=_format_truncated_list(gaps, MAX_LISTED_GAPS, formats))


def list_assumptions(report: Report) -> list[tuple[str, str]]:
    """Return (subject, explanation) for each assumption on which some part of `report` depends."""
    deals = [idea.deal for idea in report.ideas if idea.deal]
    assumptions = [(_("Baskets."), _("A basket is one receipt's products, each counted once. Refunds are no baskets."))]
    if report.hidden_products:
        hidden_text = _format_truncated_list(report.hidden_products, MAX_LISTED_PRODUCTS, report.formats)
        assumptions.append((_("Left out."), hidden_text + "."))
    if report.pairings:
        explanation = _(
            "It allows for how popular each product is and, where the till gives them, for the season and the time"
            " of day. A confirmed pairing is very unlikely to be chance; a promising one may be. Neither shows that an"
            " offer will work: a trial does."
        )
        assumptions.append((_("Chance."), explanation))
    if deals:
        explanation = _(
            "A discount also goes to everyone who buys both anyway. Break-even is the number of extra sales that pays"
            " for that, and is no forecast. Prices are as on the shelf; margins leave out any known tax."
        )
        assumptions.append((_("Break-even."), explanation))
    if any(deal.margin_assumed for deal in deals):
        assumptions.append((_("Margins."), format_assumed_margin(report) + " " + _("Set your costs under Products.")))
    if not report.has_prices:
        explanation = _("These sales have none, so no discount is proposed. Set them under Products.")
        assumptions.append((_("Prices."), explanation))
    return assumptions


def format_assumed_margin(report: Report) -> str:
    template = _("Where a cost is not known, the margin is assumed to be {percent:g}% of the price before tax.")
    return template.format(percent=float(100 * report.default_margin))


def _format_truncated_list(entries: Sequence[str], max_count: int, formats: Formats) -> str:
    listed_text, omitted_count = "; ".join(entries[:max_count]), len(entries) - max_count
    if omitted_count <= 0:
        return listed_text
    return _("{listed}; and {count} more").format(listed=listed_text, count=formats.format_number(omitted_count))


def _find_consecutive_runs(numbers: Iterable[int]) -> list[tuple[int, int]]:
    """Return (first, last) for each run of consecutive integers in `numbers`, in ascending order."""
    number_set = set(numbers)
    starts, ends = ([number for number in sorted(number_set) if number + step not in number_set] for step in (-1, 1))
    return list(zip(starts, ends, strict=True))
