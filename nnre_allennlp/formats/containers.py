"""Zip files and standard input, which are copied to a temporary directory and read from there."""

import shutil
import sys
from pathlib import Path
from zipfile import ZipFile

from nnre_allennlp.formats.parsing.zip_files import open_zip_container
from nnre_allennlp.formats.spec import FormatSpec


def unpack_zip(path: Path, output_directory: Path) -> Path:
    """Extract `path` into `output_directory`, and return that directory."""
    with open_zip_container(path, "zip") as file:
        ZipFile(file).extractall(output_directory)
    return output_directory


def copy_standard_input(path: Path, output_directory: Path) -> Path:
    """Copy standard input, named `path`, to a file in `output_directory`, and return the file."""
    copy_path = output_directory / "stdin.txt"
    with copy_path.open("wb") as file:
        shutil.copyfileobj(sys.stdin.buffer, file)
    return copy_path


ZIP = FormatSpec("zip", None, (".zip",), is_binary=True, is_document_type=True, unpack=unpack_zip)
STANDARD_INPUT = FormatSpec("standard input", None, ("-",), unpack=copy_standard_input)
