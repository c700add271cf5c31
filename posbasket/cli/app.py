"""The `posbasket` command: opens the main window, or dispatches to a subcommand."""

import gc
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from posbasket import __version__
from posbasket.core.errors import PosbasketError
from posbasket.core.resource_errors import describe_resource_error

# Command name: "module:function", relative to this package.
COMMANDS = {
    "import": "imports:import_files",
    "end-of-day": "imports:run_end_of_day",
    "imports": "imports:list_imports",
    "undo": "imports:undo_import",
    "status": "sales:show_status",
    "baskets": "sales:list_baskets",
    "products": "products:products_group",
    "settings": "settings:show_or_update_settings",
    "backup": "backups:back_up_shop",
    "restore": "backups:restore_backup",
    "rules": "mining:mine_shop",
    "mine": "mining:mine_file",
    "pairings": "pairings:list_pairings",
    "suggest": "suggest:suggest_products",
    "serve": "serve:serve_suggestions",
    "ideas": "ideas:ideas_group",
    "trials": "trials:trials_group",
    "report": "report:save_report",
    "selftest": "selftest:run_selftest",
}


@contextmanager
def _translate_expected_errors() -> Iterator[None]:
    """Convert a `PosbasketError`, or exhausted memory or disk space, to an error that Click prints as one line."""
    try:
        yield
    except Exception as error:
        if message := describe_resource_error(error):
            sys.unraisablehook = _report_unraisable_error
            error.__traceback__ = None  # releases the failed operation's memory, which printing may need
            _discard_unwritable_output()
        if isinstance(error, PosbasketError):
            raise click.ClickException(str(error)) from error
        if message:
            raise click.ClickException(message) from error
        raise


def _report_unraisable_error(arguments: sys.UnraisableHookArgs) -> None:
    """Report an error in a finalizer, except that of a file which a library left open and which cannot be flushed."""
    if not (arguments.exc_value and describe_resource_error(arguments.exc_value)):
        sys.__unraisablehook__(arguments)


def _discard_unwritable_output() -> None:
    """Close standard output if it cannot be flushed. Otherwise the interpreter reports the failure again on exit."""
    try:
        if sys.stdout:  # None in the windowed executable
            sys.stdout.flush()
    except OSError:
        with suppress(OSError):
            sys.stdout.close()


class LazyCommandGroup(click.Group):
    """Imports a command's module only when the command is used, and reports expected errors without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module_name, function_name = COMMANDS[cmd_name].split(":")
        command: click.Command = getattr(import_module(f"posbasket.cli.{module_name}"), function_name)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _translate_expected_errors():  # --help and --version print during parsing
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _translate_expected_errors():
            return super().invoke(ctx)


@click.group("posbasket", cls=LazyCommandGroup, invoke_without_command=True)
@click.option("--demo", is_flag=True, help="Open the window on a made-up café.")
@click.option("--shop", type=click.Path(dir_okay=False, path_type=Path), help="Open the window on this shop file.")
@click.version_option(__version__, prog_name="posbasket")
@click.pass_context
def main(context: click.Context, demo: bool, shop: Path | None) -> None:
    """Find what sells together in a shop's till exports. Without a command, open the window."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # Windows pipes use cp1252, which cannot encode most scripts
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if context.invoked_subcommand is None:
        from posbasket.ui.app import run_application

        context.exit(run_application(shop, demo=demo))
    if demo or shop:
        raise click.UsageError("--demo and --shop before a command are for the window. Put --shop after the command.")
    # The other commands are short-lived, and on a large shop garbage collection takes a quarter of their run time.
    if context.invoked_subcommand != "serve":
        gc.disable()
        context.call_on_close(gc.enable)
