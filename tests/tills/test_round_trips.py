"""Generated receipts, written in each table shape and format, are read back unchanged."""

import csv
import io
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from decimal import Decimal

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from posbasket.core.money import MONEY_SCALE
from posbasket.core.periods import to_timestamp
from posbasket.core.progress import Progress
from posbasket.tills.columns import EncodedColumn
from posbasket.tills.parsing.datetimes import parse_dates
from posbasket.tills.parsing.numbers import parse_numbers
from posbasket.tills.readers.delimited import Sheet
from tests.tills.factories import (
    Line,
    extract_baskets,
    extract_timestamps,
    get_expected_baskets,
    read_table,
    sum_net_sales,
    to_csv,
    to_xlsx,
    write_file,
)

tmp_path_settings = settings(max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture])

NAMES = ["Tea", "Café crème", "Bun", "Flat white", "Smørrebrød", "Fish & chips", "Baker's loaf", "Soup"]
SPECIAL_NAMES = [
    "Ham, cheese",
    '12" pizza',
    "A; B",
    "=1+1",
    "7up",
    "<b>Pie</b>",
    "寿司",
    "Total care",
    "Tab|let",
    "Nan",
]
DATE_FORMATS = [
    "%Y-%m-%d %H:%M",
    "%Y-%m-%dT%H:%M:%S+02:00",
    "%Y/%m/%d %H:%M:%S",
    "%d/%m/%Y %H:%M",
    "%m/%d/%y %I:%M %p",
    "%d.%m.%Y, %H:%M",
    "%d-%b-%Y %I:%M\u202f%p",
    "%A, %B %d, %Y %H:%M",
    "%Y%m%d %H%M%S",
]
HEADERS = [
    ["Receipt", "Date", "Item", "Qty", "Unit price", "Line total"],
    ["BON-NR.", "DATUM", "ARTIKEL", "MENGE", "EINZELPREIS", "GESAMT"],
    ["n° ticket ", "date ", "libellé ", "qté ", "prix unitaire ", "montant "],
    ["order_id", "created_at", "product_name", "quantity", "unit_price", "amount"],
]


@dataclass(frozen=True)
class MoneyFormat:
    separators: str  # the optional thousands separator, then the decimal separator
    currency_template: str
    negative_template: str

    def format_amount(self, amount):
        thousands, decimal = self.separators[:-1], self.separators[-1]
        text = self.currency_template.format(f"{abs(amount):,.2f}".translate({ord(","): thousands, ord("."): decimal}))
        return self.negative_template.format(text) if amount < 0 else text


@dataclass(frozen=True)
class FileFormat:
    separator: str
    encoding: str
    line_terminator: str
    has_title: bool
    has_total_row: bool
    has_empty_row: bool
    is_workbook: bool

    def write_and_read(self, directory, header, rows, column_order):
        empty_row = [""] * len(header)
        rows = [
            header,
            *rows[:1],
            *[empty_row] * self.has_empty_row,
            *rows[1:],
            *[["Total", *empty_row[1:]]] * self.has_total_row,
        ]
        rows = [["Sales report"], []] * self.has_title + [
            [row[index] for index in column_order if index < len(row)] for row in rows
        ]
        text = to_csv(rows, self.separator).replace("\r\n", self.line_terminator)
        content = to_xlsx({"Sheet": rows}) if self.is_workbook else text.encode(self.encoding)
        sales = read_table(write_file(directory, content))
        assert sales.rows_read - sales.rows_kept == self.has_empty_row * (sales.rows_read > 1) + self.has_total_row
        return sales


money_formats = st.builds(
    MoneyFormat,
    st.sampled_from([".", ",", ",.", ".,", "\xa0,", "'."]),
    st.sampled_from(["{}", "${} ", "£{}", "{} €", "EUR {}", "kr. {}"]),
    st.sampled_from(["-{}", "({})", "{}-", "−{}"]),
)
file_formats = st.builds(
    FileFormat,
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\r\n", "\n", "\r"]),
    *[st.booleans()] * 3,
    st.sampled_from([False, False, False, True]),
)


@st.composite
def draw_receipts(draw, names=NAMES, min_count=2):
    """Draw receipts that start after the 12th of a month, so that the date order is unambiguous."""
    prices = {name: Decimal(draw(st.integers(1, 250_000))) / 100 for name in names}
    timestamp, result = datetime(2026, draw(st.integers(1, 12)), draw(st.integers(13, 20))), []
    for number in range(101, 101 + draw(st.integers(min_count, min_count + 10))):
        timestamp += timedelta(minutes=draw(st.integers(1, 500)))
        basket_names = draw(st.lists(st.sampled_from(names), min_size=1, max_size=4, unique=True))
        result.append([Line(number, timestamp, name, draw(st.integers(1, 12)), prices[name]) for name in basket_names])
    return result


def sum_line_totals(receipts):
    return sum(line.total for lines in receipts for line in lines)


@tmp_path_settings
@given(
    receipts=draw_receipts(NAMES + SPECIAL_NAMES),
    header=st.sampled_from(HEADERS),
    column_order=st.permutations(range(6)),
    date_format=st.sampled_from(DATE_FORMATS),
    money_format=money_formats,
    file_format=file_formats,
    omitted_column=st.sampled_from([4, 5, None]),
    newest_first=st.booleans(),
)
def test_row_per_line_round_trips(
    tmp_path, receipts, header, column_order, date_format, money_format, file_format, omitted_column, newest_first
):
    last_line = receipts[-1][0]
    refund = replace(last_line, number=999, timestamp=last_line.timestamp + timedelta(hours=1), quantity=-1)
    rows = [
        [
            line.number,
            f"{line.timestamp:{date_format}}",
            line.name,
            line.quantity,
            money_format.format_amount(line.price),
            money_format.format_amount(line.total),
        ]
        for lines in [*receipts, [refund]][:: -1 if newest_first else 1]
        for line in lines
    ]
    sales = file_format.write_and_read(
        tmp_path, header, rows, [index for index in column_order if index != omitted_column]
    )
    assert extract_baskets(sales) == get_expected_baskets(receipts)
    assert extract_timestamps(sales) == [*(lines[0].timestamp for lines in receipts), refund.timestamp]
    assert sum_net_sales(sales) == sum_line_totals(receipts) + refund.total


@tmp_path_settings
@given(
    receipts=draw_receipts(),
    column_order=st.permutations(range(4)),
    date_format=st.sampled_from(DATE_FORMATS),
    money_format=money_formats,
    file_format=file_formats,
    item_separator=st.sampled_from([", ", ";", " | "]),
    item_template=st.sampled_from(
        ["{quantity} x {name}", "{quantity}× {name}", "{name} x{quantity}", "{name} ({quantity})"]
    ),
)
def test_item_list_cell_round_trips(
    tmp_path, receipts, column_order, date_format, money_format, file_format, item_separator, item_template
):
    cells = [
        item_separator.join(item_template.format(quantity=line.quantity, name=line.name) for line in lines)
        for lines in receipts
    ]
    rows = [
        [
            lines[0].number,
            f"{lines[0].timestamp:{date_format}}",
            cell,
            money_format.format_amount(sum_line_totals([lines])),
        ]
        for lines, cell in zip(receipts, cells, strict=True)
    ]
    sales = file_format.write_and_read(tmp_path, ["Receipt", "Date", "Items", "Total"], rows, column_order)
    assert (extract_baskets(sales), sum_net_sales(sales)) == (get_expected_baskets(receipts), sum_line_totals(receipts))


@tmp_path_settings
@given(
    receipts=draw_receipts(min_count=10),
    column_order=st.permutations(range(10)),
    file_format=file_formats,
    zero_cell=st.sampled_from(["", "0"]),
)
def test_column_per_product_round_trips(tmp_path, receipts, column_order, file_format, zero_cell):
    receipts = [
        *receipts,
        *([replace(receipts[-1][0], number=200 + index, name=name)] for index, name in enumerate(NAMES)),
    ]
    rows = [
        [lines[0].number, lines[0].timestamp, *(basket.get(name, zero_cell) for name in NAMES)]
        for lines, basket in zip(receipts, get_expected_baskets(receipts), strict=True)
    ]
    assert extract_baskets(
        file_format.write_and_read(tmp_path, ["Receipt", "Date", *NAMES], rows, column_order)
    ) == get_expected_baskets(receipts)


@tmp_path_settings
@given(receipts=draw_receipts(), separator=st.sampled_from(",;\t"), padded=st.booleans())
def test_basket_per_line_round_trips(tmp_path, receipts, separator, padded):
    rows = [[line.name for line in lines] for lines in receipts] + [NAMES[:2], NAMES[1:4], NAMES[3:4]]
    text = to_csv([row + [""] * (4 - len(row)) * padded for row in rows], separator)
    assert extract_baskets(read_table(write_file(tmp_path, text))) == [dict.fromkeys(row, 1) for row in rows]


@settings(max_examples=300)
@given(st.integers(-(10**10), 10**10), money_formats)
def test_any_amount_parses_in_any_format(cents, money_format):
    column = EncodedColumn.from_cells([money_format.format_amount(Decimal(cents) / 100)])
    assert parse_numbers(column, MONEY_SCALE, ".").tolist() == [cents * MONEY_SCALE // 100]


@settings(max_examples=300)
@given(st.datetimes(datetime(1990, 1, 1), datetime(2054, 12, 31)), st.sampled_from(DATE_FORMATS))
def test_any_timestamp_parses_in_any_format(timestamp, date_format):
    timestamp = timestamp.replace(second=0, microsecond=0)
    result = parse_dates(EncodedColumn.from_cells([f"{timestamp:{date_format}}"]))
    days = result.month_first if date_format.startswith("%m") else result.day_first
    assert to_timestamp(days[1], result.seconds_of_day[1]) == timestamp


@settings(max_examples=300)
@given(
    st.lists(st.lists(st.text('ab,;"é \n', max_size=6).map(str.strip), min_size=1, max_size=4), max_size=5),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_cells_are_split_as_the_csv_module_wrote_them(rows, quoting):
    text = io.StringIO()
    csv.writer(text, quoting=quoting).writerows(rows)
    cells, offsets = Sheet("", text.getvalue().encode()).read_all_cells(0, Progress())
    assert [cell.split() for cell in cells.to_list()] == [cell.split() for row in rows for cell in row]
    assert (offsets[1:] - offsets[:-1]).tolist() == list(map(len, rows))
