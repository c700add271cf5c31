import json
import shutil
from importlib import metadata
from pathlib import Path

import notices
import pytest


def write_files(directory, contents_by_name):
    for name, content in contents_by_name.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(content, "utf-8")


@pytest.fixture
def create_wheel(tmp_path):
    """Return a function that installs a distribution with one binary, and returns that binary's entry."""

    def create(name="example", version="1.0", *, licence="MIT", text="Wheel licence", kind="EXTENSION", crates=()):
        dist_info, binary = f"{name}-{version}.dist-info", f"{name}/libexample.so"
        files = {binary: "", f"{dist_info}/METADATA": f"Name: {name}\nVersion: {version}\nLicense: {licence}\n"}
        if text is not None:
            files[f"{dist_info}/licenses/LICENSE"] = text
        sbom_entries = [
            {"name": crate, "version": "2.0", "purl": f"pkg:cargo/{crate}@2.0", "licenses": [{"expression": spdx}]}
            for crate, spdx in crates
        ]
        files[f"{dist_info}/sboms/{name}.cyclonedx.json"] = json.dumps({"components": sbom_entries})
        files[f"{dist_info}/RECORD"] = "".join(f"{filename},,\n" for filename in files)
        write_files(tmp_path / "site-packages", files)
        return (binary, str(tmp_path / "site-packages" / binary), kind)

    return create


@pytest.fixture
def create_conda_package(tmp_path):
    """Return a function that installs a conda package with one library, and returns that library's entry."""

    def create(name, text):
        library = f"lib/{name}.so.1"
        record = {"name": name, "version": "1.0", "license": "MIT", "files": [library]}
        record["extracted_package_dir"] = str(tmp_path / "extracted")
        write_files(tmp_path / "conda", {f"conda-meta/{name}.json": json.dumps(record)})
        if text is not None:
            write_files(tmp_path / "extracted", {"info/licenses/COPYING": text})
        return (f"{name}.so.1", str(tmp_path / "conda" / library), "BINARY")

    return create


@pytest.fixture
def build_notices(tmp_path):
    def build(*entries, distributions=None):
        distributions = distributions or metadata.distributions(path=[str(tmp_path / "site-packages")])
        return notices.build_notices(list(entries), [tmp_path / "staging"], distributions, tmp_path / "conda")

    return build


def test_the_notices_contain_the_texts_of_bundled_packages_only(
    build_notices, create_wheel, create_conda_package, tmp_path
):
    create_wheel("unbundled", text="Unbundled licence")
    own_module = ("posbasket", str(tmp_path / "staging" / "posbasket" / "__init__.py"), "PYMODULE")
    text = build_notices(own_module, create_wheel(), create_conda_package("libexample", "Conda licence"))
    assert "Wheel licence" in text
    assert "Conda licence" in text
    assert "sil open font license" in text.lower()
    assert "unbundled" not in text.lower()


@pytest.mark.parametrize("kind", ["BINARY", "EXTENSION", "DATA", "PYMODULE"])
def test_a_file_of_no_package_fails_the_build(build_notices, tmp_path, kind):
    with pytest.raises(SystemExit, match=r"libunknown\.so belongs to no known package"):
        build_notices(("libunknown.so", str(tmp_path / "libunknown.so"), kind))


@pytest.mark.parametrize("text", [None, " \n"])
def test_a_package_without_a_licence_text_fails_the_build(build_notices, create_wheel, create_conda_package, text):
    with pytest.raises(SystemExit) as exit_info:
        build_notices(create_wheel(text=text), create_conda_package("libother", text))
    assert "example 1.0 has no licence text" in str(exit_info.value)
    assert "libother 1.0 has no licence text" in str(exit_info.value)


def test_a_licence_in_a_word_processor_format_is_omitted(build_notices, create_conda_package, tmp_path):
    entry = create_conda_package("libexample", "Conda licence")
    write_files(tmp_path / "extracted", {"info/licenses/LICENSE.DOCX": "Binary content"})
    assert "Binary content" not in build_notices(entry)


def test_an_unlisted_shared_library_in_a_wheel_fails_the_build(build_notices, create_wheel):
    with pytest.raises(SystemExit, match=r"libexample\.so has no licence text"):
        build_notices(create_wheel(kind="BINARY"))


def test_a_listed_shared_library_needs_its_own_text(build_notices, create_wheel):
    with pytest.raises(SystemExit, match="has no licence text"):
        build_notices(create_wheel("libscipy_openblas", kind="BINARY"))
    assert build_notices(create_wheel("libscipy_openblas", kind="BINARY", text="Name: OpenBLAS"))


@pytest.mark.parametrize("licence", ["MIT", "(MIT OR Apache-2.0) AND BSD-3-Clause"])
def test_a_crate_without_a_licence_text_fails_the_build(build_notices, create_wheel, licence):
    with pytest.raises(SystemExit, match=r"new-crate 2\.0, in example has no licence text"):
        build_notices(create_wheel(crates=[("new-crate", licence)]))


def test_a_crate_that_offers_the_apache_licence_is_credited_under_it(build_notices, create_wheel):
    text = build_notices(create_wheel(crates=[("new-crate", "MIT OR Apache-2.0")]))
    assert "new-crate 2.0" in text
    assert "Apache License\nVersion 2.0" in text


def test_a_qt_version_other_than_that_of_the_stored_texts_fails_the_build(build_notices, create_wheel):
    with pytest.raises(SystemExit, match=r"texts of PySide6_Essentials 6\.\d+, not 7\.0\.0"):
        build_notices(create_wheel("PySide6_Essentials", "7.0.0"))


def test_a_gpl_only_package_fails_the_build(build_notices, create_wheel):
    with pytest.raises(SystemExit, match=r"example 1\.0 is under the GPL alone"):
        build_notices(create_wheel(licence="GPL-3.0-only"))


def test_the_notices_of_qt_contain_its_third_party_licences(build_notices):
    from PySide6 import QtCore

    text = build_notices(("QtCore", QtCore.__file__, "EXTENSION"), distributions=metadata.distributions())
    for expected in ("GNU LESSER", "The FreeType Project LICENSE", "HarfBuzz", "PCRE2", "ICU License", "PNG Reference"):
        assert expected in text


@pytest.mark.skipif(not shutil.which("dpkg-query"), reason="needs dpkg")
def test_a_system_library_has_its_debian_copyright_file_and_the_licences_that_it_refers_to(build_notices):
    library = next(Path("/usr/lib").glob("*-linux-gnu/libc.so.6"))
    text = build_notices((library.name, str(library), "BINARY"))
    assert "libc6: see its notice" in text
    assert "Version 2.1, February 1999" in text


@pytest.mark.parametrize(
    ("licence", "expected"),
    [
        ("GPL-3.0-or-later", True),
        ("AGPL-3.0-only", True),
        ("MIT AND GPL-2.0-only", True),
        ("GNU General Public License v2 (GPLv2)", True),
        ("LGPL-3.0-only OR GPL-2.0-only", False),
        ("GPL-3.0-or-later WITH GCC-exception-3.1", False),
        ("MIT", False),
    ],
)
def test_a_licence_is_gpl_only_if_it_offers_no_alternative(licence, expected):
    assert notices.is_gpl_only(licence) == expected
