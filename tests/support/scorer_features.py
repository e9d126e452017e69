"""The features of section 2.3.4, computed one at a time as the paper describes them."""

import torch
from torch import Tensor


def compute_lstm_minus(states: Tensor, first: int, last: int) -> Tensor:
    """Figure 4, for words `first` to `last` of one sentence's BiLSTM states (length, dim)."""
    forward, backward = states.chunk(2, dim=1)
    return torch.cat(
        [
            get_state(forward, last) - get_state(forward, first - 1),
            get_state(backward, first) - get_state(backward, last + 1),
        ]
    )


def get_state(states: Tensor, position: int) -> Tensor:
    """An LSTM's state is zero outside the sentence."""
    return states[position] if 0 <= position < len(states) else torch.zeros(states.shape[1])
