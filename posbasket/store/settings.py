"""A shop's settings. Each is stored as text under its field name, so adding one needs no migration."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from datetime import time
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.store.database.connection import Connection

if TYPE_CHECKING:
    from posbasket.core.formats import Formats

PAPER_SIZES = ("a4", "letter", "80mm")
# From Unicode's CLDR.
LETTER_PAPER_COUNTRIES = frozenset(["BZ", "CA", "CL", "CO", "CR", "GT", "MX", "NI", "PA", "PH", "PR", "SV", "US", "VE"])


@dataclass(frozen=True)
class Settings:
    """The field names are the stored keys, and must not change."""

    shop_name: str = ""
    currency: str = ""  # ISO 4217; defaults to that of the latest imported file that states one
    locale: str = ""  # such as en_GB; "" selects the system locale
    day_ends_at: time = time(0)  # sales before this time belong to the previous trading day
    default_margin: Decimal = Decimal("0.6")  # as a fraction of the net price; assumed where the cost is unknown
    export_folder: Path | None = None
    second_backup_folder: Path | None = None
    paper: str = "a4"  # defaults to "letter" if the locale's country uses that
    auto_import: bool = False  # run End of day when a file appears in `export_folder`
    auto_time: time | None = None  # run End of day at this time
    till_link: bool = False
    till_link_port: int = 8737
    till_link_token: str = ""

    @property
    def day_end_seconds(self) -> int:
        """`day_ends_at` as seconds after midnight."""
        return self.day_ends_at.hour * 3600 + self.day_ends_at.minute * 60

    @property
    def formats(self) -> Formats:
        """The formatter for `currency` and `locale`. Importing it loads Babel, so the import is deferred."""
        from posbasket.core.formats import Formats

        return Formats(self.currency, self.locale)


def _parse_time(text: str) -> time:
    return time.fromisoformat(text.zfill(5))


def _parse_bool(text: str) -> bool:
    return ("false", "true", "no", "yes", "off", "on", "0", "1").index(text.lower()) % 2 == 1


def _parse_path(text: str) -> Path:
    return Path(text).expanduser().absolute()


_PARSERS: Mapping[str, Callable[[str], Any]] = {
    "day_ends_at": _parse_time,
    "auto_time": _parse_time,
    "auto_import": _parse_bool,
    "till_link": _parse_bool,
    "till_link_port": int,
    "default_margin": Decimal,
    "export_folder": _parse_path,
    "second_backup_folder": _parse_path,
    "currency": str.upper,
    "locale": lambda text: text.replace("-", "_"),
    "paper": str.lower,
}
SETTING_NAMES = tuple(field.name for field in fields(Settings))


def read_settings(connection: Connection) -> Settings:
    with connection.read_transaction() as db:
        stored = {key: json.loads(value) for key, value in db.execute("SELECT key, value FROM settings")}
        currency_row = db.execute(
            """SELECT currency FROM files JOIN imports ON imports.id = import_id
            WHERE currency != '' AND undone_at IS NULL ORDER BY files.id DESC"""
        ).fetchone()
    if currency_row:
        stored.setdefault("currency", currency_row[0])
    if "paper" not in stored and _get_country_code(stored.get("locale")) in LETTER_PAPER_COUNTRIES:
        stored["paper"] = "letter"
    return Settings(**{name: _PARSERS.get(name, str)(stored[name]) for name in SETTING_NAMES if name in stored})


def _get_country_code(locale: str | None) -> str:
    """Return the country of `locale`, or of the system locale if `locale` is empty."""
    from babel import default_locale

    locale_name = locale or default_locale() or ""
    return locale_name.rpartition("_")[2]  # "POSIX", which matches no country, if the system has no locale


def write_settings(connection: Connection, changes: Mapping[str, object]) -> None:
    """Store `changes`, which maps setting names to values of the field's type or to text.

    None or "" restores the default. Raises `PosbasketError`, and stores nothing, if a name or a value is invalid.
    """
    texts = {
        name: _normalise_value(name, "" if value is None else str(value).strip()) for name, value in changes.items()
    }
    with connection.write_transaction() as db:
        previous = read_settings(connection)
        for name, text in texts.items():
            db.execute("DELETE FROM settings WHERE key = ?", [name])
            if text:
                db.execute("INSERT INTO settings VALUES (?, ?)", [name, json.dumps(text)])
        if read_settings(connection).day_ends_at != previous.day_ends_at:
            connection.update_revision()


def _normalise_value(name: str, text: str) -> str:
    """Validate `text` as a value of the setting `name`, and return the text to store."""
    if name not in SETTING_NAMES:
        message = _("There is no setting {name}. They are: {all}.")
        raise PosbasketError(message.format(name=name, all=", ".join(SETTING_NAMES)))
    if not text:
        return text
    is_valid, hint = _build_validators().get(name, (bool, ""))
    try:
        value = _PARSERS.get(name, str)(text)
        if is_valid(value):
            return str(value)
    except ValueError, ArithmeticError:
        pass
    raise PosbasketError(_("“{text}” will not do. {advice}").format(text=text, advice=hint))


def _build_validators() -> dict[str, tuple[Callable[[Any], bool], str]]:
    """Return, by setting name, a predicate on the parsed value and the hint to show if that fails."""
    from babel.localedata import exists
    from babel.numbers import is_currency

    bool_validator = (lambda _value: True, _("This is switched on or off."))
    return {
        "currency": (is_currency, _("The currency is a code of three letters, such as EUR.")),
        "locale": (exists, _("The locale is a language and a country, such as en_GB.")),
        "day_ends_at": (
            lambda end: not end.tzinfo and not end.second and end <= time(12),
            _("The trading day ends at a time from 00:00 to 12:00, such as 04:00."),
        ),
        "default_margin": (lambda margin: 0 < margin < 1, _("The margin is a share between 0 and 1, such as 0.6.")),
        "paper": (PAPER_SIZES.__contains__, _("The paper is a4, letter or 80mm.")),
        "auto_import": bool_validator,
        "auto_time": (lambda run_time: not run_time.tzinfo, _("The time is written like 18:30.")),
        "till_link": bool_validator,
        "till_link_port": (lambda port: 1024 <= port <= 65535, _("The port is a number from 1024 to 65535.")),
    }
