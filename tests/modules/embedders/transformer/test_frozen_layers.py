import pytest
import torch
import transformers
from torch.nn.functional import layer_norm

from nnre_allennlp.modules.embedders.transformer.frozen_layers import FrozenLayers
from tests.support.small_encoders import ENCODER_SIZES


@pytest.mark.parametrize(
    "model_type", ["roberta", "bert", "modernbert", "distilbert", "deberta-v2"]
)
def test_cached_states_match_full_encoder(model_type):
    sizes = ENCODER_SIZES | {"num_hidden_layers": 4, "vocab_size": 20, "pad_token_id": 1}
    encoder = transformers.AutoModel.from_config(
        transformers.AutoConfig.for_model(model_type, **sizes)
    )
    frozen_layers = FrozenLayers(encoder, 0.5)
    inputs, mask = torch.randn(3, 9, 32), torch.arange(9) < torch.tensor([[9], [4], [6]])
    for rows, length in ([0, 1], 9), ([2, 1], 6), ([1], 4):  # Row 1 comes from the cache.
        arguments = {"inputs_embeds": inputs[rows, :length], "attention_mask": mask[rows, :length]}
        outputs = encoder.eval()(**arguments, output_hidden_states=True)
        expected = outputs.last_hidden_state
        with frozen_layers.skip(*arguments.values()) as total:
            actual = encoder.eval()(**arguments).last_hidden_state
        is_word = mask[rows, :length]
        torch.testing.assert_close(actual[is_word], expected[is_word], atol=1e-4, rtol=1e-4)
        expected_total = sum(layer_norm(states, (32,)) for states in outputs.hidden_states[:2])
        torch.testing.assert_close(total[is_word], expected_total[is_word], atol=1e-4, rtol=1e-4)
