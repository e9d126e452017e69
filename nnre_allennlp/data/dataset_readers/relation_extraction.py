"""Reads a corpus in any format, one instance per document."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import fields
from typing import Any, cast

from allennlp.data import DatasetReader, Instance
from allennlp.data.fields import MetadataField
from overrides import overrides

from nnre_allennlp.common.document import Document
from nnre_allennlp.common.validation import reject_unknown_keys
from nnre_allennlp.data.layout import LayoutSettings
from nnre_allennlp.formats import ReadOptions, Report, read_documents

logger = logging.getLogger(__name__)


@DatasetReader.register("relation_extraction")
class RelationExtractionReader(DatasetReader):
    """A reader whose config keys are the fields of `ReadOptions` and of `LayoutSettings`."""

    def __init__(
        self,
        max_instances: int | None = None,
        serialization_dir: str | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(max_instances=max_instances, serialization_dir=serialization_dir)
        self._set_distributed_info(None)  # every worker needs all documents: for the layout, or dev
        self.read_options = ReadOptions(**_pop_fields(settings, ReadOptions))
        self.layout_settings = LayoutSettings(**_pop_fields(settings, LayoutSettings))
        reject_unknown_keys("dataset_reader", settings, valid_keys=())

    @overrides(check_signature=False)
    def text_to_instance(self, document: Document) -> Instance:
        return Instance({"documents": MetadataField(document)})

    @overrides(check_signature=False)
    def _read(self, file_path: str | list[str]) -> Iterator[Instance]:
        report = Report()
        yield from map(
            self.text_to_instance, read_documents(file_path, self.read_options, report=report)
        )
        for line in report.lines():
            logger.warning("%s: %s", file_path, line)


def get_document(instance: Instance) -> Document:
    """Return the document of `instance`."""
    return cast(MetadataField, instance["documents"]).metadata


def _pop_fields(settings: dict[str, Any], settings_class: type) -> dict[str, Any]:
    values = {f.name: settings.pop(f.name) for f in fields(settings_class) if f.name in settings}
    return {name: _unwrap_params(value) for name, value in values.items() if value is not None}


def _unwrap_params(value: Any) -> Any:
    """Undo AllenNLP's wrapping of objects, and its reading of the label "None" as null."""
    if isinstance(value, Mapping):
        return {key: _unwrap_params(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_unwrap_params, value))
    return "None" if value is None else value
