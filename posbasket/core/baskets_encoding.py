"""Conversion of Python collections to the arrays of `Baskets`."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posbasket.core.baskets_kernel import count_entries, encode_batch
from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _

BATCH_SIZE = 1024  # baskets per kernel call; the kernel holds the GIL, so other threads run only between calls
SMALL_LABEL_CACHE_SIZE = 1 << 16  # integer labels below this are looked up in an array rather than a dict
STRING_TYPES = (str, bytes, bytearray)  # iterable, but not collections of labels


def encode_lists(baskets: Iterable[Any]) -> tuple[NDArray[np.int64], NDArray[np.int32], list[str | int]]:
    """Return the offsets, items and labels of `baskets`, numbering the labels in order of first occurrence.

    A label that is repeated within a basket counts once. An invalid basket or label raises PosbasketError.
    """
    if isinstance(baskets, (*STRING_TYPES, Mapping)) or not isinstance(baskets, Iterable):
        message = _("Give the baskets as a list of lists, not as {type_name}.")
        raise PosbasketError(message.format(type_name=type(baskets).__name__))
    item_by_label: dict[str | int, int] = {}
    # A list can be counted in advance, which avoids resizing the arrays.
    countable_baskets = baskets if type(baskets) is list else []
    batches = (countable_baskets[start : start + BATCH_SIZE] for start in range(0, len(countable_baskets), BATCH_SIZE))
    items = np.empty(sum(max(count_entries(batch), 0) for batch in batches), np.int32)
    offsets, last_basket_of_item = np.zeros(len(countable_baskets) + 1, np.int64), np.empty(0, np.int64)
    basket_count = 0
    small_label_cache = np.zeros(SMALL_LABEL_CACHE_SIZE, np.int32).data
    for batch, entry_count in _iter_batches(baskets):
        _ensure_capacity(offsets, basket_count + len(batch) + 1)
        _ensure_capacity(items, int(offsets[basket_count]) + entry_count)
        _ensure_capacity(last_basket_of_item, len(item_by_label) + entry_count)
        encode_batch(
            batch,
            basket_count + 1,
            item_by_label,
            small_label_cache,
            _to_label,
            last_basket_of_item.data,
            offsets.data,
            items.data,
        )
        basket_count += len(batch)
    return offsets[: basket_count + 1], items[: offsets[basket_count]], list(item_by_label)


def _ensure_capacity(array: NDArray[Any], min_length: int) -> None:
    """Resize `array` in place to at least `min_length`, padding it with zeros."""
    if min_length > len(array):
        array.resize(min_length + min_length // 4, refcheck=False)


def _iter_batches(baskets: Iterable[Any]) -> Iterator[tuple[list[Any], int]]:
    """Yield batches of up to BATCH_SIZE baskets, converted to lists, with each batch's total number of entries."""
    iterator = iter(baskets)
    for start in count(0, BATCH_SIZE):
        batch = baskets[start : start + BATCH_SIZE] if type(baskets) is list else []
        entry_count = count_entries(batch)
        if type(baskets) is not list or entry_count < 0:
            # Copy each basket before fetching the next: a generator may reuse one list or invalidate earlier baskets.
            raw_batch = batch or islice(iterator, BATCH_SIZE)
            batch = [_to_list(basket, basket_number) for basket_number, basket in enumerate(raw_batch, start + 1)]
            entry_count = count_entries(batch)
        if not batch:
            return
        yield batch, entry_count


def _to_list(basket: Any, basket_number: int) -> list[Any]:
    """Copy `basket` to a list, or raise a PosbasketError that names `basket_number` if it is not a collection."""
    if type(basket) in (list, tuple, set, frozenset):
        return list(basket)
    if isinstance(basket, np.ndarray):
        basket = basket.tolist()
    if isinstance(basket, STRING_TYPES) or not isinstance(basket, Iterable):
        message = _("Basket {number} is {value!r:.60}, not a list of products. Put a single product in a list too.")
        raise PosbasketError(message.format(number=basket_number, value=basket))
    return list(basket)


def _to_label(value: object, basket_number: int) -> str | int:
    """Convert `value` to exactly a str or an int, or raise a PosbasketError that names `basket_number`."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        return int(value)
    message = _("Basket {number} holds {value!r:.60}. A product must be a name or a whole number.")
    raise PosbasketError(message.format(number=basket_number, value=value))
