"""One entity pair per object: TACRED, with inclusive ends, and OpenNRE, with exclusive ones."""

from collections.abc import Iterable, Iterator

from nnre_allennlp.common.document import KNOWN_PAIRS_KEY, AnnotationLevel, Document, Entity
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.formats.parsing.alignment import DEFAULT_ENTITY_LABEL
from nnre_allennlp.formats.parsing.document_builder import (
    DocumentBuilder,
    RawEntity,
    RawRelation,
    mark_only_entities_known,
)
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.parsing.json_fields import (
    JsonObject,
    format_value,
    get_optional,
    get_required,
)
from nnre_allennlp.formats.parsing.tokens import join_words, to_character_span
from nnre_allennlp.formats.report import ItemKind
from nnre_allennlp.formats.spec import FormatSpec, LocatedObject


def is_match(item: JsonObject) -> bool:
    """Return whether `item` has this format."""
    has_pair = "subj_start" in item or {"h", "t"} <= item.keys()
    return has_pair and "relation" in item and "entities" not in item


def merge_rows(
    items: Iterable[LocatedObject], collector: ErrorCollector
) -> Iterator[LocatedObject]:
    """Yield one object per text of `items`, with its rows. `collector` is not used."""
    merged: dict[str, LocatedObject] = {}
    for location, item in items:
        key = repr(item.get("token", item.get("text")))
        merged.setdefault(key, (location, item | {"rows": []}))[1]["rows"].append((location, item))
    yield from merged.values()


def parse(item: JsonObject, location: str, collector: ErrorCollector) -> Document:
    """Parse the merged `item`, found at `location`, and report invalid rows to `collector`."""
    document = Document("", id=item.get("id"), location=location)
    if "token" in item:
        document.text, document.tokens = join_words(get_required(item, "token", list))
    else:
        document.text = get_required(item, "text", str)
    builder = DocumentBuilder(document, collector)
    if not collector.options.annotations:
        return builder.build(AnnotationLevel.NOTHING)
    entities: dict[Entity, None] = {}
    known_pairs = document.extra[KNOWN_PAIRS_KEY] = []
    for row_location, row in item["rows"]:
        with builder.collect_errors(ItemKind.RELATION, row_location):
            head, tail = (_parse_argument(row, k, document) for k in (("subj", "h"), ("obj", "t")))
            builder.relations.append(RawRelation(head, tail, get_required(row, "relation", str)))
            entities |= dict.fromkeys((head, tail))
            known_pairs.append([head.start, head.end, tail.start, tail.end])
    for entity in entities:
        builder.declare_key(entity)
        builder.entities.append(RawEntity(entity, entity))
    builder.build(AnnotationLevel.ALL)
    mark_only_entities_known(document)
    return document


def _parse_argument(row: JsonObject, keys: tuple[str, str], document: Document) -> Entity:
    prefix, key = keys
    if "subj_start" in row:
        start, last = (get_required(row, f"{prefix}_{name}", int) for name in ("start", "end"))
        span, label = [start, last + 1], get_optional(row, f"{prefix}_type", str)
    else:
        argument = get_required(row, key, dict)
        span, label = get_required(argument, "pos", list), get_optional(argument, "type", str)
        if list(map(type, span)) != [int, int]:
            raise InputError(f'"pos" must be [start, end], not {format_value(span)}.')
        name, covered_text = get_optional(argument, "name", str), document.text[slice(*span)]
        if document.tokens is None and name and name.casefold() != covered_text.casefold():
            raise InputError(f"{format_value(name)} is at {span}, where the text differs.")
    start, end = span if document.tokens is None else to_character_span(document.tokens, *span)
    return Entity(start, end, label or DEFAULT_ENTITY_LABEL)


FORMAT = FormatSpec("pairs", parse_object=parse, matches_object=is_match, merge_objects=merge_rows)
