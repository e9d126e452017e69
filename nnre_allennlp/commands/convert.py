"""Convert a corpus from one format to another.

What was omitted or repaired is counted on standard error. If the conversion fails, an
existing output is unchanged.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

from nnre_allennlp.commands._output_arguments import add_force_argument, check_output
from nnre_allennlp.commands._read_arguments import add_read_arguments, get_read_options
from nnre_allennlp.common.document import Document
from nnre_allennlp.common.output_paths import STANDARD_OUTPUT
from nnre_allennlp.common.text_formatting import format_count
from nnre_allennlp.formats import Report, read_documents, write_documents
from nnre_allennlp.formats.options import NO_RELATION
from nnre_allennlp.formats.parsing.normalization import normalize_label
from nnre_allennlp.formats.registry import WRITE_FORMATS
from nnre_allennlp.formats.writing import infer_output_format, list_output_paths


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    parser.add_argument("inputs", nargs="+", metavar="IN", help="files, directories or globs")
    parser.add_argument(
        "-o",
        "--output",
        default=STANDARD_OUTPUT,
        metavar="OUT",
        help="a file, or for brat a new directory (default: standard output)",
    )
    parser.add_argument(
        "--to",
        choices=WRITE_FORMATS,
        metavar="FORMAT",
        help="%(choices)s (default: csv for .csv, docbin for .spacy, else records)",
    )
    add_force_argument(parser)
    add_read_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    """Run the command with the parsed `arguments`."""
    target = arguments.to or infer_output_format(arguments.output)
    report = Report()
    totals: Counter[str] = Counter()
    options = get_read_options(arguments)
    for path in list_output_paths(Path(arguments.output), target):
        check_output(path, arguments.inputs, options, arguments.force)
    if target == "records" and arguments.no_relation is None:
        # Records are lossless. Training and scoring omit these labels when they read them.
        options = replace(options, no_relation=())
    documents = read_documents(arguments.inputs, options, report=report)
    documents = _count_items(documents, totals, report)
    with _show_progress(documents) as tracked_documents:
        write_documents(tracked_documents, arguments.output, target, report=report)

    count_texts = (format_count(totals[kind], kind) for kind in ("document", "entity", "relation"))
    print(f"Converted {', '.join(count_texts)} to {target}.", file=sys.stderr)
    for line in report.lines():
        print(f"  {line}", file=sys.stderr)


def _show_progress(documents: Iterable[Document]) -> AbstractContextManager[Iterable[Document]]:
    if not sys.stderr.isatty():
        return nullcontext(documents)
    from tqdm import tqdm  # Importing it takes as long as the rest of the start.

    return tqdm(documents, unit=" documents", delay=1, leave=False)


def _count_items(
    documents: Iterable[Document], totals: Counter[str], report: Report
) -> Iterator[Document]:
    no_relation = set(map(normalize_label, NO_RELATION))
    for document in documents:
        totals["document"] += 1
        totals["entity"] += len(document.entities)
        totals["relation"] += len(document.relations)
        for label in (relation.label for relation in document.relations):
            if normalize_label(label) in no_relation:
                report.count("relation", f'kept, though training takes "{label}" for no relation')
        yield document
