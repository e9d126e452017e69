"""Dump a parser's encoder states for every sentence of a corpus.

A model whose syntax source is the dump reads them instead of running the parser.
"""

import argparse
import sys
from pathlib import Path

from tqdm import tqdm

from nnre_allennlp.commands._output_arguments import add_force_argument, check_output
from nnre_allennlp.commands._read_arguments import add_read_arguments, get_read_options
from nnre_allennlp.common.atomic_write import write_atomically
from nnre_allennlp.common.text_formatting import format_count
from nnre_allennlp.formats import Report, read_documents


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    parser.add_argument(
        "parser",
        metavar="PARSER",
        help="the model.tar.gz of parser.jsonnet, or a spaCy pipeline's name or directory",
    )
    parser.add_argument("inputs", metavar="IN", nargs="+", help="files, directories or globs")
    parser.add_argument("-o", "--output", required=True, metavar="OUT", help="such as states.h5")
    parser.add_argument(
        "--language",
        default="en",
        help="whose rules split text into words, as in the model's config (default: en)",
    )
    add_force_argument(parser)
    add_read_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    """Run the command with the parsed `arguments`."""
    from nnre_allennlp.modules.syntax.dump import write_dump
    from nnre_allennlp.modules.syntax.source import DUMP_SUFFIXES, SyntaxSource
    from nnre_allennlp.tokenizer import every_sentence

    options = get_read_options(arguments)
    check_output(
        Path(arguments.output),
        arguments.inputs,
        options,
        arguments.force,
        DUMP_SUFFIXES,
        [arguments.parser],
    )
    source = SyntaxSource.from_name(arguments.parser).eval()
    report = Report()
    documents = read_documents(arguments.inputs, options, report=report)
    sentences = every_sentence(documents, arguments.language)
    with (
        write_atomically(arguments.output) as path,
        tqdm(sentences, unit=" sentences", disable=None) as progress,
    ):
        count = write_dump(path, source, progress)
    summary = f"Wrote {format_count(count, 'distinct sentence')} to {arguments.output}."
    print(*report.lines(), summary, sep="\n", file=sys.stderr)
