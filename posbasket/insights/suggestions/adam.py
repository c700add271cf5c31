"""The Adam optimiser, used by the ranker and the network."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from posbasket.core.progress import Progress
from posbasket.insights.suggestions.cooccurrence import Float32Array

INITIAL_LEARNING_RATE = 0.03  # decays linearly to 0


def optimize_weights(
    weights: Sequence[Float32Array],
    compute_gradients: Callable[[NDArray[np.intp]], Sequence[Float32Array]],
    batches: NDArray[np.intp],
    progress: Progress,
) -> None:
    """Update `weights` in place by Adam (β1 = 0.9, β2 = 0.99), one step per row of `batches` [step, sample].

    `compute_gradients` takes a row of `batches` and returns one gradient per array of `weights`.
    """
    first_moments, second_moments = ([np.zeros_like(weight) for weight in weights] for _ in range(2))
    for step, batch in enumerate(batches, start=1):
        progress.raise_if_cancelled()
        step_size = INITIAL_LEARNING_RATE * (1 - step / len(batches)) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for weight, gradient, first_moment, second_moment in zip(
            weights, compute_gradients(batch), first_moments, second_moments, strict=True
        ):
            first_moment += 0.1 * (gradient - first_moment)
            second_moment += 0.01 * (gradient * gradient - second_moment)
            weight -= step_size * first_moment / (np.sqrt(second_moment) + 1e-6)
