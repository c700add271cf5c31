"""The locations of the bundled resources and of the user's data."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel and the executable bundle the resources inside the package; in a source checkout they are its sibling.
RESOURCES_DIRECTORY = _PACKAGE / "resources" if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent / "resources"


def get_data_directory() -> Path:
    """Return $POSBASKET_HOME if set, otherwise the platform's user data directory. It may not exist yet."""
    from platformdirs import user_data_path

    return Path(os.environ.get("POSBASKET_HOME") or user_data_path("posbasket", appauthor=False))


def get_default_shop_path() -> Path:
    return get_data_directory() / "shop.posbasket"


def get_demo_shop_path() -> Path:
    return get_data_directory() / "demo" / "demo.posbasket"
