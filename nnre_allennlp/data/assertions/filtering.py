"""Learns from the training data which unasserted pairs to remove, and removes them."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from nnre_allennlp.common.document import Document, Entity
from nnre_allennlp.data.assertions.english_scope import EnglishScope, is_negated, is_questioned
from nnre_allennlp.data.assertions.lists import assign_series, find_row_starts
from nnre_allennlp.data.tokenization.word_splitter import get_primary_language

MIN_EXEMPT_FRACTION = 0.04
"""The fraction of a label's gold relations from which a context counts as annotated."""

_NEGATIVE_LABEL = re.compile(r"\b(?:no|not|non|never|neg\w*|without|den(?:y|ie)\w*|absen\w+)\b")


class Context(StrEnum):
    """A context in which a text does not assert a relation between two entities."""

    NEGATED = "negated"
    QUESTIONED = "questioned"
    CROSS_ROW = "cross_row"
    SERIES = "series"


@dataclass(frozen=True)
class AssertionFilter:
    """Removes unasserted relations, and entities that are only punctuation.

    Attributes:
        language: The language of the texts. Negation and questions are detected only in English.
        exemptions: Each relation label with a context in which it is kept.
        keeps_punctuation: Whether an entity may lack letters and digits.
    """

    language: str
    exemptions: frozenset[tuple[str, Context]] = frozenset()
    keeps_punctuation: bool = False

    def filter_relations(self, document: Document) -> Document:
        """Return `document` without the relations that it does not assert."""
        contexts = classify_relations(document, self.language)
        relations = [
            relation
            for relation, context in zip(document.relations, contexts, strict=True)
            if context is None or (relation.label, context) in self.exemptions
        ]
        return replace(document, relations=relations)

    def filter_entities(self, document: Document) -> Document:
        """Return `document` without the entities that are only punctuation, or their relations."""
        if self.keeps_punctuation:
            return document
        return document.select_entities(lambda entity: not _is_punctuation(document, entity))

    def to_json(self) -> dict[str, Any]:
        """Return the learned fields as JSON values."""
        return {"exemptions": sorted(self.exemptions), "punctuation": self.keeps_punctuation}

    @classmethod
    def from_json(cls, language: str, stored: dict[str, Any]) -> AssertionFilter:
        """Return the filter for `language` from `stored`, the output of `to_json`."""
        exemptions = frozenset((label, Context(name)) for label, name in stored["exemptions"])
        return cls(language, exemptions, stored["punctuation"])


def learn_assertion_filter(
    documents: Sequence[Document], language: str, initial_filter: AssertionFilter | None = None
) -> AssertionFilter:
    """Return a filter that keeps what the annotations keep.

    A label is exempt in a context if its name is negative, or if at least two of its relations,
    and `MIN_EXEMPT_FRACTION` of them, are in that context.

    Args:
        documents: The training data.
        language: Its language.
        initial_filter: The filter of a warm start, whose exemptions remain.
    """
    initial_filter = initial_filter or AssertionFilter(language)
    totals = Counter(relation.label for document in documents for relation in document.relations)
    counts = Counter(
        (relation.label, context)
        for document in documents
        for relation, context in zip(
            document.relations, classify_relations(document, language), strict=True
        )
        if context
    )
    exemptions = {
        (label, context)
        for (label, context), count in counts.items()
        if count >= max(min(2, totals[label]), MIN_EXEMPT_FRACTION * totals[label])
    }
    exemptions.update((label, Context.NEGATED) for label in totals if _is_negative_label(label))
    has_punctuation = any(_is_punctuation(d, entity) for d in documents for entity in d.entities)
    return AssertionFilter(
        language,
        initial_filter.exemptions | exemptions,
        initial_filter.keeps_punctuation or has_punctuation,
    )


def classify_relations(document: Document, language: str) -> list[Context | None]:
    """Return the context of each relation of `document` in `language`, or None if asserted."""
    if not document.relations:
        return []
    row_starts = list(find_row_starts(document.text)) if "\n" in document.text else []
    series = assign_series(document)
    scope = EnglishScope(document) if get_primary_language(language) == "en" else None

    def classify_pair(head: int, tail: int) -> Context | None:
        pair = (document.entities[head], document.entities[tail])
        first, second = sorted(pair, key=lambda entity: entity.start)
        if bisect_right(row_starts, first.start) != bisect_right(row_starts, second.start):
            return Context.CROSS_ROW
        if head in series and series[head] == series.get(tail):
            return Context.SERIES
        if scope is None or (context := scope.get_context(first, second)) is None:
            return None
        if is_questioned(context):
            return Context.QUESTIONED
        return Context.NEGATED if is_negated(context) else None

    return [classify_pair(relation.head, relation.tail) for relation in document.relations]


def _is_punctuation(document: Document, entity: Entity) -> bool:
    return not any(map(str.isalnum, document.text_of(entity)))


def _is_negative_label(label: str) -> bool:
    return bool(_NEGATIVE_LABEL.search(re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", label).lower()))
