"""Measures calibration: of the predictions that score 0.8, 80% should be correct."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from nnre_allennlp.common.document import AnnotationLevel
from nnre_allennlp.evaluation.matching import (
    DocumentPair,
    get_entity_key,
    get_relation_key,
    match_entities,
    match_relations,
)


class Outcome(NamedTuple):
    """A prediction's score, and whether the prediction is correct."""

    score: float
    is_correct: bool


def get_entity_outcomes(pairs: Iterable[DocumentPair]) -> Iterator[Outcome]:
    """Yield the outcome of each scored entity in `pairs` of gold and predicted documents."""
    for gold, predicted in pairs:
        gold_keys = match_entities(gold, predicted).gold
        for entity in predicted.entities:
            if gold.annotated is not AnnotationLevel.NOTHING and entity.score is not None:
                yield Outcome(entity.score, get_entity_key(entity) in gold_keys)


def get_relation_outcomes(
    pairs: Iterable[DocumentPair], symmetric: Collection[str] = ()
) -> Iterator[Outcome]:
    """Yield the outcome of each scored relation in `pairs`, given the `symmetric` labels."""
    for gold, predicted in pairs:
        gold_keys = match_relations(gold, predicted, symmetric).gold
        for relation in predicted.relations:
            if gold.annotated is AnnotationLevel.ALL and relation.score is not None:
                yield Outcome(
                    relation.score, get_relation_key(predicted, relation, symmetric) in gold_keys
                )


def compute_calibration_error(outcomes: Sequence[Outcome], bins: int = 10) -> float:
    """Return the expected calibration error of `outcomes` over `bins` of equal width."""
    gaps: dict[int, float] = defaultdict(float)
    for score, is_correct in outcomes:
        gaps[min(int(score * bins), bins - 1)] += score - is_correct
    return sum(abs(gap) for gap in gaps.values()) / max(len(outcomes), 1)
