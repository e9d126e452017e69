"""Encodes the user's entities as fixed diagonals, so that a model predicts only relations."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import combinations, product

from nnre_allennlp.common.annotations import Annotation, Mention
from nnre_allennlp.common.document import Document, Relation
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.data.labels import assign_diagonals
from nnre_allennlp.data.layout import Layout
from nnre_allennlp.data.passages import DocumentPassages, Passage, align_entity
from nnre_allennlp.formats.parsing.error_collector import require_entities
from nnre_allennlp.formats.parsing.normalization import normalize_label

logger = logging.getLogger(__name__)


class GivenEntities:
    """The given-entities mode for a model with `layout`.

    `label_map` maps given labels to the model's. An invalid one raises InputError.
    """

    def __init__(self, layout: Layout, label_map: Mapping[str, str]) -> None:
        self._layout = layout
        self._model_labels = layout.labels.entities
        if not isinstance(label_map, Mapping):
            raise InputError(
                f'label_map is {label_map!r}. Write it as {{"given": "the model\'s"}}.'
            )
        for given_label, label in label_map.items():
            if label not in self._model_labels:
                raise InputError(
                    f'"{given_label}" is mapped to "{label}", which the model does not have. '
                    f"It has: {', '.join(self._model_labels)}."
                )
        self._label_map: dict[str, str | None] = {label: label for label in self._model_labels}
        self._label_map.update(label_map)

    @classmethod
    def from_settings(
        cls, layout: Layout, given_entities: bool, label_map: Mapping[str, str] | None
    ) -> GivenEntities | None:
        """Return the mode if `given_entities` is true, and else None. See `nnre_allennlp.load`."""
        if not isinstance(given_entities, bool):
            raise InputError(f"given_entities is {given_entities!r}. It must be true or false.")
        if label_map and not given_entities:
            raise InputError("label_map applies only to given entities. Enable them too.")
        return cls(layout, label_map or {}) if given_entities else None

    def split_document(self, document: Document) -> GivenTables:
        """Return the tables of `document`, or raise InputError if its entities are invalid."""
        require_entities(document)
        passages = self._layout.split_document(document)
        entity_indices: defaultdict[Mention, list[int]] = defaultdict(list)
        for index, entity in enumerate(document.entities):
            label = self._resolve_label(entity.label)
            if label and (mention := align_entity(entity, passages.words)):
                entity_indices[mention._replace(label=label)].append(index)

        # Remove the sentence breaks that keep an entity out of every passage.
        uncontained = [
            mention for mention in entity_indices if not passages.find_containing_passages(mention)
        ]
        if inside := {word for start, end, _ in uncontained for word in range(start + 1, end)}:
            starts = [start for start in passages.words.sentence_starts if start not in inside]
            words = replace(passages.words, sentence_starts=starts)
            passages = DocumentPassages(document, words, self._layout.passage_sentences)
        return GivenTables(passages, entity_indices, self._layout)

    def _resolve_label(self, label: str) -> str | None:
        """Fall back to the only model label that differs just in case or separators."""
        if label not in self._label_map:
            matches = [
                model_label
                for model_label in self._model_labels
                if normalize_label(model_label) == normalize_label(label)
            ]
            self._label_map[label] = matches[0] if len(matches) == 1 else None
            if len(matches) != 1:
                logger.warning(
                    'The model has no label "%s", so those entities get no relations. It has: %s. '
                    "Map it with label_map (in `nnre predict`, --map-label).",
                    label,
                    ", ".join(self._model_labels),
                )
        return self._label_map[label]


class GivenTables:
    """A document's `tables`: pairs of a passage and the mentions that fill its diagonals."""

    def __init__(
        self,
        passages: DocumentPassages,
        entity_indices: Mapping[Mention, list[int]],
        layout: Layout,
    ) -> None:
        """`entity_indices` holds each mention's entities: several may share the same words."""
        self._passages, self._entity_indices, self._labels = passages, entity_indices, layout.labels
        passage_mentions: list[list[Mention]] = [[] for _ in passages.passages]
        for mention in sorted(entity_indices):
            for n in passages.find_containing_passages(mention):
                passage_mentions[n].append(mention.shift(-passages.passages[n].start))
        self._passage_mentions = passage_mentions
        self._mention_sets = [
            list(_find_mention_sets(mention_set, self._labels.diagonals))
            for mention_set in passage_mentions
        ]
        self.tables: list[tuple[Passage, Annotation]] = [
            (passage, Annotation(dict.fromkeys(mentions, 1.0)))
            for passage, mention_sets in zip(passages.passages, self._mention_sets, strict=True)
            for mentions in mention_sets
        ]

    def merge_predictions(self, predictions: Iterator[Annotation]) -> Document:
        """Return the document with its own entities, consuming one of `predictions` per table."""
        parts = []
        for passage_mentions, mention_sets in zip(
            self._passage_mentions, self._mention_sets, strict=True
        ):
            part = Annotation(dict.fromkeys(passage_mentions, 1.0))
            for count in range(len(mention_sets)):
                for relation, score in next(
                    predictions
                ).relations.items():  # A pair's first table decides.
                    if not any(
                        {relation.head, relation.tail} <= mention_set
                        for mention_set in mention_sets[:count]
                    ):
                        part.relations[relation] = score
            parts.append(part)
        relation_scores = self._passages.merge(parts, may_overlap=True).relations
        relations = [
            Relation(head, tail, relation.label, score)
            for relation, score in sorted(relation_scores.items())
            for head, tail in product(
                self._entity_indices[relation.head], self._entity_indices[relation.tail]
            )
        ]
        empty_document = self._passages.build_document(Annotation(), self._labels.symmetric)
        return replace(
            empty_document, entities=list(self._passages.document.entities), relations=relations
        )


def _find_mention_sets(mentions: list[Mention], diagonals: int) -> Iterator[set[Mention]]:
    """Yield sets that each fit the diagonals, and that together contain every pair that can.

    That is a single set, unless more mentions overlap than there are diagonals.
    """

    def fits_diagonals(subset: Iterable[Mention]) -> bool:
        return len(assign_diagonals(subset)) <= diagonals

    if len(mentions) < 2:
        return
    if fits_diagonals(mentions):
        yield set(mentions)
        return
    longest_first = sorted(mentions, key=lambda mention: mention.start - mention.end)
    uncovered_pairs = dict.fromkeys(filter(fits_diagonals, combinations(longest_first, 2)))
    while uncovered_pairs:
        selected = set(next(iter(uncovered_pairs)))
        # First add the uncovered partners of selected mentions, then the rest as context.
        partners = [
            other for pair in uncovered_pairs if not selected.isdisjoint(pair) for other in pair
        ]
        for mention in dict.fromkeys([*partners, *longest_first]):
            if fits_diagonals(selected | {mention}):
                selected.add(mention)
        yield selected
        uncovered_pairs = {pair: None for pair in uncovered_pairs if not selected.issuperset(pair)}
