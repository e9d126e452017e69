"""The JSON lines of DyGIE++ and PURE. Token ends are inclusive, counted through the document."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from nnre_allennlp.common.document import AnnotationLevel, Document, Entity
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.formats.parsing.document_builder import DocumentBuilder, RawEntity, RawRelation
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.parsing.json_fields import (
    JsonObject,
    check_type,
    format_value,
    get_optional,
    get_required,
    omit_keys,
)
from nnre_allennlp.formats.parsing.output_files import write_json_lines
from nnre_allennlp.formats.parsing.sentences import split_into_sentences
from nnre_allennlp.formats.parsing.tokens import is_string_list, join_words, to_character_span
from nnre_allennlp.formats.parsing.unsupported_features import Feature, report_unsupported_features
from nnre_allennlp.formats.report import ItemKind, Report
from nnre_allennlp.formats.spec import FormatSpec

_GOLD = ("ner", "relations")
_PREDICTED = ("predicted_ner", "predicted_relations")
_KEYS = frozenset({"doc_key", "sentences", *_GOLD, *_PREDICTED})
_OTHER_KEYS = ("dataset", "weight", "clusters", "events")
_ENTITY_ROW = "[first token, last token, label]"
_RELATION_ROW = "[head's first token, head's last, tail's first, tail's last, label]"


def is_match(item: JsonObject) -> bool:
    """Return whether `item` has this format."""
    sentences = item.get("sentences")
    return (
        isinstance(sentences, list) and "text" not in item and all(map(is_string_list, sentences))
    )


def parse(item: JsonObject, location: str, collector: ErrorCollector) -> Document:
    """Parse `item`, found at `location`, and report invalid annotations to `collector`."""
    sentences = [
        check_type(words, list, "a sentence") for words in get_required(item, "sentences", list)
    ]
    text, tokens = join_words(list(chain.from_iterable(sentences)))
    document = Document(text, id=item.get("doc_key"), tokens=tokens, extra=omit_keys(item, _KEYS))
    document.location, document.sentences = location, []
    first = 0
    for words in filter(None, sentences):
        document.sentences.append(to_character_span(tokens, first, first + len(words)))
        first += len(words)

    builder = DocumentBuilder(document, collector)
    if not collector.options.annotations:
        return builder.build(AnnotationLevel.NOTHING)
    entities, relations = _select_annotation_keys(item, collector)
    if item.get(entities) is None and not item.get(relations):
        return builder.build(AnnotationLevel.NOTHING)
    for row in _iter_rows(item, entities):
        with builder.collect_errors(ItemKind.ENTITY):
            first, last, label = _check_row(row, 2, _ENTITY_ROW)
            builder.declare_key((first, last), repeatable=True)
            start, end = to_character_span(tokens, first, last + 1)
            builder.entities.append(RawEntity((first, last), Entity(start, end, label)))
    for row in _iter_rows(item, relations):
        with builder.collect_errors(ItemKind.RELATION):
            *boundaries, label = _check_row(row, 4, _RELATION_ROW)
            builder.relations.append(
                RawRelation(tuple(boundaries[:2]), tuple(boundaries[2:]), label)
            )
    return builder.build(
        AnnotationLevel.ENTITIES if item.get(relations) is None else AnnotationLevel.ALL
    )


def _to_items(document: Document, ordinal: int, report: Report) -> Iterator[JsonObject]:
    report_unsupported_features(
        document, report, Feature.SCORES | Feature.FRAGMENTS | Feature.ANNOTATION_KEYS
    )
    sentences = split_into_sentences(document, report)
    item: JsonObject = {"dataset": "nnre"}
    for key, value in omit_keys(document.extra, _KEYS).items():  # DyGIE++ rejects unknown keys.
        item[key if key.startswith("_") or key in _OTHER_KEYS else f"_{key}"] = value
    item["doc_key"] = str(ordinal if document.id is None else document.id)
    item["sentences"] = [sentence.words for sentence in sentences]

    entity_rows, relation_rows, offset = [], [], 0
    for sentence in sentences:
        spans = [(offset + first, offset + stop - 1) for first, stop, _ in sentence.entities]
        labels = [entity.label for _, _, entity in sentence.entities]
        entity_rows.append([[*span, label] for span, label in zip(spans, labels, strict=True)])
        relation_rows.append(
            [[*spans[r.head], *spans[r.tail], r.label] for r in sentence.relations]
        )
        offset += len(sentence.words)

        first_label = dict(zip(reversed(spans), reversed(labels), strict=True))
        moved_count = sum(
            any(labels[argument] != first_label[spans[argument]] for argument in (r.head, r.tail))
            for r in sentence.relations
        )
        report.count(
            ItemKind.RELATION, "moved to the first label of a twice-labeled span", moved_count
        )
    if document.annotated is not AnnotationLevel.NOTHING:
        item["ner"] = entity_rows
    if document.annotated is AnnotationLevel.ALL:
        item["relations"] = relation_rows
    yield item


def _select_annotation_keys(item: JsonObject, collector: ErrorCollector) -> tuple[str, str]:
    """These systems write their predictions next to a copy of the gold."""
    if item.keys().isdisjoint(_PREDICTED):
        return _GOLD
    if collector.options.pre_annotations:
        return _PREDICTED
    collector.report.count(
        ItemKind.DOCUMENT, "read without predictions (--pre-annotations reads those)"
    )
    return _GOLD


def _iter_rows(item: JsonObject, key: str) -> Iterator[Any]:
    for rows in get_optional(item, key, list) or []:
        yield from check_type(rows, list, f'the "{key}" of a sentence')


def _check_row(row: Any, index_count: int, expected_form: str) -> list[Any]:
    """Return `row` without the scores that follow the label in a prediction."""
    kinds = [int] * index_count + [str]
    if not isinstance(row, list) or list(map(type, row[: len(kinds)])) != kinds:
        raise InputError(f"expected {expected_form}, not {format_value(row)}.")
    return row[: len(kinds)]


def write(documents: Iterable[Document], path: Path, report: Report) -> None:
    """Write `documents` to `path` as JSON lines, counting omissions in `report`."""
    numbered = enumerate(documents, start=1)
    write_json_lines((item for n, d in numbered for item in _to_items(d, n, report)), path)


FORMAT = FormatSpec(
    "dygie",
    parse_object=parse,
    matches_object=is_match,
    write=write,
    output_suffixes=(".json", ".jsonl"),
)
