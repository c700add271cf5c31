import tomllib

import components
import run
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from project_paths import PINS_DIRECTORY, PROJECT_ROOT

PROJECT = tomllib.loads((PROJECT_ROOT / "pyproject.toml").read_text("utf-8"))["project"]
WHEEL_PINS = dict(line.split("==") for line in (PINS_DIRECTORY / "bundle.txt").read_text().splitlines())
CONDA_PINS = {
    name: dict(spec.split("=") for spec in specs)
    for name, specs in tomllib.loads((PINS_DIRECTORY / "conda.toml").read_text("utf-8")).items()
}


def test_every_dependency_is_pinned_to_an_allowed_version():
    for requirement in map(Requirement, PROJECT["dependencies"] + PROJECT["optional-dependencies"]["freeze"]):
        assert WHEEL_PINS[canonicalize_name(requirement.name)] in requirement.specifier


def test_both_releases_pin_the_same_supported_minor_version_of_python():
    versions = [CONDA_PINS[target]["python"] for target in ("linux", "windows")]
    assert all(version in SpecifierSet(PROJECT["requires-python"]) for version in versions)
    assert len({version.rpartition(".")[0] for version in versions}) == 1


def test_run_py_checks_the_version_that_the_project_requires():
    assert PROJECT["requires-python"] == ">={}.{}".format(*run.MIN_VERSION)
    assert (PROJECT_ROOT / ".python-version").read_text().strip() == run.RECOMMENDED_VERSION


def test_the_stored_licence_texts_are_for_the_pinned_versions():
    pins = WHEEL_PINS | CONDA_PINS["linux"]
    for name, entry in components.LICENCE_INDEX["packages"].items():
        assert pins[name].startswith(entry.get("version", ""))
