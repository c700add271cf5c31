"""Install, use, upgrade and uninstall silently as this Windows user, and check that the shop's files do not change.

python packaging/check_installer.py INSTALLER
"""

import os
import shutil
import subprocess
import sys
import winreg
from pathlib import Path

from app_driver import AppDriver, check_condition, create_test_directory, get_executable, wait_until
from sample_exports import CSV_FILENAME, RECEIPTS_PER_EXPORT, write_exports
from smoke_test import check_bundle

assert sys.platform == "win32"

UNINSTALL_KEY = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\posbasket"
DATA_DIRECTORY = Path(os.environ["LOCALAPPDATA"], "posbasket")
DEFAULT_INSTALL_DIRECTORY = Path(os.environ["LOCALAPPDATA"], "Programs", "posbasket")
SHORTCUT = Path(os.environ["APPDATA"], "Microsoft", "Windows", "Start Menu", "Programs", "posbasket.lnk")


def read_registry_value(name: str) -> str:
    """Return a value of UNINSTALL_KEY, or "" if it does not exist."""
    try:
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, UNINSTALL_KEY) as key:
            return str(winreg.QueryValueEx(key, name)[0])
    except FileNotFoundError:
        return ""


def read_data_files() -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in DATA_DIRECTORY.rglob("*") if path.is_file()}


def run_installer(installer: str, install_directory: Path | None = None) -> int:
    """Install silently, and return the installer's exit status."""
    # NSIS requires /D to be last and unquoted, so the command line is passed as a string.
    command_line = f'"{installer}" /S' + (f" /D={install_directory}" if install_directory else "")
    return subprocess.run(command_line, check=False).returncode


def check_uninstaller() -> None:
    subprocess.run(read_registry_value("QuietUninstallString"), check=True)
    # The uninstaller returns at once, and continues in a copy of itself.
    is_unregistered = wait_until(lambda: not read_registry_value("DisplayName"))
    check_condition(is_unregistered and not SHORTCUT.exists(), "uninstalls silently")


def check_default_installation(installer: str, working_directory: Path) -> None:
    directory = DEFAULT_INSTALL_DIRECTORY
    console_app, window_app = (
        AppDriver([get_executable(directory, name)], working_directory, uses_default_home=True)
        for name in ("posbasket", "posbasket-window")
    )
    check_condition(run_installer(installer) == 0, "installs silently")
    is_registered = read_registry_value("InstallLocation") == str(directory)
    check_condition(SHORTCUT.exists() and is_registered, "is in the Start menu and in Apps")
    check_condition(
        read_registry_value("DisplayVersion") in console_app.run_command("--version"), "registers its version"
    )
    write_exports(working_directory)
    console_app.run_command("import", CSV_FILENAME)
    with window_app.open_window():
        installed_files = set(directory.rglob("*"))
        is_rejected = run_installer(installer) == 2 and installed_files == set(directory.rglob("*"))
        check_condition(is_rejected, "does not upgrade a running posbasket")

    data_files = read_data_files()
    obsolete_file, user_file = directory / "posbasket-files" / "obsolete.dll", directory / "report.pdf"
    obsolete_file.touch()
    user_file.touch()
    check_condition(
        run_installer(installer) == 0 and not obsolete_file.exists(), "upgrades, and deletes obsolete files"
    )
    has_shop = DATA_DIRECTORY / "shop.posbasket" in data_files
    check_condition(has_shop and read_data_files() == data_files, "preserves the shop when upgrading")
    receipt_count = console_app.run_json_command("status")["receipts"]
    check_condition(receipt_count == RECEIPTS_PER_EXPORT, "opens the same shop afterwards")

    data_files = read_data_files()
    check_uninstaller()
    check_condition(read_data_files() == data_files, "preserves the shop when uninstalling")
    check_condition(list(directory.iterdir()) == [user_file], "deletes its own files, and no others")


def main(installer: str) -> None:
    if DATA_DIRECTORY.exists() or DEFAULT_INSTALL_DIRECTORY.exists() or read_registry_value("DisplayName"):
        sys.exit(f"{installer} was built but not checked: this user has a real posbasket. Check it as another user.")
    try:
        with create_test_directory() as working_directory:
            check_default_installation(installer, working_directory)
        with create_test_directory() as parent_directory, create_test_directory() as working_directory:
            install_directory = parent_directory / "posbasket"
            check_condition(run_installer(installer, install_directory) == 0, "installs in a selected directory")
            check_bundle(install_directory, working_directory)
            check_uninstaller()
    finally:
        if read_registry_value("DisplayName"):
            winreg.DeleteKey(winreg.HKEY_CURRENT_USER, UNINSTALL_KEY)
        SHORTCUT.unlink(missing_ok=True)
        for directory in (DATA_DIRECTORY, DEFAULT_INSTALL_DIRECTORY):
            shutil.rmtree(directory, ignore_errors=True)


if __name__ == "__main__":
    main(sys.argv[1])
