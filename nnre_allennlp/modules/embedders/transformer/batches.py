"""Batching and padding of subword sequences for the encoder."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch

from nnre_allennlp.common.batching import batch_by_length

SUBWORD_BATCH_SIZES = {"training": 4096, "cpu": 512, "gpu": 16384}
"""Small batches fit in the CPU cache. In training, each batch costs a pass over the gradients."""
LENGTH_MULTIPLE = 4


class Batch(NamedTuple):
    """The `indices` of a batch's sequences, and their padded `length`."""

    indices: list[int]
    length: int


def create_encoder_batches(
    lengths: Sequence[int], max_length: int, is_training: bool, device: torch.device
) -> Iterator[Batch]:
    """Group sequences into batches.

    Args:
        lengths: The length of each sequence.
        max_length: The upper bound on a padded length.
        is_training: Whether the encoder is in training mode.
        device: The encoder's device.

    Yields:
        Batches that together contain each sequence once.
    """
    if not is_training and device.type == "cpu":
        yield from _batch_by_padded_length(lengths, max_length, SUBWORD_BATCH_SIZES["cpu"])
        return
    batch_size = SUBWORD_BATCH_SIZES["training" if is_training else "gpu"]
    for indices in batch_by_length(lengths, batch_size):
        yield Batch(indices, lengths[indices[0]])


def _batch_by_padded_length(
    lengths: Sequence[int], max_length: int, batch_size: int
) -> Iterator[Batch]:
    """Yield batches in which a sequence's padding depends only on its own length.

    Padding changes the rounding error of attention, and int8 quantization amplifies it.
    """
    by_length = defaultdict(list)
    for index, length in enumerate(lengths):
        by_length[min(length + -length % LENGTH_MULTIPLE, max_length)].append(index)
    for length, indices in by_length.items():
        batch_count = min(max(round(len(indices) * length / batch_size), 1), len(indices))
        for offset in range(batch_count):
            yield Batch(indices[offset::batch_count], length)
