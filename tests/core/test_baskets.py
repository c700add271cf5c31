from enum import IntEnum
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from posbasket import Baskets, PosbasketError


@given(st.lists(st.lists(st.integers() | st.integers(-2, 70_000) | st.text(max_size=2), max_size=6), max_size=12))
def test_from_lists_round_trips_and_removes_duplicate_labels(lists):
    assert list(Baskets.from_lists(lists)) == [list(dict.fromkeys(basket)) for basket in lists]


@pytest.mark.parametrize("container", [list, tuple, iter])
def test_mixed_basket_types_preserve_order_across_batches(container):
    lists = [[number % 7, f"p{number}"] for number in range(5000)]
    mixed = [tuple(basket) if number == 3000 else basket for number, basket in enumerate(lists)]
    assert list(Baskets.from_lists(container(mixed))) == lists


def test_arbitrary_iterables_and_numpy_values_are_accepted():
    size = IntEnum("size", ["SMALL"])
    baskets = Baskets.from_lists([np.array([1, 2]), {np.int16(2)}, range(2), iter([np.str_("tea"), size.SMALL]), ()])
    assert list(baskets) == [[1, 2], [2], [0, 1], ["tea", 1], []]
    assert [type(label) for label in baskets.labels] == [int, int, int, str]


def test_each_basket_is_copied_before_the_generator_advances():
    groups = (group for _key, group in groupby([1, 2, 11, 12], key=lambda number: number // 10))
    assert list(Baskets.from_lists(groups)) == [[1, 2], [11, 12]]


@pytest.mark.parametrize("product", [1.0, float("nan"), None, True, np.True_, b"tea", ("tea",), ["tea"]])
def test_invalid_label_type_is_rejected_with_its_basket_number(product):
    with pytest.raises(PosbasketError, match=r"Basket 2 holds .* name or a whole number"):
        Baskets.from_lists([[1], [1, product]])


@pytest.mark.parametrize("basket", ["tea", b"tea", 7, None, np.array(7)])
def test_non_collection_basket_is_rejected(basket):
    with pytest.raises(PosbasketError, match=r"Basket 1501 is .* not a list"):
        Baskets.from_lists([["tea"]] * 1500 + [basket])


@pytest.mark.parametrize("baskets", ["tea", None, {1: ["tea"]}])
def test_non_collection_input_is_rejected(baskets):
    with pytest.raises(PosbasketError, match="list of lists"):
        Baskets.from_lists(baskets)
