"""Counting how often each product is sold with each modifier, and estimating the modifier's surcharge."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from posbasket.core.arrays import IntArray, find_run_offsets, hash_rows, pack_arrays, sum_segments, unpack_arrays
from posbasket.core.money import QUANTITY_SCALE
from posbasket.core.receipts import LineState
from posbasket.core.sales import to_name_key
from posbasket.store.database.bulk import IN_LIST, select_columns, to_json_array
from posbasket.store.database.connection import Connection
from posbasket.store.queries.snapshot import Snapshot, to_decimal_amount
from posbasket.store.records import ModifierCount

DAYS_PER_QUERY = 30

_COUNT_DTYPES = ("<i8", "<i4", "<i4", "<i4")  # the count columns: shelf price, item id, modifiers id, line count
_SHELF_PRICE_SQL = (
    f"ifnull(CAST(round((amount + ifnull(tax, 0) * tax_in_price) * {QUANTITY_SCALE}.0 / quantity) AS INTEGER), 0)"
)
_SOLD_LINES_SOURCE = f"""
    receipts JOIN files ON files.id = file_id JOIN lines ON receipts.id = receipt_id
    WHERE day {IN_LIST} AND NOT replaced AND state = {LineState.SOLD:d} AND quantity > 0
"""


def count_modifiers(connection: Connection, snapshot: Snapshot) -> list[ModifierCount]:
    """Return a count for each visible product and each modifier that it was sold with. Requires an open transaction."""
    catalogue = snapshot.catalogue
    texts_by_id = dict(connection.db.execute("SELECT id, names FROM modifiers"))
    if len(texts_by_id) == 1:  # only the empty entry
        return []
    names_by_id = {
        modifiers_id: [name.strip() for name in text.split(",") if name.strip()]
        for modifiers_id, text in texts_by_id.items()
    }
    all_names = sorted((name for names in names_by_id.values() for name in names), reverse=True)
    name_by_key = {to_name_key(name): name for name in all_names}
    keys_by_id = {modifiers_id: frozenset(map(to_name_key, names)) for modifiers_id, names in names_by_id.items()}
    product_line_counts, modifier_line_counts = Counter[int](), Counter[tuple[int, str]]()
    price_counts: dict[tuple[int, frozenset[str]], Counter[int]] = defaultdict(Counter)
    product_by_item = catalogue.visible_index_by_item.tolist()
    days = snapshot.ledger.day[find_run_offsets(snapshot.ledger.day)[:-1]].tolist()
    columns = [column.tolist() for column in _read_line_counts(connection, days)]
    for price, item_id, modifiers_id, line_count in zip(*columns, strict=True):
        if (product := product_by_item[item_id]) >= 0:
            product_line_counts[product] += line_count
            for key in keys_by_id[modifiers_id]:
                modifier_line_counts[product, key] += line_count
            if price > 0:
                price_counts[item_id, keys_by_id[modifiers_id]][price] += line_count

    # A surcharge is the price difference from the same item with the same other modifiers, but without this one.
    modal_prices = {configuration: _find_modal_price(counts) for configuration, counts in price_counts.items()}
    surcharge_counts: dict[tuple[int, str], Counter[int]] = defaultdict(Counter)
    for (item_id, keys), (price, line_count) in modal_prices.items():
        for key in keys:
            if (baseline := modal_prices.get((item_id, keys - {key}))) and price >= baseline[0]:
                surcharge_counts[product_by_item[item_id], key][price - baseline[0]] += min(line_count, baseline[1])
    surcharges = {pair: _find_modal_price(counts)[0] for pair, counts in surcharge_counts.items()}
    return [
        ModifierCount(
            catalogue.visible_entries[product].name,
            name_by_key[key],
            line_count,
            product_line_counts[product],
            to_decimal_amount(surcharges.get((product, key))),
        )
        for (product, key), line_count in sorted(modifier_line_counts.items())
    ]


def _find_modal_price(price_counts: Counter[int]) -> tuple[int, int]:
    """Return the most frequent price and its count. A tie goes to the higher price: the lower may be discounted."""
    return max(price_counts.items(), key=lambda price_and_count: price_and_count[::-1])


def _read_line_counts(connection: Connection, days: list[int]) -> list[IntArray]:
    """Return the count columns of the lines sold on `days`.

    Each day's counts are cached in its `day_packs` row, so they are invalidated together with its pack.
    """
    rows = connection.db.execute("SELECT day, choices FROM day_packs")
    cached = {day: unpack_arrays(blob, _COUNT_DTYPES) for day, blob in rows}
    empty_columns = [np.empty(0, dtype) for dtype in _COUNT_DTYPES]
    uncached_days = [day for day in days if not cached.get(day)]
    computed = dict.fromkeys(uncached_days, empty_columns) | dict(_count_lines_per_day(connection, uncached_days))
    if computed:
        updates = [(pack_arrays(columns, _COUNT_DTYPES), day) for day, columns in computed.items()]
        connection.defer_cache_write(
            lambda db: db.conn.executemany("UPDATE day_packs SET choices = ? WHERE day = ?", updates)
        )
    daily_columns = [cached.get(day) or computed[day] for day in days]
    return _sum_duplicate_rows(*map(np.concatenate, zip(empty_columns, *daily_columns, strict=True)))


def _count_lines_per_day(connection: Connection, days: list[int]) -> Iterator[tuple[int, list[IntArray]]]:
    """Yield the day and the count columns for each of `days` that has sold lines."""
    for chunk_start in range(0, len(days), DAYS_PER_QUERY):
        parameters = [to_json_array(days[chunk_start : chunk_start + DAYS_PER_QUERY])]
        line_days, *columns = select_columns(
            connection.db, ["day", _SHELF_PRICE_SQL, "item_id", "modifiers_id"], _SOLD_LINES_SOURCE, parameters
        )
        order = np.argsort(line_days, kind="stable")
        for start, end in pairwise(find_run_offsets(line_days[order]).tolist()):
            prices, item_ids, modifiers_ids = (column[order[start:end]] for column in columns)
            counts = _sum_duplicate_rows(prices, item_ids, modifiers_ids, np.ones(end - start, np.int64))
            yield int(line_days[order[start]]), counts


def _sum_duplicate_rows(
    prices: IntArray, item_ids: IntArray, modifiers_ids: IntArray, line_counts: IntArray
) -> list[IntArray]:
    """Group the rows by the first three columns, and sum `line_counts`."""
    keys = hash_rows(prices, item_ids, modifiers_ids)
    order = np.argsort(keys)
    offsets = find_run_offsets(keys[order])
    rows = order[offsets[:-1]]
    return [prices[rows], item_ids[rows], modifiers_ids[rows], sum_segments(line_counts[order], offsets)]
