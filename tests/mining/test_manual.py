"""Runs the examples in the manual's Python page as doctests."""

import doctest
from pathlib import Path

MANUAL_PAGE = Path(__file__).parents[2] / "resources" / "manual" / "developer" / "python.md"


def test_the_python_examples_print_what_the_manual_shows(tmp_path, monkeypatch):
    baskets = [["Toast", "Coffee"], ["Coffee"], ["Tea", "Scone"], ["Tea"], ["Scone"]] * 40
    rows = [
        f"{receipt_number},2026-03-{2 + receipt_number // 20:02} 08:{receipt_number % 20:02},{product}\n"
        for receipt_number, basket in enumerate(baskets)
        for product in basket
    ]
    (tmp_path / "sales.csv").write_text("".join(["Receipt,Date,Product\n", *rows]))
    monkeypatch.chdir(tmp_path)
    failed_count, attempted_count = doctest.testfile(
        str(MANUAL_PAGE), False, optionflags=doctest.ELLIPSIS, encoding="utf-8"
    )
    assert attempted_count
    assert not failed_count
