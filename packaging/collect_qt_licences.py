"""Write licences/qt/qtbase-third-party.txt from the qt_attribution.json files in Qt's source code.

python packaging/collect_qt_licences.py QTBASE_SOURCE_DIRECTORY
"""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from project_paths import PACKAGING_DIRECTORY

OUTPUT_FILE = PACKAGING_DIRECTORY / "licences" / "qt" / "qtbase-third-party.txt"
# The Wayland client's protocols are attributed to qtwaylandcompositor.
SHIPPED_MODULES = {"qtcore", "qtgui", "qtwidgets", "qtnetwork", "qtprintsupport", "qtdbus", "qtwaylandcompositor"}
UNSHIPPED_PATHS = re.compile(r"/(android|wasm|cocoa|libjpeg|tests|examples)/")


def find_shipped_attributions(source_directory: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Yield each attribution of a library that is shipped, with the directory to which its paths are relative."""
    for path in sorted(source_directory.rglob("qt_attribution.json")):
        if UNSHIPPED_PATHS.search(path.relative_to(source_directory).as_posix()):
            continue
        document = json.loads(path.read_text("utf-8"), strict=False)
        for attribution in _to_list(document):
            if attribution["QDocModule"] in SHIPPED_MODULES and "libs" in attribution.get("QtParts", ["libs"]):
                yield path.parent, attribution


def read_licence_texts(source_directory: Path, directory: Path, attribution: dict[str, Any]) -> list[str]:
    """Return the attribution's own licence files or, if it names none, the standard texts of its SPDX identifiers."""
    filenames = _to_list(attribution.get("LicenseFiles") or attribution.get("LicenseFile", []))
    identifiers = re.split(r" (?:AND|OR) ", attribution["LicenseId"])
    paths = [directory / filename for filename in filenames]
    # FreeType's licence file only refers to the FreeType License.
    standard_identifiers = [name for name in identifiers if not paths or name == "FTL"]
    paths += [source_directory / "LICENSES" / f"{name}.txt" for name in standard_identifiers]
    return [path.read_text("utf-8").strip("\n") for path in paths]


def format_third_party_licences(source_directory: Path) -> str:
    """Return each distinct licence text once, preceded by the components and copyright holders that it applies to."""
    headers_by_text = defaultdict(list)
    for directory, attribution in find_shipped_attributions(source_directory):
        copyright_lines = _to_list(attribution.get("Copyright", []))
        if copyright_file := attribution.get("CopyrightFile"):
            copyright_lines.append((directory / copyright_file).read_text("utf-8").strip())
        header = "\n".join([f"* {attribution['Name']} ({attribution['LicenseId']})", *copyright_lines])
        for text in read_licence_texts(source_directory, directory, attribution):
            headers_by_text[text].append(header)
    return "\n".join("\n\n".join(["-" * 79, *headers, text]) + "\n" for text, headers in headers_by_text.items())


def _to_list[T](value: T | list[T]) -> list[T]:
    return list(value) if isinstance(value, list) else [value]


if __name__ == "__main__":
    OUTPUT_FILE.write_text(format_third_party_licences(Path(sys.argv[1])), "utf-8")
