"""Marking which version of each receipt counts, after its occurrences have changed."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from sqlite_utils import Database

from posbasket.core.arrays import IntArray, is_in, sort_unique
from posbasket.core.progress import Progress
from posbasket.store.database.bulk import IN_LIST, get_next_id, to_json_array
from posbasket.store.deduplication.coverage import FileContents
from posbasket.store.deduplication.files import read_file, select_active_file_ids
from posbasket.store.deduplication.match_keys import NameKeys
from posbasket.store.deduplication.provenance import Occurrences
from posbasket.store.deduplication.version_resolution import Occurrence, resolve_version
from posbasket.store.deduplication.versions import STORED_FIELDS, Version, build_versions
from posbasket.store.importing.batch import ReceiptBatch, delete_receipts, load_receipts, select_receipt_ids

GROUPS_PER_BATCH = 2_000


@dataclass
class ResolutionResult:
    days: set[int] = field(default_factory=set)  # the days whose sales have changed
    changed: list[int] = field(default_factory=list)  # the identities that now have other goods or another total


def resolve_version_groups(db: Database, identities: IntArray, progress: Progress) -> ResolutionResult:
    """Choose the version that counts for each of `identities`, and delete the versions that no file has.

    No version counts for a receipt that only superseded files have. It stays stored, so that an undo restores it.
    """
    result = ResolutionResult()
    if not len(identities):
        return result
    identities = sort_unique(identities)
    db.execute(f"UPDATE receipts SET family = id WHERE family IS NULL AND id {IN_LIST}", [to_json_array(identities)])
    occurrences, names, active_ids = Occurrences.load(db), NameKeys(db), select_active_file_ids(db)
    get_contents = cache(lambda file_id: FileContents(db, read_file(db, file_id), occurrences, names))
    for start in range(0, len(identities), GROUPS_PER_BATCH):
        progress.raise_if_cancelled()
        selected = to_json_array(identities[start : start + GROUPS_PER_BATCH])
        batch = load_receipts(db, select_receipt_ids(db, f"family {IN_LIST}", [selected]))
        versions, families = build_versions(batch, names), batch.family.tolist()
        file_ids, indices = occurrences.find_occurrences(batch.id)
        is_active = is_in(file_ids, active_ids)
        groups: dict[int, list[Occurrence]] = defaultdict(list)
        for file_id, index in zip(file_ids[is_active].tolist(), indices[is_active].tolist(), strict=True):
            groups[families[index]].append(Occurrence(versions[index], get_contents(file_id)))
        members: dict[int, list[int]] = defaultdict(list)
        for index, family in enumerate(families):
            members[family].append(index)
        is_current = np.zeros(len(batch), np.bool_)
        for family, group in groups.items():
            chosen = resolve_version(group)
            start_index = next(index for index in members[family] if versions[index].id == chosen.id)
            equal = (index for index in (start_index, *members[family]) if _is_equal(versions[index], chosen))
            if (equal_index := next(equal, None)) is not None:
                is_current[equal_index] = True
            else:
                _insert_merged(db, batch.take(np.array([start_index])), chosen)
                result.days.add(int(batch.day[start_index]))
            if not any(chosen.is_same_sale(versions[index]) for index in members[family] if not batch.replaced[index]):
                result.changed.append(family)
        is_flipped = is_current == (batch.replaced != 0)
        result.days.update(batch.day[is_flipped].tolist())
        db.execute(
            f"UPDATE receipts SET replaced = NOT replaced WHERE id {IN_LIST}", [to_json_array(batch.id[is_flipped])]
        )
        is_current[indices] = True
        delete_receipts(db, batch.id[~is_current])
    return result


def _is_equal(version: Version, other: Version) -> bool:
    return version is other or (version.timestamp == other.timestamp and Counter(version.lines) == Counter(other.lines))


def _insert_merged(db: Database, start: ReceiptBatch, merged: Version) -> None:
    """Store `merged` as the version that counts. `start` holds the version whose number and time it takes."""
    lines = {name: np.array([getattr(line, name) for line in merged.lines]) for name in STORED_FIELDS}
    lines["delay"] = np.array([line.timestamp - merged.timestamp for line in merged.lines])
    receipt = {"id": get_next_id(db, "receipts"), "replaced": 0, "sizes": len(merged.lines)}
    replace(start, **{name: np.array([value]) for name, value in receipt.items()}, **lines).insert(db)
