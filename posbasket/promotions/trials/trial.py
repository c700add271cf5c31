"""The stored record of a trial, and its calendar of on and off days."""

import random
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal
from typing import Literal

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.promotions.offers import Offer

TillEntryMethod = Literal["prices", "discount-line", "item", "unseen"]  # how a deal is entered on the till
DayState = Literal["on", "off", "skip"]
DAY_STATE_BY_CODE: dict[str, DayState] = {"1": "on", "0": "off", "-": "skip"}
CODE_BY_DAY_STATE = {state: code for code, state in DAY_STATE_BY_CODE.items()}


@dataclass(frozen=True)
class Trial:
    """An offer and the calendar on which it is tested.

    It is stored as JSON by field name: a new field needs a default, and no field or value may be renamed.
    """

    id: int
    offer: Offer
    headline: str
    first_day: date
    calendar: str  # one key of DAY_STATE_BY_CODE per day, from `first_day`
    margin: Decimal | None  # on one add-on when the trial began, excluding tax; None without prices
    margin_assumed: bool = False
    net_discount: Decimal = Decimal(0)  # per deal sold, excluding tax
    rung_up: TillEntryMethod = "unseen"
    till_name: str = ""  # of the deal's own item or discount line
    every_day: bool = False  # not randomised: there are no off days, and the preceding weeks are the control
    stopped_after: date | None = None  # the last day, if the owner stopped the trial early

    @property
    def planned_last_day(self) -> date:
        return self.first_day + timedelta(len(self.calendar) - 1)

    @property
    def last_day(self) -> date:
        return min(self.stopped_after or date.max, self.planned_last_day)

    @property
    def last_counted_day(self) -> date:
        """`last_day`, excluding the skipped days that end the calendar, for which no sales will be imported."""
        return min(self.last_day, self.first_day + timedelta(len(self.calendar.rstrip("-")) - 1))

    @property
    def first_compared_day(self) -> date:
        """`first_day`, or the start of the preceding control period if `every_day` is set."""
        return self.first_day - timedelta(len(self.calendar) * self.every_day)

    @property
    def is_discount_in_export(self) -> bool:
        """Whether there is a discount and the till export's line amounts reflect it."""
        return bool(self.net_discount) and self.rung_up in ("prices", "discount-line")

    def get_day_state(self, day: date) -> DayState:
        """Return the state of any `day`: "off" before the trial, and "skip" after it."""
        if day < self.first_day:
            return "off"
        code = self.calendar[(day - self.first_day).days :][:1]
        return DAY_STATE_BY_CODE[code] if code and day <= (self.stopped_after or day) else "skip"

    def list_days(self) -> list[date]:
        """Return the days from `first_day` to `last_day`, inclusive; none if the trial was stopped before it began."""
        return [self.first_day + timedelta(offset) for offset in range((self.last_day - self.first_day).days + 1)]

    def list_on_days(self) -> list[date]:
        return [day for day in self.list_days() if self.get_day_state(day) == "on"]

    def iter_matched_days(self) -> Iterator[tuple[date, date]]:
        """Yield each planned pair (earlier day, later day) in chronological order. Both fall on the same weekday."""
        for offset in range(len(self.calendar)):
            day = self.first_day + timedelta(offset)
            if self.every_day:
                yield day - timedelta(len(self.calendar)), day
            elif offset % 14 >= 7:
                yield day - timedelta(7), day

    def replace_day_state(self, day: date, state: DayState) -> Trial:
        """Return a copy in which `day` has `state`. Raises `PosbasketError` if `day` is outside the trial."""
        if not self.first_day <= day <= self.last_day:
            raise PosbasketError(_("{day} is not a day of this trial.").format(day=day))
        codes = list(self.calendar)
        codes[(day - self.first_day).days] = CODE_BY_DAY_STATE[state]
        return replace(self, calendar="".join(codes))


def randomise_calendar(first_day: date, weeks: int, open_weekdays: Collection[int], rng: random.Random) -> str:
    """Return a `Trial.calendar` of `weeks` weeks, rounded down to whole fortnights, by matched-pair randomisation.

    In each fortnight, one of the two days of each of `open_weekdays` (Monday is 0) is on and the other is off. The
    other weekdays are skipped.
    """
    open_flags = [(first_day.weekday() + offset) % 7 in open_weekdays for offset in range(7)]
    codes = []
    for _fortnight in range(weeks // 2):
        assignments = [rng.choice(("10", "01")) if is_open else "--" for is_open in open_flags]
        codes += [assignment[week] for week in (0, 1) for assignment in assignments]
    return "".join(codes)


def get_till_entry_label(method: TillEntryMethod) -> str:
    return {
        "prices": _("The till takes it off the prices"),
        "discount-line": _("As a discount line of its own"),
        "item": _("As a new item that stands for both"),
        "unseen": _("It does not show in the export"),
    }[method]
