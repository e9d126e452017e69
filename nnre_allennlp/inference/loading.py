"""Loads a trained model for use in a Python program.

extractor = nnre_allennlp.load("runs/mine")
for document in extractor.pipe(texts):
    print(list(document.triples()))
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nnre_allennlp.common.archives import ARCHIVE_NAME, resolve_archive_path
from nnre_allennlp.common.batching import group_by_text_size
from nnre_allennlp.common.document import AnnotationLevel, Document
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.garbage_collection import disable_gc
from nnre_allennlp.common.processors import LoadMonitor
from nnre_allennlp.common.submodules import import_submodules
from nnre_allennlp.inference.deferred_modules import DEFERRED_MODULES
from nnre_allennlp.patches.global_state import preserve_global_settings
from nnre_allennlp.patches.lazy_imports import defer_imports
from nnre_allennlp.patches.thread_limits import limit_threads

if TYPE_CHECKING:
    from nnre_allennlp.data.given_entities import GivenEntities
    from nnre_allennlp.data.layout import Layout
    from nnre_allennlp.models.extractor import Extractor

_REPOSITORY = re.compile(r"(?P<owner>\w[\w.-]*)/\w[\w.-]*")
_load_monitor = LoadMonitor()


class LoadedModel:
    """A trained model, as `load` returns it. It reads no annotations other than given entities."""

    def __init__(self, model: Extractor, given_entities: GivenEntities | None = None) -> None:
        self._model, self._given_entities = model.eval(), given_entities

    @property
    def entity_labels(self) -> list[str]:
        """The entity labels that the model predicts, sorted."""
        return sorted(self.layout.labels.entities)

    @property
    def relation_labels(self) -> list[str]:
        """The relation labels that the model predicts, sorted."""
        return sorted(self.layout.labels.relations)

    @property
    def metrics(self) -> dict[str, Any]:
        """The dev scores with their intervals, and `training_data` counts, if recorded."""
        return self._model.summary

    @property
    def training_digests(self) -> frozenset[str]:
        """The hashes of the training texts and sentences, if the archive records them."""
        return self._model.training_digests

    @property
    def layout(self) -> Layout:
        """How the model splits text into passages, and its label scheme."""
        return self._model.layout

    def __call__(self, text: str | Document) -> Document:
        """Return a copy of `text` as a document with the predicted entities and relations."""
        return next(self.pipe([text]))

    def pipe(self, texts: Iterable[str | Document]) -> Iterator[Document]:
        """Predict in batches, which is much faster than one call per text.

        Args:
            texts: Strings or documents, which are consumed lazily. Error records pass through.

        Yields:
            One annotated document per input, in order.

        Raises:
            TypeError: If `texts` is a string, or an item is neither a string nor a document.
        """
        if isinstance(texts, str):
            raise TypeError("pipe takes several texts. For one, call the model itself.")
        for group in group_by_text_size(map(_to_document, texts), lambda document: document.text):
            with limit_threads(_load_monitor):
                predictions = self._model.extract(group, self._given_entities)
            yield from predictions


def load(
    archive: str | os.PathLike[str],
    *,
    cuda_device: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    given_entities: bool = False,
    label_map: Mapping[str, str] | None = None,
) -> LoadedModel:
    """Load a trained model. Nothing that its archive names is run or downloaded.

    Args:
        archive: A model.tar.gz, the run directory that contains it, or a Hugging Face repository
            as "OWNER/NAME".
        cuda_device: The index of a GPU, or -1 for the CPU. By default, a neural model uses a GPU
            if there is one.
        overrides: Config values by dotted key, such as {"model.threshold": 0.8}.
        given_entities: Whether to keep each document's entities and predict only relations.
        label_map: The model's label for each given entity label, such as {"ORG": "Company"}.

    Returns:
        The model, ready to predict.

    Raises:
        InputError: If the archive is missing, damaged or unsafe, or an argument is invalid.
    """
    path = find_or_download_archive(archive)
    with preserve_global_settings(), disable_gc(), defer_imports(DEFERRED_MODULES):
        from nnre_allennlp import models, modules  # first, as they report a missing AllenNLP
        from nnre_allennlp.data import dataset_readers
        from nnre_allennlp.data.given_entities import GivenEntities
        from nnre_allennlp.inference.devices import check_device, move_to_gpu_if_usable
        from nnre_allennlp.models.extractor import Extractor
        from nnre_allennlp.models.table_extractor import TableExtractor
        from nnre_allennlp.patches.archive_loading import load_archive

        import_submodules(modules, dataset_readers, models)
        check_device(initial_device := -1 if cuda_device is None else cuda_device)
        with limit_threads(_load_monitor):
            model = load_archive(path, initial_device, overrides or {}).model
        if cuda_device is None and isinstance(model, TableExtractor):
            move_to_gpu_if_usable(model)
    if not isinstance(model, Extractor):
        raise InputError(f"{archive} contains a {type(model).__name__}, which finds no entities.")
    return LoadedModel(model, GivenEntities.from_settings(model.layout, given_entities, label_map))


def find_or_download_archive(name: str | os.PathLike[str]) -> Path:
    """Return the archive of the file, run directory or Hugging Face repository `name`.

    "OWNER/NAME" is a repository only if there is no directory OWNER, so a mistyped path in an
    existing directory is never sent to the hub.

    Raises:
        InputError: If there is no such archive.
    """
    match = _REPOSITORY.fullmatch(name) if isinstance(name, str) else None
    if match is None or Path(match["owner"]).exists() or match[0].endswith((".gz", ".tgz")):
        return resolve_archive_path(name)
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(match[0], ARCHIVE_NAME))
    except (OSError, ValueError) as error:
        raise InputError(
            f"{name} is neither a local run nor a Hugging Face repository with {ARCHIVE_NAME} "
            f"({type(error).__name__})."
        ) from error


def _to_document(text: str | Document) -> Document:
    if not isinstance(text, str | Document):
        raise TypeError(f"A text must be a str or a Document, not {type(text).__name__}.")
    return Document(text, annotated=AnnotationLevel.NOTHING) if isinstance(text, str) else text
