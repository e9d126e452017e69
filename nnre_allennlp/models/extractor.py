"""The base class of every model of entities and relations: documents in, documents out."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from inspect import signature
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import torch
from allennlp.data import Vocabulary
from allennlp.models import Model
from overrides import overrides
from torch import Tensor

from nnre_allennlp.common import namespaces
from nnre_allennlp.common.annotations import Annotation
from nnre_allennlp.common.archives import METRICS_NAME, read_training_digests
from nnre_allennlp.common.batching import batch_by_length
from nnre_allennlp.common.document import Document
from nnre_allennlp.common.garbage_collection import disable_gc
from nnre_allennlp.common.validation import check_setting, reject_unknown_keys
from nnre_allennlp.data.given_entities import GivenEntities
from nnre_allennlp.data.layout import Layout
from nnre_allennlp.data.passages import Passage
from nnre_allennlp.evaluation.scores import Scores
from nnre_allennlp.evaluation.summary import Summary, filter_by_score, summarize_predictions
from nnre_allennlp.formats.records import is_error
from nnre_allennlp.modules.calibrator import Calibrator

BATCH_WORD_COUNT = 4000
GPU_BATCH_WORD_COUNT = 16_000
"""On a GPU, a step of the search costs the same for any batch size."""
GPU_GROUP_CHARACTER_COUNT = 5 * GPU_BATCH_WORD_COUNT


class Extractor(Model):
    """A subclass implements `annotate`, `relate` and `compute_loss`. Prediction uses `extract`.

    Args:
        vocab: The vocabulary, which holds the layout.
        threshold: The minimum calibrated score of a prediction.
        fit_threshold: Whether training chooses a relation threshold, used without `threshold`.
        asserted_only: Whether to remove negated, questioned and cross-row relations.
    """

    default_predictor = "relation_extraction"

    def __init__(
        self,
        vocab: Vocabulary,
        threshold: float | None = None,
        fit_threshold: bool = False,
        asserted_only: bool = True,
        **kwargs: Any,
    ) -> None:
        reject_unknown_keys("model", kwargs, signature(Model).parameters)
        super().__init__(vocab, **kwargs)
        is_valid = threshold is None or 0 <= threshold <= 1
        check_setting("threshold", threshold, is_valid, "from 0 to 1")
        self._threshold = threshold
        self._fits_threshold = fit_threshold
        self.summary: Summary = {}
        """The counts of the training data and the dev scores, as of the end of training."""
        if self.serialization_dir and (path := Path(self.serialization_dir, METRICS_NAME)).exists():
            self.summary = json.loads(path.read_bytes())
        digests = self.serialization_dir and read_training_digests(Path(self.serialization_dir))
        self.training_digests = frozenset(digests or ())
        self._calibrator = Calibrator()
        self.layout = Layout.from_json(vocab.get_token_from_index(0, namespaces.LAYOUT))
        self.scores = Scores(self.layout.labels.symmetric)
        self._filter = self.layout.assertion_filter if asserted_only else None

    def annotate(self, passages: Sequence[Passage]) -> list[Annotation]:
        """Return the predicted entities and relations of each of `passages`."""
        raise NotImplementedError

    def start_annotation(self, passages: Sequence[Passage]) -> Callable[[], list[Annotation]]:
        """Launch any asynchronous work of `annotate(passages)`, and return its remainder."""
        return partial(self.annotate, passages)

    def relate(self, passages: Sequence[Passage], given: Sequence[Annotation]) -> list[Annotation]:
        """Return the relations in `passages` between `given` mentions that fit the diagonals."""
        raise NotImplementedError

    def compute_loss(self, passages: Sequence[Passage], gold: Sequence[Annotation]) -> Tensor:
        """Return the mean training loss of `passages` with their `gold` annotations."""
        raise NotImplementedError

    @disable_gc()
    def extract(
        self, documents: Sequence[Document], given_entities: GivenEntities | None = None
    ) -> list[Document]:
        """Return copies of `documents` with the model's predictions. Error records pass through.

        No annotation is read, except that with `given_entities` the entities are kept and related.
        """
        usable = [document for document in documents if not is_error(document)]
        predictions: Iterator[Document]
        if given_entities is None:
            predictions = map(self._calibrator, self._extract_with_raw_scores(usable))
        else:
            predictions = map(
                self._calibrator.calibrate_relations,
                self._relate_with_raw_scores(usable, given_entities),
            )
        entity_threshold = 0 if given_entities else self._threshold or 0
        relation_threshold = self._threshold
        if relation_threshold is None:
            relation_threshold = self.summary.get("threshold", 0)
        if relation_threshold:
            predictions = (
                filter_by_score(d, entity_threshold, relation_threshold) for d in predictions
            )
        return [document if is_error(document) else next(predictions) for document in documents]

    def calibrate(self, dev_documents: Sequence[Document]) -> None:
        """Fit the scores and the threshold to the held-out `dev_documents`, and set `summary`."""
        symmetric = self.layout.labels.symmetric
        predictions = self.eval()._extract_with_raw_scores(dev_documents)
        self._calibrator.fit(list(zip(dev_documents, predictions, strict=True)), symmetric)
        pairs = list(zip(dev_documents, map(self._calibrator, predictions), strict=True))
        # On calibrated scores, half of the best F1 is the optimal threshold (Lipton et al. 2014).
        f1 = Scores.of(pairs, symmetric).relations.total.f1
        threshold = round(f1 / 2, 2) if self._fits_threshold else 0.0
        self.summary = summarize_predictions(pairs, symmetric, threshold)

    @torch.no_grad()
    def _extract_with_raw_scores(self, documents: Sequence[Document]) -> list[Document]:
        groups: list[Sequence[int]] = [range(len(documents))]
        if self._is_on_gpu():  # each group is tokenized while the GPU encodes the one before
            lengths = [len(document.text) for document in documents]
            groups = list(batch_by_length(lengths, GPU_GROUP_CHARACTER_COUNT))
        split_document = cache(lambda index: self.layout.split_document(documents[index]))

        def annotate_batch(next_group: Sequence[int], batch: list[Passage]) -> list[Annotation]:
            finish_annotation = self.start_annotation(batch)
            for index in next_group:
                split_document(index)
            return finish_annotation()

        merged: dict[int, Document] = {}
        for group, next_group in pairwise([*groups, ()]):
            splits = list(map(split_document, group))
            passages = [passage for split in splits for passage in split.passages]
            annotations = self._apply_in_batches(partial(annotate_batch, next_group), passages)
            for index, split in zip(group, splits, strict=True):
                parts = list(islice(annotations, len(split.passages)))
                merged[index] = self.layout.merge_passages(split, parts)
        predictions = [merged[index] for index in range(len(documents))]
        if self._filter is None:
            return predictions
        return [self._filter.filter_relations(self._filter.filter_entities(d)) for d in predictions]

    @torch.no_grad()
    def _relate_with_raw_scores(
        self, documents: Sequence[Document], given_entities: GivenEntities
    ) -> list[Document]:
        splits = [given_entities.split_document(document) for document in documents]
        tables = [table for document in splits for table in document.tables]
        annotations = self._apply_in_batches(
            self.relate, [p for p, _ in tables], [mentions for _, mentions in tables]
        )
        predictions = [split.merge_predictions(annotations) for split in splits]
        return (
            list(map(self._filter.filter_relations, predictions)) if self._filter else predictions
        )

    def _is_on_gpu(self) -> bool:
        return self._calibrator.lines.is_cuda

    def _apply_in_batches(
        self,
        function: Callable[..., list[Annotation]],
        passages: Sequence[Passage],
        *other_inputs: Sequence[Any],
    ) -> Iterator[Annotation]:
        """Call `function` on passages of similar length, and yield the results in input order."""
        word_count = GPU_BATCH_WORD_COUNT if self._is_on_gpu() else BATCH_WORD_COUNT
        results: dict[int, Annotation] = {}
        for batch in batch_by_length([len(p.words) for p in passages], word_count):
            arguments = ([items[i] for i in batch] for items in (passages, *other_inputs))
            results.update(zip(batch, function(*arguments), strict=True))
        return (results[i] for i in range(len(passages)))

    @overrides(check_signature=False)
    def forward(
        self,
        documents: list[Document] | None = None,
        passages: Sequence[Passage] = (),
        gold: Sequence[Annotation] = (),
    ) -> dict[str, Any]:
        """Return the loss of `passages` with their `gold`, or predict and score `documents`."""
        if documents is None:
            return {"loss": self.compute_loss(passages, gold)}
        predictions = self.extract(documents)
        for document, prediction in zip(documents, predictions, strict=True):
            self.scores.add(document, prediction)
        return {"predictions": predictions}

    @overrides
    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        if self.training:
            return {}
        metrics = self.scores.metrics()
        if not reset:  # for the progress bar
            return {name: metrics[name] for name in ("entity_f1", "relation_f1")}
        self.scores = Scores(self.layout.labels.symmetric)
        return metrics
