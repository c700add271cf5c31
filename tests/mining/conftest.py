import pytest

from tests.mining.naive import BUILT_IN_ALGORITHMS


@pytest.fixture(params=BUILT_IN_ALGORITHMS)
def algorithm(request):
    return request.param
