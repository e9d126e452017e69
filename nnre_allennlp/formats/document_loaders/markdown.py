"""Markdown, read as the HTML that it renders to. Front matter and code blocks are not text."""

import re
from collections.abc import Iterator

from nnre_allennlp.common.document import Document
from nnre_allennlp.common.file_io import InputFile, read_text
from nnre_allennlp.formats.document_loaders import html
from nnre_allennlp.formats.document_loaders.extraction import build_document
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.spec import FormatSpec

_FRONT_MATTER = re.compile(r"\A---\n\w[\w -]*:.*?\n(?:---|\.\.\.)$", re.DOTALL | re.MULTILINE)


def read(input_file: InputFile, collector: ErrorCollector) -> Iterator[Document]:
    """Yield the document in `input_file`, in the encoding of `collector`."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt().enable(["table", "strikethrough"])
    source = _FRONT_MATTER.sub("", read_text(input_file.path, collector.options.encoding))
    tokens = [token for token in parser.parse(source) if token.type != "fence"]
    markup = parser.renderer.render(tokens, parser.options, {})
    yield build_document(input_file, html.extract_text(markup))


FORMAT = FormatSpec(
    "markdown", read, (".md", ".markdown"), is_document_type=True, is_single_document=True
)
