"""Frozen pretrained word embeddings (section 2.3.1)."""

from collections.abc import Sequence

import torch
from allennlp.common import Registrable
from torch import Tensor, nn

from nnre_allennlp.modules.resources.archived_resource import ArchivedResource, compute_fingerprint
from nnre_allennlp.modules.resources.archived_vectors import load_archived_vectors


class WordVectors(nn.Module, Registrable):
    """Frozen word vectors, kept on the CPU and archived under `vectors/`, outside the state dict.

    Args:
        source: A GloVe text file, or a spaCy pipeline's package name or directory.
        serialization_dir: The run directory or unpacked archive that stores the copy.

    Raises:
        InputError: If `source` cannot be read, or differs from the vectors used in training.
    """

    default_implementation = "fixed"
    _placement: Tensor

    def __init__(self, source: str, serialization_dir: str | None = None) -> None:
        super().__init__()
        self._table = table = load_archived_vectors(source, serialization_dir)
        row_count, width = table.numbers.shape
        fingerprint = compute_fingerprint([table.keys, table.scales])
        ArchivedResource(serialization_dir, "vectors").check_matches_training(
            source, f"{row_count} vectors of width {width} ({fingerprint})"
        )
        self.register_buffer("_placement", torch.empty(0), persistent=False)

    def get_output_dim(self) -> int:
        """Return the vector dimension."""
        return self._table.numbers.shape[1]

    def forward(self, words: Sequence[str]) -> Tensor:
        """Return the (len(words), dim) vectors of `words`; out-of-vocabulary rows are zero."""
        return torch.from_numpy(self._table.get_vectors(words)).to(self._placement)


WordVectors.register("fixed")(WordVectors)
