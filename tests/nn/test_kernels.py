import pytest
import torch

from nnre_allennlp.nn.kernels import Dropout


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.85])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_dropout_is_independent_and_preserves_mean(rate, dtype):
    torch.manual_seed(0)
    outputs = Dropout(rate)(torch.ones(3, 33_333, 5, dtype=dtype))
    is_dropped = (outputs == 0).flatten()
    assert outputs.dtype == dtype
    assert outputs.float().mean() == pytest.approx(1, abs=0.02)
    for start in range(4):  # each part of a 64-bit draw
        assert is_dropped[start::4].float().mean() == pytest.approx(rate, abs=0.005)
    assert (is_dropped[1:] & is_dropped[:-1]).float().mean() == pytest.approx(rate**2, abs=0.005)


def test_dropout_is_identity_in_prediction():
    inputs = torch.randn(5, 7)
    assert torch.equal(Dropout(0.5).eval()(inputs), inputs)
