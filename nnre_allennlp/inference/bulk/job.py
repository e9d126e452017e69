"""A bulk run's inputs and model, and the step from texts to lines that all executors share."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from nnre_allennlp.common.batching import group_by_text_size
from nnre_allennlp.common.document import Document
from nnre_allennlp.common.garbage_collection import freeze_gc
from nnre_allennlp.common.json_encoding import encode_json
from nnre_allennlp.formats import ReadOptions, Report
from nnre_allennlp.formats.reading import read_texts
from nnre_allennlp.formats.records import is_error, to_record
from nnre_allennlp.inference.loading import LoadedModel, load

MAX_SHOWN_ERROR_COUNT = 5


class Batch(NamedTuple):
    """One JSON line per text of a group, and the messages of its error records."""

    lines: list[str]
    errors: list[str]


class ProgressCounts:
    """The numbers of records, entities and relations written so far, and the first errors."""

    def __init__(self) -> None:
        self.total = self.failed = self.entities = self.relations = 0
        self.first_errors: list[str] = []

    def add(self, lines: Sequence[str | bytes], errors: list[str]) -> None:
        """Count the records in `lines`, of which `errors` are error records."""
        self.total += len(lines)
        for record in map(json.loads, lines):
            self.entities += len(record.get("entities", ()))
            self.relations += len(record.get("relations", ()))
        self.failed += len(errors)
        self.first_errors += errors[: MAX_SHOWN_ERROR_COUNT - len(self.first_errors)]


@dataclass(frozen=True)
class Job:
    """What to predict. `settings` are the arguments of `load` that affect the records."""

    archive: str
    inputs: Sequence[str]
    options: ReadOptions
    settings: Mapping[str, Any]
    cuda_device: int | None

    @property
    def has_given_entities(self) -> bool:
        """Whether the input's entities are kept and related."""
        return self.settings["given_entities"]

    def read(self, report: Report) -> Iterator[Document]:
        """Yield the documents to predict, counting omissions in `report`."""
        return read_texts(self.inputs, self.options, report, with_entities=self.has_given_entities)

    def load(self) -> LoadedModel:
        """Load the model."""
        model = load(self.archive, cuda_device=self.cuda_device, **self.settings)
        freeze_gc()  # as the plugin does for the allennlp command
        return model


def group_documents(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Yield `documents` in groups of bounded size."""
    return group_by_text_size(documents, lambda document: document.text)


def predict_group(model: LoadedModel, group: list[Document]) -> Batch:
    """Return the output lines of `model` for `group`."""
    predictions = list(model.pipe(group))
    lines = [encode_json(to_record(document)) + "\n" for document in predictions]
    return Batch(lines, list_errors(predictions))


def list_errors(documents: Iterable[Document]) -> list[str]:
    """Return the messages of the error records among `documents`."""
    return [str(document.extra["error"]) for document in documents if is_error(document)]


def predict_locally(job: Job, documents: Iterable[Document]) -> Iterator[Batch]:
    """Yield the batches of `documents` for `job`, predicted in this process."""
    model = job.load()
    for group in group_documents(documents):
        yield predict_group(model, group)
