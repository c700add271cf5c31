"""The command-line interface. Command docstrings and `help` strings are shown to the shop owner by `--help`."""

from posbasket.cli.app import main

__all__ = ["main"]
