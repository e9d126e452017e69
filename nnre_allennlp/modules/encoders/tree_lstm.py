"""A bidirectional LSTM over dependency trees, which computes one depth of a batch at a time."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from nnre_allennlp.nn.dependency_decoding import ROOT


class Tree(NamedTuple):
    """A dependency tree or forest, or a batch of them padded with zeros."""

    heads: Tensor  # (..., words), indexed from 1 as in CoNLL-U; `ROOT` is 0
    dependencies: Tensor  # (..., words), the label index of the arc from the word's head


def compute_depths(heads: Tensor) -> Tensor:
    """Return each word's depth for `heads`, (..., words): 0 for a root, -1 on or below a cycle."""
    ancestors = pad(heads, (1, 0), value=ROOT)  # (..., 1 + words)
    distances = pad(torch.ones_like(heads), (1, 0))  # the number of arcs up to `ancestors`
    for _ in range(heads.shape[-1].bit_length()):
        distances = distances + distances.gather(-1, ancestors)
        ancestors = ancestors.gather(-1, ancestors)  # twice as far up
    return torch.where(ancestors == ROOT, distances - 1, -1)[..., 1:]


class BiTreeLstm(nn.Module):
    """A child-sum tree LSTM from the leaves (Tai et al. 2015), and an LSTM from the root.

    A word's bottom-up state summarizes its subtree, and its top-down state the path from the root.
    """

    def __init__(self, input_dim: int, hidden_dim: int) -> None:
        super().__init__()
        self.input_gates = nn.Linear(input_dim, 4 * hidden_dim)  # input, output, candidate, forget
        self.children_gates = nn.Linear(hidden_dim, 3 * hidden_dim, bias=False)
        self.child_forget_gate = nn.Linear(hidden_dim, hidden_dim, bias=False)
        self.top_down = nn.LSTMCell(input_dim, hidden_dim)

    def forward(self, inputs: Tensor, heads: Tensor) -> Tensor:
        """Return (batch, length, 2 * hidden_dim) states, bottom-up half first.

        Args:
            inputs: The word vectors, (batch, length, input_dim).
            heads: The acyclic heads, (batch, length). Padding attaches to `ROOT`.
        """
        batch_size, length = heads.shape
        depths, order = compute_depths(heads).flatten().sort(stable=True)
        ranks = order.argsort()  # each word's index in `order`
        level_sizes = depths.bincount()
        level_starts = level_sizes.cumsum(0) - level_sizes
        # Each word's index within its level, (batch, length), then its head's, in `order`.
        level_indices = ranks - level_starts[depths[ranks]]
        head_indices = level_indices.view(batch_size, length).gather(1, (heads - 1).clamp(min=0))
        sizes = level_sizes.tolist()
        parents = head_indices.flatten()[order].split(sizes)  # undefined at depth 0

        words = inputs.flatten(0, 1).index_select(0, order)  # (batch * length, input_dim)
        bottom_up = self._run_bottom_up(self.input_gates(words).float().split(sizes), parents)
        top_down = self._run_top_down(words.split(sizes), parents)
        states = torch.cat([bottom_up, top_down], dim=-1)
        return states.index_select(0, ranks).view(batch_size, length, -1)

    def _run_bottom_up(self, levels: tuple[Tensor, ...], parents: tuple[Tensor, ...]) -> Tensor:
        """Map the input's part of the gates, by depth, to (words, hidden_dim) in the same order."""
        hidden_dim = self.child_forget_gate.in_features
        # The level below the deepest has no words.
        states = cells = levels[0].new_zeros(0, hidden_dim)
        child_parents, outputs = parents[0][:0], []
        for level, level_parents in zip(reversed(levels), reversed(parents), strict=True):
            gates, forget_gates = level.split([3 * hidden_dim, hidden_dim], dim=1)
            zeros = torch.zeros_like(forget_gates)  # (level size, hidden_dim)
            gates = gates + self.children_gates(zeros.index_add(0, child_parents, states))
            input_gate, output_gate, candidate = gates.chunk(3, dim=1)
            # Each child has its own forget gate, (children, hidden_dim).
            forget_gates = forget_gates.index_select(0, child_parents)
            forget_gates = (forget_gates + self.child_forget_gate(states)).sigmoid()
            new_cells = input_gate.sigmoid() * candidate.tanh()
            cells = new_cells.index_add(0, child_parents, forget_gates * cells)
            states = output_gate.sigmoid() * cells.tanh()
            outputs.append(states)
            child_parents = level_parents
        return torch.cat(outputs[::-1])

    def _run_top_down(self, levels: tuple[Tensor, ...], parents: tuple[Tensor, ...]) -> Tensor:
        """Map the inputs, by depth, to (words, hidden_dim) in the same order."""
        states, cells = self.top_down(levels[0])
        outputs = [states]
        for level, indices in zip(levels[1:], parents[1:], strict=True):
            head_state = states.index_select(0, indices), cells.index_select(0, indices)
            states, cells = self.top_down(level, head_state)
            outputs.append(states)
        return torch.cat(outputs)
