"""PubTator: a title, an abstract, mentions in character offsets, and relations between concepts."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import tee

from nnre_allennlp.common.document import AnnotationLevel, Document, Entity, Span
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.file_io import InputFile, format_line_location, read_line_blocks
from nnre_allennlp.formats.parsing.alignment import ConceptRelation, add_concept_relations
from nnre_allennlp.formats.parsing.document_builder import DocumentBuilder, RawEntity
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.parsing.json_fields import format_value
from nnre_allennlp.formats.parsing.offsets import UTF16
from nnre_allennlp.formats.report import ItemKind
from nnre_allennlp.formats.spec import FormatSpec

_TEXT = re.compile(r"([^\s|]+)\|[ta]\|(.*)")
_MENTION = re.compile(r"\S+\t(\d{1,9})\t(\d{1,9})\t([^\t]*)\t([^\t]+)(?:\t([^\t]*).*)?")
_RELATION = re.compile(r"\S+\t(\D[^\t]*)\t([^\t]+)\t([^\t]+).*")


def read(input_file: InputFile, collector: ErrorCollector) -> Iterator[Document]:
    """Yield the documents of `input_file`, reporting invalid lines to `collector`."""
    blocks, lookahead = tee(read_line_blocks(input_file.path, collector.options.encoding))
    has_relations = collector.options.annotations and any(
        _RELATION.fullmatch(line) for block in lookahead for _, line in block
    )
    del lookahead  # Otherwise `tee` buffers the rest of the file.
    level = AnnotationLevel.ALL if has_relations else AnnotationLevel.ENTITIES
    for block in blocks:
        parts = [match for _, line in block if (match := _TEXT.fullmatch(line))]
        location = format_line_location(input_file.path, block[0][0])
        if len({part[1] for part in parts}) != 1:
            reason = 'expected one document, starting with "ID|t|title", then a blank line.'
            collector.reject(ItemKind.DOCUMENT, location, reason)
            continue
        document = Document(" ".join(part[2] for part in parts), id=parts[0][1], location=location)
        builder = DocumentBuilder(document, collector, [UTF16])
        lines = block[len(parts) :] if collector.options.annotations else []
        mentions: defaultdict[Hashable, list[Span]] = defaultdict(list)
        relations: list[ConceptRelation] = []
        for line_number, line in lines:
            location, line = format_line_location(input_file.path, line_number), line.strip()
            with builder.collect_errors(ItemKind.LINE, location):
                if match := _MENTION.fullmatch(line):
                    span = int(match[1]), int(match[2])
                    builder.declare_key(span, repeatable=True)
                    entity = Entity(*span, match[4])
                    builder.entities.append(RawEntity(span, entity, match[3], location))
                    for concept in _split_concepts(match[5] or ""):
                        mentions[concept].append(span)
                elif match := _RELATION.fullmatch(line):
                    relations.append((match[2], match[1], match[3]))
                else:
                    raise InputError(f"{format_value(line)} is not a mention or a relation.")
        add_concept_relations(builder, mentions, relations, collector.report)
        yield builder.build(level if lines else AnnotationLevel.NOTHING)


def _split_concepts(identifiers: str) -> set[str]:
    """Corpora differ in their separator, and a variant's own identifier contains "|"."""
    return {*re.split("[,;]", identifiers), *re.split("[,;|]", identifiers), identifiers}


FORMAT = FormatSpec(
    "pubtator", read, (".pubtator",), matches_prefix=lambda s: bool(re.match(r"\s*[^\s|]+\|t\|", s))
)
