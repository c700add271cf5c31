from concurrent.futures import ThreadPoolExecutor

import pytest


@pytest.fixture(scope="module")
def executor():
    with ThreadPoolExecutor(2) as pool:
        yield pool
