"""Test whether two systems' scores really differ.

Gives both F1 scores and their difference, with a paired bootstrap and a paired t-test over the
gold's documents. A small p says that the choice of test documents does not explain the difference.
"""

import argparse
import json
from dataclasses import asdict
from typing import TYPE_CHECKING

from nnre_allennlp.commands._evaluation_inputs import EvaluationInputs
from nnre_allennlp.commands._read_arguments import get_read_options
from nnre_allennlp.commands.score import add_scoring_arguments
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.garbage_collection import disable_gc
from nnre_allennlp.common.text_formatting import format_percent, format_table

if TYPE_CHECKING:
    from nnre_allennlp.evaluation.significance import Comparison

COLUMNS = ("documents", "F1 of A", "F1 of B", "B - A", "95% interval", "bootstrap p", "t-test p")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    parser.add_argument("gold", metavar="GOLD", help="a file, directory or glob, in any format")
    parser.add_argument("a", metavar="PREDICTED_A", help="one system's predictions")
    parser.add_argument("b", metavar="PREDICTED_B", help="the other's")
    parser.add_argument("--seed", type=int, default=0, help="of the bootstrap (default: 0)")
    parser.add_argument("--json", action="store_true", help="print JSON, with figures from 0 to 1")
    add_scoring_arguments(parser)


@disable_gc()
def run(arguments: argparse.Namespace) -> None:
    """Run the command with the parsed `arguments`."""
    if arguments.seed < 0:
        raise InputError(f"--seed {arguments.seed}: a seed must be 0 or more.")
    inputs = EvaluationInputs(get_read_options(arguments))
    a, b = inputs.read_pairs(arguments.gold, arguments.a, arguments.b)
    symmetric = inputs.get_symmetric_labels(arguments.symmetric)

    from nnre_allennlp.evaluation.significance import compare  # SciPy is slow to import

    comparisons = compare(a, b, symmetric, seed=arguments.seed)
    if not comparisons:
        raise InputError(
            f"{arguments.gold}: the tests compare documents, and only one is annotated.\n"
            "Split it into several, such as one a sentence."
        )
    if arguments.json:
        print(json.dumps({kind: asdict(result) for kind, result in comparisons.items()}, indent=2))
    else:
        rows = [[kind, *_format_cells(result)] for kind, result in comparisons.items()]
        print(f"A: {arguments.a}\nB: {arguments.b}\n")
        print(format_table([["", *COLUMNS], *rows]))


def _format_cells(result: Comparison) -> list[str]:
    difference, low, high = (f"{100 * x:+.1f}" for x in (result.difference, *result.interval_95))
    p_values = [
        "<0.001" if p < 0.001 else f"{p:.3f}" for p in (result.bootstrap_p, result.t_test_p)
    ]
    scores = [format_percent(result.f1_a), format_percent(result.f1_b)]
    return [str(result.documents), *scores, difference, f"{low} to {high}", *p_values]
