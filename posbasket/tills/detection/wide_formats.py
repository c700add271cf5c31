"""Detects wide tables, in which one row is a receipt and its items span several columns."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from posbasket.tills.columns import EncodedColumn
from posbasket.tills.detection.column_profile import (
    contains_counts,
    contains_money,
    is_false_marker,
    is_mostly,
    is_true_marker,
)
from posbasket.tills.detection.header import NUMERIC_CELL, TableHeader
from posbasket.tills.detection.header_terms import get_role, has_only_known_words, make_header_key
from posbasket.tills.detection.list_format import are_item_lists, has_several_rows_per_receipt
from posbasket.tills.errors import MAX_COLUMNS
from posbasket.tills.parsing.numbers import parse_number

# In a table with one column per product, a name with one of these roles may well be a product's.
_PRODUCT_LIKE_ROLES = ("", "product", "modifiers", "variant", "category")
_ALWAYS_FILLED_ROLES = ("date", "time", "year", "month", "outlet", "till", "device", "code", "currency")


def resolve_unknown_header(header: TableHeader) -> TableHeader:
    """Return `header` as headerless if its row has a numeric cell, unless the table has one column per product."""
    is_data_row = any(map(NUMERIC_CELL.fullmatch, header.header_cells)) and not find_quantity_columns(header, set())
    return replace(header, row_index=-1, has_header=False) if is_data_row else header


def find_numbered_item_columns(header: TableHeader) -> list[int]:
    """Return the indices of the columns "Item 1", "Item 2" and so on, or [] if they contain quantities."""
    matches = [re.fullmatch(r"(\D+)\d+", make_header_key(name)) for name in header.column_names]
    indices = [index for index, match in enumerate(matches) if match and get_role(match[1]) == "product"]
    are_item_names = len(indices) > 1 and not find_quantity_columns(header, set(range(len(matches))) - set(indices))
    return indices if are_item_names else []


def find_trailing_item_columns(header: TableHeader, columns: Mapping[str, int]) -> Sequence[int]:
    """Return the indices from the product column on, if items continue past a header such as "Transaction, Items".

    `columns` maps roles to column indices. The result is empty for any other table.
    """
    start = columns.get("product", 0)
    if not start or any(header.header_cells[start + 1 :]) or has_several_rows_per_receipt(header, columns):
        return ()
    lists = [[cell for cell in row[start:] if cell] for row in header.body_rows if any(row[start:])]
    return range(start, MAX_COLUMNS) if are_item_lists(lists) else ()


def find_quantity_columns(header: TableHeader, reserved_indices: set[int]) -> list[int]:
    """Return the indices of the columns that each contain one product's quantities, or [] for any other table.

    `reserved_indices` are the columns that already have a role. The quantity columns must be sparse, mostly integral,
    and the majority of the columns whose name could be a product's.
    """
    samples = header.sample_columns if header.has_header else []
    candidates = [
        index
        for index, name in enumerate(header.header_cells if header.has_header and header.sample_rows else ())
        if name and _is_product_candidate(name, samples[index], index in reserved_indices)
    ]
    nonzero_fractions = {
        index: float(samples[index].match_rows(parse_count).mean())
        for index in candidates
        if not samples[index].text or is_mostly(samples[index], is_count)
    }
    products = [
        index
        for index, fraction in nonzero_fractions.items()
        if fraction < 1 or _is_plausible_best_seller(samples[index])
    ]
    sold = [index for index in products if nonzero_fractions[index]]
    is_sparse = sum(nonzero_fractions[index] < 1 for index in sold) >= 2 or (bool(sold) and len(products) >= 10)
    # Columns of amounts per payment method are also sparse.
    is_integral = sum(contains_money(samples[index]) for index in sold) * 2 < len(sold)
    return products if is_sparse and is_integral and len(products) * 2 > len(candidates) else []


def is_count(cell: str) -> bool:
    """Return whether `cell` is a boolean marker or a number with a magnitude below 1,000."""
    number = parse_number(cell)
    return is_true_marker(cell) or is_false_marker(cell) or (number is not None and abs(number) < 1000)


def parse_count(cell: str) -> float:
    """Return the number in `cell`, 1 for a true marker such as "x", and 0 for any other text."""
    return 1 if is_true_marker(cell) else float(parse_number(cell) or 0)


def _is_product_candidate(column_name: str, column: EncodedColumn, is_reserved: bool) -> bool:
    role = get_role(column_name)
    if role in _ALWAYS_FILLED_ROLES and contains_counts(column) and column.match_rows(parse_count).mean() < 0.5:
        return True  # the vocabulary has so many languages that some product names are a word for "time" or "shop"
    # A product such as "Guest ale" gets the role "personal" from one of its words.
    return not is_reserved and (
        role in _PRODUCT_LIKE_ROLES or (role == "personal" and not has_only_known_words(column_name))
    )


def _is_plausible_best_seller(column: EncodedColumn) -> bool:
    """Return whether a column that is non-zero in every row can be a product.

    It is usually a table number or an hour, but in a small file the best seller can be on every receipt.
    """
    has_small_counts = bool(column.match_rows(lambda cell: parse_count(cell) <= 3).mean() >= 0.5)
    return len(column) < 10 or (len(column) < 200 and has_small_counts) or all(map(is_true_marker, column.values[1:]))
