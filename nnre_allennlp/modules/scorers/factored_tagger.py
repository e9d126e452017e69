"""A tagger whose tags share weights, so that few examples of each suffice."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, pad

from nnre_allennlp.modules.scorers.entity_scorer import EntityScorer
from nnre_allennlp.modules.scorers.tagger import Tagger
from nnre_allennlp.nn.kernels import Dropout, Linear
from nnre_allennlp.nn.table_filling.constraints import LabelConstraints, get_entity_labels


@EntityScorer.register("factored")
class FactoredTagger(Tagger):
    """A `Tagger` with a hidden layer, whose score of a tag is a sum of factors.

    The factors are the tag itself, its entity label, and whether it is in, opens or closes an
    entity. So L-Person also learns from U-Person and from L-Company.
    """

    def __init__(
        self,
        input_dim: int,
        constraints: LabelConstraints,
        hidden_dim: int = 256,
        dropout: float = 0.0,
    ) -> None:
        super().__init__(input_dim, constraints)
        self._output = _TagFactors(input_dim, constraints, hidden_dim, dropout)  # type: ignore[assignment]


class _TagFactors(nn.Module):
    """Maps states from (..., input_dim) to (..., diagonals * tags)."""

    _tag_labels: Tensor  # (tags,), where O has the index 0
    _tag_boundaries: Tensor  # (3, tags)

    def __init__(
        self, input_dim: int, constraints: LabelConstraints, hidden_dim: int, dropout: float
    ) -> None:
        super().__init__()
        labels = constraints.labels
        self._diagonal_count = labels.diagonals
        self.hidden = Linear(input_dim, hidden_dim)
        self.dropout = Dropout(dropout)
        self.tags = nn.Linear(hidden_dim, labels.diagonals * labels.tag_count)
        self.labels = nn.Linear(hidden_dim, len(labels.entities))
        self.boundaries = nn.Linear(hidden_dim, labels.diagonals * 3)
        tag_labels = get_entity_labels(torch.arange(labels.tag_count)) + 1
        boundaries = torch.stack([tag_labels > 0, constraints.opens, constraints.closes])
        self.register_buffer("_tag_labels", tag_labels, persistent=False)
        self.register_buffer("_tag_boundaries", boundaries.float(), persistent=False)

    def forward(self, states: Tensor) -> Tensor:
        hidden = self.dropout(gelu(self.hidden(states)))
        by_diagonal = (self._diagonal_count, -1)
        scores = self.boundaries(hidden).unflatten(-1, by_diagonal) @ self._tag_boundaries
        scores = scores + pad(self.labels(hidden), (1, 0))[..., None, self._tag_labels]
        return scores.flatten(-2) + self.tags(hidden)
