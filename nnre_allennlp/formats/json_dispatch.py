"""Reads JSON and Parquet files, detecting the format of each object."""

from collections.abc import Iterable, Iterator
from itertools import groupby, repeat
from operator import itemgetter
from pathlib import Path

from nnre_allennlp.common.document import Document
from nnre_allennlp.formats import records
from nnre_allennlp.formats.annotation_formats import label_studio
from nnre_allennlp.formats.parsing import parquet
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.parsing.json_fields import omit_keys
from nnre_allennlp.formats.parsing.json_stream import read_objects
from nnre_allennlp.formats.parsing.key_selection import select_keys
from nnre_allennlp.formats.registry import FORMATS, READ_FORMATS
from nnre_allennlp.formats.report import ItemKind
from nnre_allennlp.formats.spec import FormatSpec, LocatedObject

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".parquet")


def read_json_files(paths: Iterable[Path], collector: ErrorCollector) -> Iterator[Document]:
    """Yield the documents of the files `paths`, reporting invalid ones to `collector`."""
    keyed_items = (
        ((spec, None if spec.merges_across_files else index), item)
        for index, path in enumerate(paths)
        for spec, item in _read_objects(path, collector)
    )
    for (spec, _), group in groupby(keyed_items, key=itemgetter(0)):
        yield from _parse_objects(spec, map(itemgetter(1), group), collector)


def _read_objects(
    path: Path, collector: ErrorCollector
) -> Iterator[tuple[FormatSpec, LocatedObject]]:
    read_items = parquet.read_rows if parquet.has_signature(path) else read_objects
    items, options = read_items(path, collector), collector.options
    if options.text_keys or options.id_key:
        items = _select_keys(items, collector)
    if options.format:
        return zip(repeat(READ_FORMATS[options.format]), items)
    return _detect_formats(items, options.annotations)


def _select_keys(
    items: Iterable[LocatedObject], collector: ErrorCollector
) -> Iterator[LocatedObject]:
    options = collector.options
    for location, item in items:
        # A Label Studio task has its fields in "data", where its own reader finds the text key.
        is_task = label_studio.is_match(item) and not item.keys() & options.text_keys
        with collector.collect_errors(ItemKind.DOCUMENT, location, item):
            yield location, select_keys(item, () if is_task else options.text_keys, options.id_key)


def _detect_formats(
    items: Iterable[LocatedObject], reads_annotations: bool
) -> Iterator[tuple[FormatSpec, LocatedObject]]:
    """Detect per object, since one file may concatenate the exports of several tools.

    An object that matches no format is a record if it has "entities", and else like the previous.
    """
    spec = records.FORMAT
    for location, item in items:
        if not reads_annotations and isinstance(item.get("text"), str):
            spec = records.FORMAT  # every other key passes through, even if a tool uses it
        else:
            matches = (s for s in FORMATS if s.matches_object and s.matches_object(item))
            spec = next(matches, records.FORMAT if "entities" in item else spec)
        yield spec, (location, item)


def _parse_objects(
    spec: FormatSpec, items: Iterable[LocatedObject], collector: ErrorCollector
) -> Iterator[Document]:
    assert spec.parse_object is not None
    for location, item in spec.merge_objects(items, collector) if spec.merge_objects else items:
        collector.item = item
        ignores_relations = collector.is_predicting and "relations" in item
        with collector.collect_errors(ItemKind.DOCUMENT, location, item):
            fields = omit_keys(item, {"relations"}) if ignores_relations else item
            yield spec.parse_object(fields, location, collector)
        collector.item = None
