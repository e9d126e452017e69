"""The extractor's syntax features: parser tags (section 2.3.1) and states (section 2.3.5)."""

from collections.abc import Sequence
from itertools import islice

import torch
from allennlp.common import FromParams, Lazy
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.data.passages import Passage
from nnre_allennlp.modules.encoders.encoder import Encoder
from nnre_allennlp.modules.encoders.tree_lstm import Tree
from nnre_allennlp.modules.syntax import SyntaxSource
from nnre_allennlp.nn.dependency_decoding import ROOT


class SyntaxEmbedder(nn.Module, FromParams):
    """Embeds the tags of a syntax source, and owns the encoder for its states.

    Args:
        source: The syntax source.
        tag_dim: The tag embedding dimension, or 0 to omit the tags.
        encoder: The encoder that the model applies to the states, or None to omit the states.
    """

    def __init__(
        self, source: SyntaxSource, tag_dim: int = 50, encoder: Lazy[Encoder] | None = None
    ) -> None:
        super().__init__()
        self._source = source
        self._tags = None
        if tag_dim and source.get_tag_count():
            self._tags = nn.Embedding(source.get_tag_count(), tag_dim)
            nn.init.normal_(self._tags.weight, std=0.3)
        self.encoder = encoder.construct(input_dim=source.get_output_dim()) if encoder else None

    def get_tag_dim(self) -> int:
        """Return the tag embedding dimension, or 0 if tags are omitted."""
        return self._tags.embedding_dim if self._tags else 0

    def get_state_dim(self) -> int:
        """Return the state dimension, or 0 if states are omitted."""
        return self._source.get_output_dim() if self.encoder else 0

    def get_dependency_count(self) -> int:
        """Return the number of dependency labels, or raise InputError if there are no trees."""
        if not self._source.dependency_count:
            raise InputError(
                "model.tree_encoder needs dependency trees, but model.syntax.source has none.\n"
                "Use a parser or a spaCy pipeline, or regenerate the dump with nnre dump-syntax."
            )
        return self._source.dependency_count

    def parse_trees(self, passages: Sequence[Passage], device: torch.device) -> Tree:
        """Return the (batch, length) forests of `passages` on `device`: a tree per sentence."""
        sentences = [sentence for passage in passages for sentence in passage.sentences]
        trees = iter(self._source.parse_trees(sentences))
        heads = torch.full((len(passages), max(len(passage.words) for passage in passages)), ROOT)
        dependencies = torch.zeros_like(heads)
        for row, passage in enumerate(passages):
            start = 0
            for tree in islice(trees, len(passage.sentences)):
                end = start + len(tree.heads)
                heads[row, start:end] = torch.where(tree.heads == ROOT, ROOT, tree.heads + start)
                dependencies[row, start:end] = tree.dependencies
                start = end
        return Tree(heads.to(device), dependencies.to(device))

    def forward(self, passages: Sequence[Passage]) -> Tensor:
        """Return the (batch, length, tag_dim + state_dim) features of `passages`, tags first."""
        sentences = [sentence for passage in passages for sentence in passage.sentences]
        parsed = iter(self._source(sentences))
        by_passage = [list(islice(parsed, len(passage.sentences))) for passage in passages]
        states = pad_sequence(
            [torch.cat([sentence.states for sentence in group]) for group in by_passage],
            batch_first=True,
        )
        tags = pad_sequence(
            [torch.cat([sentence.tags for sentence in group]) for group in by_passage],
            batch_first=True,
        )
        states = states[..., : self.get_state_dim()]
        return torch.cat([self._tags(tags), states], dim=-1) if self._tags else states
