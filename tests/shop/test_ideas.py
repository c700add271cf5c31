from datetime import timedelta
from decimal import Decimal

import pytest

from posbasket import Shop
from posbasket.core.errors import Cancelled, PosbasketError
from posbasket.core.periods import Period
from posbasket.core.progress import Progress
from posbasket.store import ShopFile
from tests.promotions.factories import (
    FIRST_DAY,
    MENU,
    SimulatedCafe,
    count_baskets_containing,
    filter_ideas_by_product,
    find_idea,
    make_add_on_rule,
)

PAIR = "Soup", "Scone"


@pytest.fixture
def cafe(shop):
    simulation = SimulatedCafe(shop, [make_add_on_rule(*PAIR, 0.2), make_add_on_rule("Wrap", "Crisps", 0.35)])
    simulation.simulate_days(70)
    return simulation


def test_empty_list_is_explained_for_no_sales_and_for_too_few(shop):
    assert shop.get_ideas() == []
    assert "no sales" in shop.ideas.explain_no_ideas()
    assert SimulatedCafe(shop).simulate_days(2).get_ideas() == []
    assert "too early" in shop.ideas.explain_no_ideas()


def test_dismissed_idea_is_excluded_until_restored(shop, cafe):
    shop.ideas.dismiss_offer(find_idea(shop.get_ideas(), *PAIR).offer)
    assert not find_idea(cafe.simulate_days(7).get_ideas(), *PAIR)
    with Shop.open(shop.path) as reopened:
        assert not find_idea(reopened.get_ideas(), *PAIR)
    shop.ideas.restore_dismissed()
    assert find_idea(shop.get_ideas(), *PAIR)


def test_dismissed_idea_stays_excluded_after_a_merge(shop, cafe):
    shop.ideas.dismiss_offer(find_idea(shop.get_ideas(), *PAIR).offer)
    shop.products.merge_products(["Scone", "Brownie"], "Cake")
    assert not find_idea(shop.get_ideas(), "Soup", "Cake")
    assert shop.ideas.add_custom_idea("Soup", "Cake") == shop.get_ideas()[0]


def test_custom_discount_persists_and_changes_the_break_even(shop, cafe):
    shop.ideas.set_discount(find_idea(shop.get_ideas(), *PAIR), Decimal(1))
    idea = find_idea(cafe.simulate_days(7).get_ideas(), *PAIR)
    assert (idea.deal.price, idea.deal.break_even_sales) == (Decimal("7.10"), count_baskets_containing(shop, *PAIR))


@pytest.mark.parametrize("discount", ["0", "-1", "8.10", "NaN", "Infinity", "0.001"])
def test_invalid_discount_is_rejected(shop, cafe, discount):
    with pytest.raises(PosbasketError, match="discount must be"):
        shop.ideas.set_discount(find_idea(shop.get_ideas(), *PAIR), Decimal(discount))


def test_custom_idea_is_listed_first_and_reports_that_it_cannot_break_even(shop, cafe):
    shop.ideas.add_custom_idea("coffee", "loaf", Decimal(3))
    idea = shop.get_ideas()[0]
    assert (idea.is_own, idea.products, idea.deal.break_even_sales) == (True, ("Coffee", "Loaf"), None)
    assert "cannot pay" in idea.deal_summary
    shop.ideas.dismiss_offer(idea.offer)
    assert not find_idea(shop.get_ideas(), "Coffee", "Loaf")


def test_custom_idea_replaces_the_generated_idea_for_its_products(shop, cafe):
    shop.ideas.add_custom_idea("Scone", "Soup")
    assert [(idea.kind, idea.evidence_grade) for idea in shop.get_ideas() if set(idea.products) == set(PAIR)] == [
        ("prompt", "confirmed")
    ]


@pytest.mark.parametrize("products", [("Tea", "tea"), ("Tea", "Caviar")])
def test_custom_idea_requires_two_known_products(shop, cafe, products):
    with pytest.raises(PosbasketError, match="two different products"):
        shop.ideas.add_custom_idea(*products)


@pytest.mark.parametrize("flag", ["expiring", "overstocked"])
def test_flagged_stock_gets_the_best_anchor_and_another_after_dismissal(shop, cafe, flag):
    shop.products.set_stock_flag(["Crisps"], flag)
    first_idea = shop.get_ideas()[0]
    assert (first_idea.kind, first_idea.products) == ("shift-stock", ("Wrap", "Crisps"))
    assert flag in first_idea.evidence
    shop.ideas.dismiss_offer(first_idea.offer)
    assert shop.get_ideas()[0].offer.add_on == "Crisps"


def test_flagged_stock_without_pairings_gets_an_anchor(shop, cafe):
    def sell_chutney_once(basket, _day, _rng):
        basket[:] = basket if calls else [("Chutney", Decimal(4), "")]
        calls.append(True)

    calls = []
    cafe.basket_rules.append(sell_chutney_once)
    cafe.simulate_days(30).products.set_stock_flag(["Chutney"], "expiring")
    assert shop.get_ideas()[0].offer.add_on == "Chutney"
    assert shop.get_ideas()[0].offer.anchor[0] in MENU


def test_ideas_are_new_until_marked_reported(shop, cafe):
    assert not any(idea.is_new for idea in shop.get_ideas())
    shop.ideas.mark_reported(shop.get_ideas())
    cafe.basket_rules.append(make_add_on_rule("Loaf", "Brownie", 0.5))
    ideas = cafe.simulate_days(42).get_ideas()
    assert find_idea(ideas, "Loaf", "Brownie").is_new
    assert not find_idea(ideas, *PAIR).is_new


def test_cached_ideas_load_without_reading_the_sales(shop, cafe, monkeypatch):
    ideas = shop.get_ideas()
    with Shop.open(shop.path) as reopened:
        monkeypatch.delattr(ShopFile, "get_sales")
        assert reopened.get_ideas() == ideas


def test_cached_ideas_are_invalidated_by_edits_and_settings(shop, cafe):
    shop.get_ideas()
    shop.products.set_cost(["Scone"], "0.40")
    assert find_idea(shop.get_ideas(), *PAIR).deal.margin == Decimal("2.20")
    shop.update_settings(currency="EUR", locale="de_DE")
    assert find_idea(shop.get_ideas(), *PAIR).headline.endswith("€")
    shop.products.hide_products(["Scone"])
    assert not filter_ideas_by_product(shop.get_ideas(), "Scone")


def test_ideas_for_a_period_use_only_its_baskets(shop, cafe):
    deal = find_idea(shop.get_ideas(Period(first=FIRST_DAY + timedelta(20))), *PAIR).deal
    assert deal.day_count == 50
    assert deal.with_add_on_count < find_idea(shop.get_ideas(), *PAIR).deal.with_add_on_count
    assert shop.get_ideas(Period(first=FIRST_DAY + timedelta(500))) == []


def test_braces_and_markup_in_names_are_preserved(shop):
    menu = MENU | {"{price} <b>": ("Lunch", "6.00", ""), "M&M {0}": ("Cakes", "2.00", "")}
    ideas = SimulatedCafe(shop, [make_add_on_rule("{price} <b>", "M&M {0}", 0.3)], menu).simulate_days(70).get_ideas()
    assert all("{price} <b>" in text and "M&M {0}" in text for text in (ideas[0].headline, ideas[0].evidence))


def test_computing_ideas_can_be_cancelled(shop, cafe):
    shop.get_pairings()
    progress = Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        shop.get_ideas(progress=progress)
    assert find_idea(shop.get_ideas(), *PAIR)


def test_pairings_are_cached_until_the_revision_changes(shop, cafe):
    pairings = shop.get_pairings()
    shop.get_pairings(level="category")
    assert shop.get_pairings() is pairings
    shop.products.hide_products("Scone")
    assert all("Scone" not in pairing.products for pairing in shop.get_pairings().together)
