"""Skips padding, about a quarter of a training batch, in an encoder's linear layers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from torch import Tensor, nn

ROW_COUNT_MULTIPLE = 32
"""Row counts are rounded up to a multiple of this: oneDNN compiles one kernel per shape."""


@contextmanager
def skip_padding(encoder: nn.Module, is_padding: Tensor) -> Iterator[None]:
    """Make the linear layers of `encoder` skip the positions in the mask `is_padding`.

    The context applies to one (batch, length) input, whose states at padded positions are
    undefined.
    """
    # Prediction batches have little padding, and a GPU is bound by kernel launch overhead.
    is_beneficial = encoder.training and is_padding.device.type == "cpu"
    # Some encoders use (length, batch) order, which is undetectable in a square batch.
    if not is_beneficial or is_padding.shape[0] == is_padding.shape[1]:
        yield
        return
    token_count = int((~is_padding).sum())
    rows = (
        is_padding.flatten()
        .byte()
        .argsort()[: token_count + -token_count % ROW_COUNT_MULTIPLE]
        .sort()
        .values
    )
    layers = [layer for layer in encoder.modules() if type(layer) is nn.Linear]
    for layer in layers:
        vars(layer)["forward"] = partial(_apply_to_rows, layer.forward, is_padding, rows)
    try:
        yield
    finally:
        for layer in layers:
            del layer.forward


def _apply_to_rows(
    layer: Callable[[Tensor], Tensor], is_padding: Tensor, rows: Tensor, inputs: Tensor
) -> Tensor:
    if inputs.shape[:-1] != is_padding.shape:  # such as relative position embeddings
        return layer(inputs)
    outputs = layer(inputs.flatten(0, 1).index_select(0, rows))
    padded = outputs.new_zeros(is_padding.numel(), outputs.shape[1])
    return padded.index_copy_(0, rows, outputs).view(*is_padding.shape, -1)
