"""The record format: one JSON object per line, for both training and prediction."""

from collections.abc import Iterable
from functools import partial
from itertools import batched, chain, pairwise
from pathlib import Path
from typing import Any

from nnre_allennlp.common.document import (
    KNOWN_PAIRS_KEY,
    KNOWN_SPANS_KEY,
    AnnotationLevel,
    Document,
    Entity,
    Relation,
    Span,
)
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.file_io import has_suffix
from nnre_allennlp.formats.options import ReadOptions
from nnre_allennlp.formats.parsing.document_builder import DocumentBuilder, RawEntity, RawRelation
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.parsing.json_fields import (
    JsonObject,
    check_type,
    format_value,
    get_first_object,
    get_optional,
    get_required,
    get_score,
    omit_keys,
)
from nnre_allennlp.formats.parsing.output_files import write_json_array, write_json_lines
from nnre_allennlp.formats.parsing.tokens import (
    is_string_list,
    join_words,
    locate_words,
    to_character_span,
    to_token_span,
)
from nnre_allennlp.formats.parsing.unread_annotations import check_unread_keys
from nnre_allennlp.formats.report import ItemKind, Report
from nnre_allennlp.formats.spec import FormatSpec

SENTENCES_KEY = "nnre_sentences"
"""The key of provided sentence boundaries. A user's own "sentences" key passes through."""

_DOCUMENT_KEYS = frozenset({"text", "entities", "relations", SENTENCES_KEY})
_ENTITY_KEYS = frozenset(
    {"start", "end", "label", "text", "score", "fragments", "token_start", "token_end"}
)
_RELATION_KEYS = frozenset({"head", "tail", "label", "head_text", "tail_text", "score"})
_DEFAULTS = ReadOptions()


def from_record(record: object, *, annotations: bool = True) -> Document:
    """Parse one record.

    Args:
        record: The decoded JSON object.
        annotations: Whether to read "entities" and "relations".

    Returns:
        The document.

    Raises:
        InputError: If the record is invalid.
    """
    fields = check_type(record, dict, "a record")
    if not annotations:
        return _parse_text(fields)
    collector = ErrorCollector(_DEFAULTS)
    document = parse(fields, "", collector)
    if collector.errors:
        raise InputError("\n".join(collector.errors))
    return document


def to_record(document: Document) -> JsonObject:
    """Return `document` as a JSON object in the record format."""
    text = document.text
    record: JsonObject = {} if document.id is None else {"id": document.id}
    if not is_error(document):
        record["text"] = text
    if document.tokens is not None:
        record["tokens"] = [text[start:end] for start, end in document.tokens]
    if document.sentences is not None:
        record[SENTENCES_KEY] = [list(sentence) for sentence in document.sentences]
    for key, value in document.extra.items():
        if key not in _DOCUMENT_KEYS:
            record.setdefault(key, value)
    entities = [_encode_entity(entity, document) for entity in document.entities]
    if entities or document.annotated is not AnnotationLevel.NOTHING:
        record["entities"] = entities
    if document.relations or document.annotated is AnnotationLevel.ALL:
        record["relations"] = [
            _encode_relation(relation, entities) for relation in document.relations
        ]
    return record


def is_error(document: Document) -> bool:
    """Return whether `document` stands for an input that prediction could not use."""
    return (
        not document.text
        and document.annotated is AnnotationLevel.NOTHING
        and _has_error_keys(document.extra)
    )


def is_match(item: JsonObject) -> bool:
    """Return whether the entities of `item` have the record format."""
    entity = get_first_object(item.get("entities"))
    return "label" in entity and ("start" in entity or "token_start" in entity)


def parse(record: JsonObject, location: str, collector: ErrorCollector) -> Document:
    """Parse `record`, found at `location`, and report invalid annotations to `collector`."""
    if _has_error_keys(record):
        extra = omit_keys(record, {"id"})
        return Document(
            "", [], [], AnnotationLevel.NOTHING, record.get("id"), extra=extra, location=location
        )
    if collector.options.annotations and not collector.is_predicting:
        if "entities" not in record:
            check_unread_keys(omit_keys(record, {"relations"}))
        elif "relations" not in record:
            lists = {key: value for key, value in record.items() if isinstance(value, list)}
            check_unread_keys(omit_keys(lists, {"spans", "ner"}))
    document = _parse_text(record)
    document.location = location
    if not collector.options.annotations:
        return document
    entities, relations = (
        get_optional(record, "entities", list),
        get_optional(record, "relations", list),
    )
    if entities is None and not relations:
        return document

    _check_offset_rows(record, KNOWN_SPANS_KEY, 2, len(document.text))
    _check_offset_rows(record, KNOWN_PAIRS_KEY, 4, len(document.text))
    builder = DocumentBuilder(document, collector)
    builder.add_indexed_entities(entities or [], partial(_parse_entity, document))
    texts = {m.key: m.stored_text or document.text_of(m.entity) for m in builder.entities}
    for relation in relations or []:
        with builder.collect_errors(ItemKind.RELATION):
            builder.relations.append(
                _parse_relation(check_type(relation, dict, "a relation"), texts)
            )
    return builder.build(AnnotationLevel.ENTITIES if relations is None else AnnotationLevel.ALL)


def _check_offset_rows(record: JsonObject, key: str, width: int, text_length: int) -> None:
    for row in get_optional(record, key, list) or []:
        if not isinstance(row, list) or list(map(type, row)) != [int] * width:
            raise InputError(f'"{key}" needs lists of {width} offsets, not {format_value(row)}.')
        if not all(0 <= start < end <= text_length for start, end in batched(row, 2, strict=True)):
            raise InputError(
                f'"{key}" has {row}, but each start must precede its end, within the text of '
                f"{text_length} characters."
            )


def _has_error_keys(record: JsonObject) -> bool:
    has_text = "text" in record or "sentence" in record or "tokens" in record
    return "error" in record and "input" in record and not has_text


def _parse_text(record: JsonObject) -> Document:
    # "sentence" remains an extra key, so that it passes through.
    extra = omit_keys(record, _DOCUMENT_KEYS)
    for key in "entities", "relations":  # Unless it is a list, the value is the user's own.
        if not isinstance(record.get(key), list | None):
            extra[f"input_{key}"] = record[key]
    text = get_optional(record, "text", str)
    words = record.get("tokens")
    if text is None and (words is None or isinstance(record.get("sentence"), str)):
        text = get_optional(record, "sentence", str)
    tokens = None
    if text is None:
        if words is None:
            keys = format_value(list(record))
            nulls = [key for key in ("text", "sentence", "tokens") if key in record]
            reason = f'Its "{nulls[0]}" is null' if nulls else f"This has {keys}"
            raise InputError(f'a record needs "text", "sentence" or "tokens". {reason}.')
        text, tokens = join_words(extra.pop("tokens"))
    elif is_string_list(words):  # Beside a text, "tokens" may be the user's own, such as a count.
        tokens = locate_words(extra.pop("tokens"), text)

    document = Document(text, annotated=AnnotationLevel.NOTHING, tokens=tokens, extra=extra)
    if record.get("id") is not None:
        document.id = extra.pop("id")
    if record.get(SENTENCES_KEY) is not None:
        document.sentences = _parse_sentences(record, len(text))
    return document


def _parse_sentences(record: JsonObject, text_length: int) -> list[Span]:
    sentences = _parse_spans(record, SENTENCES_KEY)
    if any(left > right for left, right in pairwise(chain([0], *sentences, [text_length]))):
        raise InputError(f'"{SENTENCES_KEY}" must be within the text, in order, and not overlap.')
    return sentences


def _parse_spans(item: JsonObject, key: str) -> list[Span]:
    spans = get_required(item, key, list)
    if not all(isinstance(span, list) and list(map(type, span)) == [int, int] for span in spans):
        raise InputError(
            f'"{key}" must be a list of [start, end] pairs, not {format_value(spans)}.'
        )
    return [(start, end) for start, end in spans]


def _parse_entity(document: Document, index: int, value: Any) -> RawEntity:
    item = check_type(value, dict, "an entity")
    start, end = _parse_offsets(item, document.tokens)
    fragments = tuple(_parse_spans(item, "fragments")) if item.get("fragments") else ()
    label = get_required(item, "label", str)
    extra = {} if item.keys() <= _ENTITY_KEYS else omit_keys(item, _ENTITY_KEYS)
    entity = Entity(start, end, label, get_score(item), fragments, extra)
    return RawEntity(index, entity, get_optional(item, "text", str))


def _parse_offsets(item: JsonObject, tokens: list[Span] | None) -> Span:
    if tokens is None or item.get("token_start") is None:
        return get_required(item, "start", int), get_required(item, "end", int)
    first, stop = get_required(item, "token_start", int), get_required(item, "token_end", int)
    if item.get("start") is None:
        return to_character_span(tokens, first, stop)
    start, end = get_required(item, "start", int), get_required(item, "end", int)
    if (token_span := to_token_span(tokens, start, end)) != (first, stop):
        raise InputError(
            f"the entity at {start}-{end} has tokens {first}-{stop}, but its offsets correspond to "
            f"{token_span[0]}-{token_span[1]}. Both ends are exclusive. Correct or remove one pair."
        )
    return start, end


def _parse_relation(item: JsonObject, entity_texts: dict[Any, str]) -> RawRelation:
    head, tail = get_required(item, "head", int), get_required(item, "tail", int)
    label = get_required(item, "label", str)
    for index, key in ((head, "head_text"), (tail, "tail_text")):
        stored_text = get_optional(item, key, str)
        if stored_text is not None and entity_texts.get(index, stored_text) != stored_text:
            raise InputError(
                f"relation {format_value(label)} has the {key} {format_value(stored_text)}, but "
                f"entity {index} reads "
                f'{format_value(entity_texts[index])}. "head" and "tail" index entities from 0.'
            )
    return RawRelation(head, tail, label, get_score(item), omit_keys(item, _RELATION_KEYS))


def _encode_entity(entity: Entity, document: Document) -> JsonObject:
    start, end = entity.start, entity.end
    record: JsonObject = {
        "start": start,
        "end": end,
        "label": entity.label,
        "text": document.text[start:end],
    }
    if document.tokens is not None:
        record["token_start"], record["token_end"] = to_token_span(document.tokens, start, end)
    if entity.fragments:
        record["fragments"] = [list(fragment) for fragment in entity.fragments]
    if entity.score is not None:
        record["score"] = entity.score
    if entity.extra:
        record |= omit_keys(entity.extra, _ENTITY_KEYS)
    return record


def _encode_relation(relation: Relation, entities: list[JsonObject]) -> JsonObject:
    record = {
        "head": relation.head,
        "tail": relation.tail,
        "label": relation.label,
        "head_text": entities[relation.head]["text"],
        "tail_text": entities[relation.tail]["text"],
    }
    if relation.score is not None:
        record["score"] = relation.score
    if relation.extra:
        record |= omit_keys(relation.extra, _RELATION_KEYS)
    return record


def write(documents: Iterable[Document], path: Path, report: Report) -> None:
    """Write `documents` to `path` as JSON lines, or as an array if it ends in .json."""
    write_json = write_json_array if has_suffix(path, ".json") else write_json_lines
    write_json(map(to_record, documents), path)


FORMAT = FormatSpec(
    "records",
    parse_object=parse,
    matches_object=is_match,
    write=write,
    output_suffixes=(".jsonl", ".ndjson", ".json"),
)
