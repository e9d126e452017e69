"""Reads a corpus in any format."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from nnre_allennlp.common.document import Document
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.file_io import InputFile, is_regular_file
from nnre_allennlp.formats import containers
from nnre_allennlp.formats.file_discovery import JSON_FILE, PathName, find_input_files
from nnre_allennlp.formats.json_dispatch import read_json_files
from nnre_allennlp.formats.options import ReadOptions
from nnre_allennlp.formats.parsing.error_collector import (
    ErrorCollector,
    build_error_record,
    require_entities,
)
from nnre_allennlp.formats.parsing.normalization import DocumentNormalizer
from nnre_allennlp.formats.records import is_error
from nnre_allennlp.formats.report import ItemKind, Report
from nnre_allennlp.formats.spec import FormatSpec

COUNT_TIMEOUT = 3.0
"""The seconds that `estimate_text_count` may take."""


def read_documents(
    paths: PathName | Iterable[PathName],
    options: ReadOptions = ReadOptions(),  # noqa: B008 - it is frozen
    *,
    report: Report | None = None,
) -> Iterator[Document]:
    """Read a corpus lazily.

    After the first error no more documents are yielded, but the remaining input is still checked,
    so that one exception lists every error.

    Args:
        paths: Files, directories or globs.
        options: The reading options. With `skip_invalid`, errors are only counted.
        report: Receives the counts of what was omitted or repaired.

    Returns:
        The documents in order, including unannotated ones.

    Raises:
        InputError: If the input is missing or invalid.
    """
    return _read(paths, ErrorCollector(options, report or Report()))


def read_texts(
    paths: PathName | Iterable[PathName],
    options: ReadOptions,
    report: Report,
    *,
    with_entities: bool = False,
) -> Iterator[Document]:
    """Read documents to predict, without relations. An invalid one becomes an error record.

    Args:
        paths: Files, directories or globs.
        options: The reading options.
        report: Receives the counts of what was omitted or repaired.
        with_entities: Whether to read and require the documents' entities.
    """
    error_records: list[Document] = []
    options = replace(options, annotations=with_entities)
    collector = ErrorCollector(options, report, error_records=error_records)
    for document in _read(paths, collector):
        yield from error_records
        error_records.clear()
        yield _check_given_entities(document, collector) if with_entities else document
    yield from error_records
    for kind, outcome in list(report.counts):
        if kind == ItemKind.RELATION:
            del report.counts[kind, outcome]


def read_valid_texts(
    paths: Iterable[PathName], options: ReadOptions, report: Report, log: Callable[[str], object]
) -> Iterator[Document]:
    """Yield `read_texts(paths, options, report)`, but pass each error to `log` instead."""
    for document in read_texts(paths, options, report):
        if is_error(document):
            log(f"Skipped {document.extra['error']}")
        else:
            yield document


def _check_given_entities(document: Document, collector: ErrorCollector) -> Document:
    """One invalid entity makes an error record, so that none is dropped silently."""
    errors, collector.entity_errors = collector.entity_errors, []
    try:
        if not is_error(document):
            require_entities(document)
    except InputError as error:
        errors.append(f"{document.location}: {error}")
    if errors:
        raw_value = collector.item or {"id": document.id, "text": document.text}
        return replace(build_error_record("\n".join(errors), raw_value), id=document.id)
    document.relations = []
    return document


def _read(paths: PathName | Iterable[PathName], collector: ErrorCollector) -> Iterator[Document]:
    normalizer = DocumentNormalizer(
        collector.options, collector.report, strips_whitespace=not collector.is_predicting
    )
    patterns = [paths] if isinstance(paths, str | os.PathLike) else paths
    try:
        for document in _read_files(find_input_files(patterns, collector), collector):
            if not collector.has_failed:
                yield normalizer.normalize(document)
    except InputError as error:  # a whole file is unreadable, which no option skips
        previous_errors = collector.errors if collector.has_failed else []
        raise InputError("\n".join([*previous_errors, str(error)])) from error
    collector.raise_if_errors()
    normalizer.report_unseen_labels()


def _read_files(
    files: Iterable[tuple[FormatSpec, InputFile]], collector: ErrorCollector
) -> Iterator[Document]:
    for spec, group in groupby(files, key=lambda file: file[0]):
        if spec is JSON_FILE:
            yield from read_json_files((input_file.path for _, input_file in group), collector)
        else:
            for _, input_file in group:
                yield from _read_file(spec, input_file, collector)


def _read_file(
    spec: FormatSpec, input_file: InputFile, collector: ErrorCollector
) -> Iterator[Document]:
    """In prediction, an unreadable file becomes an error record."""
    try:
        yield from (spec.read_file or partial(_read_container, spec))(input_file, collector)
    except InputError as error:
        if not collector.is_predicting:
            raise
        collector.reject(ItemKind.DOCUMENT, "", str(error), {"id": input_file.name})


def _read_container(
    spec: FormatSpec, container: InputFile, collector: ErrorCollector
) -> Iterator[Document]:
    assert spec.unpack is not None
    is_zip = spec is containers.ZIP
    if collector.path_aliases:
        raise InputError(f"{container.path}: a zip file within another is not read. Unpack it.")
    with TemporaryDirectory() as directory:
        path = spec.unpack(container.path, Path(directory))
        collector.path_aliases[str(path)] = str(container.path) if is_zip else spec.name
        try:
            prefix = f"{container.name}/" if is_zip else ""
            members = (
                (member_spec, member._replace(name=prefix + member.name))
                for member_spec, member in find_input_files([path], collector)
            )
            for document in _read_files(members, collector):
                document.location = collector.apply_aliases(document.location)
                yield document
        except InputError as error:
            raise InputError(collector.apply_aliases(str(error))) from error
        finally:
            collector.path_aliases.clear()


def estimate_text_count(paths: Iterable[PathName], options: ReadOptions) -> int | None:
    """Count the texts in `paths` with `options`, or return None if that would be slow."""
    collector = ErrorCollector(replace(options, annotations=False), error_records=[])
    deadline, count = time.monotonic() + COUNT_TIMEOUT, 0
    for spec, input_file in find_input_files(paths, collector):
        if not is_regular_file(input_file.path):
            return None
        for _ in (
            [None] if spec.is_single_document else _read_files([(spec, input_file)], collector)
        ):
            count += 1
            if time.monotonic() > deadline:
                return None
    return count
