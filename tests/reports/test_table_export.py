import csv
import zipfile

import pytest
from python_calamine import CalamineWorkbook

from posbasket import Baskets, association_rules, frequent_itemsets
from posbasket.core.errors import Cancelled, PosbasketError
from posbasket.core.progress import Progress
from posbasket.reports.spreadsheets import XLSX_MAX_CELL_LENGTH, XLSX_MAX_ROWS, ExportTable, save_table
from posbasket.reports.table_export import export_ideas, export_pairings, export_rules, export_suggestions
from tests.reports.factories import PLAIN_PAIRS, SPECIAL_CHARACTER_PAIRS, make_synthetic_shop

NAMES = [name for pair in SPECIAL_CHARACTER_PAIRS for name in pair] + [
    "007",
    "1/2",
    "+ Oat",
    "@SUM(A1)",
    "http://a.example",
    'a,"b"\nc',
]
parametrize_suffix = pytest.mark.parametrize("suffix", [".csv", ".xlsx"])


def read_rows(path):
    if path.suffix == ".xlsx":
        with CalamineWorkbook.from_path(path) as workbook:
            header, *rows = workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()
    else:
        with path.open(encoding="utf-8-sig", newline="") as file:
            header, *rows = csv.reader(file)
    return [dict(zip(header, row, strict=True)) for row in rows]


def mine_all_rules(baskets):
    return association_rules(frequent_itemsets(Baskets.from_lists(baskets), min_support=0.1), min_confidence=0)


@pytest.fixture(scope="module")
def many_rules():
    return mine_all_rules([list("abcdefghi"), list("abc")])


@parametrize_suffix
def test_every_rule_is_exported_in_order(many_rules, tmp_path, suffix):
    export_rules(many_rules, path := tmp_path / f"rules{suffix}")
    assert len(many_rules) > 10_000
    actual = [
        (row["antecedent"], row["consequent"], float(row["count"]), float(row["lift"])) for row in read_rows(path)
    ]
    assert actual == [
        (", ".join(rule.antecedent), ", ".join(rule.consequent), rule.count, rule.lift) for rule in many_rules
    ]


def test_text_file_has_one_rule_per_line(tmp_path):
    export_rules(mine_all_rules([["Tea\tpot", "Jam\nbun"]]), path := tmp_path / "rules.TXT")
    assert sorted(path.read_text("utf-8").splitlines()) == ["Jam bun\tTea pot", "Tea pot\tJam bun"]


@parametrize_suffix
def test_empty_rules_give_only_the_header(tmp_path, suffix):
    export_rules(mine_all_rules([["Tea"]]), path := tmp_path / f"rules{suffix}")
    assert read_rows(path) == []


def test_xlsx_stores_names_as_strings(tmp_path):
    save_table(ExportTable(["name"], [[name] for name in NAMES], len(NAMES)), path := tmp_path / "names.xlsx")
    assert [row["name"] for row in read_rows(path)] == NAMES
    with zipfile.ZipFile(path) as workbook:
        sheet = workbook.read("xl/worksheets/sheet1.xml")
    assert b"<f>" not in sheet
    assert b"hyperlink" not in sheet


def test_csv_escapes_formulas_and_has_a_byte_order_mark(tmp_path):
    save_table(ExportTable(["name", "n"], [[name, -1] for name in NAMES], len(NAMES)), path := tmp_path / "names.csv")
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    assert read_rows(path) == [{"name": f"'{name}" if name[0] in "=+@" else name, "n": "-1"} for name in NAMES]


def test_till_csv_escapes_only_executable_names(tmp_path):
    rows = [["+ Oat"], ["=1+1"], ["@SUM(A1)"]]
    save_table(ExportTable(["name"], rows, 3), path := tmp_path / "till.csv", for_till=True)
    assert path.read_bytes() == b"name\r\n+ Oat\r\n =1+1\r\n @SUM(A1)\r\n"


@parametrize_suffix
def test_pairings_and_ideas_are_exported_with_their_figures(special_character_report, tmp_path, suffix):
    pairings = [pairing for pairing, _sentence in special_character_report.pairings]
    export_pairings(pairings, path := tmp_path / f"table{suffix}")
    actual = [(row["product_1"].lstrip("'"), float(row["count"]), float(row["count_2"])) for row in read_rows(path)]
    assert actual == [(pairing.products[0], pairing.count, pairing.product_counts[1]) for pairing in pairings] != []
    export_ideas(special_character_report.ideas, path)
    actual = [(row["headline"], float(row["discount"]), float(row["extra_sales"])) for row in read_rows(path)]
    assert actual == [(idea.headline, 0.5, idea.deal.break_even_sales) for idea in special_character_report.ideas] != []


@parametrize_suffix
def test_each_product_is_listed_with_its_suggestions(tmp_path, suffix):
    with make_synthetic_shop(tmp_path / "shop.posbasket") as shop:
        export_suggestions(shop.get_suggester(), path := tmp_path / f"till{suffix}")
        rows = {row["product"]: row for row in read_rows(path)}
        assert len(rows) == 2 * len(PLAIN_PAIRS)
        for anchor, add_on in PLAIN_PAIRS:
            assert rows[anchor]["suggestion_1"] == add_on
            assert float(rows[anchor]["chance_3"]) == round(shop.suggest([anchor])[2].chance, 4)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".txt"])
def test_cancellation_preserves_the_existing_file(many_rules, tmp_path, suffix):
    (existing_path := tmp_path / f"rules{suffix}").write_bytes(b"old")
    progress = Progress(lambda _stage, fraction: fraction and progress.cancel())
    with pytest.raises(Cancelled):
        export_rules(many_rules, existing_path, progress)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize(
    "table", [ExportTable(["a"], [], XLSX_MAX_ROWS), ExportTable(["a"], [["x" * (XLSX_MAX_CELL_LENGTH + 1)]], 1)]
)
def test_table_that_exceeds_xlsx_limits_is_rejected(tmp_path, table):
    with pytest.raises(PosbasketError, match=r"as \.csv instead"):
        save_table(table, tmp_path / "table.xlsx")
    assert not list(tmp_path.iterdir())


def test_unknown_suffix_is_rejected(many_rules, tmp_path):
    with pytest.raises(PosbasketError, match=r"\.csv or \.xlsx or \.txt"):
        export_rules(many_rules, tmp_path / "rules.xls")
