"""The significance score of an observed count, shared by suggestions and promotions."""

from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from posbasket.core.basket_index import Float64Array


@overload
def compute_count_z_score(observed: float, expected: float) -> float: ...
@overload
def compute_count_z_score(observed: NDArray[Any] | float, expected: Float64Array | float) -> Float64Array | float: ...
def compute_count_z_score(observed: NDArray[Any] | float, expected: Float64Array | float) -> Float64Array | float:
    """Return the standard deviations by which a Poisson count exceeds its mean `expected`, negative for a deficit.

    The square-root transform stabilises the variance at 1/4, so the score does not overstate the significance of
    small counts as `(observed - expected) / sqrt(expected)` does. Arrays broadcast, and two scalars give a float.
    """
    z_score: Float64Array | np.float64 = 2 * (np.sqrt(observed) - np.sqrt(expected))
    return z_score if z_score.ndim else float(z_score)
