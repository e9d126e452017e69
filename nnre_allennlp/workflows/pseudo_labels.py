"""Combines the predictions of several teachers into soft, partial training labels."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from statistics import fmean

from nnre_allennlp.common.document import (
    KNOWN_PAIRS_KEY,
    KNOWN_SPANS_KEY,
    SOFT_LABELS_KEY,
    Document,
    Entity,
    Relation,
    Span,
    merge_spans,
    overlaps_any,
)

type EntityKey = tuple[int, int, str]
type RelationKey = tuple[EntityKey, str, EntityKey]


def merge_predictions(predictions: Sequence[Document], symmetric: Collection[str]) -> Document:
    """Return what all `predictions` of one text agree on, and leave the remainder unknown.

    An entity's score is its mean score. A relation's is its mean score given its arguments. The
    direction of a `symmetric` relation does not matter.
    """
    entity_scores: defaultdict[EntityKey, list[float]] = defaultdict(list)
    relation_scores: defaultdict[RelationKey, list[float]] = defaultdict(list)
    for document in predictions:
        for entity in document.entities:
            entity_scores[_get_key(entity)].append(entity.score or 0)
        for relation_key, score in _list_relations(document, symmetric):
            relation_scores[relation_key].append(score)

    agreed = _select_agreed(entity_scores, len(predictions))
    indices = {key: index for index, key in enumerate(agreed)}
    relations, unknown_pairs = [], set()
    for (head, label, tail), scores in relation_scores.items():
        if head in indices and tail in indices and len(scores) == len(predictions):
            relations.append(Relation(indices[head], indices[tail], label, fmean(scores)))
        else:
            unknown_pairs.add(frozenset((head, tail)))

    first = predictions[0]
    extra = first.extra | {SOFT_LABELS_KEY: True}
    if disputed := [key[:2] for key in entity_scores if key not in indices]:
        extra[KNOWN_SPANS_KEY] = list(_invert_spans(disputed, len(first.text)))
    if unknown_pairs:
        pairs = (pair for pair in combinations(agreed, 2) if frozenset(pair) not in unknown_pairs)
        extra[KNOWN_PAIRS_KEY] = [[*a[:2], *b[:2]] for a, b in pairs]
    entities = [Entity(*key, fmean(entity_scores[key])) for key in agreed]
    return replace(first, entities=entities, relations=relations, extra=extra)


def _select_agreed(scores: Mapping[EntityKey, list[float]], teacher_count: int) -> list[EntityKey]:
    """Omit an entity that overlaps a disputed one, since its words would be labeled in full."""
    agreed = {key for key in scores if len(scores[key]) == teacher_count}
    while True:
        disputed = merge_spans(key[:2] for key in scores.keys() - agreed)
        if not (overlapping := {key for key in agreed if overlaps_any(disputed, *key[:2])}):
            return sorted(agreed)
        agreed -= overlapping


def _get_key(entity: Entity) -> EntityKey:
    return entity.start, entity.end, entity.label


def _list_relations(
    document: Document, symmetric: Collection[str]
) -> Iterator[tuple[RelationKey, float]]:
    for relation in document.relations:
        head, tail = document.entities[relation.head], document.entities[relation.tail]
        keys = _get_key(head), _get_key(tail)
        first, second = sorted(keys) if relation.label in symmetric else keys
        argument_score = (head.score or 1) * (tail.score or 1)
        yield (first, relation.label, second), min((relation.score or 0) / argument_score, 1)


def _invert_spans(spans: list[Span], length: int) -> Iterator[list[int]]:
    edges = [0, *(edge for span in merge_spans(spans) for edge in span), length]
    return ([start, end] for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end)
