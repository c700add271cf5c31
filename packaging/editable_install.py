"""Keep the checkout's editable install, and the kernels that it compiles in place, up to date."""

import sys
import tomllib
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import system_packages
from step_record import StepRecord
from virtual_environment import VirtualEnvironment


def read_extra_requirements(project_root: Path, extra: str) -> list[str]:
    """Return the requirements of the optional dependency group `extra`."""
    project = tomllib.loads((project_root / "pyproject.toml").read_text("utf-8"))["project"]
    return list(project["optional-dependencies"][extra])


def install_project(environment: VirtualEnvironment, project_root: Path, *extras: str) -> None:
    """Install the checkout and its optional dependency groups `extras`, skipping whatever is up to date."""
    environment.ensure_usable()
    missing_tools = system_packages.find_missing(system_packages.KERNEL_BUILD)
    record = StepRecord(environment.directory, "app")
    if not record.matches(_collect_install_inputs(project_root, missing_tools)):
        remove_compiled_kernels(project_root)
        environment.install(record.step_name, "--editable", project_root)
        record.save(_collect_install_inputs(project_root, missing_tools))
    for extra in extras:
        requirements = read_extra_requirements(project_root, extra)
        environment.install_once(extra, repr(requirements).encode(), *requirements)
    if not all(source.with_suffix(EXTENSION_SUFFIXES[0]).exists() for source in _find_kernels(project_root, ".py")):
        print("No C compiler built the kernels. posbasket works, but slowly on a large shop.", file=sys.stderr)
        if missing_tools:
            print(system_packages.format_install_advice(missing_tools), file=sys.stderr)


def remove_compiled_kernels(project_root: Path) -> None:
    """Delete the compiled kernels of every Python version.

    Python imports an extension module in preference to its source, so one that is not rebuilt would shadow an edited
    kernel, or stay importable after its source is moved or deleted.
    """
    for extension_module in [*_find_kernels(project_root, ".*so"), *_find_kernels(project_root, ".*pyd")]:
        extension_module.unlink()


def _find_kernels(project_root: Path, suffix_pattern: str) -> list[Path]:
    return sorted(project_root.glob(f"posbasket/**/*_kernel{suffix_pattern}"))


def _collect_install_inputs(project_root: Path, missing_tools: list[system_packages.SystemDependency]) -> bytes:
    """Return everything whose change calls for a new install.

    Besides file contents, that is the sources' paths, the set of compiled kernels, and whether there is a compiler.
    """
    sources = [
        project_root / "pyproject.toml",
        project_root / "packaging" / "kernels.py",
        *_find_kernels(project_root, ".py"),
        *sorted(project_root.glob("posbasket/**/*.pxd")),
    ]
    state = (sources, _find_kernels(project_root, EXTENSION_SUFFIXES[0]), missing_tools)
    return b"".join([repr(state).encode(), *map(Path.read_bytes, sources)])
