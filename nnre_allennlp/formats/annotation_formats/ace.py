"""ACE 2005 and 2007: an .apf.xml whose offsets count the characters of an .sgm without its tags.

The END of a <charseq> is inclusive, and that of a <charspan> exclusive.
"""

import html
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from nnre_allennlp.common.document import MENTION_TYPE_KEY, AnnotationLevel, Document, Entity
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.file_io import InputFile, format_line_location, read_text
from nnre_allennlp.formats.parsing.document_builder import DocumentBuilder, RawEntity, RawRelation
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.parsing.offsets import LF_AS_TWO
from nnre_allennlp.formats.report import ItemKind
from nnre_allennlp.formats.spec import FormatSpec

_TAG = re.compile(r"<[^<>]*>")
_LOCATION = "nnre location"  # No attribute in XML has a space in its name.
_OTHER_MENTIONS = {"event_mention": "event", "value_mention": "value", "timex2_mention": "time"}


def read(input_file: InputFile, collector: ErrorCollector) -> Iterator[Document]:
    """Yield the document of the .apf.xml `input_file`, reporting errors to `collector`."""
    path, options = input_file.path, collector.options
    text = _TAG.sub("", read_text(input_file.text_path, options.encoding))
    builder = DocumentBuilder(
        Document(text, id=input_file.name, location=str(path)), collector, [LF_AS_TWO]
    )
    if not options.annotations:
        yield builder.build(AnnotationLevel.NOTHING)
        return
    markup, annotations = read_text(path, options.encoding), None
    with builder.collect_errors(ItemKind.DOCUMENT):
        annotations = _parse_document_element(markup, path)
    if annotations is None:
        return

    _add_entities(annotations, builder, collector)
    _add_relations(annotations, builder, collector)
    for tag, kind in _OTHER_MENTIONS.items():
        count = len(annotations.findall(f"*/{tag}"))
        collector.report.count(kind, "omitted: only entities and relations are read", count)
    yield builder.build(AnnotationLevel.ALL)


def _parse_document_element(markup: str, path: Path) -> Element:
    def create_located_element(tag: str, attributes: dict[str, str]) -> Element:
        return Element(
            tag, {**attributes, _LOCATION: format_line_location(path, expat.CurrentLineNumber)}
        )

    parser = DefusedXMLParser(target=TreeBuilder(element_factory=create_located_element))
    expat = parser.parser
    try:
        parser.feed(markup)
        root: Element = parser.close()
    except ParseError as error:
        raise InputError(f"this is not well-formed XML: {error}.") from error
    except DefusedXmlException as error:
        raise InputError(
            "it declares XML entities, which are never expanded. Remove them."
        ) from error
    documents = root.findall("document")
    if len(documents) != 1:
        raise InputError(f"expected one <document> in <source_file>, not {len(documents)}.")
    return documents[0]


def _add_entities(
    annotations: Element, builder: DocumentBuilder, collector: ErrorCollector
) -> None:
    options = collector.options
    for entity in annotations.iterfind("entity"):
        for mention in entity.iterfind("entity_mention"):
            location = mention.attrib[_LOCATION]
            with builder.collect_errors(ItemKind.ENTITY, location):
                key = _get_attribute(mention, "ID")
                builder.declare_key(key)
                mention_type = _get_attribute(mention, "TYPE")
                if mention_type not in options.ace_mention_types:
                    collector.report.count(ItemKind.ENTITY, f"omitted: mention type {mention_type}")
                    continue
                start, end, stored_text = _parse_offsets(
                    mention, options.ace_span, builder.document.text
                )
                label = _get_label(entity, options.ace_entity_label)
                parsed_entity = Entity(start, end, label, extra={MENTION_TYPE_KEY: mention_type})
                builder.entities.append(RawEntity(key, parsed_entity, stored_text, location))


def _add_relations(
    annotations: Element, builder: DocumentBuilder, collector: ErrorCollector
) -> None:
    for relation in annotations.iterfind("relation"):
        mentions = relation.findall("relation_mention")
        if not mentions:
            collector.report.count(ItemKind.RELATION, "omitted: not mentioned in the text")
        for mention in mentions:
            location = mention.attrib[_LOCATION]
            with builder.collect_errors(ItemKind.RELATION, location):
                head, tail = (_get_argument(mention, role) for role in ("Arg-1", "Arg-2"))
                label = _get_label(relation, collector.options.ace_relation_label)
                builder.relations.append(RawRelation(head, tail, label, location=location))


def _parse_offsets(mention: Element, part: str, text: str) -> tuple[int, int, str | None]:
    for tag, end_adjustment in ("charseq", 1), ("charspan", 0):
        if (span := mention.find(f"{part}/{tag}")) is None:
            continue
        try:
            start, end = int(span.attrib["START"]), int(span.attrib["END"]) + end_adjustment
        except (KeyError, ValueError):  # fmt: skip
            raise InputError(f"<{tag}> needs integers for START and END.") from None
        # Offsets count the five characters of "&amp;", which the XML parser has made one.
        covered_text = text[start:end]
        is_escaped = html.unescape(covered_text).split() == (span.text or "").split()
        return start, end, covered_text if is_escaped else span.text
    raise InputError(f"<entity_mention> has no <{part}> with a <charseq>.")


def _get_argument(mention: Element, role: str) -> str:
    argument = mention.find(f"relation_mention_argument[@ROLE='{role}']")
    if argument is None:
        raise InputError(f'<relation_mention> has no argument with ROLE="{role}".')
    return _get_attribute(argument, "REFID")


def _get_label(element: Element, detail: str) -> str:
    kind, subtype = _get_attribute(element, "TYPE"), element.get("SUBTYPE")
    return f"{kind}.{subtype}" if detail == "subtype" and subtype else kind


def _get_attribute(element: Element, name: str) -> str:
    if name not in element.attrib:
        raise InputError(f"<{element.tag}> has no {name}.")
    return element.attrib[name]


def is_superseded(path: Path) -> bool:
    """Return whether `path` is from an earlier annotation pass than its timex2norm copy."""
    is_earlier_pass = path.parent.name in ("fp1", "fp2", "adj")
    return is_earlier_pass and (path.parent.with_name("timex2norm") / path.name).exists()


FORMAT = FormatSpec("ace", read, (".apf.xml",), text_suffix=".sgm", is_superseded=is_superseded)
