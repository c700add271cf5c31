"""Per-user preferences that persist in window.ini: window geometry and recent shops."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtWidgets import QWidget

from posbasket.core.paths import get_data_directory, get_default_shop_path

MAX_RECENT_SHOPS = 8


def restore_geometry(window: QWidget) -> bool:
    """Apply the geometry saved under `window.objectName()`, and return whether that succeeded."""
    saved = _open_settings().value(f"geometry/{window.objectName()}")
    return isinstance(saved, QByteArray) and window.restoreGeometry(saved)


def save_geometry(window: QWidget) -> None:
    _open_settings().setValue(f"geometry/{window.objectName()}", window.saveGeometry())


def get_recent_shops() -> list[Path]:
    """Return shop paths, most recent first. A path on a removable or network drive may be unavailable."""
    return [Path(line) for line in str(_open_settings().value("shops", "")).split("\n") if line]


def get_last_shop() -> Path:
    """Return the most recent shop's path, or the default shop's if there is none."""
    return next(iter(get_recent_shops()), get_default_shop_path())


def add_recent_shop(path: Path) -> None:
    shops = list(dict.fromkeys([path, *get_recent_shops()]))[:MAX_RECENT_SHOPS]
    if shops != get_recent_shops():
        _open_settings().setValue("shops", "\n".join(map(str, shops)))


def _open_settings() -> QSettings:
    return QSettings(str(get_data_directory() / "window.ini"), QSettings.Format.IniFormat)
