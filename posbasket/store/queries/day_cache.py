"""The day cache: each calendar day's receipts as one binary pack, and the item statistics derived with them.

Packs contain item ids and do not depend on products or settings, so edits do not invalidate them. A pack's
fingerprint is an int64 with the day in the high 32 bits and the pack's checksum in the low 32, so it sorts by day.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap

import numpy as np
from sqlite_utils import Database

from posbasket.core.arrays import (
    BoolArray,
    IntArray,
    compute_offsets,
    find_run_offsets,
    is_in,
    pack_arrays,
    sum_segments,
    unpack_arrays,
    zero_missing,
)
from posbasket.core.money import MISSING
from posbasket.core.periods import NO_DAY, NO_TIME
from posbasket.core.progress import Progress
from posbasket.store.database.bulk import IN_LIST, select_columns, to_json_array
from posbasket.store.database.connection import Connection, write_cache_row
from posbasket.store.importing.batch import ReceiptBatch, load_receipts, select_receipt_ids
from posbasket.store.products import item_statistics
from posbasket.store.products.item_statistics import EMPTY_STATISTICS, ItemStatistics

RECEIPTS_PER_BATCH = 20_000

_PACK_DTYPES = ("<i8", "<i8", "<i8", "<i8", "<i4", "<i4", "<i4")  # of the `Ledger` fields from `id` to `item_ids`
_MANIFEST_KEY = "store.recent.1"  # the manifest holds the item statistics and the fingerprint of each expected pack
_MANIFEST_DTYPES = (*item_statistics.COLUMN_DTYPES, "<i8")

type _DayPack = tuple[int, bytes]  # the day and its pack


@dataclass(frozen=True, eq=False)
class Ledger:
    """The current version of every receipt, in time order. The fields up to `sizes` have one element per receipt."""

    day: IntArray  # calendar day
    id: IntArray
    net_total: IntArray  # MISSING if the receipt has no prices
    tax: IntArray
    shelf_total: IntArray  # `net_total`, plus `tax` if the shop's prices include tax
    seconds_of_day: IntArray
    sizes: IntArray  # how many of `item_ids` each receipt has
    item_ids: IntArray  # the purchased items of all receipts, concatenated; a receipt may repeat an item
    pack_fingerprints: IntArray  # one per day, ascending

    def take_valid_prefix(self, expected_fingerprints: IntArray) -> Ledger:
        """Return the days before the first one whose pack differs from `expected_fingerprints`."""
        fingerprints = self.pack_fingerprints
        common_length = min(len(expected_fingerprints), len(fingerprints))
        day_count = int(np.append(fingerprints[:common_length] != expected_fingerprints[:common_length], True).argmax())
        receipt_count = 0
        if day_count:
            receipt_count = int(np.searchsorted(self.day, np.int32(fingerprints[day_count - 1] >> 32), side="right"))
        lengths = {"item_ids": int(self.sizes[:receipt_count].sum()), "pack_fingerprints": day_count}
        return Ledger(*(column[: lengths.get(name, receipt_count)] for name, column in vars(self).items()))

    def append_packs(self, packs: Sequence[_DayPack]) -> Ledger | None:
        """Return this ledger followed by the receipts of `packs`, or None if a pack is corrupt."""
        if not packs:
            return self
        chunks = [list(vars(self).values())]
        for day, pack in packs:
            if (columns := unpack_arrays(pack, _PACK_DTYPES)) is None:
                return None
            fingerprint = _compute_pack_fingerprint(day, pack)
            chunks.append([np.full(len(columns[0]), day, np.int32), *columns, np.array([fingerprint])])
        return Ledger(*map(np.concatenate, zip(*chunks, strict=True)))

    def compute_trading_days(self, day_end_seconds: int) -> IntArray:
        """Return each receipt's trading day, which ends `day_end_seconds` after midnight."""
        is_early = (self.seconds_of_day != NO_TIME) & (self.seconds_of_day < day_end_seconds) & (self.day != NO_DAY)
        trading_days: IntArray = self.day - is_early
        return trading_days


EMPTY_LEDGER = Ledger(*(np.empty(0, dtype) for dtype in ("<i4", *_PACK_DTYPES, "<i8")))


@dataclass(frozen=True, eq=False)
class _CacheData:
    packs: list[_DayPack]
    statistics: ItemStatistics


def refresh_days(
    connection: Connection, days: Iterable[int], progress: Progress, batch: ReceiptBatch | None = None
) -> None:
    """Rebuild the cache for `days`, inside the write transaction that changed them.

    `batch`, if given, must be every receipt of those days, and avoids reading them back from the database.
    """
    db, changed_days = connection.db, np.array(sorted(days), np.int64)
    if not len(changed_days):
        return
    manifest = _read_manifest(connection)
    data = _build_cache_data(db, [batch] if batch else _iter_batches(db, changed_days), progress)
    if manifest:
        previous_statistics, fingerprints = manifest
        statistics = previous_statistics.drop_days(changed_days).merge_with(data.statistics)
        if statistics.is_complete_update_of(previous_statistics):
            unchanged_fingerprints = fingerprints[~is_in(_decode_days(fingerprints), changed_days)]
            _write_cache_data(db, _CacheData(data.packs, statistics), unchanged_fingerprints)
            return
    if not is_in(_read_all_days(db), changed_days).all():
        data = _build_all_days(db, progress)
    _write_cache_data(db, data, np.empty(0, np.int64))


def read_item_statistics(connection: Connection) -> ItemStatistics:
    """Return the cached item statistics, or recompute them if the cache is lost. Requires an open transaction."""
    manifest = _read_manifest(connection)
    return manifest[0] if manifest else _build_all_days(connection.db, Progress()).statistics


def read_ledger(connection: Connection, previous: Ledger = EMPTY_LEDGER) -> Ledger:
    """Return the ledger, reusing `previous` up to the first day that has changed. Requires an open transaction.

    A missing or corrupt cache is rebuilt, and saved if the file can be written without waiting.
    """
    db = connection.db
    if manifest := _read_manifest(connection):
        _statistics, fingerprints = manifest
        prefix = previous.take_valid_prefix(fingerprints)
        days = to_json_array(_decode_days(fingerprints[len(prefix.pack_fingerprints) :]))
        packs = db.execute(f"SELECT day, pack FROM day_packs WHERE day {IN_LIST} ORDER BY day", [days]).fetchall()
        if (ledger := prefix.append_packs(packs)) and np.array_equal(ledger.pack_fingerprints, fingerprints):
            return ledger
    data = _build_all_days(db, Progress())
    if data.packs:
        connection.defer_cache_write(lambda db: _write_cache_data(db, data, np.empty(0, np.int64)))
    ledger = EMPTY_LEDGER.append_packs(data.packs)
    assert ledger
    return ledger


def _read_manifest(connection: Connection) -> tuple[ItemStatistics, IntArray] | None:
    """Return the item statistics and the expected pack fingerprints, or None if they are absent or corrupt."""
    columns = unpack_arrays(connection.read_cache(_MANIFEST_KEY), _MANIFEST_DTYPES)
    return (ItemStatistics(*columns[:-1]), columns[-1]) if columns else None


def _read_all_days(db: Database) -> IntArray:
    return np.sort(select_columns(db, ["day"], "(SELECT DISTINCT day FROM receipts)")[0])


def _iter_batches(db: Database, days: IntArray) -> Iterator[ReceiptBatch]:
    """Yield the current receipts of `days`, in batches of whole days with about RECEIPTS_PER_BATCH receipts."""
    day_counts = db.execute(
        f"SELECT day, count(*) FROM receipts WHERE day {IN_LIST} GROUP BY day ORDER BY day", [to_json_array(days)]
    )
    days_by_batch: dict[int, list[int]] = {}
    total_count = 0
    for day, receipt_count in day_counts.fetchall():
        days_by_batch.setdefault(total_count // RECEIPTS_PER_BATCH, []).append(day)
        total_count += receipt_count
    for batch_days in days_by_batch.values():
        yield load_receipts(db, select_receipt_ids(db, f"day {IN_LIST} AND NOT replaced", [to_json_array(batch_days)]))


def _build_all_days(db: Database, progress: Progress) -> _CacheData:
    return _build_cache_data(db, _iter_batches(db, _read_all_days(db)), progress)


def _build_cache_data(db: Database, batches: Iterable[ReceiptBatch], progress: Progress) -> _CacheData:
    (tax_inclusive_file_ids,) = select_columns(db, ["id"], "files WHERE tax_in_price")
    packs, statistics = list[_DayPack](), EMPTY_STATISTICS
    for batch in batches:
        progress.raise_if_cancelled()
        if (np.diff(batch.timestamp) < 0).any():
            batch = batch.take(np.argsort(batch.timestamp, kind="stable"))
        is_purchased, tax_in_price = batch.compute_purchased_mask(), is_in(batch.file_id, tax_inclusive_file_ids)
        packs += _pack_days(batch, is_purchased, tax_in_price)
        statistics = statistics.merge_with(item_statistics.compute_item_statistics(batch, is_purchased, tax_in_price))
    return _CacheData(packs, statistics)


def _pack_days(batch: ReceiptBatch, is_purchased: BoolArray, tax_in_price: BoolArray) -> Iterator[_DayPack]:
    """Pack `batch`, which holds whole days in time order. `is_purchased` is per line and `tax_in_price` per receipt."""
    sizes = sum_segments(is_purchased, batch.offsets)
    offsets, item_ids = compute_offsets(sizes), batch.item_id[is_purchased]
    net_totals, taxes = batch.sum_per_receipt(batch.amount), zero_missing(batch.sum_per_receipt(batch.tax))
    shelf_totals = net_totals + taxes * (tax_in_price & (net_totals != MISSING))
    columns = (batch.id, net_totals, taxes, shelf_totals, batch.clock, sizes)
    for start, end in pairwise(find_run_offsets(batch.day).tolist()):
        day_columns = [*(column[start:end] for column in columns), item_ids[offsets[start] : offsets[end]]]
        yield int(batch.day[start]), pack_arrays(day_columns, _PACK_DTYPES)


def _write_cache_data(db: Database, data: _CacheData, unchanged_fingerprints: IntArray) -> None:
    """Write `data` and the manifest. Stored packs are deleted unless they are in `unchanged_fingerprints`."""
    (stored_days,) = select_columns(db, ["day"], "day_packs")
    stale_days = stored_days[~is_in(stored_days, _decode_days(unchanged_fingerprints))]
    db.execute(f"DELETE FROM day_packs WHERE day {IN_LIST}", [to_json_array(stale_days)])
    db.conn.executemany("INSERT INTO day_packs (day, pack) VALUES (?, ?)", data.packs)
    new_fingerprints = starmap(_compute_pack_fingerprint, data.packs)
    fingerprints = np.sort(np.array([*unchanged_fingerprints.tolist(), *new_fingerprints], np.int64))
    write_cache_row(db, _MANIFEST_KEY, pack_arrays([*data.statistics.get_columns(), fingerprints], _MANIFEST_DTYPES))


def _compute_pack_fingerprint(day: int, pack: bytes) -> int:
    return day << 32 | int.from_bytes(pack[:4], "little")


def _decode_days(fingerprints: IntArray) -> IntArray:
    return fingerprints >> 32
