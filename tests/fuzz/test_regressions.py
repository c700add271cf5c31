"""A short deterministic fuzz run, and regression inputs that longer runs have found."""

import random

import pytest

from tests.fuzz.mutation import mutate_table
from tests.fuzz.seeds import SEEDS
from tests.fuzz.targets import TARGETS

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

REGRESSION_INPUTS = {
    "a date in parts, one of which is mostly empty": (
        "Year,Month,Day,Hour,Minute,Tea,Bun\n2026,3,13,9,15,1,\n2026,3,13,9,20,,1\n" + "2026,,13,,25,1,1\n" * 5
    ),
    "a total that turns out to be a price, times a huge quantity": (
        "Receipt,Item,Qty,Total\n1,Tea,1,99999999\n2,Tea,2,99999999\n3,Tea,99999999,99999999\n"
    ),
    "a discount of far more than a hundred percent": "Receipt,Item,Price,Discount %\n1,Tea,99999999,99999999\n",
}


@pytest.mark.parametrize("case_name", REGRESSION_INPUTS)
def test_regression_input_meets_the_invariants(tmp_path, case_name):
    TARGETS["sales"](REGRESSION_INPUTS[case_name].encode(), tmp_path)


@pytest.mark.parametrize("target_name", TARGETS)
def test_mutated_inputs_meet_the_invariants_or_are_rejected(tmp_path, target_name):
    rng = random.Random(0)
    for _iteration in range(200):
        TARGETS[target_name](mutate_table(rng.choice(SEEDS[target_name]), rng), tmp_path)
