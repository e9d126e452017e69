import os
import subprocess
import sys

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from nnre_allennlp.nn.precision import has_fast_bfloat16, has_fast_int8
from nnre_allennlp.nn.quantization import Int8Linear

CPU = torch.device("cpu")

pytestmark = pytest.mark.skipif(not has_fast_int8(CPU), reason="needs a CPU with int8 kernels")


def build_layer(in_features, out_features, bias=True):
    torch.manual_seed(0)
    return nn.Linear(in_features, out_features, bias).requires_grad_(False)


def compute_relative_error(actual, expected):
    return float((actual - expected).norm() / expected.norm())


@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize("in_features", [1, 33, 384])
def test_int8_linear_approximates_float32(in_features, bias):
    layer, inputs = build_layer(in_features, 50, bias), torch.randn(3, 7, in_features)
    actual = Int8Linear(layer)(inputs)
    assert compute_relative_error(actual, layer(inputs)) < 0.015


def test_int8_linear_does_not_saturate():
    """Multiply the largest inputs by weights that reach the bound in every sign pattern."""
    patterns = torch.cartesian_prod(*[torch.tensor([-1.0, 0.0, 1.0])] * 4)
    for repeat_count in (1, 96, 385):
        layer = build_layer(4 * repeat_count, len(patterns))
        layer.weight.copy_(patterns.repeat(1, repeat_count) / repeat_count)
        for inputs in (layer.weight.sign(), (torch.arange(4 * repeat_count) > 0)[None].float()):
            assert_close(Int8Linear(layer)(inputs), layer(inputs), atol=0.04, rtol=0)


def test_avx2_cap_disables_bfloat16_and_does_not_saturate():
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
    command = [sys.executable, __file__]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr


def test_int8_linear_arm_product_matches_native_product(monkeypatch):
    layer, inputs = build_layer(100, 24), torch.randn(9, 100)
    expected = Int8Linear(layer)(inputs)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"architecture": "arm64"})
    assert_close(Int8Linear(layer)(inputs), expected)


def test_int8_linear_output_is_independent_of_other_rows():
    layer, inputs = build_layer(384, 96), torch.randn(70, 384) * torch.logspace(-4, 4, 70)[:, None]
    inputs[3] = 0
    quantized = Int8Linear(layer, sample_inputs=inputs)
    expected = torch.cat([quantized(row) for row in inputs.split(1)])
    assert torch.equal(quantized(inputs), expected)
    assert torch.equal(expected[3], layer.bias)


def test_int8_linear_smoothing_reduces_error_from_outlier_features():
    layer, inputs = build_layer(64, 64), torch.randn(100, 64)
    inputs[:, 9] += 100
    layer.weight[:, 9] /= 100
    inputs[:50, 20] = layer.weight[:, 21] = 0
    plain_error, smoothed_error = (
        compute_relative_error(Int8Linear(layer, sample)(inputs), layer(inputs))
        for sample in (None, inputs[:50])
    )
    assert smoothed_error < 0.02 < 0.1 < plain_error


if __name__ == "__main__":  # oneDNN reads its cap once, so the capped test needs a new process
    assert has_fast_int8(CPU) and not has_fast_bfloat16(CPU)
    test_int8_linear_does_not_saturate()
