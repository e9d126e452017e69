"""Normalizes each document after reading: trims spans, and renames or drops labels."""

import re
from dataclasses import replace
from functools import lru_cache

from nnre_allennlp.common.document import Document, Entity, Span
from nnre_allennlp.formats.options import ReadOptions
from nnre_allennlp.formats.report import ItemKind, Report


class DocumentNormalizer:
    """Applies the label settings of `options`, and counts the changes in `report`.

    With `strips_whitespace`, whitespace is removed from the ends of spans and labels.
    """

    def __init__(
        self, options: ReadOptions, report: Report, strips_whitespace: bool = True
    ) -> None:
        self._options, self._report, self._strips_whitespace = options, report, strips_whitespace
        self._no_relation = set(map(normalize_label, options.no_relation))
        self._unseen_entities = {*options.rename_entities, *options.drop_entities}
        self._unseen_relations = {*options.rename_relations, *options.drop_relations}

    def normalize(self, document: Document) -> Document:
        """Normalize the annotations of `document` in place, and return it."""
        entities: list[Entity] = []
        indices = {}
        for index, entity in enumerate(document.entities):
            if normalized := self._normalize_entity(entity, document.text):
                indices[index] = len(entities)
                entities.append(normalized)
        relations = []
        for relation in document.relations:
            label = self._normalize_relation_label(relation.label)
            if label is None:
                continue
            head, tail = indices.get(relation.head), indices.get(relation.tail)
            if head is None or tail is None:
                self._report.count(ItemKind.RELATION, "omitted: an argument was omitted")
            elif (head, tail, label) == (relation.head, relation.tail, relation.label):
                relations.append(relation)
            else:
                relations.append(replace(relation, head=head, tail=tail, label=label))
        document.entities, document.relations = entities, relations
        return document

    def report_unseen_labels(self) -> None:
        """Report each label to rename or drop that never occurred, since it may be misspelled."""
        for kind, labels in (
            ("entity", self._unseen_entities),
            ("relation", self._unseen_relations),
        ):
            self._report.notes += [
                f'no {kind} has the label "{label}", which the settings rename or drop'
                for label in sorted(labels)
            ]

    def _normalize_entity(self, entity: Entity, text: str) -> Entity | None:
        label = self._strip_label(entity.label)
        self._unseen_entities.discard(label)
        if label in self._options.drop_entities:
            self._report.count(ItemKind.ENTITY, f'omitted: the label "{label}" is dropped')
            return None
        label = self._options.rename_entities.get(label, label)
        if label != entity.label:
            entity = replace(entity, label=label)
        if not self._strips_whitespace or not (
            text[entity.start].isspace() or text[entity.end - 1].isspace()
        ):
            return entity
        spans = entity.fragments or [(entity.start, entity.end)]
        trimmed = [
            _trim_span(text, start, end) for start, end in spans if not text[start:end].isspace()
        ]
        if not trimmed:
            self._report.count(ItemKind.ENTITY, "omitted: nothing but whitespace")
            return None
        self._report.count(ItemKind.ENTITY, "trimmed of surrounding whitespace")
        fragments = tuple(trimmed) if len(trimmed) > 1 else ()
        return replace(entity, start=trimmed[0][0], end=trimmed[-1][1], fragments=fragments)

    def _normalize_relation_label(self, label: str) -> str | None:
        label = self._strip_label(label)
        self._unseen_relations.discard(label)
        if label in self._options.drop_relations:
            self._report.count(ItemKind.RELATION, f'omitted: the label "{label}" is dropped')
            return None
        label = self._options.rename_relations.get(label, label)
        if normalize_label(label) in self._no_relation:
            self._report.count(ItemKind.RELATION, f'omitted: "{label}" means no relation')
            return None
        return label

    def _strip_label(self, label: str) -> str:
        if self._strips_whitespace and label != label.strip():
            self._report.count("label", "trimmed of surrounding whitespace")
            return label.strip()
        return label


def _trim_span(text: str, start: int, end: int) -> Span:
    covered = text[start:end]
    return end - len(covered.lstrip()), start + len(covered.rstrip())


@lru_cache(maxsize=1024)
def normalize_label(label: str) -> str:
    """Return `label` without case or separators, so that "No-rel" equals "NO_REL"."""
    return re.sub(r"[\s_/-]", "", label).casefold() or label
