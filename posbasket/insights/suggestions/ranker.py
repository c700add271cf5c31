"""The model from features to probabilities: a linear term plus a ReLU layer, a softmax, then Platt calibration.

It has no per-product parameters, so it stays valid when the feature tables are recomputed.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posbasket.core.basket_index import Float64Array
from posbasket.core.progress import Progress
from posbasket.insights.suggestions.adam import optimize_weights
from posbasket.insights.suggestions.cooccurrence import Float32Array
from posbasket.insights.suggestions.features import INITIAL_WEIGHTS

CANDIDATE_COUNT = 40  # the softmax is normalised over this many; further candidates are scored on the same scale
HIDDEN_UNITS = 32
MIN_STEPS, MAX_STEPS = 400, 1500
EPOCHS = 12
BATCH_SIZE = 64
NETWORK_BLEND_WEIGHT = 0.3
L2_PENALTY = 10.0  # on the distance from the initial weights, in samples
CALIBRATION_SAMPLES = 5000  # approximate; sufficient for three weights
CALIBRATION_CANDIDATES = 5  # the top-scoring ones of each cart
NEWTON_ITERATIONS = 12
MAX_TOTAL_PROBABILITY = 0.999  # of the first CANDIDATE_COUNT candidates


@dataclass(frozen=True, eq=False)
class CandidateRanker:
    """Scores `features` [cart, candidate, feature]. The mask `is_valid` [cart, candidate] is false for padding.

    The fields are serialised by position: see `serialization.FORMAT_HEADER`.
    """

    linear_weights: Float32Array  # [feature]
    hidden_weights: Float32Array  # [feature, unit]
    hidden_biases: Float32Array  # [unit]
    output_weights: Float32Array  # [unit]
    calibration_weights: Float64Array  # of the softmax's log-odds, the cart size and an intercept

    @classmethod
    def create_untrained(cls) -> CandidateRanker:
        linear_weights = np.array(list(INITIAL_WEIGHTS.values()), np.float32)
        hidden_weights = np.random.default_rng(0).normal(0, 0.1, (len(linear_weights), HIDDEN_UNITS)).astype(np.float32)
        hidden_biases, output_weights = np.zeros((2, HIDDEN_UNITS), np.float32)
        return cls(linear_weights, hidden_weights, hidden_biases, output_weights, np.array([1.0, 0.0, 0.0]))

    @classmethod
    def train(
        cls, features: Float32Array, is_valid: NDArray[np.bool_], is_target: NDArray[np.bool_], progress: Progress
    ) -> CandidateRanker:
        """Fit and calibrate a ranker. `is_target` [cart, candidate] marks the held-out item, if it was retrieved."""
        ranker = cls.create_untrained()
        training_carts = np.flatnonzero(is_target.any(axis=1))
        if not len(training_carts):
            return ranker
        ranker._fit_weights(features, is_valid, is_target, training_carts, progress)
        sample = slice(None, None, max(len(is_target) // CALIBRATION_SAMPLES, 1))
        calibration_weights = ranker._fit_calibration(features[sample], is_valid[sample], is_target[sample])
        return replace(ranker, calibration_weights=calibration_weights)

    def predict_probabilities(
        self, features: Float32Array, is_valid: NDArray[np.bool_], network_logits: Float32Array | None
    ) -> Float64Array:
        """Return the probability [cart, candidate] of being the added product, blending in any `network_logits`."""
        softmax = self._run_forward_pass(features, is_valid, network_logits)[0]
        log_odds = _build_calibration_inputs(softmax, features) @ self.calibration_weights
        probabilities = is_valid * _to_probabilities(log_odds)
        head, tail = probabilities[:, :CANDIDATE_COUNT], probabilities[:, CANDIDATE_COUNT:]
        head /= np.maximum(head.sum(axis=1, keepdims=True) / MAX_TOTAL_PROBABILITY, 1)
        if tail.size:  # limited to the remaining mass, so that requesting more candidates leaves `head` unchanged
            tail /= np.maximum(tail.sum(axis=1, keepdims=True) / (1 - head.sum(axis=1, keepdims=True)), 1)
        return np.asarray(probabilities)

    def _run_forward_pass(
        self, features: Float32Array, is_valid: NDArray[np.bool_], network_logits: Float32Array | None = None
    ) -> tuple[Float32Array, Float32Array]:
        """Return the softmax [cart, candidate] and the hidden activations [cart * candidate, unit]."""
        inputs = features.reshape(-1, len(self.linear_weights))
        hidden = np.maximum(inputs @ self.hidden_weights + self.hidden_biases, 0)
        logits = (inputs @ self.linear_weights + hidden @ self.output_weights).reshape(is_valid.shape)
        if network_logits is not None:
            logits += NETWORK_BLEND_WEIGHT * (network_logits - logits)
        logits = np.where(is_valid, logits, -1e4)
        exponentials = np.exp(logits - logits[:, :CANDIDATE_COUNT].max(axis=1, keepdims=True))
        return exponentials / exponentials[:, :CANDIDATE_COUNT].sum(axis=1, keepdims=True), hidden

    def _fit_weights(
        self,
        features: Float32Array,
        is_valid: NDArray[np.bool_],
        is_target: NDArray[np.bool_],
        training_carts: NDArray[np.intp],
        progress: Progress,
    ) -> None:
        """Minimise the regularised cross-entropy on `training_carts`, updating the weights in place."""
        weights = [self.linear_weights, self.hidden_weights, self.hidden_biases, self.output_weights]
        prior_means = [self.linear_weights.copy(), *map(np.zeros_like, weights[1:])]
        penalty = L2_PENALTY / len(training_carts)

        def compute_gradients(batch: NDArray[np.intp]) -> list[Float32Array]:
            batch_features = features[batch]
            softmax, hidden = self._run_forward_pass(batch_features, is_valid[batch])
            inputs, error = batch_features.reshape(len(hidden), -1), (softmax - is_target[batch]).ravel() / BATCH_SIZE
            relu_derivative = np.sign(hidden)
            gradients: list[NDArray[Any]] = [
                error @ inputs,
                (inputs.T * error) @ relu_derivative * self.output_weights,
                error @ relu_derivative * self.output_weights,
                error @ hidden,
            ]
            return [
                gradient + penalty * (weight - prior_mean)
                for gradient, weight, prior_mean in zip(gradients, weights, prior_means, strict=True)
            ]

        step_count = int(np.clip(EPOCHS * len(training_carts) / BATCH_SIZE, MIN_STEPS, MAX_STEPS))
        batches = np.random.default_rng(0).choice(training_carts, (step_count, BATCH_SIZE))
        optimize_weights(weights, compute_gradients, batches, progress)

    def _fit_calibration(
        self, features: Float32Array, is_valid: NDArray[np.bool_], is_target: NDArray[np.bool_]
    ) -> Float64Array:
        """Return calibration weights from a logistic regression on each cart's top candidates, by Newton's method.

        The softmax alone is overconfident, because it assumes that the added product is among the candidates.
        """
        # Batching bounds the memory of the hidden layer.
        batches = [slice(start, start + BATCH_SIZE) for start in range(0, len(features), BATCH_SIZE)]
        softmax = np.concatenate([self._run_forward_pass(features[batch], is_valid[batch])[0] for batch in batches])
        inputs = _build_calibration_inputs(softmax, features)
        top_columns = np.argsort(-inputs[..., 0], axis=1)[:, :CALIBRATION_CANDIDATES]
        rows = np.arange(len(top_columns))[:, None]
        is_used = is_valid[rows, top_columns]
        inputs, labels = inputs[rows, top_columns][is_used], is_target[rows, top_columns][is_used]
        weights = np.zeros_like(self.calibration_weights)
        for _ in range(NEWTON_ITERATIONS):
            probabilities = _to_probabilities(inputs @ weights)
            gradient = (probabilities - labels) @ inputs + L2_PENALTY * (weights - self.calibration_weights)
            hessian = (inputs.T * (probabilities * (1 - probabilities))) @ inputs + L2_PENALTY * np.eye(len(weights))
            weights -= np.linalg.solve(hessian, gradient)
        return weights


def _build_calibration_inputs(softmax: Float32Array, features: Float32Array) -> Float64Array:
    """Return [cart, candidate, 3], in the order of `CandidateRanker.calibration_weights`."""
    probabilities = np.clip(softmax.astype(np.float64), 1e-12, 0.99)
    cart_size = features[..., list(INITIAL_WEIGHTS).index("cart_size")]
    return np.stack([np.log(probabilities / (1 - probabilities)), cart_size, np.ones_like(probabilities)], axis=-1)


def _to_probabilities(log_odds: Float64Array) -> Float64Array:
    return np.asarray(1 / (1 + np.exp(-log_odds)))
