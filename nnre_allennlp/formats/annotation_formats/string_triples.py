"""JSON with strings but no offsets: `triple_list`, `spo_list`, and language models' output."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from nnre_allennlp.common.document import AnnotationLevel, Document, Entity, Span
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.formats.parsing.alignment import (
    DEFAULT_ENTITY_LABEL,
    add_concept_relations,
    find_spans,
)
from nnre_allennlp.formats.parsing.document_builder import DocumentBuilder, RawEntity
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.parsing.json_fields import (
    JsonObject,
    check_type,
    format_value,
    get_first_object,
    get_objects,
    get_optional,
    omit_keys,
)
from nnre_allennlp.formats.parsing.tokens import is_string_list
from nnre_allennlp.formats.parsing.unread_annotations import check_unread_keys
from nnre_allennlp.formats.report import ItemKind, Report
from nnre_allennlp.formats.spec import FormatSpec, LocatedObject

_TEXT_KEYS = ("text", "sentence", "sentText")
_TRIPLE_KEYS = (
    "triple_list",
    "spo_list",
    "triples",
    "triplets",
    "relationMentions",
    "relationships",
    "relations",
)
_HEAD_KEYS = ("head", "subject", "source", "em1Text")
_TAIL_KEYS = ("tail", "object", "target", "em2Text")
_RELATION_KEYS = ("relation", "predicate", "label", "type")
_NAME_KEYS = ("text", "name", "entity", "word", "@value")
_LABEL_KEYS = ("label", "type", "@value")
_ROW_KEYS = {
    *_RELATION_KEYS,
    *(key + suffix for key in _HEAD_KEYS + _TAIL_KEYS for suffix in ("", "_type", "_label")),
}


class _Name(NamedTuple):
    text: str
    label: str


def is_match(item: JsonObject) -> bool:
    """Return whether `item` has this format."""
    if not isinstance(_get_first(item, _TEXT_KEYS), str):
        return False
    if item.get("entities") == item.get("relations") == []:
        return False  # an empty prediction, which keeps its input's triples
    if entity := get_first_object(item.get("entities")):
        return bool(entity.keys() & _NAME_KEYS) and not any("start" in key for key in entity)
    triples = item.get(_find_triple_key(item) or "")
    has_names = isinstance(_get_first(get_first_object(triples), _HEAD_KEYS), str)
    has_lists = isinstance(triples, list) and any(map(is_string_list, triples))
    return has_names or has_lists or bool(item.keys() & _TRIPLE_KEYS[:-1]) or is_triple_row(item)


def is_triple_row(item: JsonObject) -> bool:
    """Return whether `item` is one triple beside its text, as a spreadsheet's row is."""
    return all(item.keys() & keys for keys in (_TEXT_KEYS, _HEAD_KEYS, _TAIL_KEYS)) and bool(
        item.keys() & {"relation", "predicate"}
    )


def merge_rows(
    items: Iterable[LocatedObject], collector: ErrorCollector
) -> Iterator[LocatedObject]:
    """Yield `items`, with the triple rows of each text merged last. `collector` is not used.

    A row without a text continues the previous one, as merged cells do.
    """
    merged: dict[str, LocatedObject] = {}
    text = None
    for location, item in items:
        if not is_triple_row(item):
            yield location, item
            continue
        text = _get_first(item, _TEXT_KEYS) or text
        record: JsonObject = omit_keys(item, _ROW_KEYS) | {"text": text, "triples": []}
        _, target = merged.setdefault(str(text), (location, record))
        if _get_first(item, _HEAD_KEYS) or _get_first(item, _TAIL_KEYS):
            target["triples"].append(item)
    yield from merged.values()


def parse(item: JsonObject, location: str, collector: ErrorCollector) -> Document:
    """Parse `item`, found at `location`, and count in `collector` what cannot be aligned."""
    text = check_type(_get_first(item, _TEXT_KEYS), str, '"text"')
    key = _find_triple_key(item)
    extra = omit_keys(item, {"id", "entities", key or "", *_TEXT_KEYS, *_TRIPLE_KEYS})
    level = AnnotationLevel.NOTHING
    document = Document(text, annotated=level, id=item.get("id"), extra=extra, location=location)
    if not collector.options.annotations or (key is None and item.get("entities") is None):
        return document
    check_unread_keys(extra)
    entities = [(e.get("id"), _parse_name(e, None, {})) for e in get_objects(item, "entities")]
    declared = {name.text: name for _, name in entities}
    declared |= {str(entity_id): name for entity_id, name in entities if entity_id is not None}
    rows = get_optional(item, key or "", list) or []
    triples = [_parse_triple(row, declared) for row in rows]
    collector.report.count(
        "qualifier", 'omitted: only "@value" is read', sum(map(_count_qualifiers, rows))
    )
    names = [name for _, name in entities] + [n for head, _, tail in triples for n in (head, tail)]
    mentions = _locate_names(names, text, collector.report)
    builder = DocumentBuilder(document, collector)
    labeled_spans = {(span, name.label) for name in names for span in mentions[name]}
    for span, label in sorted(labeled_spans):
        builder.declare_key(span, repeatable=True)
        builder.entities.append(RawEntity(span, Entity(*span, label)))
    add_concept_relations(builder, mentions, dict.fromkeys(triples), collector.report)
    return builder.build(AnnotationLevel.ENTITIES if key is None else AnnotationLevel.ALL)


def _locate_names(names: list[_Name], text: str, report: Report) -> dict[Hashable, list[Span]]:
    """A match within a longer name, as "York" in "New York", counts only if there is no other."""
    matches = {name: find_spans(name.text, text) for name in dict.fromkeys(names)}
    all_spans = {span for spans in matches.values() for span in spans}
    mentions: dict[Hashable, list[Span]] = {}
    for name, spans in matches.items():
        if not spans:
            report.count(ItemKind.ENTITY, "omitted: not in the text")
        elif text[slice(*spans[0])] != name.text.strip():
            report.count(ItemKind.ENTITY, "matched by ignoring case or spacing")
        mentions[name] = [
            span
            for span in spans
            if not any(a <= span[0] and span[1] <= b for a, b in all_spans - {span})
        ] or spans
    return mentions


def _find_triple_key(item: JsonObject) -> str | None:
    default = "relation" if isinstance(item.get("relation"), list) else None
    return next((key for key in _TRIPLE_KEYS if item.get(key) is not None), default)


def _count_qualifiers(row: Any) -> int:
    """An object of DuIE 2.0 may have further slots, such as the work in which a role is played."""
    tail = row.get("object") if isinstance(row, dict) else None
    return len(tail) - 1 if isinstance(tail, dict) and "@value" in tail else 0


def _get_first(item: JsonObject, keys: Iterable[str]) -> Any:
    return next((item[key] for key in keys if item.get(key) is not None), None)


def _parse_triple(row: Any, declared: dict[str, _Name]) -> tuple[_Name, str, _Name]:
    if is_string_list(row) and len(row) == 3:
        row = dict(zip(("head", "relation", "tail"), row, strict=True))
    row = check_type(row, dict, "a triple that is not [head, relation, tail]")
    head, tail = (
        _parse_name(
            _get_first(row, keys),
            _get_first(row, (f"{key}_{suffix}" for key in keys for suffix in ("type", "label"))),
            declared,
        )
        for keys in (_HEAD_KEYS, _TAIL_KEYS)
    )
    label = _get_first(row, _RELATION_KEYS)
    if not (isinstance(label, str) and label.strip()):
        raise InputError(f"the triple {format_value(row)} has no relation label.")
    return head, label, tail


def _parse_name(value: Any, label: Any, declared: dict[str, _Name]) -> _Name:
    if isinstance(label, dict):
        label = _get_first(label, _LABEL_KEYS)
    if isinstance(value, dict):
        value, label = _get_first(value, _NAME_KEYS), label or _get_first(value, _LABEL_KEYS[:2])
    if str(value) in declared:  # an entity's text or id
        value, label = declared[str(value)].text, label or declared[str(value)].label
    text = check_type(value, str, "an entity's text")
    return _Name(text, check_type(label or DEFAULT_ENTITY_LABEL, str, "a label"))


FORMAT = FormatSpec(
    "strings", parse_object=parse, matches_object=is_match, merge_objects=merge_rows
)
