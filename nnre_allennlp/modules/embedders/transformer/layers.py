"""Finds and truncates an encoder's list of layers."""

from typing import Any

from torch import nn

from nnre_allennlp.common.validation import check_setting


def find_layer_list(encoder: Any) -> tuple[nn.Module, str] | None:
    """Return the parent and name of `encoder`'s list of layers, or None unless it has just one."""
    candidates = [
        (parent, name)
        for parent in encoder.modules()
        for name, child in parent.named_children()
        if isinstance(child, nn.ModuleList) and len(child) == encoder.config.num_hidden_layers
    ]
    return candidates[0] if len(candidates) == 1 else None


def truncate_layers(encoder: Any, layer_count: int) -> None:
    """Delete all but the lowest `layer_count` layers of `encoder`.

    Raises:
        InputError: If `layer_count` is below 1, or `encoder` has no single list of layers.
    """
    key, total_count = "model.embedder.layer_count", encoder.config.num_hidden_layers
    check_setting(key, layer_count, layer_count >= 1, "1 or more")
    if layer_count >= total_count:
        return
    location = find_layer_list(encoder)
    check_setting(key, layer_count, location is not None, "null for this encoder")
    assert location is not None
    del getattr(*location)[layer_count:]
    encoder.config.num_hidden_layers = layer_count
