import pytest

from tests.simulator.scenario import run_scenario


@pytest.mark.parametrize("seed", range(150))
def test_shop_equals_ledger(seed, tmp_path):
    result = run_scenario(seed, tmp_path)
    assert not result.outcome.is_failure, "\n".join([f"python -m tests.simulator {seed}", *result.differences[:10]])
