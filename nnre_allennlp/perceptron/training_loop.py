"""Trains all learners of an extractor together, one epoch at a time."""

import copy
from collections.abc import Collection, Sequence

import numpy as np

from nnre_allennlp.common.annotations import Annotation
from nnre_allennlp.data.labels import assign_diagonals, group_relations_by_pair
from nnre_allennlp.perceptron.extractor import Pairs, PerceptronExtractor
from nnre_allennlp.perceptron.features import extract_mention_features
from nnre_allennlp.perceptron.hashed_passages import HashedPassages
from nnre_allennlp.perceptron.inference import Beam
from nnre_allennlp.perceptron.padum import Margins, PadumLearner
from nnre_allennlp.perceptron.sparse_features import SparseFeatures
from nnre_allennlp.perceptron.tagger import UNKNOWN_TAG, TaggerLearner, encode_tags


class TrainingExamples:
    """The passages of `text` with their `gold`, as the examples for the learners of `system`."""

    def __init__(
        self, system: PerceptronExtractor, text: HashedPassages, gold: Sequence[Annotation]
    ) -> None:
        self._system, self.text, self._gold = system, text, gold
        by_passage = [sorted(annotation.mentions) for annotation in gold]
        self.spans = text.to_spans(by_passage)
        self._mentions = [mention for mentions in by_passage for mention in mentions]
        self.labels = _encode_one_hot([m.label for m in self._mentions], system.labels.entities)
        types = [
            a.mention_types.get(m)
            for a, passage_mentions in zip(gold, by_passage, strict=True)
            for m in passage_mentions
        ]
        self.mention_types = _encode_one_hot(types, system.mention_types)

    def encode_tags(self, diagonal: int) -> np.ndarray:
        """Return the gold tags of `diagonal`, (words,), with `UNKNOWN_TAG` for unknown words."""
        indices = {label: index for index, label in enumerate(self._system.labels.entities)}
        triples = [
            (offset + start, offset + end, indices[label])
            for offset, annotation in zip(self.text.bounds[:-1].tolist(), self._gold, strict=True)
            for mentions in assign_diagonals(annotation.mentions)[diagonal : diagonal + 1]
            for start, end, label in mentions
        ]
        tags = encode_tags(triples, self.text.bounds[-1])
        for offset, annotation in zip(self.text.bounds[:-1].tolist(), self._gold, strict=True):
            tags[[offset + index for index in annotation.unknown_words]] = UNKNOWN_TAG
        return tags

    def build_entity_beam(self) -> Beam:
        """Return the gold entity labels, as if from a certain classifier."""
        return self._system.build_beam(np.where(self.labels, 0.0, -np.inf))

    def build_relation_examples(self) -> tuple[SparseFeatures, np.ndarray]:
        """Return the features and gold labels of the pairs that were annotated for relations."""
        system = self._system
        pairs = Pairs.from_spans(self.spans)
        annotations = [self._gold[passage] for passage in self.spans.passages[pairs.first]]
        is_known = [
            annotation.has_relation_labels
            and {self._mentions[first], self._mentions[second]} not in annotation.unknown_pairs
            for annotation, first, second in zip(annotations, *pairs, strict=True)
        ]
        pairs = Pairs(*(side[np.array(is_known, bool)] for side in pairs))
        cells = [group_relations_by_pair(a.relations, system.labels.symmetric) for a in self._gold]
        gold = np.zeros((len(pairs.first), len(system.directed_labels)), bool)
        rows = zip(self.spans.passages[pairs.first], *pairs, strict=True)
        for row, (passage, first, second) in enumerate(rows):
            if cell := cells[passage].get((self._mentions[first], self._mentions[second])):
                gold[row] = [directed_label in cell for directed_label in system.directed_labels]
        return system.extract_pair_features(
            self.text, self.spans, self.build_entity_beam(), pairs
        ), gold


class TrainingLoop:
    """Trains an extractor. After each epoch it has the averaged weights.

    Args:
        system: The extractor to train.
        text: The training passages.
        gold: The annotation of each passage.
        margins: The margins of the relation detector.
        rng: Shuffles the examples.
        tagger_margin: The margin of the taggers.
        ensemble_size: The number of copies of `system` to train, each on its own shuffles.
            The learners are linear, so `system` receives the mean of the copies' weights.
    """

    def __init__(
        self,
        system: PerceptronExtractor,
        text: HashedPassages,
        gold: Sequence[Annotation],
        margins: Margins,
        rng: np.random.Generator,
        tagger_margin: float = 0.0,
        ensemble_size: int = 1,
    ) -> None:
        self._system, self._random = system, rng
        self._members = [system, *(copy.deepcopy(system) for _ in range(ensemble_size - 1))]
        examples = TrainingExamples(system, text, gold)
        words = system.extract_word_features(text)
        mentions = extract_mention_features(text, examples.spans)
        pairs, pair_labels = examples.build_relation_examples()
        self._learners: list[tuple[TaggerLearner | PadumLearner, np.ndarray]] = []
        learner: TaggerLearner | PadumLearner
        for member in self._members:
            for diagonal, tagger in enumerate(member.taggers):
                tags = examples.encode_tags(diagonal)
                learner = TaggerLearner(tagger, words, text.bounds, tags, tagger_margin)
                self._learners.append((learner, np.arange(len(gold))))
            for perceptrons, labels in (
                (member.classifier, examples.labels),
                (member.mention_typer, examples.mention_types),
            ):
                if perceptrons:
                    learner = PadumLearner(perceptrons, mentions, labels, Margins())
                    self._learners.append((learner, np.flatnonzero(labels.any(axis=1))))
            learner = PadumLearner(member.relation_detector, pairs, pair_labels, margins)
            self._learners.append((learner, np.arange(len(pair_labels))))

    def run_epoch(self) -> None:
        """Train each learner on all of its examples once."""
        for learner, examples in self._learners:
            learner.learn(self._random.permutation(examples))
        # Each learner has just rewritten its member's weights, and never reads them back.
        for name, weights in self._system.get_weights().items():
            for member in self._members[1:]:
                weights.values += member.get_weights()[name].values
            weights.values /= len(self._members)


def count_unlearnable(gold: Sequence[Annotation], symmetric: Collection[str]) -> tuple[int, int]:
    """Count the labels of `gold` beyond the first per span, and per pair of spans.

    `symmetric` lists the symmetric relation labels.
    """
    mentions = relations = 0
    for annotation in gold:
        mentions += len(annotation.mentions) - len({m[:2] for m in annotation.mentions})
        cells = group_relations_by_pair(annotation.relations, symmetric)
        relations += sum(map(len, cells.values())) - len({(a[:2], b[:2]) for a, b in cells})
    return mentions, relations


def _encode_one_hot(values: Sequence[str | None], names: Sequence[str]) -> np.ndarray:
    return np.array(values, object)[:, None] == np.array(names, object)
