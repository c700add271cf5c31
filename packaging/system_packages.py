"""Detect and install the Linux system packages that posbasket and its builds depend on."""

import ctypes
import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path


@dataclass(frozen=True)
class SystemDependency:
    name: str  # a shared library, a command, "Python.h" or "ensurepip"
    debian_packages: str  # separated by spaces
    fedora_packages: str

    def is_installed(self) -> bool:
        if self.name == "Python.h":
            return Path(sysconfig.get_path("include"), self.name).exists()
        if self.name == "ensurepip":
            return find_spec(self.name) is not None
        if ".so" not in self.name:
            return shutil.which(self.name) is not None
        try:
            ctypes.CDLL(self.name)
        except OSError:
            return False
        return True


# Only a distribution's own Python comes without ensurepip or its headers, so the distribution has these packages.
PYTHON_PACKAGE = f"python{sys.version_info.major}.{sys.version_info.minor}"
VENV = [SystemDependency("ensurepip", f"{PYTHON_PACKAGE}-venv", "python3-pip")]
C_COMPILER = SystemDependency("gcc", "gcc libc6-dev", "gcc")
KERNEL_BUILD = [C_COMPILER, SystemDependency("Python.h", f"{PYTHON_PACKAGE}-dev", f"{PYTHON_PACKAGE}-devel")]
QT = [
    SystemDependency("libEGL.so.1", "libegl1", "libglvnd-egl"),
    SystemDependency("libGL.so.1", "libgl1", "libglvnd-glx"),
    SystemDependency("libxkbcommon.so.0", "libxkbcommon0", "libxkbcommon"),
    SystemDependency("libdbus-1.so.3", "libdbus-1-3", "dbus-libs"),
    SystemDependency("libfontconfig.so.1", "libfontconfig1", "fontconfig"),
    SystemDependency("libglib-2.0.so.0", "libglib2.0-0", "glib2"),
    SystemDependency("libgssapi_krb5.so.2", "libgssapi-krb5-2", "krb5-libs"),
]
QT_X11 = [
    SystemDependency("libxkbcommon-x11.so.0", "libxkbcommon-x11-0", "libxkbcommon-x11"),
    SystemDependency("libX11-xcb.so.1", "libx11-xcb1", "libX11-xcb"),
    SystemDependency("libxcb-cursor.so.0", "libxcb-cursor0", "xcb-util-cursor"),
    SystemDependency("libxcb-icccm.so.4", "libxcb-icccm4", "xcb-util-wm"),
    SystemDependency("libxcb-image.so.0", "libxcb-image0", "xcb-util-image"),
    SystemDependency("libxcb-keysyms.so.1", "libxcb-keysyms1", "xcb-util-keysyms"),
    SystemDependency("libxcb-randr.so.0", "libxcb-randr0", "libxcb"),
    SystemDependency("libxcb-render-util.so.0", "libxcb-render-util0", "xcb-util-renderutil"),
    SystemDependency("libxcb-shape.so.0", "libxcb-shape0", "libxcb"),
    SystemDependency("libxcb-xkb.so.1", "libxcb-xkb1", "libxcb"),
]
VIRTUAL_DISPLAY = [
    SystemDependency("xvfb-run", "xvfb", "xorg-x11-server-Xvfb"),
    SystemDependency("xauth", "xauth", "xorg-x11-xauth"),
]
LINUX_BUILD = [
    C_COMPILER,
    *QT_X11,
    SystemDependency("objdump", "binutils", "binutils"),
    SystemDependency("xdotool", "xdotool", "xdotool"),
    SystemDependency("qemu-x86_64", "qemu-user", "qemu-user"),
]
WINDOWS_BUILD = [SystemDependency("wine", "wine wine64", "wine"), SystemDependency("makensis", "nsis", "mingw64-nsis")]


def find_missing(dependencies: Iterable[SystemDependency]) -> list[SystemDependency]:
    """Return the dependencies that are not installed. On systems other than Linux there are none."""
    return [dependency for dependency in dependencies if sys.platform == "linux" and not dependency.is_installed()]


def build_install_commands(dependencies: list[SystemDependency]) -> list[str]:
    """Return the apt or dnf commands that install `dependencies`, or no commands if the system has neither."""
    if shutil.which("apt-get"):
        packages = " ".join(dict.fromkeys(dependency.debian_packages for dependency in dependencies))
        return ["apt-get update -q", f"apt-get install -qy --no-install-recommends {packages}"]
    if shutil.which("dnf"):
        packages = " ".join(dict.fromkeys(dependency.fedora_packages for dependency in dependencies))
        return [f"dnf install -y {packages}"]
    return []


def format_install_advice(missing: list[SystemDependency]) -> str:
    names = ", ".join(dependency.name for dependency in missing)
    if command_line := " && ".join(f"sudo {command}" for command in build_install_commands(missing)):
        return f"This system lacks {names}. Run this command, then try again:\n\n    {command_line}\n"
    return f"This system lacks {names}. Install that with its package manager, then try again."


def ensure_installed(dependencies: Iterable[SystemDependency]) -> None:
    """As root, install the missing dependencies. Otherwise, or if that fails, exit with the command to run."""
    if not (missing := find_missing(dependencies)):
        return
    commands = build_install_commands(missing)
    if os.geteuid() != 0 or not commands:
        sys.exit(format_install_advice(missing))
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    for command in commands:
        subprocess.run(command.split(), env=environment, stdout=sys.stderr, check=False)
    if missing := find_missing(missing):
        sys.exit(format_install_advice(missing))
