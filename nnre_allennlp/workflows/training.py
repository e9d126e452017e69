"""From annotated data to a trained model, in one call."""

import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.evaluation.summary import format_summary, format_threshold_table
from nnre_allennlp.formats import ReadOptions
from nnre_allennlp.formats.file_discovery import PathName
from nnre_allennlp.inference.loading import LoadedModel, load
from nnre_allennlp.recipes.catalog import DEFAULT_RECIPE, DISTILLED_RECIPE
from nnre_allennlp.recipes.config_builder import TrainingRequest
from nnre_allennlp.workflows.model_card import MODEL_CARD_NAME, write_model_card
from nnre_allennlp.workflows.run_directory import open_run_directory
from nnre_allennlp.workflows.self_training import (
    DISTILLATION_PLANS,
    check_unlabeled,
    train_with_unlabeled,
)
from nnre_allennlp.workflows.single_run import train_single_model


def train(
    train_data: PathName,
    dev_data: PathName | None = None,
    *,
    output_directory: PathName,
    recipe: str = DEFAULT_RECIPE,
    unlabeled: PathName | Iterable[PathName] = (),
    start_from: PathName | None = None,
    encoder: PathName | None = None,
    seed: int = 0,
    options: ReadOptions = ReadOptions(),  # noqa: B008 - it is frozen
    force: bool = False,
    **layout_settings: Any,
) -> LoadedModel:
    """Train a model, as `nnre train` does. The same call resumes an interrupted run.

    Progress and the final scores are printed to standard error.

    Args:
        train_data: An annotated file, directory or glob, in any format.
        dev_data: Held-out annotated data. By default, 15% of `train_data`.
        output_directory: The run directory, which gets model.tar.gz and a model card.
        recipe: The name of a config in training_config/.
        unlabeled: Raw documents to learn from as well.
        start_from: An archive or run directory to continue training, in place of `recipe`.
        encoder: A Hugging Face name or directory, in place of the recipe's encoder.
        seed: The seed of the dev split and of training.
        options: How to read the annotated data.
        force: Whether to replace an earlier run in `output_directory`.
        **layout_settings: `language`, `symmetric` and the other layout keys of a config.

    Returns:
        The trained model.

    Raises:
        InputError: If the data or a setting is invalid, or `output_directory` is in use.
    """
    dev_name, archive_name, encoder_name = (
        None if path is None else os.fspath(path) for path in (dev_data, start_from, encoder)
    )
    request = TrainingRequest(
        os.fspath(train_data),
        dev_name,
        recipe,
        archive_name,
        encoder_name,
        seed,
        options,
        layout_settings,
    )
    paths = [unlabeled] if isinstance(unlabeled, str | os.PathLike) else unlabeled
    return run_training(request, [os.fspath(path) for path in paths], Path(output_directory), force)


def run_training(
    request: TrainingRequest, unlabeled: Sequence[str], directory: Path, force: bool
) -> LoadedModel:
    """Train `request` and the `unlabeled` paths in `directory`. See `train` for `force`."""
    log, directory = partial(print, file=sys.stderr), directory.expanduser()
    if request.recipe == DISTILLED_RECIPE and not unlabeled:
        raise InputError(f"The recipe {DISTILLED_RECIPE} needs raw documents. Add --unlabeled.")
    if request.recipe in DISTILLATION_PLANS and request.start_from is not None:
        raise InputError(f"start_from replaces the recipe, so recipe cannot be {request.recipe}.")
    with open_run_directory(directory, request, unlabeled, force):
        request = replace(request, allows_refit=True)
        if (directory / MODEL_CARD_NAME).exists():
            log(f"The run in {directory} is already complete. --force trains it again.")
            model = load(directory)
        else:
            if unlabeled:
                check_unlabeled(request, unlabeled)
                train_with_unlabeled(request, unlabeled, directory, log)
            else:
                train_single_model(request, directory, log)
            write_model_card(model := load(directory), directory)
    if "entity_f1" not in model.metrics:
        log("There is no dev score, as the dev texts may have been trained on.")
    else:
        log("", *format_summary(model.metrics), *format_threshold_table(model.metrics), sep="\n")
        log("`nnre cross-validate` estimates the scores from all of the annotated data.")
    log(f"The model is in {directory}. To share it, copy only model.tar.gz and README.md.")
    return model
