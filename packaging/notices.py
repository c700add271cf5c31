"""Write a bundle's third-party notices, and fail the build if anything in it has no licence text."""

import re
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

import components
from bundle import TocEntry
from components import Component, normalize_path

NOTICES_FILENAME = "THIRD-PARTY-NOTICES.txt"


def build_notices(
    entries: list[TocEntry],
    first_party_paths: list[Path],
    distributions: Iterable[metadata.Distribution],
    conda_prefix: Path,
) -> str:
    """Return the notices of the bundled files `entries`. Exit, listing every problem, if they would be incomplete.

    Each file must be below one of `first_party_paths`, or belong to one of `distributions`, to a package of the conda
    environment `conda_prefix`, or to a Debian package.
    """
    # A symbolic link's target has its own entry, and a namespace package has no source file.
    files = [
        (normalize_path(source), kind) for _, source, kind in entries if kind != "SYMLINK" and source not in ("-", None)
    ]
    source_paths = {path for path, _ in files if not any(map(path.is_relative_to, first_party_paths))}
    wheel_components = list(components.find_wheel_components(source_paths, distributions))
    all_components = [
        *components.find_embedded_components(),
        *wheel_components,
        *components.find_conda_components(source_paths, conda_prefix),
        *components.find_debian_components(source_paths),
    ]
    text = format_notices(all_components)
    wheel_libraries = _collect_files(wheel_components).intersection(path for path, kind in files if kind == "BINARY")
    problems = [
        *(f"{path} belongs to no known package" for path in sorted(source_paths - _collect_files(all_components))),
        *(
            f"{component.title} has no licence text"
            for component in all_components
            if not component.licence_text.strip()
        ),
        *(f"{path} has no licence text" for path in sorted(wheel_libraries) if not _is_library_covered(path, text)),
        *(
            f"{component.title} is under the GPL alone"
            for component in all_components
            if is_gpl_only(component.licence)
        ),
    ]
    if problems:
        sys.exit("\n  ".join(["The bundle may not be shipped (see packaging/licences/index.toml):", *problems]))
    return text


def format_notices(all_components: list[Component]) -> str:
    contents = "".join(f"  {component.title}: {component.licence}\n" for component in all_components)
    rule = "=" * 79
    sections = [f"{rule}\n{component.title}\n{rule}\n\n{component.licence_text}\n" for component in all_components]
    return "\n".join([f"posbasket contains this work by others. Each notice follows.\n\n{contents}", *sections])


def is_gpl_only(licence: str) -> bool:
    """Return whether every alternative of an SPDX expression or a list of classifiers is the GPL, with no exception."""
    return all(
        re.search(r"(?<!L)GPL", alternative) and "exception" not in alternative.lower()
        for alternative in licence.split(" OR ")
    )


def _collect_files(owners: list[Component]) -> set[Path]:
    return {path for component in owners for path in component.bundled_files}


def _is_library_covered(library: Path, notices_text: str) -> bool:
    """A wheel's own licence need not cover the shared libraries in it, so index.toml names a text for each."""
    return any(
        re.search(pattern, library.as_posix(), re.IGNORECASE) and required_text in notices_text
        for pattern, required_text in components.LICENCE_INDEX["wheel_libraries"].items()
    )
