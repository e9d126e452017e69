"""Writes facts as CSV and XLSX, with one row per fact."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.json_encoding import encode_json
from nnre_allennlp.common.spreadsheets import escape_formulas
from nnre_allennlp.graph.facts import FACT_COLUMNS, Evidence, Fact

MAX_CELL_LENGTH = 30_000
"""Below Excel's limit of 32,767 characters."""
MAX_SHEET_ROW_COUNT = 1_048_575
"""Excel's limit, without the header."""
_INVALID_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_COLUMN_WIDTHS = {"head": 28, "tail": 28, "evidence": 90, "sentence": 90, "source": 28}

type Row = list[Any]


def format_cell(value: object) -> str:
    """Return a string unchanged, None as "", and any other `value` as JSON."""
    if value is None:
        return ""
    return value if isinstance(value, str) else encode_json(value, ensure_ascii=False)


def format_source(evidence: Evidence) -> str:
    """Return the document id of `evidence`, with its page if it has one."""
    return format_cell(evidence.id) + (f", page {evidence.page}" if evidence.page else "")


def replace_invalid_xml(text: str) -> str:
    """Return `text` with U+FFFD for each character that XML cannot represent."""
    return _INVALID_XML.sub("\N{REPLACEMENT CHARACTER}", text)


def build_fact_rows(facts: Sequence[Fact], separator: str = "\n") -> Iterator[Row]:
    """Yield a header and one row per fact, joining the values of a cell with `separator`."""
    keys = _list_metadata_keys(facts)
    yield [*FACT_COLUMNS, "evidence", "source", *(f"document.{key}" for key in keys)]
    for fact in facts:
        columns = [
            [" ".join(item.sentence.split()) for item in fact.evidence],
            [format_source(item) for item in fact.evidence],
            *([format_cell(item.metadata.get(key)) for item in fact.evidence] for key in keys),
        ]
        yield [
            *(getattr(fact, column) for column in FACT_COLUMNS),
            *(_join_distinct(values, separator) for values in columns),
        ]


def write_csv(facts: Sequence[Fact], path: Path) -> None:
    """Write `facts` to `path` as CSV that spreadsheets open as UTF-8 text."""
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_STRINGS).writerows(
            [escape_formulas(cell) if isinstance(cell, str) else cell for cell in row]
            for row in build_fact_rows(facts)
        )


def write_xlsx(facts: Sequence[Fact], path: Path) -> None:
    """Write `facts` to `path` as a workbook with the sheets Facts and Evidence.

    Raises:
        InputError: If there are more than `MAX_SHEET_ROW_COUNT` mentions.
    """
    from openpyxl import Workbook  # slow to import

    mention_count = sum(fact.mention_count for fact in facts)
    if mention_count > MAX_SHEET_ROW_COUNT:
        raise InputError(
            f"An XLSX sheet holds at most {MAX_SHEET_ROW_COUNT:,} mentions, got "
            f"{mention_count:,}. Write .csv or .jsonl, or raise --threshold."
        )
    workbook = Workbook(write_only=True)
    _write_sheet(workbook.create_sheet("Facts"), build_fact_rows(facts), len(facts))
    _write_sheet(workbook.create_sheet("Evidence"), _build_evidence_rows(facts), mention_count)
    workbook.save(path)


def _list_metadata_keys(facts: Iterable[Fact]) -> list[str]:
    return list({key: None for fact in facts for item in fact.evidence for key in item.metadata})


def _join_distinct(values: list[str], separator: str) -> str:
    """Join whole values up to `MAX_CELL_LENGTH`, and then count the remaining ones."""
    distinct_values = [value for value in dict.fromkeys(values) if value]
    length = 0
    for index, value in enumerate(distinct_values):
        length += len(value) + len(separator)
        if index and length > MAX_CELL_LENGTH:
            distinct_values[index:] = [f"… and {len(distinct_values) - index:,} more"]
            break
    return separator.join(distinct_values)


def _build_evidence_rows(facts: Sequence[Fact]) -> Iterator[Row]:
    keys = _list_metadata_keys(facts)
    columns = ["head", "relation", "tail", "score", "sentence", "id", "page", "start", "end"]
    yield [*columns, *(f"document.{key}" for key in keys)]
    for fact in facts:
        for item in fact.evidence:
            yield [
                *(fact.head, fact.relation, fact.tail, item.score, item.sentence),
                *(format_cell(item.id), item.page, item.start, item.end),
                *(format_cell(item.metadata.get(key)) for key in keys),
            ]


def _write_sheet(sheet: Any, rows: Iterator[Row], row_count: int) -> None:
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    def build_cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, replace_invalid_xml(value))
        cell.data_type = "s"  # openpyxl would infer a formula from "=" and an error from "#N/A".
        return cell

    header = next(rows)
    for index, column in enumerate(header, 1):
        sheet.column_dimensions[get_column_letter(index)].width = _COLUMN_WIDTHS.get(column, 17)
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(header))}{row_count + 1}"
    sheet.append(list(map(build_cell, header)))
    for row in rows:
        sheet.append(list(map(build_cell, row)))
