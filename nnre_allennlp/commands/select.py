"""Choose the next passages to annotate, and pre-annotate them."""

import argparse
import sys
from functools import partial
from pathlib import Path

from nnre_allennlp.commands._device_arguments import add_device_argument
from nnre_allennlp.commands._output_arguments import add_force_argument, check_output
from nnre_allennlp.commands._read_arguments import add_read_arguments, get_read_options
from nnre_allennlp.common.document import RANDOM_KEY
from nnre_allennlp.common.text_formatting import format_count
from nnre_allennlp.common.validation import check_count, check_setting
from nnre_allennlp.formats import ReadOptions, Report, read_documents, write_documents
from nnre_allennlp.formats.file_discovery import list_read_paths
from nnre_allennlp.formats.reading import read_valid_texts
from nnre_allennlp.formats.registry import WRITE_FORMATS
from nnre_allennlp.formats.writing import list_output_paths
from nnre_allennlp.inference.loading import load

NO_MODEL = "none"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    parser.add_argument("model", metavar="MODEL", help=f"an archive, a run, or {NO_MODEL}")
    parser.add_argument("inputs", nargs="+", metavar="IN", help="files, directories or globs")
    parser.add_argument("-n", "--count", type=int, required=True, help="the number of passages")
    parser.add_argument("-o", "--output", required=True, metavar="OUT")
    formats = [name for name in WRITE_FORMATS if name != "csv"]  # which holds no text
    parser.add_argument(
        "--to", choices=formats, default="records", metavar="FORMAT", help="%(choices)s"
    )
    parser.add_argument(
        "--exclude",
        nargs="+",
        default=[],
        metavar="ANNOTATED",
        help="UTF-8 files of texts to skip; the reading options do not apply to them",
    )
    parser.add_argument(
        "--random-fraction", type=float, default=0.2, metavar="X", help="(default: %(default)s)"
    )
    parser.add_argument("--seed", type=int, default=0, help="(default: 0)")
    parser.add_argument("--language", default="en", metavar="CODE", help="without a model")
    add_device_argument(parser)
    add_force_argument(parser)
    add_read_arguments(parser, text_key_count="+")


def run(arguments: argparse.Namespace) -> None:
    """Run the command with the parsed `arguments`."""
    from nnre_allennlp.data.labels import LabelScheme
    from nnre_allennlp.data.layout import Layout
    from nnre_allennlp.workflows.excerpts import iter_excerpts
    from nnre_allennlp.workflows.selection import select_passages

    fraction, output = arguments.random_fraction, Path(arguments.output)
    check_count("--count", arguments.count, 1)
    check_setting("--random-fraction", fraction, 0 <= fraction <= 1, "from 0 to 1")
    options, report = get_read_options(arguments), Report()
    excluded_paths = list_read_paths(arguments.exclude, ReadOptions())
    for path in list_output_paths(output, arguments.to):
        check_output(path, arguments.inputs, options, arguments.force, (), excluded_paths)

    has_model = arguments.model != NO_MODEL
    model = load(arguments.model, cuda_device=arguments.cuda_device) if has_model else None
    layout = (
        model.layout if model else Layout(arguments.language, "words", 1, LabelScheme((), ((),)))
    )

    texts = read_valid_texts(arguments.inputs, options, report, partial(print, file=sys.stderr))
    excluded = read_documents(arguments.exclude)
    trained_digests = model.training_digests if model else frozenset()
    excerpts = iter_excerpts(texts, layout, excluded, trained_digests)
    selected = select_passages(excerpts, model, arguments.count, fraction, arguments.seed)
    write_documents(
        selected,
        output,
        arguments.to,
        report=report,
        entity_labels=layout.labels.entities,
        relation_labels=layout.labels.relations,
    )
    random_count = sum(RANDOM_KEY in document.extra for document in selected)
    summary = f"Selected {format_count(len(selected), 'passage')}, {random_count:,} at random."
    if len(selected) < arguments.count:
        summary += " The input has no others that are distinct, unannotated and not trained on."
    print(summary, *report.lines(), sep="\n", file=sys.stderr)
