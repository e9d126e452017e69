"""The predictor: JSON lines of text in, records out."""

import json
import logging
from typing import Any

from allennlp.common.util import JsonDict
from allennlp.data import DatasetReader, Instance
from allennlp.predictors import Predictor
from overrides import overrides

from nnre_allennlp.common.document import Document
from nnre_allennlp.common.json_encoding import encode_json
from nnre_allennlp.data.dataset_readers.relation_extraction import get_document
from nnre_allennlp.data.given_entities import GivenEntities
from nnre_allennlp.formats.parsing.error_collector import (
    build_error_record,
    parse_or_build_error,
    require_entities,
)
from nnre_allennlp.formats.parsing.json_fields import check_type, omit_keys
from nnre_allennlp.formats.records import from_record, is_error, to_record
from nnre_allennlp.models.extractor import Extractor

logger = logging.getLogger(__name__)


class _InvalidLine(dict):
    """The error record of a line that is not JSON, while it passes through AllenNLP's batches."""


@Predictor.register("relation_extraction")
class RelationExtractionPredictor(Predictor):
    """Returns one record per input, in order. An unusable input gets an error record.

    `given_entities` and `label_map` are as in `nnre_allennlp.load`.
    """

    _model: Extractor

    def __init__(
        self,
        model: Extractor,
        dataset_reader: DatasetReader,
        frozen: bool = True,
        given_entities: bool = False,
        label_map: dict[str, str] | None = None,
    ) -> None:
        super().__init__(model, dataset_reader, frozen)
        self._given_entities = GivenEntities.from_settings(model.layout, given_entities, label_map)

    def predict(self, text: str) -> JsonDict:
        """Return the record of `text`."""
        return self.predict_json({"text": text})

    @overrides
    def load_line(self, line: str) -> JsonDict:
        line = line.removeprefix("\ufeff").rstrip("\r\n")
        try:
            return json.loads(line)
        except (ValueError, RecursionError) as error:
            reason = f'This line is not JSON ({error}). Write each text as {{"text": "..."}}.'
            return _InvalidLine(error=reason, input=line)

    @overrides
    def dump_line(self, outputs: JsonDict) -> str:
        return encode_json(outputs) + "\n"

    @overrides
    def predict_json(self, inputs: JsonDict) -> JsonDict:
        return self.predict_batch_json([inputs])[0]

    @overrides
    def predict_batch_json(self, inputs: list[JsonDict]) -> list[JsonDict]:
        return self._predict_records(list(map(self._parse_or_report, inputs)))

    @overrides
    def predict_instance(self, instance: Instance) -> JsonDict:
        return self.predict_batch_instance([instance])[0]

    @overrides
    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        return self._predict_records(list(map(get_document, instances)))

    def _predict_records(self, documents: list[Document]) -> list[JsonDict]:
        return list(map(to_record, self._model.extract(documents, self._given_entities)))

    def _parse_or_report(self, record: Any) -> Document:
        if isinstance(record, _InvalidLine):
            document = build_error_record(record["error"], record["input"])
        else:
            document = parse_or_build_error(self._parse_record, record)
        if is_error(document):
            logger.warning("Could not use the line %(input).80r. %(error)s", document.extra)
        return document

    def _parse_record(self, record: Any) -> Document:
        if self._given_entities is None:
            return from_record(record, annotations=False)
        document = from_record(omit_keys(check_type(record, dict, "a record"), {"relations"}))
        require_entities(document)
        return document
