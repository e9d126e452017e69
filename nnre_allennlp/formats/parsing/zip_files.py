"""Opens zip files, including the DOCX and XLSX containers, within a size limit."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from zipfile import ZipFile

from nnre_allennlp.common.errors import InputError

MAX_UNCOMPRESSED_SIZE = 500_000_000
"""In bytes. The declared sizes are checked first, and `zipfile` never reads beyond them."""
MAX_MEMBER_COUNT = 100_000

_COMPOUND_FILE_SIGNATURE = b"\xd0\xcf\x11\xe0"


@contextmanager
def open_zip_container(path: Path, format_name: str) -> Iterator[BinaryIO]:
    """Open `path`, a zip file of the kind `format_name`, for a parser.

    Raises:
        InputError: If it is too large or encrypted, or if the parser in the block fails.
    """
    with path.open("rb") as file:
        if file.read(4) == _COMPOUND_FILE_SIGNATURE:
            raise InputError(
                f"{path}: the file is encrypted, or in an older Office format. Save it as "
                f"{format_name} without a password."
            )
        try:
            members = ZipFile(file).infolist()
            size = sum(member.file_size for member in members)
            if size > MAX_UNCOMPRESSED_SIZE or len(members) > MAX_MEMBER_COUNT:
                raise InputError(
                    f"{path}: it expands to {size:,} bytes in {len(members):,} files. The limits "
                    f"are {MAX_UNCOMPRESSED_SIZE:,} and {MAX_MEMBER_COUNT:,}. Unpack or split it."
                )
            if any(member.flag_bits & 1 for member in members):
                raise InputError(f"{path}: the file is encrypted. Unpack it with its password.")
            yield file
        except InputError:
            raise
        except Exception as error:  # The parsers raise many types for damaged input.
            raise InputError(
                f"{path}: this cannot be read as {format_name} ({error}). Copy it again."
            ) from error
