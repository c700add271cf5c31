"""A Windows Python under Wine, installed in build/wine. Its workarounds for Wine 8 stay there, and none is shipped."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pefile
from conda_environment import install_conda_environment
from kernels import WINDOWS_COMPILER
from project_paths import BUILD_DIRECTORY, PINS_DIRECTORY
from step_record import StepRecord
from subprocesses import run_command

WINE_DIRECTORY = BUILD_DIRECTORY / "wine"
PYTHON_PREFIX = WINE_DIRECTORY / "python"
WINE_PREFIX = WINE_DIRECTORY / "prefix"
SYSTEM32 = WINE_PREFIX / "drive_c" / "windows" / "system32"
BUNDLE_PINS = PINS_DIRECTORY / "bundle.txt"
# python-calamine calls ProcessPrng, which Wine 8 lacks. SystemFunction036 (RtlGenRandom) is equivalent.
BCRYPTPRIMITIVES_SOURCE = """
unsigned char SystemFunction036(void *bytes, unsigned long count);
__declspec(dllexport) int ProcessPrng(void *bytes, unsigned long long count) { return SystemFunction036(bytes, count); }
"""
# Qt aborts in Wine's unimplemented WcsCreateIccProfile. With these stubs it finds no colour profile.
MSCMS_SOURCE = "".join(
    f"__declspec(dllexport) void *{function}(void) {{ return 0; }}\n"
    for function in ("OpenColorProfileW", "WcsCreateIccProfile", "GetColorProfileFromHandle", "CloseColorProfile")
)


def to_windows_path(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def run_wine(*arguments: str | Path, cwd: Path | None = None, variables: dict[str, str] | None = None) -> None:
    """Like `run_command`, under Wine. Each Path argument is converted to a Windows path."""
    environment = os.environ | (variables or {})
    environment |= {
        "WINEPREFIX": str(WINE_PREFIX),
        "WINEARCH": "win64",
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree=;mshtml=;winemenubuilder.exe=;winedbg.exe=;ucrtbase=n,b;mscms=n",
        "WINEPATH": ";".join(map(to_windows_path, [PYTHON_PREFIX, PYTHON_PREFIX / "Library" / "bin"])),
        "LC_ALL": "C.UTF-8",  # for file names that are not ASCII
    }
    command = ["wine", *(to_windows_path(item) if isinstance(item, Path) else item for item in arguments)]
    # Python under Wine cannot use a regular file as its stdout, so the output is relayed through a pipe.
    with subprocess.Popen(
        command, cwd=cwd, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        assert process.stdin
        assert process.stdout
        process.stdin.close()
        while chunk := os.read(process.stdout.fileno(), 65536):
            sys.stdout.buffer.write(chunk)
            sys.stdout.flush()
    if process.returncode:
        sys.exit(process.returncode)


def run_python(*arguments: str | Path, cwd: Path | None = None, variables: dict[str, str] | None = None) -> None:
    run_wine(PYTHON_PREFIX / "python.exe", *arguments, cwd=cwd, variables=variables)


def install_windows_wheels(target_directory: Path, *pip_arguments: str | Path) -> None:
    """Install with the Linux pip. Both releases have the same minor version of Python, so that needs no option."""
    options = ["--quiet", "--no-compile", "--platform", "win_amd64", "--only-binary", ":all:"]
    run_command(sys.executable, "-m", "pip", "install", *options, "--target", target_directory, *pip_arguments)


def prepare_wine() -> None:
    """Create the Wine prefix and its Python, unless they are up to date."""
    record = StepRecord(WINE_DIRECTORY, "wine")
    inputs = b"".join(map(Path.read_bytes, [Path(__file__), BUNDLE_PINS, PINS_DIRECTORY / "conda.toml"]))
    if record.matches(inputs):
        return
    shutil.rmtree(WINE_DIRECTORY, ignore_errors=True)
    install_conda_environment("windows", PYTHON_PREFIX)
    site_packages = PYTHON_PREFIX / "Lib" / "site-packages"
    install_windows_wheels(site_packages, "--no-deps", "--requirement", BUNDLE_PINS)
    run_wine("winecfg", "-v", "win10")
    (SYSTEM32 / "ucrtbase.dll").unlink()
    shutil.copy(PYTHON_PREFIX / "ucrtbase.dll", SYSTEM32)  # Wine's own lacks the complex functions that NumPy calls
    # _wmi and CopyFile2 abort under Wine. `platform` and `shutil` have fallbacks for when they are absent.
    (PYTHON_PREFIX / "DLLs" / "_wmi.pyd").unlink()
    (site_packages / "wine.pth").write_text("import _winapi; del _winapi.CopyFile2")
    _install_icu()
    _build_system_dll("bcryptprimitives.dll", c_source=BCRYPTPRIMITIVES_SOURCE)
    _build_system_dll("mscms.dll", c_source=MSCMS_SOURCE)
    record.save(inputs)


def _install_icu() -> None:
    """Provide the icuuc.dll of Windows 10, which Qt loads, by forwarding to ICU's version-suffixed functions."""
    icu_prefix = WINE_DIRECTORY / "icu"
    install_conda_environment("wine-icu", icu_prefix)
    (common_dll,) = icu_prefix.glob("Library/bin/icuuc[0-9]*.dll")
    version = common_dll.stem.removeprefix("icuuc")
    for dll in (common_dll, common_dll.with_stem(f"icudt{version}")):
        shutil.copy(dll, SYSTEM32)
    exports = pefile.PE(common_dll).DIRECTORY_ENTRY_EXPORT.symbols
    matches = [re.fullmatch(rf"(?i)(ucnv_\w+)_{version}", export.name.decode()) for export in exports]
    forwarders = "".join(f"{match[1]} = {common_dll.stem}.{match[0]}\n" for match in matches if match)
    _build_system_dll("icuuc.dll", export_definitions=forwarders)


def _build_system_dll(name: str, *, c_source: str = "", export_definitions: str = "") -> None:
    """Compile a DLL into Wine's system32. `export_definitions` is the EXPORTS section of its .def file."""
    (WINE_DIRECTORY / "stub.def").write_text(f"EXPORTS\n{export_definitions}")
    (WINE_DIRECTORY / "stub.c").write_text(c_source)
    run_command(*WINDOWS_COMPILER, "stub.c", "stub.def", "-o", name, cwd=WINE_DIRECTORY)
    (WINE_DIRECTORY / name).replace(SYSTEM32 / name)
