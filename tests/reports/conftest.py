import os
from pathlib import Path

import pytest

from tests.reports.factories import make_special_character_shop, make_synthetic_shop

os.environ["CUPS_SERVER"] = str(Path(__file__).with_name("no-such.sock"))  # so that no test reaches a real printer


@pytest.fixture(scope="session")
def report(tmp_path_factory, qapp):
    with make_synthetic_shop(tmp_path_factory.mktemp("plain") / "shop.posbasket") as shop:
        return shop.build_report()


@pytest.fixture(scope="session")
def special_character_report(tmp_path_factory, qapp):
    with make_special_character_shop(tmp_path_factory.mktemp("special_characters") / "shop.posbasket") as shop:
        return shop.build_report()
