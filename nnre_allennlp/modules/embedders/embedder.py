"""The embedder interface and the paper's word representation (section 2.3.1)."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from allennlp.common import Registrable
from allennlp.data import Vocabulary
from allennlp.data.vocabulary import DEFAULT_OOV_TOKEN
from overrides import overrides
from torch import Tensor, nn

from nnre_allennlp.common import namespaces
from nnre_allennlp.data.passages import Passage
from nnre_allennlp.modules.embedders.characters import CharacterCnn
from nnre_allennlp.modules.embedders.word_vectors import WordVectors


class EmbedderOutput(NamedTuple):
    """Context-free `vectors`, which adversarial training perturbs, and their map to word states."""

    vectors: Tensor  # (batch, words or subwords, dim) in training
    to_words: Callable[[Tensor], Tensor] = lambda vectors: vectors
    """Maps `vectors` to (batch, length, output_dim). Padded positions are undefined."""


class Embedder(nn.Module, Registrable):
    """Maps passages to one vector per word."""

    default_implementation = "words"

    def get_output_dim(self) -> int:
        """Return the dimension of a word's vector."""
        raise NotImplementedError

    def forward(self, passages: Sequence[Passage]) -> EmbedderOutput:
        """Embed a batch of `passages`."""
        raise NotImplementedError


@Embedder.register("words")
class WordEmbedder(Embedder):
    """Concatenates a trainable lowercase word embedding, a character CNN and frozen vectors.

    In training, a singleton word is replaced by the unknown token with probability 0.5, which
    trains that token's embedding.

    Args:
        vocab: The vocabulary.
        word_dim: The trainable word embedding dimension.
        character_dim: The character embedding and CNN output dimension, or 0 to omit the CNN.
        character_window: The CNN's kernel size.
        vectors: Frozen pretrained vectors, if any.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        word_dim: int = 200,
        character_dim: int = 50,
        character_window: int = 5,
        vectors: WordVectors | None = None,
    ) -> None:
        super().__init__()
        self._indices = vocab.get_token_to_index_vocabulary(namespaces.WORDS)
        self._unknown_index = self._indices[DEFAULT_OOV_TOKEN]
        self._words = nn.Embedding(len(self._indices), word_dim)
        nn.init.normal_(self._words.weight, std=0.1)

        seen_once = vocab.get_token_to_index_vocabulary(namespaces.WORDS_SEEN_ONCE)
        unknown_rates = torch.zeros(len(self._indices))
        unknown_rates[[self._indices[word] for word in seen_once]] = 0.5
        self._unknown_rates: Tensor
        self.register_buffer("_unknown_rates", unknown_rates, persistent=False)

        self._characters = None
        if character_dim:
            self._characters = CharacterCnn(
                vocab, character_dim, character_dim, character_window, namespaces.CHARACTERS
            )
        self._vectors = vectors

    @overrides
    def get_output_dim(self) -> int:
        parts = [part for part in (self._characters, self._vectors) if part is not None]
        return self._words.embedding_dim + sum(part.get_output_dim() for part in parts)

    @overrides
    def forward(self, passages: Sequence[Passage]) -> EmbedderOutput:
        # Each distinct word of the batch is looked up and convolved once.
        word_to_index: dict[str, int] = {}
        length = max(len(passage.words) for passage in passages)
        rows = [
            [word_to_index.setdefault(word, len(word_to_index)) for word in passage.words]
            + [0] * (length - len(passage.words))
            for passage in passages
        ]
        distinct_words, device = list(word_to_index), self._words.weight.device
        word_indices = torch.tensor(rows, device=device)  # (batch, length), into distinct_words

        indices = [self._indices.get(word.lower(), self._unknown_index) for word in distinct_words]
        words = torch.tensor(indices, device=device)
        if self.training:
            is_unknown = torch.bernoulli(self._unknown_rates[words]).bool()
            words = words.masked_fill(is_unknown, self._unknown_index)
        parts = [self._words(words)]
        parts += [
            part(distinct_words) for part in (self._characters, self._vectors) if part is not None
        ]
        return EmbedderOutput(nn.functional.embedding(word_indices, torch.cat(parts, dim=-1)))
