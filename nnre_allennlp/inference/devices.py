"""Chooses the device that a loaded model predicts on."""

import logging

import torch

from nnre_allennlp.common.errors import InputError

logger = logging.getLogger(__name__)


def check_device(cuda_device: int) -> None:
    """Raise InputError unless `cuda_device` is the index of a GPU, or negative for the CPU."""
    if cuda_device >= 0 and cuda_device >= (count := torch.cuda.device_count()):
        raise InputError(f"There is no GPU {cuda_device}: PyTorch detects {count}. The CPU is -1.")


def move_to_gpu_if_usable(model: torch.nn.Module) -> None:
    """Move `model` to the current GPU, unless there is none, or it is full or unsupported."""
    if not torch.cuda.is_available():
        return
    try:
        torch.ones(1, device="cuda").item()  # fails if this build of PyTorch has no kernels for it
        model.cuda()
    except RuntimeError as error:
        logger.warning("Predicting on the CPU, since the GPU failed: %s", error)
        model.cpu()
