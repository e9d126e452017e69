import numpy as np
import pytest
from scipy.special import expit

from nnre_allennlp.evaluation.calibration import Outcome, compute_calibration_error
from nnre_allennlp.modules.calibrator import fit_line


def test_fit_line_recovers_generating_line():
    random = np.random.default_rng(0)
    odds = random.uniform(-2, 16, 5000)
    is_correct = random.random(len(odds)) < expit(0.3 * odds - 1)
    slope, intercept = fit_line(list(map(Outcome, expit(odds), is_correct, strict=False)))
    assert (slope, intercept) == (pytest.approx(0.3, abs=0.03), pytest.approx(-1, abs=0.15))


def test_fit_line_is_identity_without_outcomes():
    assert fit_line([]) == [1, 0]


def test_fit_line_preserves_score_order():
    slope, _ = fit_line([Outcome(1.0, False), Outcome(0.0, True)] * 50)
    assert slope > 0


def test_calibration_error_weights_bins_by_size():
    outcomes = [(1.0, True), (0.9, False), (0.95, True), (0.25, True)]
    expected = 3 / 4 * (0.95 - 2 / 3) + 1 / 4 * (1 - 0.25)
    assert compute_calibration_error([Outcome(*o) for o in outcomes]) == pytest.approx(expected)
