import torch
from torch import nn
from torch.testing import assert_close

from nnre_allennlp.modules.encoders.bilstm import BiLstm


def test_bilstm_matches_pytorch_per_sentence():
    ours, pytorchs = BiLstm(3, 4), nn.LSTM(3, 4, batch_first=True, bidirectional=True)
    nn.utils.vector_to_parameters(
        nn.utils.parameters_to_vector(ours.parameters()), pytorchs.parameters()
    )
    inputs, lengths = torch.randn(3, 6, 3), [4, 6, 1]
    states = ours(inputs, torch.tensor(lengths))
    assert states.shape == (3, 6, ours.get_output_dim())
    for index, length in enumerate(lengths):
        alone, _ = pytorchs(inputs[None, index, :length])
        assert_close(states[index, :length], alone[0])
