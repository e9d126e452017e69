"""Estimate the scores of a recipe on a small corpus.

Each fold is predicted by a model that was trained on the other folds, and all predictions are
scored together, with 95% bootstrap intervals over the documents.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

from nnre_allennlp.commands._corpus_arguments import add_training_arguments, get_training_request
from nnre_allennlp.common.text_formatting import format_percent
from nnre_allennlp.recipes.catalog import DEFAULT_RECIPE

PLOT_WIDTH = 50


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    add_training_arguments(parser, DEFAULT_RECIPE)
    parser.add_argument("--folds", type=int, default=5, metavar="N", help="(default: 5)")
    parser.add_argument(
        "--learning-curve", action="store_true", help="also train on a quarter and half of the data"
    )
    parser.add_argument("--json", action="store_true", help="print JSON, with scores from 0 to 1")


def run(arguments: argparse.Namespace) -> None:
    """Run the command with the parsed `arguments`."""
    from nnre_allennlp.evaluation.summary import format_summary
    from nnre_allennlp.workflows.cross_validation import cross_validate

    request, log = get_training_request(arguments), partial(print, file=sys.stderr)
    summary = cross_validate(request, arguments.folds, arguments.learning_curve, log)
    if arguments.json:
        print(json.dumps(summary, indent=2))
        return
    print(*format_summary(summary), sep="\n")
    if arguments.learning_curve:
        print("", *_plot_learning_curve(summary), sep="\n")


def _plot_learning_curve(summary: dict[str, Any]) -> Iterator[str]:
    kind = "relation" if summary["relation_count"] else "entity"
    yield f"sentences  {kind} F1"
    for point in summary["learning_curve"]:
        f1 = point[f"{kind}_f1"]
        yield f"{point['sentences']:>9,}  {'#' * round(PLOT_WIDTH * f1)} {format_percent(f1)}"
    gain, (low, high) = summary["doubling_gain"]["f1"], summary["doubling_gain"]["interval"]
    yield (
        f"Doubling the data changed F1 by {100 * gain:+.1f} "
        f"(95% interval {100 * low:+.1f} to {100 * high:+.1f})."
    )
    yield "More annotation is likely to help." if low > 0 else "More annotation may not help."
