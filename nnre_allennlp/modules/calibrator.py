"""Converts a model's raw scores into probabilities of being correct (Platt 1999)."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from nnre_allennlp.common.document import Document
from nnre_allennlp.evaluation.calibration import Outcome, get_entity_outcomes, get_relation_outcomes
from nnre_allennlp.evaluation.matching import DocumentPair

SCORE_DIGITS = 4
EPSILON = 1e-9
"""Keeps the log-odds of 0 and 1 finite."""

Line = Sequence[float]
"""A slope and an intercept, from raw log-odds to calibrated ones."""
IDENTITY = (1.0, 0.0)
MIN_SLOPE = 0.01  # so the order of scores is kept
REGULARIZATION_WEIGHT = 0.1  # matters only when there are very few outcomes


class Calibrator(nn.Module):
    """One linear map of log-odds for entities and one for relations, saved with the weights."""

    lines: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("lines", torch.tensor([IDENTITY, IDENTITY]))

    def fit(self, pairs: Sequence[DocumentPair], symmetric: Collection[str]) -> None:
        """Fit both maps to `pairs` of gold and raw predictions, given the `symmetric` labels."""
        outcomes = get_entity_outcomes(pairs), get_relation_outcomes(pairs, symmetric)
        self.lines.copy_(
            torch.tensor([fit_line(list(kind_outcomes)) for kind_outcomes in outcomes])
        )

    def forward(self, document: Document) -> Document:
        """Return `document` with calibrated scores. No relation scores above its arguments."""
        entity_line, relation_line = self.lines.tolist()
        scores = [_calibrate_score(entity.score, entity_line) for entity in document.entities]
        entities = [replace(e, score=s) for e, s in zip(document.entities, scores, strict=True)]
        relations = [
            replace(
                r,
                score=min(_calibrate_score(r.score, relation_line), scores[r.head], scores[r.tail]),
            )
            for r in document.relations
        ]
        return replace(document, entities=entities, relations=relations)

    def calibrate_relations(self, document: Document) -> Document:
        """Return `document` with calibrated relations, for given entities, which are certain."""
        _, line = self.lines.tolist()
        relations = [replace(r, score=_calibrate_score(r.score, line)) for r in document.relations]
        return replace(document, relations=relations)


def fit_line(outcomes: Sequence[Outcome]) -> Line:
    """Fit logistic regression to `outcomes`, with Platt's smoothed targets."""
    from scipy.optimize import minimize  # slow to import

    odds = np.array([_to_log_odds(outcome.score) for outcome in outcomes])
    is_correct = np.array([outcome.is_correct for outcome in outcomes], dtype=bool)
    correct_count, incorrect_count = is_correct.sum(), (~is_correct).sum()
    targets = np.where(
        is_correct, (correct_count + 1) / (correct_count + 2), 1 / (incorrect_count + 2)
    )

    def compute_loss(line: np.ndarray) -> float:
        logits = line[0] * odds + line[1]
        penalty = REGULARIZATION_WEIGHT * np.square(line - IDENTITY).sum()
        return (np.logaddexp(0, logits) - targets * logits).sum() + penalty

    return minimize(compute_loss, IDENTITY, bounds=[(MIN_SLOPE, None), (None, None)]).x.tolist()


def _calibrate_score(raw_score: float | None, line: Line) -> float:
    assert raw_score is not None
    log_odds = line[0] * _to_log_odds(raw_score) + line[1]
    return round((1 + math.tanh(log_odds / 2)) / 2, SCORE_DIGITS)  # a sigmoid that cannot overflow


def _to_log_odds(score: float) -> float:
    return math.log((score + EPSILON) / (max(1 - score, 0) + EPSILON))
