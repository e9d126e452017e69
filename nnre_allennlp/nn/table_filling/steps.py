"""The order in which a batch's diagonals are filled."""

import torch
from torch import Tensor


class Steps:
    """One step per word of each of `diagonals` in turn, padded to the longest of `lengths`.

    Every attribute except `lengths` and `count` has shape (batch, count).
    """

    def __init__(self, lengths: Tensor, diagonals: int) -> None:
        self.lengths = lengths
        self.count = int(lengths.max()) * diagonals
        steps = torch.arange(self.count, device=lengths.device)
        self.words = steps % lengths[:, None]
        self.diagonals = steps // lengths[:, None]
        self.is_padding = self.diagonals >= diagonals
        self.is_last_word = self.words == lengths[:, None] - 1

    def get_row_sentences(self, row_count: int) -> Tensor:
        """Return the sentence of each of `row_count` rows, which the sentences share equally."""
        sentences = torch.arange(len(self.lengths), device=self.lengths.device)
        return sentences.repeat_interleave(row_count // len(self.lengths))
