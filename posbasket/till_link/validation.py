"""Parsing and validation of the body of POST /suggest."""

import json
from contextlib import suppress
from dataclasses import dataclass, fields
from datetime import datetime

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _

MAX_CART_SIZE = 500
MAX_SUGGESTIONS = 50


@dataclass(frozen=True)
class SuggestRequest:
    """The arguments of `Suggester.suggest`. The field names are the request's JSON keys."""

    cart: list[str]
    at: datetime
    top: int
    by_margin: bool


def parse_request(body: bytes) -> SuggestRequest:
    """Parse a JSON request `body`, treating null as an omitted field. An invalid field raises PosbasketError."""
    try:
        payload = json.loads(body)
    except ValueError, RecursionError:
        payload = None
    if not isinstance(payload, dict):
        raise PosbasketError(_('The body must be a JSON object in UTF-8, such as {"cart": ["Coffee"]}.'))
    field_names = [field.name for field in fields(SuggestRequest)]
    if unknown_names := [name for name in payload if name not in field_names]:
        message = _("There is no field {name}. They are: {all}.")
        raise PosbasketError(message.format(name=json.dumps(unknown_names[0][:40]), all=", ".join(field_names)))
    payload = {name: value for name, value in payload.items() if value is not None}
    top, by_margin = payload.get("top", 3), payload.get("by_margin", False)
    if type(top) is not int or not 1 <= top <= MAX_SUGGESTIONS:
        message = _('"top" must be a whole number from 1 to {limit}, not {value}.')
        raise PosbasketError(message.format(limit=MAX_SUGGESTIONS, value=_describe_value(top)))
    if not isinstance(by_margin, bool):
        message = _('"by_margin" must be true or false, not {value}.')
        raise PosbasketError(message.format(value=_describe_value(by_margin)))
    timestamp = _parse_timestamp(payload["at"]) if "at" in payload else datetime.now()
    return SuggestRequest(_parse_cart(payload.get("cart")), timestamp, top, by_margin)


def _parse_cart(entries: object) -> list[str]:
    if not isinstance(entries, list) or any(type(entry) not in (str, int) for entry in entries):
        raise PosbasketError(_('"cart" must be a list of product names or codes. It may be empty.'))
    if len(entries) > MAX_CART_SIZE:
        message = _("A cart may hold at most {limit} products, not {count}.")
        raise PosbasketError(message.format(limit=MAX_CART_SIZE, count=len(entries)))
    return [str(entry) for entry in entries]


def _parse_timestamp(value: object) -> datetime:
    if isinstance(value, str) and ":" in value:  # without a time, `fromisoformat` would assume midnight
        with suppress(ValueError):
            return datetime.fromisoformat(value)
    message = _('"at" must be a date and time on the shop\'s clock, such as "2026-03-01T08:30", not {value}.')
    raise PosbasketError(message.format(value=_describe_value(value)))


def _describe_value(value: object) -> str:
    """Return a short description of a parsed JSON `value` for an error message, without recursing into containers."""
    if isinstance(value, list | dict):
        return "[...]" if isinstance(value, list) else "{...}"
    return json.dumps(value)[:40]
