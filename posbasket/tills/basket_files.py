"""Reads a file with one basket per line directly into `Baskets`, without a shop and without filtering products."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from posbasket.core.baskets import Baskets
from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.progress import Progress
from posbasket.tills.assembly.builder import describe_unknown_codes
from posbasket.tills.assembly.identifiers import normalize_basket_cells
from posbasket.tills.columns import EncodedColumn
from posbasket.tills.detection.basket_format import is_header_a_basket, make_basket_header
from posbasket.tills.detection.header import read_first_header
from posbasket.tills.detection.header_terms import get_role
from posbasket.tills.product_lists import read_inventory


def read_baskets(
    path: Path, inventory: Path | None = None, progress: Progress | None = None
) -> tuple[Baskets, list[str]]:
    """Return the baskets in the file at `path`, and notes for the shop owner.

    Labels are strings, and empty lines are skipped. `inventory` is a file that maps item ids to names.
    Raises PosbasketError if the file is a table with named columns.
    """
    progress = progress or Progress()
    header = read_first_header(path, progress)
    roles = set(map(get_role, header.column_names)) - {"", "other"} if header.has_known_names else set()
    if header.export_format or (len(roles) > 1 and not is_header_a_basket(header)):
        message = _("{file} is a table with named columns, not one basket per line. Use `import`, then `rules`.")
        raise PosbasketError(message.format(file=path.name))
    header = make_basket_header(header)
    cells, row_offsets = header.sheet.read_all_cells(header.row_index + 1, progress)
    cells, notes = normalize_basket_cells(cells), list[str]()
    if inventory:
        names_by_code = {product.code: product.name for product in read_inventory(inventory)}
        notes = describe_unknown_codes([code for code in cells.values[1:] if code not in names_by_code])
        cells = cells.map_values(lambda code: names_by_code.get(code, code))
    return _build_baskets(cells, row_offsets), notes


def _build_baskets(cells: EncodedColumn, row_offsets: NDArray[np.int64]) -> Baskets:
    """Make one basket per row, dropping empty cells, repeated items and empty rows."""
    labels = cells.values[1:]
    item_by_code = np.arange(-1, len(labels), dtype=np.int32)
    baskets = Baskets(row_offsets, cells.codes, cells.values).group_items(item_by_code, labels)
    return Baskets(baskets.offsets[np.diff(baskets.offsets, prepend=-1) > 0], baskets.items, labels)
