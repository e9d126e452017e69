"""Scores relations from their head and tail, so that both word orders share their weights."""

import torch
from overrides import overrides
from torch import Tensor, nn
from torch.nn.functional import gelu, pad

from nnre_allennlp.modules.scorers.pair_scorer import DISTANCES, RangeMaxima
from nnre_allennlp.modules.scorers.relation_scorer import CELL_BATCH_SIZE, RelationScorer
from nnre_allennlp.nn.kernels import Dropout, Linear
from nnre_allennlp.nn.table_filling.cells import Cells
from nnre_allennlp.nn.table_filling.constraints import LabelConstraints

MAX_ENTITIES_BETWEEN = 4


@RelationScorer.register("roles")
class RoleScorer(RelationScorer):
    """A hidden layer that reads each pair twice, with either entity as the head.

    Its inputs are the head, the tail, their product, the maximum over the words between them, and
    the numbers of words and entities between them. An entity is its mean state and its label. A
    cell label scores the sum of its relations, and a symmetric relation the sum of both readings.
    """

    _cell_relations: Tensor  # (2 * relations, cell labels - 1)
    _distance_bounds: Tensor

    def __init__(
        self,
        input_dim: int,
        constraints: LabelConstraints,
        hidden_dim: int = 256,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        labels = constraints.labels
        relations = sorted(labels.relations) or [""]  # a layer needs an output
        self._words = Linear(input_dim, 3 * hidden_dim)  # as a head, as a tail, and between them
        self._labels = nn.Embedding(len(labels.entities), 2 * hidden_dim)
        self._distances = nn.Embedding(len(DISTANCES) + 1, 2 * hidden_dim)
        self._entity_counts = nn.Embedding(MAX_ENTITIES_BETWEEN + 1, 2 * hidden_dim)
        for embedding in self._labels, self._distances, self._entity_counts:
            nn.init.normal_(embedding.weight, std=0.1)
        self._dropout = Dropout(dropout)
        self._relations = nn.Linear(2 * hidden_dim, len(relations))

        cell_relations = torch.zeros(2, len(relations), max(len(labels.cells) - 1, 1))
        for index, cell in enumerate(labels.cells[1:]):
            for label, is_forward in cell:
                readings = [0, 1] if label in labels.symmetric else [int(not is_forward)]
                cell_relations[readings, relations.index(label), index] = 1
        self.register_buffer("_cell_relations", cell_relations.flatten(0, 1), persistent=False)
        self.register_buffer("_distance_bounds", torch.tensor(DISTANCES), persistent=False)

    @overrides
    def forward(
        self, states: Tensor, lengths: Tensor, cells: Cells, label_states: Tensor
    ) -> Tensor:
        _, sentences, starts, ends, labels, _ = cells.entities
        roles, context = self._words(states).float().tensor_split([self._labels.embedding_dim], -1)
        sums = pad(roles.cumsum(dim=1), (0, 0, 1, 0))
        means = (sums[sentences, ends] - sums[sentences, starts]) / (ends - starts)[:, None]
        as_head, as_tail = (means + self._labels(labels)).chunk(2, dim=1)  # (entities, hidden)
        maxima = RangeMaxima(context)

        scores = []
        for pairs in torch.stack([cells.firsts, cells.seconds], dim=1).split(CELL_BATCH_SIZE):
            i, j = pairs.unbind(dim=1)
            heads, tails = as_head[pairs], as_tail[pairs.flip(1)]  # (cells, 2 readings, hidden)
            gaps = self._distances(torch.bucketize(starts[j] - ends[i], self._distance_bounds))
            gaps = gaps + self._entity_counts((j - i - 1).clamp(max=MAX_ENTITIES_BETWEEN))
            between = gaps.view_as(heads) + maxima(sentences[i], ends[i], starts[j])[:, None]
            features = torch.cat([gelu(heads + tails + between), heads.tanh() * tails.tanh()], -1)
            scores.append(self._relations(self._dropout(features)).flatten(1))
        return torch.cat(scores) @ self._cell_relations
