"""The environment that builds releases: conda-forge's Python and the pinned packages, whichever Python runs run.py."""

import shutil
import sys
from pathlib import Path

from project_paths import BUILD_DIRECTORY, PACKAGING_DIRECTORY, PINS_DIRECTORY
from step_record import StepRecord
from subprocesses import run_command
from virtual_environment import VirtualEnvironment

PYTHON_PREFIX = BUILD_DIRECTORY / "python"
RELEASE_VENV = BUILD_DIRECTORY / "venv"
CONDA_INSTALLER_PINS = PINS_DIRECTORY / "conda-installer.txt"


def prepare_release_environment(*, is_for_windows: bool) -> VirtualEnvironment:
    """Fetch the pinned Python unless build/ has it, and install the pinned packages."""
    environment = VirtualEnvironment(RELEASE_VENV, _ensure_python())
    environment.ensure_usable()
    environment.install_pins(PINS_DIRECTORY / "bundle.txt")
    if is_for_windows:
        environment.install_pins(PINS_DIRECTORY / "windows-compiler.txt")
        environment.install_pins(CONDA_INSTALLER_PINS)
    return environment


def _ensure_python() -> Path:
    """Return the path of the pinned Python, after installing it if necessary."""
    is_windows = sys.platform == "win32"
    record = StepRecord(PYTHON_PREFIX, "python")
    # A conda environment contains its own absolute path.
    inputs = (PINS_DIRECTORY / "conda.toml").read_bytes() + bytes(PYTHON_PREFIX)
    if not record.matches(inputs):
        shutil.rmtree(RELEASE_VENV, ignore_errors=True)
        installer = VirtualEnvironment(BUILD_DIRECTORY / "conda-installer")
        installer.ensure_usable()
        installer.install_pins(CONDA_INSTALLER_PINS)
        print("Fetching the release's Python from conda-forge.", file=sys.stderr)
        script = PACKAGING_DIRECTORY / "conda_environment.py"
        run_command(installer.python, script, "windows" if is_windows else "linux", PYTHON_PREFIX)
        record.save(inputs)
    return PYTHON_PREFIX / ("python.exe" if is_windows else "bin/python3")
