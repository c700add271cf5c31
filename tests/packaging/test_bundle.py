import bundle
import pytest

KERNEL_ENTRY = ("posbasket/example/fast_kernel.cpython-314-x86_64-linux-gnu.so", "", "EXTENSION")


@pytest.fixture
def staging_directory(tmp_path):
    (tmp_path / "posbasket" / "example").mkdir(parents=True)
    for name in ("__init__.py", "__main__.py", "example/__init__.py", "example/fast_kernel.py"):
        (tmp_path / "posbasket" / name).touch()
    return tmp_path


def test_dynamically_imported_modules_are_listed(staging_directory):
    expected = ["posbasket", "posbasket.example", "posbasket.example.fast_kernel"]
    assert bundle.list_app_modules(staging_directory) == expected


def test_an_uncompiled_kernel_fails_the_build(staging_directory):
    bundle.validate_binaries(staging_directory, [KERNEL_ENTRY])
    with pytest.raises(SystemExit, match=r"not compiled: posbasket\.example\.fast_kernel"):
        bundle.validate_binaries(staging_directory, [])


def test_a_gpl_only_qt_library_fails_the_build(staging_directory):
    bundle.validate_binaries(staging_directory, [KERNEL_ENTRY, ("PySide6/Qt6Widgets.dll", "", "BINARY")])
    with pytest.raises(SystemExit, match="Qt6Charts"):
        bundle.validate_binaries(staging_directory, [KERNEL_ENTRY, ("PySide6/Qt6Charts.dll", "", "BINARY")])
