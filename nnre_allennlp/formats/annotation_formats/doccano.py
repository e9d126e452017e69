"""doccano's JSON lines, with or without relations. Ends are exclusive."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, groupby, islice
from pathlib import Path
from typing import Any

from nnre_allennlp.common.document import AnnotationLevel, Document, Entity
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.formats.parsing.document_builder import DocumentBuilder, RawEntity, RawRelation
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.parsing.json_fields import (
    JsonObject,
    format_value,
    get_first_object,
    get_identifier,
    get_objects,
    get_optional,
    get_required,
    omit_keys,
)
from nnre_allennlp.formats.parsing.offsets import GRAPHEMES, UTF16
from nnre_allennlp.formats.parsing.output_files import write_json_lines
from nnre_allennlp.formats.parsing.unsupported_features import Feature, report_unsupported_features
from nnre_allennlp.formats.report import ItemKind, Report
from nnre_allennlp.formats.spec import FormatSpec, LocatedObject

_KEYS = frozenset({"id", "text", "entities", "relations", "label", "labels"})


def is_match(item: JsonObject) -> bool:
    """Return whether `item` has this format."""
    if "entities" in item:
        entities = item["entities"]
        if entities == []:
            return _is_exported(item)
        return "start_offset" in get_first_object(entities) or _has_rows(entities)
    rows = item.get("label", item.get("labels"))
    if rows == []:  # Alone, an empty "labels" is more likely a record's own key.
        return "label" in item or "Comments" in item
    return _has_rows(rows)


def parse(item: JsonObject, location: str, collector: ErrorCollector) -> Document:
    """Parse `item`, found at `location`, and report invalid annotations to `collector`."""
    text_key = "data" if "text" not in item and "data" in item else "text"  # older exports
    extra = omit_keys(item, _KEYS | {text_key})
    document = Document(
        get_required(item, text_key, str), id=item.get("id"), extra=extra, location=location
    )
    builder = DocumentBuilder(document, collector)
    if not collector.options.annotations or not {"entities", "label", "labels"} & item.keys():
        return builder.build(AnnotationLevel.NOTHING)

    key = next(key for key in ("entities", "label", "labels") if key in item)
    if key == "entities" and (item.get("relations") or not _has_rows(item[key])):
        _add_entities_and_relations(item, builder)
    else:
        builder.add_indexed_entities(get_optional(item, key, list) or [], _parse_row)
    _convert_offsets(builder, collector)
    return builder.build(
        AnnotationLevel.ENTITIES if item.get("relations") is None else AnnotationLevel.ALL
    )


def _add_entities_and_relations(item: JsonObject, builder: DocumentBuilder) -> None:
    for index, entity in enumerate(get_objects(item, "entities")):
        with builder.collect_errors(ItemKind.ENTITY):
            key = get_identifier(entity, "id") if "id" in entity else str(index)
            builder.declare_key(key)
            start, end = (
                get_required(entity, "start_offset", int),
                get_required(entity, "end_offset", int),
            )
            builder.entities.append(
                RawEntity(key, Entity(start, end, get_required(entity, "label", str)))
            )
    for relation in get_objects(item, "relations"):
        with builder.collect_errors(ItemKind.RELATION):
            head, tail = get_identifier(relation, "from_id"), get_identifier(relation, "to_id")
            builder.relations.append(RawRelation(head, tail, get_required(relation, "type", str)))


def _has_rows(value: Any) -> bool:
    return isinstance(value, list) and any(map(_is_row, value))


def _is_row(row: Any) -> bool:
    return isinstance(row, list) and list(map(type, row)) == [int, int, str]


def _parse_row(index: int, row: Any) -> RawEntity:
    if not _is_row(row):
        raise InputError(f"expected [start, end, label], not {format_value(row)}.")
    return RawEntity(index, Entity(*row))


def _convert_offsets(builder: DocumentBuilder, collector: ErrorCollector) -> None:
    """doccano's editor counts UTF-16 units or graphemes, and a script's labels count characters.

    The export stores no span text to tell them apart, so a doubtful case requires the option.
    """
    text, configured_unit = builder.document.text, collector.options.doccano_offsets
    if configured_unit == "characters" or (text.isascii() and "\r\n" not in text):
        return
    entities = [raw_entity.entity for raw_entity in builder.entities]
    character_errors = _count_misaligned(entities, text)
    utf16_errors, grapheme_errors = (
        _count_misaligned(map(unit.build_converter(text), entities), text)
        for unit in (UTF16, GRAPHEMES)
    )
    fits_graphemes = grapheme_errors < min(utf16_errors, character_errors)
    if configured_unit == "graphemes" or (configured_unit is None and fits_graphemes):
        builder.convert_offsets(GRAPHEMES)
        return
    builder.convert_offsets(UTF16)
    if configured_unit is None and utf16_errors > character_errors:
        raise InputError(
            "after an emoji, spans fit the words better if offsets count characters than if they "
            "count UTF-16 units, as doccano's editor does. Specify which with --doccano-offsets "
            'characters or utf-16 (in a config, "doccano_offsets").'
        )


def _count_misaligned(entities: Iterable[Entity], text: str) -> int:
    """Count the spans that exceed the text, split a word, or start or end with whitespace."""
    misaligned_count = 0
    for entity in entities:
        start, end = entity.start, entity.end
        if not 0 <= start < end <= len(text):
            misaligned_count += 2
            continue
        for inside, outside in (
            (text[start], text[start - 1 : start]),
            (text[end - 1], text[end : end + 1]),
        ):
            misaligned_count += inside.isspace() or (
                _is_word_part(inside) and _is_word_part(outside)
            )
    return misaligned_count


def _is_word_part(character: str) -> bool:
    return bool(character) and unicodedata.category(character)[0] in "LMN"


def merge_members(
    items: Iterable[LocatedObject], collector: ErrorCollector
) -> Iterator[LocatedObject]:
    """Yield the most annotated copy of each example in `items`, counting others in `collector`.

    The default export has one file per project member, and each file has every example.
    """
    for is_exported, group in groupby(items, lambda located: _is_exported(located[1])):
        if not is_exported:
            yield from group
            continue
        copies = defaultdict(list)
        for location, item in group:
            copies[str(item["id"]), str(item.get("text"))].append((location, item))
        for examples in copies.values():
            collector.report.count(
                "doccano example", "superseded by another member's copy", len(examples) - 1
            )
            yield max(examples, key=lambda located: _count_annotations(located[1]))


def _is_exported(item: JsonObject) -> bool:
    return isinstance(item.get("Comments"), list) and item.get("id") is not None


def _count_annotations(item: JsonObject) -> int:
    return sum(len(item[key]) for key in _KEYS if isinstance(item.get(key), list))


def write(documents: Iterable[Document], path: Path, report: Report) -> None:
    """Write `documents` to `path` for a project with relations, counting omissions in `report`."""
    ids = count(1)  # Some versions resolve span ids across a whole import.
    write_json_lines((_encode_example(document, ids, report) for document in documents), path)


def _encode_example(document: Document, ids: Iterator[int], report: Report) -> JsonObject:
    unsupported = Feature.SCORES | Feature.FRAGMENTS | Feature.TOKENS | Feature.ANNOTATION_KEYS
    report_unsupported_features(document, report, unsupported | Feature.ENTITIES_ONLY)
    text = document.text

    def to_utf16(offset: int) -> int:
        return offset if text.isascii() else len(text[:offset].encode("utf-16-le", "replace")) // 2

    span_ids = list(islice(ids, len(document.entities)))
    entities = [
        {
            "id": n,
            "label": e.label,
            "start_offset": to_utf16(e.start),
            "end_offset": to_utf16(e.end),
        }
        for n, e in zip(span_ids, document.entities, strict=True)
    ]
    relations = [
        {"id": n, "from_id": span_ids[r.head], "to_id": span_ids[r.tail], "type": r.label}
        for n, r in enumerate(document.relations, 1)
    ]
    metadata = omit_keys(document.extra, _KEYS) | (
        {} if document.id is None else {"id": document.id}
    )
    return metadata | {"text": text, "entities": entities, "relations": relations}


FORMAT = FormatSpec(
    "doccano",
    parse_object=parse,
    matches_object=is_match,
    merge_objects=merge_members,
    merges_across_files=True,
    write=write,
    output_suffixes=(".jsonl",),
)
