"""What one file leaves out that another file of the same till has: products, or the rest of a cut receipt."""

from collections import Counter
from collections.abc import Iterable
from functools import cache, cached_property
from itertools import product

import numpy as np
from sqlite_utils import Database

from posbasket.core.arrays import IntArray, is_in, sort_unique
from posbasket.core.periods import SECONDS_PER_DAY
from posbasket.store.database.bulk import IN_LIST, to_json_array
from posbasket.store.deduplication.files import ImportedFile, read_edge_rows
from posbasket.store.deduplication.match_keys import NameKeys
from posbasket.store.deduplication.provenance import Occurrences
from posbasket.store.deduplication.versions import Line, Version, build_versions
from posbasket.store.importing.batch import load_receipts, select_receipt_ids

MIN_FILTERED_RECEIPTS = 3  # fewer receipts that lack a product may have been edited on the till
MIN_EXPECTED_LINES = 5  # a category that would have so many lines is absent by chance in under 1% of files

type Row = tuple[int, Line]  # a receipt's identity and one of its lines


class FileContents:
    """A file with its receipts, which are loaded only as far as a comparison needs them."""

    def __init__(self, db: Database, file: ImportedFile, occurrences: Occurrences, names: NameKeys) -> None:
        self.file, self._db, self._names = file, db, names
        self.ids = occurrences.get_receipt_ids(file.id)
        self.first_row_id, self.last_row_id = self.ids[[file.first_row_receipt, file.last_row_receipt]].tolist()
        self.compare_with = cache(lambda other: Comparison(self, other))

    def select_ids_near(self, other: ImportedFile) -> IntArray:
        """Return the ids of the receipts within a day of the time that `other` covers."""
        if not (self.file.last_timestamp and other.last_timestamp):
            return self.ids
        days = [other.first_timestamp // SECONDS_PER_DAY - 1, other.last_timestamp // SECONDS_PER_DAY + 1]
        return self.ids[is_in(self.ids, select_receipt_ids(self._db, "day BETWEEN ? AND ?", days))]

    def load_versions(self, ids: IntArray) -> list[Version]:
        return build_versions(load_receipts(self._db, sort_unique(ids)), self._names)

    def count_lines(self, ids: IntArray) -> Counter[tuple[int, int]]:
        """Return the number of lines of these receipts for each name and category."""
        query = f"SELECT item_id, count(*) FROM lines WHERE receipt_id {IN_LIST} GROUP BY 1"
        counts = Counter[tuple[int, int]]()
        for item_id, count in self._db.execute(query, [to_json_array(ids)]):
            counts[int(self._names.items[item_id]), int(self._names.categories[item_id])] += count
        return counts

    @cached_property
    def edge_rows(self) -> tuple[list[Row], list[Row]]:
        """The first and the last rows of the file, in its order."""
        head_ids, tail_ids = (self.ids[np.array(indices, np.intp)] for indices in read_edge_rows(self._db, self.file))
        versions = self.load_versions(np.append(head_ids, tail_ids))
        forward = {version.id: (version.identity, iter(version.lines)) for version in versions}
        backward = {version.id: (version.identity, reversed(version.lines)) for version in versions}
        head = [(forward[each][0], next(forward[each][1])) for each in head_ids.tolist()]
        tail = [(backward[each][0], next(backward[each][1])) for each in tail_ids[::-1].tolist()]
        return head, tail[::-1]


class Comparison:
    """How the file `contents` relates to the file `other`, in the time that both cover."""

    def __init__(self, contents: FileContents, other: FileContents) -> None:
        self._contents, self._other = contents, other
        self._ids, self._other_ids = contents.select_ids_near(other.file), other.select_ids_near(contents.file)
        is_common = is_in(self._ids, self._other_ids)
        self._common_count = int(is_common.sum())
        # By identity, the versions that only one of the files has.
        self._receipts = {each.identity: each for each in contents.load_versions(self._ids[~is_common])}
        other_only_ids = self._other_ids[~is_in(self._other_ids, self._ids)]
        self._other_receipts = {each.identity: each for each in other.load_versions(other_only_ids)}
        self._differing = [
            (version, self._other_receipts[key])
            for key, version in self._receipts.items()
            if key in self._other_receipts
        ]

    @cached_property
    def _line_counts(self) -> tuple[Counter[tuple[int, int]], ...]:
        return self._contents.count_lines(self._ids), self._other.count_lines(self._other_ids)

    @cached_property
    def _names(self) -> tuple[set[int], ...]:
        return tuple({name for name, _category in counts} for counts in self._line_counts)

    @cached_property
    def is_shifted(self) -> bool:
        """Whether the files give the same sales at different times, as after a change of time zone."""
        shifts = Counter(one.timestamp - other.timestamp for one, other in self._differing if one.rows == other.rows)
        shift, count = max(shifts.items(), key=lambda entry: entry[1], default=(0, 0))
        return abs(shift) >= 60 and count >= max(MIN_FILTERED_RECEIPTS, (len(self._differing) + self._common_count) / 2)

    @cached_property
    def lacks_first_receipts(self) -> bool:
        """Whether this file lacks most of the first receipts of `other`, though an open tab may start as early."""
        first_ids = self._other.ids[:MIN_FILTERED_RECEIPTS].tolist()
        return sum(each.id in first_ids and key not in self._receipts for key, each in self._other_receipts.items()) > 1

    @cached_property
    def renames(self) -> dict[int, int]:
        """Maps a name that only `other` has to the name that this file gives to the same lines."""
        pairs = [(one, other) for one, other in self._differing if one.rows - other.rows and other.rows - one.rows]
        if not pairs:
            return {}
        names, other_names = self._names
        votes = Counter[tuple[int, int]]()
        for version, other in pairs:
            new_lines = Counter(_describe_line(line) for line in version.lines if line.name not in other_names)
            old_lines = Counter(_describe_line(line) for line in other.lines if line.name not in names)
            for (old_name, old_figures), (new_name, figures) in product(old_lines, new_lines):
                if figures == old_figures:
                    votes[old_name, new_name] += min(old_lines[old_name, figures], new_lines[new_name, figures])
        uses = Counter(
            line.name
            for receipts, file in ((self._receipts, self._other.file), (self._other_receipts, self._contents.file))
            for _key, version in self._iter_comparable(receipts, file)
            for line in version.lines
        )
        # Between exports of different categories, two products may share a price and some receipts by chance.
        min_fraction = 0.5 if names & other_names else 1
        renames = {
            old_name: new_name
            for (old_name, new_name), count in reversed(votes.most_common())
            if count >= min_fraction * max(uses[old_name], uses[new_name])
        }
        return renames if names & other_names or 2 * len(renames) >= len(uses.keys() & other_names) else {}

    def is_filtered_out(self, line: Line) -> bool:
        """Return whether this file is filtered, and would not show `line`, which belongs to `other`."""
        return line.name in self._filtered_names or bool(self._filtered_names and line.category not in self._categories)

    @cached_property
    def _categories(self) -> set[int]:
        return {category for _name, category in self._line_counts[0]}

    @cached_property
    def _filtered_names(self) -> set[int]:
        """The products that this file leaves out, as an export of one category does. Empty if it is not filtered."""
        present = self._names[0] | self.renames.keys()
        affected, missing_names, edit_count = set[int](), set[int](), 0
        for key, version in self._iter_comparable(self._other_receipts, self._contents.file):
            names = {line.name for line in version.lines if line.name}
            if absent := names - present:
                affected.add(key)
                missing_names |= absent
            elif key in self._receipts and version.rows - self._receipts[key].rows and not names & self.renames.keys():
                edit_count += 1
        lacks_whole_receipt = not affected <= self._receipts.keys()
        is_filtered = len(affected) + lacks_whole_receipt >= max(MIN_FILTERED_RECEIPTS, 2 * edit_count)
        return missing_names if is_filtered else missing_names & self._find_names_of_absent_categories()

    def _find_names_of_absent_categories(self) -> set[int]:
        """Return the names in the categories that this file lacks although it is long enough to show them."""
        counts, other_counts = self._line_counts
        category_counts = Counter[int]()
        for (_name, category), count in other_counts.items():
            category_counts[category] += count
        min_count = max(MIN_EXPECTED_LINES * other_counts.total() / max(counts.total(), 1), 2)
        return {
            name
            for name, category in other_counts
            if category not in self._categories and category_counts[category] >= min_count
        }

    @cached_property
    def repeated_rows(self) -> list[Row] | None:
        """The rows that end one file and start the other, or None unless both are consecutive pieces of one export."""
        file, other_file = self._contents.file, self._other.file
        shared_count = len(self._differing) + self._common_count
        if file.layout != other_file.layout or shared_count == max(file.receipt_count, other_file.receipt_count):
            return None
        is_interleaved = file.is_interleaved or other_file.is_interleaved
        if shared_count > 1 and not is_interleaved:
            return None
        (head, tail), (other_head, other_tail) = self._contents.edge_rows, self._other.edge_rows
        repeated = max(_find_repeated_rows(tail, other_head), _find_repeated_rows(other_tail, head), key=len)
        if len({(key, line.name) for key, line in repeated}) > 1:
            return repeated
        # Equal rows on both sides of a cut are likelier more units, unless one part of that receipt contains the other.
        rows = {
            one.identity: (self.count_rows(one.lines), self.count_rows(other.lines)) for one, other in self._differing
        }
        parts, wholes = ({key for key, pair in rows.items() if pair[side] <= pair[1 - side]} for side in (0, 1))
        equal_count = self._common_count + len(parts & wholes)
        may_be_nested = shared_count >= min(MIN_FILTERED_RECEIPTS, file.receipt_count / 2, other_file.receipt_count / 2)
        is_contained = 4 * max(len(parts), len(wholes)) >= 3 * len(rows) and (may_be_nested or not is_interleaved)
        if is_contained or 4 * equal_count > max(shared_count, 4):
            return None
        # A cut parts only the few tabs that are open. Files that share more may be an edited or a filtered export.
        if 3 * shared_count >= min(file.receipt_count, other_file.receipt_count):
            repeat_count = sum(min(map(len, rows[key])) > 1 for key in parts | wholes)
            if 3 * repeat_count > len(rows) or (parts | wholes and self._are_filtered_differently()):
                return None
        return [(key, line) for key, line in repeated if key not in rows or key in parts | wholes]

    def _are_filtered_differently(self) -> bool:
        reverse = self._other.compare_with(self._contents)
        return any(side._find_names_of_absent_categories() & side._filtered_names for side in (self, reverse))

    def count_rows(self, lines: Iterable[Line]) -> Counter[tuple[int, int]]:
        """Return the number of lines with each name and quantity, under the names that this file uses."""
        return Counter((self.renames.get(line.name, line.name), line.quantity) for line in lines)

    def _iter_comparable(self, receipts: dict[int, Version], file: ImportedFile) -> Iterable[tuple[int, Version]]:
        """Yield the receipts that are in both files, or within the time that `file` covers."""
        for key, version in receipts.items():
            is_shared = key in self._receipts and key in self._other_receipts
            if is_shared or file.first_timestamp < version.timestamp < file.last_timestamp:
                yield key, version


def _find_repeated_rows(tail: list[Row], head: list[Row]) -> list[Row]:
    """Return the longest end of `tail` that is the start of `head`."""
    tail_keys, head_keys = ([(key, line.name, line.quantity) for key, line in rows] for rows in (tail, head))
    lengths = range(min(len(tail), len(head)), 0, -1)
    return head[: next((length for length in lengths if tail_keys[-length:] == head_keys[:length]), 0)]


def _describe_line(line: Line) -> tuple[int, tuple[int, int]]:
    """Return the name, and the figures that a rename leaves as they are."""
    return line.name, (line.quantity, line.amount)
