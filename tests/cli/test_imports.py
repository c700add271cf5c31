"""The commands that import into a shop and maintain it."""

import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from posbasket import Shop
from posbasket.cli import main
from posbasket.core.questions import UnansweredQuestionError
from posbasket.shop.backups import list_shop_backups
from tests.shop.test_exports import make_day_csv, write_export


@pytest.fixture
def shop_path(tmp_path):
    return tmp_path / "shops" / "Café #1 100%.posbasket"


@pytest.fixture
def run_cli(shop_path):
    """Runs a command. Returns stderr if `expect_error`, the parsed JSON if `--json`, or else text."""

    def run_cli(*arguments, expect_error=False):
        result = CliRunner().invoke(main, [*map(str, arguments), "--shop", str(shop_path)], catch_exceptions=False)
        assert bool(result.exit_code) == expect_error, result.output
        return result.stderr if expect_error else json.loads(result.stdout) if "--json" in arguments else result.output

    return run_cli


@pytest.fixture
def first_import(run_cli, tmp_path):
    export = make_day_csv(1) + "103,2026-03-01 12:00,Carrier bag,1,0.10\n"
    return run_cli("import", write_export(tmp_path / "in" / "day1.csv", export), "--json")


def test_import_creates_the_shop_and_status_and_baskets_report_it(run_cli, first_import):
    documented_keys = ("rows_read", "rows_kept", "rows_skipped", "receipts_added", "receipts_updated", "receipts_known")
    assert [first_import[key] for key in documented_keys] == [4, 4, {}, 3, 0, 0]
    assert run_cli("status", "--json") == {
        "receipts": 3,
        "baskets": 2,
        "products": 3,
        "first_sale": "2026-03-01T09:15:00",
        "last_sale": "2026-03-01T12:00:00",
        "net_sales": "16.85",
    }
    assert run_cli("baskets", "--json") == [
        {"receipt": "101", "time": "2026-03-01T09:15:00", "products": ["Coffee", "Toast"]},
        {"receipt": "102", "time": "2026-03-01T11:40:00", "products": ["Tea"]},
    ]
    assert "Net sales   16.85" in run_cli("status")
    assert "101\t2026-03-01 09:15:00\tCoffee\tToast\n" in run_cli("baskets")


def test_file_without_times_or_prices_gives_nulls(run_cli, tmp_path):
    run_cli("import", write_export(tmp_path / "baskets.txt", "tea,scone\ntea\npie,peas,tea\n"))
    status = run_cli("status", "--json")
    assert (status["baskets"], status["first_sale"], status["net_sales"]) == (3, None, None)
    assert run_cli("baskets", "--json")[1] == {"receipt": None, "time": None, "products": ["tea"]}


@pytest.mark.parametrize("command", ["status", "baskets", "imports", "products", "backup", "end-of-day"])
def test_command_on_a_missing_shop_creates_no_files(run_cli, shop_path, command):
    assert "no shop at" in run_cli(command, expect_error=True)
    assert not shop_path.parent.exists()


def test_settings_can_be_changed_before_the_first_import(run_cli):
    run_cli("settings", "day_ends_at=4:00", "currency=eur", "locale=en-US", "auto-import=on")
    settings = run_cli("settings", "--json")
    assert [settings[name] for name in ("day_ends_at", "currency", "paper", "auto_import")] == [
        "04:00",
        "EUR",
        "letter",
        True,
    ]
    assert "currency=\n" in run_cli("settings", "currency=")


@pytest.mark.parametrize("change", ["day_ends_at=25:00", "currency=euros", "default_margin=NaN", "colour=red", "paper"])
def test_invalid_setting_rejects_the_whole_update(run_cli, first_import, change):
    run_cli("settings", "shop_name=Changed", change, expect_error=True)
    assert run_cli("settings", "--json")["shop_name"] == ""


def test_ambiguous_date_order_is_required_only_once(run_cli, tmp_path):
    def write_ambiguous_export(number):
        return write_export(
            tmp_path / f"{'ab'[number - 1]}.csv",
            make_day_csv(number).replace(f"2026-03-0{number}", f"0{number}/03/2026"),
        )

    assert "--date-order" in run_cli("import", write_ambiguous_export(1), expect_error=True)
    run_cli("import", write_ambiguous_export(1), "--date-order", "dmy")
    assert run_cli("import", write_ambiguous_export(2), "--json")["last_day"] == "2026-03-02"


def test_end_of_day_imports_new_files_and_undo_reverts_them(run_cli, first_import, tmp_path):
    assert "no new export" in run_cli("end-of-day")
    write_export(tmp_path / "in" / "day2.csv", make_day_csv(2))
    assert "2 new" in run_cli("end-of-day")
    assert run_cli("undo", 2, "--json")["undone"]
    assert [record["undone"] for record in run_cli("imports", "--json")] == [True, False]
    assert run_cli("status", "--json")["receipts"] == 3
    assert "no import 9" in run_cli("undo", 9, expect_error=True)


@pytest.mark.parametrize("assignment", ["colour=Item", "product"])
def test_invalid_column_assignment_is_named_in_the_error(run_cli, assignment):
    assert f"“{assignment}” is not valid" in run_cli("import", "--column", assignment, expect_error=True)


def test_skipped_rows_are_listed_by_number(run_cli, tmp_path):
    summary = run_cli("import", write_export(tmp_path / "day.csv", make_day_csv(1) + "Total,,,3,16.75\n"), "--json")
    (skipped,) = run_cli("imports", 1, "--json")
    assert (skipped["rows"], summary["rows_skipped"], summary["rows_kept"]) == ([5], {skipped["reason"]: 1}, 3)


def test_product_edits_are_applied_and_undone(run_cli, first_import):
    before = run_cli("products", "--json")
    assert "Carrier bag  (hidden: A bag" in run_cli("products", "--hidden")
    edits = [
        ("show", "Carrier bag"),
        ("hide", "Toast"),
        ("merge", "Tea", "Coffee", "--into", "Hot drink"),
        ("category", "Hot drink", "--to", "Drinks"),
        ("cost", "Hot drink", "--to", "0.4"),
        ("price", "Hot drink", "--to", "3"),
        ("stock", "Hot drink", "--as", "overstocked"),
    ]
    descriptions = [run_cli("products", *edit, "--json")["done"] for edit in edits]
    drink = run_cli("products", "list", "--json")[0]
    assert [drink[key] for key in ("baskets", "category", "cost", "price", "stock")] == [
        2,
        "Drinks",
        "0.40",
        "3.00",
        "overstocked",
    ]
    assert [run_cli("products", "undo") for _ in edits] == [f"Undone: {edit}\n" for edit in reversed(descriptions)]
    assert (run_cli("products", "--json"), run_cli("products", "offers", "--json")) == (before, [])
    assert "Wine" in run_cli("products", "hide", "Wine", expect_error=True)


def test_corrupt_shop_is_restored_from_the_latest_valid_backup(run_cli, first_import, shop_path):
    before, (newest,) = run_cli("status", "--json"), run_cli("backup", "--json")
    assert [backup["occasion"] for backup in run_cli("backup", "--list", "--json")] == ["manual", "daily"]
    for corrupted_path in (shop_path, Path(newest["path"])):
        corrupted_path.write_bytes(b"garbage" * 1000)
    assert "posbasket restore" in run_cli("status", expect_error=True)
    restored = run_cli("restore", "--json")
    assert ("daily" in restored["restored"], "damaged" in restored["set_aside"]) == (True, True)
    assert run_cli("status", "--json") == before


def test_backup_failure_is_reported_without_failing_the_import(run_cli, shop_path, tmp_path):
    write_export(shop_path.with_name(f"{shop_path.name}-backups"), "a regular file at the path of the backup directory")
    assert "backup failed" in run_cli("import", write_export(tmp_path / "day1.csv", make_day_csv(1)))
    assert run_cli("status", "--json")["receipts"] == 2


def test_large_shop_is_backed_up_in_a_subprocess_until_backups_lapse(run_cli, shop_path, tmp_path, monkeypatch):
    spawned_commands = []
    monkeypatch.setattr("posbasket.shop.backups.MAX_FOREGROUND_BACKUP_BYTES", 0)
    with monkeypatch.context() as patched:
        patched.setattr(subprocess, "Popen", lambda command, **_options: spawned_commands.append(command))
        run_cli("import", write_export(tmp_path / "day1.csv", make_day_csv(1)))
        assert (len(spawned_commands), list_shop_backups(shop_path)) == (1, [])
        with closing(sqlite3.connect(shop_path)) as db, db:
            db.execute("UPDATE imports SET made_at = '2020-01-01T18:00:00'")
        run_cli("import", write_export(tmp_path / "day2.csv", make_day_csv(2)))
        assert (len(spawned_commands), len(list_shop_backups(shop_path))) == (1, 1)
    run_cli("products", "hide", "Tea")
    subprocess.run(spawned_commands[0], check=True, capture_output=True)
    assert len(list_shop_backups(shop_path)) == 2


def test_status_imports_neither_the_readers_nor_the_analysis(run_cli, first_import, shop_path):
    code = "import sys; from posbasket.cli import main; main(sys.argv[1:], standalone_mode=False); print(*sys.modules)"
    loaded_modules = subprocess.check_output(
        [sys.executable, "-c", code, "status", "--shop", shop_path], text=True
    ).split()
    assert {"posbasket.tills", "posbasket.store.products.catalogue", "scipy", "PySide6", "babel"}.isdisjoint(
        loaded_modules
    )


def write_taxed_export(path, day=13, outlet="Quay"):
    """Write a day of 30.00 whose tax is both 20% on top and 25% inside."""
    rows = [
        f"{day}0{index // 2},2026-03-{day} 09:{index // 2:02},{outlet},{name},1,{price:.2f},{price / 5:.2f}\n"
        for index, (name, price) in enumerate([("Tea", 2), ("Scone", 3), ("Soup", 6), ("Roll", 4)] * 2)
    ]
    return write_export(path, "Receipt,Date,Store,Item,Quantity,Total,Tax\n" + "".join(rows))


def test_answer_is_required_once_listed_and_replaced_by_importing_again(run_cli, tmp_path):
    path = write_taxed_export(tmp_path / "in" / "a.csv")
    assert "--answer tax=added" in run_cli("import", path, expect_error=True)
    run_cli("import", path, "--answer", "tax=added")
    assert float(run_cli("status", "--json")["net_sales"]) == 30
    run_cli("import", path, "--answer", "tax=included")
    write_taxed_export(tmp_path / "in" / "b.csv", 14)
    run_cli("end-of-day")
    assert float(run_cli("status", "--json")["net_sales"]) == 48
    assert [record["answers"]["tax"] for record in run_cli("imports", "--json")] == ["included", "included", "added"]
    assert "Answers: tax=added" in run_cli("imports")


@pytest.mark.parametrize("command", ["import", "end-of-day"])
@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (["tax"], "TOPIC=VALUE"),
        (["tax=yes"], "The choices are: included, added"),
        (["taxes=added"], "no question “taxes”"),
        (["tax=added", "tax=included"], "two different answers"),
    ],
)
def test_invalid_answer_is_rejected_and_imports_nothing(run_cli, first_import, tmp_path, command, answers, expected):
    path = write_export(tmp_path / "in" / "day2.csv", make_day_csv(2))
    arguments = [f"--answer={answer}" for answer in answers] + [path] * (command == "import")
    assert expected in run_cli(command, *arguments, expect_error=True)
    assert len(run_cli("imports", "--json")) == 1


def test_end_of_day_asks_only_about_own_files_and_imports_the_others(run_cli, shop_path, tmp_path):
    directory = tmp_path / "in"
    first_path = write_taxed_export(directory / "first.csv")
    untaxed_text = re.sub(r",[\d.]+\n", ",0.00\n", first_path.read_text())
    run_cli("import", write_export(first_path, untaxed_text))
    write_taxed_export(directory / "a-own.csv", 14)
    write_taxed_export(directory / "b-foreign.csv", 15, outlet="Hill")
    write_export(directory / "c-plain.csv", untaxed_text.replace("-13", "-16").replace("\n13", "\n16"))
    message = run_cli("end-of-day", expect_error=True)
    assert "a-own.csv: On 14 March" in message
    assert "b-foreign.csv: On" not in message
    assert run_cli("status", "--json")["receipts"] == 8
    with Shop.open(shop_path) as shop, pytest.raises(UnansweredQuestionError):
        shop.end_of_day.import_new_files()
    assert run_cli("end-of-day", "--answer", "tax=added", "--json")["import"]["files"] == ["a-own.csv"]
