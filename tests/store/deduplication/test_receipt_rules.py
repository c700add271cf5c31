from datetime import date, datetime
from decimal import Decimal

import pytest

from posbasket.core.questions import Questionnaire
from tests.store.factories import get_basket_products, get_receipt_counts, import_sales, make_sale

MON, TUE, WED = "2026-03-02", "2026-03-03", "2026-03-04"
OPENING = make_sale(1, f"{MON} 08:00", "Coffee @3")
CLOSING = make_sale(99, f"{MON} 17:00", "Juice @4")
NEXT_DAY = make_sale(100, f"{TUE} 09:00", "Soup @5")


def midday(*lines):
    return make_sale(50, f"{MON} 12:00:30", *lines)


def test_a_repeated_export_adds_nothing(shop):
    assert get_receipt_counts(import_sales(shop, OPENING, CLOSING)) == (2, 0, 0)
    revision = shop.file.get_revision()
    assert get_receipt_counts(import_sales(shop, OPENING, CLOSING)) == (0, 0, 2)
    assert (shop.get_status().receipts, shop.get_status().net_sales, shop.file.get_revision()) == (2, 7, revision)


def test_overlapping_exports_count_each_receipt_once(shop):
    import_sales(shop, OPENING, CLOSING)
    assert get_receipt_counts(import_sales(shop, CLOSING, NEXT_DAY)) == (1, 0, 1)
    assert get_basket_products(shop) == [["Coffee"], ["Juice"], ["Soup"]]


@pytest.mark.parametrize(
    ("lines", "products", "net"),
    [
        (["Tea @2", "Scone @3", "Jam @1"], ["Jam", "Scone", "Tea"], 6),
        (["Tea @2"], ["Tea"], 2),
        (["Tea @2", "void Scone @3"], ["Tea"], 2),
        (["Tea @2", "Cake @3"], ["Cake", "Tea"], 5),
        (["Tea @1", "Scone @3"], ["Scone", "Tea"], 4),
    ],
)
def test_a_changed_receipt_is_updated_and_the_old_export_does_not_revert_it(shop, lines, products, net):
    old = OPENING, midday("Tea @2", "Scone @3"), CLOSING
    import_sales(shop, *old)
    assert get_receipt_counts(import_sales(shop, OPENING, midday(*lines), CLOSING)) == (0, 1, 2)
    assert get_receipt_counts(import_sales(shop, *old)) == (0, 0, 3)
    assert (get_basket_products(shop)[1], shop.get_status().net_sales) == (products, 7 + net)


def test_an_older_export_that_is_imported_last_does_not_win(shop):
    import_sales(shop, OPENING, midday("Cake @4"), CLOSING, NEXT_DAY)
    assert get_receipt_counts(import_sales(shop, OPENING, midday("Tea @2"), CLOSING)) == (0, 0, 3)
    assert get_basket_products(shop)[1] == ["Cake"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_cancellation_holds_in_either_order(shop, order):
    for line in ["Tea @2", "void Tea @2"][::order]:
        import_sales(shop, OPENING, midday(line), CLOSING)
    assert (shop.get_status().receipts, shop.get_status().baskets, shop.get_status().net_sales) == (3, 2, 7)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "cut",
    [(OPENING, midday("Tea @2")), (midday("Scone @3"), CLOSING), (make_sale(50, f"{MON} 12:40", "Scone @3"), NEXT_DAY)],
)
def test_an_export_that_cuts_a_receipt_short_takes_nothing_from_it(shop, cut, order):
    for sales in [(OPENING, midday("Tea @2", "Scone @3"), CLOSING), cut][::order]:
        import_sales(shop, *sales, questionnaire=Questionnaire(answers={"overlap": "same"}))
    assert get_basket_products(shop)[:3] == [["Coffee"], ["Scone", "Tea"], ["Juice"]]


@pytest.mark.parametrize("order", [1, -1])
def test_a_receipt_that_two_exports_share_between_them_is_joined(shop, order):
    parts = [(OPENING, midday("Tea @2")), (midday("Scone @3"), CLOSING)]
    first, _second = (import_sales(shop, *sales) for sales in parts[::order])
    assert (get_basket_products(shop), shop.get_status().net_sales) == ([["Coffee"], ["Scone", "Tea"], ["Juice"]], 12)
    assert get_receipt_counts(import_sales(shop, *parts[::order][1])) == (0, 0, 2)
    shop.imports.undo_import(first.id)
    assert shop.get_status().net_sales == (7 if order == 1 else 5)


@pytest.mark.parametrize("others", [(OPENING,), (CLOSING,), ()])
def test_a_line_that_the_till_removed_goes_also_from_the_first_or_last_receipt(shop, others):
    import_sales(shop, midday("Tea @2", "Scone @3"), *(others or (OPENING, CLOSING)))
    assert import_sales(shop, midday("Tea @2"), *others).receipts_updated == 1
    assert ["Tea"] in get_basket_products(shop)


@pytest.mark.parametrize(
    "exports", [("all", "drinks"), ("drinks", "all"), ("drinks", "food"), ("food", "drinks", "food", "all", "drinks")]
)
def test_an_export_of_one_category_takes_nothing_from_the_receipts(shop, exports):
    ledger = [["Tea", "Pie"], ["Tea"], ["Bun"], ["Juice", "Bun"]] * 5
    wanted = {"drinks": ("Tea", "Juice"), "food": ("Pie", "Bun"), "all": ("Tea", "Juice", "Pie", "Bun")}
    for export in exports:
        lines = ([f"{name} @2" for name in names if name in wanted[export]] for names in ledger)
        import_sales(shop, *(make_sale(n, f"{MON} 10:{n:02}", *kept) for n, kept in enumerate(lines) if kept))
    assert (get_basket_products(shop), shop.get_status().net_sales) == ([sorted(names) for names in ledger], 60)


@pytest.mark.parametrize("order", [1, -1])
def test_a_layout_with_totals_only_neither_doubles_nor_takes_the_prices(shop, order):
    exports = [("lines", midday("2 Tea @4 cost:1")), ("totals", make_sale(50, f"{MON} 12:00", "2 Tea", " @4"))]
    summaries = [import_sales(shop, OPENING, receipt, CLOSING, layout=layout) for layout, receipt in exports[::order]]
    assert get_receipt_counts(summaries[1]) == (0, 0, 3)
    tea = shop.get_sales().products[-1]
    assert (tea.price, tea.cost, shop.get_status().net_sales) == (2, Decimal("0.5"), 11)
    assert shop.list_baskets()[1].time == datetime(2026, 3, 2, 12, 0, 30)


def test_numbers_that_restart_each_day_or_repeat_across_outlets_are_other_receipts(shop):
    import_sales(shop, OPENING.at("High St"))
    assert get_receipt_counts(
        import_sales(shop, make_sale(1, f"{TUE} 08:00", "Coffee @3").at("High St"), OPENING.at("Quay"))
    ) == (2, 0, 0)


@pytest.mark.parametrize(("when", "receipts"), [(f"{TUE} 02:00", 1), (f"{TUE} 02:01", 2)])
def test_one_number_more_than_four_hours_later_is_another_receipt(shop, when, receipts):
    import_sales(shop, make_sale(7, f"{MON} 22:00", "Beer @5"))
    import_sales(shop, make_sale(7, when, "Wine @6"))
    assert shop.get_status().receipts == receipts


def test_a_unique_id_is_the_same_receipt_on_any_day(shop):
    import_sales(shop, make_sale("A1", f"{MON} 22:00", "Beer @5"), unique=True)
    assert get_receipt_counts(
        import_sales(shop, make_sale("A1", "2026-03-20 10:00", "Beer @5", "Nuts @2"), unique=True)
    ) == (0, 1, 0)
    assert shop.get_status().net_sales == 7


def test_two_makes_of_till_never_share_a_receipt(shop):
    import_sales(shop, OPENING, till="Square")
    assert get_receipt_counts(import_sales(shop, OPENING, till="Zettle")) == (1, 0, 0)


def test_two_tills_that_both_count_from_one_do_not_overwrite_each_other(shop):
    left = [make_sale(n, f"{MON} 09:{n}0", name) for n, name in enumerate(["Tea", "Cake", "Soup", "Pie"], 1)]
    right = [make_sale(n, f"{MON} 09:{n}5", name) for n, name in enumerate(["Tea", "Pie", "Juice", "Bun"], 1)]
    assert [get_receipt_counts(import_sales(shop, *sales)) for sales in (left, right, left, right)] == [
        (4, 0, 0)
    ] * 2 + [(0, 0, 4)] * 2


def test_an_export_without_the_outlet_column_is_recognised(shop):
    import_sales(shop, OPENING.at("Quay"), CLOSING.at("Quay"))
    assert get_receipt_counts(import_sales(shop, OPENING, CLOSING, layout="other")) == (0, 0, 2)


@pytest.mark.parametrize("unique", [True, False])
@pytest.mark.parametrize("files", [[[0, 1]], [[0], [1]], [[1], [0]], [[0], [1], [0, 1]], [[0, 1], [1], [0]]])
@pytest.mark.parametrize("when", [f"{MON} 12:30", f"{WED} 10:00"])
def test_a_refund_attaches_to_its_sale_and_never_erases_it(shop, unique, files, when):
    entries = [midday("Tea @2", "Scone @3"), make_sale(50, when, "-1 Scone @-3")]
    added = sum(import_sales(shop, *(entries[at] for at in file), unique=unique).receipts_added for file in files)
    assert (added, shop.get_status().receipts, shop.get_status().net_sales) == (1, 1, 2)
    assert get_basket_products(shop) == [["Scone", "Tea"]]


def test_two_refunds_of_one_sale_both_count(shop):
    import_sales(shop, midday("2 Tea @4"), unique=True)
    for when in (f"{MON} 13:00", f"{MON} 13:20"):
        assert get_receipt_counts(import_sales(shop, make_sale(50, when, "-1 Tea @-2"), unique=True)) == (0, 1, 0)
    assert (shop.get_status().receipts, shop.get_status().net_sales) == (1, 0)


def test_a_cancelled_refund_leaves_its_sale_alone(shop):
    import_sales(shop, midday("Tea @2"), make_sale(50, f"{MON} 13:00", "-1 Tea @-2"), unique=True)
    import_sales(shop, make_sale(50, f"{MON} 13:00", "void -1 Tea @-2"), unique=True)
    assert (get_basket_products(shop), shop.get_status().net_sales) == ([["Tea"]], 2)


def test_a_refund_with_its_own_restarting_number_is_a_receipt(shop):
    import_sales(
        shop,
        make_sale(1, f"{MON} 08:00", "Tea @2"),
        make_sale(1, f"{TUE} 08:00", "Tea @2"),
        make_sale(1, f"{WED} 08:00", "-1 Tea @-2"),
    )
    assert (shop.get_status().receipts, shop.get_status().baskets) == (3, 2)


def test_a_line_that_is_taken_back_is_no_purchase(shop):
    import_sales(
        shop, midday("Tea @2", "2 Scone @6", "-1 Tea @-2", "-1 Scone @-3"), make_sale(51, MON, "Pie @4", "-1 Pie @-4")
    )
    assert (get_basket_products(shop), shop.get_status().receipts, shop.get_status().net_sales) == ([["Scone"]], 2, 3)


def test_numbers_without_dates_identify_receipts(shop):
    first = [make_sale(1, "", "Tea"), make_sale(2, "", "Tea"), make_sale(3, "", "Pie")]
    import_sales(shop, *first)
    assert get_receipt_counts(
        import_sales(shop, *first[:2], make_sale(3, "", "Pie", "Peas"), make_sale(4, "", "Tea"))
    ) == (1, 1, 2)
    assert shop.list_baskets()[0].time is None


def test_undated_files_that_each_count_from_one_are_all_kept(shop):
    import_sales(shop, make_sale(1, "", "Tea"), make_sale(2, "", "Pie"), make_sale(3, "", "Bun"))
    assert get_receipt_counts(
        import_sales(shop, make_sale(1, "", "Tea"), make_sale(2, "", "Soup"), make_sale(3, "", "Cake"))
    ) == (3, 0, 0)


@pytest.mark.parametrize("when", [f"{MON} 09:00", MON, ""])
def test_identical_baskets_without_numbers_are_real_sales_yet_a_grown_file_adds_only_its_end(shop, when):
    tea, pie = make_sale("", when, "Tea"), make_sale("", when, "Pie")
    assert get_receipt_counts(import_sales(shop, tea, tea, pie)) == (3, 0, 0)
    assert get_receipt_counts(import_sales(shop, tea, tea, pie)) == (0, 0, 3)
    assert get_receipt_counts(import_sales(shop, tea, tea, pie, tea, pie)) == (2, 0, 3)
    assert get_receipt_counts(import_sales(shop, tea, tea, pie)) == (0, 0, 3)
    assert shop.get_status().baskets == 5


@pytest.mark.parametrize("when", [MON, ""])
def test_another_file_of_much_the_same_baskets_is_new(shop, when):
    import_sales(shop, *(make_sale("", when, name) for name in ["Tea", "Pie", "Tea", "Bun", "Soup"]))
    assert get_receipt_counts(
        import_sales(shop, *(make_sale("", when, name) for name in ["Tea", "Tea", "Cake", "Pie", "Jam"]))
    ) == (5, 0, 0)


@pytest.mark.parametrize(
    ("rewrite", "added"),
    [
        (lambda old, new: old[40:] + new, 50),
        (lambda old, new: old[-6:] + new, 50),
        (lambda old, new: new + old, 50),
        (lambda old, new: old[:30] + old[31:] + new, 50),
        (lambda old, new: old[20:70], 0),
    ],
    ids=["rolling", "short overlap", "grown at the top", "a line deleted", "an excerpt"],
)
def test_bare_baskets_are_recognised_by_their_order(shop, rewrite, added):
    lines = [make_sale("", "", f"Product {pow(n, 3, 211) % 17}") for n in range(1, 151)]
    import_sales(shop, *lines[:100])
    assert import_sales(shop, *rewrite(lines[:100], lines[100:])).receipts_added == added


def test_times_without_seconds_match_without_numbers_too(shop):
    import_sales(shop, make_sale("", f"{MON} 09:00:10", "Tea"), make_sale("", f"{MON} 09:00:40", "Tea"))
    assert get_receipt_counts(import_sales(shop, *[make_sale("", f"{MON} 09:00", "Tea")] * 3)) == (1, 0, 2)


def test_the_trading_day_can_end_after_midnight(shop):
    import_sales(shop, make_sale(1, f"{MON} 23:00", "Beer @5 tax:1"), make_sale(2, f"{TUE} 01:30", "Beer @5 tax:1"))
    assert len(shop.file.get_day_totals()) == 2
    shop.update_settings(day_ends_at="4:00")
    (total,) = shop.file.get_day_totals()
    assert (total.day, total.receipt_count, total.net_sales, total.takings) == (date(2026, 3, 2), 2, 10, 12)
    assert len(set(shop.get_sales().day)) == 1
    assert shop.list_baskets()[1].time == datetime(2026, 3, 3, 1, 30)


def open_tabs(start, end):
    """These rows of an evening on which each table orders every five minutes, listed in the order of serving."""
    rows = sorted((table + 5 * turn, table, f"Dish {turn % 3} @2") for table in range(60) for turn in range(4))
    tabs = {}
    for _minute, table, line in rows[start:end]:
        tabs.setdefault(table, []).append(line)
    return [make_sale(table, f"{MON} 19:{table:02}", *lines) for table, lines in tabs.items()]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("pieces", [[(0, 120), (120, 240)], [(0, 180), (60, 240)], [(0, 80), (80, 160), (160, 240)]])
def test_an_export_cut_through_many_open_tabs_loses_no_line(shop, pieces, order):
    for start, end in pieces[::order] * 2:
        import_sales(shop, *open_tabs(start, end), unique=True, interleaved=True)
    assert (shop.get_status().receipts, shop.get_status().net_sales) == (60, 480)


@pytest.mark.parametrize("later", [("Tea @3", "Bun @1"), ("Tea @2", "Bun @1", "Service charge @1")])
def test_overlapping_exports_that_differ_in_every_receipt_are_never_added_together(shop, later):
    for first, lines in ((0, ("Tea @2", "Bun @1")), (10, later)):
        import_sales(shop, *(make_sale(n, f"{MON} 10:{n:02}", *lines) for n in range(first, first + 20)))
    assert shop.get_status().net_sales == 10 * 3 + 20 * 4


@pytest.mark.parametrize("order", [1, -1])
def test_an_export_under_the_tills_spare_numbers_is_not_counted_again(shop, order):
    for prefix, unique in [("90000", True), ("", False)][::order]:
        receipts = (make_sale(f"{prefix}{n}", f"{MON} 10:{n // 2:02}", f"Dish {n % 3} @2") for n in range(12))
        summary = import_sales(shop, *receipts, till="Toast", unique=unique)
    assert (get_receipt_counts(summary), shop.get_status().net_sales) == ((0, 0, 12), 24)
