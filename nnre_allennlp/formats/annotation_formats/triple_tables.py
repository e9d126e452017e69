"""A spreadsheet with one triple per row: a sentence, a head, a relation and a tail."""

import re
from collections.abc import Iterable, Iterator

from nnre_allennlp.common.document import Document
from nnre_allennlp.formats.annotation_formats import string_triples
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.report import ItemKind
from nnre_allennlp.formats.spec import LocatedObject


def is_match(columns: Iterable[str]) -> bool:
    """Return whether a table with `columns` has this format."""
    return string_triples.is_triple_row(dict.fromkeys(map(_normalize_name, columns)))


def parse_rows(rows: Iterable[LocatedObject], collector: ErrorCollector) -> Iterator[Document]:
    """Yield one document per sentence of `rows`, reporting invalid ones to `collector`."""
    items = (
        (location, {_normalize_name(k): "" if v is None else str(v) for k, v in row.items()})
        for location, row in rows
    )
    for location, item in string_triples.merge_rows(items, collector):
        with collector.collect_errors(ItemKind.DOCUMENT, location):
            yield string_triples.parse(item, location, collector)


def _normalize_name(column: str) -> str:
    return re.sub("[ -]", "_", column.lower())
