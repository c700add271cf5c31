"""Fuzz targets. For any input, each parser must return a result that meets its invariants or raise PosbasketError."""

from contextlib import suppress

import numpy as np

from posbasket.core.errors import PosbasketError
from posbasket.core.import_prompts import AmbiguousColumnsError, AmbiguousDateOrderError, LayoutOverrides
from posbasket.core.money import MISSING, MONEY_SCALE
from posbasket.core.paths import get_data_directory
from posbasket.core.periods import NO_DAY, NO_TIME, SECONDS_PER_DAY, to_timestamp
from posbasket.core.receipts import LineState
from posbasket.tills import (
    ReadOptions,
    is_product_list,
    load_known_tills,
    read_baskets,
    read_inventory,
    read_product_list,
    read_sales,
)
from posbasket.tills.columns import EncodedColumn
from posbasket.tills.detection.header_terms import match_role
from posbasket.tills.parsing.datetimes import parse_dates, parse_times
from posbasket.tills.parsing.numbers import MAX_SCALED_VALUE, UNPARSABLE, parse_numbers
from tests.tills.factories import write_file


def fuzz_sales(content, directory):
    """Read `content` as sales, answering each prompt with the proposed columns or with "dmy"."""
    path, answers = write_file(directory, content), LayoutOverrides()
    for _attempt in range(3):
        try:
            for table in read_sales([path], ReadOptions(global_answers=answers)):
                _assert_invariants(table)
            return
        except AmbiguousColumnsError as prompt:
            answers = LayoutOverrides(prompt.inferred_columns, answers.date_order)
        except AmbiguousDateOrderError:
            answers = LayoutOverrides(answers.columns, "dmy")
        except PosbasketError:
            return


def fuzz_lists(content, directory):
    path = write_file(directory, content, "list.txt")
    is_product_list(path)
    for reader in (read_product_list, read_inventory):
        with suppress(PosbasketError):
            assert all(product.code or product.name for product in reader(path))
    with suppress(PosbasketError):
        baskets, _notes = read_baskets(path)
        assert (np.diff(baskets.offsets) > 0).all()


def fuzz_cells(content, _directory):
    column = EncodedColumn.from_cells(content.decode(errors="replace").split("\n"))
    for decimal_separator in ".,":
        numbers = parse_numbers(column, MONEY_SCALE, decimal_separator)
        assert (np.abs(numbers[(numbers != MISSING) & (numbers != UNPARSABLE)]) < MAX_SCALED_VALUE).all()
    for timestamps in (parse_dates(column), parse_times(column)):
        assert len(timestamps.seconds_of_day) == len(column.values)
        assert (
            (timestamps.seconds_of_day == NO_TIME)
            | (timestamps.seconds_of_day >= 0) & (timestamps.seconds_of_day < SECONDS_PER_DAY)
        ).all()
        assert all(to_timestamp(day, NO_TIME) for day in timestamps.day_first if day != NO_DAY)
    for value in column.values[:5]:
        match_role(value)


def fuzz_declarations(content, directory):
    """Use `content` as a user's till declaration. POSBASKET_HOME must be a temporary directory."""
    path = write_file(get_data_directory(), content, "tills/own.toml")
    try:
        with suppress(PosbasketError):
            header = [
                name
                for export_format in load_known_tills()[0].formats[:1]
                for names in export_format.recognise[:1]
                for name in names
            ]
            fuzz_sales("\n".join([",".join(header), ",".join("1" * len(header)), ""]).encode(), directory)
    finally:
        path.unlink()


TARGETS = {
    target.__name__.removeprefix("fuzz_"): target for target in (fuzz_sales, fuzz_lists, fuzz_cells, fuzz_declarations)
}


def _assert_invariants(table):
    receipts, lines = table.receipts, table.lines
    assert receipts.offsets[0] == 0
    assert (np.diff(receipts.offsets) > 0).all()
    assert {len(column) for column in vars(lines).values() if column is not None} == {receipts.offsets[-1]}
    assert receipts.number is None or (len(receipts.number) == len(receipts) and all(receipts.number))
    assert -1 <= lines.item.min() <= lines.item.max() < len(table.items)
    assert all(item.name or item.code for item in table.items)
    assert receipts.outlet.max() < len(table.outlets)
    assert (lines.quantity[lines.state == LineState.SOLD] >= 0).all()
    assert (np.abs(lines.quantity) < MAX_SCALED_VALUE).all()
    for money in (lines.amount, lines.tax, lines.cost):
        assert money is None or (np.abs(money[money != MISSING]) <= 4 * MAX_SCALED_VALUE).all()
    skipped = [row for rows in table.skipped_rows.values() for row in rows]
    assert len(set(skipped)) == len(skipped) < table.rows_read
