"""LSTM-minus segments (Wang and Chang 2016; the paper's figure 4).

With G[k] = [the forward state before word k, minus the backward state at word k], the segment of
words from i up to j is G[j] - G[i]. A linear layer over it is then a difference of projected rows.
"""

import torch
from torch import Tensor, nn

from nnre_allennlp.nn.kernels import round_up_count


def compute_boundary_states(states: Tensor, lengths: Tensor) -> Tensor:
    """Return G, (batch, length + 1, dim), for `states` of sentences with `lengths`."""
    forward, backward = states.chunk(2, dim=-1)
    is_word = torch.arange(states.shape[1], device=states.device) < lengths[:, None]
    signs = -is_word[..., None].to(states.dtype)
    rows = states.new_zeros(len(states), states.shape[1] + 1, states.shape[2])
    rows[:, 1:, : forward.shape[2]] = forward
    rows[:, :-1, forward.shape[2] :] = backward * signs
    return rows


def project_segments(layer: nn.Module, rows: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    """Return `layer(rows[ends] - rows[starts])` for a layer without bias, projecting rows once."""
    unique_rows, inverse = torch.stack([starts, ends]).unique(return_inverse=True)
    unique_rows = nn.functional.pad(
        unique_rows, (0, round_up_count(len(unique_rows)) - len(unique_rows))
    )
    projected = layer(rows.index_select(0, unique_rows))
    return projected.index_select(0, inverse[1]) - projected.index_select(0, inverse[0])
