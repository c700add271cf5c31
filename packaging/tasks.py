"""The tasks of run.py. This module and those that it imports need only the standard library."""

import os
import sys
from pathlib import Path

import system_packages
from editable_install import install_project
from project_paths import PACKAGING_DIRECTORY, PROJECT_ROOT
from release_environment import prepare_release_environment
from subprocesses import run_command
from system_packages import ensure_installed
from virtual_environment import VirtualEnvironment

DEVELOPMENT_VENV = VirtualEnvironment(PROJECT_ROOT / ".venv")
TARGETS_BY_PLATFORM = {"linux": ["linux", "windows"], "win32": ["windows"]}  # the first is the default


def run_task(arguments: list[str]) -> None:
    """Run the task that the first argument names. Any other arguments are posbasket's own."""
    if data_directory := os.environ.get("POSBASKET_DATA"):
        os.environ["POSBASKET_DATA"] = str(Path(data_directory).resolve())
    match arguments:
        case ["test", *pytest_arguments]:
            run_tests(pytest_arguments)
        case ["lint", *_]:
            run_linters()
        case ["freeze", *target_words]:
            run_release_task(select_target(" ".join(target_words)))
        case ["test-windows", *pytest_arguments]:
            run_release_task("test-windows", *pytest_arguments)
        case _:
            run_app(arguments)


def run_app(arguments: list[str]) -> None:
    opens_window = not arguments or arguments[0].startswith(("--demo", "--shop"))
    ensure_installed(system_packages.VENV + system_packages.QT + (system_packages.QT_X11 if opens_window else []))
    install_project(DEVELOPMENT_VENV, PROJECT_ROOT)
    run_command(DEVELOPMENT_VENV.python, "-m", "posbasket", *arguments)


def run_tests(pytest_arguments: list[str]) -> None:
    ensure_installed(system_packages.VENV + system_packages.QT + system_packages.KERNEL_BUILD)
    install_project(DEVELOPMENT_VENV, PROJECT_ROOT, "test")
    run_command(DEVELOPMENT_VENV.python, "-m", "pytest", *pytest_arguments, cwd=PROJECT_ROOT)


def run_linters() -> None:
    """Run ruff on all code, and mypy and import-linter on the source that pyproject.toml names."""
    ensure_installed(system_packages.VENV)
    install_project(DEVELOPMENT_VENV, PROJECT_ROOT, "lint")
    paths = [".", "packaging/posbasket.spec"]  # ruff does not discover a .spec file
    for name, *arguments in (
        ["ruff", "check", *paths],
        ["ruff", "format", "--check", *paths],
        ["mypy"],
        ["lint-imports"],
    ):
        run_command(DEVELOPMENT_VENV.get_executable(name), *arguments, cwd=PROJECT_ROOT)


def select_target(requested_target: str) -> str:
    """Return `requested_target`, or this platform's default if it is empty. Exit if this platform cannot build it."""
    targets = TARGETS_BY_PLATFORM.get(sys.platform, [])
    target = requested_target or next(iter(targets), sys.platform)
    if target not in targets:
        sys.exit(
            f"Cannot build the target '{target}' on {sys.platform}. "
            "Linux builds `freeze linux` and `freeze windows`, and Windows builds `freeze windows`."
        )
    return target


def run_release_task(task_name: str, *arguments: str) -> None:
    """Run a task of release.py in the pinned environment, and on Linux in a virtual display."""
    is_for_windows = task_name != "linux"
    build_tools = system_packages.WINDOWS_BUILD if is_for_windows else system_packages.LINUX_BUILD
    ensure_installed(system_packages.VENV + system_packages.QT + system_packages.VIRTUAL_DISPLAY + build_tools)
    environment = prepare_release_environment(is_for_windows=is_for_windows)
    xvfb = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1024x768x24"] if sys.platform == "linux" else []
    run_command(*xvfb, environment.python, PACKAGING_DIRECTORY / "release.py", task_name, *arguments, cwd=PROJECT_ROOT)
