"""Faster equivalents of operations for which PyTorch's default kernel is slow.

On a CPU, PyTorch sends `linear` and `tanh` to Intel's MKL, which on other vendors' processors takes
two and eight times as long as these. The results are equal up to rounding.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch
from overrides import overrides
from torch import Tensor, nn

# The oneDNN product that torch.compile calls. It has no gradient, and some builds lack it.
_onednn_linear: Any = getattr(torch.ops.mkldnn, "_linear_pointwise", None)

MIN_ELEMENT_COUNT = 4096
"""On smaller inputs, the extra calls cost more than they save."""

_MINUS_ONE = torch.tensor(-1.0)


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return `inputs @ weight.T + bias`."""
    if _should_use_onednn(inputs):
        return _onednn_linear.default(inputs, weight, bias, "none", [], "")
    return nn.functional.linear(inputs, weight, bias)


def add_linear(total: Tensor, inputs: Tensor, weight: Tensor) -> Tensor:
    """Return `total + linear(inputs, weight)`, computed in one pass."""
    if _should_use_onednn(inputs):
        return _onednn_linear.binary(inputs, total, weight, None, "add")
    return torch.addmm(total, inputs, weight.T)


def tanh(inputs: Tensor) -> Tensor:
    """Return the hyperbolic tangent of `inputs`."""
    if not _is_large_fp32(inputs):
        return inputs.tanh()
    sigmoid = (inputs + inputs).sigmoid_()
    return torch.add(_MINUS_ONE, sigmoid, alpha=2)


def round_up_count(count: int) -> int:
    """Round `count` up by at most a quarter, since oneDNN compiles one kernel per shape."""
    unit = 1 << max(count.bit_length() - 3, 4)
    return -(-count // unit) * unit


class Linear(nn.Linear):
    """`nn.Linear` with the faster `linear`."""

    @overrides(check_signature=False)
    def forward(self, inputs: Tensor) -> Tensor:
        return linear(inputs, self.weight, self.bias)


class RaggedLinear(Linear):
    """A `Linear` for (rows, dim) inputs whose row count differs in every call."""

    @overrides(check_signature=False)
    def forward(self, inputs: Tensor) -> Tensor:
        count = len(inputs)
        padded = nn.functional.pad(inputs, (0, 0, 0, round_up_count(count) - count))
        return super().forward(padded)[:count]


class Dropout(nn.Dropout):
    """Dropout from 16 random bits per element, five times as fast as PyTorch's on a CPU."""

    @overrides(check_signature=False)
    def forward(self, inputs: Tensor) -> Tensor:
        if not self.training or inputs.device.type != "cpu" or not 0 < self.p < 1:
            return super().forward(inputs)
        count = inputs.numel()
        bits = torch.empty(count // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        is_kept = bits.view(torch.int16)[:count] >= int(self.p * 2**16) - 2**15
        return inputs * is_kept.view(inputs.shape).to(inputs.dtype) * (1 / (1 - self.p))


class Lstm(nn.LSTM):
    """An LSTM that stays in float32 on a GPU, where autocast's float16 gradients underflow."""

    @overrides(check_signature=False)
    def forward(self, inputs: Any, state: Any = None) -> Any:
        if not inputs.is_cuda:
            return super().forward(inputs, state)
        with torch.autocast("cuda", enabled=False):
            return super().forward(inputs.float(), state)


def select_attention_kernels(device: torch.device) -> AbstractContextManager:
    """Return a context with the fastest attention kernels for `device`.

    On a GPU it excludes cuDNN's, whose compilation per length makes training 7 times slower.
    """
    if device.type != "cuda":
        return _allow_reduced_precision_attention() if torch.is_grad_enabled() else nullcontext()
    from torch.nn.attention import SDPBackend, sdpa_kernel

    backends = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
    return sdpa_kernel(backends)


@contextmanager
def _allow_reduced_precision_attention() -> Iterator[None]:
    """Stop attention with dropout from upcasting to float32. The switch applies to CPUs too."""
    previous_setting = torch.backends.cuda.fp16_bf16_reduction_math_sdp_allowed()
    torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(True)
    try:
        yield
    finally:
        torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(previous_setting)


def _should_use_onednn(inputs: Tensor) -> bool:
    return (
        _onednn_linear is not None
        and _is_large_fp32(inputs)
        and not torch.is_grad_enabled()
        and not torch.is_autocast_enabled("cpu")
    )


def _is_large_fp32(inputs: Tensor) -> bool:
    is_large = inputs.numel() >= MIN_ELEMENT_COUNT
    return is_large and inputs.dtype == torch.float32 and inputs.device.type == "cpu"
