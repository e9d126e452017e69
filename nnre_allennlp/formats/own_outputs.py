"""Recognizes the files that this package writes, so that a directory input can skip them."""

import re
from contextlib import suppress
from pathlib import Path

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.file_io import has_suffix, is_regular_file, open_text
from nnre_allennlp.common.output_paths import get_resume_metadata_path
from nnre_allennlp.formats.parsing.zip_files import open_zip_container

_PREFIX_LENGTH = 4096
_EXPORT_COLUMNS = {"head", "head_label", "relation", "tail", "tail_label"}
_EXPORT_PREFIX = re.compile(
    r'\{"head": ?".*", ?"head_label"|(?s:.*)<meta name="generator" content="nnre">'
)
"""Matches facts as JSON lines, and the HTML pages."""


def is_own_output(path: Path) -> bool:
    """Return whether `path` holds predictions, facts, triples or a report of this package."""
    if not is_regular_file(path):
        return False
    if has_suffix(path, ".xlsx"):
        return _EXPORT_COLUMNS.issubset(_read_first_row(path))
    prefix = ""
    with suppress(InputError), open_text(path, "utf-8") as file:
        prefix = file.read(_PREFIX_LENGTH)
    if has_suffix(path, ".csv"):
        return _EXPORT_COLUMNS.issubset(re.findall(r"\w+", prefix.partition("\n")[0]))
    return bool(_EXPORT_PREFIX.match(prefix)) or get_resume_metadata_path(path).exists()


def _read_first_row(workbook_path: Path) -> tuple[object, ...]:
    import openpyxl

    # The reader reports a damaged file.
    with suppress(InputError), open_zip_container(workbook_path, "XLSX") as file:
        return next(openpyxl.load_workbook(file, read_only=True).worksheets[0].values, ())
    return ()
