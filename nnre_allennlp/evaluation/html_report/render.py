"""Renders the page: the template with its style, scripts and the documents as JSON."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from importlib import resources
from string import Template
from typing import Any

from nnre_allennlp.common.document import AnnotationLevel, Document
from nnre_allennlp.evaluation.html_report.excerpts import split_into_excerpts
from nnre_allennlp.evaluation.matching import DocumentPair
from nnre_allennlp.evaluation.scores import COUNTS_COLUMNS, GroupedCounts, Scores, format_counts_row
from nnre_allennlp.formats import records

SCRIPTS = ("elements.js", "wrapping.js", "layout.js", "drawing.js", "page.js")

Table = list[list[str]]
"""Headings, the totals, and a row for each label."""


def render_documents(
    documents: Sequence[Document],
    title: str,
    symmetric: Collection[str] = (),
    is_embedded: bool = False,
) -> str:
    """Return a page with `title` that shows `documents`, given the `symmetric` labels.

    With `is_embedded`, it has no header or filters.
    """
    pairs = [(Document(d.text, annotated=AnnotationLevel.NOTHING, id=d.id), d) for d in documents]
    tables = {
        "entity": _build_count_table("entities", (e.label for d in documents for e in d.entities)),
        "relation": _build_count_table(
            "relations", (r.label for d in documents for r in d.relations)
        ),
    }
    style = "header, nav { display: none; }" if is_embedded else ""
    return _render_page(pairs, symmetric, style, title=title, tables=tables, scored=False)


def render_errors(
    pairs: Sequence[DocumentPair], title: str, symmetric: Collection[str] = ()
) -> str:
    """Return a page with `title` that shows the scores and errors of `pairs`.

    `symmetric` lists the symmetric relation labels.
    """
    scores = Scores.of(pairs, symmetric)
    tables = {
        "entity": _build_score_table("entities", scores.entities),
        "relation": _build_score_table("relations", scores.relations),
    }
    return _render_page(pairs, symmetric, title=title, tables=tables, scored=True)


def _build_count_table(name: str, labels: Iterable[str]) -> Table:
    counts = Counter(labels)
    rows = [[label, str(count)] for label, count in sorted(counts.items())]
    return [["", "count"], [name, str(counts.total())], *rows]


def _build_score_table(name: str, grouped: GroupedCounts[str]) -> Table:
    rows = [format_counts_row(label, counts) for label, counts in sorted(grouped.groups.items())]
    return [["", *COUNTS_COLUMNS], format_counts_row(name, grouped.total), *rows]


def _render_page(
    pairs: Sequence[DocumentPair], symmetric: Collection[str], extra_style: str = "", **header: Any
) -> str:
    documents = [
        {
            "name": f"document {ordinal}" if gold.id is None else str(gold.id),
            "error": str(predicted.extra["error"]) if records.is_error(predicted) else None,
            "excerpts": split_into_excerpts(gold, predicted, symmetric),
        }
        for ordinal, (gold, predicted) in enumerate(pairs, start=1)
    ]
    data = json.dumps({**header, "documents": documents}, separators=(",", ":"))
    return Template(_read_asset("template.html")).substitute(
        style=_read_asset("style.css") + extra_style,
        script="\n".join(map(_read_asset, SCRIPTS)),
        data=data.replace("<", "\\u003c"),  # so that no text can close the element that holds it
    )


def _read_asset(name: str) -> str:
    return (resources.files(__package__) / name).read_text(encoding="utf-8")
