from datetime import date
from decimal import Decimal

import pytest

from posbasket.core.formats import Formats


@pytest.mark.parametrize(
    ("currency", "locale", "amount", "expected"),
    [
        ("GBP", "en_GB", "5.5", "£5.50"),
        ("GBP", "en_GB", "-1234.5", "-£1,234.50"),
        ("EUR", "de_DE", "1234.5", "1.234,50 €"),
        ("JPY", "en_US", "520", "¥520"),
        ("IDR", "en_US", "48000", "Rp48,000"),
        ("IDR", "id_ID", "48000", "Rp48.000"),
        ("KWD", "en_US", "1.25", "KWD1.250"),
        ("XAF", "en_US", "500", "FCFA500"),
        ("", "fr_FR", "5.5", "5,50"),
    ],
)
def test_money_format_uses_the_currency_and_locale(currency, locale, amount, expected):
    assert Formats(currency, locale).format_money(Decimal(amount)).replace("\xa0", " ") == expected


def test_currency_digits_depend_on_the_currency():
    assert [Formats(currency).currency_digits for currency in ("GBP", "JPY", "KWD", "")] == [2, 0, 3, 2]


def test_date_hour_and_number_formats_use_the_locale():
    german, british = Formats("", "de_DE"), Formats("", "en_GB")
    assert (german.format_day(date(2026, 3, 1)), german.format_number(1234.6), german.format_decimal(2.5, True)) == (
        "01.03.2026",
        "1.235",
        "+2,5",
    )
    assert (british.format_hour(15), british.format_hour(24), british.format_weekday(0)) == ("15:00", "00:00", "Mon")


def test_unknown_locale_falls_back_to_english():
    assert Formats("", "xx_YY").format_number(1000) == "1,000"
