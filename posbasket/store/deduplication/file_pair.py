"""Pairing the receipts of two files, on positive evidence that both files come from one till.

Two tills can use the same numbers at the same hours, so a number alone proves nothing. Receipts are first aligned by
number and time, as far as both files give them. The agreement of all aligned receipts then decides for the pair of
files as a whole. Where a second till and a corrected export both fit, the owner is asked.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from posbasket.core.arrays import BoolArray, IntArray, hash_rows, is_in, match_equal_keys, sum_segments
from posbasket.core.i18n import _
from posbasket.core.numbering import NumberEvent, ask_if_one_receipt, group_events
from posbasket.core.periods import to_timestamp
from posbasket.core.questions import Question, Questionnaire
from posbasket.core.receipts import MAX_RECEIPT_GAP_SECONDS
from posbasket.store.deduplication.alignment import align_baskets
from posbasket.store.deduplication.files import ImportedFile
from posbasket.store.deduplication.match_keys import ReceiptKeys, normalize_number

MIN_COINCIDENCES = 3  # this many identical receipts under another outlet, number or time zone are no chance
MAX_UNQUESTIONED_RECEIPTS = 8  # in both files: so few need not show a tab, even if the till keeps them
MAX_TIME_ZONE_MINUTES = 14 * 60


class FilePair:
    """A new file and a stored one. `matches[i]` is the index in `new` of the receipt that `stored[i]` is, or -1."""

    def __init__(
        self, files: tuple[ImportedFile, ImportedFile], new: ReceiptKeys, stored: ReceiptKeys, answers: Questionnaire
    ) -> None:
        self._files, self._sides, self._questionnaire = files, (new, stored), answers
        self._new, self._stored = new, stored
        self._matches = np.full(len(stored), -1)
        self._has_times = new.has_times and stored.has_times
        self._time = ("minute",) if self._has_times else ("day",) if new.has_dates and stored.has_dates else ()
        self._outlet: tuple[str, ...] = ("outlet",) if new.outlet.any() and stored.outlet.any() else ()
        if self._outlet and ((new.site == new.outlet).all() or (stored.site == stored.outlet).all()):
            self._outlet = ("site",)  # at most one of the files names its tills

    def match_receipts(self) -> IntArray:
        """Return, for each stored receipt, the index of the same sale among the new ones, or -1.

        Raises `UnansweredQuestionError` if the files fit both one till and two.
        """
        new_file, stored_file = self._files
        has_numbers = self._new.has_numbers and self._stored.has_numbers
        if not stored_file.is_active:  # an earlier reading of this file or of another
            self._pair_by(["version"])
            self._pair_by(["number", *self._time] if has_numbers else [])
        elif has_numbers and new_file.has_unique_numbers and stored_file.has_unique_numbers:
            self._pair_by(["version"])
            self._pair_by(["number", *self._time])
            self._pair_by(["number"], sales_only=True)  # a sale can be refunded several times
        elif has_numbers and new_file.has_unique_numbers == stored_file.has_unique_numbers:
            self._match_by_number()
        elif self._time:
            self._match_by_contents()
        elif not (self._new.has_numbers or self._stored.has_numbers or self._new.has_dates or self._stored.has_dates):
            found = align_baskets(self._new.contents, self._stored.contents)
            self._matches[found[found >= 0]] = np.flatnonzero(found >= 0)
        return self._matches

    def _match_by_number(self) -> None:
        slot = ["number", *self._outlet]
        self._pair_by([*slot, *self._time], self._goods)
        self._pair_by([*slot, *self._time])
        if self._has_times:
            self._pair_by_line_time(slot)
        if self._is_matched.any():
            if not self._is_one_till(max(self._count_conflicts(slot))):
                self._matches[:] = -1
            elif self._has_times:
                self._pair_continuations(slot)
        elif not self._match_relabelled() and self._has_times:
            conflict_counts = self._count_conflicts([])
            if min(conflict_counts) < 2:  # one receipt may have been given another time
                self._pair_continuations(slot, are_simultaneous=any(conflict_counts))

    def _match_by_contents(self) -> None:
        slot = [*self._outlet, *self._time]
        self._pair_by([*slot, "second"], self._goods)
        self._pair_by(slot, self._goods)
        if self._has_times:
            has_seconds = all((side.second % 60).any() for side in self._sides)
            self._pair_by([*slot, "second"] if has_seconds else slot)
            is_one_till = self._is_one_till(min(self._count_conflicts([])))
        else:  # within a whole day, many baskets are equal by chance
            is_one_till = int(self._is_matched.sum()) >= 4 * min(self._count_conflicts([]))
        if not is_one_till:
            self._matches[:] = -1
        elif not self._is_matched.any():
            self._match_relabelled()

    def _match_relabelled(self) -> bool:
        """Pair receipts that are identical but for their outlet, numbering or time zone, if most of them are."""
        keys = [["number", *self._time]] if self._outlet and self._time else []
        if self._has_times:
            keys += [["number", *self._outlet]] if self._new.has_numbers else []
            keys += [[*self._outlet, "minute"]] if self._files[0].layout != self._files[1].layout else []
        for parts in keys:
            self._pair_by(parts, self._goods)
            shifts = self._new.minute[self._matches[self._is_matched]] - self._stored.minute[self._is_matched]
            comparable = is_in(self._stored.combine_keys(parts), self._new.combine_keys(parts)).sum()
            if len(shifts) >= max(MIN_COINCIDENCES, 0.8 * comparable) and np.ptp(shifts) == 0:
                is_time_zone = shifts[0] % 15 == 0 and abs(shifts[0]) <= MAX_TIME_ZONE_MINUTES
                if (is_time_zone or not self._has_times) and self._ask_if_one_till():
                    self._pair_by(parts)
                    return True
            self._matches[:] = -1
        return False

    @property
    def _is_matched(self) -> BoolArray:
        return self._matches >= 0

    def _find_unmatched(self) -> tuple[BoolArray, BoolArray]:
        return np.bincount(self._matches[self._is_matched], minlength=len(self._new)) == 0, ~self._is_matched

    @cached_property
    def _products(self) -> tuple[IntArray, IntArray]:
        return self._new.identify_products(self._stored), self._stored.identify_products(self._new)

    @cached_property
    def _goods(self) -> list[IntArray]:
        return [side.hash_goods(products) for side, products in zip(self._sides, self._products, strict=True)]

    def _pair_by(self, parts: Sequence[str], extra: Sequence[IntArray] = (), sales_only: bool = False) -> None:
        """Pair unmatched receipts one to one where the attributes `parts`, and each side's `extra` key, are equal."""
        if not parts or self._is_matched.all():
            return
        indices, keys = [], []
        for side_index, (side, unmatched) in enumerate(zip(self._sides, self._find_unmatched(), strict=True)):
            indices.append(np.flatnonzero(unmatched & ~(side.is_refund & sales_only)))
            keys.append((side.combine_keys(parts) + (extra[side_index] if extra else 0))[indices[-1]])
        new_indices, stored_indices = match_equal_keys(*keys)
        self._matches[indices[1][stored_indices]] = indices[0][new_indices]

    def _pair_by_line_time(self, slot: Sequence[str]) -> None:
        """Pair the parts of a tab that have lines in a common minute. Several stored parts may be one new receipt."""
        if any(file.has_line_times for file in self._files) and not self._is_matched.all():
            keys = (
                hash_rows(side.combine_keys(slot)[side.batch.receipt_indices], side.line_minute) for side in self._sides
            )
            new_lines, stored_lines = match_equal_keys(*keys)
            stored_indices = self._stored.batch.receipt_indices[stored_lines]
            is_free = ~self._is_matched[stored_indices]
            self._matches[stored_indices[is_free]] = self._new.batch.receipt_indices[new_lines[is_free]]

    def _count_conflicts(self, slot: Sequence[str]) -> list[int]:
        """Return, for each side, how many of its receipts the other file lacks although it covers their time.

        With a `slot`, only receipts count whose slot the other file gives to another sale on that day.
        """
        unmatched = self._find_unmatched()
        counts = []
        for index, other in ((0, 1), (1, 0)):
            side, other_side, other_file = self._sides[index], self._sides[other], self._files[other]
            if self._has_times:
                is_covered = (side.minute > other_file.first_timestamp // 60) & (
                    side.minute < other_file.last_timestamp // 60
                )
            else:
                is_covered = is_in(side.day, other_side.day)
            key = [*slot, "day"] if slot else self._outlet
            clashes = is_in(side.combine_keys(key), other_side.combine_keys(key)[unmatched[other] | (not slot)])
            counts.append(int((unmatched[index] & is_covered & clashes).sum()))
        return counts

    def _is_one_till(self, conflict_count: int) -> bool:
        """Weigh the aligned receipts against `conflict_count` receipts that contradict a common origin."""
        matched, matches = self._is_matched, self._matches
        aligned_count = int(matched.sum())
        if not aligned_count:
            return not conflict_count
        is_consistent = aligned_count > 2 * conflict_count
        if is_consistent and 2 * (self._goods[0][matches[matched]] == self._goods[1][matched]).sum() > aligned_count:
            return True
        new_lines = hash_rows(self._new.batch.receipt_indices, self._products[0])
        stored_lines = hash_rows(matches[self._stored.batch.receipt_indices], self._products[1])
        common_lines = is_in(stored_lines, new_lines) & (self._products[1] != 0)
        related_count = int((sum_segments(common_lines, self._stored.batch.offsets) > 0).sum())
        are_filtered_apart = min(map(len, self._sides)) >= MIN_COINCIDENCES and not any(
            is_in(self._new.line_name, self._stored.line_name) & (self._new.line_name != 0)
        )
        is_strong_key = self._has_times and self._new.has_numbers and self._stored.has_numbers
        if is_consistent and (10 * related_count >= 9 * aligned_count or self._are_consecutive_pieces(aligned_count)):
            return True
        if are_filtered_apart or (self._has_times and any(file.is_interleaved for file in self._files)):
            return (is_consistent and is_strong_key) or self._ask_if_one_till()
        if is_strong_key:
            is_other_till = 3 * aligned_count <= conflict_count
        else:
            is_other_till = aligned_count + conflict_count >= max(MIN_COINCIDENCES, 2 * related_count + 1)
        return not is_other_till and self._ask_if_one_till()

    def _are_consecutive_pieces(self, aligned_count: int) -> bool:
        """Return whether one file may stop in the middle of receipts with which the other starts."""
        earlier, later = sorted(self._files, key=lambda file: (file.first_timestamp, file.last_timestamp))
        if earlier.is_interleaved or later.is_interleaved:
            return self._has_times and self._new.has_numbers
        only_touch = earlier.last_timestamp // 60 <= later.first_timestamp // 60 and bool(self._time)
        return (only_touch or earlier.has_line_times) and aligned_count == 1 < max(map(len, self._sides))

    def _pair_continuations(self, slot: Sequence[str], are_simultaneous: bool = False) -> None:
        """Pair receipts that have one number at different times, where that is a tab and no reuse of the number.

        `are_simultaneous` is true if the files cover a common time, yet agree on no receipt.
        """
        slots = [side.combine_keys(slot) for side in self._sides]
        is_free = [
            unmatched & ~side.is_refund for side, unmatched in zip(self._sides, self._find_unmatched(), strict=True)
        ]
        candidates = [
            is_free[0] & is_in(slots[0], slots[1][is_free[1]]),
            is_free[1] & is_in(slots[1], slots[0][is_free[0]]),
        ]
        answers = self._questionnaire.answers
        if not candidates[0].any() or answers.get("repeated-number") == "two":
            return
        receipts_at: dict[NumberEvent, list[int]] = {}  # the index of each side's candidate, or -1
        for side_index, side in enumerate(self._sides):
            batch, outlets = side.batch, side.combine_keys(self._outlet)
            line_indices = np.flatnonzero(self._is_near(batch.line_timestamps, side_index))
            line_indices = line_indices[~side.is_refund[batch.receipt_indices[line_indices]]]
            for index, minute in zip(batch.receipt_indices[line_indices], side.line_minute[line_indices], strict=True):
                event = NumberEvent(int(minute) * 60, normalize_number(batch.number[index]), int(outlets[index]))
                receipts_at.setdefault(event, [-1, -1])[side_index] = index if candidates[side_index][index] else -1
        events = sorted(receipts_at, key=lambda event: (event.timestamp, len(event.number), event.number))
        parts: dict[int, dict[int, NumberEvent]] = {}
        assumptions = Questionnaire(answers=dict.fromkeys(("repeated-number", "restarted-number"), "one"))
        for event, head in zip(events, group_events(events, assumptions), strict=True):
            for side_index in np.flatnonzero(np.array(receipts_at[event]) >= 0).tolist():
                parts.setdefault(head, {}).setdefault(side_index, event)
        # Among many receipts, a till with tabs would have shown one. A lone receipt shows nothing of its counter.
        receipt_counts = [len(side) for side in self._sides]
        is_tab_plausible = (
            self._is_matched.any()
            or any(file.has_line_times for file in self._files)
            or (
                sum(receipt_counts) <= MAX_UNQUESTIONED_RECEIPTS
                and (min(receipt_counts) > 1 or max(receipt_counts) < 3)
            )
        )
        for part in (part for part in parts.values() if len(part) == 2):
            stored_index = receipts_at[part[1]][1]
            first, second = sorted(part.values())
            if are_simultaneous:
                is_one_receipt = self._ask_if_one_till(stored_index)
            elif is_tab_plausible and not assumptions.asked and answers.get("overlap") != "other":
                is_one_receipt = True
            else:
                is_one_receipt = ask_if_one_receipt("continued-number", first, second, self._questionnaire)
            if is_one_receipt:
                self._matches[stored_index] = receipts_at[part[0]][0]

    def _is_near(self, timestamps: IntArray, side_index: int) -> BoolArray:
        """Return which of one side's timestamps are close enough to the other file to share a tab with it."""
        other = self._files[1 - side_index]
        reach = MAX_RECEIPT_GAP_SECONDS
        return (timestamps >= other.first_timestamp - reach) & (timestamps <= other.last_timestamp + reach)

    def _ask_if_one_till(self, stored_index: int | None = None) -> bool:
        """Ask whether the files come from one till, naming the stored receipt at `stored_index`, or an aligned one."""
        stored, other_name = self._stored, self._files[1].name
        index = int(self._is_matched.argmax()) if stored_index is None else stored_index
        text = _(
            "This file and {other} both have a sale {sale}, but the files do not agree. "
            "Is this the same till, exported again?"
        )
        time = to_timestamp(int(stored.day[index]), int(stored.batch.clock[index]))
        number = stored.batch.number[index]
        sale = " ".join([_("no. {number}").format(number=number)] * bool(number) + [f"({time})"] * bool(time))
        choices = {"same": _("The same sales, exported again"), "other": _("Other sales, from another till")}
        question = Question("overlap", text.format(other=other_name, sale=sale), choices, {"other_file": other_name})
        return self._questionnaire.ask(question) == "same"
