import ast
import runpy
import sys

import pytest
import tasks
from project_paths import PACKAGING_DIRECTORY

RUN_SCRIPT = PACKAGING_DIRECTORY / "run.py"
requires_linux = pytest.mark.skipif(sys.platform != "linux", reason="tests Linux commands and targets")


@pytest.fixture
def get_upgrade_advice(tmp_path, monkeypatch):
    """Return a function that runs `run.py test -k "a b"` as Python 3.11 would, with only `tmp_path` on PATH."""

    def get_advice():
        with monkeypatch.context() as patch:
            patch.setenv("PATH", str(tmp_path))
            patch.setattr(sys, "argv", ["packaging/run.py", "test", "-k", "a b"])
            patch.setattr(sys, "version_info", (3, 11, 2))
            with pytest.raises(SystemExit) as exit_info:
                runpy.run_path(str(RUN_SCRIPT), run_name="__main__")
        return str(exit_info.value).replace(str(RUN_SCRIPT), "packaging/run.py")

    return get_advice


def test_run_py_has_no_syntax_that_an_old_python_rejects():
    ast.parse(RUN_SCRIPT.read_text("utf-8"), feature_version=(3, 6))


@requires_linux
def test_an_old_python_names_a_newer_one_that_is_installed(get_upgrade_advice, tmp_path):
    (tmp_path / "python3.14").symlink_to(sys.executable)
    advice = get_upgrade_advice()
    assert "needs Python 3.14 or later, and this is Python 3.11" in advice
    assert advice.endswith("    python3.14 packaging/run.py test -k 'a b'\n")


@requires_linux
def test_an_old_python_recommends_uv_if_no_newer_one_starts(get_upgrade_advice, tmp_path):
    inactive_shim = tmp_path / "python3.15"
    inactive_shim.write_text("#!/bin/sh\nexit 127\n")
    inactive_shim.chmod(0o755)
    assert get_upgrade_advice().endswith(
        "    uv run --no-project --python 3.15 python packaging/run.py test -k 'a b'\n"
    )


@requires_linux
def test_the_freeze_target_defaults_to_this_platform_and_is_validated():
    assert tasks.select_target("") == "linux"
    assert tasks.select_target("windows") == "windows"
    with pytest.raises(SystemExit, match="Cannot build the target 'macos' on linux"):
        tasks.select_target("macos")
