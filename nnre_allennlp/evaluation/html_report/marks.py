"""What the page draws on a document: each entity and relation once, with its outcome."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from nnre_allennlp.common.document import Document
from nnre_allennlp.evaluation.matching import (
    EntityKey,
    Match,
    RelationKey,
    get_entity_key,
    get_relation_key,
    match_entities,
    match_relations,
)

Outcome = Literal["correct", "false_negative", "false_positive", "unscored"]


@dataclass(frozen=True)
class Mark[Key]:
    """An entity or relation, its outcome, and its predicted score."""

    key: Key
    outcome: Outcome
    score: float | None


def build_entity_marks(gold: Document, predicted: Document) -> list[Mark[EntityKey]]:
    """Return the marks of the entities of `gold` and `predicted`, in text order."""
    scores = {get_entity_key(entity): entity.score for entity in predicted.entities}
    return _build_marks(match_entities(gold, predicted), scores)


def build_relation_marks(
    gold: Document, predicted: Document, symmetric: Collection[str]
) -> list[Mark[RelationKey]]:
    """Return the marks of the relations of `gold` and `predicted`, given the `symmetric` labels."""
    scores = {
        get_relation_key(predicted, relation, symmetric): relation.score
        for relation in predicted.relations
    }
    return _build_marks(match_relations(gold, predicted, symmetric), scores)


def _build_marks[Key: (EntityKey, RelationKey)](
    match: Match[Key], scores: dict[Key, float | None]
) -> list[Mark[Key]]:
    def get_outcome(key: Key) -> Outcome:
        if key in match.gold:
            return "correct" if key in match.predicted else "false_negative"
        return "false_positive" if key in match.predicted else "unscored"

    return [
        Mark(key, get_outcome(key), scores.get(key)) for key in sorted(match.gold | set(scores))
    ]
