"""A bidirectional LSTM that is fast on a CPU."""

import torch
from torch import Tensor, nn

from nnre_allennlp.nn.kernels import Lstm


class BiLstm(nn.Module):
    """Two LSTMs over padded sentences, one from each end.

    Packed sequences miss PyTorch's fused CPU kernel, so the backward LSTM instead reads each
    sentence reversed in place. Padding then comes last for both, and never reaches a word.
    """

    def __init__(self, input_dim: int, hidden_dim: int) -> None:
        super().__init__()
        self._forward_lstm = Lstm(input_dim, hidden_dim, batch_first=True)
        self._backward_lstm = Lstm(input_dim, hidden_dim, batch_first=True)

    def get_output_dim(self) -> int:
        """Return the size of a state, which is twice `hidden_dim`."""
        return 2 * self._forward_lstm.hidden_size

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """Map `inputs` with `lengths` to (batch, length, 2 * hidden_dim), forward half first."""
        batch, length, _ = inputs.shape
        positions = torch.arange(length, device=inputs.device)
        mirrored = (lengths[:, None] - 1 - positions) % length  # (batch, length)
        rows = (mirrored + length * torch.arange(batch, device=inputs.device)[:, None]).flatten()

        def reverse(sequences: Tensor) -> Tensor:
            return sequences.flatten(0, 1).index_select(0, rows).view(batch, length, -1)

        forward_states, _ = self._forward_lstm(inputs)
        backward_states, _ = self._backward_lstm(reverse(inputs))
        return torch.cat([forward_states, reverse(backward_states)], dim=-1)
