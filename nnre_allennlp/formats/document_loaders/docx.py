"""Word documents: the paragraphs and tables of the body, with tracked changes accepted."""

from collections.abc import Iterator
from typing import Any

from nnre_allennlp.common.document import Document
from nnre_allennlp.common.file_io import InputFile
from nnre_allennlp.formats.document_loaders.extraction import (
    build_document,
    join_blocks,
    join_cells,
)
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.parsing.zip_files import open_zip_container
from nnre_allennlp.formats.spec import FormatSpec

_IS_CURRENT = "not(ancestor::w:del or ancestor::w:moveFrom or ancestor::*[local-name()='Fallback'])"
_BLOCKS = f".//w:p[not(ancestor::w:tr) and {_IS_CURRENT}] | .//w:tr[{_IS_CURRENT}]"
_RUNS = f".//w:r[{_IS_CURRENT} and not(w:rPr/w:vanish)]"


def read(input_file: InputFile, collector: ErrorCollector) -> Iterator[Document]:
    """Yield the document in `input_file`. `collector` has no options for it."""
    import docx

    with open_zip_container(input_file.path, "DOCX") as file:
        blocks = docx.Document(file).element.body.xpath(_BLOCKS)
        text = join_blocks(map(_extract_block, blocks))
    yield build_document(input_file, text)


def _extract_block(block: Any) -> str:
    if block.tag.endswith("}p"):
        return _extract_paragraph(block)
    cells = block.xpath("w:tc | w:sdt/w:sdtContent/w:tc")
    paragraphs = (cell.xpath("w:p | w:sdt/w:sdtContent/w:p") for cell in cells)
    return join_cells(" ".join(map(_extract_paragraph, cell)) for cell in paragraphs)


def _extract_paragraph(paragraph: Any) -> str:
    """A text box has paragraphs of its own, whose runs are excluded here."""
    runs = paragraph.xpath(_RUNS)
    return "".join(run.text for run in runs if next(run.iterancestors(paragraph.tag)) is paragraph)


FORMAT = FormatSpec(
    "docx", read, (".docx",), is_binary=True, is_document_type=True, is_single_document=True
)
