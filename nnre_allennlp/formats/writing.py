"""Writes documents in any format."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from nnre_allennlp.common.document import PARTIAL_ANNOTATION_KEYS, Document
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.file_io import has_suffix, is_regular_file
from nnre_allennlp.common.output_paths import STANDARD_OUTPUT
from nnre_allennlp.formats import records
from nnre_allennlp.formats.parsing.json_fields import omit_keys
from nnre_allennlp.formats.registry import FORMATS, WRITE_FORMATS
from nnre_allennlp.formats.report import Report
from nnre_allennlp.formats.spec import LabelInventory


def infer_output_format(path: str | os.PathLike[str]) -> str:
    """Return the name of the first format that has the suffix of `path`, or else "records"."""
    specs = WRITE_FORMATS.values()
    return next((s.name for s in specs if has_suffix(Path(path), *s.output_suffixes)), "records")


def write_documents(
    documents: Iterable[Document],
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    report: Report | None = None,
    entity_labels: Iterable[str] = (),
    relation_labels: Iterable[str] = (),
) -> None:
    """Write documents atomically: after any failure, the previous file is untouched.

    Args:
        documents: The documents, which are consumed lazily.
        path: The output file, a new directory for brat, or "-" for standard output.
        format: The format's name. By default, the suffix of `path` determines it.
        report: Receives the counts of what the format cannot represent.
        entity_labels: What a labeling interface offers besides the labels of `documents`.
        relation_labels: The same for relations.

    Raises:
        InputError: If `format` is unknown or contradicts the suffix of `path`.
    """
    path, report = Path(path), report or Report()
    format = format or infer_output_format(path)
    _, *interface_paths = list_output_paths(path, format)
    spec = WRITE_FORMATS[format]
    assert spec.write is not None
    if spec is not records.FORMAT:
        documents = _remove_record_features(documents, report)
    inventory = LabelInventory(set(entity_labels), set(relation_labels))
    spec.write(map(inventory.add, documents) if interface_paths else documents, path, report)
    if spec.write_interface and interface_paths:
        spec.write_interface(interface_paths[0], inventory)


def list_output_paths(path: Path, format_name: str) -> list[Path]:
    """Return `path`, then the path of the interface that `format_name` writes beside it, if any.

    Raises:
        InputError: If `format_name` is unknown or contradicts the suffix of `path`.
    """
    if (spec := WRITE_FORMATS.get(format_name)) is None:
        raise InputError(f"Cannot write {format_name}. Choose one of {', '.join(WRITE_FORMATS)}.")
    is_stream = str(path) == STANDARD_OUTPUT or (
        path.exists() and not path.is_dir() and not is_regular_file(path)
    )
    if not spec.output_suffixes:
        file_suffixes = [s for other in FORMATS for s in other.suffixes + other.output_suffixes]
        if is_stream or has_suffix(path, *file_suffixes):
            raise InputError(f"{path}: {spec.name} is written to a directory. Name one with -o.")
    elif has_suffix(path, ".parquet"):
        raise InputError(f"{path}: only `nnre predict` writes Parquet. Use a .jsonl file.")
    elif path.suffix and not has_suffix(path, *spec.output_suffixes):
        suffixes = " or ".join(spec.output_suffixes)
        raise InputError(f"{path}: a file in the format {spec.name} must end in {suffixes}.")
    if is_stream or not spec.write_interface:
        return [path]
    return [path, Path(f"{path}{spec.interface_suffix}")]


def _remove_record_features(documents: Iterable[Document], report: Report) -> Iterator[Document]:
    for document in documents:
        if records.is_error(document):
            report.count("error record", "omitted: only the records format has them")
        elif document.extra.keys() & PARTIAL_ANNOTATION_KEYS:
            report.count("document", "written with its unknown pairs or words as negative")
            yield replace(document, extra=omit_keys(document.extra, PARTIAL_ANNOTATION_KEYS))
        else:
            yield document
