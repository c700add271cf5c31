"""A full disk or exhausted memory ends a command with one line on standard error."""

import subprocess
import sys

import pytest
from click.testing import CliRunner

from posbasket import Shop
from posbasket.cli import main
from tests.store.crash_injection import make_sales
from tests.store.factories import import_sales

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and ulimit")


@pytest.fixture
def shop_path(tmp_path):
    with Shop.open(tmp_path / "shop.posbasket") as shop:
        import_sales(shop, *make_sales(0, 300))
        return shop.path


def run_shell_command(command, directory):
    """Run `command`, in which $0 is the interpreter, and return its exit code and the lines of standard error."""
    result = subprocess.run(
        ["sh", "-c", command, sys.executable], cwd=directory, capture_output=True, text=True, timeout=60, check=False
    )
    return result.returncode, result.stderr.splitlines()


@linux_only
@pytest.mark.parametrize(
    "arguments", ["baskets --shop shop.posbasket", "status --json --shop shop.posbasket", "--help"]
)
def test_output_to_a_full_disk_prints_one_line(shop_path, arguments):
    exit_code, lines = run_shell_command(f'"$0" -m posbasket {arguments} > /dev/full', shop_path.parent)
    assert (exit_code, len(lines), "disk is full" in lines[0]) == (1, 1, True)


@linux_only
def test_workbook_that_exceeds_the_file_size_limit_prints_no_traceback(shop_path):
    command = 'ulimit -f 2; "$0" -m posbasket rules --output rules.xlsx --shop shop.posbasket'
    exit_code, lines = run_shell_command(command, shop_path.parent)
    assert (exit_code, lines[-1]) == (1, "Error: rules.xlsx could not be saved: File too large.")
    assert not any("Exception" in line for line in lines)


@pytest.mark.parametrize(
    "error",
    [MemoryError(), RuntimeError("can't start new thread"), ImportError("x.so: failed to map segment"), KeyError()],
)
def test_only_exhausted_memory_is_reported_as_such(shop_path, monkeypatch, error):
    def raise_error(_shop):
        raise error

    monkeypatch.setattr(sys, "unraisablehook", sys.unraisablehook)  # restores the hook that the command replaces
    monkeypatch.setattr(Shop, "get_status", raise_error)
    result = CliRunner().invoke(main, ["status", "--shop", str(shop_path)])
    assert ("ran out of memory" in result.stderr) == (not isinstance(error, KeyError))
