"""`posbasket selftest`."""

import os
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from pkgutil import walk_packages

import click

import posbasket
from posbasket.cli.options import FILE_PATH, json_option
from posbasket.cli.output import print_json, print_lines
from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _


@click.command("selftest")
@click.option("--screenshots", type=click.Path(file_okay=False, path_type=Path), help="Save a PNG of each screen here.")
@click.option("--shop", "shop_path", type=FILE_PATH, help="The shop file.  [default: the made-up café]")
@json_option
def run_selftest(screenshots: Path | None, shop_path: Path | None, as_json: bool) -> None:
    """Open every screen offscreen, and check that the kernels are compiled."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from posbasket.ui.selftest import open_all_pages

    screens = open_all_pages(shop_path, screenshots)
    modules = walk_packages(posbasket.__path__, "posbasket.")
    kernels = [module.name for module in modules if module.name.endswith("_kernel")]
    uncompiled = [name for name in kernels if not str(import_module(name).__file__).endswith(tuple(EXTENSION_SUFFIXES))]
    if uncompiled or not kernels:
        message = _("Every screen opens, but these kernels are not compiled, so posbasket is slow: {names}")
        raise PosbasketError(message.format(names=", ".join(uncompiled) or _("all")))
    if as_json:
        print_json({"screens": screens, "kernels": kernels})
    else:
        text = _("All is well: {screens} screens open, and {kernels} kernels are compiled.")
        print_lines([text.format(screens=len(screens), kernels=len(kernels))])
