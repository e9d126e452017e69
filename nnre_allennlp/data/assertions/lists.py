"""Finds the list items and table rows of plain text, and series of entities within a line."""

import re
from collections.abc import Iterator
from itertools import pairwise

from nnre_allennlp.common.document import Document

MAX_UNMARKED_ROW_LENGTH = 80
MIN_COMMA_SERIES_LENGTH = 4
"""A shorter series may be one address, such as "Reno, Nevada, USA"."""

_PARAGRAPH = re.compile(r"(?:^[^\S\n]*\S.*\n?)+", re.MULTILINE)
_LINE = re.compile(r".+")
_MARKER = re.compile(r"\s*(?:[-*+–—]\s|[•‣◦▪●·]|\(?(?:\d{1,3}|[a-zA-Z]|[ivx]+)[.)]\s|#+\s)")
_CELL_SEPARATOR = re.compile(r"\S *[\t|]\s*\S|\w {3,}\w")
_SENTENCE_END = re.compile(r"(?<!\bInc)(?<!\bLtd)(?<!\bCorp)(?<!\bCo)[.!?。！？।؟][\"'”’)]*\s*$")
_SERIES_SEPARATOR = re.compile(r"\s*(?:[,;、，]\s*|,?\s*(?P<conjunction>and|or|&)\s+)")


def find_row_starts(text: str) -> Iterator[int]:
    """Yield, in order, the offsets in `text` that separate headings, list items and table rows."""
    for paragraph in _PARAGRAPH.finditer(text):
        lines = list(_LINE.finditer(text, *paragraph.span()))
        is_terminated = bool(_SENTENCE_END.search(lines[-1][0][-20:]))
        if len(lines) > 1:
            rows = [m for m in lines if _MARKER.match(m[0]) or _CELL_SEPARATOR.search(m[0])]
            if len(rows) > 1:
                yield from (row.start() for row in rows)
            elif not is_terminated and all(_is_unmarked_row(line[0]) for line in lines):
                yield from (line.start() for line in lines)
        if not is_terminated:
            yield paragraph.end()


def assign_series(document: Document) -> dict[int, int]:
    """Map each entity of `document` in a series, such as "A, B and C", to the series' first."""
    entities = document.entities
    series: dict[int, int] = {}
    members: list[int] = []
    for left, right in pairwise(sorted(range(len(entities)), key=lambda i: entities[i].start)):
        separator = _SERIES_SEPARATOR.fullmatch(
            document.text, entities[left].end, entities[right].start
        )
        if separator is None or entities[left].label != entities[right].label:
            members = []
            continue
        members = members or [left]
        members.append(right)
        # "Reno, Nevada, and Boise" may be two places, while "Paris, London and Rome" is three.
        is_closed = separator["conjunction"] and "," not in separator[0]
        if len(members) >= MIN_COMMA_SERIES_LENGTH or is_closed:
            series.update(dict.fromkeys(members[-MIN_COMMA_SERIES_LENGTH:], members[0]))
        if separator["conjunction"]:
            members = []
    return series


def _is_unmarked_row(line: str) -> bool:
    return len(line) <= MAX_UNMARKED_ROW_LENGTH and not line.lstrip()[0].islower()
