"""Create, validate and install into virtual environments."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from step_record import StepRecord
from subprocesses import run_command

# Not sys.executable, which may be inside the environment that is being replaced.
CURRENT_PYTHON = Path(getattr(sys, "_base_executable", sys.executable))
# The suffix of extension modules identifies the minor version, the platform and a free-threaded build.
PRINT_ABI = "import importlib.machinery; print(importlib.machinery.EXTENSION_SUFFIXES[0])"
REQUIRE_PIP = "import pip"


@dataclass(frozen=True)
class VirtualEnvironment:
    directory: Path
    base_python: Path = CURRENT_PYTHON

    @property
    def python(self) -> Path:
        return self.get_executable("python")

    def get_executable(self, name: str) -> Path:
        return self.directory / ("Scripts" if os.name == "nt" else "bin") / name

    def is_usable(self) -> bool:
        """Return whether the environment starts, has pip, has the ABI of `base_python`, and has not been moved."""
        abi = _capture_python_output(self.python, f"{REQUIRE_PIP}; {PRINT_ABI}")
        return abi is not None and abi == _capture_python_output(self.base_python, PRINT_ABI) and not self._is_moved()

    def ensure_usable(self) -> None:
        """Create the environment if it is missing, and replace it if it is not usable."""
        if self.is_usable():
            return
        if self.directory.exists(follow_symlinks=False):
            print(f"Replacing {self.directory}, which is broken or has another Python version.", file=sys.stderr)
            if self.directory.is_symlink() or self.directory.is_file():
                self.directory.unlink()
            else:
                shutil.rmtree(self.directory)
        run_command(self.base_python, "-m", "venv", self.directory)

    def install(self, step_name: str, *pip_arguments: str | Path) -> None:
        """Run `pip install`, and exit if it fails. Its output goes to stderr, since stdout may be a command's JSON."""
        print(f"Setting up ({step_name}). This can take a few minutes, once.", file=sys.stderr)
        command = [self.python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *pip_arguments]
        if subprocess.run(command, stdout=sys.stderr, check=False).returncode:
            sys.exit(f"pip could not install '{step_name}' into {self.directory}: see its message above.")

    def install_once(self, step_name: str, inputs: bytes, *pip_arguments: str | Path) -> None:
        """Run `pip install`, unless the step `step_name` has already succeeded on the same `inputs`."""
        record = StepRecord(self.directory, step_name)
        if not record.matches(inputs):
            self.install(step_name, *pip_arguments)
            record.save(inputs)

    def install_pins(self, pins_file: Path) -> None:
        """Install exactly the versions in the requirements file `pins_file`."""
        self.install_once(pins_file.stem, pins_file.read_bytes(), "--no-deps", "--requirement", pins_file)

    def _is_moved(self) -> bool:
        """Console scripts contain the environment's absolute path, so they break when the checkout is moved."""
        configuration = self.directory / "pyvenv.cfg"
        if not configuration.exists():
            return True
        lines = configuration.read_text("utf-8").splitlines()
        return any(line.startswith("command = ") and not line.endswith(str(self.directory)) for line in lines)


def _capture_python_output(python: Path, code: str) -> bytes | None:
    """Return what `code` prints, or None if `python` does not start or the code fails."""
    try:
        return subprocess.run([python, "-I", "-c", code], capture_output=True, check=True).stdout
    except OSError, subprocess.CalledProcessError:
        return None
