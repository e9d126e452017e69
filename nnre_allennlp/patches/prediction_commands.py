"""Makes `allennlp predict` and `allennlp evaluate` safe for archives and for their inputs."""

import json
from argparse import Namespace
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from allennlp.commands import evaluate, predict
from allennlp.commands.evaluate import evaluate_from_archive
from allennlp.commands.predict import _get_predictor
from allennlp.common.params import parse_overrides
from allennlp.predictors import Predictor

from nnre_allennlp.common.archives import ARCHIVE_NAME, list_config_strings
from nnre_allennlp.patches.archive_loading import load_archive
from nnre_allennlp.patches.class_resolution import restrict_class_names

type OutputCheck = Callable[[Sequence[str], Sequence[str], Sequence[Path]], None]
"""Receives the output names, the input patterns and the model's files."""


def patch_prediction_commands(check_outputs: OutputCheck) -> None:
    """Install the safe archive loader and `check_outputs` in both commands."""
    predict.load_archive = evaluate.load_archive = load_archive
    predict._get_predictor = partial(_create_predictor, check_outputs)
    evaluate.evaluate_from_archive = partial(_evaluate, check_outputs)


def _create_predictor(check_outputs: OutputCheck, args: Namespace) -> Predictor:
    if args.output_file is not None:
        input_patterns = ["/dev/stdin" if args.input_file == "-" else args.input_file]
        model_paths = _list_model_paths(args.archive_file, args.weights_file)
        check_outputs([args.output_file], input_patterns, model_paths)
    return _get_predictor(args)


def _evaluate(
    check_outputs: OutputCheck, archive_file: str, input_file: str, **options: Any
) -> dict[str, Any]:
    try:  # AllenNLP accepts both a JSON list without brackets and a comma-separated one
        input_patterns = list_config_strings(json.loads(f"[{input_file}]"))
    except ValueError:
        input_patterns = input_file.split(",")
    output_lists = options.get("metrics_output_file"), options.get("predictions_output_file")
    output_names = [name for names in output_lists if names for name in names.split(",")]
    model_paths = _list_model_paths(archive_file, options.get("weights_file"))
    check_outputs(output_names, input_patterns, model_paths)
    overrides = options.get("cmd_overrides", "")
    overrides = parse_overrides(overrides) if isinstance(overrides, str) else overrides
    # The archive's config also names the evaluator and the data loader.
    with restrict_class_names(list_config_strings(overrides)):
        return evaluate_from_archive(archive_file, input_file, **options)


def _list_model_paths(archive: str, weights: str | None) -> list[Path]:
    return [Path(archive), Path(archive, ARCHIVE_NAME), *([Path(weights)] if weights else [])]
