"""The `mine` and `rules` commands, on real files."""

import csv
import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from python_calamine import CalamineWorkbook

from posbasket.cli.app import main
from posbasket.cli.mining import mine_file, mine_shop
from tests.mining.naive import BUILT_IN_ALGORITHMS

MANUAL_DIRECTORY = Path(__file__).parents[2] / "resources" / "manual"


def run_cli(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def run_json_command(*arguments):
    result = run_cli(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout, parse_constant=lambda name: pytest.fail(f"{name} is not valid JSON"))


def to_rule_strings(rules):
    return {f"{'+'.join(rule['antecedent'])}>{'+'.join(rule['consequent'])}" for rule in rules}


@pytest.fixture
def baskets_path(tmp_path):
    path = tmp_path / "baskets.txt"
    path.write_text("1 3 4\n2 3 5\n1 2 3 5\n2 5\n")
    return path


@pytest.fixture
def inventory_path(tmp_path):
    path = tmp_path / "inventory.txt"
    path.write_text('1\tTea\n2\t=Scone\n3\t6" Sub\n5\tCafé 茶\n', encoding="utf-8")
    return path


@pytest.fixture
def shop_path(tmp_path):
    """A shop with three Toast + Coffee receipts on a Monday morning and two Soup + Bread receipts on a Tuesday noon."""
    meals = [("2026-03-02 08:10", {"Toast": "Food", "Coffee": "Drinks"})] * 3
    meals += [("2026-03-10 12:30", {"Soup": "Food", "Bread": "Bakery"})] * 2
    rows = [
        f"{number},{time},{name},{category}\n"
        for number, (time, products) in enumerate(meals, 1)
        for name, category in products.items()
    ]
    sales, path = tmp_path / "sales.csv", tmp_path / "cafe.posbasket"
    sales.write_text("".join(["Receipt,Date,Product,Category\n", *rows]))
    assert run_cli("import", sales, "--shop", path).exit_code == 0
    return path


@pytest.mark.parametrize("algorithm", BUILT_IN_ALGORITHMS)
def test_rule_has_every_measure_and_infinite_conviction_is_null(baskets_path, algorithm):
    rules = run_json_command("mine", baskets_path, "--min-support", 0.5, "--algorithm", algorithm)
    assert len(rules) == 14
    assert [rule for rule in rules if "1" in rule["antecedent"] + rule["consequent"]] == [
        {"antecedent": ["3"], "consequent": ["1"], "count": 2, "support": 0.5, "confidence": 2 / 3, "lift": 4 / 3}
        | {"leverage": 0.125, "conviction": 1.5},
        {"antecedent": ["1"], "consequent": ["3"], "count": 2, "support": 0.5, "confidence": 1, "lift": 4 / 3}
        | {"leverage": 0.125, "conviction": None},
    ]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--min-confidence 1", "1>3 2>5 5>2 2+3>5 3+5>2"),
        ("--min-confidence 1 --max-size 2", "1>3 2>5 5>2"),
        ("--min-confidence 1 --drop-redundant", "1>3 2>5 5>2"),
        ("--min-lift 1.3 --max-consequent 1", "1>3 3>1 2>5 5>2 2+3>5 3+5>2"),
        ("--containing 2 --containing 3 --min-lift 1", "2+3>5 3+5>2 2>3+5 5>2+3"),
        ("--top 2", "2>5 5>2"),
        ("--itemsets closed --max-size 2", "1>3 3>1 2>5 5>2"),
        ("--itemsets maximal --min-confidence 1", "1>3 2+3>5 3+5>2"),
    ],
)
def test_each_option_filters_the_rules(baskets_path, options, expected):
    assert to_rule_strings(run_json_command("mine", baskets_path, "--min-support", 0.5, *options.split())) == set(
        expected.split()
    )


def test_inventory_supplies_names_and_an_unlisted_id_is_retained_and_reported(baskets_path, inventory_path):
    result = run_cli(
        "mine", baskets_path, "--inventory", inventory_path, "--min-support", 0, "--containing", "tea", "--max-size", 2
    )
    assert re.search(r"inventory.*: 4", result.stderr)
    assert '        2   50.00%    100.00%    1.333  Tea -> 6" Sub\n' in result.stdout
    assert "4 -> Tea\n" in result.stdout


def test_automatic_support_is_reported(baskets_path):
    assert "14 rules. Minimum support 50% (2 of 4 baskets), chosen to suit" in run_cli("mine", baskets_path).stderr


def test_empty_result_is_an_empty_list_with_advice(baskets_path):
    result = run_cli("mine", baskets_path, "--min-support", 1, "--json")
    assert (result.exit_code, json.loads(result.stdout)) == (0, [])
    assert "lower the minimum support" in result.stderr


def test_multiple_pages_form_one_json_array(tmp_path):
    (tmp_path / "long.txt").write_text("1 2 3 4 5 6 7 8 9 10\n" * 2)
    assert (
        len(to_rule_strings(run_json_command("mine", tmp_path / "long.txt", "--min-support", 1))) == 3**10 - 2**11 + 1
    )


def test_output_format_depends_on_the_suffix(baskets_path, inventory_path, tmp_path):
    for name in ["rules.txt", "rules.csv", "rules.xlsx"]:
        options = ["--inventory", inventory_path, "--min-support", 0.75, "--output", tmp_path / name]
        assert run_cli("mine", baskets_path, *options).stdout == ""
    lines = (tmp_path / "rules.txt").read_text(encoding="utf-8").splitlines()
    assert sorted(lines) == ["=Scone\tCafé 茶", "Café 茶\t=Scone"]
    table = csv.DictReader((tmp_path / "rules.csv").read_text(encoding="utf-8-sig").splitlines())
    assert {(row["antecedent"], row["conviction"]) for row in table} == {("'=Scone", "inf"), ("Café 茶", "inf")}
    sheet = (
        CalamineWorkbook.from_path(tmp_path / "rules.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()
    )
    assert ["=Scone", "Café 茶", 3, 0.75, 1, pytest.approx(4 / 3), 0.1875, "inf"] in sheet


def test_output_never_overwrites_the_input(baskets_path):
    before = baskets_path.read_text()
    assert "would replace" in run_cli("mine", baskets_path, "--output", baskets_path).stderr
    assert baskets_path.read_text() == before


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ("--min-support 5", "0.05 for 5%"),
        ("--min-support nan", "minimum support"),
        ("--min-lift -1", "minimum lift"),
        ("--max-size 0", "maximum size"),
        ("--containing 9", "no product “9”"),
        ("--min-support 0.5 --result-limit 10", "result limit"),
        ("--memory-limit 0", "memory limit"),
        ("--output rules.pdf", ".xlsx"),
        ("--inventory absent.txt", "absent.txt"),
        ("--spark-master local", "algorithm spark"),
    ],
)
def test_error_names_the_cause_and_prints_no_result(baskets_path, options, expected_message):
    result = run_cli("mine", baskets_path, "--json", *options.split())
    assert (result.exit_code, result.stdout) == (1, "")
    assert expected_message in result.stderr


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", "Toast>Coffee Coffee>Toast Soup>Bread Bread>Soup"),
        ("--from 2026-03-03", "Soup>Bread Bread>Soup"),
        ("--to 2026-03-02", "Toast>Coffee Coffee>Toast"),
        ("--weekday tue", "Soup>Bread Bread>Soup"),
        ("--hour 8 --hour 9", "Toast>Coffee Coffee>Toast"),
        ("--level category --min-confidence 1", "Drinks>Food Bakery>Food"),
        ("--weekday sun", ""),
    ],
)
def test_shop_is_mined_by_period_weekday_hour_and_category(shop_path, options, expected):
    assert to_rule_strings(run_json_command("rules", "--shop", shop_path, *options.split())) == set(expected.split())


def test_missing_shop_is_rejected_and_not_created(tmp_path):
    assert run_cli("rules", "--shop", tmp_path / "absent.posbasket").exit_code == 1
    assert not (tmp_path / "absent.posbasket").exists()


def test_coffee_shop_paper_rule_is_reproduced_with_product_names(data):
    directory = data / "paper-coffee-shop"
    thresholds = ["--min-support", 0.2, "--min-confidence", 0.5]
    rules = run_json_command(
        "mine", directory / "transactions.txt", "--inventory", directory / "inventory.txt", *thresholds
    )
    (rule,) = [rule for rule in rules if to_rule_strings([rule]) == {"Black Coffee>Pineapple pastry"}]
    assert (len(rules), rule["count"], round(rule["confidence"], 4)) == (16, 7, 0.7778)


def test_every_option_is_in_the_manual():
    page = (MANUAL_DIRECTORY / "rules.md").read_text(encoding="utf-8")
    options = {name for command in [mine_file, mine_shop] for option in command.params for name in option.opts}
    assert [name for name in options if name.startswith("--") and f"`{name}" not in page] == []
