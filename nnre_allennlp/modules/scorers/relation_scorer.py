"""Scores the labels of the candidate cells (section 2.3.4, figure 5b)."""

import torch
from allennlp.common import Registrable
from overrides import overrides
from torch import Tensor, nn

from nnre_allennlp.nn.kernels import Linear, RaggedLinear, tanh
from nnre_allennlp.nn.segments import compute_boundary_states, project_segments
from nnre_allennlp.nn.table_filling.cells import Cells
from nnre_allennlp.nn.table_filling.constraints import LabelConstraints

CELL_BATCH_SIZE = 8192
"""Bounds memory: a list of names has very many cells, each with a row in every hidden layer."""


class RelationScorer(nn.Module, Registrable):
    """Scores the relation labels of candidate cells."""

    default_implementation = "segments"

    def forward(
        self, states: Tensor, lengths: Tensor, cells: Cells, label_states: Tensor
    ) -> Tensor:
        """Score all labels except ⊥, which scores 0.

        Args:
            states: The word states, (batch, length, dim).
            lengths: The sentence lengths, (batch,).
            cells: The candidate cells.
            label_states: The entity scorer's states, (rows, steps + 1, dim).

        Returns:
            Scores of shape (cells, cell labels - 1).
        """
        raise NotImplementedError


@RelationScorer.register("segments")
class SegmentRelationScorer(RelationScorer):
    """A tanh layer over word and label segments.

    Two entities divide a sentence into five word segments (left, first, middle, second, right), and
    each has one segment of the label LSTM.
    """

    def __init__(
        self,
        input_dim: int,
        label_state_dim: int,
        constraints: LabelConstraints,
        hidden_dim: int = 300,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self._word_segments = nn.ModuleList(
            Linear(input_dim, hidden_dim, bias=False) for _ in range(5)
        )
        self._first_labels = RaggedLinear(label_state_dim, hidden_dim)
        self._second_labels = RaggedLinear(label_state_dim, hidden_dim, bias=False)
        self._dropout = nn.Dropout(dropout)
        # A corpus without relations has no candidate cells, but a layer needs an output.
        self._output = nn.Linear(hidden_dim, max(len(constraints.labels.cells) - 1, 1))

    @overrides
    def forward(
        self, states: Tensor, lengths: Tensor, cells: Cells, label_states: Tensor
    ) -> Tensor:
        entities = cells.entities
        rows = compute_boundary_states(states, lengths).flatten(0, 1)  # (batch * (length + 1), dim)
        origins = entities.sentences * (states.shape[1] + 1)
        starts, ends = origins + entities.starts, origins + entities.ends
        sentence_ends = origins + lengths[entities.sentences]

        label_rows = label_states.flatten(0, 1)
        label_origins = entities.rows * label_states.shape[1]
        label_segments = label_rows.index_select(0, label_origins + entities.end_steps)
        label_segments -= label_rows.index_select(0, label_origins + entities.first_steps)

        # What depends on one entity alone is computed once for it: (entities, hidden).
        left, first, middle, second, right = self._word_segments
        as_first = self._first_labels(label_segments) + project_segments(first, rows, starts, ends)
        as_first += project_segments(left, rows, origins, starts)
        as_second = self._second_labels(label_segments)
        as_second = as_second + project_segments(second, rows, starts, ends)

        scores = []
        for i, j in zip(
            cells.firsts.split(CELL_BATCH_SIZE),
            cells.seconds.split(CELL_BATCH_SIZE),
            strict=True,
        ):
            # Entities that overlap have nothing between them, and either may end last.
            hidden = as_first.index_select(0, i) + as_second.index_select(0, j)
            hidden += project_segments(middle, rows, ends[i], starts[j].maximum(ends[i]))
            hidden += project_segments(right, rows, ends[j].maximum(ends[i]), sentence_ends[i])
            scores.append(self._output(self._dropout(tanh(hidden))))
        return torch.cat(scores)
