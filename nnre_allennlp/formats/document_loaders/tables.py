"""CSV, TSV and XLSX tables: a header row, then one document per row."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time
from itertools import chain, islice, zip_longest
from typing import Any

from nnre_allennlp.common.document import Document
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.file_io import MAX_DOCUMENT_LENGTH, InputFile, has_suffix, open_text
from nnre_allennlp.formats import records
from nnre_allennlp.formats.annotation_formats import triple_tables
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.parsing.json_fields import JsonObject
from nnre_allennlp.formats.parsing.key_selection import infer_text_key, select_keys
from nnre_allennlp.formats.parsing.unread_annotations import check_unread_columns
from nnre_allennlp.formats.parsing.zip_files import open_zip_container
from nnre_allennlp.formats.report import ItemKind
from nnre_allennlp.formats.spec import FormatSpec

SAMPLE_ROW_COUNT = 100

_RECORD_KEYS = ("entities", "relations", "tokens", records.SENTENCES_KEY)
_OVERFLOW_KEY = "nnre_extra_fields"
_DELIMITER_DECLARATION = re.compile(r"sep=(.)\s*")  # Excel's
_LITERAL_QUOTATION = re.compile(r'(?:^|\t)"[^"\t]+"[^"\t\r\n]')  # "Yes," she said.
_SENTENCE = re.compile(r"(?:\S+\s+){3,}\S+[.!]")


def read_csv(input_file: InputFile, collector: ErrorCollector) -> Iterator[Document]:
    """Yield the rows of the CSV or TSV `input_file`, reporting invalid ones to `collector`."""
    path = input_file.path
    csv.field_size_limit(MAX_DOCUMENT_LENGTH)
    with open_text(path, collector.options.encoding, newline="") as file:
        header = next(filter(str.strip, file), "")
        if declaration := _DELIMITER_DECLARATION.fullmatch(header):
            delimiter, header = declaration[1], file.readline()
        elif has_suffix(path, ".tsv"):
            delimiter = "\t"
        else:
            delimiter = max(",;\t", key=re.sub('"[^"]*"', "", header).count)
        lines = [header, *islice(file, SAMPLE_ROW_COUNT)]
        is_unquoted = delimiter == "\t" and any(map(_LITERAL_QUOTATION.search, lines))
        quotechar = None if is_unquoted else '"'
        rows = csv.reader(chain(lines, file), delimiter=delimiter, quotechar=quotechar, strict=True)
        try:
            yield from _parse_table(rows, str(path), input_file.name, collector)
        except csv.Error as error:
            raise InputError(
                f"{path}, line {rows.line_num}: invalid quoting ({error}). Quote the whole field, "
                "and double each quotation mark within it."
            ) from error


def read_xlsx(input_file: InputFile, collector: ErrorCollector) -> Iterator[Document]:
    """Yield the rows of each visible sheet of `input_file`, reporting errors to `collector`."""
    import openpyxl

    with open_zip_container(input_file.path, "XLSX") as file:
        workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
        sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
        for sheet in sheets:
            sheet.reset_dimensions()  # Some writers declare too few rows.
            rows = ([_to_json(value) for value in row] for row in sheet.values)
            name = input_file.name + (f"/{sheet.title}" if len(sheets) > 1 else "")
            location = f"{input_file.path}, sheet {sheet.title}"
            try:
                yield from _parse_table(rows, location, name, collector)
            except InputError as error:
                collector.reject(ItemKind.DOCUMENT, "", str(error))


def _parse_table(
    rows: Iterable[Sequence[Any]], location: str, name: str, collector: ErrorCollector
) -> Iterator[Document]:
    numbered_rows = ((n, row) for n, row in enumerate(rows, 1) if any(map(_has_value, row)))
    _, header = next(numbered_rows, (0, ()))
    columns, options = _name_columns(header), collector.options
    items = ((n, _build_item(columns, row)) for n, row in numbered_rows)
    sample = list(islice(items, SAMPLE_ROW_COUNT))
    if options.annotations and triple_tables.is_match(columns):
        located_items = ((f"{location}, row {n}", item) for n, item in chain(sample, items))
        yield from triple_tables.parse_rows(located_items, collector)
        return
    if not options.text_keys and any(map(_SENTENCE.fullmatch, columns)):
        raise InputError(f"{location}: the first row holds a sentence. Add a row of column names.")
    if options.annotations:
        check_unread_columns(columns, [item for _, item in sample], location)
    if not sample:
        return
    if len(sample) > 1 and sum(map(_has_value, header)) == 1:
        wide_count = sum(sum(map(_has_value, item.values())) > 1 for _, item in sample)
        has_title = len(header) != 2 and wide_count > len(sample) / 2  # two: pandas' index
        if has_title:
            raise InputError(
                f"{location}: the first row has one value, and later rows have more. Delete any "
                "title above the column names, and quote each field that contains a delimiter."
            )
    text_keys = options.text_keys or [infer_text_key([item for _, item in sample], location)]
    for row_number, item in chain(sample, items):
        with collector.collect_errors(ItemKind.DOCUMENT, f"{location}, row {row_number}", item):
            if _OVERFLOW_KEY in item:
                raise InputError("the row has more fields than the header. Quote each delimiter.")
            record = select_keys(item, text_keys, options.id_key, renamed_keys=_RECORD_KEYS)
            document = records.parse(record, f"{location}, row {row_number}", collector)
            if not _has_value(document.id):
                document.id = f"{name}:{row_number}"
            yield document


def _name_columns(header: Sequence[Any]) -> list[str]:
    """Give each column a distinct name, so that none is lost."""
    names = [str(n).strip() if _has_value(n) else f"column_{i}" for i, n in enumerate(header, 1)]
    counts: Counter[str] = Counter()
    distinct_names = []
    for name in names:
        counts[name] += 1
        distinct_names.append(name if counts[name] == 1 else f"{name}_{counts[name]}")
    return distinct_names


def _build_item(columns: list[str], row: Sequence[Any]) -> JsonObject:
    item = dict(zip_longest(columns, row[: len(columns)]))
    if any(map(_has_value, overflow := row[len(columns) :])):
        item[_OVERFLOW_KEY] = overflow
    return item


def _has_value(cell: Any) -> bool:
    return cell is not None and bool(str(cell).strip())


def _to_json(value: Any) -> Any:
    if isinstance(value, datetime):
        return (value.date() if value.time() == time() else value).isoformat()
    return value if isinstance(value, str | int | float | None) else str(value)


CSV_FORMAT = FormatSpec("csv", read_csv, (".csv", ".tsv"), is_document_type=True)
XLSX_FORMAT = FormatSpec("xlsx", read_xlsx, (".xlsx",), is_binary=True, is_document_type=True)
