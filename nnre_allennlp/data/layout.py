"""How a corpus maps onto tables. The layout is learned from training data and archived."""

import json
import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from nnre_allennlp.common import namespaces
from nnre_allennlp.common.annotations import Annotation, Mention, RelationMention
from nnre_allennlp.common.document import Document
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.validation import check_setting
from nnre_allennlp.data.assertions.filtering import AssertionFilter, learn_assertion_filter
from nnre_allennlp.data.labels import (
    DirectedLabel,
    LabelScheme,
    RelationSignature,
    assign_diagonals,
    collect_cell_labels,
)
from nnre_allennlp.data.passages import DocumentPassages, align_annotations, is_word_aligned
from nnre_allennlp.data.tokenization.tokenizer import GRAINS, Tokenizer, Words, get_grains

FORMAT_VERSION = 2
"""Version 2 adds entity labels from warm starts. A layout without any is written as version 1."""

# A finer grain, a longer passage or another diagonal slows every sentence, so each is increased
# only until it covers these fractions of the training data.
MIN_WORD_ALIGNMENT = 0.995
MIN_PART_ALIGNMENT = 0.95
PASSAGE_ENTITY_COVERAGE = 0.995
PASSAGE_RELATION_COVERAGE = 0.99
DIAGONAL_COVERAGE = 0.998
MAX_SENTENCE_COUNT = 8
MAX_DIAGONAL_COUNT = 8

LANGUAGE_CODE = re.compile(r"[A-Za-z]{2,3}([-_]\w+)*")


@dataclass(frozen=True)
class LayoutSettings:
    """The layout keys of a config. None is learned from the data; see docs/configuration.md."""

    language: str = "en"
    symmetric: Sequence[str] = ()
    schema: Sequence[Sequence[str]] | bool = True
    grain: str | None = None
    passage_sentences: int | None = None
    diagonals: int | None = None

    def __post_init__(self) -> None:
        is_code = isinstance(self.language, str) and bool(LANGUAGE_CODE.fullmatch(self.language))
        self._check("language", is_code, 'a code such as "en", or "xx" for any language')
        self._check("symmetric", _are_labels(self.symmetric), "a list of relation labels")
        self._check(
            "schema",
            isinstance(self.schema, bool) or _are_signatures(self.schema),
            "true, false or a list of [head label, relation label, tail label]",
        )
        self._check("grain", self.grain in (None, *GRAINS), f"one of {', '.join(GRAINS)}")
        for name in ("passage_sentences", "diagonals"):
            count = getattr(self, name)
            self._check(name, count is None or (type(count) is int and count > 0), "1 or more")

    def _check(self, name: str, is_valid: bool, expected: str) -> None:
        check_setting(name, getattr(self, name), is_valid, expected)


@dataclass(frozen=True)
class Layout:
    """How text is split into passages, and the labels of their tables."""

    language: str
    grain: str
    passage_sentences: int
    labels: LabelScheme
    assertion_filter: AssertionFilter | None = None
    """None if the archive does not record what its training data asserts."""

    def split_document(self, document: Document) -> DocumentPassages:
        """Return the passages of `document`. Its annotations do not affect them."""
        words = Tokenizer(self.language, self.grain)(document)
        return DocumentPassages(document, words, self.passage_sentences)

    def merge_passages(
        self, passages: DocumentPassages, annotations: Sequence[Annotation]
    ) -> Document:
        """Return the document of `passages` with `annotations`, one per passage, as its own."""
        merged = passages.merge(annotations, may_overlap=self.labels.diagonals > 1)
        return passages.build_document(merged, self.labels.symmetric)

    def to_json(self) -> str:
        """Return the layout as an archive stores it."""
        labels = self.labels
        return json.dumps(
            {
                "format_version": FORMAT_VERSION if labels.added_entities else 1,
                "language": self.language,
                "grain": self.grain,
                "passage_sentences": self.passage_sentences,
                "entities": labels.entities,
                "cells": labels.cells,
                "schema": None if labels.schema is None else sorted(labels.schema),
                "symmetric": sorted(labels.symmetric),
                "diagonals": labels.diagonals,
                "added": labels.added_entities,
                "assertions": self.assertion_filter and self.assertion_filter.to_json(),
            }
        )

    @classmethod
    def from_json(cls, text: str) -> Layout:
        """Parse `text`, the output of `to_json`. A newer format version raises InputError."""
        stored = json.loads(text)
        if stored["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"This model has format version {stored['format_version']}, and this release reads "
                f"up to {FORMAT_VERSION}. Upgrade nnre_allennlp."
            )
        labels = LabelScheme(
            entities=tuple(stored["entities"]),
            cells=tuple(
                tuple(DirectedLabel(*directed_label) for directed_label in cell)
                for cell in stored["cells"]
            ),
            schema=None if stored["schema"] is None else _to_schema(stored["schema"]),
            symmetric=frozenset(stored["symmetric"]),
            diagonals=stored["diagonals"],
            added_entities=tuple(stored.get("added", ())),
        )
        language, assertions = stored["language"], stored.get("assertions")
        assertion_filter = AssertionFilter.from_json(language, assertions) if assertions else None
        return cls(language, stored["grain"], stored["passage_sentences"], labels, assertion_filter)


def read_archived_layout(archive: str, unpacked_directory: Path) -> Layout:
    """Return the layout of `archive`, which is unpacked in `unpacked_directory`.

    Raises:
        InputError: If the archive contains no extractor.
    """
    path = unpacked_directory / "vocabulary" / f"{namespaces.LAYOUT}.txt"
    if not path.exists():
        raise InputError(f"{archive} contains no model of entities and relations.")
    return Layout.from_json(path.read_text(encoding="utf-8"))


def learn_layout(
    documents: Sequence[Document], settings: LayoutSettings, initial_layout: Layout | None = None
) -> Layout:
    """Return the smallest layout that represents nearly all annotations.

    Args:
        documents: The training data.
        settings: The configured parts of the layout.
        initial_layout: The layout of a warm start, which the result extends.

    Raises:
        InputError: If there are no entities, or `settings` names an unknown label.
    """
    initial_labels = (
        initial_layout.labels if initial_layout else LabelScheme((), ((),), schema=frozenset())
    )
    if initial_layout and initial_layout.language == settings.language:
        settings = replace(settings, grain=settings.grain or initial_layout.grain)
    grain, words = _tokenize(documents, settings)
    annotations = list(map(align_annotations, documents, words, strict=False))
    entity_labels = {mention.label for annotation in annotations for mention in annotation.mentions}
    relations = (relation for annotation in annotations for relation in annotation.relations)
    signatures = Counter((head.label, label, tail.label) for head, label, tail in relations)
    if not entity_labels:
        raise InputError("The training data has no entities, so there is nothing to learn.")
    added = sorted(entity_labels - set(initial_labels.entities)) if initial_layout else []
    entity_labels.update(initial_labels.entities)
    relation_labels = {label for _, label, _ in signatures} | initial_labels.relations
    _check_labels_exist("symmetric", settings.symmetric, relation_labels)
    symmetric = initial_labels.symmetric.union(settings.symmetric)

    schema = None
    if not isinstance(settings.schema, bool):
        schema = _to_schema(settings.schema)
        _check_labels_exist("schema", [label for _, label, _ in schema], relation_labels)
        _check_labels_exist("schema", [end for h, _, t in schema for end in (h, t)], entity_labels)
    elif settings.schema and initial_labels.schema is not None:
        schema = _learn_schema(signatures) | initial_labels.schema

    labels = LabelScheme(
        entities=tuple(sorted(entity_labels)),
        cells=tuple(
            dict.fromkeys(initial_labels.cells + collect_cell_labels(annotations, symmetric))
        ),
        schema=schema,
        symmetric=symmetric,
        diagonals=settings.diagonals
        or max(_compute_diagonal_count(annotations), initial_labels.diagonals),
        added_entities=(*initial_labels.added_entities, *added),
    )
    sentences = settings.passage_sentences or max(
        _compute_sentence_count(annotations, words),
        initial_layout.passage_sentences if initial_layout else 1,
    )
    initial_filter = initial_layout.assertion_filter if initial_layout else None
    assertion_filter = learn_assertion_filter(documents, settings.language, initial_filter)
    return Layout(settings.language, grain, sentences, labels, assertion_filter)


def _tokenize(documents: Sequence[Document], settings: LayoutSettings) -> tuple[str, list[Words]]:
    """Return the coarsest grain whose boundaries match the entities, and its words."""
    min_alignment = {"words": MIN_WORD_ALIGNMENT, "parts": MIN_PART_ALIGNMENT, "characters": 0.0}
    entity_count = sum(len(document.entities) for document in documents)
    attempts: list[tuple[int, str, list[Words]]] = []
    for grain in [settings.grain] if settings.grain else get_grains(settings.language):
        words = list(map(Tokenizer(settings.language, grain), documents))
        aligned_count = sum(
            is_word_aligned(entity, document_words)
            for document, document_words in zip(documents, words, strict=True)
            for entity in document.entities
        )
        attempts.append((aligned_count, grain, words))
        if aligned_count >= min_alignment[grain] * entity_count:
            break
    _, grain, words = max(attempts, key=lambda attempt: attempt[0])
    return grain, words


def _learn_schema(counts: Counter[RelationSignature]) -> frozenset[RelationSignature]:
    """Return the observed signatures, generalized for relations that may have unobserved ones.

    A signature that occurs only once suggests unobserved ones (Good-Turing), so that relation may
    then connect any of its head labels to any of its tail labels.
    """
    schema = set(counts)
    for relation in {label for (_, label, _), count in counts.items() if count == 1}:
        heads = {head for head, label, _ in counts if label == relation}
        tails = {tail for _, label, tail in counts if label == relation}
        schema.update(product(heads, [relation], tails))
    return frozenset(schema)


def _compute_sentence_count(annotations: Sequence[Annotation], words: Sequence[Words]) -> int:
    def count_sentences(item: Mention | RelationMention, starts: list[int]) -> int:
        return bisect_left(starts, item.end) - bisect_right(starts, item.start) + 1

    mention_extents, relation_extents = [], []
    for annotation, document_words in zip(annotations, words, strict=True):
        starts = document_words.sentence_starts
        mention_extents += [count_sentences(mention, starts) for mention in annotation.mentions]
        relation_extents += [count_sentences(relation, starts) for relation in annotation.relations]
    return max(
        _compute_quantile(PASSAGE_ENTITY_COVERAGE, mention_extents, MAX_SENTENCE_COUNT),
        _compute_quantile(PASSAGE_RELATION_COVERAGE, relation_extents, MAX_SENTENCE_COUNT),
    )


def _compute_diagonal_count(annotations: Sequence[Annotation]) -> int:
    depths = [
        depth
        for annotation in annotations
        for depth, mentions in enumerate(assign_diagonals(annotation.mentions), start=1)
        for _ in mentions
    ]
    return _compute_quantile(DIAGONAL_COVERAGE, depths, MAX_DIAGONAL_COUNT)


def _compute_quantile(quantile: float, values: list[int], max_value: int) -> int:
    """Return the nearest-rank `quantile` of the `values` <= `max_value`, or 1 if there are none."""
    values = sorted(value for value in values if value <= max_value)
    return values[math.ceil(quantile * len(values)) - 1] if values else 1


def _to_schema(signatures: Sequence[Sequence[str]]) -> frozenset[RelationSignature]:
    return frozenset((head, label, tail) for head, label, tail in signatures)


def _are_labels(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(label, str) for label in value)


def _are_signatures(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(_are_labels(v) and len(v) == 3 for v in value)


def _check_labels_exist(setting: str, labels: Sequence[str], existing_labels: set[str]) -> None:
    if unknown := sorted(set(labels) - existing_labels):
        raise InputError(
            f"The setting {setting} names {', '.join(unknown)}, which the training data does not "
            f"have. It has: {', '.join(sorted(existing_labels)) or 'no relations'}."
        )
