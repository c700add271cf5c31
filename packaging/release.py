"""Build a release into dist/ and check it. run.py starts this script in the pinned environment."""

import os
import platform
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import branding
import bundle
import kernels
import notices
from editable_install import read_extra_requirements
from project_paths import BUILD_DIRECTORY, DIST_DIRECTORY, PACKAGING_DIRECTORY, PROJECT_ROOT
from subprocesses import run_command

RELEASE_NAME = f"posbasket-{branding.VERSION}"
MAX_INSTALLER_BYTES = 70_000_000
LINUX_BUILD_DIRECTORY = BUILD_DIRECTORY / "linux"
WINDOWS_BUILD_DIRECTORY = BUILD_DIRECTORY / "windows"
SMOKE_TEST = PACKAGING_DIRECTORY / "smoke_test.py"

type PythonRunner = Callable[..., None]  # runs the target system's Python with the given arguments


def run_native_python(*arguments: str | Path) -> None:
    """Run this Python with its own libraries first on the search path.

    Otherwise PyInstaller bundles the system's libraries of the same names, such as a libexpat too old for pyexpat.
    """
    variable, directory = ("PATH", "Library/bin") if sys.platform == "win32" else ("LD_LIBRARY_PATH", "lib")
    search_path = [str(Path(sys.base_prefix, directory)), *filter(None, [os.environ.get(variable)])]
    run_command(sys.executable, *arguments, variables={variable: os.pathsep.join(search_path)})


def print_step(description: str) -> None:
    print(f"-- {description}", flush=True)


def print_file_size(path: Path) -> None:
    print_step(f"{path.relative_to(PROJECT_ROOT)}: {path.stat().st_size / 1e6:.1f} MB")


def copy_kernels(compiled_kernels: list[Path], build_directory: Path, destination_root: Path) -> None:
    """Copy the extension modules built in `build_directory` into the package tree below `destination_root`."""
    for module in compiled_kernels:
        shutil.copy2(module, destination_root / module.relative_to(build_directory / "kernels"))


def freeze_app(
    run_python: PythonRunner, build_directory: Path, compiled_kernels: list[Path], output_directory: Path
) -> Path:
    """Stage the app as in a wheel, without the checkout's build products, freeze it, and return the bundle's path."""
    print_step("Freezing")
    staging_directory = build_directory / "staging"
    shutil.rmtree(staging_directory, ignore_errors=True)
    build_products = shutil.ignore_patterns("*.so", "*.pyd", "*.pyc")
    shutil.copytree(PROJECT_ROOT / "posbasket", staging_directory / "posbasket", ignore=build_products)
    shutil.copytree(PROJECT_ROOT / "resources", staging_directory / "posbasket" / "resources")
    copy_kernels(compiled_kernels, build_directory, staging_directory)
    branding.write_icon(staging_directory / branding.ICON_FILENAME)
    run_python(
        *("-m", "PyInstaller", "--noconfirm", "--log-level=WARN"),
        *("--workpath", build_directory / "pyinstaller", "--distpath", output_directory),
        *(PACKAGING_DIRECTORY / "posbasket.spec", "--", staging_directory),
    )
    bundle_directory = output_directory / "posbasket"
    shutil.copy(staging_directory / notices.NOTICES_FILENAME, bundle_directory)
    return bundle_directory


def create_archive(bundle_directory: Path, name_suffix: str, archive_format: str) -> Path:
    base_name = str(DIST_DIRECTORY / f"{RELEASE_NAME}-{name_suffix}")
    archive = Path(shutil.make_archive(base_name, archive_format, bundle_directory.parent, bundle_directory.name))
    print_file_size(archive)
    return archive


def build_linux_release() -> None:
    print_step("Compiling the kernels")
    # The conda Python's own link command would put an RPATH into build/ in every kernel.
    os.environ.setdefault("LDSHARED", "gcc -shared")
    compiled_kernels = kernels.compile_kernels(
        kernels.find_kernel_sources(), LINUX_BUILD_DIRECTORY / "kernels", LINUX_BUILD_DIRECTORY / "c"
    )
    bundle_directory = freeze_app(run_native_python, LINUX_BUILD_DIRECTORY, compiled_kernels, DIST_DIRECTORY)
    # Python's own binaries contain debug symbols. Stripping NumPy's libraries would corrupt them.
    python_binaries = [*bundle_directory.glob("*/libpython3*"), *bundle_directory.glob("*/python3*/lib-dynload/*.so")]
    run_command("strip", "--strip-debug", *python_binaries)
    for path in [*(PACKAGING_DIRECTORY / "linux").iterdir(), branding.ICON_SVG]:
        shutil.copy(path, bundle_directory)
    archive = create_archive(bundle_directory, f"linux-{platform.machine()}", "gztar")
    run_command(sys.executable, SMOKE_TEST, archive, *(["--old-processor"] if platform.machine() == "x86_64" else []))


def prepare_windows_python() -> tuple[PythonRunner, list[Path]]:
    """Return the function that runs Windows Python on this system, and the kernels compiled for that Python."""
    run_python: PythonRunner = run_native_python
    python_prefix = Path(sys.base_prefix)
    if sys.platform != "win32":
        import wine

        print_step("Preparing Wine")
        wine.prepare_wine()
        run_python, python_prefix = wine.run_python, wine.PYTHON_PREFIX
    print_step("Compiling the kernels")
    return run_python, kernels.compile_windows_kernels(
        kernels.find_kernel_sources(), WINDOWS_BUILD_DIRECTORY / "kernels", WINDOWS_BUILD_DIRECTORY / "c", python_prefix
    )


def ensure_makensis() -> list[str]:
    """Return the command that runs the NSIS compiler. On Windows, install NSIS if it is missing."""
    if sys.platform != "win32":
        return ["makensis", "-XTarget amd64-unicode"]  # 64-bit Wine cannot run the default 32-bit installer
    default_path = Path(os.environ["PROGRAMFILES(X86)"], "NSIS", "makensis.exe")
    if not shutil.which("makensis") and not default_path.exists():
        if not shutil.which("winget"):
            sys.exit(f"makensis is neither on PATH nor at {default_path}. Install NSIS 3, then try again.")
        run_command("winget", "install", "--exact", "--id", "NSIS.NSIS")
    return [shutil.which("makensis") or str(default_path)]


def build_windows_release() -> None:
    makensis = ensure_makensis()
    run_python, compiled_kernels = prepare_windows_python()
    bundle_directory = freeze_app(run_python, WINDOWS_BUILD_DIRECTORY, compiled_kernels, DIST_DIRECTORY / "windows")
    run_python(SMOKE_TEST, create_archive(bundle_directory, "windows-portable", "zip"))
    installer = DIST_DIRECTORY / f"{RELEASE_NAME}-windows-setup.exe"
    defines = {
        "VERSION": branding.VERSION,
        "BUNDLE_DIRECTORY": bundle_directory,
        "CONTENTS_DIRECTORY": bundle.CONTENTS_DIRECTORY,
        "ICON_FILE": WINDOWS_BUILD_DIRECTORY / "staging" / branding.ICON_FILENAME,
        "OUTPUT_FILE": installer,
    }
    options = [f"-D{name}={value}" for name, value in defines.items()]
    run_command(*makensis, "-V2", *options, PACKAGING_DIRECTORY / "installer.nsi")
    print_file_size(installer)
    if (size := installer.stat().st_size) > MAX_INSTALLER_BYTES:
        sys.exit(f"{installer.name} has {size:,} bytes, over the limit of {MAX_INSTALLER_BYTES:,}.")
    run_python(PACKAGING_DIRECTORY / "check_installer.py", installer)


def run_windows_tests(*pytest_arguments: str) -> None:
    import wine

    _, compiled_kernels = prepare_windows_python()
    copy_kernels(compiled_kernels, WINDOWS_BUILD_DIRECTORY, PROJECT_ROOT)
    # Installed apart from the pinned packages, so that PyInstaller cannot bundle any of them.
    tools_directory = wine.WINE_DIRECTORY / "test-tools"
    if not tools_directory.exists():
        requirements = ["colorama", *read_extra_requirements(PROJECT_ROOT, "test")]
        wine.install_windows_wheels(tools_directory, "--constraint", wine.BUNDLE_PINS, *requirements)
    variables = {"PYTHONPATH": ";".join(map(wine.to_windows_path, [PROJECT_ROOT, tools_directory]))}
    if data_directory := os.environ.get("POSBASKET_DATA"):
        variables["POSBASKET_DATA"] = wine.to_windows_path(Path(data_directory))
    wine.run_python("-m", "pytest", *pytest_arguments, cwd=PROJECT_ROOT, variables=variables)


if __name__ == "__main__":
    tasks: dict[str, Callable[..., None]] = {
        "linux": build_linux_release,
        "windows": build_windows_release,
        "test-windows": run_windows_tests,
    }
    tasks[sys.argv[1]](*sys.argv[2:])
