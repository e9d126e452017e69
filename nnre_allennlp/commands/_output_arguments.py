"""The output options that every writing command shares."""

import argparse
from collections.abc import Collection, Iterable

from nnre_allennlp.common.output_paths import STANDARD_OUTPUT, check_output_path
from nnre_allennlp.formats import ReadOptions
from nnre_allennlp.formats.file_discovery import PathName, list_read_paths


def add_force_argument(parser: argparse._ActionsContainer) -> None:
    """Add `--force` to `parser`."""
    parser.add_argument("--force", action="store_true", help="replace an existing output file")


def check_output(
    output: PathName,
    input_patterns: Iterable[PathName],
    options: ReadOptions,
    force: bool,
    suffixes: Collection[str] = (),
    other_inputs: Iterable[PathName] = (),
) -> None:
    """Apply `check_output_path` to `output`, unless it is standard output.

    Args:
        output: The output path.
        input_patterns: The files, directories and globs that are read with `options`.
        options: The reading options.
        force: Whether an existing file may be replaced.
        suffixes: The acceptable suffixes, if the command writes a single format.
        other_inputs: Inputs that are not documents, such as an archive.
    """
    if str(output) != STANDARD_OUTPUT:
        input_paths = [*list_read_paths(input_patterns, options), *other_inputs]
        check_output_path(output, input_paths, force=force, suffixes=suffixes)
