"""`posbasket settings`."""

from datetime import time
from pathlib import Path

import click

from posbasket.cli.options import json_option, shop_option
from posbasket.cli.output import print_json, print_lines
from posbasket.core.i18n import _
from posbasket.shop import Shop


@click.command("settings")
@click.argument("changes", metavar="[NAME=VALUE]...", nargs=-1)
@shop_option
@json_option
def show_or_update_settings(changes: tuple[str, ...], shop_path: Path, as_json: bool) -> None:
    """Show the shop's settings, or change them, as in day_ends_at=04:00. An empty value restores the default."""
    for change in changes:
        if "=" not in change:
            raise click.UsageError(_("Write each change as NAME=VALUE, not as “{value}”.").format(value=change))
    with Shop.open(shop_path, create=bool(changes)) as shop:
        if changes:
            parts = (change.partition("=") for change in changes)
            shop.update_settings(**{name.replace("-", "_"): value for name, _separator, value in parts})
        settings = shop.settings
    values = {name: _encode_setting(value) for name, value in vars(settings).items()}
    if as_json:
        print_json(values | {"default_margin": float(settings.default_margin)})
    else:
        print_lines(f"{name}={'' if value is None else value}" for name, value in values.items())


def _encode_setting(value: object) -> str | int | None:
    if isinstance(value, time):
        return value.isoformat("minutes")
    return value if value is None or isinstance(value, int) else str(value)
