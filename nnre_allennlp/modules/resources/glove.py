"""Reader for GloVe's text format, with the optional header line of word2vec and fastText."""

from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.file_io import read_numbered_lines

FORMAT_HINT = "Each line must have a word and a fixed number of values, separated by spaces."


def read_glove(path: Path) -> tuple[list[str], np.ndarray]:
    """Return the words in the file `path` and their (words, dim) vectors.

    Raises:
        InputError: If the file is empty, is not UTF-8, or has a malformed line.
    """
    words: list[str] = []
    values = array("f")
    width = 0
    for line_number, line in _read_utf8_lines(path):
        fields = line.encode().split()  # Split as bytes: a word may contain a no-break space.
        if not fields or (not words and _is_header(fields)):
            continue
        width = width or len(fields) - 1
        try:
            word, vector = _parse_fields(fields, width)
        except ValueError as error:
            raise InputError(f"{path}, line {line_number}: {error}.\n{FORMAT_HINT}") from error
        words.append(word)
        values.frombytes(vector.tobytes())
    if not words:
        raise InputError(f"{path} has no vectors.\n{FORMAT_HINT}")
    return words, np.frombuffer(values, dtype=np.float32).reshape(len(words), width)


def _read_utf8_lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        yield from read_numbered_lines(path, "utf-8")
    except InputError as error:
        if isinstance(error.__cause__, UnicodeError):  # Vectors have no encoding setting.
            raise InputError(
                f"{path} is not UTF-8 text. Decompress it, or save the vectors as UTF-8 text."
            ) from error
        raise


def _is_header(fields: list[bytes]) -> bool:
    return len(fields) == 2 and all(map(bytes.isdigit, fields))


def _parse_fields(fields: list[bytes], width: int) -> tuple[str, np.ndarray]:
    if len(fields) == 1:
        raise ValueError("the line has no space separator")
    word_parts = fields[:-width]  # Some of GloVe's words, such as ". . .", contain spaces.
    if not word_parts or (len(word_parts) > 1 and _is_number(word_parts[-1])):
        raise ValueError(f"expected {width} values as in the first vector, got {len(fields) - 1}")
    try:
        vector = np.array(list(map(float, fields[-width:])), dtype=np.float32)
    except ValueError:
        invalid_field = next(field for field in fields[-width:] if not _is_number(field))
        raise ValueError(f'"{invalid_field.decode()}" is not a number') from None
    if not np.isfinite(vector).all():
        raise ValueError("a value is not finite")
    return b" ".join(word_parts).decode(), vector


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True
