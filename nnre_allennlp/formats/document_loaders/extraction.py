"""The steps shared by the loaders that extract one text from one file."""

from collections.abc import Iterable
from typing import Any

from nnre_allennlp.common.document import AnnotationLevel, Document
from nnre_allennlp.common.file_io import InputFile, check_length

BLOCK_SEPARATOR = "\n\n"
"""A blank line ends a sentence, so it follows each heading, paragraph, list item and table row."""
CELL_SEPARATOR = "\t"


def join_blocks(blocks: Iterable[str]) -> str:
    """Return the non-empty `blocks` as one text."""
    return BLOCK_SEPARATOR.join(filter(None, map(str.strip, blocks)))


def join_cells(cells: Iterable[str]) -> str:
    """Return the non-empty `cells` of a table row as one line."""
    return CELL_SEPARATOR.join(filter(None, (" ".join(cell.split()) for cell in cells)))


def build_document(input_file: InputFile, text: str, **extra: Any) -> Document:
    """Return the unannotated document of `input_file`, with `text` and the keys in `extra`."""
    location = str(input_file.path)
    check_length(len(text), location)
    level = AnnotationLevel.NOTHING
    return Document(text, annotated=level, id=input_file.name, extra=extra, location=location)
