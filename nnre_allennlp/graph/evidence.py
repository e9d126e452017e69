"""Extracts the evidence of each relation in a document."""

import re
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import Any

from nnre_allennlp.common.document import PAGES_KEY, Document, Span
from nnre_allennlp.graph.facts import Evidence
from nnre_allennlp.graph.names import ABBREVIATED_TITLES

MAX_CONTEXT_LENGTH = 1000
"""The characters kept on each side of the arguments, which bounds unpunctuated text."""
_ABBREVIATIONS = {*ABBREVIATED_TITLES, "st", "mt", "no", "vs", "fig", "jan", "feb", "aug", "sept"}
_ABBREVIATIONS |= {"oct", "nov", "dec"}
_SENTENCE_END = re.compile(
    r"""[.!?।؟]["'”’)\]]{0,3}(?=\s+(?P<next>\S))|[。！？][」』”]?"""
    r"|\n(?=[ \t\r]*(?:\n|[-*•|#]\s|\d+[.)]\s))"  # before a blank line, list item or table row
)
_LAST_WORD = re.compile(r"\w*\Z")


def extract_evidence(document: Document, default_id: int) -> Iterator[Evidence]:
    """Yield one `Evidence` per relation of `document`, with `default_id` if it has no id."""
    text = document.text
    document_id = default_id if document.id is None else document.id
    boundaries = [0, *_find_sentence_boundaries(document), len(text)]
    metadata = _get_metadata(document)
    page_starts = document.extra.get(PAGES_KEY)
    has_pages = isinstance(page_starts, list) and set(map(type, page_starts)) == {int}
    sentences: dict[Span, tuple[str, int]] = {}  # Relations in one sentence share its string.
    for relation in document.relations:
        head, tail = document.entities[relation.head], document.entities[relation.tail]
        first, last = min(head.start, tail.start), max(head.end, tail.end)
        start = max(boundaries[bisect_right(boundaries, first) - 1], first - MAX_CONTEXT_LENGTH)
        end = min(boundaries[bisect_left(boundaries, last)], last + MAX_CONTEXT_LENGTH)
        start = first - len(text[start:first].lstrip())
        end = last + len(text[last:end].rstrip())
        sentence, start = sentences.setdefault((start, end), (text[start:end], start))
        page = bisect_right(document.extra[PAGES_KEY], first) if has_pages else None
        offsets = (head.start, head.end, tail.start, tail.end)
        yield Evidence(document_id, sentence, start, relation.score, *offsets, page, metadata)


def _find_sentence_boundaries(document: Document) -> Iterator[int]:
    if document.sentences is not None:
        yield from (start for start, _ in document.sentences)
    elif document.tokens is None:
        for match in _SENTENCE_END.finditer(document.text):
            if not match["next"] or not _continues_sentence(document.text, match):
                yield match.end()


def _continues_sentence(text: str, match: re.Match[str]) -> bool:
    if match["next"].islower() or match["next"] in ",;(":
        return True
    word = _LAST_WORD.findall(text, max(match.start() - 5, 0), match.start())[0]
    is_initial = len(word) == 1 and word.isalpha()
    return match[0] == "." and (is_initial or (word.istitle() and word.lower() in _ABBREVIATIONS))


def _get_metadata(document: Document) -> dict[str, Any]:
    """Return the user's keys, except a "sentence" that is the text itself."""
    return {
        sys.intern(key): value
        for key, value in document.extra.items()
        if not key.startswith("nnre_") and (key, value) != ("sentence", document.text)
    }
