"""SpERT's JSON: an array of tokenized sentences. Token ends are exclusive."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from nnre_allennlp.common.document import AnnotationLevel, Document, Entity, Span
from nnre_allennlp.formats.parsing.document_builder import DocumentBuilder, RawEntity, RawRelation
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.parsing.json_fields import (
    JsonObject,
    check_type,
    get_first_object,
    get_optional,
    get_required,
    omit_keys,
)
from nnre_allennlp.formats.parsing.output_files import write_json_array
from nnre_allennlp.formats.parsing.sentences import split_into_sentences
from nnre_allennlp.formats.parsing.tokens import join_words, to_character_span
from nnre_allennlp.formats.parsing.unsupported_features import Feature, report_unsupported_features
from nnre_allennlp.formats.report import ItemKind, Report
from nnre_allennlp.formats.spec import FormatSpec

_DOCUMENT_KEYS = frozenset({"tokens", "entities", "relations", "orig_id"})
_ENTITY_KEYS = frozenset({"type", "start", "end"})
_RELATION_KEYS = frozenset({"type", "head", "tail"})


def is_match(item: JsonObject) -> bool:
    """Return whether `item` has this format."""
    has_types = "type" in get_first_object(item.get("entities"))
    has_id = "orig_id" in item and "text" not in item and item.get("entities") in (None, [])
    return "tokens" in item and (has_types or has_id)


def parse(item: JsonObject, location: str, collector: ErrorCollector) -> Document:
    """Parse `item`, found at `location`, and report invalid annotations to `collector`."""
    text, tokens = join_words(get_required(item, "tokens", list))
    extra = omit_keys(item, _DOCUMENT_KEYS)
    document = Document(text, id=item.get("orig_id"), tokens=tokens, extra=extra, location=location)
    builder = DocumentBuilder(document, collector)
    if not collector.options.annotations or item.get("entities") is None:
        return builder.build(AnnotationLevel.NOTHING)

    builder.add_indexed_entities(
        get_required(item, "entities", list), partial(_parse_entity, tokens)
    )
    relations = get_optional(item, "relations", list)
    for relation in relations or []:
        with builder.collect_errors(ItemKind.RELATION):
            builder.relations.append(_parse_relation(check_type(relation, dict, "a relation")))
    return builder.build(AnnotationLevel.ENTITIES if relations is None else AnnotationLevel.ALL)


def _to_items(document: Document, ordinal: int, report: Report) -> Iterator[JsonObject]:
    """Yield one item per sentence. The document's other keys are written with the first."""
    report_unsupported_features(
        document, report, Feature.SCORES | Feature.FRAGMENTS | Feature.ENTITIES_ONLY
    )
    sentences = split_into_sentences(document, report)
    if len(sentences) > 1:
        report.count(ItemKind.DOCUMENT, "split into sentences")
    name = ordinal if document.id is None else document.id
    for index, sentence in enumerate(sentences):
        item = {} if index else omit_keys(document.extra, _DOCUMENT_KEYS)
        item["tokens"] = sentence.words
        item["orig_id"] = name if len(sentences) == 1 else f"{name}#{index}"
        if document.annotated is not AnnotationLevel.NOTHING:
            item["entities"] = [
                {**entity.extra, "type": entity.label, "start": first, "end": stop}
                for first, stop, entity in sentence.entities
            ]
            item["relations"] = [
                {
                    **relation.extra,
                    "type": relation.label,
                    "head": relation.head,
                    "tail": relation.tail,
                }
                for relation in sentence.relations
            ]
        yield item


def _parse_entity(tokens: list[Span], index: int, value: Any) -> RawEntity:
    item = check_type(value, dict, "an entity")
    start, end = to_character_span(
        tokens, get_required(item, "start", int), get_required(item, "end", int)
    )
    label, extra = get_required(item, "type", str), omit_keys(item, _ENTITY_KEYS)
    return RawEntity(index, Entity(start, end, label, extra=extra))


def _parse_relation(item: JsonObject) -> RawRelation:
    head, tail = get_required(item, "head", int), get_required(item, "tail", int)
    return RawRelation(
        head, tail, get_required(item, "type", str), extra=omit_keys(item, _RELATION_KEYS)
    )


def write(documents: Iterable[Document], path: Path, report: Report) -> None:
    """Write `documents` to `path` as an array of sentences, counting omissions in `report`."""
    numbered = enumerate(documents, start=1)
    write_json_array((item for n, d in numbered for item in _to_items(d, n, report)), path)


FORMAT = FormatSpec(
    "spert", parse_object=parse, matches_object=is_match, write=write, output_suffixes=(".json",)
)
