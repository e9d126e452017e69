"""Opens an output file, and writes JSON objects to it."""

import gzip
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from nnre_allennlp.common.atomic_write import write_atomically
from nnre_allennlp.common.json_encoding import encode_json
from nnre_allennlp.common.output_paths import STANDARD_OUTPUT
from nnre_allennlp.formats.parsing.json_fields import JsonObject

ENCODING_ERRORS = "backslashreplace"
"""A lone surrogate has no UTF-8 encoding. This handler escapes it as JSON does."""


@contextmanager
def open_output_file(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """Open `path` for an atomic write in `encoding`. It may end in .gz, or be standard output."""
    if str(path) == STANDARD_OUTPUT:
        with open(
            sys.stdout.fileno(),
            "w",
            encoding="utf-8",
            errors=ENCODING_ERRORS,
            newline="",
            closefd=False,
        ) as file:
            yield file
        return
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with (
        write_atomically(path) as temporary_path,
        opener(temporary_path, "wt", encoding=encoding, errors=ENCODING_ERRORS, newline="") as file,
    ):
        yield file


def write_json_lines(items: Iterable[JsonObject], path: Path) -> None:
    """Write `items` to `path`, one per line."""
    with open_output_file(path) as file:
        file.writelines(encode_json(item, ensure_ascii=False) + "\n" for item in items)


def write_json_array(items: Iterable[JsonObject], path: Path) -> None:
    """Write `items` to `path` as an array, one item per line."""
    with open_output_file(path) as file:
        file.write("[")
        for index, item in enumerate(items):
            file.write((",\n" if index else "\n") + encode_json(item, ensure_ascii=False))
        file.write("\n]\n")
