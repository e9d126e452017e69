"""Atomic writes: a failure leaves the previous file untouched."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nnre_allennlp.common.errors import InputError

TEMPORARY_PREFIX = ".nnre-"
"""The prefix of the directories that hold incomplete files. A killed process leaves them."""


@contextmanager
def write_atomically(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path with the same name, which replaces `path` if the block succeeds.

    Missing parent directories are created. A device or pipe is written to directly.

    Raises:
        InputError: If `path` is a directory.
    """
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{path} is a directory. Specify an output file.")
    if target.exists() and not target.is_file():
        yield target
        return
    real_path = target.resolve()  # a symbolic link is preserved
    real_path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=real_path.parent, prefix=TEMPORARY_PREFIX) as directory:
        temporary_path = Path(directory, target.name)
        yield temporary_path
        if real_path.exists():
            shutil.copymode(real_path, temporary_path)
        temporary_path.replace(real_path)


@contextmanager
def create_directory_atomically(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary directory, whose files move to `path` if the block succeeds.

    Raises:
        InputError: If `path` exists and is not an empty directory.
    """
    target = Path(path).resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(
            f"{path} is not empty, and may contain annotations. Use a new or empty directory."
        )
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=TEMPORARY_PREFIX) as directory:
        yield Path(directory)
        target.mkdir(exist_ok=True)
        for file in Path(directory).iterdir():
            shutil.move(file, target)
