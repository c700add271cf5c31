"""Finding the receipts for which a second ledger gives the same files. Nothing here reads the imported shop.

Each `_find` function yields the name of a situation and a receipt in it, and its docstring gives the second ledger.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain, combinations, permutations

from tests.simulator.expectation import ShownRows, get_visible_till, is_at_boundary, truncate_time
from tests.simulator.exports import CATEGORIES, Export, Row
from tests.simulator.ledger import NEVER, Ledger, Product, Receipt

MIN_FILTERED_RECEIPTS = 3  # a product that is missing from fewer receipts is taken as removed by an edit
# These situations leave only the grouping of lines open, so the net sales are certain if every file is complete.
GROUPING_SITUATIONS = frozenset({"same-number-and-time", "tab-or-second-receipt", "refund-in-sale-minute"})

type Shown = dict[Receipt, ShownRows]
type Findings = Iterator[tuple[str, Receipt]]


def find_ambiguities(ledger: Ledger, exports: list[Export], shown: Shown) -> dict[Receipt, str]:
    """Return the name of the situation for each receipt that no importer can be sure of."""
    findings = chain(
        _find_number_collisions(ledger, exports, shown),
        _find_time_collisions(ledger, exports, shown),
        _find_ambiguous_joins(exports, shown),
        _find_unordered_versions(exports, shown),
        _find_ambiguous_removals(ledger, exports, shown),
        _find_unproved_filters(exports, shown),
        _find_partial_voids(shown),
        _find_cuts_like_edits(exports),
        _find_equal_rows_at_cuts(exports),
    )
    return {receipt: situation for situation, receipt in findings}


def _count_contents(rows: Iterable[Row], has_seconds: bool) -> Counter[tuple[datetime, Product, int]]:
    return Counter((truncate_time(row.time, has_seconds), row.line.product, row.line.quantity) for row in rows)


def _list_minutes(rows: Iterable[Row]) -> list[datetime]:
    return sorted(truncate_time(row.time, False) for row in rows)


def _find_number_collisions(ledger: Ledger, exports: list[Export], shown: Shown) -> Findings:
    """Two receipts have one number, and no column or file separates their tills.

    same-number-and-time: they share a time, so they could be one receipt.
    tab-or-second-receipt: tabs have line times, and one of the two is a tab that is open during the other; or two
    unnamed tills repeat each other's numbers within a day, so that any such pair could be a tab, and conversely.
    """
    groups = defaultdict(list)
    for receipt in shown:
        if receipt.number:
            groups[get_visible_till(ledger, receipt), receipt.number].append(receipt)
    rows_with_seconds = {row for export in exports if export.has_seconds for row in export.rows}
    has_line_times = "tabs-line-times" in ledger.features
    for first, second in chain.from_iterable(combinations(group, 2) for group in groups.values()):
        has_seconds = rows_with_seconds.issuperset(chain(shown[first], shown[second]))
        first_times, second_times = (
            {truncate_time(row.time, has_seconds) for row in shown[receipt]} for receipt in (first, second)
        )
        gap = max(min(first_times), min(second_times)) - min(max(first_times), max(second_times))
        if first_times & second_times:
            yield from (("same-number-and-time", receipt) for receipt in (first, second))
        elif has_line_times and gap.total_seconds() < (4 * 3600 if first.till != second.till else 0):
            tabs = [tab for tab in shown if tab.is_tab and first.till != second.till]
            yield from (("tab-or-second-receipt", receipt) for receipt in (first, second, *tabs))


def _find_time_collisions(ledger: Ledger, exports: list[Export], shown: Shown) -> Findings:
    """Without numbers, two receipts or rounds of one till share a minute.

    seconds-partly-lost: only some of their rows are in a file with seconds, so the others could belong to either.
    refund-in-sale-minute: one is a refund with the time of the other, so it could be a correction on that sale.
    deleted-or-edited: one was deleted and the other has its time, so an edit could have removed its lines.
    """
    if "no-numbers" not in ledger.features:
        return
    rows_with_seconds = {row for export in exports if export.has_seconds for row in export.rows}
    groups = defaultdict(list)
    for row in chain.from_iterable(shown.values()):
        groups[get_visible_till(ledger, row.receipt), truncate_time(row.time, False)].append(row)
    for rows in groups.values():
        times = {truncate_time(row.time, row in rows_with_seconds) for row in rows}
        if len({row.time for row in rows}) > 1 and len({row in rows_with_seconds for row in rows}) > 1:
            yield from (("seconds-partly-lost", row.receipt) for row in rows)
        elif len(times) == 1 and len({row.receipt.is_refund for row in rows}) > 1:
            yield from (("refund-in-sale-minute", row.receipt) for row in rows)
        has_deletions = "voids-deleted" in ledger.features
        if has_deletions and len(times) == 1 and len({row.receipt.voided_at for row in rows}) > 1:
            yield from (("deleted-or-edited", row.receipt) for row in rows)


def _find_ambiguous_joins(exports: list[Export], shown: Shown) -> Findings:
    """repeated-line-at-cut: a receipt ends one file and starts another, and no file has it inside.

    Equal lines on both sides could be one line or two. The rule adds the parts unless one contains the other, and
    the ledger differs from that.
    """
    for first, second in permutations(exports, 2):
        last_row, first_row = first.rows[-1], second.rows[0]
        has_seconds = first.has_seconds and second.has_seconds
        if last_row.receipt.number:
            if last_row.receipt is not first_row.receipt:
                continue
            parts = [export.rows_by_receipt[last_row.receipt] for export in (first, second)]
        else:
            time = truncate_time(last_row.time, has_seconds)
            if first.tills != second.tills or time != truncate_time(first_row.time, has_seconds):
                continue
            parts = [
                [row for row in export.rows if truncate_time(row.time, has_seconds) == time]
                for export in (first, second)
            ]
        rows = {row for row in chain(*parts) if row in shown[row.receipt]}
        if any(rows <= set(export.rows[1:-1]) for export in exports):
            continue
        head, tail = (_count_contents(part, has_seconds) for part in parts)
        joined = head | tail if head <= tail or tail <= head else head + tail
        if joined != _count_contents(rows, has_seconds):
            yield from (("repeated-line-at-cut", row.receipt) for row in chain(*parts))


def _supersedes(newer: Export, older: Export) -> bool:
    """Return whether the files show that `newer` was exported after `older`.

    An export within the time of another, and saved after it, may be an old copy or a corrected export of that time.
    """
    (newer_start, newer_end), (older_start, older_end) = (
        [truncate_time(time, False) for time in export.time_range] for export in (newer, older)
    )
    if newer_start < older_start and newer.saved_at < older.saved_at:
        return False
    return (newer_end, newer.saved_at) > (older_end, older.saved_at)


def _find_unordered_versions(exports: list[Export], shown: Shown) -> Findings:
    """version-order-unknown: a receipt changed, and no file with the new version supersedes one with the old.

    Saving a file again changes its modification time, so the opposite change gives the same files.
    """
    for older in exports:
        for receipt, rows in older.rows_by_receipt.items():
            final_rows, is_void = shown[receipt], older.shows_void(receipt)
            is_outdated = any(final_rows.get(row) != is_void for row in rows) or any(
                row.line.added_at > older.period.exported_at and _seems_removed(row, older) for row in final_rows
            )
            if is_outdated and not any(
                newer.period.exported_at > older.period.exported_at
                and receipt in newer.rows_by_receipt
                and _get_change_time(receipt, older) <= newer.period.exported_at
                and _supersedes(newer, older)
                for newer in exports
            ):
                yield "version-order-unknown", receipt


def _seems_removed(row: Row, export: Export) -> bool:
    """Return whether no filter or cut explains why `export` lacks `row`. A tab's later line may have an early time."""
    return export.covers_row(row) or (
        row.line.product.category in export.categories
        and export.time_range[0] <= row.time <= export.time_range[1]
        and not is_at_boundary(export, row.receipt)
    )


def _get_change_time(receipt: Receipt, export: Export) -> datetime:
    """Return the time of the first change to `receipt` after `export`."""
    times = [receipt.voided_at, *chain.from_iterable((line.added_at, line.removed_at) for line in receipt.lines)]
    return min(time for time in times if time > export.period.exported_at)


def _count_missing_products(export: Export, other: Export) -> Counter[Product]:
    """Count the receipts of `other`, in the time range of `export`, that hold each product that `export` lacks."""
    products, (start, end) = {row.line.product for row in export.rows}, export.time_range
    occurrences = {(row.receipt, row.line.product) for row in other.rows if start <= row.time <= end}
    return Counter(product for _receipt, product in occurrences if product not in products)


def _find_ambiguous_removals(ledger: Ledger, exports: list[Export], shown: Shown) -> Findings:
    """An edit removed a line that an older file shows, and every later file with the receipt has another explanation.

    edit-or-cut: the receipt is at the boundary of a file that is cut, or that ends where the older one does.
    edit-or-filter: the file looks filtered, and has no row to prove that the filter admits the product.
    """
    for older in exports:
        for row in older.rows:
            receipt, product, situations = row.receipt, row.line.product, []
            if row.line.removed_at == NEVER:
                continue
            for newer in exports:
                if newer.period.exported_at < row.line.removed_at or receipt not in newer.rows_by_receipt:
                    continue
                is_admitted = any(
                    other.line.product.category == product.category
                    if "category-column" in ledger.features
                    else other.line.product == product
                    for other in newer.rows
                )
                missing_counts = _count_missing_products(newer, older)
                is_filtered = newer.categories != CATEGORIES or missing_counts[product] >= MIN_FILTERED_RECEIPTS
                has_same_end = _list_minutes(newer.rows)[-1] == _list_minutes(older.rows)[-1]
                if is_at_boundary(newer, receipt) and (newer.is_cut or (has_same_end and row in shown[receipt])):
                    situations.append("edit-or-cut")
                elif product.category in newer.categories:
                    situations.append("edit-or-filter" if is_filtered and not is_admitted else "")
            if situations and all(situations):
                yield situations[0], receipt


def _find_unproved_filters(exports: list[Export], shown: Shown) -> Findings:
    """filter-or-edit: a filter removed lines, but no product from MIN_FILTERED_RECEIPTS receipts, as edits could."""
    for filtered in exports:
        if filtered.categories == CATEGORIES:
            continue
        others = [other for other in exports if other.tills == filtered.tills and other is not filtered]
        counts = chain.from_iterable(_count_missing_products(filtered, other).values() for other in others)
        if max(counts, default=0) >= MIN_FILTERED_RECEIPTS:
            continue
        for receipt in filtered.rows_by_receipt:
            rows = shown[receipt].keys()
            is_superseded = any(
                rows <= set(other.rows_by_receipt.get(receipt, ())) and _supersedes(other, filtered) for other in others
            )
            if not is_superseded and any(row.line.product.category not in filtered.categories for row in rows):
                yield "filter-or-edit", receipt


def _find_partial_voids(shown: Shown) -> Findings:
    """partly-shown-void: only some lines of a voided receipt were exported again, as if only those were voided."""
    return (("partly-shown-void", receipt) for receipt, rows in shown.items() if len(set(rows.values())) > 1)


def _find_cuts_like_edits(exports: list[Export]) -> Findings:
    """cut-or-edit: a cut removed lines of a receipt, as an edit could have done.

    The cut file holds that receipt alone, or each file that has more of its lines starts or ends with it too.
    """
    for export in (export for export in exports if export.is_cut):
        for end in (0, -1):
            receipt = export.rows[end].receipt
            row_count = len(export.rows_by_receipt[receipt])
            longer = [other for other in exports if len(other.rows_by_receipt.get(receipt, ())) > row_count]
            is_alone = len(export.rows_by_receipt) == 1
            if longer and (is_alone or all(other.rows[end].receipt is receipt for other in longer)):
                yield "cut-or-edit", receipt


def _find_equal_rows_at_cuts(exports: list[Export]) -> Findings:
    """equal-rows-at-cut: the row that ends one cut file equals the row that starts another, and no file has it inside.

    That is one row in files that overlap by it, or two units in files that adjoin.
    """
    for first, second in permutations((export for export in exports if export.is_cut), 2):
        rows = first.rows[-1], second.rows[0]
        are_equal = len({(row.receipt, row.line.product, row.line.quantity) for row in rows}) == 1
        if are_equal and not any({*rows} <= {*export.rows[1:-1]} for export in exports):
            yield "equal-rows-at-cut", rows[0].receipt
