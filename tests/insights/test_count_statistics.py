import numpy as np

from posbasket.insights.count_statistics import compute_count_z_score


def test_z_score_is_signed_and_accepts_scalars_and_arrays():
    assert compute_count_z_score(9, 4.0) == 2
    assert type(compute_count_z_score(9, 4.0)) is float
    assert compute_count_z_score(np.array([0, 4, 25]), 4.0).tolist() == [-4, 0, 6]
