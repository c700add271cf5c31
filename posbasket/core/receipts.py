"""The columnar representation of a parsed till file, which `tills` produces and `store` imports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from posbasket.core.questions import Questionnaire
from posbasket.core.table_preview import TablePreview

MAX_RECEIPT_GAP_SECONDS = 4 * 3600  # where numbers are reused, a longer gap between lines starts a new receipt


class LineState(IntEnum):
    SOLD = 0
    RETURNED = 1  # refunded or returned: quantity and amounts are negative
    VOIDED = 2  # voided, or on a cancelled receipt: excluded from all totals


@dataclass(frozen=True)
class Item:
    """An item as the till exported it, with whitespace stripped. Absent fields are empty, even `name`."""

    name: str
    variant: str = ""
    code: str = ""
    category: str = ""


@dataclass(frozen=True)
class Lines:
    """Parallel arrays with one entry per line, grouped by receipt. Amounts are line totals in MONEY_SCALE units.

    A column that the file lacks is None, and an empty cell is MISSING.
    """

    item: NDArray[np.int32]  # index into SalesFile.items; -1 for no product, though the amount still counts
    state: NDArray[np.int8]  # LineState
    quantity: NDArray[np.int64]  # in QUANTITY_SCALE units
    amount: NDArray[np.int64] | None = None  # after discounts, without tax where the till separates it
    tax: NDArray[np.int64] | None = None
    cost: NDArray[np.int64] | None = None
    modifiers: NDArray[np.int32] | None = None  # index into SalesFile.modifiers; -1 for none
    delay: NDArray[np.int64] | None = None  # seconds after the receipt's first line; None if all are 0


@dataclass(frozen=True)
class Receipts:
    """Parallel arrays with one entry per receipt, in time order, or in file order if the file has no times.

    A refund with the same number as its sale is a separate entry, which `store` links to that sale.
    """

    offsets: NDArray[np.int64]  # receipt i consists of lines offsets[i]:offsets[i + 1], at least one
    number: Sequence[str] | None  # None where the file has no receipt numbers
    outlet: NDArray[np.int32]  # index into SalesFile.outlets
    day: NDArray[np.int32]  # calendar day of the first line, or NO_DAY
    seconds_of_day: NDArray[np.int32]  # time of the first line, or NO_TIME
    is_refund: NDArray[np.bool_]  # has a returned line and no sold line
    head_rows: Sequence[int] = (0,)  # the receipt index of each of the table's first rows, to align cut files
    tail_rows: Sequence[int] = (-1,)
    is_interleaved: bool = False  # the rows of some receipt are not adjacent

    def __len__(self) -> int:
        return len(self.outlet)


@dataclass(frozen=True)
class FileOrigin:
    """The file that a table was read from. All sheets of a workbook share it."""

    path: str = ""  # absolute; of the archive, for a file in one
    digest: str = ""  # of the file's bytes
    saved_at_ns: int = 0  # the modification time


@dataclass(frozen=True)
class SalesFile:
    """The receipts parsed from one file, with the metadata that deduplication and the import summary need."""

    name: str
    till: str  # "Square", or "" for an unknown till. All layouts of one till share it.
    layout: str  # a digest of the header, under which the columns and the date order are stored
    receipts: Receipts
    lines: Lines
    items: Sequence[Item]
    outlets: Sequence[str]  # [""] where the file names none
    modifiers: Sequence[str]
    has_unique_numbers: bool  # the till never reuses a receipt number, on any day or outlet
    has_line_amounts: bool  # False if only receipt totals are known; each is then on a line with no product
    tax_in_price: bool  # the shelf price is amount plus tax
    currency: str  # ISO 4217, or "" where the file does not specify it
    date_order: str  # "dmy" or "mdy" where the file's dates depend on it, else ""
    assigned_columns: Mapping[str, str]  # role: header, as the owner assigned or value checks confirmed
    rows_read: int
    skipped_rows: Mapping[str, Sequence[int]]  # translated reason: 1-based row numbers, as in a spreadsheet
    notes: Sequence[str]  # translated descriptions of the assumptions made, for the owner
    questionnaire: Questionnaire = field(default_factory=Questionnaire)
    origin: FileOrigin = FileOrigin()
    table: TablePreview = field(default_factory=TablePreview)

    @property
    def rows_kept(self) -> int:
        return self.rows_read - sum(len(rows) for rows in self.skipped_rows.values())


@dataclass(frozen=True)
class ListedProduct:
    """A row of a product list or an inventory file. It applies to items with its code, or else with its name."""

    code: str
    name: str
    category: str = ""
    price: Decimal | None = None
    cost: Decimal | None = None
