"""Groups lines into receipts."""

import numpy as np
from numpy.typing import NDArray

from posbasket.core.arrays import concatenate_ranges
from posbasket.core.questions import Questionnaire
from posbasket.core.receipts import MAX_RECEIPT_GAP_SECONDS, LineState, Receipts
from posbasket.tills.assembly.receipt_keys import ReceiptKeys
from posbasket.tills.assembly.reissued_numbers import find_reissued_numbers
from posbasket.tills.columns import Indices, Mask, factorize_rows

_MAX_CORRECTION_DELAY_SECONDS = 10 * 60  # a negative line later than this is a refund, not a correction of the sale
_EDGE_ROWS, _INTERLEAVED_EDGE_ROWS = 50, 500  # a longer overlap of two files repeats whole receipts
_INFINITE_SECONDS = np.iinfo(np.int64).max // 2  # halved so that arithmetic on it cannot overflow


def group_lines(
    keys: ReceiptKeys,
    states: NDArray[np.int8],
    is_flagged_refund: Mask,
    row_indices: Indices | None,
    has_row_per_receipt: bool,
    questionnaire: Questionnaire,
) -> tuple[Receipts, NDArray[np.int64], NDArray[np.int64] | None]:
    """Return the receipts in time order, the permutation of the lines to which their offsets refer, and `Lines.delay`.

    Each array has one entry per line: its key, its LineState, whether the till flags it as a refund, and its table row
    (None if lines and rows correspond). Without receipt numbers, lines are grouped by row if `has_row_per_receipt`,
    and otherwise by timestamp. Raises UnansweredQuestionError if a recurring number may be one receipt or two.
    """
    numbers: NDArray[np.integer]
    if keys.number is not None:
        numbers = keys.number.codes
        max_gap_seconds = _INFINITE_SECONDS if keys.has_unique_numbers else MAX_RECEIPT_GAP_SECONDS
    else:
        numbers = row_indices if has_row_per_receipt and row_indices is not None else np.zeros_like(keys.day)
        max_gap_seconds = 0
    is_returned = states == LineState.RETURNED
    # Adjacent lines usually agree in all these fields, so runs of lines are sorted instead of single lines.
    run_fields = (numbers, keys.outlet.codes, keys.day, keys.seconds_of_day, is_returned, is_flagged_refund)
    run_starts = _mark_run_starts(*run_fields).nonzero()[0]
    run_keys, is_returned_run = keys.take(run_starts), is_returned[run_starts]
    number_ids = numbers[run_starts]
    if not keys.has_unique_numbers:
        number_ids = factorize_rows([number_ids, run_keys.outlet.codes])[0]
    timestamps = run_keys.compute_timestamps()
    is_reissued = np.zeros(len(run_starts), np.bool_)
    if max_gap_seconds == MAX_RECEIPT_GAP_SECONDS and not keys.has_customer_numbers:
        # A return belongs to the sale of its number, unless numbers are known to recur on other receipts.
        is_sale = ~is_returned_run | (questionnaire.answers.get("repeated-number") == "two")
        is_reissued[is_sale] = find_reissued_numbers(run_keys.take(is_sale), number_ids[is_sale], questionnaire)
    receipt_indices, first_runs = _assign_runs_to_receipts(
        number_ids,
        timestamps,
        is_reissued,
        max_gap_seconds,
        is_returned_run,
        is_flagged_refund[run_starts] & is_returned_run,
    )

    run_order = np.argsort(receipt_indices, kind="stable")
    line_counts = np.diff(run_starts, append=len(states))
    run_lengths = line_counts[run_order]
    line_order = concatenate_ranges(run_starts[run_order], run_lengths)
    run_offsets = np.cumsum(run_lengths) - run_lengths
    offsets = np.append(run_offsets[_mark_run_starts(receipt_indices[run_order])], np.int64(len(states)))
    state_bits = np.bitwise_or.reduceat(np.left_shift(1, states[line_order], dtype=np.int8), offsets[:-1])
    is_refund = state_bits & (1 << LineState.SOLD | 1 << LineState.RETURNED) == 1 << LineState.RETURNED
    first_keys = run_keys.take(first_runs)
    receipt_numbers = None if first_keys.number is None else first_keys.number.to_list()
    is_interleaved = row_indices is None and int(_mark_run_starts(receipt_indices).sum()) > len(first_runs)
    edge_count = 1 if row_indices is not None else _INTERLEAVED_EDGE_ROWS if is_interleaved else _EDGE_ROWS
    receipts = Receipts(
        offsets,
        receipt_numbers,
        first_keys.outlet.codes,
        first_keys.day,
        first_keys.seconds_of_day,
        is_refund,
        head_rows=np.repeat(receipt_indices[:edge_count], line_counts[:edge_count])[:edge_count].tolist(),
        tail_rows=np.repeat(receipt_indices[-edge_count:], line_counts[-edge_count:])[-edge_count:].tolist(),
        is_interleaved=is_interleaved,
    )
    delays = timestamps - timestamps[first_runs][receipt_indices]
    return receipts, line_order, np.repeat(delays[run_order], run_lengths) if delays.any() else None


def _assign_runs_to_receipts(
    number_ids: NDArray[np.integer],
    timestamps: NDArray[np.int64],
    is_reissued: Mask,
    max_gap_seconds: int,
    is_returned: Mask,
    is_flagged_refund: Mask,
) -> tuple[Indices, Indices]:
    """Return each run's receipt index, with receipts in time order, and each receipt's earliest run.

    Runs with the same id form one receipt until a gap exceeds `max_gap_seconds` or the number is reissued.
    Flagged refunds, and returns long after the receipt's last sale, form separate receipts.
    """
    order = np.lexsort((timestamps, number_ids))
    starts_receipt = _mark_run_starts(number_ids[order]) | (np.diff(timestamps[order], prepend=0) > max_gap_seconds)
    starts_receipt |= is_reissued[order]
    if is_returned.any():
        groups = np.cumsum(starts_receipt) - 1
        last_sale_times = np.maximum.reduceat(
            np.where(is_returned, -_INFINITE_SECONDS, timestamps)[order], starts_receipt.nonzero()[0]
        )
        is_late = timestamps[order] > last_sale_times[groups] + _MAX_CORRECTION_DELAY_SECONDS
        is_separate = is_flagged_refund[order] | (is_returned[order] & is_late)
        subgroups = groups * 2 + is_separate
        permutation = np.argsort(subgroups, kind="stable")
        order, subgroups = order[permutation], subgroups[permutation]
        follows_gap = np.diff(timestamps[order], prepend=0) > MAX_RECEIPT_GAP_SECONDS
        starts_receipt = _mark_run_starts(subgroups) | (is_separate[permutation] & follows_gap)
    first_runs = order[starts_receipt]
    time_order = np.lexsort((first_runs, is_flagged_refund[first_runs], timestamps[first_runs]))
    ranks = np.empty_like(time_order)
    ranks[time_order] = np.arange(len(time_order))
    receipt_indices = np.empty_like(order)
    receipt_indices[order] = ranks[np.cumsum(starts_receipt) - 1]
    return receipt_indices, first_runs[time_order]


def _mark_run_starts(*arrays: NDArray[np.integer] | Mask) -> Mask:
    """Return a mask that is true at index 0 and wherever any of `arrays` differs from its previous element."""
    is_start = np.zeros(len(arrays[0]), np.bool_)
    is_start[0] = True
    for array in arrays:
        is_start[1:] |= array[1:] != array[:-1]
    return is_start
