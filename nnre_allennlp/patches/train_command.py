"""Prepares the process at the start of `allennlp train`, where AllenNLP offers no hook."""

import os
from pathlib import Path

import torch
from allennlp.common import Params
from allennlp.training import util
from allennlp.training.util import create_serialization_dir

from nnre_allennlp.common.archived_config import is_own_config
from nnre_allennlp.patches.serialization_directory import prepare_serialization_dir


def patch_train_command() -> None:
    """Replace `create_serialization_dir`, the first function that training calls."""
    util.create_serialization_dir = _start_run


def _start_run(
    params: Params, serialization_dir: str | os.PathLike, recover: bool, force: bool
) -> None:
    config = params.as_dict(quiet=True)
    if not is_own_config(config):
        return create_serialization_dir(params, serialization_dir, recover, force)
    os.dup2(2, 1)  # AllenNLP logs to standard output, in workers even before plugins load
    if devices := (config.get("distributed") or {}).get("cuda_devices"):
        threads_per_worker = max(torch.get_num_threads() // len(devices), 1)
        os.environ.setdefault("OMP_NUM_THREADS", str(threads_per_worker))
    return prepare_serialization_dir(params, Path(serialization_dir), recover, force)
