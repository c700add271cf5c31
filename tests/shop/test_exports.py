import os
import shutil
import time
import zipfile
from datetime import date

import pytest

from posbasket import PosbasketError, Shop
from posbasket.core.errors import Cancelled
from posbasket.core.progress import Progress
from posbasket.shop.end_of_day.service import ExportDirectoryUnavailable
from tests.store.factories import get_basket_products, get_receipt_counts, get_visible_state

HEADER = "Receipt,Date,Item,Quantity,Price\n"


def make_day_csv(day, header=HEADER, row_suffix=""):
    """Return an export with two receipts on day `day` of March 2026. `row_suffix` is appended to each row."""
    rows = [(1, "09:15", "Coffee", "2.50"), (1, "09:15", "Toast", "12.25"), (2, "11:40", "Tea", "2.00")]
    return header + "".join(
        f"{day}0{receipt},2026-03-{day:02} {time_text},{item},1,{price}{row_suffix}\n"
        for receipt, time_text, item, price in rows
    )


def write_export(path, content, age_seconds=60):
    """Write `content` to `path`, with a modification time `age_seconds` ago."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    os.utime(path, (time.time() - age_seconds,) * 2)
    return path


@pytest.fixture
def export_directory(shop, tmp_path):
    """The export directory of a shop that has made its first import."""
    shop.end_of_day.import_selected_files([write_export(tmp_path / "exports" / "day1.csv", make_day_csv(1))])
    return tmp_path / "exports"


def backdate_imports(shop, hours=24):
    with shop.file.connection.write_transaction() as db:
        db.execute("UPDATE imports SET made_at = strftime('%Y-%m-%dT%H:%M:%S', made_at, ?)", [f"-{hours} hours"])


def test_only_the_first_import_sets_the_export_directory(shop, export_directory, tmp_path):
    shop.end_of_day.import_selected_files([write_export(tmp_path / "desktop" / "day2.csv", make_day_csv(2))])
    assert shop.settings.export_folder == export_directory


def test_unset_export_directory_raises(shop):
    with pytest.raises(PosbasketError, match="No export folder"):
        shop.end_of_day.import_new_files()


def test_one_run_imports_all_new_exports_and_the_next_imports_none(shop, export_directory):
    write_export(export_directory / "day2.csv", make_day_csv(2))
    write_export(export_directory / "DAY3.CSV", make_day_csv(3), age_seconds=30)
    summary = shop.end_of_day.import_new_files().summary
    assert (summary.files, get_receipt_counts(summary), summary.last_day) == (
        ("day2.csv", "DAY3.CSV"),
        (4, 0, 0),
        date(2026, 3, 3),
    )
    assert shop.end_of_day.import_new_files().summary is None
    assert len(shop.imports.list_imports()) == 2


def test_appended_file_is_imported_again(shop, export_directory):
    write_export(export_directory / "day1.csv", make_day_csv(1) + make_day_csv(2, header=""), age_seconds=30)
    assert get_receipt_counts(shop.end_of_day.import_new_files().summary) == (2, 0, 2)


def test_newest_export_takes_precedence_regardless_of_name(shop, export_directory):
    write_export(export_directory / "b.csv", make_day_csv(2), age_seconds=50)
    write_export(export_directory / "a.csv", make_day_csv(2).replace("Tea", "Cocoa"), age_seconds=20)
    shop.end_of_day.import_new_files()
    assert get_basket_products(shop)[-1] == ["Cocoa"]


def test_unrelated_files_are_skipped_and_only_recent_ones_are_reported(shop, export_directory):
    backdate_imports(shop)
    bank_statement = "Date,Description,Amount\n2026-03-02,Rent,-900.00\n2026-03-02,Milk Ltd,-35.10\n"
    for name, content in [
        ("bank.csv", bank_statement),
        ("notes.txt", "call the baker\nfix door\n"),
        ("menu.pdf", b"%PDF"),
    ]:
        write_export(export_directory / name, content)
        write_export(export_directory / f"old {name}", content, age_seconds=10 * 86_400)
    write_export(export_directory / "~$day2.xlsx", b"lock")
    write_export(export_directory / "other shop" / "day5.csv", make_day_csv(5))
    result = shop.end_of_day.import_new_files()
    assert (result.summary, set(result.skipped_files), result.should_retry) == (
        None,
        {"bank.csv", "notes.txt"},
        False,
    )
    assert shop.end_of_day.import_new_files() == result


def test_corrupt_export_is_reported_and_does_not_block_others(shop, export_directory):
    write_export(export_directory / "day2.zip", b"PK\x03\x04 cut off")
    write_export(export_directory / "day3.csv", make_day_csv(3))
    result = shop.end_of_day.import_new_files()
    assert (get_receipt_counts(result.summary), "damaged" in result.skipped_files["day2.zip"]) == ((2, 0, 0), True)
    with zipfile.ZipFile(export_directory / "day2.zip", "w") as archive:
        archive.writestr("day2.csv", make_day_csv(2))
    write_export(export_directory / "day2.zip", (export_directory / "day2.zip").read_bytes())
    assert get_receipt_counts(shop.end_of_day.import_new_files().summary) == (2, 0, 0)


def test_new_layout_is_accepted_after_one_manual_import(shop, export_directory):
    backdate_imports(shop)
    for day in (2, 3):
        write_export(
            export_directory / f"day{day}.csv", make_day_csv(day, HEADER.replace("Price", "Price,Table"), ",4")
        )
    assert set(shop.end_of_day.import_new_files().skipped_files) == {"day2.csv", "day3.csv"}
    shop.end_of_day.import_selected_files([export_directory / "day2.csv"])
    assert shop.end_of_day.import_new_files().summary.files == ("day3.csv",)


def test_export_from_another_outlet_is_skipped(shop, tmp_path):
    header = HEADER.replace("Price", "Price,Outlet")
    shop.end_of_day.import_selected_files(
        [write_export(tmp_path / "in" / "quay1.csv", make_day_csv(1, header, ",Quay"))]
    )
    backdate_imports(shop)
    write_export(tmp_path / "in" / "quay2.csv", make_day_csv(2, header, ",Quay"))
    write_export(tmp_path / "in" / "hill2.csv", make_day_csv(2, header, ",Hill"))
    result = shop.end_of_day.import_new_files()
    assert (result.summary.files, "Hill" in result.skipped_files["hill2.csv"]) == (("quay2.csv",), True)


def test_export_with_unrelated_products_is_skipped(shop, tmp_path):
    def make_csv(product_prefix, day):
        return HEADER + "".join(
            f"{index // 2},2026-03-0{day} 10:{index // 2:02},{product_prefix} {index},1,2.00\n" for index in range(30)
        )

    shop.end_of_day.import_selected_files([write_export(tmp_path / "in" / "cafe1.csv", make_csv("Cake", 1))])
    write_export(tmp_path / "in" / "cafe2.csv", make_csv("Cake", 2))
    write_export(tmp_path / "in" / "garage2.csv", make_csv("Bolt", 2))
    assert shop.end_of_day.import_new_files().summary.files == ("cafe2.csv",)


def test_text_note_is_not_accepted_as_a_basket_file(shop, tmp_path):
    shop.end_of_day.import_selected_files([write_export(tmp_path / "in" / "mon.txt", "tea,scone\ntea\npie,peas,tea\n")])
    write_export(tmp_path / "in" / "tue.txt", "pie,peas\nscone\ntea,bun,pie\n")
    write_export(tmp_path / "in" / "todo.txt", "mop,bleach\nrota\nbulbs,fuse,tape\n")
    assert shop.end_of_day.import_new_files().summary.files == ("tue.txt",)


def test_file_being_written_is_deferred_to_the_next_run(shop, export_directory):
    # A modification time in the future must not shorten the wait.
    path = write_export(export_directory / "day2.csv", make_day_csv(2)[:-9], age_seconds=-3600)

    def finish_writing(_stage, _fraction):
        write_export(path, make_day_csv(2))

    result = shop.end_of_day.import_new_files(progress=Progress(finish_writing))
    assert (result.summary, result.should_retry, list(result.skipped_files)) == (None, True, ["day2.csv"])
    assert get_receipt_counts(shop.end_of_day.import_new_files().summary) == (2, 0, 0)


def test_incomplete_download_is_deferred(shop, export_directory):
    write_export(export_directory / "day2.csv", "")
    partial_path = write_export(export_directory / "day2.csv.part", make_day_csv(2))
    assert shop.end_of_day.import_new_files().should_retry
    partial_path.replace(export_directory / "day2.csv")
    assert get_receipt_counts(shop.end_of_day.import_new_files().summary) == (2, 0, 0)


@pytest.mark.parametrize("column_order", [(0, 1, 2, 3, 4), (2, 4, 3, 1, 0), (0, 2, 3, 4, 1), (1, 0, 4, 3, 2)])
def test_complete_export_repairs_an_import_truncated_at_any_byte(tmp_path, column_order):
    def make_reordered_csv(day):
        return "".join(
            ",".join(row.split(",")[index] for index in column_order) + "\n" for row in make_day_csv(day).splitlines()
        )

    with Shop.open(tmp_path / "reference") as reference_shop:
        reference_shop.end_of_day.import_selected_files(
            [write_export(tmp_path / "in" / "day1.csv", make_reordered_csv(1))]
        )
        initial_path = shutil.copyfile(tmp_path / "reference", tmp_path / "start")
        write_export(tmp_path / "in" / "day12.csv", make_reordered_csv(12))
        reference_shop.end_of_day.import_new_files()
        expected = get_visible_state(reference_shop)
    for length in range(len(HEADER) + 30, len(make_reordered_csv(12))):
        with Shop.open(shutil.copyfile(initial_path, tmp_path / "truncated")) as shop:
            shop.file.connection.db.execute("PRAGMA synchronous = OFF")
            for content in (make_reordered_csv(12)[:length], make_reordered_csv(12)):
                write_export(tmp_path / "in" / "day12.csv", content)
                shop.end_of_day.import_new_files()
            assert get_visible_state(shop) == expected, make_reordered_csv(12)[:length]


def test_missing_directory_raises_and_relocated_files_are_not_reimported(shop, export_directory, tmp_path):
    moved_directory = shutil.copytree(export_directory, tmp_path / "F", copy_function=shutil.copyfile)
    os.utime(moved_directory / "day1.csv", (time.time() - 3600,) * 2)
    shutil.rmtree(export_directory)
    with pytest.raises(ExportDirectoryUnavailable, match="USB stick") as error:
        shop.end_of_day.import_new_files()
    assert error.value.directory == export_directory
    shop.update_settings(export_folder=moved_directory)
    assert shop.end_of_day.import_new_files().summary is None


def test_manual_import_updates_a_moved_export_directory(shop, export_directory, tmp_path):
    moved_directory = export_directory.rename(tmp_path / "F")
    shop.end_of_day.import_selected_files([write_export(moved_directory / "day2.csv", make_day_csv(2))])
    assert (shop.settings.export_folder, shop.end_of_day.import_new_files().summary) == (moved_directory, None)


def test_undone_import_is_not_repeated_until_its_file_changes(shop, export_directory):
    write_export(export_directory / "day2.csv", make_day_csv(2))
    shop.imports.undo_import(shop.end_of_day.import_new_files().summary.id)
    assert shop.end_of_day.import_new_files().summary is None
    write_export(export_directory / "day2.csv", make_day_csv(2), age_seconds=30)
    assert "undid" in shop.end_of_day.import_new_files().skipped_files["day2.csv"]
    write_export(export_directory / "day2.csv", make_day_csv(2).replace("Tea", "Cocoa"))
    assert get_receipt_counts(shop.end_of_day.import_new_files().summary) == (2, 0, 0)


def test_restore_makes_later_exports_new_again(shop, export_directory):
    backup = shop.backups.create_backup().backup
    write_export(export_directory / "day2.csv", make_day_csv(2))
    shop.end_of_day.import_new_files()
    shop.backups.restore_backup(backup)
    assert get_receipt_counts(shop.end_of_day.import_new_files().summary) == (2, 0, 0)


def test_cancelled_run_leaves_the_files_unprocessed(shop, export_directory):
    write_export(export_directory / "day2.csv", make_day_csv(2))
    progress = Progress(lambda stage, _fraction: stage == "Adding up the days" and progress.cancel())
    with pytest.raises(Cancelled):
        shop.end_of_day.import_new_files(progress=progress)
    assert get_receipt_counts(shop.end_of_day.import_new_files().summary) == (2, 0, 0)


@pytest.mark.parametrize("names", [("20260301", "20260302"), ("2026/03/01", "2027/01/02")])
def test_date_subdirectories_are_scanned(shop, tmp_path, names):
    shop.end_of_day.import_selected_files([write_export(tmp_path / "in" / names[0] / "items.csv", make_day_csv(1))])
    write_export(tmp_path / "in" / names[1] / "items.csv", make_day_csv(2))
    assert shop.end_of_day.import_new_files().summary.files == (f"{names[1]}/items.csv",)


def test_manually_imported_directory_is_not_imported_again(shop, tmp_path):
    for day in (1, 2):
        write_export(tmp_path / "in" / f"day{day}.csv", make_day_csv(day))
    shop.end_of_day.import_selected_files([tmp_path / "in"])
    assert (shop.settings.export_folder, shop.end_of_day.import_new_files().summary) == (tmp_path / "in", None)


def test_new_shop_accepts_only_known_till_formats(shop, tmp_path, data):
    for path in (data / "tills" / "square").glob("items-2026*"):
        write_export(tmp_path / "in" / path.name, path.read_bytes())
    write_export(tmp_path / "in" / "day1.csv", make_day_csv(1))
    shop.update_settings(export_folder=tmp_path / "in")
    result = shop.end_of_day.import_new_files()
    assert (result.summary.receipts_added, list(result.skipped_files)) == (400, ["day1.csv"])
