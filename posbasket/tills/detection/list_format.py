"""Detects a column whose cells each list all the items of a receipt, and infers its separator and item pattern."""

import re
from collections.abc import Mapping, Sequence

from posbasket.tills.columns import LINE_BREAK, EncodedColumn
from posbasket.tills.declarations import ExportFormat
from posbasket.tills.detection.column_profile import has_repeated_values
from posbasket.tills.detection.header import SAMPLE_ROW_COUNT, TableHeader
from posbasket.tills.detection.header_terms import make_header_key

QUANTITY_PATTERN = r"-?\d{1,6}(?:[.,]\d+)?"

_COMMA = r",(?!\d+ ?(?:l|cl|kg|%)(?!\w))(?![^()]{0,100}\))"  # except in a size such as "0,5 l", and in parentheses
_SEPARATOR_PATTERNS = (LINE_BREAK, r"\|", ";", _COMMA, r" \+ ", r" / ")
_QUANTITY_PREFIX = rf"{QUANTITY_PATTERN} ?(?:[xX*] |×)"  # "2 x "


def infer_list_format(
    header: TableHeader, column_index: int, columns: Mapping[str, int], is_product_column: bool
) -> ExportFormat | None:
    """Return a format with `item_separator` and `item_pattern` if the column contains item lists, or else None.

    `columns` maps the known roles to column indices. If `is_product_column`, a plural column name counts as evidence.
    """
    if has_several_rows_per_receipt(header, columns):
        return None
    rows = header.sheet.read_first_rows(SAMPLE_ROW_COUNT, keep_line_breaks=True)[header.row_index + 1 :]
    cells = EncodedColumn.from_cells(row[column_index].strip("[]{}") for row in rows if column_index < len(row)).values[
        1:
    ]
    is_plural = is_product_column and make_header_key(header.column_names[column_index]).endswith(
        ("s", "list", "en", "i")
    )
    has_line_columns = not is_plural and ("price" in columns or "quantity" in columns)
    has_quantity_prefixes = bool(cells) and all(re.match(_QUANTITY_PREFIX, cell) for cell in cells)
    separators: Sequence[str] = _SEPARATOR_PATTERNS
    if has_quantity_prefixes:  # then a separator that no quantity follows is part of a name
        separators = [rf"(?:{separator})(?=\s*{_QUANTITY_PREFIX})" for separator in separators]
    for separator in separators:
        lists = [[item.strip(" []{}'\"") for item in re.split(separator, cell)] for cell in cells]
        multi_item_count = sum(len(items) > 1 for items in lists)
        if not multi_item_count or (separator == LINE_BREAK and multi_item_count * 10 < len(lists)):
            continue
        if has_quantity_prefixes or is_plural or are_item_lists(lists, strict=has_line_columns):
            has_leading_numbers = not has_quantity_prefixes and all(
                re.match(r"\d\d? \D", item) for items in lists for item in items
            )
            item_pattern = r"(?P<quantity>\d+) (?P<name>.+)" if has_leading_numbers else ""
            return ExportFormat(item_separator=separator, item_pattern=item_pattern)
    has_quantity_suffixes = is_plural and all(re.search(r" (?:[x×] ?\d+|\(\d\d?\))$", cell) for cell in cells)
    return ExportFormat(item_separator=_COMMA) if has_quantity_prefixes or has_quantity_suffixes else None


def has_several_rows_per_receipt(header: TableHeader, columns: Mapping[str, int]) -> bool:
    """Return whether the table has receipt numbers, and its sample rows repeat (receipt, date, time, outlet)."""
    key_cells = [
        header.get_sample_column(columns[role]).to_list()
        for role in ("receipt", "date", "time", "outlet")
        if role in columns
    ]
    row_keys = map("\t".join, zip(*key_cells, strict=True))
    return "receipt" in columns and has_repeated_values(EncodedColumn.from_cells(row_keys))


def are_item_lists(lists: Sequence[Sequence[str]], strict: bool = False) -> bool:
    """Return whether `lists` are lists of items rather than the parts of single names.

    An item occurs first in some lists and later in others, whereas the parts of "Latte, large" keep their positions.
    More than 20% of the later items, or 50% if `strict`, must also occur first.
    """
    multi_item_lists = [items for items in lists if len(items) > 1]
    if multi_item_lists and all(re.match(_QUANTITY_PREFIX, items[-1]) for items in multi_item_lists):
        return True
    first_items = {items[0] for items in lists}
    later_items = {item for items in multi_item_lists for item in items[1:]}
    has_enough_overlap = len(first_items & later_items) * (2 if strict else 5) > len(later_items)
    return has_enough_overlap and len(multi_item_lists) * 5 > len(lists)
