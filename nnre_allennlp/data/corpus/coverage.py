"""Measures how much of the gold a model can represent, by a round trip through its tables."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from nnre_allennlp.common.annotations import Mention, RelationMention
from nnre_allennlp.common.document import Document, Entity
from nnre_allennlp.data.labels import DirectedLabel, LabelScheme
from nnre_allennlp.data.layout import Layout
from nnre_allennlp.data.passages import DocumentPassages, align_entity, is_word_aligned
from nnre_allennlp.evaluation.matching import (
    EntityKey,
    RelationKey,
    match_entities,
    match_relations,
)

UNKNOWN_LABEL = "the training data lacks the label"
INSIDE_A_WORD = "a boundary is inside a word"
LONGER_THAN_A_PASSAGE = "no passage contains all of the words"
TOO_DEEP = "more entities overlap than there are diagonals"
ARGUMENT_MISSED = "an argument is not representable"
SELF_RELATION = "the head is also the tail"
TOO_FAR_APART = "no passage contains both arguments"
OUTSIDE_THE_SCHEMA = "the schema does not allow the arguments' labels"
UNKNOWN_COMBINATION = "no training pair has this set of relations"


@dataclass
class CoverageCounts:
    """The gold count of entities or relations, and the misses with one example per reason."""

    gold: int = 0
    misses: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)

    @property
    def max_recall(self) -> float:
        """The highest recall that a model could reach."""
        return 1 - self.misses.total() / self.gold if self.gold else 1.0

    def record_miss(self, reason: str, document: Document, *entities: EntityKey) -> None:
        """Count a miss for `reason`, with `entities` of `document` as a possible example."""
        self.misses[reason] += 1
        if reason not in self.examples:
            quotes = " and ".join(
                _quote_text(document.text[start:end]) for start, end, _ in entities
            )
            self.examples[reason] = (
                f"{document.location}: {quotes}" if document.location else quotes
            )


@dataclass
class Coverage:
    """The coverage of entities and of relations."""

    entities: CoverageCounts = field(default_factory=CoverageCounts)
    relations: CoverageCounts = field(default_factory=CoverageCounts)

    @classmethod
    def from_documents(cls, documents: Iterable[Document], layout: Layout) -> Coverage:
        """Return the coverage of `documents` under `layout`."""
        coverage = cls()
        for document in documents:
            coverage.add(layout.split_document(document), layout)
        return coverage

    def add(self, passages: DocumentPassages, layout: Layout) -> None:
        """Add the document of `passages`, under `layout`."""
        gold, decoded = passages.document, round_trip_gold(passages, layout)
        entities = match_entities(gold, decoded)
        self.entities.gold += len(entities.gold)
        for entity in sorted(entities.gold - entities.predicted):
            self.entities.record_miss(
                _explain_entity_miss(entity, passages, layout.labels), gold, entity
            )

        relations = match_relations(gold, decoded, layout.labels.symmetric)
        self.relations.gold += len(relations.gold)
        for relation in sorted(relations.gold - relations.predicted):
            reason = _explain_relation_miss(relation, entities.predicted, passages, layout.labels)
            self.relations.record_miss(reason, gold, relation.head, relation.tail)


def round_trip_gold(passages: DocumentPassages, layout: Layout) -> Document:
    """Return what a model with `layout` would predict if it filled `passages` with the gold."""
    labels = layout.labels
    tables = map(
        labels.encode_annotation,
        passages.build_gold_annotations(),
        (len(passage.words) for passage in passages.passages),
        strict=False,
    )
    return layout.merge_passages(
        passages, [labels.decode_table(tags, cells) for tags, cells in tables]
    )


def _explain_entity_miss(key: EntityKey, passages: DocumentPassages, labels: LabelScheme) -> str:
    if key.label not in labels.entities:
        return UNKNOWN_LABEL
    if not is_word_aligned(Entity(*key), passages.words):
        return INSIDE_A_WORD
    return (
        TOO_DEEP
        if passages.find_containing_passages(_align_key(key, passages))
        else LONGER_THAN_A_PASSAGE
    )


def _explain_relation_miss(
    key: RelationKey, covered: set[EntityKey], passages: DocumentPassages, labels: LabelScheme
) -> str:
    head, tail, label = key
    cell = (DirectedLabel(label, is_forward=True),)
    if cell not in labels.cells:
        return UNKNOWN_LABEL
    if head == tail:
        return SELF_RELATION
    if head not in covered or tail not in covered:
        return ARGUMENT_MISSED
    if not passages.find_containing_passages(
        RelationMention(_align_key(head, passages), label, _align_key(tail, passages))
    ):
        return TOO_FAR_APART
    if not labels.is_cell_valid(head.label, cell, tail.label):
        return OUTSIDE_THE_SCHEMA
    return UNKNOWN_COMBINATION


def _align_key(key: EntityKey, passages: DocumentPassages) -> Mention:
    mention = align_entity(Entity(*key), passages.words)
    assert mention is not None, "the entity must be word-aligned"
    return mention


def _quote_text(text: str, max_length: int = 40) -> str:
    return repr(text if len(text) <= max_length else text[:max_length] + "...")
