"""Guards the run directory, which AllenNLP empties or checks before it builds any component."""

import json
import logging
import os
import shutil
from contextlib import suppress
from pathlib import Path

from allennlp.common import Params
from allennlp.training.util import create_serialization_dir, make_vocab_from_params

from nnre_allennlp.common.archives import CONFIG_NAME, list_config_strings
from nnre_allennlp.common.atomic_write import TEMPORARY_PREFIX
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.file_io import expand_pattern

logger = logging.getLogger(__name__)


def prepare_serialization_dir(params: Params, directory: Path, recover: bool, force: bool) -> None:
    """Create the run directory as AllenNLP does, but protect inputs and repair a killed run.

    Args:
        params: The training config.
        directory: The run directory.
        recover: Whether to resume the run in `directory`.
        force: Whether to delete the contents of `directory` first.

    Raises:
        InputError: If `force` would delete a file that `params` reads.
    """
    if force:
        _check_no_inputs_inside(params, directory)
    elif recover:
        _repair_config(params, directory)
    create_serialization_dir(params, directory, recover, force)
    if recover:
        for temporary_directory in directory.glob(f"{TEMPORARY_PREFIX}*"):
            shutil.rmtree(temporary_directory)
        if params.get("distributed", None):  # a single process rebuilds its vocabulary anyway
            shutil.rmtree(directory / "vocabulary", ignore_errors=True)
            make_vocab_from_params(params.duplicate(), directory)


def _check_no_inputs_inside(params: Params, directory: Path) -> None:
    config = params.as_dict(quiet=True)
    names = list_config_strings(config)
    for pattern in list_config_strings([config[key] for key in config if key.endswith("_path")]):
        with suppress(InputError):  # the reader reports a missing input
            names += map(str, expand_pattern(pattern))
    for name in names:
        path = os.path.expanduser(name)  # noqa: PTH111 - `name` is any string of the config
        if os.path.exists(path) and Path(path).resolve().is_relative_to(directory.resolve()):  # noqa: PTH110
            raise InputError(
                f"--force would delete {name}, which the config reads. Use another run directory."
            )


def _repair_config(params: Params, directory: Path) -> None:
    """Every start rewrites config.json in place, and recovery requires a complete one."""
    config_path = directory / CONFIG_NAME
    if not any(directory.glob("*")):
        logger.warning("%s has no run to recover, so training starts from scratch.", directory)
        directory.mkdir(parents=True, exist_ok=True)
        params.to_file(str(config_path))
    elif config_path.exists():
        try:
            json.loads(config_path.read_bytes())
        except ValueError:
            params.to_file(str(config_path))
