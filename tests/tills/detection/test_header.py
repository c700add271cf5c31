"""The sample columns of a table header."""

from posbasket.tills.columns import EncodedColumn
from posbasket.tills.detection.header import TableHeader
from posbasket.tills.readers.delimited import Sheet


def test_a_sample_column_is_encoded_once_and_on_demand(monkeypatch):
    encoded_columns = []
    monkeypatch.setattr(EncodedColumn, "from_cells", lambda cells: encoded_columns.append(list(cells)))
    header = TableHeader(Sheet("sales.csv", b""), [["Receipt", "Item"], ["1", "Tea"], ["2", "Bun"]], 0)
    header.get_sample_column(1)
    assert encoded_columns == [["Tea", "Bun"]]
    assert len(header.sample_columns) == len(encoded_columns) == 2
