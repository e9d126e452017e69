"""The parser's scorers (Dozat and Manning 2017, https://arxiv.org/abs/1611.01734).

Both read `states` of shape (batch, 1 + length, dim), where position 0 is the root.
"""

import torch
from allennlp.modules import InputVariationalDropout
from torch import Tensor, nn

MAX_DISTANCE = 10
"""More distant heads share one distance score on each side."""


def _build_role_layer(input_dim: int, output_dim: int, dropout: float) -> nn.Module:
    """Project a state to its representation as a head or as a dependent."""
    return nn.Sequential(
        nn.Linear(input_dim, output_dim), nn.LeakyReLU(0.1), InputVariationalDropout(dropout)
    )


class ArcScorer(nn.Module):
    """Scores each position as the head of each word.

    Beside the biaffine term, a word scores how far away its head is. LSTMs are slow to learn that.
    """

    def __init__(self, input_dim: int, hidden_dim: int, dropout: float) -> None:
        super().__init__()
        self._as_head = _build_role_layer(input_dim, hidden_dim, dropout)
        self._as_dependent = _build_role_layer(input_dim, hidden_dim, dropout)
        self._wanted_head = nn.Linear(hidden_dim, hidden_dim)
        nn.init.zeros_(self._wanted_head.weight)
        self._wanted_distance = nn.Linear(hidden_dim, 2 * MAX_DISTANCE + 1)

    def forward(self, states: Tensor) -> Tensor:
        """Return the arc scores of `states`, (batch, length, 1 + length): one column per head."""
        heads = self._as_head(states)
        dependents = self._as_dependent(states[:, 1:])
        biaffine = self._wanted_head(dependents) @ heads.transpose(1, 2)

        positions = torch.arange(states.shape[1], device=states.device)
        distances = (positions - positions[1:, None]).clamp(-MAX_DISTANCE, MAX_DISTANCE)
        distances[:, 0] = 0  # No word heads itself, so that distance is free to mean the root.
        columns = (distances + MAX_DISTANCE).expand_as(biaffine)
        by_distance = self._wanted_distance(dependents).float().gather(2, columns)
        return biaffine.float() * heads.shape[-1] ** -0.25 + by_distance


class DependencyScorer(nn.Module):
    """Scores the labels of the arc from each word's head."""

    def __init__(self, input_dim: int, hidden_dim: int, label_count: int, dropout: float) -> None:
        super().__init__()
        self._as_head = _build_role_layer(input_dim, hidden_dim, dropout)
        self._as_dependent = _build_role_layer(input_dim, hidden_dim, dropout)
        self._wanted_heads = nn.Linear(hidden_dim, label_count * (hidden_dim + 1))
        nn.init.zeros_(self._wanted_heads.weight)
        nn.init.zeros_(self._wanted_heads.bias)

    def forward(self, states: Tensor, heads: Tensor) -> Tensor:
        """Return the scores (batch, length, label_count) of the arcs from `heads` in `states`."""
        candidates = self._as_head(states)
        head_states = candidates.gather(1, heads[..., None].expand(-1, -1, candidates.shape[-1]))
        head_states = nn.functional.pad(
            head_states, (0, 1), value=1.0
        )  # (batch, length, hidden_dim + 1)
        queries = self._wanted_heads(self._as_dependent(states[:, 1:]))
        queries = queries.view(
            *head_states.shape[:2], -1, head_states.shape[-1]
        )  # one row for each label
        return (queries * head_states[:, :, None]).sum(dim=-1).float()
