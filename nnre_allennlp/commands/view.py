"""Draw entities and relations on an HTML page.

The page is one file that needs no network. With --gold it also marks false negatives and
false positives, and shows each label's scores.
"""

import argparse
from pathlib import Path

from nnre_allennlp.commands._evaluation_inputs import EvaluationInputs
from nnre_allennlp.commands._output_arguments import add_force_argument, check_output
from nnre_allennlp.commands._read_arguments import get_read_options
from nnre_allennlp.commands.score import add_scoring_arguments
from nnre_allennlp.common.atomic_write import write_atomically
from nnre_allennlp.common.garbage_collection import disable_gc
from nnre_allennlp.evaluation.html_report.render import render_documents, render_errors


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    parser.add_argument("input", metavar="IN", help="a file, directory or glob, in any format")
    parser.add_argument("--gold", metavar="GOLD", help="the gold annotations of the same texts")
    parser.add_argument("-o", "--output", required=True, metavar="PAGE", help="the file to write")
    add_force_argument(parser)
    add_scoring_arguments(parser)


@disable_gc()
def run(arguments: argparse.Namespace) -> None:
    """Run the command with the parsed `arguments`."""
    options, patterns = get_read_options(arguments), filter(None, [arguments.input, arguments.gold])
    check_output(Path(arguments.output), patterns, options, arguments.force, (".html", ".htm"))
    inputs = EvaluationInputs(options)
    name = Path(arguments.input).name
    if arguments.gold is None:
        documents = inputs.read_documents(arguments.input)
        page = render_documents(documents, name, inputs.get_symmetric_labels(arguments.symmetric))
    else:
        [pairs] = inputs.read_pairs(arguments.gold, arguments.input)
        title = f"{name} against {Path(arguments.gold).name}"
        page = render_errors(pairs, title, inputs.get_symmetric_labels(arguments.symmetric))
    with write_atomically(arguments.output) as path:
        path.write_text(page, encoding="utf-8")
