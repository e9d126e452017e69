"""Expands the paths, directories and globs that a user provides, and detects each file's format."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import permutations
from pathlib import Path

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.file_io import (
    STANDARD_INPUT,
    InputFile,
    expand_pattern,
    find_paired_file,
    get_stem,
    has_suffix,
    open_text,
    walk_files,
)
from nnre_allennlp.formats import containers
from nnre_allennlp.formats.json_dispatch import JSON_SUFFIXES
from nnre_allennlp.formats.options import ReadOptions
from nnre_allennlp.formats.own_outputs import is_own_output
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.parsing.parquet import has_signature
from nnre_allennlp.formats.registry import FORMATS, READ_FORMATS
from nnre_allennlp.formats.report import ItemKind, Report
from nnre_allennlp.formats.spec import FormatSpec

PathName = str | os.PathLike[str]

_JSON_PREFIX = re.compile(r'\s*(\[\s*)?\{\s*"|\s*\[\s*\]\s*$')
JSON_FILE = FormatSpec(
    "json", None, JSON_SUFFIXES, matches_prefix=lambda s: bool(_JSON_PREFIX.match(s))
)
"""Stands for every JSON format, which `read_json_files` then detects per object."""
_FILE_FORMATS = (JSON_FILE, *(spec for spec in FORMATS if spec.read_file), containers.ZIP)
_PREFIX_LENGTH = 4096
_BINARY_SIGNATURES = {
    b"PK\3\4": "a zip or Office file. Give it its suffix, such as .zip or .docx",
    b"%PDF": "a PDF. Give it the suffix .pdf",
    b"\x1f\x8b": "a gzip file. Give it the suffix .gz",
    b"\xd0\xcf\x11\xe0": "an older Office file. Save it as .docx or .xlsx",
    b"\x89PNG": "an image. Apply OCR to it",
    b"\xff\xd8\xff": "an image. Apply OCR to it",
    b"SQLite f": "an SQLite database. Export its annotations as JSON",
}


def find_input_files(
    patterns: Iterable[PathName], collector: ErrorCollector
) -> Iterator[tuple[FormatSpec, InputFile]]:
    """Yield each file of `patterns` in order, with its format. A standoff pair is yielded once."""
    files = [_detect_format(path, collector.options) for path in _expand(patterns, collector)]
    names = _assign_names(files, collector.report)
    seen_paths: set[Path] = set()
    for path, spec in files:
        if spec.text_suffix is None:
            yield spec, InputFile(path, names.get(path, ""), path)
        elif path not in seen_paths:
            seen_paths.add(path)
            if text_path := find_paired_file(path, spec.suffixes[0], spec.text_suffix):
                yield spec, InputFile(path, names[path], text_path)
            else:
                text_name = get_stem(path, spec.suffixes[0]) + spec.text_suffix
                reason = f"its text is missing. Put {text_name} beside it."
                collector.reject(ItemKind.DOCUMENT, str(path), reason)


def list_input_files(patterns: Iterable[PathName], options: ReadOptions) -> list[Path]:
    """Return the files that `patterns` select when they are read with `options`."""
    return list(_expand(patterns, ErrorCollector(options)))


def list_read_paths(patterns: Iterable[PathName], options: ReadOptions) -> list[Path]:
    """Return every file that reading `patterns` with `options` may open, paired files included."""
    paths = list_input_files(patterns, options)
    return paths + [
        paired_path
        for path in paths
        for spec in _FILE_FORMATS
        if spec.text_suffix
        for suffix, other_suffix in permutations(_get_all_suffixes(spec))
        if has_suffix(path, suffix)
        and (paired_path := find_paired_file(path, suffix, other_suffix))
    ]


def _expand(patterns: Iterable[PathName], collector: ErrorCollector) -> Iterator[Path]:
    for match in [path for pattern in patterns for path in expand_pattern(pattern)]:
        yield from _list_directory(match, collector) if match.is_dir() else [match]


def _list_directory(directory: Path, collector: ErrorCollector) -> list[Path]:
    requested = _get_requested_format(collector.options)
    specs = [requested] if requested else _FILE_FORMATS
    paths = [path for path in walk_files(directory) if path.suffix != ".conf"]  # brat's settings
    for spec in FORMATS:
        if spec.is_superseded and (superseded := set(filter(spec.is_superseded, paths))):
            outcome = f"skipped: not final annotations ({spec.name})"
            collector.report.count("file", outcome, len(superseded))
            paths = [path for path in paths if path not in superseded]
    annotation_suffixes = _collect_suffixes(spec for spec in specs if not spec.is_document_type)
    is_corpus = collector.options.annotations and any(
        has_suffix(path, *annotation_suffixes) for path in paths
    )
    suffixes = annotation_suffixes if is_corpus else _collect_suffixes(specs)
    readable = [path for path in paths if has_suffix(path, *suffixes)]
    if not readable:
        raise InputError(
            f"{directory}: no file in this directory ends in {', '.join(suffixes)}. "
            "Pass other files individually, or with a glob."
        )
    collector.report.count("file", "skipped: unsupported suffix", len(paths) - len(readable))
    if collector.options.annotations:
        return readable
    texts = [path for path in readable if not is_own_output(path)]
    collector.report.count("file", "skipped: an earlier output", len(readable) - len(texts))
    return texts


def _collect_suffixes(specs: Iterable[FormatSpec]) -> list[str]:
    return sorted({suffix for spec in specs for suffix in _get_all_suffixes(spec)})


def _assign_names(files: Iterable[tuple[Path, FormatSpec]], report: Report) -> dict[Path, str]:
    """Name each file by its stem, with the directories or suffixes that distinguish equal stems."""
    paths_by_stem: defaultdict[str, set[Path]] = defaultdict(set)
    for path, spec in files:
        if spec is not JSON_FILE:
            suffix = next((s for s in spec.suffixes if has_suffix(path, s)), spec.suffixes[0])
            paths_by_stem[get_stem(path, suffix)].add(path)
    names = {}
    for stem, paths in paths_by_stem.items():
        common_parent = os.path.commonpath([path.absolute().parent for path in paths])
        parent_counts = Counter(path.absolute().parent for path in paths)
        for path in paths:
            parent = path.absolute().parent
            name = path.name if parent_counts[parent] > 1 else stem
            names[path] = (parent.relative_to(common_parent) / name).as_posix()
        if len(paths) > 1:
            report.count("file", "with a duplicate name, so the id has the directory", len(paths))
    return names


def _get_requested_format(options: ReadOptions) -> FormatSpec | None:
    if options.format is None:
        return None
    return READ_FORMATS[options.format] if READ_FORMATS[options.format].read_file else JSON_FILE


def _get_all_suffixes(spec: FormatSpec) -> tuple[str, ...]:
    return (*spec.suffixes, spec.text_suffix) if spec.text_suffix else spec.suffixes


def _detect_format(path: Path, options: ReadOptions) -> tuple[Path, FormatSpec]:
    """Return the file to read, which for standoff is that of the annotations, and its format."""
    if path == STANDARD_INPUT:
        return path, containers.STANDARD_INPUT
    if has_suffix(path, *containers.ZIP.suffixes):
        return path, containers.ZIP
    requested = _get_requested_format(options)
    for spec in [requested] if requested else _FILE_FORMATS:
        if spec.text_suffix is None:
            continue
        suffix = spec.suffixes[0]
        if has_suffix(path, suffix):
            return path, spec
        if has_suffix(path, spec.text_suffix):
            if annotation_path := find_paired_file(path, spec.text_suffix, suffix):
                return annotation_path, spec
            if not has_suffix(path, *READ_FORMATS["text"].suffixes):
                raise InputError(
                    f"{path}: its annotations are missing. Put the {suffix} beside it."
                )
            if requested:
                return path, READ_FORMATS["text"]
        if requested:
            raise InputError(f"{path}: {spec.name} is read from {suffix} files or a directory.")
    return path, requested or _detect_by_content(path, options)


def _detect_by_content(path: Path, options: ReadOptions) -> FormatSpec:
    if has_suffix(path, *JSON_SUFFIXES) or not path.is_file() or has_signature(path):
        return JSON_FILE
    by_suffix = [spec for spec in _FILE_FORMATS if has_suffix(path, *spec.suffixes)]
    if by_suffix and by_suffix[0].is_binary:
        return by_suffix[0]
    try:
        with open_text(path, options.encoding) as file:
            prefix = file.read(_PREFIX_LENGTH)
    except InputError:
        if by_suffix:  # Its reader reports the error, after the files before it.
            return by_suffix[0]
        with path.open("rb") as file:
            header = file.read(8)
        for signature, name in _BINARY_SIGNATURES.items():
            if header.startswith(signature):
                raise InputError(f"{path}: this is {name}.") from None
        raise
    by_content = [s for s in _FILE_FORMATS if s.matches_prefix and s.matches_prefix(prefix)]
    if matches := by_content or by_suffix:
        return matches[0]
    raise InputError(
        f'{path}: the format is not recognized. Specify it with --from (in a config, "format"): '
        f"one of {', '.join(READ_FORMATS)}."
    )
