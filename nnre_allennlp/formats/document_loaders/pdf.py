"""PDF files with a text layer. A document records the offset where each page starts."""

import re
from collections.abc import Iterator
from contextlib import closing
from itertools import accumulate, pairwise
from pathlib import Path

from nnre_allennlp.common.document import PAGES_KEY, Document
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.file_io import InputFile
from nnre_allennlp.formats.document_loaders.extraction import BLOCK_SEPARATOR, build_document
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.spec import FormatSpec

MIN_LINE_WIDTH = 45
"""The characters that fit on a line, if no line of the page is longer."""
MIN_WRAPPED_FILL = 0.7
"""With the next word, a wrapped line fills at least this fraction of the page's line width."""

_HYPHENATION = re.compile("[\x02\ufffe\xad]")  # PDFium's marks for a hyphen at a line end
_PAGE_NUMBER = re.compile(r"(?:page )?\d+(?: (?:of|/) \d+)?", re.IGNORECASE)
_LIST_MARKER = re.compile(r"[•‣◦▪●\uf0b7]|[-*] |\d{1,2}[.)] ")
_CONTINUATION = re.compile(r"(?:,|\b(?:a|an|and|at|by|for|from|in|of|or|the|to|with))$")


def read(input_file: InputFile, collector: ErrorCollector) -> Iterator[Document]:
    """Yield the document in `input_file`, and count its pages without text in `collector`."""
    pages = [_split_lines(text) for text in _extract_pages(input_file.path)]
    if not any(pages):
        raise InputError(f"{input_file.path}: the PDF has no text layer. Apply OCR to a scan.")
    collector.report.count("page", "without a text layer", pages.count([]))
    texts = list(_join_lines(pages))
    page_starts = list(accumulate(map(len, texts[:-1]), initial=0))
    yield build_document(input_file, "".join(texts).rstrip(), **{PAGES_KEY: page_starts})


def _extract_pages(path: Path) -> Iterator[str]:
    import pypdfium2

    try:
        with closing(pypdfium2.PdfDocument(path)) as pdf:
            for page in pdf:
                with closing(page):
                    yield page.get_textpage().get_text_range()
    except pypdfium2.PdfiumError as error:
        reason = "encrypted. Save a copy without a password" if "password" in str(error) else ""
        raise InputError(f"{path}: the PDF is {reason or 'damaged. Copy it again'}.") from error


def _split_lines(text: str) -> list[str]:
    lines = [line.strip() for line in _HYPHENATION.sub("", text).splitlines() if line.strip()]
    for index in (0, -1):
        if len(lines) > 1 and _PAGE_NUMBER.fullmatch(lines[index]):
            del lines[index]
    return lines


def _join_lines(pages: list[list[str]]) -> Iterator[str]:
    """Yield each page's text, with a space after a wrapped line and a blank line after others."""
    for lines, next_lines in pairwise([*pages, []]):
        lengths = sorted(map(len, lines)) or [0]
        width = max(lengths[len(lengths) * 9 // 10], MIN_LINE_WIDTH)
        yield "".join(
            line + (" " if _is_wrapped(line, next_line, width) else BLOCK_SEPARATOR)
            for line, next_line in pairwise([*lines, next_lines[0] if next_lines else ""])
        )


def _is_wrapped(line: str, next_line: str, width: int) -> bool:
    if not next_line or _LIST_MARKER.match(next_line):
        return False
    if next_line[0].islower() or _CONTINUATION.search(line):
        return True
    return len(line) + len(next_line.split()[0]) >= MIN_WRAPPED_FILL * width


FORMAT = FormatSpec(
    "pdf", read, (".pdf",), is_binary=True, is_document_type=True, is_single_document=True
)
