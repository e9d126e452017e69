"""Scores the tags of the diagonal (section 2.3.4, figure 5a)."""

import torch
from allennlp.common import Registrable
from overrides import overrides
from torch import Tensor, nn
from torch.nn.functional import embedding, pad

from nnre_allennlp.data.labels import OUTSIDE
from nnre_allennlp.nn.kernels import Linear, Lstm, add_linear, linear, tanh
from nnre_allennlp.nn.segments import compute_boundary_states
from nnre_allennlp.nn.table_filling.constraints import LabelConstraints
from nnre_allennlp.nn.table_filling.steps import Steps
from nnre_allennlp.nn.table_filling.tables import DiagonalScorer, State


class EntityScorer(nn.Module, Registrable):
    """Builds the scorer of a batch's diagonals from its word states."""

    default_implementation = "segments"

    def get_label_state_dim(self) -> int:
        """Return the size of the label state that the relation scorer receives."""
        raise NotImplementedError

    def forward(self, states: Tensor, steps: Steps) -> DiagonalScorer:
        """Return the scorer for `states`, (batch, length, dim), over `steps`."""
        raise NotImplementedError


@EntityScorer.register("segments")
class SegmentEntityScorer(EntityScorer):
    """A tanh layer over the word's state, the label LSTM's state and the last chunk's segments.

    A chunk is an entity or an O, and the last one holds the previous word, finished or not. On a
    later diagonal, the layer also reads the word's tag on the diagonal before.
    """

    def __init__(
        self,
        input_dim: int,
        constraints: LabelConstraints,
        tag_dim: int = 50,
        label_state_dim: int = 100,
        hidden_dim: int = 300,
        use_segments: bool = True,
    ) -> None:
        super().__init__()
        tag_count, diagonals = constraints.labels.tag_count, constraints.labels.diagonals
        self.constraints = constraints
        self.tag_inputs = nn.Sequential(
            nn.Embedding(tag_count, tag_dim), Linear(tag_dim, label_state_dim), nn.Tanh()
        )
        self.label_lstm = Lstm(label_state_dim, label_state_dim, batch_first=True)
        # The one tanh layer, split by feature so that the words' part is shared by all hypotheses.
        self.word = Linear(input_dim, hidden_dim)
        self.word_segment = Linear(input_dim, hidden_dim, bias=False) if use_segments else None
        self.labels = Linear(label_state_dim * (1 + use_segments), hidden_dim, bias=False)
        self.tag_below = nn.Embedding(diagonals * tag_count, hidden_dim) if diagonals > 1 else None
        self.output = Linear(hidden_dim, tag_count)

    @overrides
    def get_label_state_dim(self) -> int:
        return self.label_lstm.hidden_size

    @overrides
    def forward(self, states: Tensor, steps: Steps) -> DiagonalScorer:
        return _BatchScorer(self, states, steps)


class _BatchScorer:
    """A `DiagonalScorer`. An index is a step's position in the flattened (batch, steps) grid.

    Its state is the label LSTM's output and cell state, the next step's index, and the index at
    which the last chunk starts, with the label LSTM's output there.
    """

    def __init__(self, layers: SegmentEntityScorer, states: Tensor, steps: Steps) -> None:
        self._layers, self._steps = layers, steps
        sentences = steps.get_row_sentences(len(states))
        self._first_indices = sentences * steps.count

        def flatten_steps(projected: Tensor) -> Tensor:
            """(batch, length, hidden) -> (batch * steps, hidden)"""
            is_by_step = steps.count == states.shape[1]
            by_step = projected if is_by_step else projected[sentences[:, None], steps.words]
            return by_step.flatten(0, 1)

        self._at_word = flatten_steps(layers.word(states))
        self._at_boundary = None
        if layers.word_segment is not None:
            before_words = compute_boundary_states(states, steps.lengths)[:, :-1]
            self._at_boundary = flatten_steps(layers.word_segment(before_words))
            self._at_word = self._at_word + self._at_boundary

        lstm, tags = (
            layers.label_lstm,
            torch.arange(len(layers.constraints.opens), device=states.device),
        )
        self._tag_inputs = layers.tag_inputs(tags)
        input_weight, self._recurrent_weight, *biases = lstm.parameters()
        self._tag_gates = linear(self._tag_inputs, input_weight, torch.add(*biases))
        self._starts_chunk = layers.constraints.opens | (tags == OUTSIDE)

    def start(self) -> State:
        indices = self._first_indices
        zeros = self._tag_gates.new_zeros(len(indices), self._layers.get_label_state_dim())
        return zeros, zeros, indices, indices, zeros

    def advance(self, state: State, prefixes: Tensor) -> State:
        label_states, cell_state, indices, chunk_indices, chunk_states = state
        tags = prefixes[:, -1]
        starts_chunk = self._starts_chunk.index_select(0, tags)
        chunk_indices = torch.where(starts_chunk, indices, chunk_indices)
        chunk_states = torch.lerp(chunk_states, label_states, starts_chunk[:, None].to(cell_state))

        # One step of the label LSTM, whose input's part of the gates depends on the tag alone.
        tag_gates = self._tag_gates.index_select(0, tags)
        gates = add_linear(tag_gates, label_states, self._recurrent_weight)
        candidate = tanh(gates.chunk(4, dim=1)[2])
        input_gate, forget_gate, _, output_gate = gates.sigmoid().chunk(4, dim=1)
        cell_state = torch.addcmul(forget_gate * cell_state, input_gate, candidate)
        return output_gate * tanh(cell_state), cell_state, indices + 1, chunk_indices, chunk_states

    def score_next(self, state: State, prefixes: Tensor) -> Tensor:
        label_states, _, indices, chunk_indices, chunk_states = state
        return self._score(prefixes, indices, label_states, chunk_indices, chunk_states)

    def score_all(self, tags: Tensor) -> tuple[Tensor, Tensor]:
        outputs, _ = self._layers.label_lstm(embedding(tags, self._tag_inputs))
        label_states = pad(outputs, (0, 0, 1, 0))  # (rows, steps + 1, dim)
        before_steps = label_states[:, :-1].flatten(0, 1)
        steps = torch.arange(tags.shape[1], device=tags.device)
        chunk_steps = pad((steps * self._starts_chunk[tags]).cummax(dim=1).values[:, :-1], (1, 0))
        row_starts = len(steps) * torch.arange(len(tags), device=tags.device)[:, None]
        first_indices = self._first_indices[self._steps.get_row_sentences(len(tags)), None]
        scores = self._score(
            tags,
            (first_indices + steps).flatten(),
            before_steps,
            (first_indices + chunk_steps).flatten(),
            before_steps.index_select(0, (row_starts + chunk_steps).flatten()),
        )
        return scores.view(*tags.shape, -1), label_states

    def _score(
        self,
        tags: Tensor,
        indices: Tensor,
        label_states: Tensor,
        chunk_indices: Tensor,
        chunk_states: Tensor,
    ) -> Tensor:
        """Return (indices, tags). Each row of `tags` precedes an equal share of `indices`."""
        layers = self._layers
        hidden = self._at_word.index_select(0, indices)
        if layers.tag_below is not None:
            hidden += layers.tag_below(self._get_previous_diagonal_tags(tags, indices))
            # No chunk reaches back into the diagonal before.
            is_first_word = self._steps.words.take(indices) == 0
            chunk_indices = torch.where(is_first_word, indices, chunk_indices)
            chunk_states = torch.where(is_first_word[:, None], label_states, chunk_states)
        if self._at_boundary is not None:
            hidden -= self._at_boundary.index_select(0, chunk_indices)
            label_states = torch.cat([label_states, label_states - chunk_states], dim=-1)
        return layers.output(tanh(add_linear(hidden, label_states, layers.labels.weight)))

    def _get_previous_diagonal_tags(self, tags: Tensor, indices: Tensor) -> Tensor:
        """Return, for each index, its diagonal and its word's tag on the previous one, combined."""
        steps, indices = self._steps, indices.view(len(tags), -1)
        lengths = steps.lengths[steps.get_row_sentences(len(tags)), None]
        below = (indices % steps.count - lengths + 1).clamp(min=0)
        tags_below = pad(tags, (1, 0), value=OUTSIDE).gather(1, below)
        diagonals = steps.diagonals.take(indices).masked_fill(steps.is_padding.take(indices), 0)
        return (diagonals * len(self._tag_inputs) + tags_below).flatten()
