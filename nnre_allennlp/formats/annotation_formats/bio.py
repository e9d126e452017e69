"""CoNLL columns with BIO, BIOES or BILOU tags, and optionally columns of relations and heads.

A row is an optional index, the word, any other columns and one tag per layer. With relations, it is
the index, the word, the tag, a list of labels and a list of the indices of their tails.
"""

import re
from collections.abc import Iterator, Sequence

from nnre_allennlp.common.document import AnnotationLevel, Document, Entity
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.file_io import InputFile, format_line_location, read_line_blocks
from nnre_allennlp.formats.parsing.document_builder import DocumentBuilder, RawEntity, RawRelation
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.parsing.json_fields import format_value
from nnre_allennlp.formats.parsing.tokens import join_words, to_character_span
from nnre_allennlp.formats.report import ItemKind
from nnre_allennlp.formats.spec import FormatSpec

_TAG = r"(?P<tag>O|[BIESLU]-\S+)"
_ROW = re.compile(rf"\S.*\s{_TAG}")
_CHUNK_TAG = re.compile(r"O|.-(?:NP|VP|PP|ADJP|ADVP|SBAR|PRT|CONJP|INTJ|LST|UCP)")
_RELATION_ROW = re.compile(
    rf"(?P<index>\d{{1,9}})\s+(?P<word>\S+)\s+{_TAG}\s+\[(?P<labels>.*)\]\s+\[(?P<tails>[\d, ]+)\]"
)
_DOCUMENT_START = re.compile(rf"-DOCSTART-|#doc\b(?!.*\s{_TAG}\s*$)")  # not a hashtag's row
_COMMENT = re.compile(rf"{_DOCUMENT_START.pattern}|# \w+ =")
MIN_ROW_COUNT = 3
MIN_ROW_FRACTION = 0.75


def is_match(prefix: str) -> bool:
    """Return whether the complete lines of `prefix` are rows of this format.

    A few may be invalid, so that `read` reports them and the file does not pass for plain text.
    """
    lines = [line.strip() for line in prefix.splitlines()[:-1] if not _COMMENT.match(line)]
    matches = [_match_row(line) for line in lines if line]
    tags = [match["tag"] for match in matches if match]
    min_fraction = MIN_ROW_FRACTION if set(tags) - {"O"} else 1
    return len(tags) >= max(MIN_ROW_COUNT, min_fraction * len(matches))


def read(input_file: InputFile, collector: ErrorCollector) -> Iterator[Document]:
    """Yield the sentences of `input_file`, reporting invalid ones to `collector`."""
    layout = None
    for block in read_line_blocks(input_file.path, collector.options.encoding, _DOCUMENT_START):
        lines = [(number, line.strip()) for number, line in block if not _COMMENT.match(line)]
        if lines:
            location = format_line_location(input_file.path, lines[0][0])
            with collector.collect_errors(ItemKind.DOCUMENT, location):
                rows = [_parse_row(line) for _, line in lines]
                layout = layout or _infer_columns(rows)
                yield _parse_sentence(rows, layout, location, collector)


def _match_row(line: str) -> re.Match[str] | None:
    return _RELATION_ROW.fullmatch(line) or _ROW.fullmatch(line)


def _parse_row(line: str) -> re.Match[str]:
    if (row := _match_row(line)) is None:
        raise InputError(f"expected a word and a tag such as B-PER, not {format_value(line)}.")
    return row


def _split_cells(row: re.Match[str]) -> list[str]:
    if row.re is _RELATION_ROW:
        return [row["word"], row["tag"]]
    return [cell.strip() for cell in row[0].split("\t" if "\t" in row[0] else None)]


def _infer_columns(rows: list[re.Match[str]]) -> tuple[int, int]:
    """Return the word's column and the column count, from a file's first sentence."""
    cells = list(map(_split_cells, rows))
    has_index = len(cells[0]) > 2 and any(
        all(row[0] == str(index) for index, row in enumerate(cells, start)) for start in (0, 1)
    )
    return int(has_index), len(cells[0])


def _parse_sentence(
    rows: list[re.Match[str]], layout: tuple[int, int], location: str, collector: ErrorCollector
) -> Document:
    word_column, column_count = layout
    for row in rows:
        if len(_split_cells(row)) != column_count:
            raise InputError(f"expected {column_count} columns in {format_value(row[0])}.")
    words, *columns = list(zip(*map(_split_cells, rows), strict=True))[word_column:]
    text, tokens = join_words(list(words))
    builder = DocumentBuilder(Document(text, tokens=tokens, location=location), collector)
    if not collector.options.annotations:
        return builder.build(AnnotationLevel.NOTHING)
    layers = [
        column
        for column in columns
        if all(re.fullmatch(_TAG, cell) for cell in column)
        and (column is columns[-1] or not all(map(_CHUNK_TAG.fullmatch, column)))
    ]
    keys: dict[int, int] = {}
    for first, stop, label in sorted({span for tags in layers for span in _decode_tags(tags)}):
        builder.declare_key(first, repeatable=True)
        entity = Entity(*to_character_span(tokens, first, stop), label)
        builder.entities.append(RawEntity(first, entity))
        keys |= dict.fromkeys(range(first, stop), first)
    if any(row.re is _ROW for row in rows):
        return builder.build(AnnotationLevel.ENTITIES)
    first_index = int(rows[0]["index"])
    for index, row in enumerate(rows):
        labels = re.findall(r"[^\s'\",]+", row["labels"])
        tails = [int(tail) - first_index for tail in re.findall(r"\d+", row["tails"])]
        if len(labels) != len(tails):
            raise InputError(f"{format_value(row[0])} must have one index per relation label.")
        builder.relations += [
            RawRelation(keys.get(index, index), keys.get(tail, tail), label)
            for label, tail in zip(labels, tails, strict=True)
            if label != "N"
        ]
    return builder.build(AnnotationLevel.ALL)


def _decode_tags(tags: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """An I tag that continues nothing starts an entity, as in IOB1."""
    first = 0
    for index, (tag, next_tag) in enumerate(zip(tags, [*tags[1:], "O"], strict=True)):
        continues = tag[0] in "BI" and next_tag[0] in "IEL" and tag[2:] == next_tag[2:]
        if not continues:
            if tag != "O":
                yield first, index + 1, tag[2:]
            first = index + 1


FORMAT = FormatSpec("bio", read, (".bio", ".iob", ".conll"), matches_prefix=is_match)
