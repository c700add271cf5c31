"""Locale-aware formatting of money, numbers, dates and times."""

import sys
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from functools import cached_property

from babel import Locale, UnknownLocaleError, dates, default_locale, numbers

from posbasket.core.i18n import _

MIN_WHOLE_AMOUNT = 1000  # 6,500 rupiah is more readable without ".00"

if sys.platform == "win32":

    def _get_system_locale_name() -> str:
        """Return the user's regional format. Babel reads only LANG and LC_*, which Windows does not set."""
        import ctypes

        name = ctypes.create_unicode_buffer(85)  # LOCALE_NAME_MAX_LENGTH
        ctypes.windll.kernel32.GetUserDefaultLocaleName(name, len(name))
        return name.value.replace("-", "_")

else:

    def _get_system_locale_name() -> str:
        return (default_locale("LC_MONETARY") or "").removesuffix("_US_POSIX")


@dataclass(frozen=True)
class Formats:
    """The formatter for one shop's currency and locale. The examples in the methods' docstrings are for en_GB."""

    currency: str = ""  # ISO 4217. If empty, amounts have no symbol, because an inferred one could be wrong.
    locale_name: str = ""  # such as "de_DE"; empty for the system locale

    @cached_property
    def locale(self) -> Locale:
        return _parse_locale(self.locale_name or _get_system_locale_name())

    @property
    def currency_digits(self) -> int:
        """The number of decimal places of the currency."""
        return numbers.get_currency_precision(self.currency) if self.currency else 2

    def format_number(self, value: float) -> str:
        """Format `value` rounded to an integer, with digit grouping."""
        return numbers.format_decimal(round(value), locale=self.locale)

    def format_decimal(self, value: float, signed: bool = False) -> str:
        """Format `value` to one decimal place. `signed` prefixes non-negative values with "+"."""
        return numbers.format_decimal(value, "+#,##0.0;-#,##0.0" if signed else "#,##0.0", self.locale)

    def format_money(self, amount: Decimal, min_whole_amount: int = MIN_WHOLE_AMOUNT) -> str:
        """Format `amount`, omitting the decimals if it is an integer of magnitude `min_whole_amount` or more."""
        omit_decimals = amount == amount.to_integral_value() and abs(amount) >= min_whole_amount
        if not self.currency:
            return numbers.format_decimal(amount, "#,##0" if omit_decimals else "#,##0.00", self.locale)
        pattern = self.locale.currency_formats["standard"].pattern.replace(".00", "") if omit_decimals else None
        text = numbers.format_currency(amount, self.currency, pattern, self.locale, currency_digits=not omit_decimals)
        return text.replace(self.currency, self._domestic_symbol)

    @cached_property
    def _domestic_symbol(self) -> str:
        """The currency's symbol in its issuing country, for locales that have only its ISO code.

        A shop has one currency, so a symbol such as "Rp" is unambiguous.
        """
        symbol = numbers.get_currency_symbol(self.currency, _parse_locale(f"und_{self.currency[:2]}"))
        return symbol if symbol.isascii() or len(symbol) == 1 else self.currency

    def format_day(self, day: date) -> str:
        """Format as "1 Mar 2026"."""
        return dates.format_date(day, "medium", self.locale)

    def format_short_day(self, day: date) -> str:
        """Format as "1 Mar"."""
        return dates.format_skeleton("MMMd", day, locale=self.locale)

    def format_long_day(self, day: date) -> str:
        """Format as "Sunday, 1 March 2026"."""
        return dates.format_date(day, "full", self.locale)

    def format_month(self, day: date) -> str:
        """Format as "Mar 2026"."""
        return dates.format_skeleton("yMMM", day, locale=self.locale)

    def format_weekday(self, weekday: int) -> str:
        """Return the abbreviated name of `weekday`, where Monday is 0."""
        return str(self.locale.days["stand-alone"]["abbreviated"][weekday])

    def format_time(self, time_of_day: time) -> str:
        """Format as "08:30"."""
        return dates.format_time(time_of_day, "short", locale=self.locale)

    def format_timestamp(self, timestamp: datetime) -> str:
        """Format as "1 Mar 2026 08:30"."""
        return f"{self.format_day(timestamp.date())} {self.format_time(timestamp.time())}"

    def format_hour(self, hour: int) -> str:
        """Format the start of `hour`, modulo 24, as "15:00"."""
        return self.format_time(time(hour % 24))

    def format_date_range(self, first: date, last: date) -> str:
        """Format as "1 Mar 2026 to 7 Mar 2026", or as a single day if `first` equals `last`."""
        if first == last:
            return self.format_day(first)
        return _("{first} to {last}").format(first=self.format_day(first), last=self.format_day(last))


def _parse_locale(name: str) -> Locale:
    """Return the locale called `name`, or English if `name` is malformed or unknown."""
    try:
        return Locale.parse(name)
    except ValueError, UnknownLocaleError:
        return Locale("en")
