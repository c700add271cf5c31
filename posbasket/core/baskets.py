"""Baskets in compressed sparse row (CSR) form, with a label for each item."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posbasket.core.arrays import compute_offsets
from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _

type Label = str | int
MAX_ENTRIES = 500_000_000  # kernels address up to four cells per entry with 32-bit indices


def make_malformed_error(reason: str) -> PosbasketError:
    """Return the error for a `Baskets` whose arrays violate its invariants. `reason` is a translated clause."""
    return PosbasketError(_("The baskets are malformed: {reason}. Build them with from_lists.").format(reason=reason))


def _to_integer_array(values: object, dtype: type[np.integer]) -> NDArray[Any]:
    """Convert `values` losslessly to a contiguous one-dimensional array of `dtype`, or raise PosbasketError."""
    array = np.asarray(values)
    if array.ndim == 1 and (array.dtype.kind in "iu" or not len(array)):
        converted = np.ascontiguousarray(array, dtype)
        if array.dtype == dtype or (converted == array).all():
            return converted
    raise make_malformed_error(_("offsets and items must be flat arrays of integers that fit their types"))


@dataclass(frozen=True, eq=False)
class Baskets:
    """Basket i contains `items[offsets[i]:offsets[i + 1]]`: distinct indices into `labels`, in any order."""

    offsets: NDArray[np.int64]
    items: NDArray[np.int32]
    labels: Sequence[Label]

    @classmethod
    def from_lists(cls, baskets: Iterable[Iterable[Label]]) -> Baskets:
        """Encode baskets of product labels. A label that is repeated within a basket counts once.

        Labels are strings or integers, so 7, "7" and "007" are three products. Other types raise PosbasketError.
        """
        from posbasket.core.baskets_encoding import encode_lists

        return cls(*encode_lists(baskets))

    def validate_arrays(self) -> Baskets:
        """Return these baskets with contiguous arrays of the declared dtypes.

        Raises PosbasketError for invalid offsets or more than MAX_ENTRIES entries. Item values are not validated.
        """
        offsets, items = _to_integer_array(self.offsets, np.int64), _to_integer_array(self.items, np.int32)
        if not len(offsets) or offsets[0] != 0 or offsets[-1] != len(items) or (offsets[1:] < offsets[:-1]).any():
            raise make_malformed_error(_("the offsets do not rise from 0 to the number of items"))
        if max(len(items), len(offsets)) > MAX_ENTRIES:
            raise PosbasketError(_("At most {limit:,} items can be mined at once.").format(limit=MAX_ENTRIES))
        return Baskets(offsets, items, self.labels)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> list[Label]:
        index = range(len(self))[index]  # resolves a negative index, and raises IndexError when out of range
        return [self.labels[item] for item in self.items[self.offsets[index] : self.offsets[index + 1]]]

    def get_sizes(self) -> NDArray[np.int64]:
        """Return the number of items in each basket."""
        return np.diff(self.offsets)

    def get_basket_indices(self) -> NDArray[np.int32]:
        """Return, for each entry of `items`, the index of the basket that contains it."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.get_sizes())

    def count_items(self) -> NDArray[np.int64]:
        """Return, for each label, the number of baskets that contain it."""
        return np.bincount(self.items, minlength=len(self.labels))

    def take(self, mask: NDArray[np.bool_]) -> Baskets:
        """Return the baskets for which `mask` is true, with the same labels."""
        sizes = self.get_sizes()
        return Baskets(compute_offsets(sizes[mask]), self.items[np.repeat(mask, sizes)], self.labels)

    def select_containing(self, items: Sequence[int]) -> Baskets:
        """Return the baskets that contain all of `items`, which must be distinct."""
        basket_indices = self.offsets.searchsorted(np.isin(self.items, items).nonzero()[0], side="right") - 1
        return self.take(np.bincount(basket_indices, minlength=len(self)) >= len(items))

    def group_items(self, group_of_item: NDArray[np.int32], labels: Sequence[Label]) -> Baskets:
        """Replace each item by `group_of_item[item]`, an index into `labels`, and deduplicate within each basket.

        Group -1 removes the item. Baskets that become empty are retained.
        """
        groups = group_of_item[self.items]
        has_group = groups >= 0
        group_count = max(len(labels), 1)
        keys = self.get_basket_indices()[has_group].astype(np.int64) * group_count + groups[has_group]
        keys.sort()
        keys = keys[np.diff(keys, prepend=-1) != 0]
        offsets = np.searchsorted(keys, np.arange(len(self) + 1) * group_count)
        return Baskets(offsets, (keys % group_count).astype(np.int32), labels)
