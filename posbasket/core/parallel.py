"""Load balancing of row-wise work across threads."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

MIN_STEPS_PER_CHUNK = 40_000  # below this, dispatching to another thread costs more than it saves


def split_into_chunks(steps_per_row: NDArray[np.int64], max_chunks: int) -> list[slice]:
    """Partition the rows into 1 to `max_chunks` contiguous slices with approximately equal total step counts."""
    total_steps = int(steps_per_row.sum())
    chunk_count = min(total_steps // MIN_STEPS_PER_CHUNK + 1, max_chunks)
    boundaries = np.searchsorted(np.cumsum(steps_per_row), np.arange(1, chunk_count) * total_steps // chunk_count)
    return [slice(start, end) for start, end in pairwise([0, *boundaries.tolist(), len(steps_per_row)])]
