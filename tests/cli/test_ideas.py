import json
from decimal import Decimal

import pytest
from click.testing import CliRunner

from posbasket import Shop
from posbasket.cli import main
from tests.promotions.factories import SimulatedCafe, make_add_on_rule

PAIR = "Soup", "Scone"


@pytest.fixture
def run_cli(tmp_path):
    path = tmp_path / "cafe.posbasket"
    with Shop.open(path) as shop:
        SimulatedCafe(shop, [make_add_on_rule(*PAIR, 0.2), make_add_on_rule("Wrap", "Crisps", 0.4)]).simulate_days(70)
    return lambda *arguments: CliRunner().invoke(main, [*arguments, "--shop", str(path)])


def get_ideas_by_products(run_cli, *options):
    return {tuple(idea["products"]): idea for idea in json.loads(run_cli("ideas", "--json", *options).stdout)}


def test_json_has_the_documented_keys_with_money_as_strings(run_cli):
    ideas = get_ideas_by_products(run_cli)
    assert all({"kind", "products", "headline", "evidence", "break_even"} <= idea.keys() for idea in ideas.values())
    deal = ideas[PAIR]["break_even"]
    assert deal["giveaway"] == str(Decimal(deal["discount"]) * deal["baskets"])
    assert (deal["extra_sales"] > 0, deal["margin_assumed"]) == (True, False)
    assert ideas["Wrap", "Crisps"]["break_even"] is None


def test_text_includes_the_action_evidence_and_grade(run_cli):
    text = run_cli("ideas").stdout
    assert all(
        fragment in text for fragment in ("1. ", "Put up a sign", "buyers also take", "breaks even", "Confirmed")
    )


def test_ideas_can_be_filtered_and_exported(run_cli, tmp_path):
    assert ("Lunch", "Snacks") in get_ideas_by_products(run_cli, "--level", "category")
    result = run_cli("ideas", "--from", "2030-01-01", "--json")
    assert (json.loads(result.stdout), "no sales" in result.stderr) == ([], True)
    run_cli("ideas", "--output", str(tmp_path / "ideas.csv"))
    assert "Scone" in (tmp_path / "ideas.csv").read_text("utf-8-sig")


def test_idea_can_be_repriced_dismissed_and_restored(run_cli):
    run_cli("ideas", "discount", "0.80", *PAIR)
    assert get_ideas_by_products(run_cli)[PAIR]["break_even"]["discount"] == "0.80"
    run_cli("ideas", "dismiss", *PAIR)
    assert PAIR not in get_ideas_by_products(run_cli)
    run_cli("ideas", "restore")
    assert PAIR in get_ideas_by_products(run_cli)


def test_custom_idea_can_be_added(run_cli):
    assert "Offer Tea with Brownie for 5.00" in run_cli("ideas", "add", "Tea", "Brownie", "--discount", "0.50").stdout
    assert get_ideas_by_products(run_cli)["Tea", "Brownie"]["own"]


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (("ideas", "dismiss", "Tea", "Caviar"), "no idea on Tea + Caviar"),
        (("ideas", "discount", "half", *PAIR), "“half” is not an amount. Write it like 0.50"),
        (("ideas", "discount", "0.50", "Wrap", "Crisps"), "has no discount"),
    ],
)
def test_error_message_names_the_cause(run_cli, arguments, expected_message):
    result = run_cli(*arguments)
    assert result.exit_code
    assert expected_message in result.stderr
