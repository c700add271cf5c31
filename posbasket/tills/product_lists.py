"""Reads product lists and inventory files, which map product codes to names, categories, prices and costs."""

from collections.abc import Mapping
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.money import MISSING, MONEY_SCALE, from_units
from posbasket.core.progress import Progress
from posbasket.core.receipts import ListedProduct
from posbasket.tills.assembly.identifiers import normalize_ids
from posbasket.tills.assembly.sales_table import reject_overlong_rows
from posbasket.tills.columns import EncodedColumn, make_empty_column
from posbasket.tills.detection.column_profile import contains_names, has_repeated_values
from posbasket.tills.detection.header import TableHeader, read_first_header
from posbasket.tills.detection.header_terms import get_role, is_term, make_header_key, mentions_concept, split_words
from posbasket.tills.detection.role_inference import group_columns_by_role
from posbasket.tills.errors import truncate_cell
from posbasket.tills.parsing.numbers import UNPARSABLE, detect_decimal_separator, parse_numbers

_MIN_DISTINCT_FRACTION = 0.6  # below 1, because the sizes of one product may share a name


def read_product_list(path: Path) -> list[ListedProduct]:
    """Read a table with a header and one row per product.

    It needs a name or a code column and one more of code, name, category, price and cost. Raises PosbasketError if
    the file is not such a table.
    """
    header = read_first_header(path, Progress())
    index_by_role = _infer_product_roles(header)
    if not _has_one_row_per_product(header, index_by_role):
        message = _(
            "{file} is not a product list. That has a header and one row for each product, with columns "
            "such as Code, Name, Category, Price and Cost."
        )
        raise PosbasketError(message.format(file=path.name))
    first_row = header.row_index + 1
    body = header.sheet.read_body(first_row, set(index_by_role.values()), len(header.column_names), Progress())
    reject_overlong_rows(path.name, body.overlong_rows + first_row + 1)
    columns = {role: body.columns[index] for role, index in index_by_role.items()}
    if "category_id" in columns:
        names_by_id = _read_category_names(path, header.column_names[index_by_role["category_id"]])
        columns["category"] = normalize_ids(columns["category_id"]).map_values(lambda code: names_by_id.get(code, ""))
    empty_column = make_empty_column(len(body.cell_counts))
    codes, names, categories, prices, costs = (
        columns.get(role, empty_column) for role in ("code", "product", "category", "price", "cost")
    )
    decimal_separator = detect_decimal_separator([prices, costs]) or ("," if header.sheet.separator == ";" else ".")
    products = map(
        ListedProduct,
        normalize_ids(codes).to_list(),
        names.to_list(),
        categories.to_list(),
        _parse_prices(prices, decimal_separator),
        _parse_prices(costs, decimal_separator),
        strict=True,
    )
    return [product for product in products if (product.code or product.name) and not _is_total_row(product)]


def is_product_list(path: Path) -> bool:
    """Return whether `path` is a product list rather than sales. A directory or an unreadable file is not."""
    try:
        header = None if path.is_dir() else read_first_header(path, Progress())
        if header is None or header.export_format:
            return False
        by_role = group_columns_by_role(header, set())
        has_sales_columns = by_role["receipt"] or (by_role["date"] and by_role["quantity"]) or by_role["time"]
        index_by_role = _infer_product_roles(header)
        return (
            not has_sales_columns
            and _has_one_row_per_product(header, index_by_role)
            and (header.has_known_names or _is_rectangular(header))
        )
    except PosbasketError:
        return False  # the caller then reads the file as sales, which reports the error


def read_inventory(path: Path) -> list[ListedProduct]:
    """Read lines that each have an id, a tab and a name. A header and other separators are also accepted.

    Raises PosbasketError for a line without a name, and for an id with two names.
    """
    cells, row_offsets = read_first_header(path, Progress()).sheet.read_all_cells(0, Progress())
    values, names_by_code = cells.to_list(), dict[str, str]()
    for line_number, (start, end) in enumerate(pairwise(row_offsets.tolist()), 1):
        row = [value for value in values[start:end] if value]
        row = row[0].split(None, 1) if len(row) == 1 else row
        if not row or (not names_by_code and all(get_role(cell) for cell in row[:2])):
            continue  # an empty line or the header
        if len(row) < 2:
            message = _("{file}, line {line}, is not an id, a tab and a name: “{value}”. Correct it.")
            raise PosbasketError(message.format(file=path.name, line=line_number, value=truncate_cell(row[0])))
        code, name = row[:2]
        if names_by_code.setdefault(code, name) != name:
            message = _("{file}, line {line}, gives the id {code} a second name. Keep one of them.")
            raise PosbasketError(message.format(file=path.name, line=line_number, code=code))
    return [ListedProduct(code, name) for code, name in names_by_code.items()]


def _infer_product_roles(header: TableHeader) -> dict[str, int]:
    """Return the column index of each role found: product, code, category or category_id, price and cost."""
    samples, column_names = header.sample_columns, header.column_names
    by_role = group_columns_by_role(header, set())
    unknown_text_columns = [index for index in by_role[""] if contains_names(samples[index])]
    # In a product list, "Name" is the product and "Description" is free text about it.
    name_columns = sorted(by_role["product"], key=lambda index: mentions_concept(column_names[index], "description"))
    candidates = {
        "product": [index for index in name_columns if contains_names(samples[index])]
        + [index for index in unknown_text_columns if not has_repeated_values(samples[index])],
        "code": [
            index for index in by_role["code"] + by_role["some_number"] + by_role["product"] if samples[index].text
        ],
        "category": by_role["category"]
        or [index for index in by_role["status"] if make_header_key(column_names[index]) == "type"]
        or [
            index
            for index in unknown_text_columns
            if has_repeated_values(samples[index]) and not header.has_known_names
        ],
        "price": by_role["price"] + by_role["with_tax"],
        "cost": by_role["cost"],
    }
    if not candidates["category"]:
        candidates["category_id"] = [index for index in by_role[""] if _is_category_id(column_names[index])]
    candidates["code"] = [index for index in candidates["code"] if index not in candidates["product"]]
    return {role: indices[0] for role, indices in candidates.items() if indices}


def _is_category_id(column_name: str) -> bool:
    words = split_words(column_name)
    return words[-1:] == ["id"] and get_role(" ".join(words[:-1])) == "category"


def _has_one_row_per_product(header: TableHeader, index_by_role: Mapping[str, int]) -> bool:
    """Return whether at least two roles were found, and the codes or the names are mostly distinct."""
    key_columns = [header.sample_columns[index_by_role[role]] for role in ("code", "product") if role in index_by_role]
    return len(index_by_role) > 1 and any(
        len(column.values) - 1 > column.filled.sum() * _MIN_DISTINCT_FRACTION for column in key_columns
    )


def _is_rectangular(header: TableHeader) -> bool:
    """Return whether every sample row fills every column, which the rows of a basket file do not."""
    return all(column.filled.all() for column in header.sample_columns)


def _is_total_row(product: ListedProduct) -> bool:
    return not (product.code and product.name) and is_term("total", product.code or product.name)


def _parse_prices(column: EncodedColumn, decimal_separator: str) -> list[Decimal | None]:
    """Return None for an unparsable cell, because tills write a word such as "variable" for an open price."""
    amounts = parse_numbers(column, MONEY_SCALE, decimal_separator).tolist()
    return [None if amount in (MISSING, UNPARSABLE) else from_units(amount) for amount in amounts]


def _read_category_names(list_path: Path, column_name: str) -> dict[str, str]:
    """Return names by id for a column such as aisle_id, from a file such as aisles.csv next to `list_path`."""
    file_prefix = "".join(split_words(column_name)[:-1]).removesuffix("y")
    id_keys = (make_header_key(column_name), "id")
    for sibling in sorted(list_path.parent.glob("*.csv")):
        if sibling != list_path and make_header_key(sibling.stem).startswith(file_prefix):
            header = read_first_header(sibling, Progress())
            if len(header.column_names) == 2 and make_header_key(header.column_names[0]) in id_keys:
                return {row[0]: row[1] for row in header.sample_rows}
    return {}
