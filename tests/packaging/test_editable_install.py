from dataclasses import dataclass
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import pytest
from editable_install import install_project


@dataclass
class FakeEnvironment:
    """Counts installs, and "compiles" each kernel to an empty file."""

    directory: Path
    has_compiler: bool = True
    install_count: int = 0

    def ensure_usable(self):
        pass

    def install(self, step_name, *pip_arguments):
        self.install_count += 1
        for source in self.directory.rglob("*_kernel.py") if self.has_compiler else []:
            source.with_suffix(EXTENSION_SUFFIXES[0]).touch()


@pytest.fixture
def kernel_source(tmp_path):
    for name in ("pyproject.toml", "packaging/kernels.py", "posbasket/fast_kernel.py", "posbasket/example/__init__.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    return tmp_path / "posbasket" / "fast_kernel.py"


@pytest.fixture
def environment(tmp_path, kernel_source):
    environment = FakeEnvironment(tmp_path)
    install_project(environment, tmp_path)
    return environment


def test_an_unchanged_checkout_is_installed_once(environment, tmp_path, capsys):
    install_project(environment, tmp_path)
    assert environment.install_count == 1
    assert not capsys.readouterr().err


def test_a_moved_kernel_is_rebuilt_and_its_old_extension_modules_are_deleted(environment, kernel_source, tmp_path):
    kernel_source.with_suffix(".cpython-311-x86_64-linux-gnu.so").touch()
    kernel_source.with_suffix(".pyd").touch()
    moved_source = kernel_source.move_into(tmp_path / "posbasket" / "example")
    install_project(environment, tmp_path)
    assert set(tmp_path.rglob("*_kernel.*")) == {moved_source, moved_source.with_suffix(EXTENSION_SUFFIXES[0])}


def test_a_deleted_extension_module_is_rebuilt(environment, kernel_source, tmp_path):
    kernel_source.with_suffix(EXTENSION_SUFFIXES[0]).unlink()
    install_project(environment, tmp_path)
    assert kernel_source.with_suffix(EXTENSION_SUFFIXES[0]).exists()


def test_without_a_compiler_an_edited_kernel_is_not_shadowed(environment, kernel_source, tmp_path, capsys):
    environment.has_compiler = False
    kernel_source.write_text("edited = True")
    for _ in range(2):
        install_project(environment, tmp_path)
        assert "No C compiler" in capsys.readouterr().err
    assert list(tmp_path.rglob("*_kernel.*")) == [kernel_source]
    assert environment.install_count == 2
