"""The options of the commands that read training data."""

import argparse
from typing import Any

from nnre_allennlp.commands._read_arguments import add_read_arguments, get_read_options
from nnre_allennlp.recipes.catalog import list_recipes
from nnre_allennlp.recipes.config_builder import TrainingRequest

LAYOUT_OPTIONS = ("language", "symmetric", "grain", "passage_sentences", "diagonals")


def add_layout_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the layout options to `parser`."""
    group = parser.add_argument_group("layout")
    group.add_argument("--language", metavar="CODE", help="of the texts, such as de (default: en)")
    group.add_argument(
        "--symmetric",
        action="append",
        metavar="LABEL",
        help="a relation label whose direction does not matter; may be repeated",
    )
    default_note = "(default: learned from the data)"
    group.add_argument("--grain", help=f"split text into words, parts or characters {default_note}")
    group.add_argument(
        "--passage-sentences",
        type=int,
        metavar="N",
        help=f"how many are read together {default_note}",
    )
    group.add_argument(
        "--diagonals", type=int, metavar="N", help=f"how many entities may overlap {default_note}"
    )


def get_layout_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the layout settings that `arguments` provides."""
    settings = {name: getattr(arguments, name) for name in LAYOUT_OPTIONS}
    return {name: value for name, value in settings.items() if value is not None}


def add_training_arguments(
    parser: argparse.ArgumentParser, default_recipe: str = "transformer"
) -> None:
    """Add TRAIN and the options of a `TrainingRequest`, with `default_recipe`, to `parser`."""
    parser.add_argument("train", metavar="TRAIN", help="a file, directory or quoted glob")
    origin = parser.add_mutually_exclusive_group()
    origin.add_argument(
        "--recipe",
        default=default_recipe,
        choices=list_recipes(),
        metavar="NAME",
        help="%(choices)s (default: %(default)s)",
    )
    origin.add_argument(
        "--start-from", metavar="MODEL", help="an archive or run to continue, new labels included"
    )
    parser.add_argument(
        "--encoder",
        metavar="NAME",
        help="a Hugging Face name or a directory (default: the recipe's, or a multilingual one)",
    )
    parser.add_argument("--seed", type=int, default=0, help="the random seed (default: 0)")
    add_layout_arguments(parser)
    add_read_arguments(parser)


def get_training_request(arguments: argparse.Namespace) -> TrainingRequest:
    """Return the request that the parsed `arguments` describe."""
    return TrainingRequest(
        arguments.train,
        getattr(arguments, "dev", None),
        arguments.recipe,
        arguments.start_from,
        arguments.encoder,
        arguments.seed,
        get_read_options(arguments),
        get_layout_settings(arguments),
    )
