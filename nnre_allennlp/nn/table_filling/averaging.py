"""Averages the scores of several networks, so that one search fills one table for all of them."""

from collections.abc import Iterator, Sequence
from itertools import batched, chain

import torch
from torch import Tensor

from nnre_allennlp.nn.table_filling.cells import Cells
from nnre_allennlp.nn.table_filling.tables import DiagonalScorer, State, Tables


def average_tables(members: Sequence[Tables]) -> Tables:
    """Return tables with the mean scores of `members`, which share a batch and an architecture.

    After a softmax, the mean score is the normalized geometric mean of the members' probabilities.
    A label state is the concatenation of the members'.
    """

    def score_cells(cells: Cells, label_states: Tensor) -> Tensor:
        pairs = zip(members, label_states.tensor_split(len(members), dim=-1), strict=True)
        return _average([member.cell_scorer(cells, states) for member, states in pairs])

    diagonal_scorer = _MeanDiagonalScorer([member.diagonal_scorer for member in members])
    return Tables(members[0].constraints, members[0].steps, diagonal_scorer, score_cells)


class _MeanDiagonalScorer:
    """A `DiagonalScorer` whose state is the joint label state, then each member's state."""

    def __init__(self, scorers: Sequence[DiagonalScorer]) -> None:
        self._scorers = scorers

    def start(self) -> State:
        return _join_states([scorer.start() for scorer in self._scorers])

    def advance(self, state: State, prefixes: Tensor) -> State:
        return _join_states([scorer.advance(s, prefixes) for scorer, s in self._split_state(state)])

    def score_next(self, state: State, prefixes: Tensor) -> Tensor:
        return _average([scorer.score_next(s, prefixes) for scorer, s in self._split_state(state)])

    def score_all(self, tags: Tensor) -> tuple[Tensor, Tensor]:
        scores, states = zip(*(scorer.score_all(tags) for scorer in self._scorers), strict=True)
        return _average(scores), torch.cat(states, dim=-1)

    def _split_state(self, state: State) -> Iterator[tuple[DiagonalScorer, State]]:
        member_states = batched(state[1:], (len(state) - 1) // len(self._scorers), strict=True)
        return zip(self._scorers, member_states, strict=True)


def _join_states(states: Sequence[State]) -> State:
    return torch.cat([state[0] for state in states], dim=-1), *chain.from_iterable(states)


def _average(scores: Sequence[Tensor]) -> Tensor:
    return torch.stack(list(scores)).mean(dim=0)
