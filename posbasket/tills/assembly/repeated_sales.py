"""Points out receipts that a till seems to have recorded twice."""

import numpy as np

from posbasket.core.i18n import _
from posbasket.core.periods import SECONDS_PER_DAY
from posbasket.core.receipts import Lines, LineState, Receipts
from posbasket.tills.errors import format_name_list

_MIN_LINE_COUNT = 3
_MAX_GAP_SECONDS = 5


def describe_repeated_sales(receipts: Receipts, lines: Lines) -> list[str]:
    """Return one note that lists consecutive receipts with the same lines, seconds apart, or no note."""
    if receipts.number is None or not (receipts.seconds_of_day.clip(0) % 60).any():
        return []
    line_counts = np.diff(receipts.offsets)
    gaps = np.diff(receipts.day.astype(np.int64) * SECONDS_PER_DAY + receipts.seconds_of_day)
    is_candidate = (gaps <= _MAX_GAP_SECONDS) & (line_counts[1:] >= _MIN_LINE_COUNT) & (np.diff(line_counts) == 0)
    pairs = []
    for index in np.flatnonzero(is_candidate & (np.diff(receipts.outlet) == 0)).tolist():
        start, middle, end = receipts.offsets[index : index + 3]
        is_equal = all(np.array_equal(array[start:middle], array[middle:end]) for array in (lines.item, lines.quantity))
        if is_equal and (lines.state[start:end] == LineState.SOLD).all():
            pairs.append(
                _("{first} and {second}").format(first=receipts.number[index], second=receipts.number[index + 1])
            )
    note = _(
        "These receipts hold the same items, seconds apart, so the till may have one sale twice. Both count: {pairs}."
    )
    return [note.format(pairs=format_name_list(pairs))] if pairs else []
