"""The form in which an archive stores its config: without data paths or user names."""

import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

OWN_READERS = ("relation_extraction", "treebank")
PRIVATE_KEYS = {
    "": ("train_data_path", "validation_data_path", "test_data_path", "distributed"),
    "data_loader": ("start_from",),
    "dataset_reader": ("annotator",),
    "validation_dataset_reader": ("annotator",),
    "vocabulary": ("directory",),
}
"""The keys to remove, by config section."""

_SOURCE_ALIAS = re.compile(r"archived:([0-9a-f]{12})/")


def is_own_config(config: Mapping[str, Any]) -> bool:
    """Return whether `config` trains a model of this package, not of another plugin."""
    reader = config.get("dataset_reader")
    return (reader.get("type") if isinstance(reader, dict) else reader) in OWN_READERS


def compute_source_key(source: str) -> str:
    """Return the name of the archive directory that holds the copy of the resource `source`.

    A path and the alias that replaces it in an archive have the same key.
    """
    if alias := _SOURCE_ALIAS.match(source):
        return alias[1]
    return hashlib.sha256(os.fsencode(source)).hexdigest()[:12]


def remove_private_settings(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return `config` without `PRIVATE_KEYS`, and with an alias for each resource's path."""
    public_config = {}
    for name, section in config.items():
        if name in PRIVATE_KEYS and isinstance(section, dict):
            section = {key: section[key] for key in section if key not in PRIVATE_KEYS[name]}
        if name not in PRIVATE_KEYS[""]:
            public_config[name] = _replace_paths(section) if name == "model" else section
    return public_config


def remove_source_directories(sources: str) -> str:
    """Return the comma-separated `sources` with each path reduced to its file name."""
    return ", ".join(
        PurePath(name).name if _is_path(name) else name for name in sources.split(", ")
    )


def _replace_paths(value: Any, has_parser: bool = False) -> Any:
    if isinstance(value, dict):
        has_parser = value.get("parser") is not None
        return {key: _replace_paths(item, has_parser) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_replace_paths, value))
    if not isinstance(value, str) or not _is_path(value):
        return value
    if value.endswith((".h5", ".hdf5")) and not has_parser:  # prediction reads this dump
        return value
    return f"archived:{compute_source_key(value)}/{PurePath(value).name}"


def _is_path(name: str) -> bool:
    """A hub name such as FacebookAI/roberta-base is not a path, unless it exists on disk."""
    path = PurePath(name)
    is_local = path.is_absolute() or name.startswith(("~", ".")) or os.path.exists(name)  # noqa: PTH110
    return len(path.parts) > 1 and is_local
