"""The gold tables of a batch."""

from collections.abc import Sequence
from itertools import permutations

import torch
from torch import Tensor

from nnre_allennlp.common.annotations import Annotation
from nnre_allennlp.data.labels import NO_RELATION, OUTSIDE, LabelScheme, MentionPair
from nnre_allennlp.nn.table_filling.cells import Cells
from nnre_allennlp.nn.table_filling.steps import Steps

UNKNOWN = -1
"""The gold label of a pair that was not annotated. The losses sum over its labels."""


class GoldTables:
    """The tables that encode `annotations` with `labels`, over `steps`.

    Attributes:
        tags: The gold tags, (batch, steps).
        tag_weights: Their probabilities, which are 0 for unknown words and for padding.
        has_relation_labels: Whether a sentence's candidate cells have gold labels, (batch,). None
            has without `with_relations`.
    """

    def __init__(
        self,
        annotations: Sequence[Annotation],
        labels: LabelScheme,
        steps: Steps,
        with_relations: bool = True,
    ) -> None:
        self._labels = labels
        self._cells: list[dict[MentionPair, tuple[int, float]]] = []
        self._unknown_words = [gold.unknown_words for gold in annotations]
        tag_rows, weight_rows = [], []
        for gold, length in zip(annotations, steps.lengths.tolist(), strict=True):
            tags, cells = labels.encode_annotation(gold, length)
            padding_count = steps.count - len(tags)
            tag_rows.append(tags + [OUTSIDE] * padding_count)
            weight_rows.append(_weigh_words(gold, length) * labels.diagonals + [0] * padding_count)
            self._cells.append(_weigh_cells(gold, cells))
        self.tags = steps.lengths.new_tensor(tag_rows)
        self.tag_weights = steps.lengths.new_tensor(weight_rows, dtype=torch.float)
        self.has_relation_labels = steps.lengths.new_tensor(
            [with_relations and annotation.has_relation_labels for annotation in annotations],
            dtype=torch.bool,
        )

    def get_cell_labels(self, cells: Cells) -> tuple[Tensor, Tensor]:
        """Return the gold label of each of `cells` and its probability. ⊥ has the remainder.

        The label is ⊥ for a non-gold entity, unless none of its words was annotated.
        """
        entities = cells.entities
        pairs = zip(
            entities.sentences[cells.firsts].tolist(),
            entities.to_mentions(self._labels, cells.firsts),
            entities.to_mentions(self._labels, cells.seconds),
            strict=True,
        )
        rows = [self._get_cell_label(sentence, (a, b)) for sentence, a, b in pairs]
        labels, probabilities = self.tag_weights.new_tensor(rows).view(-1, 2).unbind(dim=1)
        return labels.long(), probabilities

    def _get_cell_label(self, sentence: int, pair: MentionPair) -> tuple[int, float]:
        unknown_words = self._unknown_words[sentence]
        if unknown_words and any(unknown_words.issuperset(range(m.start, m.end)) for m in pair):
            return UNKNOWN, 1
        return self._cells[sentence].get(pair, (NO_RELATION, 1))


def _weigh_words(gold: Annotation, length: int) -> list[float]:
    weights = [float(index not in gold.unknown_words) for index in range(length)]
    for (start, end, _), probability in gold.mentions.items():
        weights[start:end] = [min(weight, probability) for weight in weights[start:end]]
    return weights


def _weigh_cells(
    gold: Annotation, cells: dict[MentionPair, int]
) -> dict[MentionPair, tuple[int, float]]:
    probabilities = {frozenset((head, tail)): p for (head, _, tail), p in gold.relations.items()}
    weighted = {pair: (label, probabilities[frozenset(pair)]) for pair, label in cells.items()}
    unknown = ((a, b) for pair in gold.unknown_pairs for a, b in permutations(pair))
    return weighted | dict.fromkeys(unknown, (UNKNOWN, 1.0))
