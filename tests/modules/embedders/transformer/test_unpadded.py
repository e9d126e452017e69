import pytest
import torch
from transformers import AutoModel

from nnre_allennlp.modules.embedders.transformer.unpadded import ROW_COUNT_MULTIPLE, skip_padding
from tests.support.small_encoders import ENCODER_SIZES, MODEL_TYPES


def compute_states_and_gradients(encoder, inputs, is_padding):
    torch.manual_seed(0)
    outputs = encoder(inputs_embeds=inputs, attention_mask=(~is_padding).long())
    states = outputs.last_hidden_state[~is_padding]
    loss = (states * torch.randn_like(states)).sum()
    gradients = torch.autograd.grad(loss, [inputs, *encoder.parameters()], allow_unused=True)
    return [states, *(gradient for gradient in gradients if gradient is not None)]


@pytest.mark.parametrize("model_type", MODEL_TYPES)
@pytest.mark.parametrize("seed", range(3))
def test_skip_padding_preserves_states_and_gradients(encoders, model_type, seed):
    torch.manual_seed(seed)
    encoder = AutoModel.from_pretrained(encoders[model_type]).train()
    is_padding = torch.arange(30) >= torch.randint(1, 31, (7, 1))
    inputs = torch.randn(7, 30, ENCODER_SIZES["hidden_size"], requires_grad=True)
    expected = compute_states_and_gradients(encoder, inputs, is_padding)
    with skip_padding(encoder, is_padding):
        actual = compute_states_and_gradients(encoder, inputs, is_padding)
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=1e-4)


def test_skip_padding_applies_only_inside_context():
    layer, inputs = torch.nn.Linear(3, 2), torch.randn(4, 50, 3)
    is_padding = torch.arange(50) >= torch.tensor([[50], [9], [3], [1]])
    with skip_padding(layer, is_padding):
        is_computed = layer(inputs).any(dim=-1)
    assert is_computed[~is_padding].all()
    assert is_computed[is_padding].sum() < ROW_COUNT_MULTIPLE
    assert layer(inputs).all()


def test_skip_padding_is_disabled_for_square_batch():
    layer, inputs = torch.nn.Linear(3, 2), torch.randn(20, 20, 3)
    is_padding = torch.arange(20) >= torch.tensor([[20]] + [[1]] * 19)
    with skip_padding(layer, is_padding):
        actual = layer(inputs)
    assert torch.equal(actual, layer(inputs))
