"""Significant pairings that must be filtered out, and the order of the ideas that remain."""

from datetime import timedelta
from decimal import Decimal

import pytest

from posbasket.core.sales import Product
from posbasket.promotions import product_roles
from tests.promotions.factories import (
    FIRST_DAY,
    MENU,
    SimulatedCafe,
    filter_ideas_by_product,
    find_idea,
    make_add_on_rule,
)

VALID_PAIR_RULE = make_add_on_rule("Soup", "Scone", 0.25)
PRICE_COLUMNS = ("Unit price", "Unit cost")


def make_early_days_predicate(day_count):
    return lambda day: day < FIRST_DAY + timedelta(day_count)


def is_pairing(shop, *products):
    return any(set(pairing.products) == set(products) for pairing in shop.get_pairings().together)


@pytest.mark.parametrize("omitted_columns", [(), PRICE_COLUMNS], ids=["priced", "unpriced"])
@pytest.mark.parametrize(
    ("name", "price", "parents"),
    [
        ("Cut in slices", "0.90", {"Loaf": 0.4}),
        ("Jalapeños", "0.90", {"Wrap": 0.3, "Soup": 0.2, "Loaf": 0.2}),
        ("Lunch deal", "2.00", {"Wrap": 0.3, "Crisps": 0.3}),
    ],
)
def test_till_artefacts_are_excluded(shop, name, price, parents, omitted_columns):
    rules = [
        make_add_on_rule("Tea", "Scone", 0.25),
        *(make_add_on_rule(parent, name, probability) for parent, probability in parents.items()),
    ]
    ideas = (
        SimulatedCafe(shop, rules, extra_menu={name: ("", price, "")}, omitted_columns=omitted_columns)
        .simulate_days(90)
        .get_ideas()
    )
    assert is_pairing(shop, next(iter(parents)), name)
    assert not filter_ideas_by_product(ideas, name)
    assert find_idea(ideas, "Tea", "Scone")


@pytest.mark.parametrize("omitted_columns", [(), PRICE_COLUMNS], ids=["priced", "unpriced"])
def test_set_menu_is_detected_without_a_keyword_and_its_parts_are_excluded(shop, omitted_columns):
    def order_set_menu(basket, _day, rng):
        if rng.random() < 0.12:
            basket[:] = ["Midi", rng.choice(["Soup", "Wrap"]), rng.choice(["Juice", "Coffee"])]

    rules = [make_add_on_rule("Tea", "Scone", 0.25), order_set_menu]
    ideas = (
        SimulatedCafe(shop, rules, extra_menu={"Midi": ("", "7.90", "")}, omitted_columns=omitted_columns)
        .simulate_days(180)
        .get_ideas()
    )
    assert not filter_ideas_by_product(ideas, "Midi")
    assert not any(find_idea(ideas, dish, drink) for dish in ("Soup", "Wrap") for drink in ("Juice", "Coffee"))
    assert find_idea(ideas, "Tea", "Scone")


def test_bulk_only_product_in_a_self_service_shop_is_not_a_set_menu(shop):
    menu = {f"Item {number}": ("", "2.00", "") for number in range(500)}

    def add_bulk_purchase(basket, _day, rng):
        if rng.random() < 0.15:
            basket += [
                *rng.sample(list(menu), 3),
                *rng.choice([["Crate"], ["Lid"], ["Crate", "Lid"]]),
            ]

    bulk_menu = {"Crate": ("", "9.00", ""), "Lid": ("", "7.00", "")}
    assert find_idea(
        SimulatedCafe(shop, [add_bulk_purchase], menu, bulk_menu).simulate_days(90).get_ideas(), "Crate", "Lid"
    )


def test_speculative_ideas_come_last_and_claim_no_association(shop):
    ideas = SimulatedCafe(shop, [make_add_on_rule("Tea", "Crisps", 0.15)]).simulate_days(300).get_ideas()
    speculative_flags = ["this is a guess" in idea.evidence for idea in ideas]
    assert set(ideas[0].products) == {"Tea", "Crisps"}
    assert any(speculative_flags)
    assert speculative_flags == sorted(speculative_flags)
    assert not any(
        "other customers" in idea.evidence
        for idea, is_speculative in zip(ideas, speculative_flags, strict=True)
        if is_speculative
    )


def test_missing_kind_uses_a_pairing_before_a_speculative_candidate(shop):
    pairs = [("Tea", "Scone"), ("Coffee", "Brownie"), ("Wrap", "Crisps"), ("Juice", "Loaf")]
    ideas = SimulatedCafe(shop, [make_add_on_rule(*pair, 0.42) for pair in pairs]).simulate_days(300).get_ideas()
    assert len({find_idea(ideas, *pair).kind for pair in pairs}) >= 2
    assert all(idea.evidence_grade != "counted" for idea in ideas if idea.kind == "placement")


def test_side_bought_with_every_product_is_not_a_topping(shop):
    rules = [make_add_on_rule("Wrap", "Slaw", 0.3), *(make_add_on_rule(product, "Slaw", 0.03) for product in MENU)]
    assert find_idea(
        SimulatedCafe(shop, rules, extra_menu={"Slaw": ("", "1.50", "")}).simulate_days(90).get_ideas(), "Wrap", "Slaw"
    )


@pytest.mark.parametrize("pair", [("Coffee", "Tea"), ("Soup", "Wrap")])
def test_two_drinks_or_two_mains_are_excluded_as_a_multi_person_order(shop, pair):
    ideas = SimulatedCafe(shop, [VALID_PAIR_RULE, make_add_on_rule(*pair, 0.3)]).simulate_days(90).get_ideas()
    assert is_pairing(shop, *pair)
    assert not find_idea(ideas, *pair)


def test_similar_products_are_allowed_in_a_shop_that_only_resells_drinks(shop):
    menu = {name: (category, price, f"{float(price) * 0.7:.2f}") for name, (category, price, _cost) in MENU.items()}
    assert find_idea(
        SimulatedCafe(shop, [make_add_on_rule("Scone", "Brownie", 0.3)], menu).simulate_days(90).get_ideas(),
        "Scone",
        "Brownie",
    )


def test_long_gap_is_excluded_from_the_break_even_day_count(shop):
    cafe = SimulatedCafe(shop, [VALID_PAIR_RULE])
    cafe.simulate_days(60)
    cafe.next_day += timedelta(200)
    assert cafe.simulate_days(60).ideas.draft_idea("Soup", "Scone", Decimal("0.50")).deal.day_count == 120


def test_main_dish_is_the_anchor_regardless_of_frequency(shop):
    ideas = SimulatedCafe(shop, [make_add_on_rule("Crisps", "Wrap", 0.3)]).simulate_days(90).get_ideas()
    assert find_idea(ideas, "Wrap", "Crisps").products == ("Wrap", "Crisps")


def test_drink_is_the_add_on_in_an_unpriced_shop(shop):
    rules = [make_add_on_rule("Juice", "Wrap", 0.4), make_add_on_rule("Loaf", "Wrap", 0.1)]
    assert find_idea(
        SimulatedCafe(shop, rules, omitted_columns=PRICE_COLUMNS).simulate_days(90).get_ideas(), "Wrap", "Juice"
    ).products == ("Wrap", "Juice")


def test_discontinued_product_gets_no_idea(shop):
    cafe = SimulatedCafe(shop, [VALID_PAIR_RULE])
    assert filter_ideas_by_product(cafe.simulate_days(120).get_ideas(), "Scone")
    cafe.basket_rules, cafe.menu = [], {name: details for name, details in MENU.items() if name != "Scone"}
    assert not filter_ideas_by_product(cafe.simulate_days(14).get_ideas(), "Scone")


def test_lapsed_pairing_gets_no_idea(shop):
    ideas = (
        SimulatedCafe(shop, [VALID_PAIR_RULE, make_add_on_rule("Loaf", "Brownie", 0.5, make_early_days_predicate(60))])
        .simulate_days(180)
        .get_ideas()
    )
    assert is_pairing(shop, "Loaf", "Brownie")
    assert not find_idea(ideas, "Loaf", "Brownie")


def test_new_product_is_counted_only_since_its_first_sale(shop):
    cafe = SimulatedCafe(shop)
    cafe.simulate_days(120)
    cafe.basket_rules, cafe.menu = [make_add_on_rule("Soup", "Bun", 0.3)], MENU | {"Bun": ("Cakes", "2.00", "0.50")}
    shop.update_settings(locale="en_GB")
    idea = find_idea(cafe.simulate_days(60).get_ideas(), "Soup", "Bun")
    assert "Counted since 6 May 2025" in idea.evidence
    assert not idea.deal or idea.deal.day_count == 60


def test_ideas_are_ordered_by_score(shop):
    ideas = (
        SimulatedCafe(shop, [make_add_on_rule("Soup", "Scone", 0.2), make_add_on_rule("Wrap", "Brownie", 0.4)])
        .simulate_days(120)
        .get_ideas()
    )
    assert [set(idea.products) for idea in ideas[:2]] == [{"Wrap", "Brownie"}, {"Soup", "Scone"}]


@pytest.mark.parametrize(
    ("name", "category", "role"),
    [
        ("Flat White", "", "drink"),
        ("Café crème", "", "drink"),
        ("Apfelschorle", "", "drink"),
        ("House special", "Hot Drinks", "drink"),
        ("アイスコーヒー", "", "drink"),
        ("Coffee cake", "", ""),
        ("Steak", "", ""),
        ("Kenya 250g", "Coffee", ""),
        ("Extra shot of syrup", "", "topping"),
        ("+Bacon", "", "topping"),
        ("Cheese", "Add-ons", "topping"),
        ("Extra virgin olive oil", "", ""),
        ("Meal Deal", "", "deal"),
        ("Ideal loaf", "", ""),
    ],
)
def test_product_role_is_inferred_from_name_and_category(name, category, role):
    predicates = {"drink": product_roles.is_drink, "topping": product_roles.is_topping, "deal": product_roles.is_deal}
    assert (
        "".join(name_of_role for name_of_role, predicate in predicates.items() if predicate(Product(name, category)))
        == role
    )
