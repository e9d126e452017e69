"""A CSV with one row for each relation, for spreadsheets and graph databases."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path

from nnre_allennlp.common.document import Document, Entity
from nnre_allennlp.common.spreadsheets import escape_formulas
from nnre_allennlp.formats.parsing.output_files import open_output_file
from nnre_allennlp.formats.parsing.unsupported_features import Feature, report_unsupported_features
from nnre_allennlp.formats.report import ItemKind, Report
from nnre_allennlp.formats.spec import FormatSpec

COLUMNS = (
    *("id", "head", "relation", "tail", "score"),
    *("head_label", "head_start", "head_end", "tail_label", "tail_start", "tail_end", "context"),
)
_MARGIN = 60
_MAX_CONTEXT_LENGTH = 500


def write(documents: Iterable[Document], path: Path, report: Report) -> None:
    """Write one row per relation of `documents` to `path`, counting omissions in `report`."""
    with open_output_file(path, "utf-8-sig") as file:  # Excel detects UTF-8 only by this mark
        csv.writer(file).writerow(COLUMNS)
        csv.writer(file, quoting=csv.QUOTE_STRINGS).writerows(_build_rows(documents, report))


def _build_rows(documents: Iterable[Document], report: Report) -> Iterator[list[object]]:
    for ordinal, document in enumerate(documents, 1):
        report_unsupported_features(
            document, report, Feature.FRAGMENTS | Feature.DOCUMENT_KEYS | Feature.ANNOTATION_KEYS
        )
        argument_indices = {
            end for relation in document.relations for end in (relation.head, relation.tail)
        }
        report.count(
            ItemKind.ENTITY,
            "omitted: in no relation",
            len(document.entities) - len(argument_indices),
        )
        for relation in document.relations:
            head, tail = document.entities[relation.head], document.entities[relation.tail]
            row = (
                ordinal if document.id is None else str(document.id),
                *(document.text_of(head), relation.label, document.text_of(tail), relation.score),
                *(head.label, head.start, head.end, tail.label, tail.start, tail.end),
                _format_context(document.text, head, tail),
            )
            yield [_escape_cell(cell, report) if isinstance(cell, str) else cell for cell in row]


def _format_context(text: str, head: Entity, tail: Entity) -> str:
    start = max(min(head.start, tail.start) - _MARGIN, 0)
    end = min(max(head.end, tail.end) + _MARGIN, len(text))
    half = _MAX_CONTEXT_LENGTH // 2
    is_long = end - start > _MAX_CONTEXT_LENGTH
    context = (
        f"{text[start : start + half]} … {text[end - half : end]}" if is_long else text[start:end]
    )
    return " ".join(context.split())


def _escape_cell(cell: str, report: Report) -> str:
    """Escape formulas, which a spreadsheet would evaluate."""
    escaped = escape_formulas(cell)
    if escaped.count("'") > cell.count("'"):
        report.count("cell", "given a leading apostrophe, to stay text in a spreadsheet")
    return escaped


FORMAT = FormatSpec("csv", write=write, output_suffixes=(".csv",))
