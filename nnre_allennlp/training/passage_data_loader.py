"""The data loader for training, whose batches are annotated passages."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import is_distributed
from allennlp.data import DataLoader, Instance, Vocabulary
from allennlp.data.fields import MetadataField
from overrides import overrides

from nnre_allennlp.common import namespaces
from nnre_allennlp.common.annotations import Annotation
from nnre_allennlp.common.archives import DIGESTS_NAME
from nnre_allennlp.common.atomic_write import write_atomically
from nnre_allennlp.common.document import AnnotationLevel, Document
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.text_digests import compute_sentence_digest, compute_text_digest
from nnre_allennlp.common.validation import check_setting
from nnre_allennlp.data.corpus.partial_annotation import lacks_negative_words, mark_all_words_known
from nnre_allennlp.data.dataset_readers.relation_extraction import (
    RelationExtractionReader,
    get_document,
)
from nnre_allennlp.data.layout import learn_layout
from nnre_allennlp.data.passages import Passage
from nnre_allennlp.models.extractor import Extractor
from nnre_allennlp.models.table_extractor import TableExtractor
from nnre_allennlp.training.warm_start import WarmStartArchive, list_tokens
from nnre_allennlp.training.weight_transfer import transfer_weights

LENGTH_NOISE = 0.15
"""The standard deviation of the noise on log lengths, which varies the batches between epochs."""


@DataLoader.register("passages")
class PassageLoader(DataLoader):
    """Reads a corpus, learns its layout, and splits it into passages as prediction does.

    Args:
        reader: The dataset reader.
        data_path: The training data.
        batch_size: The number of passages per step and worker.
        start_from: An archive whose labels, vocabulary and weights initialize the model.
        pretraining: Marks the archived config, so that a warm start drops this run's labels.

    Raises:
        InputError: If the data has no entities, or fewer passages than there are workers.
    """

    def __init__(
        self,
        reader: RelationExtractionReader,
        data_path: Any,
        batch_size: int = 16,
        start_from: str | None = None,
        pretraining: bool = False,
    ) -> None:
        check_setting("data_loader.batch_size", batch_size, batch_size >= 1, "1 or more")
        documents = _select_annotated(map(get_document, reader.read(data_path)))
        if not any(document.entities for document in documents):
            raise InputError(f"{data_path} has no annotated entities to learn from.")
        self.warm_start = None
        if start_from is not None:
            if reader.serialization_dir is None:
                raise ConfigurationError("start_from needs a reader with a serialization_dir.")
            self.warm_start = WarmStartArchive(start_from, reader.serialization_dir)
        self._is_transfer_pending = self.warm_start is not None
        self._is_pretraining, self.initial_layout = pretraining, None
        if self.warm_start and not self.warm_start.is_pretraining:
            self.initial_layout = self.warm_start.layout
        self.layout = learn_layout(documents, reader.layout_settings, self.initial_layout)
        self._batch_size, self._serialization_dir = batch_size, reader.serialization_dir
        self._rank, self._world_size = (
            (dist.get_rank(), dist.get_world_size()) if is_distributed() else (0, 1)
        )
        self.examples: list[tuple[Passage, Annotation]] = []
        self._own_digests: set[str] = set()
        self._lacks_negative_words = lacks_negative_words(documents)
        self.documents: list[Document] = []
        self.add_examples(documents)
        if not self._step_ranges:
            raise InputError(
                f"{data_path} has fewer passages ({len(self.examples)}) than there are workers "
                f'({self._world_size}). Remove "distributed" from the config.'
            )

    def add_examples(self, documents: Sequence[Document]) -> None:
        """Train on the annotated `documents` too, and record that their texts are trained on."""
        for document in _select_annotated(documents):
            self.documents.append(document)
            if self._lacks_negative_words:
                document = mark_all_words_known(document)
            split = self.layout.split_document(document)
            self.examples += zip(split.passages, split.build_gold_annotations(), strict=True)
            # Sentences too, since a corpus may split the same text into other documents.
            sentences = (sentence for passage in split.passages for sentence in passage.sentences)
            self._own_digests.update(map(compute_sentence_digest, sentences))
            self._own_digests.add(compute_text_digest(document.text))
        # AllenNLP ends an epoch when any worker runs out, so each gets a batch at every step.
        count = len(self.examples)
        starts = range(0, count - self._world_size + 1, self._batch_size * self._world_size)
        self._step_ranges = list(pairwise([*starts, count]))

        inherited = self.warm_start.training_digests if self.warm_start else frozenset()
        self.training_digests = None if inherited is None else inherited | self._own_digests
        if self.training_digests is not None and self._serialization_dir is not None:
            with write_atomically(Path(self._serialization_dir, DIGESTS_NAME)) as temporary_path:
                temporary_path.write_text("\n".join(sorted(self.training_digests)))

    def contains_all(self, documents: Iterable[Document]) -> bool:
        """Return whether the text of each of `documents` is in this run's training data."""
        return all(compute_text_digest(d.text) in self._own_digests for d in documents)

    def initialize_model(self, model: Extractor) -> None:
        """Copy the weights of `start_from`, if any, into `model`. A trainer calls this first."""
        # A perceptron's weights are hashed by label index, so its labels cannot be dropped.
        is_valid = isinstance(model, TableExtractor) or not self._is_pretraining
        check_setting("data_loader.pretraining", True, is_valid, "false for this model")
        if self.warm_start:
            transfer_weights(self.warm_start, model)
        self._is_transfer_pending = False

    @overrides
    def __len__(self) -> int:
        return len(self._step_ranges)

    @overrides(check_signature=False)
    def __iter__(self) -> Iterator[dict[str, Any]]:
        if self._is_transfer_pending:
            raise ConfigurationError('start_from needs the trainer "staged" or "perceptron".')
        for indices in self._shuffle_steps():
            batch = [self.examples[index] for index in indices[self._rank :: self._world_size]]
            yield {"passages": [p for p, _ in batch], "gold": [gold for _, gold in batch]}

    def _shuffle_steps(self) -> list[list[int]]:
        """Return the example indices of each step. All workers use those of rank 0."""
        lengths = [len(p.words) * random.lognormvariate(0, LENGTH_NOISE) for p, _ in self.examples]
        order = sorted(range(len(lengths)), key=lengths.__getitem__)
        steps = [order[start:end] for start, end in random.sample(self._step_ranges, len(self))]
        if self._world_size > 1:
            dist.broadcast_object_list(steps)
        return steps

    @overrides
    def iter_instances(self) -> Iterator[Instance]:
        """Yield one instance that holds the whole vocabulary. Dev documents add nothing to it."""
        forms = [form for d in self.documents for form in self.layout.split_document(d).words.forms]
        word_counts = Counter(form.lower() for form in forms)
        tokens = {
            namespaces.WORDS: set(word_counts),
            namespaces.WORDS_SEEN_ONCE: {word for word in word_counts if word_counts[word] == 1},
            namespaces.CHARACTERS: set("".join(forms)),
            namespaces.MENTION_TYPES: {
                name for _, gold in self.examples for name in gold.mention_types.values()
            },
            namespaces.LAYOUT: {self.layout.to_json()},
        }
        if self.warm_start:
            for namespace in namespaces.WORDS, namespaces.CHARACTERS, namespaces.MENTION_TYPES:
                tokens[namespace].update(list_tokens(self.warm_start.vocab, namespace))
        yield Instance({"tokens": _VocabularyField(tokens)})

    @overrides
    def index_with(self, vocab: Vocabulary) -> None:
        """Do nothing: the model looks up words itself, as it does in prediction."""

    @overrides
    def set_target_device(self, device: torch.device) -> None:
        """Do nothing: batches contain no tensors."""


def _select_annotated(documents: Iterable[Document]) -> list[Document]:
    return [d for d in documents if d.annotated is not AnnotationLevel.NOTHING]


class _VocabularyField(MetadataField):
    """Counts each token once, in sorted order, so that the vocabulary's order reveals no text."""

    @overrides
    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        for namespace, tokens in self.metadata.items():
            if tokens:
                counter[namespace].update(dict.fromkeys(sorted(tokens), 1))
