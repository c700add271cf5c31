"""Find the third-party component that each bundled file belongs to, and read that component's licence texts."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import Distribution
from pathlib import Path

from project_paths import PACKAGING_DIRECTORY

LICENCE_DIRECTORY = PACKAGING_DIRECTORY / "licences"
LICENCE_INDEX = tomllib.loads((LICENCE_DIRECTORY / "index.toml").read_text("utf-8"))
WHEEL_LICENCE_FILE = re.compile(r"\.dist-info/(licenses/|LICEN[CS]E|COPYING|NOTICE)(?!LicenseRef-Qt-Commercial)")
NON_TEXT_SUFFIXES = {".rtf", ".docx", ".pdf"}
DEBIAN_COMMON_LICENCE = re.compile(r"/usr/share/common-licenses/[\w.-]*\w")


@dataclass(frozen=True)
class Component:
    title: str
    licence: str  # an SPDX expression, where the package states one
    licence_text: str  # empty if none was found
    bundled_files: frozenset[Path] = frozenset()  # the source paths of its files in the bundle


def normalize_path(path: str | os.PathLike[str]) -> Path:
    """Remove `..` without resolving symbolic links, which packages list as files of their own."""
    return Path(os.path.normpath(path))


def find_embedded_components() -> Iterator[Component]:
    """Yield the components inside posbasket's own files on this platform."""
    for entry in LICENCE_INDEX["embedded"]:
        if entry.get("platform", sys.platform) == sys.platform:
            yield Component(entry["title"], entry["licence"], _read_stored_texts(*entry["files"]))


def find_wheel_components(source_paths: set[Path], distributions: Iterable[Distribution]) -> Iterator[Component]:
    """Yield each distribution that owns one of `source_paths`, followed by the Rust crates compiled into it."""
    for distribution in sorted(distributions, key=lambda distribution: distribution.name.lower()):
        paths = {str(file): normalize_path(file.locate()) for file in distribution.files or []}
        if not (bundled_files := frozenset(source_paths.intersection(paths.values()))):
            continue
        licence_files = [path for name, path in paths.items() if WHEEL_LICENCE_FILE.search(name)]
        text = _read_package_texts(distribution.name, distribution.version, licence_files)
        title = f"{distribution.name} {distribution.version}"
        yield Component(title, _get_declared_licence(distribution), text, bundled_files)
        for name, path in paths.items():
            if re.search(r"\.dist-info/sboms/.*\.(cyclonedx|cdx)\.json$", name):
                yield from _find_rust_components(path, distribution.name)


def find_conda_components(source_paths: set[Path], prefix: Path) -> Iterator[Component]:
    """Yield each package of the conda environment `prefix` that owns one of `source_paths`."""
    for record_file in sorted(prefix.glob("conda-meta/*.json")):
        record = json.loads(record_file.read_text("utf-8"))
        if bundled_files := frozenset(source_paths.intersection(prefix / name for name in record["files"])):
            paths = sorted(Path(record["extracted_package_dir"], "info", "licenses").rglob("*"))
            licence_files = [path for path in paths if path.is_file() and path.suffix.lower() not in NON_TEXT_SUFFIXES]
            text = _read_package_texts(record["name"], record["version"], licence_files)
            yield Component(f"{record['name']} {record['version']}", record["license"], text, bundled_files)


def find_debian_components(source_paths: set[Path]) -> Iterator[Component]:
    """Yield each Debian package that owns a system library among `source_paths`."""
    libraries = [path for path in source_paths if re.match(r"(/usr)?/lib.*\.so", path.as_posix())]
    if not libraries:
        return
    if not shutil.which("dpkg-query"):
        sys.exit("dpkg-query, which finds the licences of system libraries, is missing. Build on Debian or Ubuntu.")
    # dpkg may list a file under /lib or /usr/lib, so only the end of its path is compared.
    libraries_by_suffix = {path.parts[-2:]: path for path in libraries}
    command = ["dpkg-query", "--search", *("/".join(["*", *suffix]) for suffix in libraries_by_suffix)]
    files_by_package: dict[str, set[Path]] = {}
    output = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    for package, path in re.findall(r"^([^\s:]+)(?::\w+)?: (/.*)$", output, re.MULTILINE):
        files_by_package.setdefault(package, set()).add(libraries_by_suffix[Path(path).parts[-2:]])
    for package, bundled_files in sorted(files_by_package.items()):
        yield Component(package, "see its notice", _read_debian_copyright(package), frozenset(bundled_files))


def _find_rust_components(sbom_file: Path, distribution_name: str) -> Iterator[Component]:
    """Yield the crates in a CycloneDX SBOM. Those used under Apache-2.0 and the standard library share one text."""
    entries = json.loads(sbom_file.read_text("utf-8")).get("components", [])
    crates = [entry for entry in entries if entry.get("purl", "").startswith("pkg:cargo/")]
    apache_credits = []
    for crate in crates:
        if crate.get("scope") == "excluded":  # a build dependency
            continue
        title = f"{crate['name']} {crate['version']}"
        licence = " AND ".join(item.get("expression") or item["license"]["id"] for item in crate.get("licenses", []))
        if "Apache-2.0" in licence:
            apache_credits.append(f"* {title} {crate.get('author', '')}".strip())
        if "Apache-2.0" not in licence or " AND " in licence:
            filename = LICENCE_INDEX["crates"].get(crate["name"])
            yield Component(
                f"{title}, in {distribution_name}", licence, _read_stored_texts(filename) if filename else ""
            )
    if crates:
        texts = _read_stored_texts("rust/standard-library.txt", "Apache-2.0.txt", "Unicode-3.0.txt")
        text = "\n".join(["These crates are used under the Apache License 2.0:", *apache_credits, "", texts])
        yield Component(f"Rust's standard library and other crates, in {distribution_name}", "Apache-2.0", text)


def _get_declared_licence(distribution: Distribution) -> str:
    fields = distribution.metadata
    classifiers = [line.split(" :: ")[-1] for line in fields.get_all("Classifier", []) if line.startswith("License")]
    values = fields.get_all("License-Expression") or fields.get_all("License") or [" OR ".join(classifiers)]
    return str(values[0]).partition("\n")[0]


def _read_package_texts(package_name: str, version: str, own_files: list[Path]) -> str:
    """Return a package's own licence files and those that index.toml adds. Exit if those are for another version."""
    entry = LICENCE_INDEX["packages"].get(package_name.lower().replace("_", "-"), {})
    if "version" in entry and not f"{version}.".startswith(f"{entry['version']}."):
        sys.exit(f"licences/index.toml has the texts of {package_name} {entry['version']}, not {version}. Renew them.")
    stored_files = [LICENCE_DIRECTORY / filename for filename in entry.get("files", [])]
    return _read_texts(*([] if entry.get("ignores_own_files") else own_files), *stored_files)


def _read_debian_copyright(package: str) -> str:
    """Return a package's copyright file with the common licences that it refers to, or "" if it has none."""
    copyright_file = Path("/usr/share/doc", package, "copyright")
    if not copyright_file.exists():
        return ""
    references = map(Path, sorted(set(DEBIAN_COMMON_LICENCE.findall(_read_texts(copyright_file)))))
    return _read_texts(copyright_file, *filter(Path.is_file, references))


def _read_stored_texts(*filenames: str) -> str:
    return _read_texts(*(LICENCE_DIRECTORY / filename for filename in filenames))


def _read_texts(*paths: Path) -> str:
    return "\n\n".join(path.read_text("utf-8-sig", errors="replace") for path in paths).strip("\n")
