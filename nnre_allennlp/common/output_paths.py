"""The rule that every command applies to its output paths before it does any work."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.file_io import is_regular_file

STANDARD_OUTPUT = "-"


def check_output_path(
    output_path: str | os.PathLike[str],
    input_paths: Iterable[str | os.PathLike[str]],
    *,
    force: bool,
    suffixes: Collection[str] = (),
) -> None:
    """Check that writing `output_path` destroys nothing and matches its suffix.

    Args:
        output_path: The file to write. A device or pipe, such as /dev/stdout, is always accepted.
        input_paths: Every file that the command reads.
        force: Whether a non-empty file may be replaced.
        suffixes: The acceptable lowercase suffixes, if the command writes a single format.

    Raises:
        InputError: If the file is one of `input_paths` (also through a link), exists without
            `force`, or has a suffix other than `suffixes`.
    """
    path = Path(output_path)
    if path.exists() and not is_regular_file(path):
        return
    if suffixes and not path.name.lower().endswith(tuple(suffixes)):
        raise InputError(f"{path}: the output's name must end in {' or '.join(suffixes)}.")
    if not path.exists():
        return
    if any(Path(name).exists() and path.samefile(name) for name in input_paths):
        raise InputError(f"{path} is also an input of this command. Choose another output path.")
    if not force and path.stat().st_size > 0:
        raise InputError(f"{path} exists. Choose another output path, or replace it with --force.")


def get_resume_metadata_path(output_path: Path) -> Path:
    """Return the hidden file that marks `output_path` as an output of `nnre predict`."""
    return output_path.with_name(f".{output_path.name}.nnre")
