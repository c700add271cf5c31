"""Compile the kernels: every `*_kernel.py` in the package, written in Cython's pure-Python mode.

`python packaging/kernels.py [FILE...]` rebuilds them beside their sources, which a checkout needs after a kernel
is edited. build_hook.py loads this file by its path, so it imports no other module of packaging/.
"""

import os
import platform
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Distribution, Extension

PROJECT_ROOT = Path(__file__).resolve().parent.parent
CYTHON_DIRECTIVES = {"language_level": 3, "boundscheck": False, "wraparound": False, "initializedcheck": False}
OPTIMIZATION_FLAGS = ["-O3", "-g0"]
# Till PCs have no AVX. x86-64-v2, which Qt needs anyway, includes POPCNT.
X86_64_V2_FLAGS = ["-msse4.2", "-mpopcnt"]
# Zig's C compiler is installed by pip, and builds the same DLL on Windows and on Linux.
WINDOWS_COMPILER = [sys.executable, "-m", "ziglang", "cc", "-target", "x86_64-windows-gnu", "-shared", "-s"]


def find_kernel_sources() -> list[Path]:
    return sorted((PROJECT_ROOT / "posbasket").rglob("*_kernel.py"))


def get_compiler_flags() -> list[str]:
    if sys.platform == "win32":
        return ["/O2"]
    return OPTIMIZATION_FLAGS + (X86_64_V2_FLAGS if platform.machine() == "x86_64" else [])


def translate_to_c(sources: list[Path], c_directory: Path) -> list[Extension]:
    """Translate each source to a C file below `c_directory`, unless that file is up to date."""
    extensions = [
        Extension(
            ".".join(source.resolve().relative_to(PROJECT_ROOT).with_suffix("").parts),
            [str(source)],
            extra_compile_args=get_compiler_flags(),
        )
        for source in sources
    ]
    translated: list[Extension] = cythonize(  # type: ignore[no-untyped-call]
        extensions,
        build_dir=str(c_directory),
        include_path=[str(PROJECT_ROOT)],
        compiler_directives=CYTHON_DIRECTIVES,
        quiet=True,
    )
    return translated


def compile_kernels(sources: list[Path], output_directory: Path, c_directory: Path) -> list[Path]:
    """Build each source as an extension module for this Python below `output_directory`, and return their paths."""
    command = Distribution({"ext_modules": translate_to_c(sources, c_directory)}).get_command_obj("build_ext")
    command.build_lib, command.build_temp, command.parallel = str(output_directory), str(c_directory), True
    command.ensure_finalized()
    command.run()
    return [Path(output) for output in command.get_outputs()]


def compile_windows_kernels(
    sources: list[Path], output_directory: Path, c_directory: Path, python_prefix: Path
) -> list[Path]:
    """Like `compile_kernels`, but for the Windows Python that is installed in `python_prefix`."""
    (import_library,) = (python_prefix / "libs").glob("python3[0-9][0-9].lib")
    suffix = f".cp{import_library.stem.removeprefix('python')}-win_amd64.pyd"
    include_directory = python_prefix / "include"
    flags = [*OPTIMIZATION_FLAGS, *X86_64_V2_FLAGS, "-fwrapv", "-DNDEBUG", "-DMS_WIN64=", f"-I{include_directory}"]

    def compile_extension(extension: Extension) -> Path:
        c_file = Path(extension.sources[0])
        module = output_directory.joinpath(*extension.name.split(".")).with_suffix(suffix)
        if not module.exists() or module.stat().st_mtime < c_file.stat().st_mtime:
            module.parent.mkdir(parents=True, exist_ok=True)
            subprocess.run([*WINDOWS_COMPILER, *flags, c_file, import_library, "-o", module], check=True)
        return module

    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        return list(pool.map(compile_extension, translate_to_c(sources, c_directory)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        requested_sources = [Path(name) for name in sys.argv[1:]]
        compile_kernels(requested_sources or find_kernel_sources(), PROJECT_ROOT, Path(temporary_directory))
