import os
import shutil
import struct
import subprocess
import sys

import branding
import pytest
from project_paths import PACKAGING_DIRECTORY
from PySide6.QtGui import QImage


def test_the_icon_contains_a_rendered_image_of_each_size(tmp_path, qapp):
    branding.write_icon(tmp_path / "icon.ico")
    icon = (tmp_path / "icon.ico").read_bytes()
    for index, size in enumerate(branding.ICON_SIZES):
        length, offset = struct.unpack_from("<2I", icon, 14 + 16 * index)
        image = QImage.fromData(icon[offset : offset + length])
        assert image.width() == size
        assert image.pixelColor(size // 2, size // 2).alpha() == 255


@pytest.mark.skipif(sys.platform != "linux", reason="desktop entries are for Linux")
def test_the_desktop_entry_escapes_the_path_of_the_bundle(tmp_path):
    bundle_directory = shutil.copytree(PACKAGING_DIRECTORY / "linux", tmp_path / "Café & 100% $5")
    shutil.copy(branding.ICON_SVG, bundle_directory)
    subprocess.run([bundle_directory / "add-to-menu"], env=os.environ | {"XDG_DATA_HOME": str(tmp_path)}, check=True)
    lines = (tmp_path / "applications" / "posbasket.desktop").read_text().splitlines()
    assert [line for line in lines if line.startswith("Exec=")] == [
        rf'Exec="{tmp_path}/Café & 100%% \\$5/posbasket-window"'
    ]
    assert (tmp_path / "icons/hicolor/scalable/apps/posbasket.svg").exists()
