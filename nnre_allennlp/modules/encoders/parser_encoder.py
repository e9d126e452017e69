"""The part of the parser whose states are read as syntax (section 2.3.5)."""

from collections.abc import Sequence

import torch
from allennlp.common import FromParams
from allennlp.data import Vocabulary
from allennlp.data.vocabulary import DEFAULT_OOV_TOKEN
from allennlp.modules import InputVariationalDropout
from torch import Tensor, nn

from nnre_allennlp.common.namespaces import CHARACTERS, TAGS, WORDS
from nnre_allennlp.modules.embedders.characters import CharacterCnn
from nnre_allennlp.modules.encoders.bilstm import BiLstm


class ParserEncoder(nn.Module, FromParams):
    """Stacked BiLSTMs over words and their spellings, with a part-of-speech tagger on top."""

    def __init__(
        self,
        vocab: Vocabulary,
        word_dim: int,
        character_dim: int,
        spelling_dim: int,
        hidden_dim: int,
        layers: int,
        dropout: float = 0.0,
        word_dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self._word_indices = vocab.get_token_to_index_vocabulary(WORDS)
        self._word_dropout = word_dropout
        self._word_embedding = nn.Embedding(len(self._word_indices), word_dim)
        nn.init.normal_(self._word_embedding.weight, std=0.1)
        self._spelling = CharacterCnn(
            vocab, character_dim, spelling_dim, window=5, namespace=CHARACTERS
        )
        self._first_lstm = BiLstm(word_dim + spelling_dim, hidden_dim)
        self._residual_lstms = nn.ModuleList(
            BiLstm(2 * hidden_dim, hidden_dim) for _ in range(layers - 1)
        )
        self._dropout = InputVariationalDropout(dropout)
        self.tagger = nn.Linear(2 * hidden_dim, vocab.get_vocab_size(TAGS))

    def get_output_dim(self) -> int:
        """Return the size of a word's state."""
        return self.tagger.in_features

    def forward(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """Return the states of `sentences`, (batch, length, output_dim). Padding is undefined."""
        lengths = torch.tensor(list(map(len, sentences)), device=self.tagger.weight.device)
        states = self._first_lstm(self._dropout(self._embed(sentences)), lengths)
        for lstm in self._residual_lstms:
            states = states + lstm(self._dropout(states), lengths)
        return states

    def _embed(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """Return (batch, length, word_dim + spelling_dim), convolving each distinct word once."""
        device = self.tagger.weight.device
        word_rows: dict[str, int] = {}
        rows = nn.utils.rnn.pad_sequence(
            [
                torch.tensor([word_rows.setdefault(word, len(word_rows)) for word in sentence])
                for sentence in sentences
            ],
            batch_first=True,
        ).to(device)  # (batch, length)
        spellings = nn.functional.embedding(rows, self._spelling(list(word_rows)))

        oov_index = self._word_indices[DEFAULT_OOV_TOKEN]
        indices = [self._word_indices.get(word.lower(), oov_index) for word in word_rows]
        words = torch.tensor(indices, device=device)[rows]  # (batch, length)
        if self.training:
            is_dropped = torch.rand(words.shape, device=device) < self._word_dropout
            words = words.masked_fill(is_dropped, oov_index)
        return torch.cat([self._word_embedding(words), spellings.float()], dim=-1)
