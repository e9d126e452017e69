"""A batch of empty tables, and the scores of their valid labels (equation 1)."""

from collections.abc import Callable
from typing import Protocol

import torch
from torch import Tensor
from torch.nn.functional import embedding, pad

from nnre_allennlp.data.labels import OUTSIDE
from nnre_allennlp.nn.table_filling.cells import Cells, find_candidate_cells, find_entities
from nnre_allennlp.nn.table_filling.constraints import LabelConstraints
from nnre_allennlp.nn.table_filling.steps import Steps

State = tuple[Tensor, ...]
"""A scorer's state, one row per hypothesis. The first tensor is the label state."""


class DiagonalScorer(Protocol):
    """Scores tags, one step at a time for the search or all at once for a loss.

    A row is a hypothesis. Each sentence has the same number of rows, and they are contiguous.
    """

    def start(self) -> State:
        """Return the state of each sentence's empty table."""

    def score_next(self, state: State, prefixes: Tensor) -> Tensor:
        """Return the scores (rows, tags) of the tag after `prefixes`, (rows, step), in `state`."""

    def advance(self, state: State, prefixes: Tensor) -> State:
        """Return `state` after the last tag of `prefixes`."""

    def score_all(self, tags: Tensor) -> tuple[Tensor, Tensor]:
        """Return scores (rows, steps, tags) and label states (rows, steps + 1, dim) for `tags`."""


CellScorer = Callable[[Cells, Tensor], Tensor]
"""Maps candidate cells and label states to the scores of all labels but ⊥, (cells, labels - 1)."""


class Tables:
    """Applies `constraints` to the scorers: an invalid label scores -inf, and ⊥ and padding 0."""

    def __init__(
        self,
        constraints: LabelConstraints,
        steps: Steps,
        diagonal_scorer: DiagonalScorer,
        cell_scorer: CellScorer,
    ) -> None:
        self.constraints = constraints
        self.steps = steps
        self.diagonal_scorer = diagonal_scorer
        self.cell_scorer = cell_scorer
        self._step_kinds = constraints.get_step_kinds(steps)

    def score_next(self, state: State, prefixes: Tensor) -> Tensor:
        """Return the scores (batch, width, tags) of the tag after `prefixes`, in `state`."""
        batch, (rows, step) = len(self.steps.lengths), prefixes.shape
        previous = prefixes[:, -1] if step else prefixes.new_full((rows,), OUTSIDE)
        invalid = self._get_invalid_tags(self._step_kinds[:, step, None], previous.view(batch, -1))
        scores = self.diagonal_scorer.score_next(state, prefixes).view_as(invalid)
        return _mask_scores(scores, self.steps.is_padding[:, step, None], invalid)

    def score_all(
        self, tags: Tensor, forced_valid_tags: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Return the scores (rows, steps, tags) and label states of `tags`.

        `forced_valid_tags`, (rows, steps), are valid whatever precedes them.
        """
        sentences = self.steps.get_row_sentences(len(tags))
        previous = pad(tags[:, :-1], (1, 0), value=OUTSIDE)
        invalid = self._get_invalid_tags(self._step_kinds[sentences], previous)
        if forced_valid_tags is not None:
            invalid = invalid.scatter(-1, forced_valid_tags[..., None], False)
        scores, label_states = self.diagonal_scorer.score_all(tags)
        return _mask_scores(scores, self.steps.is_padding[sentences], invalid), label_states

    def _get_invalid_tags(self, step_kinds: Tensor, previous: Tensor) -> Tensor:
        """Return `invalid_tags[step_kinds, previous]` by one lookup, which is much faster."""
        table = self.constraints.invalid_tags
        return embedding(previous.add(step_kinds, alpha=table.shape[1]), table.flatten(0, 1))

    def find_candidate_cells(self, tags: Tensor, row_mask: Tensor) -> Cells:
        """Return the candidate cells of the rows of `tags` that `row_mask` selects."""
        tags = tags.masked_fill(~row_mask[:, None], OUTSIDE)
        return find_candidate_cells(
            find_entities(tags, self.constraints, self.steps), self.constraints
        )

    def score_cells(self, cells: Cells, label_states: Tensor) -> Tensor:
        """Return the scores (cells, cell labels) of `cells`, given `label_states`."""
        labels = cells.entities.labels
        invalid = self.constraints.invalid_cells[labels[cells.firsts], labels[cells.seconds]]
        if len(invalid) == 0:
            return torch.zeros(invalid.shape, device=invalid.device)
        scores = pad(self.cell_scorer(cells, label_states).float(), (1, 0))
        return scores.masked_fill(invalid, -torch.inf)


def _mask_scores(scores: Tensor, is_padding: Tensor, invalid: Tensor) -> Tensor:
    return scores.float().masked_fill(is_padding[..., None], 0).masked_fill(invalid, -torch.inf)
