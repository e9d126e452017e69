"""Score predictions against gold.

Prints strict, micro-averaged precision, recall and F1 for each label, sentence accuracy by
length, and relation F1 by the distance between the arguments.
"""

import argparse
import json
from collections.abc import Mapping

from nnre_allennlp.commands._evaluation_inputs import EvaluationInputs
from nnre_allennlp.commands._read_arguments import add_read_arguments, get_read_options
from nnre_allennlp.common.garbage_collection import disable_gc
from nnre_allennlp.common.text_formatting import format_percent, format_table
from nnre_allennlp.evaluation.analyses import (
    Accuracy,
    relation_f1_by_distance,
    sentence_accuracy_by_length,
)
from nnre_allennlp.evaluation.scores import (
    COUNTS_COLUMNS,
    Counts,
    Scores,
    format_counts_row,
    label_table,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    parser.add_argument("gold", metavar="GOLD", help="a file, directory or glob, in any format")
    parser.add_argument("predicted", metavar="PREDICTED", help="predictions for the same texts")
    parser.add_argument("--json", action="store_true", help="print JSON, with figures from 0 to 1")
    add_scoring_arguments(parser)


def add_scoring_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of every command that matches predictions with gold to `parser`."""
    parser.add_argument(
        "--symmetric",
        action="append",
        default=[],
        metavar="LABEL",
        help="a relation label whose direction does not matter; may be repeated "
        "(a model's predictions mark their own)",
    )
    add_read_arguments(parser)


@disable_gc()
def run(arguments: argparse.Namespace) -> None:
    """Run the command with the parsed `arguments`."""
    inputs = EvaluationInputs(get_read_options(arguments))
    [pairs] = inputs.read_pairs(arguments.gold, arguments.predicted)
    symmetric = inputs.get_symmetric_labels(arguments.symmetric)

    scores = Scores.of(pairs, symmetric)
    by_length = sentence_accuracy_by_length(pairs, symmetric)
    by_distance = relation_f1_by_distance(pairs, symmetric)
    if arguments.json:
        details = {
            "symmetric": sorted(symmetric),
            "entities": _to_json(dict(sorted(scores.entities.groups.items()))),
            "relations": _to_json(dict(sorted(scores.relations.groups.items()))),
            "sentence_accuracy_by_length": _to_json(by_length),
            "relation_f1_by_distance": _to_json(by_distance),
        }
        print(json.dumps({**scores.metrics(), **details}, indent=2))
    else:
        tables = [
            label_table(scores),
            _format_length_table(by_length),
            _format_distance_table(by_distance),
        ]
        print("\n\n".join(filter(None, tables)))


def _to_json(groups: Mapping[str, Counts | Accuracy]) -> dict[str, dict[str, float]]:
    return {name: group.as_dict() for name, group in groups.items()}


def _format_length_table(by_length: Mapping[str, Accuracy]) -> str:
    rows = [
        [f"  {name}", format_percent(group.accuracy), str(group.sentences)]
        for name, group in by_length.items()
        if group.sentences
    ]
    return format_table([["words in the sentence", "no errors", "sentences"], *rows])


def _format_distance_table(by_distance: Mapping[str, Counts]) -> str:
    rows = [
        format_counts_row(f"  {name}", counts)
        for name, counts in by_distance.items()
        if counts.gold or counts.predicted
    ]
    return format_table([["words between arguments", *COUNTS_COLUMNS], *rows]) if rows else ""
