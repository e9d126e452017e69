"""Encoders over a parser's dependency trees: the alternative to its states (section 3.3)."""

import torch
from allennlp.common import Registrable
from overrides import overrides
from torch import Tensor, nn

from nnre_allennlp.modules.encoders.encoder import LstmEncoder
from nnre_allennlp.modules.encoders.tree_lstm import BiTreeLstm, Tree


class TreeEncoder(nn.Module, Registrable):
    """Maps word states and dependency trees to bidirectional states, forward half first."""

    default_implementation = "tree_lstm"

    def get_output_dim(self) -> int:
        """Return the size of a state."""
        raise NotImplementedError

    def forward(self, inputs: Tensor, lengths: Tensor, trees: Tree) -> Tensor:
        """Map `inputs` (batch, length, input_dim) with `lengths` and padded `trees` to states."""
        raise NotImplementedError


@TreeEncoder.register("tree_lstm")
class TreeLstmEncoder(TreeEncoder):
    """A bidirectional tree LSTM over word states and dependency labels, then an `LstmEncoder`.

    The paper max-pools the tanh layer's outputs over a segment. Here they pass through a sequential
    LSTM, as a parser's states do, so that a segment remains a difference of two states.

    Args:
        input_dim: The size of a word's state.
        dependency_count: The number of dependency labels.
        dependency_dim: The size of a dependency label's embedding.
        tree_dim: The size of the tree LSTM's state in each direction.
        hidden_dim: The size of the tanh layer, and of the sequential LSTM in each direction.
        dropout: The dropout rate of the tree LSTM's states and of the result.
    """

    def __init__(
        self,
        input_dim: int,
        dependency_count: int,
        dependency_dim: int = 50,
        tree_dim: int = 100,
        hidden_dim: int = 250,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self._dependencies = nn.Embedding(dependency_count, dependency_dim)
        self._tree_lstm = BiTreeLstm(input_dim + dependency_dim, tree_dim)
        self._sequence_encoder = LstmEncoder(2 * tree_dim, hidden_dim, dropout)

    @overrides
    def get_output_dim(self) -> int:
        return self._sequence_encoder.get_output_dim()

    @overrides
    def forward(self, inputs: Tensor, lengths: Tensor, trees: Tree) -> Tensor:
        inputs = torch.cat([inputs, self._dependencies(trees.dependencies)], dim=-1)
        return self._sequence_encoder(self._tree_lstm(inputs, trees.heads), lengths)
