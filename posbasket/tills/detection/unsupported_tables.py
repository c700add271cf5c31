"""Rejects shop exports that contain no baskets: summaries, payment lists and product lists.

Each `columns` parameter maps roles to column indices.
"""

from collections.abc import Mapping

from posbasket.core.i18n import _
from posbasket.tills.columns import factorize_rows
from posbasket.tills.detection.column_profile import contains_precise_times, has_repeated_values
from posbasket.tills.detection.header import TableHeader
from posbasket.tills.detection.role_inference import InferredRoles, group_columns_by_role
from posbasket.tills.errors import NotSalesError
from posbasket.tills.parsing.datetimes import parse_times


def has_receipt_timestamps(header: TableHeader, columns: Mapping[str, int]) -> bool:
    """Return whether the date and time can identify receipts. Many rows on each full hour are hourly totals."""
    key_columns = [header.get_sample_column(columns[role]) for role in ("date", "time") if role in columns]
    time_columns = [column for column in key_columns if contains_precise_times(column)]
    if "date" not in columns or not time_columns:
        return "minute" in columns
    if not all((parse_times(column).seconds_of_day[1:] % 3600 == 0).all() for column in time_columns):
        return True
    timestamp_count = len(factorize_rows([column.codes for column in key_columns])[1])
    return len(header.sample_rows) <= max(50, 4 * timestamp_count)


def reject_daily_totals(header: TableHeader, columns: Mapping[str, int]) -> None:
    """Raise NotSalesError if a COLUMN_PER_PRODUCT table has one row per day instead of one per receipt."""
    has_unique_dates = (
        "date" in columns
        and len(header.sample_rows) > 1
        and not has_repeated_values(header.get_sample_column(columns["date"]))
    )
    if has_unique_dates and "receipt" not in columns and not has_receipt_timestamps(header, columns):
        raise _make_summary_error(header)


def reject_non_sales_table(header: TableHeader, roles: InferredRoles) -> None:
    """Raise NotSalesError if a ROW_PER_LINE table is clearly not sales. An uncertain one is left to the prompt."""
    columns, by_role = roles.columns, group_columns_by_role(header, set())
    products = next((header.get_sample_column(columns[role]) for role in ("product", "code") if role in columns), None)
    has_numbers, has_timestamps = "receipt" in columns, has_receipt_timestamps(header, columns)
    has_multi_line_receipts = has_numbers and has_repeated_values(header.get_sample_column(columns["receipt"]))
    if by_role["banking"] and "quantity" not in columns and not has_multi_line_receipts:
        raise _make_payment_list_error(header)
    if "receipt" in roles.tentative_roles:
        return
    if products is None:
        if header.has_known_names and "product" not in roles.tentative_roles:
            raise _make_payment_list_error(header) if has_numbers else _make_summary_error(header)
        return
    if has_numbers:
        return
    if not has_repeated_values(products) and not (has_timestamps and len(products) < 20):
        if "date" not in columns and "quantity" not in columns:
            message = _("{file} is a list of products, not of sales. Add it as a product list (--products).")
            raise NotSalesError(message.format(file=header.sheet.name))
        if has_timestamps:
            raise _make_summary_error(header)
    if not has_timestamps and not roles.unknown_columns and not (by_role["personal"] and has_repeated_values(products)):
        raise _make_summary_error(header)


def _make_summary_error(header: TableHeader) -> NotSalesError:
    message = _(
        "{file} is a summary: it does not show which items were sold together. "
        "Export the till's list of items sold, with a receipt number or a time on each row."
    )
    return NotSalesError(message.format(file=header.sheet.name))


def _make_payment_list_error(header: TableHeader) -> NotSalesError:
    message = _("{file} lists receipts or payments without their products. Export the till's list of items sold.")
    return NotSalesError(message.format(file=header.sheet.name))
