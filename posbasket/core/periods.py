"""Integer dates and times in the shop's local time, without time zones, and the `Period` filter.

A day number counts days since 1970-01-01, and `seconds_of_day` counts seconds since midnight.
"""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

NO_DAY = -(2**31)  # sentinel for an unknown day number
NO_TIME = -1  # sentinel for an unknown `seconds_of_day`
SECONDS_PER_DAY = 86_400
_EPOCH = datetime(1970, 1, 1)


def to_day_number(day: date) -> int:
    return day.toordinal() - _EPOCH.toordinal()


def to_date(day_number: int) -> date:
    return date.fromordinal(_EPOCH.toordinal() + int(day_number))


def to_timestamp(day_number: int, seconds_of_day: int) -> datetime | date | None:
    """Return a datetime, or a date if `seconds_of_day` is NO_TIME, or None if `day_number` is NO_DAY."""
    if day_number == NO_DAY:
        return None
    if seconds_of_day == NO_TIME:
        return to_date(day_number)
    return _EPOCH + timedelta(int(day_number), int(seconds_of_day))


@dataclass(frozen=True)
class Period:
    """A filter on sales. `first` and `last` are inclusive trading days. None or an empty set does not restrict."""

    first: date | None = None
    last: date | None = None
    weekdays: frozenset[int] = frozenset()  # Monday is 0
    hours: frozenset[int] = frozenset()  # 9 is 09:00 to 09:59


ALL_TIME = Period()
