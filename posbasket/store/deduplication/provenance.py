"""Which file contains which receipt version. Consecutive ids are stored as runs, so a repeated file takes one row."""

from dataclasses import dataclass

import numpy as np
from sqlite_utils import Database

from posbasket.core.arrays import IntArray, concatenate_ranges, find_run_offsets, sort_unique
from posbasket.store.database.bulk import insert_columns, select_columns


def record_occurrences(db: Database, file_id: int, ids: IntArray) -> None:
    runs = find_run_offsets(ids - np.arange(len(ids)))
    starts = runs[:-1]
    columns = {"position": starts, "first_receipt": ids[starts], "last_receipt": ids[runs[1:] - 1]}
    insert_columns(db, "sightings", {"file_id": np.full(len(starts), file_id)} | columns)


@dataclass(frozen=True, eq=False)
class Occurrences:
    """The table `sightings`: runs of receipt ids from `first` to `last`, by file and then in the file's order."""

    file_id: IntArray
    first: IntArray
    last: IntArray

    @classmethod
    def load(cls, db: Database) -> Occurrences:
        file_id, position, *run = select_columns(
            db, ["file_id", "position", "first_receipt", "last_receipt"], "sightings"
        )
        order = np.lexsort((position, file_id))
        return cls(file_id[order], run[0][order], run[1][order])

    def get_receipt_ids(self, file_id: int) -> IntArray:
        """Return the ids of a file's receipts, in its order."""
        runs = self.file_id == file_id
        return concatenate_ranges(self.first[runs], self.last[runs] - self.first[runs] + 1)

    def find_occurrences(self, ids: IntArray) -> tuple[IntArray, IntArray]:
        """Return the file id and the index in `ids` of each occurrence of the ascending `ids`, oldest file first."""
        starts = np.searchsorted(ids, self.first)
        sizes = np.searchsorted(ids, self.last, side="right") - starts
        return np.repeat(self.file_id, sizes), concatenate_ranges(starts, sizes)

    def find_file_ids(self, ids: IntArray) -> IntArray:
        """Return the ascending ids of the files that contain any of these ascending receipt `ids`."""
        return sort_unique(
            self.file_id[np.searchsorted(ids, self.last, side="right") > np.searchsorted(ids, self.first)]
        )
