import csv
import json
from datetime import date, timedelta

import numpy as np
import pytest
from click.testing import CliRunner

from posbasket import Shop
from posbasket.cli import main

CATEGORIES = {"Scone": "Cakes", "Jam": "Spreads", "Cola": "Cans", "Diet cola": "Cans"}


def make_shop(directory, day_count):
    """Return the path of a new shop with 60 baskets a day, where Jam depends on Scone and the colas never co-occur."""
    rng = np.random.default_rng(0)
    rows = [["Receipt", "Date", "Time", "Product", "Category"]]
    for receipt in range(day_count * 60):
        basket = [f"Loaf {letter}" for letter in "ABCDEFGHIJ" if rng.random() < 0.15]
        basket += ["Scone"] * (rng.random() < 0.2)
        basket += ["Jam"] * (rng.random() < (0.5 if "Scone" in basket else 0.03))
        basket += [str(rng.choice(["Cola", "Diet cola"]))] * (rng.random() < 0.3)
        timestamp = date(2025, 3, 1) + timedelta(receipt // 60), f"{9 + receipt % 60 // 6:02}:{receipt % 6}0"
        rows += [[receipt, *timestamp, name, CATEGORIES.get(name, name)] for name in basket]
    with (directory / "sales.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    with Shop.open(directory / "shop.posbasket") as shop:
        shop.import_files([directory / "sales.csv"])
    return directory / "shop.posbasket"


@pytest.fixture(scope="module")
def shop_path(tmp_path_factory):
    return make_shop(tmp_path_factory.mktemp("pairings"), 70)


def run_pairings(shop_path, *options):
    return CliRunner().invoke(main, ["pairings", "--shop", str(shop_path), *map(str, options)], catch_exceptions=False)


def get_pairings(shop_path, *options):
    return json.loads(run_pairings(shop_path, "--json", *options).stdout)


def test_json_lists_the_best_pairing_first_with_its_observed_count(shop_path):
    pairings = get_pairings(shop_path)
    with Shop.open(shop_path) as shop:
        count = sum({"Jam", "Scone"} <= set(basket.products) for basket in shop.list_baskets())
    assert (pairings[0]["products"], pairings[0]["grade"], pairings[0]["count"]) == (
        ["Jam", "Scone"],
        "confirmed",
        count,
    )
    assert all(pairing["count"] > pairing["expected"] for pairing in pairings)


def test_apart_lists_only_pairs_below_the_expected_count(shop_path):
    pairings = get_pairings(shop_path, "--apart")
    assert (sorted(pairings[0]["products"]), pairings[0]["count"]) == (["Cola", "Diet cola"], 0)
    assert all(pairing["count"] < pairing["expected"] for pairing in pairings)


def test_text_includes_the_evidence_as_counts(shop_path):
    title, sentence, counts = run_pairings(shop_path, "--top", 1).stdout.splitlines()
    assert title == "Jam + Scone  (confirmed)"
    assert "of 100 Jam buyers also take Scone" in sentence
    assert "by chance" in counts


def test_level_and_period_filter_the_pairings(shop_path):
    assert get_pairings(shop_path, "--level", "category")[0]["products"] == ["Spreads", "Cakes"]
    march, later = get_pairings(shop_path, "--to", "2025-03-31")[0], get_pairings(shop_path, "--from", "2025-04-01")[0]
    assert march["count"] + later["count"] == get_pairings(shop_path)[0]["count"]


def test_period_without_sales_gives_an_empty_list_and_a_message(shop_path):
    result = run_pairings(shop_path, "--json", "--from", "2030-01-01")
    assert (result.exit_code, json.loads(result.stdout)) == (0, [])
    assert "no sales" in result.stderr


def test_containing_filters_by_product_and_rejects_an_unknown_one(shop_path):
    assert not any("Jam" in pairing["products"] for pairing in get_pairings(shop_path, "--containing", "cola"))
    assert get_pairings(shop_path, "--containing", "jam")
    result = run_pairings(shop_path, "--containing", "Caviar")
    assert result.exit_code == 1
    assert "Caviar" in result.stderr


def test_output_file_matches_the_json(shop_path, tmp_path):
    pairings = get_pairings(shop_path, "--output", tmp_path / "pairings.csv")
    with (tmp_path / "pairings.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [int(row["count"]) for row in csv.DictReader(file)] == [pairing["count"] for pairing in pairings]


def test_small_sample_prints_untested_counts_and_a_time_estimate_outside_the_json(tmp_path):
    new_shop_path = make_shop(tmp_path, 1)
    text_result, json_result = run_pairings(new_shop_path), run_pairings(new_shop_path, "--json")
    assert "more days at this pace" in text_result.stderr
    assert "Too early to tell" in text_result.stdout
    assert "Jam + Scone" in text_result.stdout
    assert "Too early to tell" in json_result.stderr
    assert all(pairing["grade"] == "promising" for pairing in json.loads(json_result.stdout))


def test_missing_shop_is_rejected_and_not_created(tmp_path):
    result = run_pairings(tmp_path / "none.posbasket")
    assert result.exit_code == 1
    assert "none.posbasket" in result.stderr
    assert not (tmp_path / "none.posbasket").exists()
