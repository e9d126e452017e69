"""Plain text. A document is a file, a paragraph or a line, and line ends are read as LF."""

from collections.abc import Iterator

from nnre_allennlp.common.document import AnnotationLevel, Document
from nnre_allennlp.common.file_io import (
    InputFile,
    format_line_location,
    read_line_blocks,
    read_numbered_lines,
    read_text,
)
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.parsing.unread_annotations import check_inline_markup
from nnre_allennlp.formats.spec import FormatSpec


def read(input_file: InputFile, collector: ErrorCollector) -> Iterator[Document]:
    """Yield the documents of `input_file`, split by the `text_unit` option of `collector`."""
    path, name, options = input_file.path, input_file.name, collector.options
    if options.text_unit == "file":
        text = read_text(path, options.encoding)
        if options.annotations and options.format is None:
            check_inline_markup(text, str(path))
        yield Document(text, annotated=AnnotationLevel.NOTHING, id=name, location=str(path))
        return
    units = read_numbered_lines(path, options.encoding)
    if options.text_unit == "paragraph":
        blocks = read_line_blocks(path, options.encoding)
        units = ((block[0][0], "\n".join(line for _, line in block)) for block in blocks)
    for line_number, text in units:
        if text.strip():
            location = format_line_location(path, line_number)
            yield Document(
                text,
                annotated=AnnotationLevel.NOTHING,
                id=f"{name}:{line_number}",
                location=location,
            )


FORMAT = FormatSpec("text", read, (".txt",))
