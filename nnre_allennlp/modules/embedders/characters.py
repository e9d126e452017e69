"""Character-level word embeddings (section 2.3.1)."""

from collections.abc import Sequence
from itertools import accumulate, repeat

import numpy as np
import torch
from allennlp.data import Vocabulary
from allennlp.data.vocabulary import DEFAULT_OOV_TOKEN
from torch import Tensor, nn

from nnre_allennlp.nn.kernels import round_up_count, tanh

PADDING_INDEX = 0
MAX_AFFIX_LENGTH = 16
"""A long word, such as a URL, is truncated to a prefix and a suffix of this length."""


class CharacterCnn(nn.Module):
    """A max-pooled convolution over each word's characters.

    Args:
        vocab: The vocabulary.
        embedding_dim: The character embedding dimension.
        output_dim: The number of filters.
        window: The kernel size.
        namespace: The namespace of the characters in `vocab`.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        embedding_dim: int,
        output_dim: int,
        window: int,
        namespace: str = "characters",
    ) -> None:
        super().__init__()
        self._indices = vocab.get_token_to_index_vocabulary(namespace)
        self._separator = [PADDING_INDEX] * (window // 2)
        self._embedding = nn.Embedding(len(self._indices), embedding_dim, padding_idx=PADDING_INDEX)
        self._convolution = nn.Conv1d(embedding_dim, output_dim, window, padding=window // 2)

    def get_output_dim(self) -> int:
        """Return the dimension of a word's vector."""
        return self._convolution.out_channels

    def forward(self, words: Sequence[str]) -> Tensor:
        """Return (len(words), output_dim) vectors, convolving `words` as one padded sequence."""
        unknown_index = self._indices[DEFAULT_OOV_TOKEN]
        truncated_words = [
            word
            if len(word) <= 2 * MAX_AFFIX_LENGTH
            else word[:MAX_AFFIX_LENGTH] + word[-MAX_AFFIX_LENGTH:]
            for word in words
        ]
        characters: list[int] = []
        for truncated_word in truncated_words:
            characters += map(self._indices.get, truncated_word, repeat(unknown_index))
            characters += self._separator
        characters += [PADDING_INDEX] * (round_up_count(len(characters)) - len(characters))
        device = self._embedding.weight.device
        indices = torch.from_numpy(np.array(characters, dtype=np.int64)).to(device)
        embedded = self._embedding(indices)  # (characters, embedding_dim)
        features = self._convolution(embedded.T[None])[0].T  # (characters, output_dim)

        starts = torch.tensor([0, *accumulate(map(len, truncated_words))][:-1], device=device)
        positions = (indices != PADDING_INDEX).nonzero()[:, 0]
        rows = features.float().contiguous()  # CUDA has no bfloat16 backward for mode="max"
        pooled = nn.functional.embedding_bag(positions, rows, starts, mode="max")
        return tanh(pooled.to(features.dtype))
