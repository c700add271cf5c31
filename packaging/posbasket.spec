# The one-directory build for Linux and Windows. Its argument is the directory in which release.py has staged the app.
# ruff: noqa: E402, F821 (PyInstaller defines Analysis, EXE, SPECPATH, workpath and the rest)

import sys
from importlib import metadata
from pathlib import Path

from PyInstaller.utils.hooks import collect_submodules

staging_directory = Path(sys.argv[1])
sys.path[:0] = [str(staging_directory), SPECPATH]

import branding
import bundle
import notices

analysis = Analysis(
    [str(Path(SPECPATH, "launch.py"))],
    pathex=[str(staging_directory)],
    datas=[(str(staging_directory / "posbasket" / "resources"), "posbasket/resources")],
    # Commands, pages and algorithms are imported dynamically, and so are chardet's compiled modules.
    hiddenimports=[*bundle.list_app_modules(staging_directory), *collect_submodules("chardet")],
    excludes=bundle.EXCLUDED_MODULES,
)
binaries, datas = bundle.remove_unused_files(analysis.binaries, analysis.datas)
bundle.validate_binaries(staging_directory, binaries)

# The scripts include PyInstaller's run-time hooks, and so its licence, which also covers the bootloader.
notices_text = notices.build_notices(
    [*analysis.scripts, *analysis.pure, *binaries, *datas],
    first_party_paths=[staging_directory, Path(SPECPATH), Path(workpath, "base_library.zip")],
    distributions=metadata.distributions(),
    conda_prefix=Path(sys.base_prefix),
)
(staging_directory / notices.NOTICES_FILENAME).write_text(notices_text, encoding="utf-8")

module_archive = PYZ(analysis.pure)
is_windows = sys.platform == "win32"
executables = [
    EXE(
        module_archive,
        analysis.scripts,
        exclude_binaries=True,
        name=name,
        console=has_console,
        contents_directory=bundle.CONTENTS_DIRECTORY,
        icon=str(staging_directory / branding.ICON_FILENAME) if is_windows else None,
        version=branding.build_version_resource(name) if is_windows else None,
        # A double click on the console executable opens the window without a console window behind it.
        hide_console="hide-early" if is_windows and has_console else None,
        upx=False,
    )
    for name, has_console in [("posbasket", True), ("posbasket-window", False)]
]
COLLECT(*executables, binaries, datas, name="posbasket", upx=False)
