"""Merge predicted relations into facts, each with its score, counts and evidence sentences.

The suffix of OUT selects the format: .jsonl, .csv, .xlsx, .graphml or .html.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterable, Iterator

from nnre_allennlp.commands._output_arguments import add_force_argument, check_output
from nnre_allennlp.commands._read_arguments import add_read_arguments, get_read_options
from nnre_allennlp.common.document import AnnotationLevel, Document
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.garbage_collection import disable_gc
from nnre_allennlp.common.output_paths import STANDARD_OUTPUT
from nnre_allennlp.common.text_formatting import format_count
from nnre_allennlp.formats import Report, read_documents
from nnre_allennlp.formats.records import is_error
from nnre_allennlp.graph import aggregate_facts, read_aliases, write_facts
from nnre_allennlp.graph.writing import FACT_FORMATS, select_fact_format


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `nnre facts` to `parser`."""
    parser.add_argument(
        "inputs", nargs="+", metavar="PREDICTIONS", help="files, directories or globs"
    )
    parser.add_argument(
        "-o",
        "--output",
        default=STANDARD_OUTPUT,
        metavar="OUT",
        help="a file, or for neo4j a new directory (default: JSON lines on standard output)",
    )
    parser.add_argument(
        "--to", choices=FACT_FORMATS, metavar="FORMAT", help="%(choices)s (default: OUT's suffix)"
    )
    parser.add_argument(
        "--threshold", type=float, default=0.0, metavar="X", help="the minimum score of a fact"
    )
    parser.add_argument(
        "--aliases", metavar="FILE", help="a CSV, TSV or JSON file that maps aliases to names"
    )
    parser.add_argument(
        "--person-label",
        action="append",
        default=[],
        metavar="LABEL",
        help="an entity label that denotes people, besides PER, Person and the like (repeatable)",
    )
    add_force_argument(parser)
    add_read_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    """Write the facts of `arguments.inputs`, and print the counts on standard error."""
    options = get_read_options(arguments)
    output_format = select_fact_format(arguments.output, arguments.to)
    alias_paths = [arguments.aliases] if arguments.aliases else []
    check_output(
        arguments.output, arguments.inputs, options, arguments.force, other_inputs=alias_paths
    )
    report = Report()
    counts: Counter[str] = Counter()
    documents = read_documents(arguments.inputs, options, report=report)
    with disable_gc():
        facts = aggregate_facts(
            _count_documents(documents, counts),
            threshold=arguments.threshold,
            aliases=read_aliases(arguments.aliases, options.encoding) if alias_paths else None,
            person_labels=arguments.person_label,
        )
        if counts["unannotated"] and not counts["annotated"]:
            raise InputError(
                f"{', '.join(arguments.inputs)}: no document has predicted or annotated relations. "
                "Run `nnre predict` first, and pass its output."
            )
        write_facts(facts, arguments.output, output_format)

    mention_count = sum(fact.mention_count for fact in facts)
    print(
        f"Wrote {format_count(len(facts), 'fact')} with {format_count(mention_count, 'mention')} "
        f"from {format_count(counts['annotated'], 'document')}.",
        file=sys.stderr,
    )
    for key, noun in (("unannotated", "unannotated document"), ("error", "error record")):
        if counts[key]:
            print(f"  {format_count(counts[key], noun)} skipped", file=sys.stderr)
    for line in report.lines():
        print(f"  {line}", file=sys.stderr)


def _count_documents(documents: Iterable[Document], counts: Counter[str]) -> Iterator[Document]:
    for document in documents:
        if is_error(document):
            counts["error"] += 1
        else:
            counts["annotated" if document.annotated is AnnotationLevel.ALL else "unannotated"] += 1
        yield document
