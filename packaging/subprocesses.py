"""Run the commands that make up a task."""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path


def run_command(*command: str | Path, cwd: Path | None = None, variables: Mapping[str, str] | None = None) -> None:
    """Run `command` with `variables` added to the environment.

    If it fails, exit with its status and no traceback, since the command has printed its own error.
    """
    environment = {**os.environ, **(variables or {})}
    if exit_status := subprocess.run(command, cwd=cwd, env=environment, check=False).returncode:
        sys.exit(exit_status)
