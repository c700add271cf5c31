from itertools import product

import numpy as np

from posbasket.core.periods import NO_DAY, NO_TIME
from posbasket.core.progress import Progress
from posbasket.insights.suggestions import Suggester, network
from posbasket.insights.suggestions.carts import Carts
from posbasket.insights.suggestions.feature_tables import FeatureTables
from posbasket.insights.suggestions.history import History
from tests.insights.pairings.simulated import make_sales
from tests.insights.suggestions.factories import get_product_names, make_cafe_sales


def train_network(sales):
    history = History.from_sales(sales)
    tables = FeatureTables.from_history(history, Progress())
    return network.CartNetwork.train(history, tables, Progress()), tables


def test_network_learns_an_xor_interaction():
    meals = [[a, b, "x" if (a == "a") == (b == "c") else "y"] for a, b in product("ab", "cd")]
    sales = make_sales(meals * 300)
    cart_network, tables = train_network(sales)
    for *cart, added in meals:
        items = np.array([sales.find_item(name) for name in cart], np.int32)
        carts = Carts.from_items(items, NO_DAY, NO_TIME)
        x_logit, y_logit = cart_network.compute_logits(
            tables, carts, np.array([[sales.find_item("x"), sales.find_item("y")]])
        )[0]
        assert (x_logit - y_logit if added == "x" else y_logit - x_logit) > 2


def test_no_network_is_trained_for_few_baskets_or_low_coverage(monkeypatch):
    assert train_network(make_cafe_sales(3))[0] is None
    monkeypatch.setattr(network, "MAX_VOCABULARY_SIZE", 5)
    assert train_network(make_cafe_sales())[0] is None


def test_products_outside_the_vocabulary_are_still_suggested(monkeypatch):
    monkeypatch.setattr(network, "MAX_VOCABULARY_SIZE", 10)
    sales = make_cafe_sales(extra_baskets=[(day, 12, ["Candles", "Matches"]) for day in range(4, 40, 5)])
    assert train_network(sales)[0]
    assert get_product_names(Suggester.fit(sales).suggest(["Candles"], top=1)) == ["Matches"]
