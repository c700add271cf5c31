from PySide6.QtGui import QTextLayout

from posbasket.reports.layout.templates import COMMON_TEMPLATE


def test_number_after_an_rtl_name_that_ends_in_a_digit_is_drawn_to_its_right(qapp):
    block = COMMON_TEMPLATE.render_block("paragraph", 600, "They also take قهوة 2; 9 of 100 others do.")
    (text,) = block.iter_texts()
    layout = QTextLayout(text)
    layout.beginLayout()
    line = layout.createLine()
    layout.endLayout()

    def get_x(substring):
        return line.glyphRuns(text.index(substring), 1)[0].positions()[0].x()

    assert sorted(["9", ";", "ق", "2"], key=get_x) == ["2", "ق", ";", "9"]
