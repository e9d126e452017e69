import pytest
import torch
from transformers import AutoModel

from nnre_allennlp.modules.embedders.transformer import precision_conversion
from nnre_allennlp.modules.embedders.transformer.precision_conversion import convert_precision
from nnre_allennlp.nn.quantization import Int8Linear


@pytest.mark.parametrize(
    ("precision", "has_int8", "has_bfloat16", "is_int8", "dtype"),
    [
        ("int8", True, True, True, torch.float32),
        ("int8", True, False, True, torch.float32),
        ("int8", False, True, False, torch.bfloat16),
        ("int8", False, False, False, torch.float32),
        ("bfloat16", True, True, False, torch.bfloat16),
        ("bfloat16", True, False, False, torch.float32),
        ("float32", True, True, False, torch.float32),
    ],
)
def test_convert_precision_selects_lowest_supported_precision(
    encoders, monkeypatch, precision, has_int8, has_bfloat16, is_int8, dtype
):
    monkeypatch.setattr(precision_conversion, "has_fast_int8", lambda _: has_int8)
    monkeypatch.setattr(precision_conversion, "has_fast_bfloat16", lambda _: has_bfloat16)
    encoder = AutoModel.from_pretrained(encoders["roberta"])
    converted = convert_precision(encoder, precision)
    assert isinstance(converted.encoder.layer[0].output.dense, Int8Linear) == is_int8
    assert {weight.dtype for weight in converted.parameters()} == {dtype}
    assert {weight.dtype for weight in encoder.parameters()} == {torch.float32}


@torch.no_grad()
def test_convert_precision_finds_outlier_features_without_data(encoders):
    encoder = AutoModel.from_pretrained(encoders["bert"])
    layer = encoder.encoder.layer[0]
    layer.attention.output.LayerNorm.bias[5] = 200
    layer.intermediate.dense.weight[:, 5] /= 200
    inputs = torch.randn(20, 32, generator=torch.Generator().manual_seed(0))
    inputs[:, 5] = 200
    expected = layer.intermediate.dense(inputs)
    actual = convert_precision(encoder, "int8").encoder.layer[0].intermediate.dense(inputs)
    assert (actual - expected).norm() < 0.03 * expected.norm()
