"""Splits a document into excerpts, the unit that the page filters, paginates and draws.

A short document is one excerpt. Splitting long ones bounds the browser's work for any input.
"""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Collection
from itertools import pairwise
from typing import Any

from nnre_allennlp.common.document import Document
from nnre_allennlp.evaluation.html_report.marks import (
    Mark,
    build_entity_marks,
    build_relation_marks,
)
from nnre_allennlp.evaluation.matching import EntityKey

EXCERPT_LENGTH = 1000
QUOTE_LENGTH = 30
BREAKS = ("\n", ". ", "。", " ")
"""The separators at which a text is split, in order of preference."""

Excerpt = dict[str, Any]


def split_into_excerpts(
    gold: Document, predicted: Document, symmetric: Collection[str]
) -> list[Excerpt]:
    """Return the excerpts of `gold` and `predicted`, given the `symmetric` labels, for the script.

    An entity has a fragment in each excerpt that it overlaps. A relation is in the excerpts where
    its arguments start. Ids are unique per document, and entities' ids are in text order.
    """
    text = gold.text
    starts = _find_excerpt_starts(text)
    excerpts = [_create_excerpt(text[start:end]) for start, end in pairwise([*starts, len(text)])]

    def find_excerpt(offset: int) -> int:
        return bisect_right(starts, offset) - 1

    ids: dict[EntityKey, int] = {}
    for entity in build_entity_marks(gold, predicted):
        start, end, _ = entity.key
        ids[entity.key] = len(ids)
        for index in range(find_excerpt(start), bisect_left(starts, end)):
            excerpt, origin = excerpts[index], starts[index]
            fragment = {
                "start": _count_utf16_units(excerpt["text"][: max(start - origin, 0)]),
                "end": _count_utf16_units(excerpt["text"][: end - origin]),
                "continued": start < origin,
            }
            excerpt["entities"].append(
                {"id": ids[entity.key], **_describe_mark(entity), **fragment}
            )

    for relation_id, relation in enumerate(build_relation_marks(gold, predicted, symmetric)):
        head, tail, label = relation.key
        arguments = {
            "head": {"id": ids[head], "text": _quote_entity(text, head)},
            "tail": {"id": ids[tail], "text": _quote_entity(text, tail)},
            "symmetric": label in symmetric,
        }
        for index in {find_excerpt(head.start), find_excerpt(tail.start)}:
            excerpts[index]["relations"].append(
                {"id": relation_id, **_describe_mark(relation), **arguments}
            )
    return excerpts


def _find_excerpt_starts(text: str) -> list[int]:
    starts = [0]
    while len(text) - starts[-1] > EXCERPT_LENGTH:
        earliest, latest = starts[-1] + EXCERPT_LENGTH // 2, starts[-1] + EXCERPT_LENGTH
        split_points = (
            offset + len(mark)
            for mark in BREAKS
            if (offset := text.rfind(mark, earliest, latest)) >= 0
        )
        starts.append(next(split_points, latest))
    return starts


def _create_excerpt(text: str) -> Excerpt:
    return {"text": text, "direction": _detect_direction(text), "entities": [], "relations": []}


def _detect_direction(text: str) -> str:
    """Decide by the majority of letters. A browser uses the first, often a foreign name's."""
    if text.isascii():
        return "ltr"
    kinds = list(map(unicodedata.bidirectional, text))
    return "rtl" if kinds.count("R") + kinds.count("AL") > kinds.count("L") else "ltr"


def _describe_mark(mark: Mark) -> dict[str, str | None]:
    score = None if mark.score is None else f"{mark.score:.2f}"
    return {"label": mark.key.label, "outcome": mark.outcome, "score": score}


def _quote_entity(text: str, entity: EntityKey) -> str:
    end = min(entity.end, entity.start + QUOTE_LENGTH)
    return text[entity.start : end] + ("…" if end < entity.end else "")


def _count_utf16_units(text: str) -> int:
    """JavaScript indexes strings in UTF-16 units, and an emoji is two."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
