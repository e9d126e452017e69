"""Builds a document from parsed annotations, and validates them."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import AbstractContextManager
from itertools import pairwise
from typing import Any, NamedTuple

from nnre_allennlp.common.document import (
    KNOWN_SPANS_KEY,
    AnnotationLevel,
    Document,
    Entity,
    Relation,
    merge_spans,
)
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.parsing.json_fields import JsonObject, format_value
from nnre_allennlp.formats.parsing.offsets import OffsetUnit, infer_offset_unit, matches_stored_text
from nnre_allennlp.formats.report import ItemKind


class RawEntity(NamedTuple):
    """An entity as a file provides it, with the key that relations use and its stored text."""

    key: Hashable
    entity: Entity
    stored_text: str | None = None
    location: str = ""


class RawRelation(NamedTuple):
    """A relation as a file provides it, between the keys of two entities."""

    head: Hashable
    tail: Hashable
    label: str
    score: float | None = None
    extra: JsonObject | None = None
    location: str = ""


class DocumentBuilder:
    """A reader adds `entities` and `relations` in any order, and `build` validates them.

    An invalid annotation goes to the collector while the others remain, so that all errors are
    found.

    Args:
        document: The document to fill.
        collector: Receives the errors.
        units: The offset units that the file's tool may use, with which offsets are repaired.
            Without any, a stored text must match exactly.
    """

    def __init__(
        self, document: Document, collector: ErrorCollector, units: Sequence[OffsetUnit] = ()
    ) -> None:
        self.document = document
        self.entities: list[RawEntity] = []
        self.relations: list[RawRelation] = []
        self._collector = collector
        self._units = units
        self._declared: set[Hashable] = set()

    def collect_errors(self, kind: ItemKind, location: str = "") -> AbstractContextManager[None]:
        """Record an InputError in the block as an invalid item of `kind` at `location`."""
        return self._collector.collect_errors(kind, location or self.document.location)

    def declare_key(self, key: Hashable, *, repeatable: bool = False) -> None:
        """Declare an entity's `key`, so that its relations do not dangle if it proves invalid.

        Raises:
            InputError: If `key` was already declared and is not `repeatable`.
        """
        if key in self._declared and not repeatable:
            raise InputError(f"two entities have the id {format_value(key)}. Ids must be unique.")
        self._declared.add(key)

    def add_indexed_entities(
        self, items: Iterable[Any], parse: Callable[[int, Any], RawEntity]
    ) -> None:
        """Add the entity that `parse` returns for each of `items`, keyed by its index."""
        for index, item in enumerate(items):
            self.declare_key(index)
            try:  # `collect_errors` would cost as much as the parsing.
                self.entities.append(parse(index, item))
            except InputError as error:
                self._collector.reject(ItemKind.ENTITY, self.document.location, str(error))

    def convert_offsets(self, unit: OffsetUnit) -> None:
        """Convert the entities' offsets from `unit` to characters."""
        convert = unit.build_converter(self.document.text)
        converted = [m._replace(entity=convert(m.entity)) for m in self.entities]
        changed_count = sum(old != new for old, new in zip(self.entities, converted, strict=True))
        self._collector.report.count(
            ItemKind.ENTITY, f"repaired: offsets counted {unit.name}", changed_count
        )
        self.entities = converted

    def build(self, annotated: AnnotationLevel) -> Document:
        """Validate the annotations, and return the document with the level `annotated`."""
        document = self.document
        document.annotated = annotated
        indices: dict[Hashable, int] = {}
        self._repair_offsets()
        for raw_entity in self.entities:
            if error := self._find_error(raw_entity.entity, raw_entity.stored_text):
                self._collector.reject(
                    ItemKind.ENTITY, raw_entity.location or document.location, error
                )
            else:
                indices.setdefault(raw_entity.key, len(document.entities))
                document.entities.append(raw_entity.entity)
        for raw_relation in self.relations:
            self._add_relation(raw_relation, indices)
        return document

    def _repair_offsets(self) -> None:
        if not self._units:
            return
        stored_text = [
            (m.entity, m.stored_text) for m in self.entities if m.stored_text is not None
        ]
        if unit := infer_offset_unit(self.document.text, stored_text, self._units):
            self.convert_offsets(unit)

    def _find_error(self, entity: Entity, stored_text: str | None) -> str | None:
        text, start, end = self.document.text, entity.start, entity.end
        if not 0 <= start < end <= len(text):
            reason = f"which is not a span of a text of {len(text)} characters"
        elif stored_text is not None and not (
            matches_stored_text(text, entity, stored_text)
            if self._units
            else text[start:end] == stored_text
        ):
            reason = f"where the text reads {format_value(text[start:end])}"
        elif entity.fragments and not _are_fragments_valid(entity):
            reason = (
                f"and fragments {format_value(entity.fragments)} that do not cover them in order"
            )
        elif not entity.label.strip():
            return f"the entity at {start}-{end} has an empty label."
        else:
            return None
        return (
            f"entity {format_value(stored_text or entity.label)} has offsets {start}-{end}, "
            f"{reason}. Offsets count characters from 0, and the end is exclusive."
        )

    def _add_relation(self, raw_relation: RawRelation, indices: dict[Hashable, int]) -> None:
        location = raw_relation.location or self.document.location
        unknown = [
            key for key in (raw_relation.head, raw_relation.tail) if key not in self._declared
        ]
        if unknown:
            reason = (
                f"relation {format_value(raw_relation.label)} points to entity "
                f"{format_value(unknown[0])}, which this text does not have. Add the entity or "
                "remove the relation."
            )
            self._collector.reject(ItemKind.RELATION, location, reason)
        elif not raw_relation.label.strip():
            self._collector.reject(ItemKind.RELATION, location, "a relation has an empty label.")
        elif raw_relation.head in indices and raw_relation.tail in indices:
            head, tail = indices[raw_relation.head], indices[raw_relation.tail]
            relation = Relation(
                head, tail, raw_relation.label, raw_relation.score, raw_relation.extra or {}
            )
            self.document.relations.append(relation)
        else:
            self._collector.report.count(ItemKind.RELATION, "omitted: an argument was omitted")


def mark_only_entities_known(document: Document) -> None:
    """Record in `document` that the text outside its entities was not annotated."""
    spans = merge_spans((entity.start, entity.end) for entity in document.entities)
    document.extra[KNOWN_SPANS_KEY] = list(map(list, spans))


def _are_fragments_valid(entity: Entity) -> bool:
    boundaries = [boundary for fragment in entity.fragments for boundary in fragment]
    return (
        (boundaries[0], boundaries[-1]) == (entity.start, entity.end)
        and all(start < end for start, end in entity.fragments)
        and all(left <= right for left, right in pairwise(boundaries))
    )
