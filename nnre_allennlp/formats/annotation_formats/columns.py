"""The columns of Roth and Yih (2004).

A row holds a word, or a whole entity with "/" between its words. After a sentence's rows come its
relations, which point to rows.

    7   Peop   0   O   NNP/NNP   Ada/Okoro   O   O   O
    7   O      1   O   VBD       joined      O   O   O
    7   Org    2   O   NNP       Northwind   O   O   O

    0   2   Work_For
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from nnre_allennlp.common.document import AnnotationLevel, Document, Entity
from nnre_allennlp.common.file_io import (
    InputFile,
    check_length,
    format_line_location,
    read_numbered_lines,
)
from nnre_allennlp.formats.parsing.document_builder import DocumentBuilder, RawEntity, RawRelation
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.parsing.json_fields import format_value
from nnre_allennlp.formats.parsing.tokens import TREEBANK_ESCAPES, join_words, to_character_span
from nnre_allennlp.formats.report import ItemKind
from nnre_allennlp.formats.spec import FormatSpec

_ROW = re.compile(r"(\d+)\s+(\S+)\s+(\d+)\s+\S+\s+(\S+)\s+(\S+)(?:\s+\S+){3}")
_RELATION = re.compile(r"(\d+)\s+(\d+)\s+(\S+)")
_WORD = re.compile(r"(/|[^/]+)(?:/|$)")
_ESCAPES = {"COMMA": ",", **TREEBANK_ESCAPES}


@dataclass
class _Block:
    """One sentence. An entity is its row index, label, start and end token, and location."""

    sentence_id: str
    location: str
    length: int = 0
    words: list[str] = field(default_factory=list)
    entities: list[tuple[str, str, int, int, str]] = field(default_factory=list)
    relations: list[RawRelation] = field(default_factory=list)


def is_match(prefix: str) -> bool:
    """Return whether a file that starts with `prefix` has this format."""
    return _ROW.fullmatch(prefix.strip().partition("\n")[0].strip()) is not None


def read(input_file: InputFile, collector: ErrorCollector) -> Iterator[Document]:
    """Yield one document per sentence of `input_file`, reporting errors to `collector`."""
    block = None
    for line_number, raw_line in read_numbered_lines(input_file.path, collector.options.encoding):
        if not (line := raw_line.strip()):
            continue
        location = format_line_location(input_file.path, line_number)
        if row := _ROW.fullmatch(line):
            sentence, label, index, tags, words = row.groups()
            if block is None or sentence != block.sentence_id or index == "0":
                if block is not None:
                    yield _build_document(block, collector)
                block = _Block(sentence, location)
            first = len(block.words)
            block.words += _split_cell(words, tags)
            if label != "O":
                block.entities.append((index, label, first, len(block.words), location))
        elif block is not None and (relation := _RELATION.fullmatch(line)):
            block.relations.append(
                RawRelation(relation[1], relation[2], relation[3], location=location)
            )
        else:
            reason = (
                f"expected a row of 9 columns, or then a relation of 3, not {format_value(line)}."
            )
            collector.reject(ItemKind.LINE, location, reason)
            continue
        block.length += len(line)
        check_length(block.length, block.location)
    if block is not None:
        yield _build_document(block, collector)


def _split_cell(cell: str, tags: str) -> list[str]:
    """With a single tag, the cell is one word, and a slash in it is literal."""
    words = _WORD.findall(cell) if "/" in tags else [cell]
    return [_ESCAPES.get(word, word) for word in words]


def _build_document(block: _Block, collector: ErrorCollector) -> Document:
    text, tokens = join_words(block.words)
    builder = DocumentBuilder(
        Document(text, id=block.sentence_id, tokens=tokens, location=block.location), collector
    )
    if not collector.options.annotations:
        return builder.build(AnnotationLevel.NOTHING)
    for key, label, first, stop, location in block.entities:
        with builder.collect_errors(ItemKind.ENTITY, location):
            builder.declare_key(key)
            entity = Entity(*to_character_span(tokens, first, stop), label)
            builder.entities.append(RawEntity(key, entity, location=location))
    builder.relations = block.relations
    return builder.build(AnnotationLevel.ALL)


FORMAT = FormatSpec("columns", read, (".corp",), matches_prefix=is_match)
