"""Undoing overlapping imports, checked against a simulated till whose receipts are known."""

import tempfile
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from posbasket import PosbasketError, Shop
from posbasket.core.questions import Questionnaire
from tests.store.factories import get_basket_products, get_visible_state, import_sales, make_sale

PRICES = {"Tea": 2, "Scone": 3, "Jam": 1, "Soup": 5, "Pie": 4}
RECEIPT_COUNT = 12
basket_strategy = st.lists(st.sampled_from(sorted(PRICES)), min_size=1, max_size=3)
ledger_strategy = st.lists(basket_strategy, min_size=RECEIPT_COUNT, max_size=RECEIPT_COUNT)
range_strategy = st.tuples(st.integers(0, RECEIPT_COUNT - 1), st.integers(1, RECEIPT_COUNT))


@contextmanager
def open_temporary_shop():
    with tempfile.TemporaryDirectory() as directory, Shop.open(Path(directory) / "shop") as shop:
        shop.file.connection.db.execute("PRAGMA synchronous = OFF")
        yield shop


def make_receipt(index, names, numbering="running"):
    """Return the till's receipt at `index`, with three receipts per day."""
    timestamp = datetime(2026, 3, 2, 9) + timedelta(days=index // 3, hours=index % 3)
    number = {"running": index + 1, "unique": f"A{index}", "daily": index % 3 + 1, "none": ""}[numbering]
    return make_sale(number, str(timestamp), *(f"{name} @{PRICES[name.removeprefix('void ')]}" for name in names))


@pytest.mark.parametrize("numbering", ["running", "unique", "daily", "none"])
@given(ledger=ledger_strategy, steps=st.lists(range_strategy | st.integers(0, 5), min_size=2, max_size=9))
def test_shop_contains_exactly_the_receipts_of_its_active_imports(numbering, ledger, steps):
    active_imports = {}
    with open_temporary_shop() as shop:
        for step in steps:
            if isinstance(step, tuple):
                indices = range(RECEIPT_COUNT)[step[0] :][: step[1]]
                new_indices = set(indices).difference(*active_imports.values())
                sales = [make_receipt(index, ledger[index], numbering) for index in indices]
                summary = import_sales(shop, *sales, unique=numbering == "unique")
                assert (summary.receipts_added, summary.receipts_updated) == (len(new_indices), 0)
                active_imports[summary.id] = indices
            elif active_imports:
                import_id = list(active_imports)[step % len(active_imports)]
                shop.imports.undo_import(import_id)
                del active_imports[import_id]
            expected_baskets = [ledger[index] for index in sorted(set().union(*active_imports.values()))]
            assert get_basket_products(shop) == [sorted(set(names)) for names in expected_baskets]
            assert (shop.get_status().net_sales or 0) == sum(
                PRICES[name] for names in expected_baskets for name in names
            )


@pytest.mark.parametrize("numbering", ["running", "unique"])
@given(
    ledger=ledger_strategy,
    exports=st.lists(
        st.tuples(range_strategy, st.integers(0, RECEIPT_COUNT - 1), basket_strategy | st.none()),
        min_size=2,
        max_size=5,
    ),
    undone_ids=st.lists(st.integers(1, 5), unique=True, min_size=1, max_size=3),
)
def test_undo_equals_never_importing_when_the_till_changes_receipts(numbering, ledger, exports, undone_ids):
    files, is_unique = {}, numbering == "unique"
    for import_id, ((first, count), changed_index, names) in enumerate(exports, 1):
        ledger[changed_index] = names or [f"void {name.removeprefix('void ')}" for name in ledger[changed_index]]
        sales = [make_receipt(index, ledger[index], numbering) for index in range(RECEIPT_COUNT)[first:][:count]]
        files[import_id] = [
            *sales,
            replace(sales[0], timestamp=sales[-1].timestamp[:11] + "20:00", lines=("-1 Tea @-2",)),
        ]
    with open_temporary_shop() as shop, open_temporary_shop() as reference_shop:
        for import_id, sales in files.items():
            import_sales(shop, *sales, unique=is_unique, questionnaire=Questionnaire(answers={"overlap": "same"}))
            if import_id not in undone_ids:
                import_sales(
                    reference_shop, *sales, unique=is_unique, questionnaire=Questionnaire(answers={"overlap": "same"})
                )
        for import_id in (import_id for import_id in undone_ids if import_id in files):
            shop.imports.undo_import(import_id)
        assert get_visible_state(shop) == get_visible_state(reference_shop)


def test_undoing_an_update_restores_the_previous_version(shop):
    import_sales(shop, make_receipt(0, ["Tea"]), make_receipt(1, ["Pie"]), make_receipt(2, ["Jam"]))
    update = import_sales(shop, make_receipt(0, ["Tea"]), make_receipt(1, ["Soup"]), make_receipt(2, ["Jam"]))
    assert shop.imports.undo_import(update.id).undone
    assert get_basket_products(shop) == [["Tea"], ["Pie"], ["Jam"]]


def test_undone_import_can_be_repeated_but_not_undone_twice(shop):
    first = import_sales(shop, make_receipt(0, ["Tea"]))
    shop.imports.undo_import(first.id)
    with pytest.raises(PosbasketError, match="undone already"):
        shop.imports.undo_import(first.id)
    with pytest.raises(PosbasketError, match="no import 7"):
        shop.imports.undo_import(7)
    assert import_sales(shop, make_receipt(0, ["Tea"])).receipts_added == 1


def test_undo_erases_imported_names_from_the_file(shop):
    import_sales(shop, make_receipt(0, ["Tea"]))
    mistaken_import = import_sales(shop, make_sale(9, "2026-03-09 10:00", "Private Customer @2"))
    shop.imports.undo_import(mistaken_import.id)
    assert b"Private" not in shop.path.read_bytes()


def test_undo_restores_a_price_from_outside_the_statistics_window(shop):
    import_sales(shop, *(make_sale(day, f"2026-01-{day:02} 10:00", "Tea @2") for day in range(1, 13)))
    price_rise = import_sales(shop, *(make_sale(day, f"2026-03-{day:02} 10:00", "Tea @3") for day in range(1, 13)))
    assert shop.get_sales().products[0].price == 3
    shop.imports.undo_import(price_rise.id)
    assert shop.get_sales().products[0].price == 2
