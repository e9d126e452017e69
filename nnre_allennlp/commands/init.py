"""Write a training config for a corpus.

The config is self-contained: a recipe with your paths and options, a schedule for the corpus's
size, and the GPU if there is one. Without DEV, the corpus is split into two files beside the
config. With --start-from, it is that archive's config, and training starts from its weights.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

from nnre_allennlp.commands._corpus_arguments import add_training_arguments, get_training_request
from nnre_allennlp.commands._output_arguments import add_force_argument, check_output
from nnre_allennlp.commands._train_command import format_train_command
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.file_io import expand_pattern
from nnre_allennlp.recipes.config_builder import ConfigBuilder, TrainingRequest, get_split_paths


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    add_training_arguments(parser)
    parser.add_argument("dev", metavar="DEV", nargs="?", help="(default: 15%% of TRAIN)")
    parser.add_argument(
        "-o", "--output", required=True, type=Path, metavar="CONFIG", help="such as mine.jsonnet"
    )
    add_force_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    """Run the command with the parsed `arguments`."""
    request, log = get_training_request(arguments), partial(print, file=sys.stderr)
    _check_outputs(arguments.output, request, arguments.force)
    paths = ConfigBuilder(request, log).write(arguments.output)
    log(f"Wrote {', '.join(map(str, paths))}. Train with:\n")
    print(format_train_command(arguments.output))


def _check_outputs(config_path: Path, request: TrainingRequest, force: bool) -> None:
    if config_path.is_dir():
        raise InputError(f"{config_path} is a directory. Specify a file, such as mine.jsonnet.")
    inputs = list(filter(None, [request.train, request.dev]))
    split_paths = [] if request.dev else get_split_paths(config_path)
    input_paths = {path.resolve() for pattern in inputs for path in expand_pattern(pattern)}
    if split_paths and not input_paths.isdisjoint(config_path.resolve().parents):
        raise InputError(f"{split_paths[0]} would be among the input. Use another directory in -o.")
    check_output(config_path, inputs, request.options, force, (".jsonnet",))
    for path in split_paths:
        check_output(path, inputs, request.options, force)
