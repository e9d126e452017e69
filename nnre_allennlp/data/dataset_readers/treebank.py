"""Treebanks, as instances for the dependency parser."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from allennlp.data import DatasetReader, Field, Instance
from allennlp.data.fields import MetadataField, SequenceField, SequenceLabelField
from overrides import overrides

from nnre_allennlp.common.namespaces import CHARACTERS, DEPENDENCIES, TAGS, WORDS
from nnre_allennlp.data.dataset_readers.conllu import read_trees


class SentenceField(MetadataField, SequenceField):  # type: ignore[misc]
    """Words that reach the model as strings, and count towards its vocabulary."""

    __slots__ = ()

    @overrides
    def sequence_length(self) -> int:
        return len(self.metadata)

    @overrides
    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        for word in self.metadata:
            counter[WORDS][word.lower()] += 1
            for character in word:
                counter[CHARACTERS][character] += 1


class OpenLabelsField(SequenceLabelField):
    """Labels whose namespace has an OOV token, so that an unseen one counts as an error."""

    __slots__ = ()

    def _maybe_warn_for_namespace(self, label_namespace: str) -> None:
        """Suppress AllenNLP's warning about the OOV token."""


@DatasetReader.register("treebank")
class TreebankReader(DatasetReader):
    """Reads a CoNLL-U file, plain or gzipped."""

    def __init__(self, encoding: str = "utf-8", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._encoding = encoding

    def _read(self, file_path: str) -> Iterator[Instance]:
        for tree in read_trees(Path(file_path), self._encoding):
            yield self.text_to_instance(*tree)

    @overrides(check_signature=False)
    def text_to_instance(
        self,
        words: Sequence[str],
        tags: list[str] | None = None,
        heads: list[int] | None = None,
        dependencies: list[str] | None = None,
    ) -> Instance:
        sentence = SentenceField(tuple(words))
        fields: dict[str, Field] = {"words": sentence}
        if tags and heads and dependencies:
            fields["tags"] = OpenLabelsField(tags, sentence, TAGS)
            fields["heads"] = SequenceLabelField(heads, sentence)
            fields["dependencies"] = OpenLabelsField(dependencies, sentence, DEPENDENCIES)
        return Instance(fields)
