from posbasket.ui.widgets.factories import create_label
from posbasket.ui.widgets.table import TableColumn, TableView

SENTENCE, ISOLATED_SENTENCE = "They also take قهوة 2; 9 do.", "They also take \u2067قهوة 2\u2069; 9 do."


def test_label_isolates_rtl_names(qapp):
    label = create_label()
    label.setText(SENTENCE)
    assert label.text() == ISOLATED_SENTENCE


def test_table_cell_isolates_rtl_names(qapp):
    table = TableView("Pairings", [TableColumn("Why", str)])
    table.set_rows([SENTENCE])
    assert table.model().index(0, 0).data() == ISOLATED_SENTENCE
