import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path, monkeypatch):
    """Point POSBASKET_HOME at a temporary directory, so that no test opens the user's real shop."""
    monkeypatch.setenv("POSBASKET_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="session")
def data():
    """The directory of real sales files, from POSBASKET_DATA. Skips the test if it is unset."""
    if not os.environ.get("POSBASKET_DATA"):
        pytest.skip("POSBASKET_DATA is not set to the directory of real sales files")
    return Path(os.environ["POSBASKET_DATA"]).resolve()
