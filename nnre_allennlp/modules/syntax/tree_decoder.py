"""The layers of the biaffine parser that turn its encoder's states into trees."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from nnre_allennlp.modules.encoders.tree_lstm import Tree
from nnre_allennlp.modules.scorers.biaffine import ArcScorer, DependencyScorer
from nnre_allennlp.nn.dependency_decoding import decode_tree


class TreeDecoder(nn.Module):
    """A frozen decoder with the `weights` of a biaffine_dependency_parser, except its encoder's."""

    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        super().__init__()
        arc_dim, width = weights["_arc_scorer._as_head.0.weight"].shape
        query_dim, dependency_dim = weights["_dependency_scorer._wanted_heads.weight"].shape
        self.dependency_count = query_dim // (dependency_dim + 1)
        with torch.device("meta"):  # skips the initialization, and so preserves the RNG state
            self._root = nn.Parameter(torch.zeros(width))
            self._arc_scorer = ArcScorer(width, arc_dim, dropout=0)
            self._dependency_scorer = DependencyScorer(
                width, dependency_dim, self.dependency_count, dropout=0
            )
        self.load_state_dict(weights, assign=True)
        self.eval()

    def forward(self, states: Tensor, lengths: Sequence[int]) -> list[Tree]:
        """Return the CPU tree of each sentence in `states`, (batch, length, width)."""
        states = torch.cat([self._root.expand(len(states), 1, -1), states], dim=1)
        arc_scores = self._arc_scorer(states).cpu().numpy()  # (batch, length, 1 + length)
        heads = []
        for scores, length in zip(arc_scores, lengths, strict=True):
            np.fill_diagonal(scores[:, 1:], -np.inf)  # no word is its own head
            heads.append(torch.from_numpy(decode_tree(scores[:length, : 1 + length])))
        padded_heads = pad_sequence(heads, batch_first=True).to(states.device)
        dependencies = self._dependency_scorer(states, padded_heads).argmax(dim=-1).cpu()
        return [
            Tree(sentence_heads, row[: len(sentence_heads)].clone())
            for sentence_heads, row in zip(heads, dependencies, strict=True)
        ]
