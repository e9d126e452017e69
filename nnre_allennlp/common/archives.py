"""Finds, verifies and unpacks model archives, whose contents are untrusted."""

import gzip
import json
import os
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nnre_allennlp.common.errors import InputError

ARCHIVE_NAME = "model.tar.gz"
CONFIG_NAME = "config.json"
WEIGHTS_NAME = "weights.th"
DIGESTS_NAME = "training_digests.txt"
METRICS_NAME = "summary.json"
_BUFFER_SIZE = 2**20


def resolve_archive_path(path: str | os.PathLike[str]) -> Path:
    """Return the archive file at `path`, or the one in the run directory `path`.

    Raises:
        InputError: If there is no such file.
    """
    resolved_path = Path(path).expanduser()
    if resolved_path.is_dir():
        resolved_path /= ARCHIVE_NAME
    if not resolved_path.is_file():
        raise InputError(
            f"{resolved_path} is not a file. Pass a {ARCHIVE_NAME}, or the directory of a finished "
            "training run."
        )
    return resolved_path


def unpack_archive(archive: str | os.PathLike[str], output_directory: Path) -> None:
    """Extract `archive`, a file or run directory, into `output_directory`.

    Raises:
        InputError: If the archive is missing, fails its checksum, has a member that is a link or
            lies outside `output_directory`, or has no valid config.
    """
    path = resolve_archive_path(archive)
    try:
        with gzip.open(path) as stream:
            with tarfile.open(fileobj=stream, mode="r:", copybufsize=_BUFFER_SIZE) as tar:  # type: ignore[call-overload]
                tar.extractall(output_directory, members=tar, filter=_filter_member)
            while stream.read(_BUFFER_SIZE):  # gzip verifies its checksum at the end of the stream
                pass
        read_archive_config(output_directory)
    except (tarfile.TarError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is damaged or is not a model archive ({error}).") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def read_archive_config(unpacked_directory: Path) -> dict[str, Any]:
    """Return the config in `unpacked_directory`.

    It must be plain JSON: AllenNLP evaluates it as Jsonnet, which can read files.

    Raises:
        InputError: If the config is missing or invalid, or refers to another archive.
    """
    try:
        config = json.loads(Path(unpacked_directory, CONFIG_NAME).read_text(encoding="utf-8"))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"not a model archive: it has no valid {CONFIG_NAME}.") from error
    if not isinstance(config, dict) or not {"model", "dataset_reader"} <= config.keys():
        raise InputError(f"not a model archive: its {CONFIG_NAME} describes no model.")
    if any(key == "_pretrained" for key, _ in walk_config(config)):
        raise InputError("its config uses _pretrained, which would load another archive.")
    return config


def read_training_digests(unpacked_directory: Path) -> frozenset[str] | None:
    """Return the digests of the texts that the model in `unpacked_directory` was trained on.

    They include its ancestors' texts. The result is None if one generation did not record them.
    """
    path = Path(unpacked_directory, DIGESTS_NAME)
    return frozenset(path.read_text(encoding="latin-1").split()) if path.is_file() else None


def walk_config(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Yield `value` and each value nested in it, with the key of its nearest enclosing object."""
    yield key, value
    if isinstance(value, dict):
        for child_key, child in value.items():
            yield from walk_config(child, child_key)
    elif isinstance(value, list):
        for child in value:
            yield from walk_config(child, key)


def list_config_strings(config: Any) -> list[str]:
    """Return every string value nested in `config`."""
    return [value for _, value in walk_config(config) if isinstance(value, str)]


def _filter_member(member: tarfile.TarInfo, output_directory: str) -> tarfile.TarInfo | None:
    is_regular = member.isfile() or member.isdir()
    if not is_regular or Path(member.name).is_absolute() or ".." in Path(member.name).parts:
        raise InputError(f"the member {member.name!r} is a link or lies outside the archive.")
    return tarfile.data_filter(member, output_directory)
