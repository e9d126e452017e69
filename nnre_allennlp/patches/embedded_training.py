"""Runs AllenNLP's `train_model` inside another program, without taking over its logging."""

import logging
import warnings
from functools import partial
from pathlib import Path
from unittest.mock import patch

from allennlp.commands.train import train_model
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.common.tqdm import Tqdm
from allennlp.training import util

from nnre_allennlp.common.archives import CONFIG_NAME
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.patches.serialization_directory import prepare_serialization_dir
from nnre_allennlp.patches.thread_limits import limit_threads


def train_or_resume(params: Params, directory: Path) -> None:
    """Train `params` in `directory`, from its last checkpoint if it has one.

    The package's log goes to out.log in `directory`.

    Raises:
        InputError: If the config or the data is invalid.
    """
    if not (directory / CONFIG_NAME).exists():
        params.to_file(str(directory / CONFIG_NAME))
    package_logger, handler = (
        logging.getLogger("nnre_allennlp"),
        logging.FileHandler(directory / "out.log"),
    )
    previous_level = package_logger.level
    package_logger.setLevel(logging.INFO)
    package_logger.addHandler(handler)
    allennlp_logger = logging.getLogger("allennlp")
    try:
        with (
            patch("allennlp.common.logging.prepare_global_logging"),
            patch.object(util, "create_serialization_dir", prepare_serialization_dir),
            patch.object(Tqdm, "tqdm", partial(Tqdm.tqdm, disable=True)),
            patch.multiple(allennlp_logger, handlers=[logging.NullHandler()], propagate=False),
            patch.object(package_logger, "propagate", False),
            warnings.catch_warnings(action="ignore"),
            limit_threads(),
        ):
            train_model(params, directory, recover=True, return_model=False)
    except ConfigurationError as error:
        raise InputError(str(error)) from error
    finally:
        package_logger.removeHandler(handler)
        package_logger.setLevel(previous_level)
        handler.close()
