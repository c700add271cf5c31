"""JSON serialisation of dataclasses, driven by their type annotations."""

import json
from dataclasses import fields, is_dataclass
from datetime import date
from decimal import Decimal
from functools import cache
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

_get_cached_type_hints = cache(get_type_hints)


def to_json(record: object) -> str:
    """Serialise `record`: dataclasses as objects, dates and Decimals as strings. Unsupported types raise TypeError."""
    return json.dumps(record, default=_encode_value)


def from_json[Record](record_type: type[Record], text: str | bytes) -> Record:
    """Deserialise the output of `to_json` as a `record_type`.

    A field that is absent from `text` takes its default, so records may gain fields. An unknown field raises KeyError.
    """
    record: Record = _decode_value(record_type, json.loads(text))
    return record


def _encode_value(value: Any) -> object:
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, date | Decimal):
        return str(value)
    raise TypeError(f"a value of type {type(value).__name__} is not JSON serializable")


def _decode_value(annotation: Any, value: Any) -> Any:
    """Convert a parsed JSON `value` to the type `annotation`. Unions must be `X | None`, and tuples homogeneous."""
    if value is None:
        return None
    if get_origin(annotation) is UnionType:
        return _decode_value(next(member for member in get_args(annotation) if member is not NoneType), value)
    if get_origin(annotation) is tuple:
        return tuple(_decode_value(get_args(annotation)[0], element) for element in value)
    if isinstance(annotation, type) and is_dataclass(annotation):
        field_types = _get_cached_type_hints(annotation)
        return annotation(**{name: _decode_value(field_types[name], member) for name, member in value.items()})
    return date.fromisoformat(value) if annotation is date else Decimal(value) if annotation is Decimal else value
