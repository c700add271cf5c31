"""The base class of `Itemsets` and `Rules`: array-backed sequences that create row objects only on access."""

from abc import abstractmethod
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from posbasket.core.i18n import _, ngettext

ITERATION_PAGE_SIZE = 4096  # row objects created at a time during iteration


@dataclass(frozen=True)
class Threshold:
    """The minimum support at which a result was mined. `str()` gives a user-facing sentence."""

    support: float  # as a fraction of `basket_count`
    count: int  # as a number of baskets
    basket_count: int
    is_automatic: bool  # whether the miner chose it, because the query had no `min_support`

    def __str__(self) -> str:
        if self.is_automatic:
            text = _("Minimum support {percent}% ({baskets}), chosen to suit these sales.")
        else:
            text = _("Minimum support {percent}% ({baskets}).")
        baskets = ngettext("{count:,} of {total:,} basket", "{count:,} of {total:,} baskets", self.basket_count)
        return text.format(
            percent=np.format_float_positional(100 * self.support, 10, fractional=False, trim="-"),
            baskets=baskets.format(count=min(self.count, self.basket_count), total=self.basket_count),
        )


class Results[Row](Sequence[Row]):
    """An immutable sequence of mining results. Subclasses implement `__len__`, `take` and `_build_rows`."""

    threshold: Threshold

    @property
    def min_support(self) -> float:
        """The requested minimum support, or the automatic one if none was requested."""
        return self.threshold.support

    @abstractmethod
    def take(self, indexes: ArrayLike | slice) -> Self:
        """Return the rows selected by `indexes`: integer indices (in that order), a boolean mask or a slice."""

    @abstractmethod
    def _build_rows(self) -> list[Row]: ...

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Row | Self:
        if isinstance(index, slice):
            return self.take(index)
        index = range(len(self))[index]  # resolves a negative index, or raises IndexError
        return self.take(slice(index, index + 1))._build_rows()[0]

    def __iter__(self) -> Iterator[Row]:
        for page in self.iter_pages(ITERATION_PAGE_SIZE):
            yield from page._build_rows()

    def iter_pages(self, page_size: int) -> Iterator[Self]:
        """Yield consecutive slices of at most `page_size` rows."""
        return (self.take(slice(start, start + page_size)) for start in range(0, len(self), page_size))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self):,}. {self.threshold}>"


def build_rows[Row](row_type: type[Row], columns: Sequence[Sequence[object]]) -> list[Row]:
    """Create instances of the slotted dataclass `row_type` from `columns`, which has one sequence per field.

    Setting the slots one column at a time is three times as fast as calling the frozen dataclass's `__init__`.
    """
    rows = list(map(object.__new__, repeat(row_type, len(columns[0]))))
    for name, column in zip(vars(row_type)["__slots__"], columns, strict=True):
        deque(map(getattr(row_type, name).__set__, rows, column, strict=True), maxlen=0)
    return rows


def select_rows(rows: NDArray[np.int32], indexes: ArrayLike | slice) -> NDArray[np.int32]:
    """Index the first axis of `rows` with integer indices, a boolean mask or a slice."""
    if isinstance(indexes, slice):
        return rows[indexes]
    index_array = np.asarray(indexes)
    if index_array.dtype == np.bool_:
        index_array = np.arange(len(rows))[index_array]
    selected: NDArray[np.int32] = rows.take(index_array, axis=0) if index_array.size else rows[:0]
    return selected
