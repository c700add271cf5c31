"""The result types of the pairing search. Pairings are stored in a structured array and become objects on access."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import NDArray

from posbasket.core.basket_index import Float64Array, Int32Array, get_inverted_index
from posbasket.core.i18n import _, ngettext
from posbasket.core.sales import Sales

Grade = Literal["confirmed", "promising"]
NO_ITEM = -1
RECORD_DTYPE = np.dtype(
    [("items", np.int32, 3), ("confirmed", np.bool_), ("count", np.int32), ("expected", np.float64)]
)
type PairingRecords = NDArray[np.void]  # of RECORD_DTYPE; a pair's third item is NO_ITEM


def make_records(
    item_columns: Sequence[Int32Array], confirmed: NDArray[np.bool_], count: Int32Array, expected: Float64Array
) -> PairingRecords:
    """Pack parallel arrays into records. `item_columns` has two arrays for pairs, or three for triples."""
    records = np.empty(len(count), RECORD_DTYPE)
    records["items"] = NO_ITEM
    records["items"][:, : len(item_columns)] = np.stack(item_columns, axis=1)
    records["confirmed"], records["count"], records["expected"] = confirmed, count, expected
    return records


@dataclass(frozen=True)
class Pairing:
    """Two or three products, read as a rule: the last is the consequent, and the others are the antecedent."""

    items: tuple[int, ...]  # indices in `Sales.products`
    products: tuple[str, ...]
    grade: Grade
    count: int  # baskets that contain all the products
    expected: float  # `count` under independence, adjusted for popularity, time and basket size
    product_counts: tuple[int, ...]  # baskets that contain each product
    basket_count: int  # all baskets in the sales


class PairingList(Sequence[Pairing]):
    """An immutable sequence that creates each `Pairing` from its record on access."""

    def __init__(self, sales: Sales, records: PairingRecords) -> None:
        self._sales = sales
        self._records = records

    @classmethod
    def from_unsorted(cls, sales: Sales, records: PairingRecords) -> PairingList:
        """Sort `records` by descending absolute difference between the observed and the expected count."""
        deviations = np.abs(records["count"] - records["expected"])
        return cls(sales, records.take(np.argsort(-deviations, kind="stable")))

    def __len__(self) -> int:
        return len(self._records)

    @overload
    def __getitem__(self, index: int) -> Pairing: ...
    @overload
    def __getitem__(self, index: slice) -> PairingList: ...
    def __getitem__(self, index: int | slice) -> Pairing | PairingList:
        if isinstance(index, slice):
            return PairingList(self._sales, self._records[index])
        record: Any = self._records[index]
        items = tuple(item for item in record["items"].tolist() if item != NO_ITEM)
        inverted_index = get_inverted_index(self._sales)
        return Pairing(
            items,
            tuple(self._sales.products[item].name for item in items),
            "confirmed" if record["confirmed"] else "promising",
            int(record["count"]),
            float(record["expected"]),
            tuple(len(inverted_index[item]) for item in items),
            len(self._sales),
        )

    def filter_confirmed(self) -> PairingList:
        return PairingList(self._sales, self._records[self._records["confirmed"]])

    def filter_by_product(self, product: str) -> PairingList:
        """Return the pairings that contain `product`, a name or a code. An unknown product gives an empty list."""
        item = self._sales.find_item(product)
        if item is None:
            return self[:0]
        return PairingList(self._sales, self._records[(self._records["items"] == item).any(axis=1)])


@dataclass(frozen=True)
class UntestedPair:
    """Two products and their joint basket count, without a significance test. Fields are as in `Pairing`."""

    items: tuple[int, ...]
    products: tuple[str, ...]
    count: int
    product_counts: tuple[int, ...]


@dataclass(frozen=True)
class InsufficientSample:
    """How much more data the significance tests need, and the raw pair counts to show until then."""

    most_frequent_pairs: tuple[UntestedPair, ...]
    basket_count: int
    missing_baskets: int
    missing_days: int | None  # calendar days at the average sales rate so far; None without dates

    @property
    def sentence(self) -> str:
        if self.missing_days is None:
            text = _("It is too early to tell most pairings from chance. That takes about {baskets:,} more baskets.")
        else:
            text = ngettext(
                "It is too early to tell most pairings from chance. That takes about {baskets:,} more baskets,"
                " or {days:,} more day at this pace.",
                "It is too early to tell most pairings from chance. That takes about {baskets:,} more baskets,"
                " or {days:,} more days at this pace.",
                self.missing_days,
            )
        return text.format(baskets=self.missing_baskets, days=self.missing_days)


@dataclass(frozen=True)
class Pairings:
    """The result of `find_pairings`. Both lists are in descending order of `abs(count - expected)`."""

    together: PairingList  # positive associations
    apart: PairingList  # negative associations
    insufficient_sample: InsufficientSample | None

    def filter_by_product(self, product: str) -> Pairings:
        """Restrict both lists to the pairings that contain `product`, a name or a code."""
        return Pairings(
            self.together.filter_by_product(product), self.apart.filter_by_product(product), self.insufficient_sample
        )
