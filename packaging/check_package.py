"""Install posbasket outside the checkout in each way that pip offers, and test the main workflow on it.

.venv/bin/python packaging/check_package.py
"""

import os
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from app_driver import AppDriver, check_condition, create_test_directory
from project_paths import PROJECT_ROOT
from smoke_test import check_main_workflow
from subprocesses import run_command
from virtual_environment import VirtualEnvironment


def check_installation(environment: VirtualEnvironment, requirement: str | Path, *, has_compiler: bool = True) -> None:
    """Install `requirement`, test it, and uninstall it. Its kernels must be compiled exactly if `has_compiler`."""
    print(f"-- {requirement}, {'with' if has_compiler else 'without'} a C compiler", flush=True)
    variables = {} if has_compiler else {"CC": "no-such-compiler"}
    run_command(environment.python, "-m", "pip", "install", "--quiet", requirement, variables=variables)
    kernel_sources = environment.directory.glob("**/site-packages/posbasket/**/*_kernel.py")
    compiled_states = {source.with_suffix(EXTENSION_SUFFIXES[0]).exists() for source in kernel_sources}
    check_condition(compiled_states == {has_compiler}, f"{'every' if has_compiler else 'no'} kernel is compiled")
    with create_test_directory() as working_directory:
        check_main_workflow(AppDriver([environment.get_executable("posbasket")], working_directory))
    run_command(environment.python, "-m", "pip", "uninstall", "--quiet", "--yes", "posbasket")


def main() -> None:
    with create_test_directory() as directory:
        environment = VirtualEnvironment(directory / "venv")
        environment.ensure_usable()
        run_command(
            environment.python, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", directory, PROJECT_ROOT
        )
        check_installation(environment, next(directory.glob("*.whl")))
        check_installation(environment, f"git+{PROJECT_ROOT.as_uri()}")
        if os.name == "posix":
            check_installation(environment, PROJECT_ROOT, has_compiler=False)


if __name__ == "__main__":
    main()
