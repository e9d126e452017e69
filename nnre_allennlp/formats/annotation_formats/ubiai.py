"""UBIAI's JSON. Its "tokens" are the entities, and a relation names their `token_start`."""

from nnre_allennlp.common.document import AnnotationLevel, Document, Entity
from nnre_allennlp.formats.parsing.document_builder import DocumentBuilder, RawEntity, RawRelation
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.parsing.json_fields import (
    JsonObject,
    get_objects,
    get_optional,
    get_required,
    omit_keys,
)
from nnre_allennlp.formats.parsing.offsets import UTF16
from nnre_allennlp.formats.report import ItemKind
from nnre_allennlp.formats.spec import FormatSpec


def is_match(item: JsonObject) -> bool:
    """Return whether `item` has this format."""
    return isinstance(item.get("document"), str) and isinstance(item.get("tokens"), list)


def parse(item: JsonObject, location: str, collector: ErrorCollector) -> Document:
    """Parse `item`, found at `location`, and report invalid annotations to `collector`."""
    extra = omit_keys(item, {"document", "documentName", "tokens", "relations"})
    text, document_id = get_required(item, "document", str), item.get("documentName")
    document = Document(text, id=document_id, extra=extra, location=location)
    builder = DocumentBuilder(document, collector, [UTF16])
    if not collector.options.annotations:
        return builder.build(AnnotationLevel.NOTHING)
    for token in get_objects(item, "tokens"):
        with builder.collect_errors(ItemKind.ENTITY):
            key, start, end = (get_required(token, k, int) for k in ("token_start", "start", "end"))
            builder.declare_key(key, repeatable=True)
            entity = Entity(start, end, get_required(token, "entityLabel", str))
            builder.entities.append(RawEntity(key, entity, get_optional(token, "text", str)))
    for relation in get_objects(item, "relations"):
        with builder.collect_errors(ItemKind.RELATION):
            head, tail = get_required(relation, "head", int), get_required(relation, "child", int)
            label = get_required(relation, "relationLabel", str)
            builder.relations.append(RawRelation(head, tail, label))
    return builder.build(AnnotationLevel.ALL if "relations" in item else AnnotationLevel.ENTITIES)


FORMAT = FormatSpec("ubiai", parse_object=parse, matches_object=is_match)
