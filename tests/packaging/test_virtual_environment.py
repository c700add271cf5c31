import sys
import venv

import pytest
import virtual_environment
from virtual_environment import VirtualEnvironment

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the tests replace the interpreter with a shell script")


def create_with_pip_stub(directory):
    """Create an environment with an empty `pip` module, which is much faster than ensurepip."""
    venv.create(directory, symlinks=True)
    (next(directory.glob("lib/*/site-packages")) / "pip.py").touch()


@pytest.fixture
def environment(tmp_path, monkeypatch):
    """A usable environment, with a marker file that shows whether it has been replaced."""
    monkeypatch.setattr(virtual_environment, "run_command", lambda *command: create_with_pip_stub(command[-1]))
    environment = VirtualEnvironment(tmp_path / "Zoë's venv")
    environment.ensure_usable()
    (environment.directory / "marker").touch()
    return environment


def assert_is_replaced(environment):
    assert not environment.is_usable()
    environment.ensure_usable()
    assert environment.is_usable()
    assert not (environment.directory / "marker").exists()


def test_a_usable_environment_is_reused(environment):
    environment.ensure_usable()
    assert (environment.directory / "marker").exists()


def test_an_environment_of_another_python_version_is_replaced(environment):
    environment.python.unlink()
    environment.python.write_text("#!/bin/sh\necho .cpython-311-x86_64-linux-gnu.so\n")
    environment.python.chmod(0o755)
    assert_is_replaced(environment)


def test_an_environment_whose_interpreter_was_uninstalled_is_replaced(environment, tmp_path):
    environment.python.unlink()
    environment.python.symlink_to(tmp_path / "uninstalled")
    assert_is_replaced(environment)


def test_an_environment_without_pip_is_replaced(environment):
    next(environment.directory.glob("lib/*/site-packages/pip.py")).unlink()
    assert_is_replaced(environment)


def test_a_moved_environment_is_replaced(environment, tmp_path):
    assert_is_replaced(VirtualEnvironment(environment.directory.rename(tmp_path / "moved")))


def test_replacing_a_symbolic_link_preserves_its_target(environment, tmp_path):
    environment.python.unlink()
    (tmp_path / "link").symlink_to(environment.directory)
    assert_is_replaced(VirtualEnvironment(tmp_path / "link"))
    assert (environment.directory / "marker").exists()


def test_a_failed_install_is_retried_and_a_successful_one_is_not(environment):
    pip_module = next(environment.directory.glob("lib/*/site-packages/pip.py"))
    pip_module.write_text("raise SystemExit(1)")
    for _ in range(2):
        with pytest.raises(SystemExit, match="pip could not install 'test'"):
            environment.install_once("test", b"inputs", "example")
    pip_module.write_text("")
    environment.install_once("test", b"inputs", "example")
    pip_module.write_text("raise SystemExit(1)")
    environment.install_once("test", b"inputs", "example")
