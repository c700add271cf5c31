"""Deciding whether a receipt number that recurs is an open tab or a new receipt.

Both the reader, within one file, and the store, across two files, use this one model. A till issues numbers from a
counter. A recurring number is a new receipt if the counter has come round to it, which shows in the numbers that
follow. If they continue from where the counter stood, the number belongs to a tab that is still open.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from posbasket.core.i18n import _
from posbasket.core.periods import SECONDS_PER_DAY, to_timestamp
from posbasket.core.questions import Question, Questionnaire
from posbasket.core.receipts import MAX_RECEIPT_GAP_SECONDS

RING_UP_SECONDS = 120  # lines of one number that are this close are always one receipt
MAX_COUNTER_STEP = 5  # deleted receipts and filtered exports leave gaps in the numbers
MIN_DOUBTFUL_RUN = 4  # tabs rarely reorder in counter order this many times in a row
MIN_CONCLUSIVE_RUN = 10
LOOKAHEAD_EVENTS = 200

_COUNTER = re.compile(r"(\d+)(\D*)\Z")


class NumberEvent(NamedTuple):
    """A receipt number at a time at which it has lines."""

    timestamp: int  # seconds since 1970
    number: str
    series: Hashable = 0  # numbers of different series, such as outlets, are independent


def split_number(number: str) -> tuple[str, int]:
    """Return the text around a receipt number's last digits, and their value: ("A-#", 17) for "A-017"."""
    match = _COUNTER.search(number[-40:])
    return (f"{number[: -len(match[0])]}#{match[2]}", int(match[1])) if match else (number, 0)


def group_events(events: Sequence[NumberEvent], questionnaire: Questionnaire) -> list[int]:
    """Return, for each event, the index of the first event of its receipt. `events` are in time order.

    Raises `UnansweredQuestionError` where a tab and a new receipt fit equally.
    """
    members: dict[Hashable, list[tuple[int, int]]] = defaultdict(list)
    for index, event in enumerate(events):
        pattern, value = split_number(event.number)
        members[event.series, pattern].append((index, value))
    heads = list(range(len(events)))
    for pairs in members.values():
        indices, values = zip(*pairs, strict=True)
        counter = _Counter([events[index] for index in indices], values, questionnaire)
        for index, previous in counter.find_continuations().items():
            heads[indices[index]] = heads[indices[previous]]
    return heads


def ask_if_one_receipt(topic: str, first: NumberEvent, second: NumberEvent, questionnaire: Questionnaire) -> bool:
    """Ask whether two events with one number belong to one receipt."""
    times = [to_timestamp(*divmod(event.timestamp, SECONDS_PER_DAY)) for event in (first, second)]
    text = _("Number {number} was rung up at {first:%Y-%m-%d %H:%M} and again at {second:%H:%M}. Is that one bill?")
    question = Question(
        topic,
        text.format(number=second.number, first=times[0], second=times[1]),
        {"one": _("One bill that was left open"), "two": _("Two bills with the same number")},
        {"number": second.number, "first_time": str(times[0]), "second_time": str(times[1])},
    )
    return questionnaire.ask(question) == "one"


class _Counter:
    """Replays the events of one counter."""

    def __init__(self, events: Sequence[NumberEvent], values: Sequence[int], questionnaire: Questionnaire) -> None:
        self._events, self._values, self._questionnaire = events, values, questionnaire
        self._lowest = min(values)
        self._current = -1  # the number that the counter issued last
        self._has_second_counter = False
        self._limits = {99, 999, 9999}  # the numbers after which the counter is known to start again

    def find_continuations(self) -> dict[int, int]:
        """Map each event that continues a receipt to that receipt's previous event, in time order."""
        continuations: dict[int, int] = {}
        latest: dict[int, int] = {}
        for index, value in enumerate(self._values):
            previous = latest.get(value)
            latest[value] = index
            if previous is None or self._get_gap(previous, index) > MAX_RECEIPT_GAP_SECONDS:
                self._issue_unused(index)
            elif self._get_gap(previous, index) <= RING_UP_SECONDS or not self._is_reissued(previous, index):
                continuations[index] = previous
            else:
                self._current = value
        reorders = self._select_reorders(continuations)
        has_no_tabs = self._questionnaire.answers.get("repeated-number") == "two"
        if reorders and (has_no_tabs or self._are_implausible_tabs(reorders)):
            index, previous = sorted(reorders.items(), key=lambda pair: self._get_gap(*pair))[len(reorders) // 2]
            if not self._ask_if_one_receipt("repeated-number", previous, index):
                return {index: previous for index, previous in continuations.items() if index not in reorders}
        return continuations

    def _select_reorders(self, continuations: dict[int, int]) -> dict[int, int]:
        """Return the continuations at a later time, without those of a till that times each line as it is rung up."""
        gaps = {index: gap for index, previous in continuations.items() if (gap := self._get_gap(previous, index))}
        ring_up = {index for index, gap in gaps.items() if gap <= RING_UP_SECONDS and continuations[index] == index - 1}
        times_each_line = 2 * len(ring_up) > len(gaps)
        return {
            index: continuations[index]
            for index, gap in gaps.items()
            if not (times_each_line and gap <= RING_UP_SECONDS)
        }

    def _get_gap(self, earlier: int, later: int) -> int:
        return self._events[later].timestamp - self._events[earlier].timestamp

    def _ask_if_one_receipt(self, topic: str, previous: int, index: int) -> bool:
        return ask_if_one_receipt(topic, self._events[previous], self._events[index], self._questionnaire)

    def _issue_unused(self, index: int) -> None:
        """Move the counter to a number that is not in use, unless that number is only late."""
        value = self._values[index]
        follows_pause = self._get_gap(index - 1, index) > MAX_RECEIPT_GAP_SECONDS
        if value > self._current or follows_pause or self._counts_on_from(index):
            self._current = value
        else:
            self._has_second_counter |= self._lowest < value < self._current and bool(self._get_gap(index - 1, index))

    def _counts_on_from(self, index: int) -> bool:
        run_length, counter_resumes = self._measure_run(index)
        is_wrap = self._values[index] == self._lowest < self._current - MIN_CONCLUSIVE_RUN and not counter_resumes
        if is_wrap:
            self._limits.add(self._current)
        return is_wrap or run_length >= (MIN_CONCLUSIVE_RUN if counter_resumes else MIN_DOUBTFUL_RUN)

    def _is_reissued(self, previous: int, index: int) -> bool:
        """Return whether the counter has come round to the number of this event, which is still in use."""
        value, current = self._values[index], self._current
        if current < value <= current + MAX_COUNTER_STEP:  # unless a skipped number is still to be issued
            upcoming = self._values[index + 1 : index + 1 + 2 * MAX_COUNTER_STEP]
            return (
                next((each for each in upcoming if 0 < each - current <= MAX_COUNTER_STEP and each != value), value)
                >= value
            )
        is_first_number = value == self._lowest
        run_length, counter_resumes = self._measure_run(index)
        is_at_limit = any(0 <= limit - current < MAX_COUNTER_STEP for limit in self._limits)
        wraps_as_before = is_at_limit and value < min(self._lowest + MAX_COUNTER_STEP, current - MAX_COUNTER_STEP)
        if run_length >= MIN_CONCLUSIVE_RUN or (wraps_as_before and not counter_resumes):
            self._limits.add(current)
            return True
        if counter_resumes and not (is_first_number and run_length > 1):
            return False
        could_wrap = is_first_number and (run_length > 1 or current - value >= MIN_CONCLUSIVE_RUN)
        if could_wrap or run_length >= MIN_DOUBTFUL_RUN:
            return not self._ask_if_one_receipt("restarted-number", previous, index)
        return is_first_number and self._questionnaire.answers.get("restarted-number") == "two"

    def _measure_run(self, index: int) -> tuple[int, bool]:
        """Return how many events count on from this one, and whether the counter then resumes where it stood.

        The length is 0 if the counter resumes before the run has reached it, which rules out a restart.
        """
        last, run_length = self._values[index], 1
        for later in range(index + 1, min(index + LOOKAHEAD_EVENTS, len(self._values))):
            value = self._values[later]
            if self._get_gap(later - 1, later) > MAX_RECEIPT_GAP_SECONDS:
                break
            if value > self._current and value != last and self._get_gap(index, later):
                return run_length * (0 < value - last <= MAX_COUNTER_STEP), True
            if last < value <= last + MAX_COUNTER_STEP:
                last, run_length = value, run_length + 1
        return run_length, False

    def _are_implausible_tabs(self, reorders: dict[int, int]) -> bool:
        """Return whether the reorders may be table numbers, which recur all day, or a second till's numbers.

        A second till repeats consecutive numbers: from the first on, or from a counter that stands elsewhere.
        """
        opened: dict[int, int] = {}
        runs: dict[int, tuple[int, int]] = {}  # by number: its latest reorder, and the length of the run up to it
        stray_count = 0  # of reorders that belong to no run from the first number
        for index, previous in reorders.items():
            value, opened[index] = self._values[index], opened.get(previous, previous)
            last_index, run_length = runs.get(value - 1, (index, 0))
            run_length = 1 + run_length * (self._get_gap(last_index, index) <= MAX_RECEIPT_GAP_SECONDS)
            runs[value] = index, run_length
            stray_count += value - run_length + 1 not in (self._lowest, self._values[0])
            if run_length >= MIN_DOUBTFUL_RUN or self._get_gap(opened[index], index) > MAX_RECEIPT_GAP_SECONDS:
                return True
        return self._has_second_counter or (not stray_count and len(self._values) > MIN_DOUBTFUL_RUN)
