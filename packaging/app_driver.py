"""Run an installed or frozen posbasket in a subprocess, isolated from the build environment, and check the results."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from find_window import close_windows, find_windows

TIMEOUT_SECONDS = 300  # for one step: an emulated processor is slow
REMOVED_VARIABLE_PREFIXES = ("PYTHON", "QT_", "VIRTUAL_ENV", "LD_LIBRARY_PATH", "WAYLAND_", "POSBASKET_")


def check_condition(condition: object, description: str) -> None:
    """Print `description` as passed, or exit if `condition` is false."""
    if not condition:
        sys.exit(f"FAILED: {description}")
    print(f"ok: {description}", flush=True)


def wait_until(condition: Callable[[], object]) -> bool:
    """Poll `condition`, and return whether it became true within TIMEOUT_SECONDS."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.2)
    return bool(condition())


@contextmanager
def create_test_directory() -> Iterator[Path]:
    """Yield a temporary directory whose name has spaces, an apostrophe and characters that are not ASCII."""
    with tempfile.TemporaryDirectory(prefix="Café Zoë's till ") as directory:
        yield Path(directory)


def get_executable(bundle_directory: Path, name: str) -> Path:
    return bundle_directory / (f"{name}.exe" if sys.platform == "win32" else name)


@dataclass(frozen=True)
class AppDriver:
    command: list[str | Path]
    working_directory: Path
    uses_default_home: bool = False  # otherwise POSBASKET_HOME is `home_directory`

    @property
    def home_directory(self) -> Path:
        return self.working_directory / "home"

    def start_process(self, *arguments: str, **popen_options: Any) -> subprocess.Popen[bytes]:
        """Start the app with no Python on PATH."""
        environment = {
            name: value for name, value in os.environ.items() if not name.startswith(REMOVED_VARIABLE_PREFIXES)
        }
        environment["PATH"] = str(self.working_directory)
        if not self.uses_default_home:
            environment["POSBASKET_HOME"] = str(self.home_directory)
        return subprocess.Popen(
            [*self.command, *arguments], cwd=self.working_directory, env=environment, **popen_options
        )

    def run_command(self, *arguments: str) -> str:
        """Run the app and return its stdout. Exit if it fails."""
        # Files, not pipes: under Wine, the desktop process that the app starts would inherit a pipe and keep it open.
        with tempfile.TemporaryFile() as stdout_file, tempfile.TemporaryFile() as stderr_file:
            process = self.start_process(*arguments, stdout=stdout_file, stderr=stderr_file)
            try:
                process.wait(TIMEOUT_SECONDS)
            finally:
                process.kill()
            stdout_file.seek(0)
            stderr_file.seek(0)
            stdout, stderr = (file.read().decode(errors="replace") for file in (stdout_file, stderr_file))
        if process.returncode:
            sys.exit(f"FAILED: posbasket {' '.join(arguments)} exited with {process.returncode}\n{stdout}{stderr}")
        return stdout

    def run_json_command(self, *arguments: str) -> Any:
        return json.loads(self.run_command(*arguments, "--json"))

    @contextmanager
    def open_window(self) -> Iterator[None]:
        """Check that the window opens on entry, and that the process ends when it is closed on exit."""
        process = self.start_process()
        try:
            wait_until(lambda: process.poll() is not None or find_windows(process.pid))
            time.sleep(3)  # the first analysis starts after the window is shown
            check_condition(find_windows(process.pid), "opens the window")
            yield
            close_windows(process)
            check_condition(wait_until(lambda: process.poll() is not None), "closes the window")
        finally:
            process.kill()
            process.wait()
