"""The archived form of an encoder's config, which is untrusted when it is read."""

import json
from pathlib import Path
from typing import Any

from transformers import CONFIG_MAPPING, AutoConfig, PretrainedConfig
from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES

from nnre_allennlp.common.errors import InputError

_REMOVED_KEY_PARTS = (
    *("auto_map", "custom_pipelines", "implementation", "kernel_config"),
    *("name_or_path", "quantization", "_weights", "_file", "dtype"),
)
"""Mark the settings that name code, files or a checkpoint's storage format."""


def write_encoder_config(config: PretrainedConfig, directory: Path) -> None:
    """Write `config` to `directory`, without the settings that name code or files."""
    settings = _filter_settings(json.loads(config.to_json_string()))
    (directory / "config.json").write_text(json.dumps(settings, indent=2))


def read_encoder_config(directory: Path) -> PretrainedConfig:
    """Return the config in `directory`, ignoring the settings that name code or files.

    Raises:
        InputError: If it does not describe a self-contained text encoder.
    """
    settings = _filter_settings(json.loads((directory / "config.json").read_bytes()))
    model_type = settings.pop("model_type", None)
    # MRA and YOSO download CUDA kernels.
    supported_types = {*MODEL_FOR_MASKED_LM_MAPPING_NAMES, "xlnet", "gpt2"} - {"mra", "yoso"}
    # A composite model's config may download a backbone while it is constructed.
    if model_type in supported_types and not CONFIG_MAPPING[model_type].sub_configs:
        config = AutoConfig.for_model(model_type, **settings)
        if not config.is_encoder_decoder:
            return config
    raise InputError(
        f"The model type {model_type!r} is not a supported text encoder. "
        "Try FacebookAI/roberta-base."
    )


def _filter_settings(settings: dict[str, Any]) -> dict[str, Any]:
    return {
        key: value
        for key, value in settings.items()
        if not key.startswith("_") and not any(part in key for part in _REMOVED_KEY_PARTS)
    }
