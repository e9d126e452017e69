"""Reads the annotated documents of a corpus."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from nnre_allennlp.common.document import AnnotationLevel, Document
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.formats import ReadOptions, Report, read_documents
from nnre_allennlp.formats.parsing.normalization import DocumentNormalizer

ORIGINAL_LABELS: dict[str, Any] = {
    "rename_entities": {},
    "rename_relations": {},
    "drop_entities": (),
    "drop_relations": (),
    "no_relation": (),
}
"""The reading options that leave every label as the file has it."""
RECORD_OPTIONS: dict[str, Any] = {"format": None, "encoding": ReadOptions.encoding}
"""The reading options of the copies that a run writes of its data."""


def read_annotated(
    paths: str | Iterable[str], options: ReadOptions, report: Report
) -> list[Document]:
    """Return the annotated documents of `paths` under `options`. `report` counts the others."""
    documents = list(read_documents(paths, options, report=report))
    annotated = [d for d in documents if d.annotated is not AnnotationLevel.NOTHING]
    report.count("document", "not annotated, and so not used", len(documents) - len(annotated))
    return annotated


def apply_label_options(
    documents: Iterable[Document], options: ReadOptions, report: Report
) -> list[Document]:
    """Return copies of `documents` with labels renamed and dropped by `options`, in `report`."""
    normalizer = DocumentNormalizer(options, report)
    normalized = [normalizer.normalize(replace(document)) for document in documents]
    normalizer.report_unseen_labels()
    return normalized


def invert_label_options(documents: Iterable[Document], options: ReadOptions) -> list[Document]:
    """Return copies of `documents` with labels that reading under `options` turns into theirs."""
    inverse: dict[str, Any] = {
        "rename_entities": _invert_renames(options.rename_entities, options.drop_entities),
        "rename_relations": _invert_renames(options.rename_relations, options.drop_relations),
    }
    return apply_label_options(documents, ReadOptions(**ORIGINAL_LABELS | inverse), Report())


def _invert_renames(renames: Mapping[str, str], dropped: Collection[str]) -> dict[str, str]:
    return {new: old for old, new in renames.items() if old not in dropped}


def check_has_entities(name: str, documents: Sequence[Document], report: Report) -> None:
    """Raise InputError, with the lines of `report`, if the `documents` of `name` have no entity."""
    if not any(document.entities for document in documents):
        message = f"{name} has no annotated entities. Provide an export that has some."
        raise InputError("\n  ".join([message, *report.lines()]))
