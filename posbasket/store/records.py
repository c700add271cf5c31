"""The immutable records that the store's queries return."""

from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from posbasket.core.receipts import LineState

type Timestamp = datetime | date | None  # at the precision that the till exported


@dataclass(frozen=True)
class Status:
    """Totals over the whole shop. The field names are JSON keys of `posbasket status`."""

    receipts: int
    baskets: int  # receipts with at least one visible product
    products: int  # visible products
    first_sale: Timestamp
    last_sale: Timestamp
    net_sales: Decimal | None  # None if no receipt has prices


@dataclass(frozen=True)
class DayTotal:
    """Totals for one trading day. A refund counts on the day that it was paid."""

    day: date
    receipt_count: int
    basket_count: int
    net_sales: Decimal | None
    takings: Decimal | None  # net sales plus tax, where the till exports tax


@dataclass(frozen=True)
class BasketRow:
    """One basket. The field names are JSON keys of the command line's output."""

    receipt: str | None  # the till's receipt number
    time: Timestamp
    products: list[str]


@dataclass(frozen=True)
class ReceiptLine:
    product: str  # "" if the line names no product
    variant: str
    modifiers: str
    state: LineState
    quantity: Decimal
    amount: Decimal | None


@dataclass(frozen=True)
class Receipt:
    id: int
    number: str | None
    time: Timestamp
    outlet: str
    lines: tuple[ReceiptLine, ...]


@dataclass(frozen=True, eq=False)
class BasketLines:
    """Parallel arrays with one row per receipt and product, net of returns on the same receipt.

    Quantities and amounts are scaled integers (see core.money). Unknown amounts are MISSING.
    """

    receipt_id: NDArray[np.int64]
    day: NDArray[np.int32]  # trading day
    seconds_of_day: NDArray[np.int32]
    product_index: NDArray[np.int32]  # into the requested product names
    quantity: NDArray[np.int64]
    amount: NDArray[np.int64]
    tax: NDArray[np.int64]
    cost: NDArray[np.int64]


@dataclass(frozen=True)
class ModifierCount:
    """How often a product was sold with a modifier."""

    product: str
    modifier: str
    line_count: int  # lines of the product with the modifier
    product_line_count: int  # all lines of the product
    surcharge: Decimal | None  # the most common increase in shelf price, or None if the sales do not reveal it
