import os
import sys

import pytest
from system_packages import SystemDependency, ensure_installed

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has system packages to install")

INSTALLED_LIBRARY = SystemDependency("libc.so.6", "libc6", "glibc")
MISSING_LIBRARY = SystemDependency("libabsent.so.1", "libabsent1", "absent-libs")
MISSING_COMMAND = SystemDependency("absent-tool", "absent-tools", "absent-libs")


@pytest.fixture
def mock_package_manager(tmp_path, monkeypatch):
    """Return a function that makes a mock package manager the only command, and returns the path of its call log."""

    def create_mock(name, user_id, side_effect=""):
        script = tmp_path / name
        script.write_text(f'#!/bin/sh\necho "$@" >> "{tmp_path}/calls"\n{side_effect}\n')
        script.chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))
        monkeypatch.setattr(os, "geteuid", lambda: user_id)
        return tmp_path / "calls"

    return create_mock


@pytest.mark.parametrize(
    ("manager", "expected_command"),
    [
        (
            "apt-get",
            "sudo apt-get update -q && sudo apt-get install -qy --no-install-recommends libabsent1 absent-tools",
        ),
        ("dnf", "sudo dnf install -y absent-libs"),
    ],
)
def test_an_unprivileged_user_gets_the_install_command(mock_package_manager, manager, expected_command):
    call_log = mock_package_manager(manager, user_id=1000)
    with pytest.raises(SystemExit) as exit_info:
        ensure_installed([INSTALLED_LIBRARY, MISSING_LIBRARY, MISSING_COMMAND])
    assert str(exit_info.value).splitlines()[-1].strip() == expected_command
    assert not call_log.exists()


def test_missing_packages_are_installed_for_root(mock_package_manager, tmp_path):
    call_log = mock_package_manager("apt-get", user_id=0, side_effect=f'/bin/cp "$0" "{tmp_path}/absent-tool"')
    ensure_installed([INSTALLED_LIBRARY, MISSING_COMMAND])
    assert call_log.read_text().splitlines() == ["update -q", "install -qy --no-install-recommends absent-tools"]


def test_a_dependency_still_missing_after_the_install_is_an_error(mock_package_manager):
    mock_package_manager("apt-get", user_id=0)
    with pytest.raises(SystemExit, match=r"lacks libabsent\.so\.1, absent-tool"):
        ensure_installed([MISSING_LIBRARY, MISSING_COMMAND])


def test_without_a_known_package_manager_the_error_names_the_libraries(mock_package_manager):
    mock_package_manager("pacman", user_id=0)
    with pytest.raises(SystemExit, match=r"libabsent\.so\.1.*its package manager"):
        ensure_installed([MISSING_LIBRARY, MISSING_COMMAND])


def test_nothing_is_installed_when_nothing_is_missing(mock_package_manager):
    call_log = mock_package_manager("apt-get", user_id=0)
    ensure_installed([INSTALLED_LIBRARY])
    assert not call_log.exists()
