"""Console output. Results go to standard output, and all other messages to standard error."""

import json
from collections.abc import Iterable
from datetime import date
from decimal import Decimal

import click

from posbasket.core.money import round_to_cents


def _encode_value(value: object) -> str:
    if isinstance(value, Decimal):
        return str(round_to_cents(value))
    if isinstance(value, date):
        return value.isoformat()
    raise TypeError(f"a value of type {type(value).__name__} is not JSON serializable")


def print_json(value: object) -> None:
    """Print `value` as JSON, with Decimals as strings rounded to cents, and dates and datetimes in ISO 8601."""
    click.echo(json.dumps(value, default=_encode_value, allow_nan=False))


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(line)


def print_to_stderr(*messages: str) -> None:
    for message in messages:
        click.echo(message, err=True)
