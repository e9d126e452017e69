"""One binary perceptron for each label, trained with dynamic uneven margins (PADUM)."""

from typing import NamedTuple

import numpy as np

from nnre_allennlp.perceptron.compiled import Compiled
from nnre_allennlp.perceptron.sparse_features import SparseFeatures
from nnre_allennlp.perceptron.weights import AveragedWeights, Weights


class Margins(NamedTuple):
    """Γ for each class. Fixed ones give PAUM, and zeros the plain averaged perceptron."""

    negative: float = 0.0
    positive: float = 0.0
    are_dynamic: bool = False


class Perceptrons:
    """One perceptron for each of `label_count` labels, in a table of 2 ** `hash_bits` weights."""

    def __init__(self, label_count: int, hash_bits: int) -> None:
        self.label_count = label_count
        self.weights = Weights(hash_bits, label_count)

    def __call__(self, features: SparseFeatures) -> np.ndarray:
        """Return the activations for `features`, (examples, labels)."""
        activations = np.empty((len(features.bounds) - 1, self.label_count), np.float32)
        _activate_all(self.weights.values, self.weights.shift, features, activations)
        return activations


class PadumLearner:
    """Trains `perceptrons` with `margins` on `features`."""

    def __init__(
        self, perceptrons: Perceptrons, features: SparseFeatures, gold: np.ndarray, margins: Margins
    ):
        """`gold` is (examples, labels), true where the example has the label."""
        self._weights = AveragedWeights(perceptrons.weights)
        self._examples = features, gold.astype(np.uint8)
        self._are_dynamic = margins.are_dynamic
        self._gammas = np.array([margins.negative, margins.positive], np.float64)
        self._visited, self._incorrect = np.zeros((2, perceptrons.label_count, 2), np.int64)

    def learn(self, order: np.ndarray) -> None:
        """Take one step for each example index in `order`."""
        weights = self._weights
        margins = self._gammas, self._are_dynamic, self._visited, self._incorrect
        averaged = weights.current, weights.weighted_update_sum, weights.shift, weights.steps
        _learn(averaged, margins, *self._examples, order)
        weights.advance(len(order))


@Compiled
def _activate(
    weights: np.ndarray,
    shift: np.uint64,
    features: SparseFeatures,
    example: int,
    activations: np.ndarray,
) -> None:
    activations[:] = 0
    for j in range(features.bounds[example], features.bounds[example + 1]):
        slot, value = features.hashes[j] >> shift, features.values[j]
        for label in range(len(activations)):
            activations[label] += value * weights[slot + np.uint64(label)]


@Compiled
def _activate_all(
    weights: np.ndarray, shift: np.uint64, features: SparseFeatures, out: np.ndarray
) -> None:
    for example in range(len(out)):
        _activate(weights, shift, features, example, out[example])


@Compiled
def _learn(
    averaged: tuple[np.ndarray, np.ndarray, np.uint64, int],
    margins: tuple[np.ndarray, bool, np.ndarray, np.ndarray],
    features: SparseFeatures,
    gold: np.ndarray,
    order: np.ndarray,
) -> None:
    weights, update_sum, shift, steps = averaged
    gammas, are_dynamic, visited, incorrect = margins
    activations = np.empty(gold.shape[1], np.float32)
    for example in order:
        _activate(weights, shift, features, example, activations)
        for label in range(len(activations)):
            side = gold[example, label]
            y = 1 if side else -1
            tau = gammas[side]
            if are_dynamic and visited[label, side]:  # step (c), put off until τ is needed
                tau *= incorrect[label, side] / visited[label, side]
            visited[label, side] += 1  # step (a)
            incorrect[label, side] += y * activations[label] <= 0
            if y * activations[label] <= tau:  # step (b)
                for j in range(features.bounds[example], features.bounds[example + 1]):
                    index = (features.hashes[j] >> shift) + np.uint64(label)
                    weights[index] += y * features.values[j]
                    update_sum[index] += y * features.values[j] * steps
        steps += 1
