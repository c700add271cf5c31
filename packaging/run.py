"""Set posbasket up, then run it.

    python3 packaging/run.py [ARGUMENTS]                 open the app, or run one of its commands
    python3 packaging/run.py test [ARGUMENTS]            run the tests
    python3 packaging/run.py lint                        run ruff, mypy and import-linter
    python3 packaging/run.py freeze                      build and check the executable for this system
    python3 packaging/run.py freeze windows              the same for Windows, from Linux through Wine
    python3 packaging/run.py test-windows [ARGUMENTS]    run the tests under Wine

This file only checks the Python version, so it must run on Python 3.6 and later. The tasks are in tasks.py.
"""

import os
import shlex
import shutil
import subprocess
import sys

MIN_VERSION = (3, 14)
RECOMMENDED_VERSION = "3.15"


def format_command(*command: str) -> str:
    """Quote `command` for this system's shell."""
    return subprocess.list2cmdline(command) if os.name == "nt" else " ".join(map(shlex.quote, command))


def is_supported_python(*command: str) -> bool:
    """Return whether `command` starts a supported Python. Being on PATH is not enough: a pyenv shim may be inactive."""
    probe = [*command, "-c", f"import sys; sys.exit(sys.version_info < {MIN_VERSION})"]
    is_on_path = shutil.which(command[0]) is not None
    return is_on_path and subprocess.call(probe, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) == 0


def format_upgrade_advice() -> str:
    """Return the message for an unsupported Python, which ends with the command to run instead."""
    min_version, current_version = (f"{version[0]}.{version[1]}" for version in (MIN_VERSION, sys.version_info))
    problem = f"posbasket needs Python {min_version} or later, and this is Python {current_version}."
    versions = (RECOMMENDED_VERSION, min_version)
    candidates = [["py", f"-{version}"] if os.name == "nt" else [f"python{version}"] for version in versions]
    for command in candidates:
        if is_supported_python(*command):
            return f"{problem} A newer one is installed. Run:\n\n    {format_command(*command, *sys.argv)}\n"
    # Not the system's package manager: Debian 12 and Ubuntu 24.04, for example, have no python3.14 package.
    command = ["uv", "run", "--no-project", "--python", RECOMMENDED_VERSION, "python"]
    return (
        f"{problem}\nInstall uv (https://docs.astral.sh/uv/getting-started/installation/), which downloads "
        f"Python {RECOMMENDED_VERSION} for this user and leaves the system's Python unchanged. Then run:\n\n"
        f"    {format_command(*command, *sys.argv)}\n"
    )


if __name__ == "__main__":
    if sys.version_info < MIN_VERSION:
        sys.exit(format_upgrade_advice())

    from tasks import run_task

    try:
        run_task(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
