"""`posbasket serve`."""

import time
from contextlib import suppress
from pathlib import Path

import click

from posbasket.cli.options import json_option, shop_option
from posbasket.cli.output import print_json, print_lines, print_to_stderr
from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.shop import Shop
from posbasket.till_link import TillLink, generate_token
from posbasket.till_link.shop_watcher import ShopWatcher

POLL_INTERVAL_SECONDS = 1.0


@click.command("serve")
@click.option("--port", type=click.IntRange(0, 65535), help="0 takes any free one.  [default: from the settings]")
@click.option("--token", envvar="POSBASKET_TOKEN", show_envvar=True, help="Instead of the one in the settings.")
@shop_option
@json_option
def serve_suggestions(port: int | None, token: str | None, shop_path: Path, as_json: bool) -> None:
    """Answer the till's own software with suggestions, on this PC only, until Ctrl+C."""
    with Shop.open(shop_path, create=False) as shop:
        if token is None and not shop.settings.till_link_token:
            shop.update_settings(till_link_token=generate_token())
        settings = shop.settings
    token = settings.till_link_token if token is None else token
    link = TillLink(settings.till_link_port if port is None else port, token)
    watcher = ShopWatcher(link, shop_path)
    watcher.refresh_suggester()
    link.start()
    try:
        with suppress(KeyboardInterrupt):
            if as_json:
                print_json({"url": link.url, "token": token})
            else:
                print_lines([_("Address: {url}").format(url=link.url), _("Token: {token}").format(token=token)])
            print_to_stderr(_("The till link is on. Press Ctrl+C to stop it."))
            _poll_shop(watcher)
    finally:
        link.stop()


def _poll_shop(watcher: ShopWatcher) -> None:
    """Refresh the suggester until interrupted. An error that repeats on consecutive polls is printed once."""
    last_error_message = ""
    while True:
        time.sleep(POLL_INTERVAL_SECONDS)
        try:
            if watcher.refresh_suggester():
                print_to_stderr(_("The shop has changed, and the suggestions with it."))
            last_error_message = ""
        except PosbasketError as error:
            if last_error_message != str(error):
                last_error_message = str(error)
                print_to_stderr(last_error_message, _("The till link goes on with the suggestions that it has."))
