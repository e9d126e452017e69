"""Selects a label for every mention and pair of a passage, subject to the schema."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

Choice = tuple[int, float]
"""A label's index and its probability."""
Choices = Sequence[Choice]
"""The choices of one variable, most probable first."""
IsValid = Callable[[int, int, int], bool]
"""Receives the labels of an earlier mention, a pair and a later mention."""

NO_RELATION = 0


class Beam(NamedTuple):
    """The candidate labels of mentions or pairs. Each field has shape (examples, size)."""

    labels: np.ndarray
    probabilities: np.ndarray
    is_active: np.ndarray

    @classmethod
    def from_activations(cls, activations: np.ndarray, size: int, ratio: float) -> Beam:
        """Keep up to `size` labels of `activations`, within `ratio` of the best probability."""
        labels = np.argsort(-activations, axis=1, kind="stable")
        ranked = np.take_along_axis(activations, labels, axis=1).astype(np.float64)
        odds = np.exp(ranked - ranked[:, :1])
        probabilities = odds / odds.sum(axis=1, keepdims=True)
        return cls(labels[:, :size], probabilities[:, :size], odds[:, :size] * ratio >= 1)

    @classmethod
    def from_labels(cls, labels: np.ndarray, size: int = 1) -> Beam:
        """Return a beam of `size` in which each example has only its one of `labels`."""
        is_first = np.tile(np.arange(size) == 0, (len(labels), 1))
        return cls(labels[:, None].repeat(size, axis=1), is_first.astype(np.float64), is_first)

    def ensure_labels(self, labels: np.ndarray) -> Beam:
        """Return this beam where it contains an example's label in `labels`, else that label."""
        contains = ((self.labels == labels[:, None]) & self.is_active).any(axis=1, keepdims=True)
        singleton = Beam.from_labels(labels, self.labels.shape[1])
        return Beam(
            *(
                np.where(contains, value, fallback)
                for value, fallback in zip(self, singleton, strict=True)
            )
        )

    def take(self, indices: np.ndarray) -> Beam:
        """Return the examples at `indices`."""
        return Beam(self.labels[indices], self.probabilities[indices], self.is_active[indices])

    def to_choices(self) -> list[Choices]:
        """Return the active choices of each example."""
        rows = (
            self.labels.tolist(),
            self.probabilities.tolist(),
            self.is_active.sum(axis=1).tolist(),
        )
        return [
            list(zip(labels, probabilities, strict=True))[:count]
            for labels, probabilities, count in zip(*rows, strict=True)
        ]


class Problem(NamedTuple):
    """The choices of one passage's mentions and pairs."""

    mentions: Sequence[Choices]
    pairs: Sequence[Choices]
    arguments: Sequence[Sequence[int]]
    """The indices of each pair's two mentions."""


class Candidate(NamedTuple):
    """One choice for each mention and pair."""

    mentions: Sequence[Choice]
    pairs: Sequence[Choice]


def rank_candidates(
    problem: Problem, entity_weight: float, relation_weight: float
) -> Iterator[Candidate]:
    """Lazily yield every candidate of `problem`, by decreasing λe Σ p(E) + λr Σ p(R).

    λe is `entity_weight` and λr is `relation_weight`.
    """
    variables, split = [*problem.mentions, *problem.pairs], len(problem.mentions)
    ambiguous = [index for index, choices in enumerate(variables) if len(choices) > 1]
    # An entry is its loss of confidence and its steps: one for each move to a variable's next
    # choice. Steps are taken in the variables' order, so each combination is reached once.
    queue: list[tuple[float, tuple[int, ...]]] = [(0.0, ())]
    while queue:
        loss, steps = heapq.heappop(queue)
        selected = [choices[0] for choices in variables]
        for index in steps:
            selected[index] = variables[index][steps.count(index)]
        yield Candidate(selected[:split], selected[split:])
        for index in ambiguous[ambiguous.index(steps[-1]) if steps else 0 :]:
            if (rank := steps.count(index) + 1) < len(variables[index]):
                weight = entity_weight if index < split else relation_weight
                step_loss = weight * (selected[index][1] - variables[index][rank][1])
                heapq.heappush(queue, (loss + step_loss, (*steps, index)))


def select_valid_candidate(
    problem: Problem, ranked: Iterator[Candidate], limit: int, is_valid: IsValid
) -> Candidate:
    """Return the first of `limit` `ranked` candidates for `problem` that `is_valid` accepts.

    If there is none, return the best candidate without its invalid relations.
    """

    def check_pairs(candidate: Candidate) -> Iterator[bool]:
        for (first, second), (label, _) in zip(problem.arguments, candidate.pairs, strict=True):
            yield label == NO_RELATION or is_valid(
                candidate.mentions[first][0], label, candidate.mentions[second][0]
            )

    best = next(ranked)
    for candidate in chain([best], islice(ranked, limit - 1)):
        if all(check_pairs(candidate)):
            return candidate
    checked = zip(best.pairs, check_pairs(best), strict=True)
    return best._replace(
        pairs=[choice if is_pair_valid else (NO_RELATION, 0.0) for choice, is_pair_valid in checked]
    )
