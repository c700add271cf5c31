"""Each kind of idea is generated from the purchase pattern that it suits."""

from decimal import Decimal

import pytest

from tests.promotions.factories import HOURS, MENU, SimulatedCafe, count_baskets_containing, find_idea, make_add_on_rule

QUIET_AFTERNOON_TRAFFIC = {hour: 2 if hour in (14, 15) else 7 for hour in HOURS}
BASE_RULES = [
    make_add_on_rule("Tea", "Scone", 0.2),
    make_add_on_rule("Soup", "Loaf", 0.7),
    make_add_on_rule("Wrap", "Crisps", 0.35),
]
EXTENDED_RULES = [
    *BASE_RULES,
    make_add_on_rule("Coffee", "Brownie", 0.2),
    make_add_on_rule("Juice", "Crisps", 0.2),
    make_add_on_rule("Wrap", "Juice", 0.2),
]


def make_syrup_rule(probability_by_product):
    def apply_rule(basket, _day, rng):
        for product, probability in probability_by_product.items():
            if product in basket and rng.random() < probability:
                basket[basket.index(product)] = (product, Decimal(MENU[product][1]) + Decimal("0.50"), "Syrup")

    return apply_rule


def filter_by_kind(ideas, kind):
    return [idea for idea in ideas if idea.kind == kind]


def test_deal_uses_the_actual_counts_prices_and_costs(shop):
    idea = filter_by_kind(SimulatedCafe(shop, EXTENDED_RULES).simulate_days(90).get_ideas(), "combo")[0]
    deal, (anchor, add_on) = idea.deal, idea.products
    assert (deal.with_add_on_count, deal.without_add_on_count) == (
        count_baskets_containing(shop, anchor, add_on),
        count_baskets_containing(shop, anchor) - deal.with_add_on_count,
    )
    assert deal.full_price == Decimal(MENU[anchor][1]) + Decimal(MENU[add_on][1])
    assert (deal.margin, deal.margin_assumed) == (Decimal(MENU[add_on][1]) - Decimal(MENU[add_on][2]), False)
    assert deal.discount_cost == deal.with_add_on_count * deal.discount


def test_pair_with_a_majority_attach_rate_is_not_discounted(shop):
    idea = find_idea(SimulatedCafe(shop, BASE_RULES).simulate_days(90).get_ideas(), "Soup", "Loaf")
    assert (idea.kind, idea.deal) == ("no-discount", None)
    assert f"{count_baskets_containing(shop, 'Soup', 'Loaf') * 0.95:,.2f}" in idea.evidence  # 10% of 9.50


def test_no_discount_idea_is_listed_after_another_pairing(shop):
    ideas = (
        SimulatedCafe(shop, [make_add_on_rule("Soup", "Loaf", 0.75), make_add_on_rule("Tea", "Scone", 0.2)])
        .simulate_days(90)
        .get_ideas()
    )
    assert [set(idea.products) for idea in ideas[:2]] == [{"Tea", "Scone"}, {"Soup", "Loaf"}]


def test_no_discount_idea_has_an_action(shop):
    idea = SimulatedCafe(shop, [make_add_on_rule("Soup", "Loaf", 0.75)]).simulate_days(90).get_ideas()[0]
    assert (idea.kind, idea.headline) == ("no-discount", "With Soup, suggest Loaf at full price")
    assert "Don't discount" in idea.action


def test_large_whole_prices_are_formatted_without_decimals(shop):
    menu = {name: (category, int(Decimal(price) * 100), "") for name, (category, price, _cost) in MENU.items()}
    idea = filter_by_kind(SimulatedCafe(shop, EXTENDED_RULES, menu).simulate_days(90).get_ideas(), "combo")[0]
    assert ".00" not in idea.headline + idea.action + idea.deal_summary


def test_unpriced_shop_gets_ideas_without_deals(shop):
    ideas = (
        SimulatedCafe(
            shop, EXTENDED_RULES, omitted_columns=("Unit price", "Unit cost"), baskets_per_hour=QUIET_AFTERNOON_TRAFFIC
        )
        .simulate_days(90)
        .get_ideas()
    )
    assert {"prompt", "no-discount", "quiet-hour"} <= {idea.kind for idea in ideas}
    assert not any(idea.deal or idea.deal_summary for idea in ideas)


def test_quiet_hour_offer_uses_only_the_baskets_of_the_quiet_window(shop):
    (idea,) = filter_by_kind(
        SimulatedCafe(shop, EXTENDED_RULES, baskets_per_hour=QUIET_AFTERNOON_TRAFFIC).simulate_days(180).get_ideas(),
        "quiet-hour",
    )
    window_baskets = [
        row for row in shop.list_baskets() if row.time.hour in (14, 15) and set(idea.products) <= set(row.products)
    ]
    assert idea.offer.hours == (14, 15)
    assert f"In those hours, {len(window_baskets)} of" in idea.evidence
    assert not idea.deal or idea.deal.with_add_on_count == len(window_baskets)


@pytest.mark.parametrize("traffic", [dict.fromkeys(HOURS, 8), dict.fromkeys((9, 10, 11, 12, 16, 17, 18, 19), 8)])
def test_uniform_traffic_or_an_afternoon_closure_gives_no_quiet_hour(shop, traffic):
    assert not filter_by_kind(
        SimulatedCafe(shop, EXTENDED_RULES, baskets_per_hour=traffic).simulate_days(90).get_ideas(), "quiet-hour"
    )


def test_modifier_is_offered_with_the_product_that_has_the_lower_attach_rate(shop):
    SimulatedCafe(shop, [make_syrup_rule({"Coffee": 0.3, "Tea": 0.05})]).simulate_days(90)
    (idea,) = filter_by_kind(shop.get_ideas(), "modifier")
    assert idea.products == ("Tea", "Syrup")  # not Juice, which has never been sold with the modifier
    assert [idea.products for idea in filter_by_kind(shop.get_ideas(level="category"), "modifier")] == [
        ("Drinks", "Syrup")
    ]


def test_modifier_with_equal_attach_rates_gets_no_idea(shop):
    assert not filter_by_kind(
        SimulatedCafe(shop, [make_syrup_rule({"Coffee": 0.2, "Tea": 0.2})]).simulate_days(90).get_ideas(), "modifier"
    )


def test_slow_seller_is_offered_with_its_associated_anchor(shop):
    def sell_jam_alone(basket, _day, rng):
        if rng.random() < 0.004:
            basket[:] = ["Jam"]

    rules = [*BASE_RULES, make_add_on_rule("Loaf", "Jam", 0.05), sell_jam_alone]
    SimulatedCafe(shop, rules, extra_menu={"Jam": ("Jars", "3.50", "1.20")}).simulate_days(120)
    assert find_idea(shop.get_ideas(), "Loaf", "Jam").products == ("Loaf", "Jam")
    assert "slow seller" in find_idea(shop.get_ideas(), "Loaf", "Jam").evidence


def test_paired_shelf_goods_get_a_placement_idea(shop):
    menu = {f"Item {letter}": ("", "", "") for letter in "ABCDEFGHIJKL"}
    rules = [make_add_on_rule(f"Item {first}", f"Item {second}", 0.3) for first, second in ("AB", "CD", "EF", "GH")]
    ideas = (
        SimulatedCafe(shop, rules, menu, omitted_columns=("Unit price", "Unit cost", "Category"))
        .simulate_days(90)
        .get_ideas()
    )
    assert {"prompt", "placement"} <= {idea.kind for idea in ideas[:4]}
    assert all(idea.evidence_grade == "confirmed" for idea in ideas[:4])


def test_category_deal_has_a_round_discount(shop):
    SimulatedCafe(
        shop, [make_add_on_rule("Soup", "Crisps", 0.22), make_add_on_rule("Wrap", "Crisps", 0.22)]
    ).simulate_days(90)
    idea = find_idea(shop.get_ideas(level="category"), "Lunch", "Snacks")
    assert idea.deal.discount == Decimal("0.30")
    assert idea.headline == "Take 0.30 off Snacks bought with Lunch"


def test_majority_category_is_the_anchor_for_other_categories(shop):
    def add_missing_drink(basket, _day, rng):
        if not {"Coffee", "Tea", "Juice"} & set(basket) and rng.random() < 0.7:
            basket.append("Coffee")

    ideas = SimulatedCafe(shop, [add_missing_drink]).simulate_days(90).get_ideas(level="category")
    assert any(idea.products[0] == "Drinks" and "Most customers buy Drinks" in idea.evidence for idea in ideas)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("rules", [[], BASE_RULES], ids=["no associations", "associations"])
def test_priced_year_gives_five_ideas_of_four_kinds_with_a_deal(shop, rules, seed):
    menu = MENU | {f"Bake {letter}": ("Bakes", "2.80", "0.80") for letter in "ABCDEF"}

    def add_random_drink(basket, _day, rng):
        drink = rng.choice(["Coffee", "Coffee", "Tea", "Juice"])
        basket += [drink] if drink not in basket and rng.random() < 0.5 else []

    traffic = {hour: 2 + hour % 5 for hour in HOURS}
    ideas = (
        SimulatedCafe(shop, [add_random_drink, *rules], menu, baskets_per_hour=traffic, seed=seed)
        .simulate_days(365)
        .get_ideas()
    )
    assert 5 <= len(ideas) <= 10
    assert len({idea.kind for idea in ideas}) >= 4
    assert filter_by_kind(ideas, "combo")
    assert len({frozenset(idea.products) for idea in ideas}) == len(ideas)
    assert all(idea.headline and idea.action and idea.evidence for idea in ideas)
    assert all(idea.deal.can_break_even and "breaks even" in idea.deal_summary for idea in ideas if idea.deal)
