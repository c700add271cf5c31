"""Select and validate the files of the bundle, from those that PyInstaller finds."""

import re
import subprocess
import sys
from pathlib import Path

type TocEntry = tuple[str, str, str]  # PyInstaller's table-of-contents entry: destination, source path, type code

CONTENTS_DIRECTORY = "posbasket-files"
EXCLUDED_MODULES = [
    *("pyspark", "py4j", "Cython", "cython", "pip", "setuptools", "pkg_resources", "pandas", "pytest"),
    *("tkinter", "unittest", "pydoc", "pdb", "doctest", "curses", "numpy.f2py", "numpy.testing"),
    *("PySide6.QtDBus", "PySide6.QtOpenGL", "PySide6.QtQml", "PySide6.QtQuick"),
    "multiprocessing",  # PyInstaller would import it at every start
    *("readline", "_dbm", "_gdbm"),  # their libraries are under the GPL alone
]
REQUIRED_QT_PLUGINS = re.compile(
    r"platforms/(lib)?q(windows|xcb|wayland|offscreen)\."
    r"|(imageformats|iconengines)/(lib)?qsvg"
    r"|platforminputcontexts/lib(compose|ibus)"
    r"|platformthemes/libqxdgdesktopportal"
    r"|wayland-shell-integration/libxdg-shell"
    r"|wayland-decoration-client/libbradient"
    r"|printsupport/|styles/"
)
# Every desktop has these. A bundled copy would shadow the one that its drivers, fonts and printers were built for.
SYSTEM_LIBRARIES = re.compile(
    r"lib(stdc\+\+|gcc_s|fontconfig|freetype|glib-2\.0|gthread-2\.0|dbus-1|X11|xcb|cups|gssapi_krb5|wayland-\w+)\.so"
    r"|ucrtbase\.dll|api-ms-win-|icuuc\.dll|bcryptprimitives\.dll",
    re.IGNORECASE,
)
# Qt's other libraries are either under the GPL alone or unused.
LGPL_QT_LIBRARIES = re.compile(
    r"(lib)?Qt6(Core|Gui|Widgets|Network|PrintSupport|Svg|DBus|OpenGL|XcbQpa|WaylandClient|WlShellIntegration)\."
)
UNUSED_QT_TRANSLATIONS = re.compile(r"PySide6/(Qt/)?translations/(?!qtbase_)")


def list_app_modules(staging_directory: Path) -> list[str]:
    """Return the dotted name of every module of posbasket but `__main__`."""
    sources = [path for path in (staging_directory / "posbasket").rglob("*.py") if path.stem != "__main__"]
    names = [".".join(path.relative_to(staging_directory).with_suffix("").parts) for path in sources]
    return sorted(name.removesuffix(".__init__") for name in names)


def remove_unused_files(binaries: list[TocEntry], datas: list[TocEntry]) -> tuple[list[TocEntry], list[TocEntry]]:
    """Reduce `binaries` and `datas` to Python, its extensions, the required Qt plugins and their dependencies."""
    candidates = [entry for entry in binaries if not SYSTEM_LIBRARIES.match(_get_filename(entry))]
    selected = [entry for entry in candidates if _is_loaded_dynamically(entry)]
    for _, source, _ in selected:  # a breadth-first search: the loop appends to the list
        dependencies = {name.lower() for name in _read_direct_dependencies(source)}
        selected += [
            entry for entry in candidates if _get_filename(entry).lower() in dependencies and entry not in selected
        ]
    filenames = {_get_filename(entry) for entry in selected}
    datas = [entry for entry in datas if entry[2] != "SYMLINK" or _get_filename(entry) in filenames]
    return selected, [entry for entry in datas if not UNUSED_QT_TRANSLATIONS.match(_get_destination(entry))]


def validate_binaries(staging_directory: Path, binaries: list[TocEntry]) -> None:
    """Exit if `binaries` lacks a kernel's extension module, or has a Qt library not known to be under the LGPL."""
    extensions = [_get_destination(entry) for entry in binaries if entry[2] == "EXTENSION"]
    compiled_modules = {destination.partition(".")[0].replace("/", ".") for destination in extensions}
    kernels = [name for name in list_app_modules(staging_directory) if name.endswith("_kernel")]
    if uncompiled := [name for name in kernels if name not in compiled_modules]:
        sys.exit(f"These kernels are not compiled: {', '.join(uncompiled)}")
    if unknown := [
        name for name in map(_get_filename, binaries) if "Qt6" in name and not LGPL_QT_LIBRARIES.match(name)
    ]:
        sys.exit(f"These Qt libraries are not known to be under the LGPL: {', '.join(unknown)}")


def _read_direct_dependencies(binary_path: str) -> list[str]:
    """Return the file names of the shared libraries that a binary itself links to."""
    if sys.platform == "win32":
        from PyInstaller.depend.bindepend import get_imports

        return [name for name, _ in get_imports(binary_path)]
    # On Linux get_imports uses ldd, which also lists the dependencies of system libraries.
    headers = subprocess.run(["objdump", "--private-headers", binary_path], capture_output=True, text=True, check=True)
    return re.findall(r"NEEDED +(\S+)", headers.stdout)


def _is_loaded_dynamically(entry: TocEntry) -> bool:
    if "/plugins/" in _get_destination(entry):
        return bool(REQUIRED_QT_PLUGINS.search(_get_destination(entry)))
    return entry[2] == "EXTENSION" or bool(re.match(r"(lib)?python3", _get_filename(entry)))


def _get_destination(entry: TocEntry) -> str:
    return Path(entry[0]).as_posix()


def _get_filename(entry: TocEntry) -> str:
    return Path(entry[0]).name
