"""Reduced-precision copies of an encoder for inference."""

import math
from contextlib import ExitStack
from copy import deepcopy
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from nnre_allennlp.nn.kernels import Linear
from nnre_allennlp.nn.precision import has_fast_bfloat16, has_fast_int8
from nnre_allennlp.nn.quantization import Int8Linear

PRECISIONS = ("float32", "bfloat16", "int8")
SAMPLE_SHAPE = (4, 16)
"""The sequence count and length of the input from which outlier features are estimated."""


def convert_precision(encoder: nn.Module, precision: str) -> nn.Module:
    """Return an inference-only copy of `encoder` in `precision`, one of `PRECISIONS`.

    Without hardware support, int8 falls back to bfloat16, and bfloat16 to float32.
    """
    device = next(encoder.parameters()).device
    use_int8 = precision == "int8" and has_fast_int8(device)
    use_bfloat16 = precision != "float32" and not use_int8 and has_fast_bfloat16(device)
    dtype = torch.bfloat16 if use_bfloat16 else torch.float32
    embedding = encoder.get_input_embeddings()  # type: ignore[operator]
    shared_parameters = {
        id(weight): nn.Parameter(weight.data, False) for weight in encoder.parameters()
    }
    # Objects in deepcopy's memo are substituted instead of copied.
    copy = deepcopy(
        encoder,
        {id(embedding): _SharedEmbedding(embedding.weight.data, dtype), **shared_parameters},
    )
    sample_inputs = _record_sample_inputs(encoder) if use_int8 else {}
    for name, module in list(copy.named_modules()):
        if type(module) is nn.Linear and use_int8:
            copy.set_submodule(name, Int8Linear(module, sample_inputs.get(name)))
        elif type(module) is nn.Linear:
            module.__class__ = Linear  # the same layer, with a faster `forward`
    for parameter in copy.parameters():  # buffers, such as rotary frequencies, stay in float32
        parameter.data = parameter.data.to(dtype)
    return copy


@torch.no_grad()
def _record_sample_inputs(encoder: Any) -> dict[str, Tensor]:
    """Return the (rows, features) inputs of `encoder`'s linear layers, by name, for a fixed text.

    An encoder's outlier features are the same for any text, so evenly spaced subword IDs reveal
    them. Layers that reduce the dimension are omitted: their inputs are the costliest to smooth.
    """
    sample_inputs = {}

    def record_input(name: str, layer: nn.Module, arguments: tuple[Tensor, ...]) -> None:
        sample_inputs[name] = arguments[0].flatten(0, -2)

    embeddings = encoder.get_input_embeddings().weight
    subword_ids = torch.linspace(0, len(embeddings) - 1, math.prod(SAMPLE_SHAPE)).long()
    with ExitStack() as hooks:
        for name, layer in encoder.named_modules():
            if type(layer) is nn.Linear and layer.in_features <= layer.out_features:
                hooks.enter_context(layer.register_forward_pre_hook(partial(record_input, name)))
        encoder(
            inputs_embeds=embeddings[subword_ids.view(SAMPLE_SHAPE)],
            attention_mask=torch.ones(SAMPLE_SHAPE, dtype=torch.long),
        )
    return sample_inputs


class _SharedEmbedding(nn.Module):
    """Shares the large subword embedding matrix, in which an encoder looks up only padding."""

    def __init__(self, weight: Tensor, dtype: torch.dtype) -> None:
        super().__init__()
        self._weight, self._dtype = weight, dtype

    def forward(self, subword_ids: Tensor) -> Tensor:
        return self._weight[subword_ids].to(self._dtype)
