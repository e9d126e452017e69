"""Loads a pretrained encoder and tokenizer, and archives the files needed to rebuild them."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer, PretrainedConfig, PreTrainedModel
from transformers.initialization import no_init_weights
from transformers.utils import logging as transformers_logging

from nnre_allennlp.common.archives import WEIGHTS_NAME
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.external_sources import check_external_source
from nnre_allennlp.modules.embedders.transformer.bert import Bert, BertConfig
from nnre_allennlp.modules.embedders.transformer.encoder_config import (
    read_encoder_config,
    write_encoder_config,
)
from nnre_allennlp.modules.embedders.transformer.subwords import SubwordSplitter, write_tokenizer
from nnre_allennlp.modules.resources.archived_resource import (
    ArchivedResource,
    compute_fingerprint,
    has_trained_weights,
)


def load_pretrained(
    source: str, revision: str, serialization_dir: str | None
) -> tuple[SubwordSplitter, Bert | PreTrainedModel]:
    """Load a tokenizer and an encoder. An archived model never accesses `source`.

    Args:
        source: A Hugging Face model name or directory.
        revision: The branch, tag or commit of a hub model.
        serialization_dir: The run directory or unpacked archive that stores the copy.

    Returns:
        The tokenizer and the encoder, whose weights are uninitialized if an archive provides them.

    Raises:
        InputError: If `source` cannot be loaded, is unsupported, or differs from training's.
    """
    name_or_path = os.path.expanduser(source)  # noqa: PTH111 - may be a hub name
    options: dict[str, Any] = {"revision": revision, "trust_remote_code": False}

    def write_contents(directory: Path) -> None:
        with _wrap_loading_errors(source):
            if Path(name_or_path).is_dir() and not Path(name_or_path, "config.json").exists():
                raise FileNotFoundError("the directory has no config.json.")
            config = AutoConfig.from_pretrained(name_or_path, **options)
            write_encoder_config(config, directory)
            read_encoder_config(directory)  # rejects an unsupported model before more is downloaded
            write_tokenizer(AutoTokenizer.from_pretrained(name_or_path, **options), directory)

    resource = ArchivedResource(serialization_dir, "encoder")
    with resource.open_copy(source, write_contents) as directory:
        is_archive = serialization_dir and Path(serialization_dir, WEIGHTS_NAME).exists()
        bert_config = BertConfig.from_directory(directory) if is_archive else None
        config = bert_config or read_encoder_config(directory)
        splitter = SubwordSplitter(directory)
        tokenizer_fingerprint = compute_fingerprint([(directory / "tokenizer.json").read_bytes()])
    resource.check_matches_training(
        source, f"{config.model_type} with the tokenizer {tokenizer_fingerprint}"
    )

    if isinstance(config, BertConfig):
        return splitter, Bert(config)
    if has_trained_weights(serialization_dir):
        with no_init_weights():  # the archive's weights are loaded next
            encoder = AutoModel.from_config(config, trust_remote_code=False, dtype=torch.float32)
    else:
        check_external_source(source)
        with _wrap_loading_errors(source):
            encoder = _load_complete_weights(name_or_path, config, options)
    if hasattr(encoder, "pooler"):
        encoder.pooler = torch.nn.Identity()  # LayoutLM and SqueezeBERT always call it
    for module in encoder.modules():  # only some releases of transformers save these constants
        if hasattr(module, "position_ids"):
            module.register_buffer("position_ids", module.position_ids, persistent=False)
    return splitter, encoder


def _load_complete_weights(
    name_or_path: str, config: PretrainedConfig, options: dict[str, Any]
) -> PreTrainedModel:
    """Load the encoder, rejecting missing weights that transformers would initialize randomly."""
    encoder, loading_info = AutoModel.from_pretrained(
        name_or_path, config=config, dtype=torch.float32, output_loading_info=True, **options
    )
    unused_names = ("pooler", "position_ids")
    if missing := [
        key for key in loading_info["missing_keys"] if not any(name in key for name in unused_names)
    ]:
        raise ValueError(
            f"the checkpoint lacks {len(missing)} weights, such as {min(missing)}. "
            "Save it with the encoder's save_pretrained method."
        )
    # After this rounding, an archive can store the frozen weights exactly in float16.
    for weight in encoder.parameters():
        if (rounded := weight.data.half()).isfinite().all():
            weight.data = rounded.float()
    return encoder


@contextmanager
def _wrap_loading_errors(source: str) -> Iterator[None]:
    """Convert any failure to InputError, and suppress load reports and progress bars."""
    disabled_level = logging.root.manager.disable
    had_progress_bars = transformers_logging.is_progress_bar_enabled()
    logging.disable(max(disabled_level, logging.WARNING))
    transformers_logging.disable_progress_bar()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:  # each weight format raises different exception types
        raise InputError(
            f"Could not load the encoder {source}: {error}\n"
            "Set model.embedder.source to a Hugging Face name or a directory. "
            "lstm.jsonnet needs no download."
        ) from error
    finally:
        logging.disable(disabled_level)
        if had_progress_bars:
            transformers_logging.enable_progress_bar()
