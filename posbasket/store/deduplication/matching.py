"""Finding the receipts of a new file that the shop already has. The manual's receipts.md gives the rules."""

from dataclasses import dataclass

import numpy as np
from sqlite_utils import Database

from posbasket.core.arrays import BoolArray, IntArray, find_indices, is_in, match_equal_keys, sort_unique
from posbasket.core.money import MISSING
from posbasket.core.periods import NO_DAY, SECONDS_PER_DAY
from posbasket.core.progress import Progress
from posbasket.core.questions import Questionnaire
from posbasket.store.database.bulk import IN_LIST, to_json_array
from posbasket.store.deduplication.file_pair import FilePair
from posbasket.store.deduplication.files import ImportedFile, read_file, select_active_file_ids
from posbasket.store.deduplication.match_keys import NameKeys, ReceiptKeys, normalize_number
from posbasket.store.deduplication.provenance import Occurrences
from posbasket.store.importing.batch import ReceiptBatch, load_receipts, select_receipt_ids


@dataclass(frozen=True, eq=False)
class Matches:
    """The arrays have one value per receipt of the new file."""

    identity: IntArray  # of the stored receipt that it is, or MISSING
    version_id: IntArray  # of the stored version that it equals, or MISSING
    is_contested: BoolArray  # the version that counts must be chosen anew
    merged: dict[int, int]  # identities that the new file shows to be parts of one receipt: part to whole


def match_receipts(
    db: Database, batch: ReceiptBatch, file: ImportedFile, questionnaire: Questionnaire, progress: Progress
) -> Matches:
    """Compare `batch`, the receipts of `file`, with each stored file that it could overlap, newest first."""
    identity, version_id = np.full((2, len(batch)), MISSING)
    matches = Matches(identity, version_id, np.zeros(len(batch), np.bool_), {})
    stored = load_receipts(db, _select_candidate_ids(db, batch, file))
    if not len(stored):
        return matches
    names, occurrences = NameKeys(db), Occurrences.load(db)
    new_keys, stored_keys = ReceiptKeys(batch, names), ReceiptKeys(stored, names)
    is_free = np.ones(len(stored), np.bool_)
    others = [read_file(db, file_id) for file_id in occurrences.find_file_ids(stored.id).tolist()]
    pending_ids = {other.id for other in others}
    for other in sorted(others, key=lambda other: (other.is_active, other.id), reverse=True):
        progress.raise_if_cancelled()
        new_indices = _find_nearby(batch, file, other)
        if other.id not in pending_ids or not len(new_indices) or (file.till and other.till not in ("", file.till)):
            continue
        stored_indices = find_indices(stored.id, occurrences.get_receipt_ids(other.id))
        stored_indices = stored_indices[stored_indices >= 0]
        pair = FilePair((file, other), new_keys.take(new_indices), stored_keys.take(stored_indices), questionnaire)
        found = pair.match_receipts()
        is_found = (found >= 0) & is_free[stored_indices]
        if not other.is_active and questionnaire.asked.keys() & {"overlap", "continued-number"}:
            # The earlier reading may have been joined with another file by an answer that the owner has since changed.
            file_ids, indices = occurrences.find_occurrences(stored.id)
            active_identities = stored.identity[indices[is_in(file_ids, select_active_file_ids(db))]]
            is_found &= ~is_in(stored.identity[stored_indices], active_identities)
        if not is_found.any():
            continue
        indices, found_identities = new_indices[found[is_found]], stored.identity[stored_indices[is_found]]
        identity[indices] = np.where(identity[indices] == MISSING, found_identities, identity[indices])
        if other.is_active and file.has_line_times and new_keys.has_numbers:
            is_part = identity[indices] != found_identities
            parts, wholes = found_identities[is_part].tolist(), identity[indices[is_part]].tolist()
            matches.merged.update(zip(parts, wholes, strict=True))
        if other.is_active:
            matches.is_contested[indices] |= bool(file.is_interleaved or other.is_interleaved)  # equal parts may add up
        is_free &= ~is_in(stored.identity, found_identities)
        pending_ids = set(occurrences.find_file_ids(stored.id[is_free]).tolist())
    if not is_free.all():
        equal, equal_stored = match_equal_keys(identity + new_keys.version, stored.identity + stored_keys.version)
        version_id[equal] = stored.id[equal_stored]
        matches.is_contested[equal] |= stored.family[equal_stored] != MISSING
        matches.is_contested[(identity != MISSING) & (version_id == MISSING)] = True
    return matches


def _find_nearby(batch: ReceiptBatch, file: ImportedFile, other: ImportedFile) -> IntArray:
    """Return the indices of the receipts that could be in `other`."""
    if file.has_unique_numbers or not (file.last_timestamp and other.last_timestamp):
        return np.arange(len(batch))
    first_day, last_day = other.first_timestamp // SECONDS_PER_DAY, other.last_timestamp // SECONDS_PER_DAY
    return np.flatnonzero((batch.day >= first_day - 1) & (batch.day <= last_day + 1))


def _select_candidate_ids(db: Database, batch: ReceiptBatch, file: ImportedFile) -> IntArray:
    """Return the ids of the stored receipts that could be in the file. Their count does not grow with the history."""
    if not db.execute("SELECT 1 FROM receipts").fetchone():
        return np.empty(0, np.int64)
    days = sort_unique(batch.day).astype(np.int64)
    nearby_days = np.concatenate([days - 1, days, days + 1, [NO_DAY] * bool(batch.number[0])]).astype(np.int64)
    ids = select_receipt_ids(db, f"day {IN_LIST}", [to_json_array(nearby_days)])
    if batch.number[0] and (file.has_unique_numbers or not file.last_timestamp):
        numbers = {*batch.number, *map(normalize_number, batch.number)}
        ids = sort_unique(np.concatenate([ids, select_receipt_ids(db, f"number {IN_LIST}", [to_json_array(numbers)])]))
    return ids
