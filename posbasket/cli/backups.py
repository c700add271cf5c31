"""`posbasket backup` and `restore`."""

from pathlib import Path

import click

from posbasket.cli.options import FILE_PATH, json_option, shop_option
from posbasket.cli.output import print_json, print_lines, print_to_stderr
from posbasket.core.i18n import _
from posbasket.shop import Shop
from posbasket.shop.backups import Backup, find_latest_valid_backup, list_shop_backups, restore_shop


def _print_backups(backups: list[Backup], as_json: bool) -> None:
    if as_json:
        print_json([vars(backup) | {"path": str(backup.path)} for backup in backups])
    else:
        print_lines(str(backup.path) for backup in backups)


@click.command("backup")
@click.option("--daily", is_flag=True, help="Make today's automatic backup, unless there is one.")
@click.option("--list", "list_only", is_flag=True, help="List the backups, the newest first, and make none.")
@shop_option
@json_option
def back_up_shop(daily: bool, list_only: bool, shop_path: Path, as_json: bool) -> None:
    """Make a checked copy of the shop file, and print where it is."""
    if list_only:
        _print_backups(list_shop_backups(shop_path.absolute()), as_json)
        return
    with Shop.open(shop_path, create=False) as shop:
        result = shop.backups.create_daily_backup() if daily else shop.backups.create_backup()
    _print_backups([result.backup] if result else [], as_json)
    if result and result.warning:
        print_to_stderr(result.warning)


@click.command("restore")
@click.argument("backup", type=FILE_PATH, required=False)
@shop_option
@json_option
def restore_backup(backup: Path | None, shop_path: Path, as_json: bool) -> None:
    """Put a backup in the shop's place: by default the newest sound one. What the shop holds now is kept too."""
    shop_path = shop_path.absolute()
    backup = backup or find_latest_valid_backup(shop_path).path
    damaged_path = restore_shop(shop_path, backup)
    if as_json:
        print_json({"restored": str(backup), "set_aside": damaged_path and str(damaged_path)})
        return
    print_lines([_("Restored {path}").format(path=backup)])
    if damaged_path:
        print_lines([_("The damaged file is now {path}").format(path=damaged_path)])
