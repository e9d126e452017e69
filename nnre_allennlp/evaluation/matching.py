"""Defines when two entities, or two relations, are equal.

A document becomes sets of plain tuples, so that order, indices and duplicates do not matter. True
positives are then an intersection, and false negatives and positives two differences.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from nnre_allennlp.common.document import (
    SYMMETRIC_KEY,
    AnnotationLevel,
    Document,
    Entity,
    Relation,
    overlaps_any,
)

Key = TypeVar("Key", "EntityKey", "RelationKey")

DocumentPair = tuple[Document, Document]
"""A gold document and the prediction for its text."""


class EntityKey(NamedTuple):
    """The identity of an entity."""

    start: int
    end: int
    label: str


class RelationKey(NamedTuple):
    """The identity of a relation."""

    head: EntityKey
    tail: EntityKey
    label: str


@dataclass(frozen=True)
class Match[Key: ("EntityKey", "RelationKey")]:
    """One document's gold and predicted keys of one kind."""

    gold: set[Key]
    predicted: set[Key]

    @property
    def errors(self) -> set[Key]:
        """The false negatives and false positives."""
        return self.gold ^ self.predicted


def get_entity_key(entity: Entity) -> EntityKey:
    """Return the key of `entity`. A discontinuous one has its covering span, as a model learns."""
    return EntityKey(entity.start, entity.end, entity.label)


def get_relation_key(
    document: Document, relation: Relation, symmetric: Collection[str]
) -> RelationKey:
    """Return the key of `relation` in `document`. A `symmetric` one has its arguments sorted."""
    head = get_entity_key(document.entities[relation.head])
    tail = get_entity_key(document.entities[relation.tail])
    if relation.label in symmetric and tail < head:
        head, tail = tail, head
    return RelationKey(head, tail, relation.label)


def match_entities(gold: Document, predicted: Document) -> Match[EntityKey]:
    """Return the entity keys of `gold` and `predicted`.

    A prediction counts only if it overlaps text that was annotated for entities.
    """
    if gold.annotated is AnnotationLevel.NOTHING:
        return Match(set(), set())
    keys = set(map(get_entity_key, predicted.entities))
    if (known_spans := gold.get_known_spans()) is not None:
        keys = {key for key in keys if overlaps_any(known_spans, key.start, key.end)}
    return Match(set(map(get_entity_key, gold.entities)), keys)


def match_relations(
    gold: Document, predicted: Document, symmetric: Collection[str]
) -> Match[RelationKey]:
    """Return the relation keys of `gold` and `predicted`, given the `symmetric` labels.

    A prediction does not count where the gold was not annotated for relations, or for an argument.
    """
    if gold.annotated is not AnnotationLevel.ALL:
        return Match(set(), set())
    keys = {get_relation_key(predicted, relation, symmetric) for relation in predicted.relations}
    if gold.get_known_spans() is not None:
        scored_entities = match_entities(gold, predicted).predicted
        keys = {key for key in keys if {key.head, key.tail} <= scored_entities}
    if (known_pairs := gold.get_known_pairs()) is not None:
        spans = {(entity.start, entity.end) for entity in gold.entities}
        pairs = {key: frozenset([key.head[:2], key.tail[:2]]) for key in keys}
        keys = {key for key, pair in pairs.items() if pair in known_pairs or not pair <= spans}
    return Match({get_relation_key(gold, relation, symmetric) for relation in gold.relations}, keys)


def drop_argument_labels(match: Match[RelationKey]) -> Match[RelationKey]:
    """Return `match` with the arguments' labels ignored."""

    def drop_labels(key: RelationKey) -> RelationKey:
        return RelationKey(key.head._replace(label=""), key.tail._replace(label=""), key.label)

    return Match(set(map(drop_labels, match.gold)), set(map(drop_labels, match.predicted)))


def marked_symmetric(documents: Iterable[Document]) -> set[str]:
    """Return the labels that any of `documents` marks as symmetric, as predictions do."""
    marks = (document.extra.get(SYMMETRIC_KEY) for document in documents)
    return {str(label) for mark in marks if isinstance(mark, list) for label in mark}
