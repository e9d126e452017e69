"""Selects an output format for facts, and writes it atomically."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from nnre_allennlp.common.atomic_write import create_directory_atomically, write_atomically
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.json_encoding import encode_json
from nnre_allennlp.common.output_paths import STANDARD_OUTPUT
from nnre_allennlp.formats.parsing.output_files import write_json_lines
from nnre_allennlp.graph.facts import Fact
from nnre_allennlp.graph.graph_files import write_graphml, write_neo4j
from nnre_allennlp.graph.html_page.render import write_html
from nnre_allennlp.graph.tables import write_csv, write_xlsx


def _write_json_lines(facts: Sequence[Fact], path: Path) -> None:
    write_json_lines((fact.to_dict() for fact in facts), path)


_FILE_WRITERS: dict[str, Callable[[Sequence[Fact], Path], None]] = {
    "jsonl": _write_json_lines,
    "csv": write_csv,
    "xlsx": write_xlsx,
    "graphml": write_graphml,
    "html": write_html,
}
FACT_FORMATS = (*_FILE_WRITERS, "neo4j")
"""The name of each file format is also its suffix."""


def select_fact_format(path: str | os.PathLike[str], format: str | None = None) -> str:
    """Return the format to write to `path`: `format` if provided, else that of the suffix.

    Raises:
        InputError: If the format is unknown or does not match `path`.
    """
    if format is not None and format not in FACT_FORMATS:
        raise InputError(f"format must be one of {', '.join(FACT_FORMATS)}, got {format!r}.")
    if path == STANDARD_OUTPUT:
        if format not in (None, "jsonl"):
            raise InputError(f"The format {format} needs an output path. Pass one with -o.")
        return "jsonl"
    suffix = Path(path).suffix.lower().removeprefix(".")
    if format == "neo4j":
        if suffix in _FILE_WRITERS:
            raise InputError(f"{path}: the format neo4j writes a directory, not a .{suffix} file.")
        return format
    if format is None and suffix not in _FILE_WRITERS:
        suffixes = ", ".join(f".{name}" for name in _FILE_WRITERS)
        raise InputError(f"{path}: the output must end in one of {suffixes}, or use --to neo4j.")
    if format and suffix and suffix != format:
        raise InputError(f"{path}: a file in the format {format} must end in .{format}.")
    return format or suffix


def write_facts(
    facts: Sequence[Fact], path: str | os.PathLike[str], format: str | None = None
) -> None:
    """Write `facts`. If writing fails, an existing output is unchanged.

    Args:
        facts: The result of `aggregate_facts`.
        path: A file, "-" for standard output, or for "neo4j" a new or empty directory.
        format: One of `FACT_FORMATS`. By default, the suffix of `path` selects it.

    Raises:
        InputError: If `format` does not match `path`, or cannot hold this many facts.
    """
    format = select_fact_format(path, format)
    if path == STANDARD_OUTPUT:
        sys.stdout.writelines(encode_json(fact.to_dict()) + "\n" for fact in facts)
    elif format == "neo4j":
        with create_directory_atomically(path) as directory:
            write_neo4j(facts, directory)
    else:
        with write_atomically(path) as temporary_path:
            _FILE_WRITERS[format](facts, temporary_path)
