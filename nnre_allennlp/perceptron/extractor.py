"""The perceptron pipeline: mention detection, classification, relation detection, inference."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nnre_allennlp.common.annotations import Annotation, Mention, RelationMention
from nnre_allennlp.data.labels import LabelScheme
from nnre_allennlp.perceptron import extended_features
from nnre_allennlp.perceptron.features import (
    add_pair_features,
    extract_mention_features,
    extract_word_features,
)
from nnre_allennlp.perceptron.hashed_passages import HashedPassages, Spans
from nnre_allennlp.perceptron.inference import (
    NO_RELATION,
    Beam,
    Candidate,
    Problem,
    rank_candidates,
    select_valid_candidate,
)
from nnre_allennlp.perceptron.padum import Perceptrons
from nnre_allennlp.perceptron.settings import Settings
from nnre_allennlp.perceptron.sparse_features import FeatureBuilder, SparseFeatures
from nnre_allennlp.perceptron.tagger import Tagger, decode_tags
from nnre_allennlp.perceptron.weights import Weights

PAIR_BATCH_SIZE = 2000
"""Bounds the memory of features, since a passage's pairs grow as the square of its mentions."""


class Pairs(NamedTuple):
    """Indices of spans. The first of a pair is the earlier."""

    first: np.ndarray
    second: np.ndarray

    @classmethod
    def from_spans(cls, spans: Spans) -> Pairs:
        """Return every two of `spans` that are in the same passage."""
        indices = np.arange(len(spans.starts))
        later = np.searchsorted(spans.passages, spans.passages, side="right") - indices - 1
        first = np.repeat(indices, later)
        return cls(first, first + 1 + np.arange(len(first)) - np.searchsorted(first, first))


class PerceptronExtractor:
    """The learners for `labels` and `mention_types`, configured by `settings`.

    Relation label 0 is no relation, and label k is `directed_labels[k - 1]`.
    """

    def __init__(self, labels: LabelScheme, settings: Settings, mention_types: Sequence[str] = ()):
        self.labels = labels.order_by_creation()
        self.settings, self.mention_types = settings, mention_types
        self.directed_labels = [cell[0] for cell in labels.cells if len(cell) == 1]
        bits = settings.hash_bits
        self.taggers = [
            Tagger(len(labels.entities), settings.second_order, bits, len(labels.added_entities))
            for _ in range(labels.diagonals)
        ]
        self.classifier = Perceptrons(len(labels.entities), bits)
        self.relation_detector = Perceptrons(len(self.directed_labels), bits)
        self.mention_typer = Perceptrons(len(mention_types), bits) if mention_types else None

    def get_weights(self) -> dict[str, Weights]:
        """Return each learner's weights, by the name that archives store."""
        parts: dict[str, Tagger | Perceptrons | None] = {
            **{f"tagger {index}": tagger for index, tagger in enumerate(self.taggers)},
            "classifier": self.classifier,
            "relation detector": self.relation_detector,
            "mention typer": self.mention_typer,
        }
        return {name: part.weights for name, part in parts.items() if part}

    def __call__(self, text: HashedPassages) -> list[Annotation]:
        """Return the annotation of each passage of `text`."""
        spans, tagger_labels = self.detect_mentions(text)
        features = extract_mention_features(text, spans)
        entities = self._classify_mentions(features, tagger_labels)
        annotations = self.infer(
            text, spans, entities, self.detect_relations(text, spans, entities)
        )
        if self.mention_typer:
            types = iter(self.mention_typer(features).argmax(axis=1))
            for annotation in annotations:
                annotation.mention_types = {
                    m: self.mention_types[next(types)] for m in annotation.mentions
                }
        return annotations

    def relate(self, text: HashedPassages, given: Sequence[Annotation]) -> list[Annotation]:
        """Return the relations between the `given` mentions of each passage of `text`."""
        rows = [
            (start, end, index, self.labels.entities.index(label))
            for index, annotation in enumerate(given)
            for start, end, label in sorted(annotation.mentions)
        ]
        starts, ends, passages, labels = np.array(rows, np.int64).reshape(-1, 4).T
        spans = Spans(starts + text.bounds[passages], ends + text.bounds[passages], passages)
        # The relation detector was trained on the classifier's beams, so it receives those that
        # contain the given label. Inference treats the given label as certain.
        features = extract_mention_features(text, spans)
        entities = self._classify_mentions(features, self._find_tagger_labels(text, spans))
        relations = self.detect_relations(text, spans, entities.ensure_labels(labels))
        return self.infer(text, spans, Beam.from_labels(labels), relations)

    def detect_mentions(self, text: HashedPassages) -> tuple[Spans, np.ndarray]:
        """Return the spans that any tagger finds in `text`, with the first such tagger's labels."""
        features = self.extract_word_features(text)
        mentions = np.hstack(
            [decode_tags(tagger(features, text.bounds)) for tagger in self.taggers]
        )
        if len(self.taggers) > 1:
            mentions = mentions[:, np.unique(mentions[:2], axis=1, return_index=True)[1]]
        starts, ends, labels = mentions
        return Spans(starts, ends, np.digitize(starts, text.bounds) - 1), labels

    def extract_word_features(self, text: HashedPassages) -> np.ndarray:
        """Return the taggers' features of `text`, (words, d)."""
        if self.settings.has_extended_features:
            return extended_features.extract_word_features(text)
        return extract_word_features(text)

    def build_beam(self, activations: np.ndarray) -> Beam:
        """Return the most probable labels for `activations`, (examples, labels)."""
        settings = self.settings
        scaled = settings.softmax_scale * activations
        return Beam.from_activations(scaled, settings.effective_beam_size, settings.beam_ratio)

    def detect_relations(self, text: HashedPassages, spans: Spans, entities: Beam) -> Beam:
        """Return the most probable labels of each pair of `spans` in `text`, given `entities`."""
        pairs = Pairs.from_spans(spans)
        activations = np.zeros((len(pairs.first), 1 + len(self.directed_labels)), np.float32)
        for start in range(0, len(activations) if self.directed_labels else 0, PAIR_BATCH_SIZE):
            part = slice(start, start + PAIR_BATCH_SIZE)
            features = self.extract_pair_features(
                text, spans, entities, Pairs(*(side[part] for side in pairs))
            )
            activations[part, 1:] = self.relation_detector(features)
        return self.build_beam(activations)

    def extract_pair_features(
        self, text: HashedPassages, spans: Spans, entities: Beam, pairs: Pairs
    ) -> SparseFeatures:
        """Return the features of `pairs` of `spans` in `text`, given `entities`."""
        labels = entities.take(pairs.first), entities.take(pairs.second)
        arguments = spans.take(pairs.first), spans.take(pairs.second)
        builder, uses_labels = FeatureBuilder(len(pairs.first)), self.settings.uses_entity_labels
        add_pair_features(builder, text, *arguments, labels if uses_labels else None)
        if self.settings.has_extended_features:
            best_labels = entities.labels[:, 0] if uses_labels else np.zeros_like(spans.starts)
            extended_features.add_pair_features(builder, text, spans, best_labels, pairs)
        return builder.build()

    def infer(
        self, text: HashedPassages, spans: Spans, entities: Beam, relations: Beam
    ) -> list[Annotation]:
        """Return each passage's best valid labeling of `spans` from `entities` and `relations`."""
        settings = self.settings
        offsets = text.bounds[spans.passages]
        word_spans = zip(
            (spans.starts - offsets).tolist(), (spans.ends - offsets).tolist(), strict=True
        )
        annotations = []
        for problem in _build_problems(len(text.bounds) - 1, spans, entities, relations):
            ranked = rank_candidates(problem, settings.entity_weight, settings.relation_weight)
            best = select_valid_candidate(problem, ranked, settings.candidates, self._is_valid)
            annotations.append(self._build_annotation(problem, best, word_spans))
        return annotations

    def _classify_mentions(self, features: SparseFeatures, tagger_labels: np.ndarray) -> Beam:
        is_tagger_label = tagger_labels[:, None] == np.arange(self.classifier.label_count)
        bonuses = np.float32(self.settings.tagger_weight) * is_tagger_label  # (mentions, labels)
        return self.build_beam(self.classifier(features) + bonuses)

    def _find_tagger_labels(self, text: HashedPassages, spans: Spans) -> np.ndarray:
        """Return the tagger's label of each of `spans`, or -1 if no tagger finds that span."""
        detected, labels = self.detect_mentions(text)
        detected_ranges = zip(detected.starts, detected.ends, strict=True)
        label_by_range = dict(zip(detected_ranges, labels, strict=True))
        ranges = zip(spans.starts, spans.ends, strict=True)
        return np.array([label_by_range.get(word_range, -1) for word_range in ranges], np.int64)

    def _is_valid(self, first: int, relation: int, second: int) -> bool:
        names, cell = self.labels.entities, (self.directed_labels[relation - 1],)
        return not self.settings.has_constraints or self.labels.is_cell_valid(
            names[first], cell, names[second]
        )

    def _build_annotation(
        self, problem: Problem, best: Candidate, word_spans: Iterator[tuple[int, int]]
    ) -> Annotation:
        names = self.labels.entities
        annotation = Annotation({Mention(*next(word_spans), names[n]): p for n, p in best.mentions})
        mentions = list(annotation.mentions)
        for (first, second), (relation, p) in zip(problem.arguments, best.pairs, strict=True):
            if relation != NO_RELATION:
                label, is_forward = self.directed_labels[relation - 1]
                head, tail = (first, second) if is_forward else (second, first)
                annotation.relations[RelationMention(mentions[head], label, mentions[tail])] = p
        return annotation


def _build_problems(count: int, spans: Spans, entities: Beam, relations: Beam) -> Iterator[Problem]:
    """Yield one problem per passage, without the pairs whose only choice is no relation."""
    has_choice = (relations.is_active & (relations.labels != NO_RELATION)).any(axis=1)
    first, second = (side[has_choice] for side in Pairs.from_spans(spans))
    mention_bounds = np.searchsorted(spans.passages, np.arange(count + 1))
    arguments = (np.stack([first, second]) - mention_bounds[spans.passages[first]]).T.tolist()
    mentions, pairs = entities.to_choices(), relations.take(has_choice).to_choices()
    bounds = mention_bounds.tolist(), np.searchsorted(first, mention_bounds).tolist()
    for (m, next_m), (p, next_p) in zip(*map(pairwise, bounds), strict=True):
        yield Problem(mentions[m:next_m], pairs[p:next_p], arguments[p:next_p])
