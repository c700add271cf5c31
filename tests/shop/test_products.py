from decimal import Decimal

import pytest

from posbasket import PosbasketError, Shop
from posbasket.core.receipts import ListedProduct
from tests.store.factories import get_basket_products, get_visible_state, import_sales, make_sale


def import_receipts(shop, *receipts, day=2):
    """Import `receipts` on `day` of March 2026. Each is a string of lines joined by " + "."""
    sales = (
        make_sale(f"{day}-{number}", f"2026-03-{day:02} {9 + number // 60}:{number % 60:02}", *lines.split(" + "))
        for number, lines in enumerate(receipts, 60)
    )
    return import_sales(shop, *sales)


def get_rows_by_name(shop):
    return {row.name: row for row in shop.products.list_products()}


@pytest.fixture
def pub(shop):
    import_receipts(
        shop,
        "Beer /Pale Ale in:Drinks @5 + Crisps in:Snacks @1.50 cost:0.50",
        "Beer /Stout in:Drinks @6 + Beer /Pale Ale in:Drinks @5",
        "Crisp #5012345678900 @1.50 + Carrier bag @0.10",
    )
    return shop


NON_MERCHANDISE_LINES = [
    *("Carrier bag @0.10", "Papiertüte @0.20", "レジ袋 @0.05", "White shopping bag with logo @0", "Tip @2"),
    *("POSTAGE @18", "Frais de livraison @4", "Staff discount @0", "Gift Card - $25 @25", "Service charge 10% @4"),
    *("Coperto @2", "Custom Amount @7", "NONE @0", "Extra slicing @0.20", "Extra mayo @0", "-1 Happy hour @-1"),
    "Summer special in:Discounts @0",
]
MERCHANDISE_LINES = [
    *("Tote bag @12", "Shopping bag @9", "Tea bag @0.20", "Gift card holder @3", "Asparagus tips @3", "Toffee @1"),
    *("Extra virgin oil @8", "Tap water @0", "Discount coffee @2.50", "Root beer float @5", "Cushion cover @9"),
]


@pytest.mark.parametrize("line", NON_MERCHANDISE_LINES + MERCHANDISE_LINES)
def test_non_merchandise_is_hidden_with_a_reason_and_counts_in_net_sales(shop, line):
    summary = import_receipts(shop, *["Coffee @3 + Cake @4"] * 3, f"Coffee @3 + {line}")
    hidden = [row.name for row in shop.products.list_products() if row.hidden and row.why_hidden]
    assert (len(hidden), len(get_basket_products(shop)[-1])) == ((1, 1) if line in NON_MERCHANDISE_LINES else (0, 2))
    assert (list(summary.newly_hidden), shop.get_status().net_sales) == (hidden, 24 + Decimal(line.partition("@")[2]))


@pytest.mark.parametrize(
    ("others", "hidden"), [("Gin @9", True), ("Ice ball @0.40", False), ("Gin @9 + Gum @1", False)]
)
def test_tiny_price_never_sold_alone_is_a_fee_if_nothing_else_is_cheap(shop, others, hidden):
    import_receipts(shop, *["Whisky @10 + Nuts @6 + Ice ball @0.40"] * 12, others)
    assert get_rows_by_name(shop)["Ice ball"].hidden == hidden


def test_visibility_edits_persist_across_imports(pub):
    pub.products.show_products("carrier BAG")
    pub.products.hide_products(["Beer"])
    assert import_receipts(pub, "Beer @5 + Carrier bag @0.10", day=3).newly_hidden == {}
    assert get_basket_products(pub) == [["Crisps"], ["Carrier bag", "Crisp"], ["Carrier bag"]]


def test_names_ignore_case_and_spaces_and_use_the_most_frequent_spelling(shop):
    import_receipts(shop, "FLAT WHITE", "Flat White + flatwhite", "Flat White", "Flat  white")
    assert get_basket_products(shop) == [["Flat White"]] * 4


def test_staff_note_does_not_rename_a_coded_product(shop):
    import_receipts(shop, *["Red mug #21 @3"] * 4, "found in back #21 @0", " #21 @3", "check #21 @3")
    assert get_basket_products(shop) == [["Red mug"]] * 7


def test_renamed_product_retains_history_and_cost_but_a_reused_code_does_not(shop):
    for day in (2, 3):
        import_receipts(shop, "Lemon cake #1 @3", "Soup #2 @5", day=day)
    shop.products.set_cost("Lemon cake", 1)
    for day in (4, 5):
        import_receipts(shop, "Lemon drizzle cake #1 @3", "Salad #2 @6", day=day)
    actual = {name: (row.baskets, row.cost) for name, row in get_rows_by_name(shop).items()}
    assert actual == {"Lemon drizzle cake": (4, 1), "Soup": (2, None), "Salad": (2, None)}


def test_catch_all_code_does_not_merge_products(shop):
    import_receipts(shop, *[f"{name} #0 @3" for name in ("Tea", "Bun", "Pie", "Jam")] * 3)
    assert len(get_rows_by_name(shop)) == 4


def test_price_is_the_recent_median_excluding_modifiers_and_discounts(shop):
    import_receipts(shop, "Latte @3 tax:0.60", day=1)
    unmodified_lines = ["2 Latte @7 tax:1.40"] * 2
    sales = [*unmodified_lines, "Latte @1 tax:0.20", *["Latte with:Oat @4 tax:0.80"] * 4]
    import_sales(
        shop,
        *(make_sale(number, f"2026-05-01 10:0{number}", line) for number, line in enumerate(sales)),
        tax_in_price=True,
    )
    (latte,) = shop.get_sales().products
    assert (latte.price, latte.net_price) == (Decimal("4.20"), Decimal("3.50"))
    (oat,) = shop.file.count_modifiers()
    assert (oat.modifier, oat.line_count, oat.product_line_count, oat.surcharge) == ("Oat", 4, 8, Decimal("0.60"))


def test_product_list_adds_names_categories_costs_and_codes_until_undone(shop):
    import_receipts(shop, " #7 @2 + Bun @1")
    listed = [ListedProduct("7", "Tea", "Drinks", cost=Decimal("0.30")), ListedProduct("012345678905", "bun", "Bakery")]
    summary = shop.imports.import_parsed_files(["list.csv"], [], listed)
    assert [(product.name, product.category, product.cost) for product in shop.get_sales().products] == [
        ("Bun", "Bakery", None),
        ("Tea", "Drinks", Decimal("0.30")),
    ]
    assert [shop.get_sales().find_item(code) for code in ("0012345678905", "12345678905", "7", "07")] == [0, 0, 1, None]
    shop.imports.undo_import(summary.id)
    assert get_basket_products(shop) == [["7", "Bun"]]


def test_merged_product_counts_once_and_retains_its_cost_and_aliases(pub):
    pub.products.set_cost("Crisp", "0.40")
    pub.products.merge_products(["Crisp", "Crisps"], "Potato crisps")
    import_receipts(pub, "Crisp @1.50 + Crisps @1.50", day=3)
    merged = get_rows_by_name(pub)["Potato crisps"]
    assert (merged.baskets, merged.cost, merged.merged) == (3, Decimal("0.40"), ("Crisp", "Crisps"))
    assert {pub.get_sales().find_item(name) for name in ("crisp", "Crisps", "5012345678900", "Potato crisps")} == {1}
    pub.products.unmerge_product("Potato crisps")
    assert get_basket_products(pub)[-1] == ["Crisp", "Crisps"]


def test_merging_in_both_directions_creates_no_cycle(pub):
    pub.products.merge_products("Crisp", "Crisps")
    pub.products.merge_products("Crisps", "Crisp")
    assert {name: row.baskets for name, row in get_rows_by_name(pub).items() if not row.hidden} == {
        "Beer": 2,
        "Crisp": 2,
    }


def test_product_can_be_split_by_variant_and_unsplit(pub):
    pub.products.set_cost("Beer", 2)
    pub.products.split_product("Beer")
    assert get_basket_products(pub)[1] == ["Beer / Pale Ale", "Beer / Stout"]
    assert (get_rows_by_name(pub)["Beer / Stout"].price, get_rows_by_name(pub)["Beer / Stout"].cost) == (6, 2)
    pub.products.unsplit_product("Beer / Stout")
    assert (get_basket_products(pub)[1], get_rows_by_name(pub)["Beer"].variants) == (["Beer"], ("Pale Ale", "Stout"))


def test_each_edit_is_one_undo_step(pub):
    products, states = pub.products, []
    for edit in (
        lambda: products.hide_products(["Crisp", "Crisps"]),
        lambda: products.show_products(["Carrier bag", "Crisps"]),
        lambda: products.set_category("Crisp", "SNACKS"),
        lambda: products.set_cost("Crisps", "0.75"),
        lambda: products.set_cost("Crisps", None),
        lambda: products.set_price("Beer", Decimal("5.50")),
        lambda: products.set_stock_flag("Crisps", "expiring"),
        lambda: products.merge_products("Crisp", "Crisps"),
        lambda: products.split_product("Beer"),
        lambda: products.unmerge_product("Crisps"),
        lambda: products.unsplit_product("Beer"),
    ):
        states.append(get_visible_state(pub))
        edit()
        assert get_visible_state(pub) != states[-1]
    assert (get_rows_by_name(pub)["Crisp"].category, get_rows_by_name(pub)["Crisps"].cost) == (
        "Snacks",
        Decimal("0.50"),
    )
    for state in reversed(states):
        assert products.get_last_edit_description() == products.undo_last_edit()
        assert get_visible_state(pub) == state
    assert products.get_last_edit_description() is None


@pytest.mark.parametrize(
    ("edit", "expected_message"),
    [
        (lambda products: products.hide_products(["Beer", "Wine"]), "no product called “Wine”"),
        (lambda products: products.hide_products([]), "at least one"),
        *(
            (lambda products, cost=cost: products.set_cost("Beer", cost), "not an amount")
            for cost in ("-1", "NaN", "x")
        ),
        (lambda products: products.set_stock_flag("Beer", "flat"), "flat"),
        (lambda products: products.merge_products("Beer", " "), "needs a name"),
        (lambda products: products.unmerge_product("Beer"), "Nothing has been merged"),
        (lambda products: products.split_product("Crisps"), "no variants"),
        (lambda products: products.unsplit_product("Beer"), "not been split"),
        (lambda products: products.undo_last_edit(), "no change"),
    ],
)
def test_invalid_edit_raises_and_changes_nothing(pub, edit, expected_message):
    with pytest.raises(PosbasketError, match=expected_message):
        edit(pub.products)
    assert pub.products.get_last_edit_description() is None


@pytest.mark.parametrize(
    ("lines", "into"),
    [
        (["Latte Lg @4", "Latte (small) @3", "Latte 12oz @3.50"], "Latte"),
        (["(6) Ribs @20", "(4) Ribs @15"], "Ribs"),
        (["Medium Roast Rg @3", "Medium Roast Lg @4"], "Medium Roast"),
        (["Cappuccino @3", "Capuccino @3"], "Cappuccino"),
        (["Saag lamb @17", "Sag lamb @16"], "Saag lamb"),
        (["Ham & cheese", "Cheese and ham"], "Cheese and ham"),
        (["Americano @3", "Americana @12"], None),
        (["Beef @5", "Beer @5"], None),
        (['Key ring "S"', 'Key ring "M"'], None),
        (["Vitamin B6", "Vitamin B12"], None),
        (["Earl Grey Lg in:Tea @3", "Earl Grey in:Loose tea @9"], None),
    ],
)
def test_merges_are_proposed_only_for_sizes_and_misspellings(shop, lines, into):
    import_receipts(shop, *lines)
    expected = [(into, len(lines))] if into else []
    assert [(proposal.into, len(proposal.names)) for proposal in shop.products.propose_merges()] == expected
    assert len(get_rows_by_name(shop)) == len(lines)


def test_merging_sizes_excludes_an_unrelated_product_with_the_base_name(shop):
    import_receipts(shop, "Earl Grey Lg in:Tea @3", "Earl Grey Rg in:Tea @2.50", "Earl Grey in:Loose tea @9")
    (proposal,) = shop.products.propose_merges()
    shop.products.merge_products(proposal.names, proposal.into)
    assert get_basket_products(shop) == [["Earl Grey (any size)"], ["Earl Grey (any size)"], ["Earl Grey"]]


def test_incremental_catalogue_equals_a_rebuilt_one_after_each_edit_and_undo(pub):
    products = pub.products
    steps = [
        lambda: products.set_cost("Beer", "2"),
        lambda: products.split_product("Beer"),
        lambda: products.hide_products("Beer / Stout"),
        lambda: products.set_price("Crisp", "9"),
        lambda: products.merge_products(["Crisp"], "Crisps"),
        lambda: products.set_category("Crisps", "Bar"),
        lambda: products.show_products("Carrier bag"),
    ]
    for step in [*steps, *[products.undo_last_edit] * len(steps)]:
        step()
        with Shop.open(pub.path) as reopened:
            assert get_visible_state(pub) == get_visible_state(reopened)
