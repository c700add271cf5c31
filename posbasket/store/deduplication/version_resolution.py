"""Choosing the lines that count, from the occurrences of one receipt in different files.

The occurrences are ranked by the age of their exports. The newest one decides every line that its file covers. It is
complete if that is all of them. Otherwise the older ones supply the lines that it could not have shown: those outside
its time, of products that it leaves out, or beyond the row at which it was cut. The result depends only on the files
that are in the shop, so neither the order of the imports nor an undo leaves a trace.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

from posbasket.core.periods import NO_TIME, SECONDS_PER_DAY
from posbasket.core.receipts import MAX_RECEIPT_GAP_SECONDS
from posbasket.store.deduplication.coverage import FileContents
from posbasket.store.deduplication.files import ImportedFile
from posbasket.store.deduplication.versions import Line, Version

MIN_REPRESENTATIVE_RECEIPTS = 20  # a till that times each round of a tab shows one among this many receipts


class Occurrence(NamedTuple):
    version: Version
    contents: FileContents

    @property
    def file(self) -> ImportedFile:
        return self.contents.file


def resolve_version(occurrences: Sequence[Occurrence]) -> Version:
    """Return the version that counts: one of those given, or a new one that merges their lines."""
    richest = max((version for version, _contents in occurrences), key=lambda version: version.price_detail)
    if all(each is richest or _is_summary_of(each, richest) for each, _contents in occurrences) and not any(
        each.file.is_interleaved for each in occurrences
    ):
        return richest  # the usual case for a till's two exports, which needs no comparison of the files
    ranked = _rank_newest_first(occurrences)
    pieces = {one for one, other in permutations(ranked, 2) if _is_cut_short(one, other)}
    held = [(line, ranked[0]) for line in ranked[0].version.lines]
    for rank, occurrence in enumerate(ranked[1:], 1):
        if not (extra_lines := _find_extra_lines(occurrence, ranked[:rank], pieces, held)):
            continue
        if occurrence.version.price_detail == held[0][1].version.price_detail:
            held += [(line, occurrence) for line in extra_lines]
        else:  # lines with prices cannot be added to a total
            held = [(line, occurrence) for line in occurrence.version.lines]
    start = min((source.version for _line, source in held), key=lambda version: version.timestamp)
    chosen = replace(start, lines=tuple(line for line, _source in held))
    equivalent = [
        occurrence.version
        for occurrence in ranked
        if occurrence.version.void_count == chosen.void_count
        and _is_same_sale_in_more_detail(occurrence.version, chosen)
    ]
    return max(equivalent, key=lambda version: version.detail, default=chosen)


def _is_summary_of(version: Version, other: Version) -> bool:
    """Return whether `version` gives only the total of `other`, which has a price for each line."""
    return version.price_detail < other.price_detail and version.total == other.total and not version.void_count


def _is_same_sale_in_more_detail(version: Version, chosen: Version) -> bool:
    has_same_total = version.price_detail > chosen.price_detail and version.total == chosen.total
    return version.detail > chosen.detail and (has_same_total or version.is_same_sale(chosen))


def _rank_newest_first(occurrences: Sequence[Occurrence]) -> list[Occurrence]:
    """Sort by the estimated time of export, and keep at most three occurrences of each version."""
    first_saved: dict[tuple[int, ...], tuple[int, int]] = {}  # a copy of an export is no newer than the original
    for version, contents in occurrences:
        file = contents.file
        export = version.id, file.first_timestamp // 60, file.last_timestamp // 60, file.receipt_count
        first_saved[export] = min((file.saved_at_ns, file.id), first_saved.get(export, (file.saved_at_ns, file.id)))
    remaining: list[Occurrence] = []
    for version_id in dict.fromkeys(export[0] for export in sorted(first_saved, key=first_saved.__getitem__)[::-1]):
        same = [occurrence for occurrence in occurrences if occurrence.version.id == version_id]
        widest = (
            max(same, key=lambda each: (each.file.last_timestamp, -each.file.first_timestamp, each.file.receipt_count)),
            min(same, key=lambda each: (each.file.first_timestamp, -each.file.last_timestamp)),
            max(same, key=lambda each: each.file.receipt_count),
        )
        remaining += dict.fromkeys(widest)
    ranked = []
    while remaining:
        unbeaten = (each for each in remaining if not any(_is_provably_newer(other, each) for other in remaining))
        ranked.append(next(unbeaten, remaining[0]))
        remaining.remove(ranked[-1])
    return ranked


def _is_provably_newer(one: Occurrence, other: Occurrence) -> bool:
    """Return whether the contents show that `one` was exported after `other`, whenever the files were saved."""
    file, other_file = one.file, other.file
    if file.is_format_1 != other_file.is_format_1:
        return other_file.is_format_1  # which may have been misread
    if not one.version.has_number and file.has_seconds != other_file.has_seconds:
        fine, coarse = (one, other) if file.has_seconds else (other, one)
        if fine.version.rows < coarse.version.rows:
            return fine is one  # a copy without seconds has joined the receipts of one minute
    ends_later = file.last_timestamp // 60 > other_file.last_timestamp // 60
    if one.version.void_count != other.version.void_count and one.version.rows == other.version.rows:
        # A void stands, unless a longer export shows the sale again, as it does for an order that was still open.
        is_same_layout = file.layout == other_file.layout
        if one.version.void_count > other.version.void_count:
            return not (is_same_layout and other_file.last_timestamp // 60 > file.last_timestamp // 60)
        return is_same_layout and ends_later
    return ends_later and file.first_timestamp // 60 >= other_file.first_timestamp // 60


def _find_extra_lines(
    occurrence: Occurrence,
    newer: Sequence[Occurrence],
    pieces: set[Occurrence],
    held: Sequence[tuple[Line, Occurrence]],
) -> list[Line]:
    """Return the lines of `occurrence` that none of the `newer` files covers, and that `held` does not have yet.

    `pieces` are the occurrences that are known to be cut, which cover no line but their own.
    """
    lines = list(occurrence.version.lines)
    for other in newer:
        if other not in pieces and not (lines := _find_uncovered_lines(lines, occurrence, other)):
            return []
    for source in dict.fromkeys(origin for _line, origin in held):
        comparison = source.contents.compare_with(occurrence.contents)
        common_lines = [line for line, origin in held if origin is source]
        if _is_piece(source, occurrence):
            common_lines = _find_repeated_lines(source, occurrence)
        # Equal lines at different times are separate rounds, provided that both files time their lines alike.
        is_timed = source.file.layout == occurrence.file.layout and not (
            comparison.is_shifted or source.file.is_format_1 or occurrence.file.is_format_1
        )
        known = Counter((line.name, line.quantity, line.timestamp // 60 * is_timed) for line in common_lines)
        unknown_lines = []
        for line in lines:
            key = comparison.renames.get(line.name, line.name), line.quantity, line.timestamp // 60 * is_timed
            known[key] -= 1
            if known[key] < 0:
                unknown_lines.append(line)
        lines = unknown_lines
    return lines


def _find_uncovered_lines(lines: list[Line], occurrence: Occurrence, newer: Occurrence) -> list[Line]:
    """Return those of `lines`, which belong to `occurrence`, that the file of `newer` could not have shown."""
    version, file = newer.version, newer.file
    if version.id == occurrence.version.id and not (file.is_interleaved or occurrence.file.is_interleaved):
        return []
    if _is_redated(occurrence, newer):
        return []
    if _may_be_cut(newer, occurrence) and _may_be_cut(occurrence, newer):
        return lines
    comparison = newer.contents.compare_with(occurrence.contents)
    step = SECONDS_PER_DAY if NO_TIME in (version.seconds_of_day, occurrence.version.seconds_of_day) else 60
    first, last = file.first_timestamp // step, file.last_timestamp // step
    if file.has_line_times or occurrence.file.has_line_times:  # the file may be cut within its first or last minute
        first += occurrence.file.first_timestamp // step < first
        last -= occurrence.file.last_timestamp // step > last
    has_dates = file.last_timestamp and occurrence.file.last_timestamp
    return [
        line
        for line in lines
        if (has_dates and not first <= line.timestamp // step <= last) or comparison.is_filtered_out(line)
    ]


def _is_piece(occurrence: Occurrence, other: Occurrence) -> bool:
    """Return whether the two are different parts of a receipt through which an export was cut."""
    if not _may_be_cut(occurrence, other) or _is_redated(other, occurrence) or _is_redated(occurrence, other):
        return False
    return occurrence.contents.compare_with(other.contents).repeated_rows is not None


def _find_repeated_lines(piece: Occurrence, other: Occurrence) -> list[Line]:
    """Return the lines of the receipt that are among the rows which end one of the files and start the other."""
    repeated_rows = piece.contents.compare_with(other.contents).repeated_rows or ()
    return [line for identity, line in repeated_rows if identity == piece.version.identity]


def _is_cut_short(occurrence: Occurrence, other: Occurrence) -> bool:
    """Return whether `occurrence` lacks lines of `other` at an end of its file."""
    if _is_piece(occurrence, other):
        return len(_find_repeated_lines(occurrence, other)) < len(other.version.lines)
    if len(occurrence.version.lines) >= len(other.version.lines) or not _may_be_cut(occurrence, other):
        return False
    comparison = occurrence.contents.compare_with(other.contents)
    return comparison.count_rows(occurrence.version.lines) < comparison.count_rows(other.version.lines)


def _is_redated(earlier: Occurrence, later: Occurrence) -> bool:
    """Return whether the till moved the whole receipt to a later time, as some do when a tab is paid."""
    delay = later.version.timestamp - earlier.version.lines[-1].timestamp
    if delay < 60 or not earlier.version.goods <= later.version.goods:
        return False
    files = earlier.file, later.file
    has_one_time_per_receipt = sum(file.receipt_count for file in files) >= MIN_REPRESENTATIVE_RECEIPTS and not any(
        file.has_line_times for file in files
    )
    return delay > MAX_RECEIPT_GAP_SECONDS or (
        has_one_time_per_receipt and earlier.version.goods != later.version.goods
    )


def _may_be_cut(occurrence: Occurrence, other: Occurrence) -> bool:
    """Return whether `occurrence` is at an end of its file beyond which the file of `other` continues."""
    file, other_file = occurrence.file, other.file
    if file.is_interleaved or other_file.is_interleaved:
        timestamp, reach = occurrence.version.timestamp, MAX_RECEIPT_GAP_SECONDS
        comparison = occurrence.contents.compare_with(other.contents)
        starts_later = other_file.first_timestamp < file.first_timestamp or comparison.lacks_first_receipts
        return (
            comparison.repeated_rows is not None
            or (starts_later and timestamp <= file.first_timestamp + reach)
            or other_file.last_timestamp > file.last_timestamp <= timestamp + reach
        )
    ends, other_ends = (
        {end for end, row_id in enumerate((contents.first_row_id, contents.last_row_id)) if row_id == version.id}
        for version, contents in (occurrence, other)
    )
    is_exported_alone = len(ends) == 2 and not other_ends
    if (
        ends
        and 2 in (len(ends), len(other_ends))
        and occurrence.contents.compare_with(other.contents).repeated_rows is not None
    ):
        return bool(other_ends)
    return bool(ends - other_ends) and not is_exported_alone
