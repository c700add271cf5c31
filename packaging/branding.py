"""The version and the icon, in the formats that Windows requires."""

import runpy
import struct
from pathlib import Path
from typing import Any

from project_paths import PROJECT_ROOT

VERSION: str = runpy.run_path(str(PROJECT_ROOT / "posbasket" / "__init__.py"))["__version__"]
ICON_SVG = PROJECT_ROOT / "resources" / "icons" / "posbasket.svg"
ICON_FILENAME = "posbasket.ico"
ICON_SIZES = (16, 24, 32, 48, 64, 256)  # pixels


def write_icon(path: Path) -> None:
    """Write an .ico file with a PNG image of each of ICON_SIZES. Qt's own ICO writer supports only one size."""
    images = [_render_png(size) for size in ICON_SIZES]
    header = struct.pack("<3H", 0, 1, len(images))
    offset = len(header) + 16 * len(images)
    for size, image in zip(ICON_SIZES, images, strict=True):
        header += struct.pack("<4B2H2I", size % 256, size % 256, 0, 0, 1, 32, len(image), offset)
        offset += len(image)
    path.write_bytes(b"".join([header, *images]))


def _render_png(size: int) -> bytes:
    from PySide6.QtCore import QBuffer, QSize
    from PySide6.QtGui import QImageReader, QImageWriter

    reader, buffer = QImageReader(str(ICON_SVG)), QBuffer()
    reader.setScaledSize(QSize(size, size))
    if not QImageWriter(buffer, b"png").write(reader.read()):
        raise RuntimeError(f"Cannot render {ICON_SVG} at {size} pixels: {reader.errorString()}")
    return bytes(buffer.data().data())


def build_version_resource(executable_name: str) -> Any:
    """Return PyInstaller's VSVersionInfo, which Explorer's Properties and the Task Manager display."""
    from PyInstaller.utils.win32 import versioninfo

    version_numbers = (*map(int, VERSION.split(".")), 0)
    fields = {
        "ProductName": "posbasket",
        "FileDescription": "posbasket",
        "OriginalFilename": f"{executable_name}.exe",
        "ProductVersion": VERSION,
        "FileVersion": VERSION,
    }
    table = versioninfo.StringTable("040904B0", [versioninfo.StringStruct(*field) for field in fields.items()])
    english_unicode = versioninfo.VarFileInfo([versioninfo.VarStruct("Translation", [0x0409, 0x04B0])])
    fixed_info = versioninfo.FixedFileInfo(version_numbers, version_numbers)
    return versioninfo.VSVersionInfo(fixed_info, [versioninfo.StringFileInfo([table]), english_unicode])
