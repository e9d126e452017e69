"""Finds input files and opens them as text."""

import codecs
import glob
import gzip
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TextIO

from nnre_allennlp.common.errors import InputError

MAX_DOCUMENT_LENGTH = 100_000_000
"""The limit for one document, in characters of its file. A file may have any number of them."""
STANDARD_INPUT = Path("-")
ENCODING_HINT = (
    'Specify its encoding with --encoding (in a config, "encoding"): Windows programs mostly write '
    'cp1252, or utf-16 for "Unicode".'
)


_HIDDEN_PREFIXES = (".", "__MACOSX", "_temporary", "_delta_log")
_UTF16_PREFIX = re.compile(rb"(?:[^\0]\0){2}|(?:\0[^\0]){2}")


class InputFile(NamedTuple):
    """A file to read, and the `name` that its documents' ids are derived from."""

    path: Path
    name: str
    text_path: Path
    """The file that holds the text: `path` itself, unless the annotations are standoff."""


def expand_pattern(pattern: str | os.PathLike[str]) -> list[Path]:
    """Return the file or directory named `pattern`, or else the paths that match it as a glob.

    Raises:
        InputError: If nothing matches.
    """
    name = os.path.expanduser(pattern)  # noqa: PTH111 - Path("") would be the current directory
    if name == str(STANDARD_INPUT) or os.path.exists(name):  # noqa: PTH110
        return [Path(name)]
    matches = glob.glob(name, recursive=True)  # noqa: PTH207 - Path.glob refuses absolute patterns
    if not matches:
        raise InputError(
            f"{pattern}: no such file or directory. The working directory is {Path.cwd()}."
        )
    paths = sorted(map(Path, matches))
    # "**" matches a directory as well as the files in it.
    return [path for path in paths if not ("**" in name and path.is_dir())]


def walk_files(directory: Path) -> Iterator[Path]:
    """Yield the files at any depth in `directory`, in name order, except hidden and lock files.

    Symbolic links to directories are followed, each directory once.
    """
    visited = set()
    for parent, subdirectories, names in directory.walk(follow_symlinks=True):
        if parent.resolve() in visited:
            subdirectories.clear()
            continue
        visited.add(parent.resolve())
        subdirectories[:] = sorted(n for n in subdirectories if not n.startswith(_HIDDEN_PREFIXES))
        yield from (parent / name for name in sorted(names) if not name.startswith((".", "~$")))


def is_regular_file(path: Path) -> bool:
    """Return whether `path` is a file, and not a pipe or a per-process name such as /dev/stdin."""
    return path.is_file() and path.parent not in (Path("/dev"), Path("/dev/fd"))


def has_suffix(path: Path, *suffixes: str) -> bool:
    """Return whether `path` ends in one of `suffixes`, ignoring case and a final .gz."""
    return path.name.lower().removesuffix(".gz").endswith(suffixes)


def get_stem(path: Path, suffix: str) -> str:
    """Return the name of `path` without `suffix` and a final .gz."""
    name = path.name[:-3] if path.suffix.lower() == ".gz" else path.name
    return name[: -len(suffix)] if name.lower().endswith(suffix) else name


def find_paired_file(path: Path, suffix: str, other_suffix: str) -> Path | None:
    """Return the file that is named like `path` with `other_suffix` for `suffix`, if any."""
    name = get_stem(path, suffix)
    endings = (other_suffix, other_suffix.upper(), other_suffix + ".gz")
    return next(filter(Path.is_file, (path.parent / (name + end) for end in endings)), None)


@contextmanager
def open_text(
    path: Path, encoding: str, *, newline: str | None = None, errors: str = "strict"
) -> Iterator[TextIO]:
    """Open a plain or gzipped text file.

    Args:
        path: The file.
        encoding: Its encoding. A UTF-8 byte-order mark is skipped.
        newline: As in `open`.
        errors: As in `open`.

    Raises:
        InputError: If decompression or decoding fails within the block.
    """
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=codec, errors=errors, newline=newline) as file:
            if codec == "utf-8-sig" and _UTF16_PREFIX.match(file.buffer.peek(8)):  # type: ignore[attr-defined]
                raise UnicodeError  # ASCII in UTF-16 without a byte-order mark is valid UTF-8
            yield file
    except UnicodeError as error:
        raise InputError(f"{path}: the file is not in {encoding}. {ENCODING_HINT}") from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: not a complete gzip file ({error}). Copy it again.") from error


def read_text(path: Path, encoding: str, *, newline: str | None = None) -> str:
    """Return the contents of `path` as `open_text` reads them, subject to `check_length`."""
    with open_text(path, encoding, newline=newline) as file:
        text = file.read(MAX_DOCUMENT_LENGTH + 1)
    check_length(len(text), str(path))
    return text


def read_bytes(path: Path) -> bytes:
    """Return the contents of the plain or gzipped file `path`, subject to `check_length`."""
    return read_text(path, "latin-1", newline="").encode("latin-1")


def read_numbered_lines(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    """Yield the line number, from 1, and the text of each line of `path` in `encoding`."""
    with open_text(path, encoding) as file:
        for line_number, line in enumerate(
            iter(lambda: file.readline(MAX_DOCUMENT_LENGTH + 1), ""), 1
        ):
            if len(line) > MAX_DOCUMENT_LENGTH:
                check_length(len(line), format_line_location(path, line_number))
            yield line_number, line.removesuffix("\n")


def read_line_blocks(
    path: Path, encoding: str, start_pattern: re.Pattern[str] | None = None
) -> Iterator[list[tuple[int, str]]]:
    """Yield each run of non-blank numbered lines of `path` in `encoding`.

    A line that matches `start_pattern` also starts a run.
    """
    block: list[tuple[int, str]] = []
    length = 0
    for line_number, line in read_numbered_lines(path, encoding):
        if block and (not line.strip() or (start_pattern and start_pattern.match(line))):
            yield block
            block, length = [], 0
        if line.strip():
            block.append((line_number, line))
            check_length(length := length + len(line) + 1, format_line_location(path, block[0][0]))
    if block:
        yield block


def check_length(length: int, location: str) -> None:
    """Raise InputError for `location` if `length` exceeds `MAX_DOCUMENT_LENGTH`."""
    if length > MAX_DOCUMENT_LENGTH:
        raise InputError(
            f"{location}: one document may have at most {MAX_DOCUMENT_LENGTH:,} characters. Split "
            "it, or read plain text in parts with --text-unit line or --text-unit paragraph."
        )


def format_line_location(path: Path, line_number: int) -> str:
    """Return the location of line `line_number` of `path`, for a message."""
    return f"{path}, line {line_number}"
