import pytest
import torch
from torch.testing import assert_close
from transformers import AutoConfig, AutoModel

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.modules.embedders.transformer.embedder import TransformerEmbedder
from nnre_allennlp.modules.embedders.transformer.layers import truncate_layers
from tests.support.small_encoders import ENCODER_SIZES, MODEL_TYPES


def build_encoder(model_type):
    sizes = ENCODER_SIZES | {"num_hidden_layers": 4, "vocab_size": 20, "pad_token_id": 1}
    return AutoModel.from_config(AutoConfig.for_model(model_type, **sizes)).eval()


@pytest.mark.parametrize("model_type", MODEL_TYPES)
def test_truncate_layers_outputs_states_of_last_kept_layer(model_type):
    encoder, subword_ids = build_encoder(model_type), torch.arange(2, 12)[None]
    expected = encoder(subword_ids, output_hidden_states=True).hidden_states[2]
    expected = getattr(encoder, "final_norm", torch.nn.Identity())(expected)
    truncate_layers(encoder, 2)
    assert_close(encoder(subword_ids).last_hidden_state, expected)
    assert not [name for name in encoder.state_dict() if ".2." in name or ".3." in name]


def test_truncate_layers_rejects_encoder_with_shared_layers():
    with pytest.raises(InputError, match="null for this encoder"):
        truncate_layers(build_encoder("albert"), 2)


@pytest.mark.parametrize("layer_count", [0, -1])
def test_embedder_rejects_layer_count_out_of_range(encoders, layer_count):
    with pytest.raises(InputError, match=r"layer_count.*1 or more"):
        TransformerEmbedder(encoders["bert"], layer_count=layer_count)
