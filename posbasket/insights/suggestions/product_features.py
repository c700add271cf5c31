"""The cold-start features of a product, which need no sales: its category and the words of its name."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from posbasket.core.basket_index import Float64Array, Int32Array
from posbasket.core.sales import Product

MAX_CATEGORIES = 255  # the size of the category lift table is quadratic in this
_WORD_PATTERN = re.compile(r"[^\W\d]{2,}")


def encode_categories(products: Sequence[Product]) -> Int32Array:
    """Return each product's category id, from 1 in descending order of size; 0 for none or beyond MAX_CATEGORIES."""
    sizes = Counter(product.category for product in products if product.category)
    category_ids = {name: index for index, (name, _size) in enumerate(sizes.most_common(MAX_CATEGORIES), start=1)}
    return np.array([category_ids.get(product.category, 0) for product in products], np.int32)


def encode_name_words(
    products: Sequence[Product], selected: NDArray[np.bool_]
) -> tuple[Int32Array, Int32Array, Float64Array]:
    """Return the distinct words of each `selected` product's name in CSR layout: offsets, word ids and weights.

    The weights are inverse document frequencies, normalised to sum to 1 per name.
    """
    id_by_word: dict[str, int] = {}
    entries = [
        (item, id_by_word.setdefault(word, len(id_by_word)))
        for item in np.flatnonzero(selected).tolist()
        for word in dict.fromkeys(_WORD_PATTERN.findall(products[item].name.casefold()))
    ]
    items, word_ids = np.array(entries, np.int32).reshape(-1, 2).T.copy()
    idf = np.log((selected.sum() + 1) / np.bincount(word_ids))[word_ids]
    offsets = np.searchsorted(items, np.arange(len(products) + 1)).astype(np.int32)
    return offsets, word_ids, idf / np.bincount(items, idf)[items]
