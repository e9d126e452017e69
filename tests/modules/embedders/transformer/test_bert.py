import json

import pytest
import torch
import transformers

from nnre_allennlp.modules.embedders.transformer.bert import MODEL_TYPES, Bert, BertConfig
from nnre_allennlp.modules.embedders.transformer.encoder_config import write_encoder_config
from tests.support.small_encoders import ENCODER_SIZES, WINDOW_SIZE


def create_reference(model_type, directory):
    sizes = ENCODER_SIZES | {"num_hidden_layers": 2, "vocab_size": 20}
    config = transformers.AutoConfig.for_model(model_type, **sizes)
    write_encoder_config(config, directory)
    reference = transformers.AutoModel.from_config(config, add_pooling_layer=False).eval()
    for weight in reference.parameters():  # including biases, which start at zero
        weight.data.normal_(std=0.5)
    return reference


@pytest.mark.parametrize("model_type", MODEL_TYPES)
@pytest.mark.parametrize("lengths", [[7], [WINDOW_SIZE, 1, 12]])
@torch.no_grad()
def test_bert_equals_transformers(model_type, lengths, tmp_path):
    reference = create_reference(model_type, tmp_path)
    encoder = Bert(BertConfig.from_directory(tmp_path)).eval()
    encoder.load_state_dict(reference.state_dict())
    mask = (torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]).long()
    inputs = {"inputs_embeds": torch.randn(*mask.shape, 32), "attention_mask": mask}
    assert encoder(**inputs).last_hidden_state.equal(reference(**inputs).last_hidden_state)


@pytest.mark.parametrize(
    "settings",
    [{"model_type": "electra"}, {"hidden_act": "relu"}, {"is_decoder": True}, {"vocab_size": None}],
)
def test_bert_config_declines_other_architectures(settings, tmp_path):
    create_reference("bert", tmp_path)
    path = tmp_path / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))
    assert BertConfig.from_directory(tmp_path) is None


def test_bert_rejects_weight_of_wrong_shape(tmp_path):
    state = create_reference("bert", tmp_path).state_dict()
    state["embeddings.word_embeddings.weight"] = torch.zeros(3, 32)
    with pytest.raises(RuntimeError, match="size mismatch"):
        Bert(BertConfig.from_directory(tmp_path)).load_state_dict(state)
