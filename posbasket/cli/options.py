"""The Click options, arguments and group class that several commands share."""

from collections.abc import Callable
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import Any

import click

from posbasket.core.paths import get_default_shop_path
from posbasket.core.periods import Period

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
FILE_PATH = click.Path(dir_okay=False, path_type=Path)
ISO_DATE = click.DateTime(["%Y-%m-%d"])

shop_option = click.option(
    "--shop",
    "shop_path",
    type=FILE_PATH,
    default=get_default_shop_path,
    help="The shop file.  [default: in your data folder]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
level_option = click.option("--level", type=click.Choice(["product", "category"]), default="product", show_default=True)
products_argument = click.argument("products", nargs=-1, required=True)


class DefaultListGroup(click.Group):
    """A command group that runs its `list` subcommand when no subcommand is named."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        lacks_subcommand = not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names)
        return super().parse_args(ctx, ["list", *args] if lacks_subcommand else args)


def scope_options(command: Callable[..., None]) -> Callable[..., None]:
    """Decorate `command` with the options that filter the sales, which it receives as `period` and `level`."""

    @click.option("--from", "first", type=ISO_DATE, metavar="DATE", help="First trading day, as 2026-03-01.")
    @click.option("--to", "last", type=ISO_DATE, metavar="DATE", help="Last trading day.")
    @click.option("--weekday", type=click.Choice(WEEKDAYS), multiple=True, help="Only this weekday. May be repeated.")
    @click.option("--hour", type=click.IntRange(0, 23), multiple=True, help="Only this hour. May be repeated.")
    @level_option
    @wraps(command)
    def invoke_with_period(
        first: datetime | None, last: datetime | None, weekday: tuple[str, ...], hour: tuple[int, ...], **kwargs: Any
    ) -> None:
        period = Period(
            first.date() if first else None,
            last.date() if last else None,
            frozenset(map(WEEKDAYS.index, weekday)),
            frozenset(hour),
        )
        command(period=period, **kwargs)

    return invoke_with_period
