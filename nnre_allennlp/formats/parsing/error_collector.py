"""Collects the errors of a corpus, so that one run lists all of them."""

import json
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from nnre_allennlp.common.document import AnnotationLevel, Document
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.text_formatting import format_count
from nnre_allennlp.formats.options import ReadOptions
from nnre_allennlp.formats.report import ItemKind, Report

MAX_LISTED_COUNT = 1000
MAX_SKIPPED_LISTED_COUNT = 5
MAX_REPEAT_COUNT = 5


@dataclass
class ErrorCollector:
    """The context that every reader receives: the options, the report and the errors so far."""

    options: ReadOptions = field(default_factory=ReadOptions)
    report: Report = field(default_factory=Report)
    errors: list[str] = field(default_factory=list)
    error_count: int = 0
    reason_counts: Counter[str] = field(default_factory=Counter)
    error_records: list[Document] | None = None
    """If it is a list, each invalid document is added to it, and reading continues."""
    item: Any = None
    """The JSON object being read, if any, to include in an error record."""
    entity_errors: list[str] = field(default_factory=list)
    """In prediction, the errors in the given entities of the document being read."""
    conventions: dict[Hashable, str] = field(default_factory=dict)
    """What a reader decides once for all files, such as the order of a relation's roles."""
    path_aliases: dict[str, str] = field(default_factory=dict)
    """The container's name for each temporary path that it was unpacked to."""

    def apply_aliases(self, text: str) -> str:
        """Return `text` with each temporary path replaced by its container's name."""
        for path, alias in self.path_aliases.items():
            text = text.replace(path, alias)
        return text

    @property
    def is_predicting(self) -> bool:
        """Whether invalid documents become error records."""
        return self.error_records is not None

    @contextmanager
    def collect_errors(
        self, kind: ItemKind, location: str, raw_value: Any = None
    ) -> Iterator[None]:
        """Pass an InputError in the block to `reject`, with these arguments, and continue."""
        try:
            yield
        except InputError as error:
            self.reject(kind, location, str(error), raw_value)

    def reject(self, kind: ItemKind, location: str, reason: str, raw_value: Any = None) -> None:
        """Record an invalid item.

        Args:
            kind: The kind of item.
            location: Where it was read.
            reason: Why it is invalid.
            raw_value: The input's own text or JSON value, if there is one.
        """
        message = self.apply_aliases(f"{location}: {reason}" if location else reason)
        if self.error_records is not None and kind == ItemKind.DOCUMENT:
            self.error_records.append(build_error_record(message, raw_value))
            self.entity_errors.clear()
            return
        if self.is_predicting and kind in (ItemKind.ENTITY, ItemKind.RELATION):
            if kind == ItemKind.ENTITY:
                self.entity_errors.append(message)
            return
        self.error_count += 1
        self.report.count(kind, "skipped as invalid")
        self.reason_counts[reason] += 1
        if len(self.errors) < MAX_LISTED_COUNT and self.reason_counts[reason] <= MAX_REPEAT_COUNT:
            self.errors.append(message)

    @property
    def has_failed(self) -> bool:
        """Whether there is an error that the options do not skip."""
        return self.error_count > 0 and not self.options.skip_invalid

    def raise_if_errors(self) -> None:
        """Raise one InputError that lists the errors or, when skipping, report the first few."""
        if not self.has_failed:
            first_errors = self.errors[:MAX_SKIPPED_LISTED_COUNT]
            self.report.notes += [f"skipped: {error}" for error in first_errors]
            return
        summary = format_count(self.error_count, "error")
        if len(self.errors) == MAX_LISTED_COUNT < self.error_count:
            summary += f", of which the first {MAX_LISTED_COUNT:,} are listed"
        hint = (
            "Correct the input, or omit invalid items with --skip-invalid "
            '(in a config, "skip_invalid": true).'
        )
        repeats = [
            f"{count - MAX_REPEAT_COUNT:,} more times: {reason}"
            for reason, count in self.reason_counts.most_common(MAX_REPEAT_COUNT)
            if count > MAX_REPEAT_COUNT
        ]
        raise InputError("\n".join([*self.errors, *repeats, f"{summary}. {hint}"]))


def require_entities(document: Document) -> None:
    """Raise InputError unless `document` has valid given entities, or an empty list of them."""
    if document.annotated is AnnotationLevel.NOTHING and not document.entities:
        raise InputError(
            "this text has no entities to relate. Provide them, or an empty list for none, "
            "or predict without given entities."
        )
    for entity in document.entities:
        if not 0 <= entity.start < entity.end <= len(document.text):
            raise InputError(
                f'an entity "{entity.label}" has offsets {entity.start}-{entity.end}, which is no '
                f"span of a text of {len(document.text)} characters. The end is exclusive."
            )


def build_error_record(reason: str, raw_value: Any) -> Document:
    """Return the output document for the input `raw_value`, which is unusable for `reason`."""
    text = raw_value if isinstance(raw_value, str) else json.dumps(raw_value, ensure_ascii=False)
    document_id = raw_value.get("id") if isinstance(raw_value, dict) else None
    return Document(
        "",
        annotated=AnnotationLevel.NOTHING,
        id=document_id,
        extra={"error": reason, "input": text},
    )


def parse_or_build_error(parse: Callable[[Any], Document], value: Any) -> Document:
    """Return `parse` of the JSON `value`, or an error record if that raises InputError."""
    try:
        return parse(value)
    except InputError as error:
        raw_value = json.dumps(value, ensure_ascii=False) if isinstance(value, str) else value
        return build_error_record(str(error), raw_value)
