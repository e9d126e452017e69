import pytest
import torch
from allennlp.data import Vocabulary
from torch.testing import assert_close

from nnre_allennlp.modules.embedders.characters import MAX_AFFIX_LENGTH, CharacterCnn

VOCAB = Vocabulary(tokens_to_add={"characters": list("abcdefA.")})


@pytest.mark.parametrize("window", [1, 3, 5])
def test_character_cnn_matches_per_word_convolution(window):
    cnn, words = CharacterCnn(VOCAB, 3, 4, window), ["a", "Abc.", "zoë", "fedcbabcdef", "."]
    expected = []
    for word in words:
        indices = torch.tensor([VOCAB.get_token_index(letter, "characters") for letter in word])
        features = cnn._convolution(cnn._embedding(indices).T[None])  # (1, dim, characters)
        expected.append(features[0].amax(dim=1).tanh())
    assert_close(cnn(words), torch.stack(expected))


def test_character_cnn_truncates_long_word_to_affixes():
    start, end = "a" * MAX_AFFIX_LENGTH, "b" * MAX_AFFIX_LENGTH
    long, short = CharacterCnn(VOCAB, 3, 4, 5)([start + "cdef" * 1000 + end, start + end])
    assert_close(long, short)
