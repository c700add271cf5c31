import pytest

from posbasket.core.text import strip_accents


@pytest.mark.parametrize("all_marks", [False, True])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Crème Brûlée", "Creme Brulee"),
        ("Cafe\u0301", "Cafe"),
        ("ﬁg ＸＬ", "fig XL"),
        ("Smørrebrød", "Smørrebrød"),
        ("", ""),
    ],
)
def test_text_is_decomposed_and_diacritics_are_removed(text, expected, all_marks):
    assert strip_accents(text, all_marks=all_marks) == expected


def test_japanese_voicing_marks_are_removed_only_with_all_marks():
    assert strip_accents("パン") == "ハ\u309aン"
    assert strip_accents("パン", all_marks=True) == "ハン"
