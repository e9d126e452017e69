"""The word states of training passages, computed once while their embedder is frozen."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from nnre_allennlp.data.passages import Passage
from nnre_allennlp.modules.embedders.embedder import Embedder

MAX_CACHE_BYTES = 2**30
"""About 12,000 sentences of a base encoder. States beyond this are recomputed."""


class WordStateCache:
    """Runs `embedder` as prediction does, once per passage."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        # Equal passages may have different contexts, so the key is the passage's identity.
        self._entries: dict[int, tuple[Passage, Tensor]] = {}
        self._byte_count = 0

    @torch.no_grad()
    def get_states(self, passages: Sequence[Passage]) -> Tensor:
        """Return the states of `passages`, (batch, length, dim)."""
        entries = {}
        if missing := [passage for passage in passages if id(passage) not in self._entries]:
            vectors, to_words = self._embedder.eval()(missing)
            for passage, states in zip(missing, to_words(vectors), strict=True):
                entries[id(passage)] = passage, states[: len(passage.words)].clone()
            if self._byte_count < MAX_CACHE_BYTES:
                self._entries |= entries
                self._byte_count += sum(states.nbytes for _, states in entries.values())
        rows = [(entries.get(id(p)) or self._entries[id(p)])[1] for p in passages]
        return pad_sequence(rows, batch_first=True)
