"""Detects the numeric formats that a device supports natively, and enables them."""

import os
import sys
from contextlib import AbstractContextManager, nullcontext

import torch


def has_fast_bfloat16(device: torch.device) -> bool:
    """Return whether `device` multiplies bfloat16 natively. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    # oneDNN's answer includes emulation, but unlike the processor's it follows ONEDNN_MAX_CPU_ISA.
    return _has_cpu_feature(device, "avx512_bf16") and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def has_fast_int8(device: torch.device) -> bool:
    """Return whether oneDNN has a vectorized int8 matrix product for `device`."""
    has_arm_kernels = sys.platform == "linux" and _has_cpu_feature(device, "dot")
    return has_arm_kernels or _has_cpu_feature(device, "avx2")


def _has_cpu_feature(device: torch.device, feature: str) -> bool:
    """Return whether `device` is a CPU with `feature`, and PyTorch is built with oneDNN."""
    if device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    return torch.cpu.get_capabilities().get(feature, False)


def training_autocast(enabled: bool, device: torch.device) -> AbstractContextManager:
    """Return a context that multiplies in bfloat16, if `enabled` and faster on `device`."""
    if enabled and has_fast_bfloat16(device):
        return torch.autocast(device.type, dtype=torch.bfloat16)
    return nullcontext()


def limit_kernel_caches() -> None:
    """Bound oneDNN's kernel caches, which by default grow to 1 GB over a long run.

    This takes effect only before the process's first oneDNN kernel.
    """
    for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(variable, "128")
