"""Train a model on an annotated corpus.

The run directory gets model.tar.gz, a model card and the config. After an interruption, the same
command resumes the run.
"""

import argparse
from pathlib import Path

from nnre_allennlp.commands._corpus_arguments import add_training_arguments, get_training_request
from nnre_allennlp.recipes.catalog import DEFAULT_RECIPE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    add_training_arguments(parser, DEFAULT_RECIPE)
    parser.add_argument("dev", metavar="DEV", nargs="?", help="(default: 15%% of TRAIN)")
    parser.add_argument(
        "-o", "--output", required=True, type=Path, metavar="DIRECTORY", help="such as runs/mine"
    )
    parser.add_argument(
        "--unlabeled", nargs="+", default=[], metavar="IN", help="raw documents to learn from too"
    )
    parser.add_argument("--force", action="store_true", help="replace an earlier run in DIRECTORY")


def run(arguments: argparse.Namespace) -> None:
    """Run the command with the parsed `arguments`."""
    from nnre_allennlp.workflows.training import run_training

    request = get_training_request(arguments)
    run_training(request, arguments.unlabeled, arguments.output, arguments.force)
