"""Hashed weights, and their average over training.

A feature's weights for all labels are contiguous, from the slot given by its hash's top bits.
"""

import numpy as np


class Weights:
    """A table of 2 ** `hash_bits` slots. `width` is the maximum number of weights per feature."""

    def __init__(self, hash_bits: int, width: int) -> None:
        self.shift = np.uint64(64 - hash_bits)
        self.values = np.zeros(2**hash_bits + width, np.float32)


class AveragedWeights:
    """Weights in training, which maintain their `mean` at the cost of one more sum per update."""

    def __init__(self, mean: Weights) -> None:
        self._mean = mean
        self.shift = mean.shift
        self.current = mean.values.copy()
        self.weighted_update_sum = np.zeros(len(mean.values), np.float64)
        """The sum of the updates, each times the number of steps that came before it."""
        self.steps = 0

    def advance(self, steps: int) -> None:
        """Count `steps` more steps, and update the mean."""
        self.steps += steps
        self._mean.values[:] = self.current - self.weighted_update_sum / max(self.steps, 1)
