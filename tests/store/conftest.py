import pytest

from posbasket import Shop


@pytest.fixture
def shop(tmp_path):
    with Shop.open(tmp_path / "cafe.posbasket") as shop:
        yield shop
