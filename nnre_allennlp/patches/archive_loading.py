"""Replaces AllenNLP's `load_archive` with one that treats the archive as untrusted data."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from allennlp.common.checks import ConfigurationError
from allennlp.common.params import parse_overrides
from allennlp.models import archival
from torch.utils.serialization import config as serialization_config

from nnre_allennlp.common.archive_cache import open_archive
from nnre_allennlp.common.archives import (
    ARCHIVE_NAME,
    CONFIG_NAME,
    list_config_strings,
    read_archive_config,
)
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.external_sources import restrict_external_sources
from nnre_allennlp.patches.class_resolution import restrict_class_names


def load_archive(
    archive_file: str | os.PathLike[str],
    cuda_device: int = -1,
    overrides: str | Mapping[str, Any] = "",
    weights_file: str | None = None,
) -> archival.Archive:
    """Load an archive without running or downloading anything that its config names.

    Args:
        archive_file: An archive, a run directory, or an unpacked archive.
        cuda_device: The index of a GPU, or -1 for the CPU.
        overrides: Config values by dotted key, as a mapping or as Jsonnet. They are trusted.
        weights_file: Weights to load in place of the archive's.

    Raises:
        InputError: If the archive is damaged, unsafe or foreign, or an override is invalid.
    """
    overrides = parse_overrides(overrides) if isinstance(overrides, str) else dict(overrides)
    trusted_names = list_config_strings(overrides)
    with (
        _open_archive(Path(archive_file).expanduser(), bool(weights_file)) as directory,
        restrict_class_names(trusted_names),
        restrict_external_sources(trusted_names),
    ):
        try:
            _check_override_keys(overrides, read_archive_config(directory))
            return archival.load_archive(directory, cuda_device, overrides, weights_file or "")
        except (ConfigurationError, InputError) as error:
            raise InputError(f"{archive_file}: {error}") from error
        except Exception as error:  # each parser of a member has its own exceptions
            summary = f"{type(error).__name__}: {' '.join(str(error).split()):.300}"
            raise InputError(f"{archive_file}: cannot load the model ({summary}).") from error


@contextmanager
def _open_archive(path: Path, has_weights_file: bool) -> Iterator[Path]:
    if (path / CONFIG_NAME).exists() and not (path / ARCHIVE_NAME).exists():
        yield path
        return
    # A mapped file must never be rewritten, and Windows cannot delete one.
    is_mappable = os.name == "posix" and not has_weights_file
    mapping = serialization_config.patch("load.mmap", is_mappable)  # type: ignore[attr-defined]
    with open_archive(path) as directory, mapping:
        yield directory


def _check_override_keys(overrides: Mapping[str, Any], config: Mapping[str, Any]) -> None:
    """AllenNLP would ignore a key that is in no section of the config."""
    for key in overrides:
        if key.partition(".")[0] not in config:
            raise InputError(f"its config has no {key}. Use a full key, such as model.threshold.")
