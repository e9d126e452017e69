import random

import pytest
import torch

from nnre_allennlp.modules.embedders.transformer.batches import create_encoder_batches

MAX_LENGTH = 510


def get_padded_lengths(lengths, is_training, device):
    batches = list(create_encoder_batches(lengths, MAX_LENGTH, is_training, torch.device(device)))
    assert all(batch.indices for batch in batches)
    assignments = sorted((index, batch.length) for batch in batches for index in batch.indices)
    assert [index for index, _ in assignments] == list(range(len(lengths)))
    return [length for _, length in assignments]


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("is_training", [False, True])
def test_create_encoder_batches_includes_each_sequence_once(is_training, device):
    lengths = [MAX_LENGTH, *random.Random(0).choices(range(1, MAX_LENGTH), k=300)]
    padded = get_padded_lengths(lengths, is_training, device)
    assert all(
        length <= padded_length <= MAX_LENGTH
        for length, padded_length in zip(lengths, padded, strict=True)
    )


def test_create_encoder_batches_cpu_inference_padding_is_batch_independent():
    lengths = random.Random(0).choices(range(1, 80), k=300)
    expected = [get_padded_lengths([length], False, "cpu")[0] for length in lengths]
    assert get_padded_lengths(lengths, False, "cpu") == expected
