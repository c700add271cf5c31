import pytest

from tests.promotions.factories import filter_ideas_by_product, find_idea


def test_bread_basket_gets_toast_with_coffee_and_not_its_most_frequent_pair(shop, data):
    shop.import_files([data / "bread-basket/sales.csv"])
    ideas = shop.get_ideas()
    assert "224" in find_idea(ideas, "Toast", "Coffee").evidence
    assert not find_idea(ideas, "Bread", "Coffee")
    assert not filter_ideas_by_product(ideas, "NONE")
    assert not find_idea(ideas, "Jam", "Fudge")  # Christmas presents, and the sales end in April


@pytest.mark.parametrize(
    "pattern", ["tills/loyverse/receipts-by-item*.csv", "tills/moka/*.csv", "online-retail/sales.csv.gz"]
)
def test_real_priced_year_gives_five_ideas_of_four_kinds_with_a_deal(shop, data, pattern):
    shop.import_files(list(data.glob(pattern)))
    ideas = shop.get_ideas()
    kinds = {idea.kind for idea in ideas}
    assert len(ideas) >= 5
    assert len(kinds) >= 4
    assert "combo" in kinds
    assert all(idea.deal.can_break_even for idea in ideas if idea.deal)
