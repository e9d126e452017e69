"""DocRED and Re-DocRED. Token ends are exclusive, counted within each sentence."""

from collections import defaultdict
from collections.abc import Hashable
from itertools import accumulate, chain, pairwise

from nnre_allennlp.common.document import AnnotationLevel, Document, Entity, Span
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.formats.parsing.alignment import add_concept_relations
from nnre_allennlp.formats.parsing.document_builder import DocumentBuilder, RawEntity
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.parsing.json_fields import (
    JsonObject,
    check_type,
    format_value,
    get_objects,
    get_required,
)
from nnre_allennlp.formats.parsing.tokens import join_words, to_character_span
from nnre_allennlp.formats.report import ItemKind
from nnre_allennlp.formats.spec import FormatSpec


def is_match(item: JsonObject) -> bool:
    """Return whether `item` has this format."""
    return "sents" in item and "vertexSet" in item


def parse(item: JsonObject, location: str, collector: ErrorCollector) -> Document:
    """Parse `item`, found at `location`, and report invalid annotations to `collector`."""
    sentences = [check_type(s, list, "a sentence") for s in get_required(item, "sents", list)]
    text, tokens = join_words(list(chain.from_iterable(sentences)))
    ranges = list(pairwise(accumulate(map(len, sentences), initial=0)))
    document = Document(text, id=item.get("title"), tokens=tokens, location=location)
    document.sentences = [to_character_span(tokens, a, b) for a, b in ranges if a < b]
    builder = DocumentBuilder(document, collector)
    if not collector.options.annotations:
        return builder.build(AnnotationLevel.NOTHING)
    mentions: defaultdict[Hashable, list[Span]] = defaultdict(list)
    entities: dict[Span, RawEntity] = {}
    for concept, group in enumerate(get_required(item, "vertexSet", list)):
        for mention in get_objects({"vertexSet": group}, "vertexSet"):
            with builder.collect_errors(ItemKind.ENTITY):
                index, pos = (
                    get_required(mention, "sent_id", int),
                    get_required(mention, "pos", list),
                )
                if not 0 <= index < len(ranges) or list(map(type, pos)) != [int, int]:
                    raise InputError(f"{format_value(mention)} has an invalid sent_id or pos.")
                span = to_character_span(tokens[slice(*ranges[index])], *pos)
                entity = Entity(*span, get_required(mention, "type", str))
                builder.declare_key(span, repeatable=True)
                entities.setdefault(span, RawEntity(span, entity))
                mentions[concept].append(span)
    builder.entities += entities.values()
    relations = [
        (get_required(row, "h", int), get_required(row, "r", str), get_required(row, "t", int))
        for row in get_objects(item, "labels")
    ]
    add_concept_relations(builder, mentions, relations, collector.report)
    return builder.build(AnnotationLevel.ALL if "labels" in item else AnnotationLevel.ENTITIES)


FORMAT = FormatSpec("docred", parse_object=parse, matches_object=is_match)
