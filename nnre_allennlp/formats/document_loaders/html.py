"""HTML. The text is what a browser shows, without scripts, styles, navigation or form controls."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from nnre_allennlp.common.document import Document
from nnre_allennlp.common.file_io import InputFile, read_bytes, read_text
from nnre_allennlp.formats.document_loaders.extraction import (
    build_document,
    join_blocks,
    join_cells,
)
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.spec import FormatSpec

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_INVISIBLE = (
    "script, style, noscript, template, svg, iframe, nav, select, button, textarea, rt, [hidden]"
)
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_BLOCK_TAGS = frozenset(
    "address article aside blockquote caption center dd details div dl dt fieldset figcaption "  # noqa: SIM905
    "figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main ol p pre section summary table "
    "tr ul".split()
)
# The parser replaces NUL, so these markers cannot occur in a page's text.
_BLOCK_END, _CELL_END, _LINE_END = "\0b", "\0c", "\0l"


def read(input_file: InputFile, collector: ErrorCollector) -> Iterator[Document]:
    """Yield the page in `input_file`, in its declared encoding unless `collector` names another."""
    path, encoding = input_file.path, collector.options.encoding
    markup = read_bytes(path) if encoding == "utf-8" else read_text(path, encoding)
    yield build_document(input_file, extract_text(markup))


def extract_text(markup: str | bytes) -> str:
    """Return the visible text of `markup`."""
    from selectolax.lexbor import LexborHTMLParser

    body = LexborHTMLParser(markup, encoding=True).body
    if body is None:
        return ""
    hidden = {node.mem_id for node in body.css(_INVISIBLE)}
    hidden |= {
        n.mem_id for n in body.css("[style]") if _HIDDEN_STYLE.search(n.attrs["style"] or "")
    }
    blocks = "".join(_iter_fragments(body, hidden)).split(_BLOCK_END)
    return join_blocks(
        "\n".join(join_cells(line.split(_CELL_END)) for line in block.split(_LINE_END))
        for block in blocks
    )


def _iter_fragments(root: LexborNode, hidden: set[int]) -> Iterator[str]:
    """Yield the text and markers below `root`. A stack allows any depth of nesting."""
    stack: list[tuple[LexborNode | str, str]] = [(root, _BLOCK_END)]
    while stack:
        node, block_end = stack.pop()
        if isinstance(node, str):
            yield node
        elif node.tag == "-text":
            is_preformatted = node.parent is not None and node.parent.tag == "pre"
            yield node.text().replace("\n", _LINE_END if is_preformatted else " ")
        elif node.tag == "br":
            yield _LINE_END if block_end == _BLOCK_END else " "
        elif node.mem_id not in hidden:
            separator = block_end if node.tag in _BLOCK_TAGS else ""
            if node.tag in ("td", "th"):
                separator = _CELL_END
                # A cell with several blocks lays out the page. Any other stays in its row.
                block_count = sum(child.tag in _BLOCK_TAGS for child in node.iter())
                is_layout = block_count > 1 or node.css_first("table, ul, ol") is not None
                block_end = _BLOCK_END if is_layout else " "
            yield separator
            children = reversed(list(node.iter(include_text=True)))
            stack += [(separator, ""), *((child, block_end) for child in children)]


FORMAT = FormatSpec(
    "html", read, (".html", ".htm", ".xhtml"), is_document_type=True, is_single_document=True
)
