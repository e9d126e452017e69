"""BERT's architecture (Devlin et al. 2019), for archived encoders of the BERT and RoBERTa types.

Importing a model from transformers takes longer than importing torch. These modules have the
same weight names and compute the same states.
"""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, scaled_dot_product_attention

MODEL_TYPES = ("bert", "camembert", "roberta", "xlm-roberta")
_REQUIRED_SETTINGS = {"hidden_act": "gelu", "is_decoder": False, "add_cross_attention": False}


@dataclass
class BertConfig:
    """The settings of config.json that determine the weights' shapes and the states."""

    model_type: str
    vocab_size: int
    type_vocab_size: int
    max_position_embeddings: int
    pad_token_id: int
    hidden_size: int
    intermediate_size: int
    num_hidden_layers: int
    num_attention_heads: int
    layer_norm_eps: float
    hidden_dropout_prob: float
    attention_probs_dropout_prob: float

    @classmethod
    def from_directory(cls, directory: Path) -> Self | None:
        """Return the config in `directory`, or None if it describes another architecture."""
        settings = json.loads((directory / "config.json").read_bytes())
        values = {field.name: settings.get(field.name) for field in fields(cls)}
        is_supported = (
            values["model_type"] in MODEL_TYPES
            and None not in values.values()
            and all(settings.get(key, value) == value for key, value in _REQUIRED_SETTINGS.items())
        )
        return cls(**values) if is_supported else None


class BertOutput(NamedTuple):
    """The top layer's states, (batch, length, dim)."""

    last_hidden_state: Tensor


class Bert(nn.Module):
    """An encoder of the shape `config`, which has no weights until a state dict is loaded."""

    def __init__(self, config: BertConfig) -> None:
        super().__init__()
        self.config = config
        self.embeddings = _Embeddings(config)
        layers = nn.ModuleList(_Layer(config) for _ in range(config.num_hidden_layers))
        self.encoder = nn.ModuleDict({"layer": layers})
        self._has_weights = False

    @property
    def dtype(self) -> torch.dtype:
        """The type of the inputs and states."""
        return self.embeddings.LayerNorm.weight.dtype

    def get_input_embeddings(self) -> nn.Embedding:
        """Return the subword embeddings, which the caller applies."""
        return self.embeddings.word_embeddings

    def forward(self, inputs_embeds: Tensor, attention_mask: Tensor) -> BertOutput:
        """Encode `inputs_embeds`, (batch, length, dim). `attention_mask` is 0 at padding."""
        states = self.embeddings(inputs_embeds)
        is_attended = attention_mask.bool()[:, None, None]  # (batch, heads=1, queries=1, length)
        for layer in self.encoder["layer"].children():
            states = layer(states, is_attended)
        return BertOutput(states)

    def _load_from_state_dict(self, state_dict: Any, prefix: str, *args: Any) -> None:
        """Share the memory of the first weights that are loaded, so that their copy is skipped."""
        for key, parameter in self.named_parameters(prefix.removesuffix(".")):
            weight = state_dict.get(key)
            if not self._has_weights and getattr(weight, "shape", None) == parameter.shape:
                parameter.data = state_dict[key] = weight.to(parameter).contiguous()
        self._has_weights = True
        super()._load_from_state_dict(state_dict, prefix, *args)


class _Embeddings(nn.Module):
    def __init__(self, config: BertConfig) -> None:
        super().__init__()
        dim = config.hidden_size
        self.word_embeddings = _create_embedding(config.vocab_size, dim)
        self.token_type_embeddings = _create_embedding(config.type_vocab_size, dim)
        self.position_embeddings = _create_embedding(config.max_position_embeddings, dim)
        self.LayerNorm = nn.LayerNorm(dim, config.layer_norm_eps)
        self.dropout = nn.Dropout(config.hidden_dropout_prob)
        self._first_position = 0 if config.model_type == "bert" else config.pad_token_id + 1

    def forward(self, vectors: Tensor) -> Tensor:
        positions = self.position_embeddings.weight.narrow(
            0, self._first_position, vectors.shape[1]
        )
        vectors = vectors + self.token_type_embeddings.weight[0] + positions
        return self.dropout(self.LayerNorm(vectors))


class _Layer(nn.Module):
    def __init__(self, config: BertConfig) -> None:
        super().__init__()
        dim, inner_dim = config.hidden_size, config.intermediate_size
        self.attention = nn.ModuleDict(
            {"self": _SelfAttention(config), "output": _ResidualProjection(dim, config)}
        )
        self.intermediate = nn.ModuleDict({"dense": _create_linear(dim, inner_dim)})
        self.output = _ResidualProjection(inner_dim, config)

    def forward(self, states: Tensor, is_attended: Tensor) -> Tensor:
        states = self.attention["output"](self.attention["self"](states, is_attended), states)
        return self.output(gelu(self.intermediate["dense"](states)), states)


class _SelfAttention(nn.Module):
    def __init__(self, config: BertConfig) -> None:
        super().__init__()
        dim = config.hidden_size
        self.query, self.key, self.value = (_create_linear(dim, dim) for _ in range(3))
        self._head_count = config.num_attention_heads
        self._dropout_rate = config.attention_probs_dropout_prob

    def forward(self, states: Tensor, is_attended: Tensor) -> Tensor:
        queries, keys, values = (  # (batch, heads, length, head_dim)
            layer(states).unflatten(2, (self._head_count, -1)).transpose(1, 2)
            for layer in (self.query, self.key, self.value)
        )
        dropout_rate = self._dropout_rate if self.training else 0.0
        outputs = scaled_dot_product_attention(queries, keys, values, is_attended, dropout_rate)
        return outputs.transpose(1, 2).flatten(2)  # (batch, length, dim)


class _ResidualProjection(nn.Module):
    def __init__(self, input_dim: int, config: BertConfig) -> None:
        super().__init__()
        self.dense = _create_linear(input_dim, config.hidden_size)
        self.LayerNorm = nn.LayerNorm(config.hidden_size, config.layer_norm_eps)
        self.dropout = nn.Dropout(config.hidden_dropout_prob)

    def forward(self, inputs: Tensor, residual: Tensor) -> Tensor:
        return self.LayerNorm(self.dropout(self.dense(inputs)) + residual)


def _create_embedding(row_count: int, dim: int) -> nn.Embedding:
    return nn.Embedding.from_pretrained(torch.empty(row_count, dim), freeze=False)


def _create_linear(input_dim: int, output_dim: int) -> nn.Linear:
    """Skip the random initialization, without the meta device, which imports SymPy."""
    layer = nn.Linear(1, 1)
    layer.in_features, layer.out_features = input_dim, output_dim
    layer.weight = nn.Parameter(torch.empty(output_dim, input_dim))
    layer.bias = nn.Parameter(torch.empty(output_dim))
    return layer
