import numpy as np
import pytest

from nnre_allennlp.perceptron.padum import Margins, PadumLearner, Perceptrons
from nnre_allennlp.perceptron.sparse_features import SparseFeatures

EPOCHS = 4


def run_reference_padum(xs, ys, gamma, are_dynamic):
    """The pseudo-code line by line, with the lines that docs/perceptron.md infers."""
    w, c = [np.zeros(xs.shape[1])], [0]
    tau, visited, incorrect = dict(gamma), {-1: 0, +1: 0}, {-1: 0, +1: 0}
    for _ in range(EPOCHS):
        for x, y in zip(xs, ys, strict=True):
            for j in -1, +1:
                if y == j:
                    visited[j] += 1
                    if y * (w[-1] @ x) <= 0:
                        incorrect[j] += 1
            if y * (w[-1] @ x) <= tau[y]:
                w.append(w[-1] + y * x)
                c.append(1)
            else:
                c[-1] += 1
            for j in -1, +1:
                if are_dynamic and visited[j]:
                    tau[j] = gamma[j] * (incorrect[j] / visited[j])
    return sum(c_i * w_i for c_i, w_i in zip(c, w, strict=True)) / sum(c)


def to_sparse_features(xs):
    """The features' slots lie far enough apart for all labels."""
    rows, columns = np.nonzero(xs)
    bounds = np.searchsorted(rows, np.arange(len(xs) + 1))
    return SparseFeatures(
        bounds, columns.astype(np.uint64) << np.uint64(60), np.float32(xs[rows, columns])
    )


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(
    "margins",
    [Margins(0.01, 1.0, True), Margins(2, 5, True), Margins(0.25, 1.0), Margins()],
    ids=["the slides'", "wide", "fixed", "none"],
)
def test_padum_matches_pseudocode(margins, seed):
    random = np.random.default_rng(seed)
    xs = random.integers(0, 4, (30, 7)) / 4  # quarters are exact in float32
    gold = random.random((30, 3)) < [0.1, 0.3, 0.6]
    perceptrons = Perceptrons(3, hash_bits=8)
    learner = PadumLearner(perceptrons, to_sparse_features(xs), gold, margins)
    for _ in range(EPOCHS):
        learner.learn(np.arange(len(xs)))

    gamma = {-1: margins.negative, +1: margins.positive}
    expected = [
        run_reference_padum(xs, np.where(y, 1, -1), gamma, margins.are_dynamic) for y in gold.T
    ]
    assert (
        pytest.approx(np.array(expected), abs=1e-5) == perceptrons(to_sparse_features(np.eye(7))).T
    )
    assert pytest.approx(expected @ xs.T, abs=1e-5) == perceptrons(to_sparse_features(xs)).T
