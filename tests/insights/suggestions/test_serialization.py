from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

from posbasket.core.errors import Cancelled
from posbasket.core.progress import Progress
from posbasket.insights.suggestions import Suggester, serialization
from posbasket.insights.suggestions.serialization import SuggestionModel
from tests.insights.pairings.simulated import make_sales
from tests.insights.suggestions.factories import get_product_names, make_cafe_sales


@pytest.fixture(scope="module")
def original():
    return Suggester.fit(make_cafe_sales())


def get_sample_suggestions(suggester):
    return [suggester.suggest(cart) for cart in ([], ["Tea"], ["Coffee", "Soup"])]


def get_ranker_basket_count(suggester):
    return SuggestionModel.from_bytes(suggester.to_bytes()).ranker_basket_count


def test_cached_model_gives_identical_suggestions(original):
    refitted = Suggester.fit(make_cafe_sales(), original.to_bytes())
    assert (original.has_changed, refitted.has_changed) == (True, False)
    assert get_sample_suggestions(refitted) == get_sample_suggestions(original)


def test_the_same_sales_give_the_same_model(original):
    assert Suggester.fit(make_cafe_sales()).to_bytes() == original.to_bytes()


def test_one_more_day_updates_the_tables_without_retraining_the_ranker(original):
    refitted = Suggester.fit(make_cafe_sales(41, [(40, 12, ["Apple", "Cheese"])] * 8), original.to_bytes())
    assert refitted.has_changed
    assert get_ranker_basket_count(refitted) == original.basket_count
    assert get_product_names(refitted.suggest(["Apple"], top=1)) == ["Cheese"]


def test_ranker_is_retrained_after_large_growth(original):
    refitted = Suggester.fit(make_cafe_sales(50), original.to_bytes())
    assert get_ranker_basket_count(refitted) == refitted.basket_count


def test_removed_sales_do_not_affect_the_refitted_model(original):
    sales = make_cafe_sales()
    subset = sales.take(np.arange(len(sales)) % 5 > 0)
    assert Suggester.fit(subset, original.to_bytes()).to_bytes() == Suggester.fit(subset).to_bytes()
    assert Suggester.fit(make_sales([]), original.to_bytes()).suggest(["Tea"]) == []


def test_category_change_invalidates_the_cached_model_but_price_change_does_not(original):
    assert Suggester.fit(make_cafe_sales(Tea={"category": "Teas"}), original.to_bytes()).has_changed
    priced_sales = make_cafe_sales(Cake={"price": Decimal(30)}, Scone={"price": Decimal(1)})
    refitted = Suggester.fit(priced_sales, original.to_bytes())
    assert not refitted.has_changed
    assert get_product_names(refitted.suggest(["Tea"], top=1, by_margin=True)) == ["Cake"]


@pytest.mark.parametrize("corrupt", [lambda data: data[:-9], lambda data: data[:900] + b"?" + data[901:], bytes.upper])
def test_corrupt_model_is_refitted(original, corrupt):
    refitted = Suggester.fit(make_cafe_sales(), corrupt(original.to_bytes()))
    assert refitted.has_changed
    assert get_sample_suggestions(refitted) == get_sample_suggestions(original)


def test_model_stored_in_format_4_is_read_into_the_right_fields():
    """Arrays are stored by position, so reordering a field without a new format version would misread old models."""
    sales = make_cafe_sales(Tea={"category": "Teas"}, Scone={"category": "Bakes"}, Cake={"category": "Bakes"})
    data = Path(__file__).with_name("model_format_4.bin").read_bytes()
    loaded, fitted = Suggester.fit(sales, data), Suggester.fit(sales)
    assert not loaded.has_changed
    fitted_tables = SuggestionModel.from_bytes(fitted.to_bytes()).tables
    for name, table in vars(SuggestionModel.from_bytes(data).tables).items():
        np.testing.assert_allclose(table, getattr(fitted_tables, name), rtol=0.01, atol=0.001, err_msg=name)
    for cart in ([], ["Tea"], ["Coffee"]):
        # Rounding in training differs between BLAS builds.
        actual, expected = (
            {suggestion.product: suggestion.chance for suggestion in suggester.suggest(cart, top=20)}
            for suggester in (loaded, fitted)
        )
        assert actual == pytest.approx(expected, abs=0.02)


def test_model_of_another_format_version_is_refitted(original, monkeypatch):
    data = original.to_bytes()
    monkeypatch.setattr(serialization, "FORMAT_HEADER", b"posbasket suggestions 0\n")
    assert SuggestionModel.from_bytes(data) is None
    assert Suggester.fit(make_cafe_sales(), data).has_changed


def test_progress_is_monotonic_and_the_fit_can_be_cancelled():
    fractions = []
    Suggester.fit(make_cafe_sales(), None, Progress(lambda _stage, fraction: fractions.append(fraction or 0)))
    assert fractions == sorted(fractions)
    assert 0.7 < fractions[-1] <= 1
    progress = Progress(lambda _stage, fraction: fraction and progress.cancel())
    with pytest.raises(Cancelled):
        Suggester.fit(make_cafe_sales(), None, progress)
