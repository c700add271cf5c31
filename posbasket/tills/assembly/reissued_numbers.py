"""Finds the rows of a file at which a receipt number is issued again, by the counter model of core.numbering."""

import numpy as np
from numpy.typing import NDArray

from posbasket.core.i18n import _
from posbasket.core.numbering import MIN_CONCLUSIVE_RUN, RING_UP_SECONDS, NumberEvent, group_events, split_number
from posbasket.core.periods import NO_DAY, NO_TIME
from posbasket.core.questions import Question, Questionnaire
from posbasket.core.receipts import MAX_RECEIPT_GAP_SECONDS
from posbasket.tills.assembly.receipt_keys import ReceiptKeys
from posbasket.tills.columns import Mask


def find_reissued_numbers(keys: ReceiptKeys, number_ids: NDArray[np.integer], questionnaire: Questionnaire) -> Mask:
    """Return which runs of rows start a new receipt although their number is still in use.

    `keys` and `number_ids` have one entry per run, in file order. An id stands for a number at an outlet.
    """
    timestamps = keys.compute_timestamps()
    is_reissued = np.zeros(len(timestamps), np.bool_)
    order = np.lexsort((timestamps, number_ids))
    gaps = np.diff(timestamps[order])
    is_repeat = (np.diff(number_ids[order]) == 0) & (gaps <= MAX_RECEIPT_GAP_SECONDS)
    if keys.number is None or not is_repeat.any():
        return is_reissued
    if keys.seconds_of_day.max() == NO_TIME:
        is_reissued[:] = _has_restarting_counter(keys.number.to_list(), order[1:][is_repeat], questionnaire)
        return is_reissued
    min_gap = 0 if questionnaire.answers.get("repeated-number") == "two" else RING_UP_SECONDS
    days = np.unique(keys.day[order[1:][is_repeat & (gaps > min_gap)]])
    runs = np.flatnonzero(np.isin(keys.day, np.concatenate([days - 1, days, days + 1])) & (keys.day != NO_DAY))
    runs = runs[::-1] if timestamps[0] > timestamps[-1] else runs  # the file's order breaks ties within a minute
    runs = runs[np.argsort(timestamps[runs], kind="stable")]
    columns = timestamps[runs].tolist(), keys.number.take(runs).to_list(), keys.outlet.codes[runs].tolist()
    heads = group_events(list(map(NumberEvent, *columns, strict=True)), questionnaire)
    # Rows of one number and time are one receipt, so only the first of them in the file may start it.
    is_first_at_time = np.ones(len(timestamps), np.bool_)
    is_first_at_time[order[1:]] = ~is_repeat | (gaps > 0)
    first_at_time = np.empty_like(order)
    first_at_time[order] = order[np.maximum.accumulate(np.arange(len(order)) * is_first_at_time[order])]
    is_reissued[first_at_time[runs[np.array(heads, np.intp) == np.arange(len(runs))]]] = True
    return is_reissued


def _has_restarting_counter(numbers: list[str], repeats: NDArray[np.intp], questionnaire: Questionnaire) -> bool:
    """Return whether the numbers of a file without times restart, in which case each run of rows is a receipt.

    A file that is sorted by product repeats its numbers too, but rarely counts up by one from run to run.
    """
    steps = np.diff([split_number(number)[1] for number in numbers])
    if len(repeats) < MIN_CONCLUSIVE_RUN or max((steps == 1).mean(), (steps == -1).mean()) < 0.8:
        return False
    number = numbers[repeats[0]]
    text = _("Number {number} stands in two places among the rows of one day. Is that one bill?")
    choices = {"one": _("One bill"), "two": _("Two bills with the same number")}
    return (
        questionnaire.ask(Question("restarted-number", text.format(number=number), choices, {"number": number}))
        == "two"
    )
