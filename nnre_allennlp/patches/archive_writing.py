"""Replaces AllenNLP's `archive_model` with one whose archive is safe to share.

docs/archives.md lists what an archive still contains.
"""

import hashlib
import io
import json
import os
import tarfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from allennlp.commands import train
from allennlp.models import archival

from nnre_allennlp.common import namespaces
from nnre_allennlp.common.archived_config import (
    is_own_config,
    remove_private_settings,
    remove_source_directories,
)
from nnre_allennlp.common.archives import (
    ARCHIVE_NAME,
    CONFIG_NAME,
    DIGESTS_NAME,
    METRICS_NAME,
    WEIGHTS_NAME,
)
from nnre_allennlp.common.atomic_write import write_atomically

COMPRESSION_LEVEL = 0
"""Weights barely compress, and compression dominates the time to write and open an archive."""


def patch_archive_writing() -> None:
    """Make AllenNLP's `train_model` write archives with `write_archive`."""
    train.archive_model = write_archive  # type: ignore[assignment]


def write_archive(
    serialization_dir: str | os.PathLike[str],
    weights: str = "best.th",
    include_in_archive: Sequence[str] | None = None,
) -> str:
    """Write model.tar.gz atomically, without data paths, user names or unused vocabulary.

    Args:
        serialization_dir: The run directory.
        weights: The weights file, absolute or relative to the run directory.
        include_in_archive: Globs of further files and directories in the run directory.

    Returns:
        The path of the archive.
    """
    directory = Path(serialization_dir).resolve()
    config = json.loads((directory / CONFIG_NAME).read_bytes())
    patterns = list(include_in_archive or ())
    if not is_own_config(config):
        return archival.archive_model(serialization_dir, weights, include_in_archive=patterns)

    members: dict[str, Path | bytes] = {
        WEIGHTS_NAME: _compact_weights(directory / Path(weights).name)
    }
    for path in _find_files(
        directory, ["meta.json", DIGESTS_NAME, METRICS_NAME, "vocabulary", *patterns]
    ):
        name = path.relative_to(directory).as_posix()
        is_record = name.endswith("/training/record.json")
        members[name] = _remove_source_path(path) if is_record else path
    for namespace in _list_unused_namespaces(config["model"]):
        members.pop(f"vocabulary/{namespace}.txt", None)
    members[CONFIG_NAME] = json.dumps(remove_private_settings(config), indent=4).encode()

    with (
        write_atomically(directory / ARCHIVE_NAME) as temporary_path,
        tarfile.open(temporary_path, "w:gz", compresslevel=COMPRESSION_LEVEL) as tar,
    ):
        for name, contents in sorted(members.items()):
            with (
                contents.open("rb") if isinstance(contents, Path) else io.BytesIO(contents) as file
            ):
                member = tarfile.TarInfo(name)  # without the owner and time that `tar.add` records
                member.size = file.seek(0, os.SEEK_END)
                file.seek(0)
                tar.addfile(member, file)
    return os.fspath(Path(serialization_dir, ARCHIVE_NAME))


def _compact_weights(path: Path) -> Path | bytes:
    """Return the weights in `path`, with float16 for each encoder weight that it holds exactly."""
    state = torch.load(path, map_location="cpu", weights_only=True)
    keys = [key for key in state if ".pretrained." in key and state[key].dtype == torch.float32]
    halves = {key: half for key in keys if (half := state[key].half()).float().equal(state[key])}
    if not halves:
        return path
    # Equal weights, such as the frozen ones of an ensemble's members, share one stored tensor.
    distinct: dict[tuple[torch.Size, bytes], torch.Tensor] = {}
    for key, half in halves.items():
        digest = hashlib.sha256(half.contiguous().numpy().data).digest()
        state[key] = distinct.setdefault((half.shape, digest), half)
    torch.save(state, contents := io.BytesIO())
    return contents.getvalue()


def _find_files(directory: Path, patterns: Sequence[str]) -> Iterator[Path]:
    """A warm start copies the patterns from an archive, so none may leave `directory`."""
    for pattern in patterns:
        if not Path(pattern).is_absolute() and ".." not in Path(pattern).parts:
            for match in directory.glob(pattern):
                yield from filter(Path.is_file, [match, *match.rglob("*")])


def _remove_source_path(record_path: Path) -> bytes:
    record = json.loads(record_path.read_bytes())
    return json.dumps(record | {"source": remove_source_directories(record["source"])}).encode()


def _list_unused_namespaces(model_config: dict[str, Any]) -> list[str]:
    embedder = model_config.get("embedder")
    is_transformer = isinstance(embedder, dict) and embedder.get("type") == "transformer"
    if is_transformer or model_config.get("type") == "perceptron_pipeline":
        return [namespaces.WORDS_SEEN_ONCE, namespaces.WORDS, namespaces.CHARACTERS]
    return [namespaces.WORDS_SEEN_ONCE]
