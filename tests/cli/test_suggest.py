import csv
import json

import pytest
from click.testing import CliRunner

from posbasket import Shop
from posbasket.cli import main
from tests.insights.suggestions.factories import DAILY_BASKETS, get_product_names

BARCODE = "5012345678900"


def write_export(path, days):
    rows = [["Receipt", "Date", "Product", "Barcode", "Price"]]
    for day in days:
        for basket_index, (hour, repeat_count, basket) in enumerate(DAILY_BASKETS):
            for repeat in range(repeat_count):
                receipt, timestamp = (
                    f"{day}{basket_index}{repeat}",
                    f"2026-03-{day} {hour:02}:{basket_index:02}:{repeat:02}",
                )
                for name in basket:
                    rows.append(
                        [receipt, timestamp, name, BARCODE * (name == "Tea"), "9.50" if name == "Cake" else "2.00"]
                    )
    path.write_text("\n".join(map(",".join, rows)), encoding="utf-8")
    return path


@pytest.fixture
def shop(tmp_path):
    with Shop.open(tmp_path / "cafe.posbasket") as shop:
        shop.import_files([write_export(tmp_path / "sales.csv", range(13, 25))])
        yield shop


@pytest.fixture
def run_suggest(shop):
    return lambda *arguments: CliRunner().invoke(main, ["suggest", *map(str, arguments), "--shop", str(shop.path)])


def parse_product_names(result):
    assert result.exit_code == 0, result.output
    return [suggestion["product"] for suggestion in json.loads(result.stdout)]


def test_json_matches_shop_suggest(run_suggest, shop):
    suggestions = json.loads(run_suggest("Tea", "--json").stdout)
    assert suggestions == [vars(suggestion) for suggestion in shop.suggest(["Tea"])]
    assert [list(suggestion) for suggestion in suggestions] == [["product", "chance", "reason"]] * 3


def test_text_includes_the_probability_and_the_reason(run_suggest):
    product_line, reason_line = run_suggest("Tea", "--top", "1").stdout.splitlines()
    assert product_line.endswith("%  Scone")
    assert "On 48 of 72 receipts with Tea" in reason_line


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], "Coffee"),
        ([BARCODE], "Scone"),
        (["Tea", "--by-margin"], "Cake"),
        (["Coffee", "--at", "8:30"], "Toast"),
        (["Coffee", "--at", "2026-03-25T12:10"], "Sandwich"),
        (["Coffee", "--at", "2026-03-25"], "Toast"),
    ],
)
def test_top_suggestion_depends_on_the_cart_and_options(run_suggest, arguments, expected):
    assert parse_product_names(run_suggest(*arguments, "--top", "1", "--json")) == [expected]


def test_unknown_product_is_reported_on_stderr(run_suggest):
    result = run_suggest("Moon rock", "Tea", "--json")
    assert parse_product_names(result)[0] == "Scone"
    assert "Moon rock" in result.stderr


def test_hidden_product_is_not_suggested_until_shown(run_suggest, shop):
    assert get_product_names(shop.suggest(["Tea"]))[0] == "Scone"
    shop.products.hide_products(["Scone"])
    assert "Scone" not in parse_product_names(run_suggest("Tea", "--top", "50", "--json")) + get_product_names(
        shop.suggest([], top=50)
    )
    shop.products.show_products(["Scone"])
    assert get_product_names(shop.suggest(["Tea"]))[0] == "Scone"


def test_merged_product_is_found_by_its_original_name_and_barcode(run_suggest, shop):
    shop.products.merge_products(["Tea", "Green tea"], "Any tea")
    expected = parse_product_names(run_suggest("Any tea", "--json"))
    for entry in ("Green tea", BARCODE, f"0{BARCODE}"):
        assert parse_product_names(run_suggest(entry, "--json")) == expected


def test_cached_model_is_updated_after_import_and_undo(run_suggest, shop, tmp_path):
    before = run_suggest("Tea", "--json").stdout
    assert not shop.get_suggester().has_changed
    summary = shop.import_files([write_export(tmp_path / "more.csv", [25])])
    assert "On 52 of 78" in run_suggest("Tea").stdout
    shop.imports.undo_import(summary.id)
    assert run_suggest("Tea", "--json").stdout == before


def test_table_lists_every_product(run_suggest, shop, tmp_path):
    assert run_suggest("--table", tmp_path / "table.csv").exit_code == 0
    with (tmp_path / "table.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    assert {row[0] for row in rows[1:]} == set(shop.get_suggester().products)


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [(["--at", "noon"], "2026-03-01T08:30"), (["--top", "0"], "--top"), (["Tea", "--table", "t.csv"], "no cart")],
)
def test_invalid_options_are_rejected_with_the_cause(run_suggest, arguments, expected_message):
    result = run_suggest(*arguments)
    assert result.exit_code == 2
    assert expected_message in result.stderr


def test_empty_shop_is_reported_and_missing_shop_is_not_created(tmp_path):
    path = tmp_path / "new.posbasket"
    command = ["suggest", "Tea", "--json", "--shop", str(path)]
    assert CliRunner().invoke(main, command).exit_code == 1
    assert not path.exists()
    Shop.open(path).close()
    result = CliRunner().invoke(main, command)
    assert parse_product_names(result) == []
    assert result.stderr == "There are no sales to learn from yet.\n"
