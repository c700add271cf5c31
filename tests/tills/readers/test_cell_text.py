"""Code pages, calendars, year-first dates, sizes in item lists, and damaged compressed text."""

import io
import zipfile
from datetime import date, timedelta

import pytest

from posbasket.core.errors import PosbasketError
from posbasket.core.import_prompts import LayoutOverrides
from posbasket.tills import ReadOptions, read_sales
from tests.tills.factories import SAMPLES_DIRECTORY, extract_baskets, extract_timestamps, read_table, write_file


def make_csv(*dates, header="Receipt,Date,Item", product="Tea"):
    rows = (f"{number},{day} 09:00,{name}\n" for number, day in enumerate(dates, 1) for name in (product, "Bun"))
    return header + "\n" + "".join(rows)


def extract_days(sales):
    return [str(timestamp)[:10] for timestamp in extract_timestamps(sales)]


@pytest.mark.parametrize(
    ("encoding", "header", "product"),
    [("cp1252", "Receipt,Date,Item", "Kid’s tea"), ("cp932", "伝票番号,日付,商品名", "抹茶ラテ")],
)
def test_the_code_page_fits_the_header(tmp_path, encoding, header, product):
    content = make_csv("2026-03-14", "2026-03-15", header=header, product=product).encode(encoding)
    assert product in extract_baskets(read_table(write_file(tmp_path, content)))[0]


@pytest.mark.parametrize("ascii_receipt_count", [0, 2000])
@pytest.mark.parametrize(
    ("encoding", "product"),
    [
        *(("cp932", name) for name in ("抹茶ラテ", "おにぎり", "コーヒー", "緑茶", "牛乳", "弁当", "ｱｲｽｺｰﾋｰ")),
        *(("cp1252", name) for name in ("Kid’s tea", "Mac’n’cheese", "“Œufs” brouillés", "Größe Süßes")),
    ],
)
def test_the_code_page_fits_the_products_under_an_english_header(tmp_path, encoding, product, ascii_receipt_count):
    content = make_csv(*["2026-03-14"] * ascii_receipt_count) + f"9000,2026-03-15 09:00,{product}\n"
    assert extract_baskets(read_table(write_file(tmp_path, content.encode(encoding))))[-1] == {product: 1}


@pytest.mark.parametrize("cell", ["n/a", "NaN", "NULL"])
def test_an_unknown_quantity_is_rejected(tmp_path, cell):
    content = f"Receipt,Date,Item,Qty\n1,2026-03-14,Tea,2\n1,2026-03-14,Bun,{cell}\n2,2026-03-14,Tea,1\n"
    with pytest.raises(PosbasketError, match=f"row 3.*{cell}"):
        read_table(write_file(tmp_path, content))


@pytest.mark.parametrize(("units_row", "total_row"), [(",,,-,,$,$,-\n", ""), ("", "Total,,,34,,3.30,11.75,4.25\n")])
def test_a_units_or_total_row_does_not_change_the_code_column(tmp_path, units_row, total_row):
    path = SAMPLES_DIRECTORY / "unknown-decoy-header.csv"
    content = path.read_text().replace("Qty\n", "Qty\n" + units_row) + total_row
    assert read_table(write_file(tmp_path, content)).items == read_table(path).items


def test_an_answered_encoding_is_applied_and_stored(tmp_path):
    path = write_file(tmp_path, make_csv("2026-03-14", product="抹茶ラテ").encode("cp932"))
    (first,) = read_sales([path], ReadOptions(LayoutOverrides(answers={"encoding": "cp932"})))
    stored = {first.layout: LayoutOverrides(answers=first.questionnaire.answers)}
    (second,) = read_sales([path], ReadOptions(stored_answers_by_layout=stored))
    assert extract_baskets(first) == extract_baskets(second) == [{"抹茶ラテ": 1, "Bun": 1}]
    with pytest.raises(PosbasketError, match="not a known encoding"):
        list(read_sales([path], ReadOptions(LayoutOverrides(answers={"encoding": "nonsense"}))))


@pytest.mark.parametrize(
    ("cell", "expected"),
    [("14/03/2569", "2026-03-14"), ("2567-02-29", "2024-02-29"), ("14/03/69", "2026-03-14"), ("14/1/70", "2027-01-14")],
)
def test_buddhist_years_are_converted(tmp_path, cell, expected):
    assert extract_days(read_table(write_file(tmp_path, make_csv(cell)))) == [expected]


def test_the_year_first_order_is_stored_for_daily_files(tmp_path):
    history = read_table(write_file(tmp_path, make_csv("19/03/11", "19/03/12", "19/03/13")))
    options = ReadOptions(stored_answers_by_layout={history.layout: LayoutOverrides(date_order=history.date_order)})
    (daily,) = read_sales([write_file(tmp_path, make_csv("19/03/14"))], options)
    assert (history.date_order, extract_days(daily)) == ("ymd", ["2019-03-14"])


@pytest.mark.parametrize("expected", ["2026-03-14", "2014-03-26"])
def test_the_file_name_decides_where_the_year_is(tmp_path, expected):
    assert extract_days(read_table(write_file(tmp_path, make_csv("26/03/14"), f"sales-{expected}.csv"))) == [expected]


def test_a_single_date_is_year_first_if_no_other_reading_is_recent(tmp_path):
    day = (date.today() - timedelta(days=40)).replace(day=13)
    for cell in (f"{day:%y/%m/%d}", f"{day:%d/%m/%y}"):
        assert extract_days(read_table(write_file(tmp_path, make_csv(cell)))) == [str(day)]


@pytest.mark.parametrize(
    ("entry", "expected"), [("soap", {"gauze 5 x 4": 1, "soap": 1}), ("soap x 2", {"gauze 5": 4, "soap": 2})]
)
def test_a_size_is_a_quantity_only_if_other_items_have_one(tmp_path, entry, expected):
    content = f'Receipt,Date,Items\n1,2026-03-14,"gauze 5 x 4,{entry}"\n2,2026-03-14,"gauze 5 x 10,wool,{entry}"\n'
    assert extract_baskets(read_table(write_file(tmp_path, content)))[0] == expected


def test_a_damaged_zstd_archive_is_reported(tmp_path):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("sales.csv", make_csv("2026-03-14"))
    with pytest.raises(PosbasketError, match="damaged"):
        read_table(write_file(tmp_path, buffer.getvalue().replace(b"\x28\xb5\x2f\xfd", b"oops"), "s.zip"))
