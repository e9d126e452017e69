"""Encoders, which give each word a contextual state (section 2.3.3)."""

import torch
from allennlp.common import Registrable
from allennlp.modules import InputVariationalDropout
from overrides import overrides
from torch import Tensor, nn

from nnre_allennlp.modules.encoders.bilstm import BiLstm
from nnre_allennlp.nn.kernels import Linear, tanh


class Encoder(nn.Module, Registrable):
    """Maps word vectors to states."""

    default_implementation = "lstm"

    def get_output_dim(self) -> int:
        """Return the size of a state."""
        raise NotImplementedError

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """Map `inputs` (batch, length, input_dim) with `lengths` to states of the same length."""
        raise NotImplementedError


@Encoder.register("lstm")
class LstmEncoder(Encoder):
    """A tanh layer, then an LSTM in each direction."""

    def __init__(self, input_dim: int, hidden_dim: int = 250, dropout: float = 0.0) -> None:
        super().__init__()
        self._input_dropout = nn.Dropout(dropout)
        self._projection = Linear(input_dim, hidden_dim)
        self._lstm = BiLstm(hidden_dim, hidden_dim)
        # Segments subtract one state from another, so all of a sentence's states share one mask.
        self._state_dropout = InputVariationalDropout(dropout)

    @overrides
    def get_output_dim(self) -> int:
        return self._lstm.get_output_dim()

    @overrides
    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        states = self._lstm(tanh(self._projection(self._input_dropout(inputs))), lengths)
        return self._state_dropout(states) if self.training else states


@Encoder.register("pass_through")
class PassThrough(Encoder):
    """Applies only dropout, for an embedder whose vectors are already contextual."""

    def __init__(self, input_dim: int, dropout: float = 0.0) -> None:
        super().__init__()
        self._dropout = nn.Dropout(dropout)
        self._input_dim = input_dim

    @overrides
    def get_output_dim(self) -> int:
        return self._input_dim

    @overrides
    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        return self._dropout(inputs)


def concatenate_bidirectional_states(first: Tensor, second: Tensor) -> Tensor:
    """Concatenate the states `first` and `second`: both forward halves, then both backward."""
    halves = zip(first.chunk(2, dim=-1), second.chunk(2, dim=-1), strict=True)
    return torch.cat([half for both in halves for half in both], dim=-1)
