"""The directories of the checkout."""

from pathlib import Path

PACKAGING_DIRECTORY = Path(__file__).resolve().parent
PROJECT_ROOT = PACKAGING_DIRECTORY.parent
PINS_DIRECTORY = PACKAGING_DIRECTORY / "pins"
BUILD_DIRECTORY = PROJECT_ROOT / "build"
DIST_DIRECTORY = PROJECT_ROOT / "dist"
