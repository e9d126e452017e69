"""Freezes an encoder's lower layers, and computes their states once per training sequence."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from nnre_allennlp.common.validation import check_setting
from nnre_allennlp.modules.embedders.transformer.layer_average import record_inputs, sum_normalized
from nnre_allennlp.modules.embedders.transformer.layers import find_layer_list

MAX_CACHE_BYTES = 2**30
"""About 5,000 sentences of a base encoder. States beyond this are recomputed."""


class _ReachedTrainableLayer(Exception):
    pass


class FrozenLayers:
    """Freezes the embeddings and the lower `fraction` of the layers of `encoder`.

    Frozen layers run without dropout, so their states depend only on the input.

    Raises:
        InputError: If `encoder` has no single list of layers.
    """

    def __init__(self, encoder: Any, fraction: float) -> None:
        location = find_layer_list(encoder)
        key = "model.embedder.frozen_fraction"
        check_setting(key, fraction, location is not None, "0 for this encoder")
        assert location is not None
        self._encoder, (self._parent, self._name) = encoder, location
        self._layers = getattr(*location)
        self._trainable_layers = self._layers[int(fraction * len(self._layers)) :]
        encoder.requires_grad_(False)
        self._trainable_layers.requires_grad_(True)
        self._cache: dict[bytes, Tensor] = {}
        self._cache_bytes = 0

    @contextmanager
    def skip(self, inputs: Tensor, mask: Tensor) -> Iterator[Tensor]:
        """Within the block, the encoder runs only its trainable layers.

        Args:
            inputs: The embeddings that the encoder is called with, (batch, length, dim).
            mask: The attention mask, (batch, length).

        Yields:
            The sum of the frozen layers' normalized inputs, (batch, length, dim).
        """
        states, total = self._get_states(inputs, mask).chunk(2, dim=-1)
        with self._trainable_layers[0].register_forward_pre_hook(
            lambda _, arguments: (states.contiguous(), *arguments[1:])
        ):
            setattr(self._parent, self._name, self._trainable_layers)
            try:
                yield total
            finally:
                setattr(self._parent, self._name, self._layers)

    def _get_states(self, inputs: Tensor, mask: Tensor) -> Tensor:
        if inputs.device.type != "cpu":  # a GPU recomputes faster than it hashes
            return self._compute_states(inputs, mask)
        lengths = mask.sum(dim=1).tolist()
        sequences = (row[:length] for row, length in zip(inputs, lengths, strict=True))
        keys = [hashlib.sha256(sequence.numpy().data).digest() for sequence in sequences]
        rows = [self._cache.get(key) for key in keys]
        if missing := [index for index, row in enumerate(rows) if row is None]:
            computed = self._compute_states(inputs[missing], mask[missing])
            for index, padded_row in zip(missing, computed, strict=True):
                rows[index] = row = padded_row[: lengths[index]].clone()
                if self._cache_bytes < MAX_CACHE_BYTES:
                    self._cache[keys[index]] = row
                    self._cache_bytes += row.nbytes
        return pad_sequence(rows, batch_first=True)  # type: ignore[arg-type]

    @torch.no_grad()
    def _compute_states(self, inputs: Tensor, mask: Tensor) -> Tensor:
        with (
            record_inputs(self._layers) as states,
            self._trainable_layers[0].register_forward_pre_hook(_stop_encoder),
            suppress(_ReachedTrainableLayer),
        ):
            self._encoder.eval()(inputs_embeds=inputs, attention_mask=mask)
        self._encoder.train()
        *frozen_inputs, last = states
        return torch.cat([last, sum_normalized(frozen_inputs, torch.zeros_like(last))], dim=-1)


def _stop_encoder(layer: nn.Module, arguments: tuple[Tensor, ...]) -> None:
    raise _ReachedTrainableLayer
