"""The base class and value types of syntax sources."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from allennlp.common import Params, Registrable
from torch import Tensor, nn

from nnre_allennlp.common.archived_config import compute_source_key
from nnre_allennlp.common.archives import ARCHIVE_NAME
from nnre_allennlp.common.batching import batch_by_length
from nnre_allennlp.modules.encoders.tree_lstm import Tree
from nnre_allennlp.modules.resources.archived_resource import ArchivedResource
from nnre_allennlp.modules.syntax.sentence_cache import Sentence, SentenceCache

DUMP_SUFFIXES = (".h5", ".hdf5")
TYPE_BY_SUFFIX = {".tar.gz": "parser", ".tgz": "parser"} | dict.fromkeys(DUMP_SUFFIXES, "dump")
WORD_BATCH_SIZE = 4000


class Syntax(NamedTuple):
    """The encoder states and tag indices of one sentence."""

    states: Tensor  # (words, width)
    tags: Tensor  # (words,), all 0 if the source has no tags


class ParserSignature(NamedTuple):
    """Identifies a parser. Two sources are interchangeable only if their signatures are equal."""

    parser: str
    width: int
    tag_count: int

    def __str__(self) -> str:
        return f'states of width {self.width} and {self.tag_count} tags by "{self.parser}"'


class SyntaxSource(nn.Module, Registrable):
    """Maps sentences to their `Syntax`, with caching in training. A subclass implements `read`.

    A source that also provides trees sets `dependency_count`, the number of dependency labels, and
    implements `read_trees`.

    Args:
        source: The source's name or path.
        signature: The parser's identity and output sizes.
        serialization_dir: The run directory or unpacked archive that records the signature.

    Raises:
        InputError: If `signature` differs from the one recorded in training.
    """

    _placement: Tensor

    def __init__(
        self, source: str, signature: ParserSignature, serialization_dir: str | None = None
    ) -> None:
        super().__init__()
        ArchivedResource(serialization_dir, "syntax").check_matches_training(source, str(signature))
        self.signature = signature
        self.tag_names = list(map(str, range(signature.tag_count)))
        self.dependency_count = 0
        self._cache = SentenceCache[Syntax]()
        self._tree_cache = SentenceCache[Tree]()
        self.register_buffer("_placement", torch.empty(0), persistent=False)

    @classmethod
    def from_params(cls, params: Params, *args: Any, **extras: Any) -> SyntaxSource:
        """Build a source from `params`. AllenNLP passes a bare source name as the `type` key."""
        name = params.params.get("type")
        if len(params) == 1 and name is not None and name not in SyntaxSource.list_available():
            return cls.from_name(name, extras.get("serialization_dir"))
        return super().from_params(params, *args, **extras)

    @staticmethod
    def from_name(name: str, serialization_dir: str | None = None) -> SyntaxSource:
        """Build a dump, parser or spaCy source, depending on what `name` refers to.

        Args:
            name: A dump, a parser's archive or run directory, or a spaCy pipeline.
            serialization_dir: The run directory or unpacked archive that stores the copy.

        Raises:
            InputError: If the source cannot be loaded.
        """
        # In an archive, the copy identifies a run directory that no longer exists.
        copy = Path(serialization_dir or "", "syntax", compute_source_key(name), "encoder.json")
        if Path(name, ARCHIVE_NAME).is_file() or (serialization_dir and copy.is_file()):
            return SyntaxSource.by_name("parser")(name, serialization_dir=serialization_dir)
        types = (value for suffix, value in TYPE_BY_SUFFIX.items() if name.endswith(suffix))
        return SyntaxSource.by_name(next(types, "spacy"))(name, serialization_dir=serialization_dir)

    def get_output_dim(self) -> int:
        """Return the dimension of a word's state."""
        return self.signature.width

    def get_tag_count(self) -> int:
        """Return the number of distinct tags, or 0 if the source has none."""
        return self.signature.tag_count

    def read(self, sentences: Sequence[Sentence]) -> list[Syntax]:
        """Return CPU tensors for one batch of distinct, non-empty `sentences`."""
        raise NotImplementedError

    def read_trees(self, sentences: Sequence[Sentence]) -> list[Tree]:
        """Return CPU trees for one batch of distinct, non-empty `sentences`."""
        raise NotImplementedError

    def forward(self, sentences: Sequence[Sentence]) -> list[Syntax]:
        """Return the syntax of each of `sentences`, on the module's device."""
        empty = Syntax(torch.zeros(0, self.signature.width), torch.zeros(0).long())
        read = partial(self._read_in_batches, self.read, empty)
        results = self._cache.get_or_compute(sentences, read, self.training)
        device = self._placement.device
        return [Syntax(states.to(self._placement), tags.to(device)) for states, tags in results]

    def parse_trees(self, sentences: Sequence[Sentence]) -> list[Tree]:
        """Return the dependency tree of each of `sentences`, on the CPU."""
        empty = Tree(torch.zeros(0).long(), torch.zeros(0).long())
        read = partial(self._read_in_batches, self.read_trees, empty)
        return self._tree_cache.get_or_compute(sentences, read, self.training)

    def _read_in_batches[Value](
        self, read: Callable[[list[Sentence]], list[Value]], empty: Value, sentences: list[Sentence]
    ) -> list[Value]:
        results: dict[Sentence, Value] = {(): empty}
        non_empty = list(filter(None, sentences))
        # Disable autocast, so that the states equal those of a float32 dump.
        with torch.no_grad(), torch.autocast(self._placement.device.type, enabled=False):
            for indices in batch_by_length(list(map(len, non_empty)), WORD_BATCH_SIZE):
                batch = [non_empty[index] for index in indices]
                results.update(zip(batch, read(batch), strict=True))
        return [results[sentence] for sentence in sentences]
