"""Column-wise inserts and selects, which are several times as fast as row-wise ones. MISSING represents NULL."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from sqlite_utils import Database

from posbasket.core.arrays import IntArray
from posbasket.core.money import MISSING

ROWS_PER_STATEMENT = 500
IN_LIST = "IN (SELECT value FROM json_each(?))"  # its parameter is `to_json_array(values)`, of any length


def to_json_array(values: IntArray | Iterable[int] | Iterable[str]) -> str:
    return json.dumps(values.tolist() if isinstance(values, np.ndarray) else list(values))


def insert_columns(
    db: Database,
    table: str,
    columns: Mapping[str, IntArray],
    on_rows_inserted: Callable[[int], None] = lambda row_count: None,
) -> None:
    """Insert `columns`, which maps column names to arrays of equal length, with multi-row statements.

    A constant column becomes an SQL literal rather than bound parameters. `on_rows_inserted` is called after each
    statement with its row count.
    """
    total_row_count = len(next(iter(columns.values())))
    if not total_row_count:
        return
    expressions, bound_columns = [], []
    for column in columns.values():
        minimum = None if column.dtype == object else int(column.min())
        if minimum is not None and minimum == column.max():
            expressions.append("NULL" if minimum == MISSING else str(minimum))
        else:
            expressions.append(f"nullif(?, {MISSING})" if minimum == MISSING else "?")
            bound_columns.append(column.view(np.int8) if column.dtype == np.bool_ else column)
    # OR FAIL avoids a statement journal. A failure rolls back the whole transaction anyway.
    prefix, row_sql = f"INSERT OR FAIL INTO {table} ({', '.join(columns)}) VALUES ", f"({','.join(expressions)})"
    full_statement = prefix + ",".join([row_sql] * ROWS_PER_STATEMENT)
    for start in range(0, total_row_count, ROWS_PER_STATEMENT):
        row_count = min(ROWS_PER_STATEMENT, total_row_count - start)
        parameters: list[object] = [None] * (row_count * len(bound_columns))
        for index, column in enumerate(bound_columns):
            parameters[index :: len(bound_columns)] = column[start : start + row_count].tolist()
        statement = full_statement if row_count == ROWS_PER_STATEMENT else prefix + ",".join([row_sql] * row_count)
        db.conn.execute(statement, parameters)
        on_rows_inserted(row_count)


def select_columns(
    db: Database, expressions: Sequence[str], source: str, parameters: Sequence[object] = ()
) -> list[IntArray]:
    """Run `SELECT expressions FROM source`, and return one int64 array per expression.

    The row order is unspecified, but the same in all arrays. Each column is transferred as one `group_concat` string.
    """
    aggregates = ", ".join(f"group_concat({expression})" for expression in expressions)
    row_count, *texts = db.execute(f"SELECT count(*), {aggregates} FROM {source}", parameters).fetchone()
    columns = [np.fromstring(text, np.int64, sep=",") if text else np.full(row_count, MISSING) for text in texts]
    if any(len(column) < row_count for column in columns):  # group_concat skips NULL
        non_null_expressions = [
            expression if len(column) == row_count else f"ifnull({expression}, {MISSING})"
            for expression, column in zip(expressions, columns, strict=True)
        ]
        return select_columns(db, non_null_expressions, source, parameters)
    return columns


def get_next_id(db: Database, table: str) -> int:
    return int(db.execute(f"SELECT ifnull(max(id), 0) + 1 FROM {table}").fetchone()[0])
