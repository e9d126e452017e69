"""A linear tagger of the diagonal, for encoders with contextual states."""

import torch
from overrides import overrides
from torch import Tensor, nn
from torch.nn.functional import pad

from nnre_allennlp.data.labels import OUTSIDE
from nnre_allennlp.modules.scorers.entity_scorer import EntityScorer
from nnre_allennlp.nn.table_filling.constraints import LabelConstraints
from nnre_allennlp.nn.table_filling.steps import Steps
from nnre_allennlp.nn.table_filling.tables import DiagonalScorer, State


@EntityScorer.register("tagger")
class Tagger(EntityScorer):
    """A linear layer for each diagonal, and a score for the word's tag on the diagonal before."""

    def __init__(self, input_dim: int, constraints: LabelConstraints) -> None:
        super().__init__()
        self._shape = diagonals, tag_count = (
            constraints.labels.diagonals,
            constraints.labels.tag_count,
        )
        self._output = nn.Linear(input_dim, diagonals * tag_count)
        self._above = nn.Parameter(torch.zeros(tag_count, tag_count)) if diagonals > 1 else None

    @overrides
    def get_label_state_dim(self) -> int:
        return 0

    @overrides
    def forward(self, states: Tensor, steps: Steps) -> DiagonalScorer:
        # (batch, length, diagonals, tags)
        by_word = self._output(states).unflatten(-1, self._shape)
        diagonals = steps.diagonals.masked_fill(steps.is_padding, 0)
        by_step = by_word[steps.get_row_sentences(len(states))[:, None], steps.words, diagonals]
        return _BatchTagger(by_step, self._above, steps)


class _BatchTagger:
    """A `DiagonalScorer` with an empty label state."""

    def __init__(self, scores: Tensor, above: Tensor | None, steps: Steps) -> None:
        self._scores, self._above, self._steps = scores, above, steps

    def start(self) -> State:
        return (self._scores.new_zeros(len(self._scores), 0),)

    def advance(self, state: State, prefixes: Tensor) -> State:
        return state

    def score_next(self, state: State, prefixes: Tensor) -> Tensor:
        step = prefixes.shape[1]
        return self._score(prefixes, step, step + 1).squeeze(1)

    def score_all(self, tags: Tensor) -> tuple[Tensor, Tensor]:
        rows, count = tags.shape
        scores = self._score(tags, 0, count)
        return scores, scores.new_zeros(rows, count + 1, 0)

    def _score(self, tags: Tensor, start: int, stop: int) -> Tensor:
        """Return the scores of the steps from `start` to `stop`, (rows, steps, tags)."""
        width = len(tags) // len(self._scores)
        scores = self._scores[:, start:stop].repeat_interleave(width, dim=0)
        if self._above is None:
            return scores
        lengths = self._steps.lengths.repeat_interleave(width)[:, None]
        below = (torch.arange(start + 1, stop + 1, device=tags.device) - lengths).clamp(min=0)
        return scores + self._above[pad(tags, (1, 0), value=OUTSIDE).gather(1, below)]
