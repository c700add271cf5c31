"""Rejects a table whose sales depend on a spreadsheet's error values, such as #N/A."""

import re

import numpy as np

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.progress import Progress
from posbasket.tills.detection.layouts import TableLayout

_ERROR_VALUE = r"#(?:N/A|NAME\?|(?:DIV/0|REF|VALUE|NUM|NULL|SPILL|CALC)!)"
_PRODUCT_ROLES = ("product", "items", "code")
_NUMBER_ROLES = ("quantity", "price", "total")
_MAX_LISTED_CELLS = 5


def reject_error_cells(layout: TableLayout, progress: Progress) -> None:
    """Raise PosbasketError that lists the error values in the product and number columns of the item rows."""
    header = layout.header
    product_index = next((layout.columns[role] for role in _PRODUCT_ROLES if role in layout.columns), None)
    if (
        product_index is None
        or b"#" not in header.sheet.data
        or not re.search(_ERROR_VALUE.encode(), header.sheet.data)
    ):
        return
    indices = {product_index, *(layout.columns[role] for role in layout.columns.keys() & _NUMBER_ROLES)}
    columns = header.sheet.read_body(header.row_index + 1, indices, len(header.column_names), progress).columns
    is_error = re.compile(_ERROR_VALUE).fullmatch
    cells = sorted(
        (int(row), index)
        for index, column in columns.items()
        for row in np.flatnonzero(column.match_rows(is_error, columns[product_index].filled))[:_MAX_LISTED_CELLS]
    )
    descriptions = [
        _("row {row}, column “{header}”: “{value}” {cause}").format(
            cause=_("is not a product") if index == product_index else _("is not a number"),
            value=columns[index][row],
            row=header.row_index + row + 2,
            header=header.column_names[index],
        )
        for row, index in cells[:_MAX_LISTED_CELLS]
    ]
    if descriptions:
        message = _("{file}, {cells}. Correct the spreadsheet's errors, or export the file again.")
        raise PosbasketError(message.format(file=header.sheet.name, cells="; ".join(descriptions)))
